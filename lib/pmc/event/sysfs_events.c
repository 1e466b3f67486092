/* Events by PMU: "pmu/terms/", a driver's own names, raw codes and the TSC. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pmc.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"

/* Adds a part on each of `pmus', and frees them. */
static int
add_on_each(
    struct pmci_resolver *resolver, struct pmci_pmus *pmus, const char *terms)
{
	struct pmci_pmus cores = { 0 };
	int result = pmus->items[0].core ? pmci_pmus_core(&cores) : 0;

	for (size_t i = 0; result == 0 && i < pmus->count; i++)
		result = pmci_resolver_add_on_pmu(
		    resolver, &pmus->items[i], cores.count > 1, terms);
	if (result == 0)
		result = pmci_resolver_note_cores(resolver, &cores);
	free(cores.items);
	free(pmus->items);
	return result < 0 ? -1 : 1;
}

static int
add_on_cores(struct pmci_resolver *resolver, const char *terms)
{
	struct pmci_pmus cores;

	if (pmci_pmus_core(&cores) < 0)
		return -1;
	if (cores.count > 0)
		return add_on_each(resolver, &cores, terms);
	free(cores.items);
	return pmci_refusal_no_pmu(EOPNOTSUPP, resolver->spec.name);
}

static int
no_such_pmu(const struct pmci_resolver *resolver, const char *family)
{
	char known[400] = "";
	struct pmci_pmus all;
	size_t used = 0;

	if (pmci_pmus_named(&all, NULL) < 0)
		return -1;
	for (size_t i = 0; i < all.count && used < sizeof(known); i++)
		used += (size_t)snprintf(known + used, sizeof(known) - used,
		    "%s%s", i > 0 ? ", " : "", all.items[i].name);
	free(all.items);
	(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
	    "%.200s: this machine has no PMU called \"%s\"",
	    resolver->spec.name, family);
	return pmci_remedy("it has %s", used > 0 ? known : "none in /sys");
}

static int
add_by_pmu(
    struct pmci_resolver *resolver, const char *family, const char *terms)
{
	struct pmci_pmus pmus;

	if (name_among(family, "uprobe|kprobe|breakpoint|tracepoint|software"))
		return pmci_resolver_unsupported(resolver,
		    "cannot be given by number",
		    "use the event's name, uprobe:PATH:SYMBOL or mem:ADDRESS");
	/* On a hybrid or Arm machine, "cpu" is whatever the cores have. */
	if (name_is(family, "cpu"))
		return add_on_cores(resolver, terms);
	if (pmci_pmus_named(&pmus, family) < 0)
		return -1;
	if (pmus.count > 0)
		return add_on_each(resolver, &pmus, terms);
	return no_such_pmu(resolver, family);
}

static int
resolve_slashes(struct pmci_resolver *resolver, const char *name)
{
	char *copy = strdup(name), *rest = copy;
	const char *family, *terms;
	int result;

	if (copy == NULL)
		return pmci_no_memory();
	family = pmci_trim(strsep(&rest, "/"));
	terms = strsep(&rest, "/");
	if (rest == NULL) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the event \"%.200s\" lacks its closing slash", name);
		result = pmci_remedy("write it as in cpu/event=0x76,umask=1/");
	} else if (pmci_is_tracer(family)) {
		(void)snprintf(resolver->misused_tracer,
		    sizeof(resolver->misused_tracer), "%s", family);
		result = -1;
	} else if (terms[0] == '\0' && name_after(family, "ibs_") == NULL) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "\"%.200s\" has no event between its slashes", name);
		result = pmci_remedy("write it as in cpu/event=0x76,umask=1/");
	} else if ((result = pmci_resolver_set_name(resolver, "%s", name)) ==
	    0) {
		result = add_by_pmu(resolver, family, terms);
	}
	free(copy);
	return result;
}

int
pmci_resolve_sysfs(struct pmci_resolver *resolver, const char *name)
{
	const char *end;
	char terms[32];
	uint64_t code;

	if (strchr(name, '/') != NULL)
		return resolve_slashes(resolver, name);
	if (name_lower(name[0]) != 'r' ||
	    (end = pmci_number(name + 1, 16, &code)) == NULL || *end != '\0')
		return 0;
	(void)snprintf(
	    terms, sizeof(terms), "config=%#llx", (unsigned long long)code);
	if (pmci_resolver_set_name(
		resolver, "r%llx", (unsigned long long)code) < 0)
		return -1;
	return add_on_cores(resolver, terms);
}

/* Files with a dot hold an event's unit and scale. */
static int
is_event(void *wanted, const char *name)
{
	return strchr(name, '.') == NULL && name_is(wanted, name);
}

