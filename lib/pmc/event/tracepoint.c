/* Kernel tracepoints, named "group:event". */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tracefs.h"

static bool
is_word(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		const char c = name_fold(text[i]);

		if (text[i] == '.' ||
		    (c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9')))
			return false;
	}
	return length > 0 && length <= NAME_MAX;
}

static int
check_form(const char *name)
{
	if (strpbrk(name, "*?") != NULL) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "\"%.200s\" is a pattern, not one event", name);
		return pmci_remedy(
		    "name each tracepoint; pmc_catalog_list(3) finds them");
	}
	if (name_after(name, "kprobe:") || name_after(name, "kretprobe:")) {
		(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "libpmc does not create kernel probes such as %.200s",
		    name);
		return pmci_remedy("define it with perf probe, then name the "
				   "tracepoint that results");
	}
	return 0;
}

struct colon {
	const char *name;
	size_t group;
};

static int
explain_if_meant(void *arg, const struct pmc_catalog_entry *entry)
{
	const struct colon *colon = arg;
	const char *after = colon->name + colon->group + 1;
	const char *rest = name_after_n(entry->name, colon->name, colon->group);

	if (rest != NULL && rest[0] == '\0') {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "unknown modifier \":%.100s\" in \"%.200s\"", after,
		    colon->name);
		return pmci_remedy("use :u, :k, or :p to :ppp");
	}
	if (rest == NULL || rest[0] != '.' || !name_is(rest + 1, after))
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_UNKNOWN_EVENT,
	    "unknown event \"%.200s\"", colon->name);
	return pmci_remedy("did you mean %s?", entry->name);
}

/* Fails if the colon was meant for a modifier, or is libpfm's for a mask. */
static int
explain_colon(const char *name, size_t group)
{
	const int saved = errno;
	struct colon colon = { name, group };
	const struct pmci_lister lister = { explain_if_meant, &colon };
	int result = pmci_list_soft(&lister);

	if (result == 0)
		result = pmci_list_generic(&lister);
	if (result == 0)
		result = pmci_list_vendor(&lister);
	if (result == 0)
		errno = saved;
	return result;
}

int
pmci_resolve_tracepoint(struct pmci_resolver *resolver, const char *name)
{
	const char *bare = name_after(name, "SOFT-");
	char path[2 * NAME_MAX + 2];
	size_t group;
	int found;

	name = bare != NULL ? bare : name;
	group = strcspn(name, ":");
	if (name[group] == '\0')
		return 0;
	if (check_form(name) < 0)
		return -1;
	if (!is_word(name, group) ||
	    !is_word(name + group + 1, strlen(name + group + 1)))
		return explain_colon(name, group);
	memcpy(path, name, strlen(name) + 1);
	path[group] = '/';
	if ((found = pmci_resolver_add_tracepoint(resolver, path)) == 0) {
		for (char *at = path; *at != '\0'; at++)
			*at = (char)(name_fold(*at) == '-' ? '_' :
							     name_lower(*at));
		found = pmci_resolver_add_tracepoint(resolver, path);
	}
	if (found <= 0)
		return explain_colon(name, group) < 0 ? -1 : found;
	if ((resolver->event->tracepoint = strdup(path)) == NULL)
		return pmci_no_memory();
	path[group] = ':';
	resolver->modes = PMCI_MODES_KERNEL;
	return pmci_resolver_set_name(resolver, "%s", path) < 0 ? -1 : 1;
}

struct tracepoint_listing {
	const struct pmci_lister *lister;
	int tracefs;
	const char *group;
};

static int
list_event(void *arg, const char *event)
{
	const struct tracepoint_listing *listing = arg;
	char name[2 * NAME_MAX + 2];

	if (name_among(event, "enable|filter"))
		return 0;
	(void)snprintf(name, sizeof(name), "%s:%s", listing->group, event);
	return pmci_list_one(
	    listing->lister, PMC_CATALOG_TRACEPOINT, name, "Kernel tracepoint");
}

static int
list_group(void *arg, const char *group)
{
	struct tracepoint_listing *listing = arg;
	char path[NAME_MAX + 8];

	/* ftrace's own records cannot be counted. */
	if (name_is(group, "ftrace") || name_after(group, "libpmc_") != NULL)
		return 0;
	listing->group = group;
	(void)snprintf(path, sizeof(path), "events/%s", group);
	return pmci_each_name_at(listing->tracefs, path, list_event, listing);
}

int
pmci_list_tracepoints(const struct pmci_lister *lister)
{
	struct tracepoint_listing listing = { .lister = lister };
	int result;

	/* This kernel's are not those of a machine that a tree describes. */
	if (pmci_sysfs_is_foreign())
		return 0;
	if ((listing.tracefs = pmci_tracefs_open("a list")) < 0)
		return pmci_refusal_shortage(errno);
	result =
	    pmci_each_name_at(listing.tracefs, "events", list_group, &listing);
	(void)close(listing.tracefs);
	return result;
}