static bool
same_family(const struct pmci_pmu *a, const struct pmci_pmu *b)
{
	const size_t length = strcspn(a->name, "0123456789");

	return (a->core && b->core) ||
	    (length == strcspn(b->name, "0123456789") &&
		strncmp(a->name, b->name, length) == 0);
}

/* Keeps the PMUs that have the event. The cores' meaning of a name wins. */
static int
keep_those_with(struct pmci_pmus *pmus, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < pmus->count; i++) {
		const struct pmci_pmu *pmu = &pmus->items[i];
		const int has = pmci_sysfs_each(
		    is_event, (void *)name, PMCI_PMU_DIR "/events", pmu->name);

		if (has < 0)
			return -1;
		if (has == 0 || (kept > 0 && pmus->items[0].core && !pmu->core))
			continue;
		if (kept > 0 && pmu->core && !pmus->items[0].core)
			kept = 0;
		pmus->items[kept++] = *pmu;
	}
	pmus->count = kept;
	for (size_t i = 1; i < kept; i++) {
		if (same_family(&pmus->items[0], &pmus->items[i]))
			continue;
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "several PMUs have an event called %s", name);
		return pmci_remedy("say which: %s/%s/ or %s/%s/",
		    pmus->items[0].name, name, pmus->items[i].name, name);
	}
	return 0;
}

int
pmci_resolve_sysfs_name(struct pmci_resolver *resolver, const char *name)
{
	struct pmci_pmus pmus;
	int result;

	if (pmci_pmus_named(&pmus, NULL) < 0)
		return -1;
	result = keep_those_with(&pmus, name);
	if (result == 0 && pmus.count > 0 &&
	    (result = pmci_resolver_set_name(resolver, "%s", name)) == 0)
		return add_on_each(resolver, &pmus, name);
	free(pmus.items);
	return result;
}

int
pmci_resolve_tsc(struct pmci_resolver *resolver, const char *name)
{
	const struct pmci_spec *spec = &resolver->spec;
	const bool as_cycles = name_is(name, "cycles") &&
	    resolver->use->system && !resolver->use->sampling && !spec->user &&
	    !spec->kernel && spec->terms[0] == '\0';
	struct pmci_pmus msr;

	if (!as_cycles && !name_among(name, "tsc|tsc-tsc"))
		return 0;
	if (pmci_pmus_named(&msr, "msr") < 0)
		return -1;
	if (msr.count == 0)
		return as_cycles ? 0 :
				   pmci_resolver_unsupported(resolver,
				       "needs the msr PMU of an x86 kernel",
				       "use cpu-clock or unhalted-cycles");
	if (add_on_each(resolver, &msr, "tsc") < 0 ||
	    pmci_resolver_set_name(resolver, "TSC") < 0 ||
	    (as_cycles &&
		pmci_resolver_add_notice(resolver,
		    "system-wide, cycles means the time stamp counter; "
		    "unhalted-cycles is the core's") < 0))
		return -1;
	resolver->event->info.pmc_class = PMC_CLASS_TSC;
	resolver->event->code = PMC_EV_TSC_TSC;
	resolver->event->caps = PMC_CAP_READ;
	return 1;
}

struct pmu_listing {
	const struct pmci_lister *lister;
	const struct pmci_pmu *pmu;
	char family[64];
};

static int
list_event(void *arg, const char *event)
{
	const struct pmu_listing *listing = arg;
	char name[384], encoding[256] = "";

	if (strchr(event, '.') != NULL)
		return 0;
	(void)pmci_sysfs_text(encoding, sizeof(encoding),
	    PMCI_PMU_DIR "/events/%s", listing->pmu->name, event);
	(void)snprintf(name, sizeof(name), "%s/%s/", listing->family, event);
	return pmci_list_one(
	    listing->lister, PMC_CATALOG_SYSFS, name, encoding);
}

/* The boxes of one family are listed once, under the name that sums them. */
int
pmci_list_sysfs(const struct pmci_lister *lister)
{
	struct pmu_listing listing = { .lister = lister };
	struct pmci_pmus pmus;
	int result = pmci_pmus_named(&pmus, NULL);

	for (size_t i = 0; result == 0 && i < pmus.count; i++) {
		char *box;

		if (i > 0 && pmci_pmu_is(pmus.items[i].name, listing.family))
			continue;
		listing.pmu = &pmus.items[i];
		memcpy(
		    listing.family, listing.pmu->name, sizeof(listing.family));
		box = strrchr(listing.family, '_');
		if (box != NULL &&
		    box[1 + strspn(box + 1, "0123456789")] == '\0')
			*box = '\0';
		result = pmci_sysfs_each(list_event, &listing,
		    PMCI_PMU_DIR "/events", listing.pmu->name);
	}
	free(pmus.items);
	return result;
}
