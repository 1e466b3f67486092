/* Probes in user code: uprobe:PATH:0xOFFSET[(0xSEMAPHORE)][+0xOFFSET...]. */
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/kernel/features.h"
#include "pmc/kernel/uprobe.h"

enum { SITES_MAX = 512 };

static const char *
take_offset(const char *text, uint64_t *offset)
{
	return name_after(text, "0x") ? pmci_number(text, 16, offset) : NULL;
}

/* The number of sites, or 0 if they are malformed or too many. */
static size_t
parse_sites(const char *text, struct pmci_uprobe_site sites[SITES_MAX])
{
	for (size_t count = 0; count < SITES_MAX; text++) {
		struct pmci_uprobe_site *site = &sites[count++];

		site->semaphore = 0;
		if ((text = take_offset(text, &site->offset)) == NULL)
			return 0;
		if (*text == '(' &&
		    ((text = take_offset(text + 1, &site->semaphore)) == NULL ||
			*text++ != ')'))
			return 0;
		if (*text != '+')
			return *text == '\0' ? count : 0;
	}
	return 0;
}

static int
keep_in_place(struct pmci_resolver *resolver, const char *name, uint64_t id)
{
	if (resolver->use->system)
		return 0;
	resolver->event->anchored = pmci_kernel_inherits_sample_read();
	if (resolver->event->anchored)
		return 0;
	if (pmci_uprobe_spread(resolver->event->uprobe, name, id) < 0)
		return -1;
	return pmci_resolver_add_notice(resolver,
	    "before Linux 6.12 a probe slows every process that runs the file, "
	    "though only the target's hits count");
}

int
pmci_resolve_uprobe(struct pmci_resolver *resolver, const char *name)
{
	struct pmci_uprobe_site sites[SITES_MAX];
	const char *entry = name_after(name, "uprobe:");
	const char *path = entry ? entry : name_after(name, "uretprobe:");
	const char *colon = path != NULL ? strrchr(path, ':') : NULL;
	struct pmci_uprobe_request request = {
		.name = name, .on_return = entry == NULL, .sites = sites
	};
	uint64_t id;

	if (path == NULL && name_after(name, "usdt:") == NULL)
		return 0;
	if (colon == NULL ||
	    (request.count = parse_sites(colon + 1, sites)) == 0) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "bad probe \"%.200s\": libpmc takes a path and 1 to %d "
		    "file offsets",
		    name, SITES_MAX);
		return pmci_remedy("write uprobe:PATH:0xOFFSET; pmc also "
				   "takes symbols and usdt: names");
	}
	request.path = strndup(path, (size_t)(colon - path));
	if (request.path == NULL)
		return pmci_no_memory();
	if (resolver->use->name != NULL)
		request.name = resolver->use->name;
	resolver->event->uprobe = pmci_uprobe_register(&request, &id);
	free((void *)request.path);
	resolver->modes = PMCI_MODES_USER;
	if (resolver->event->uprobe == NULL ||
	    pmci_resolver_add_part(resolver, PERF_TYPE_TRACEPOINT, id) == NULL)
		return -1;
	if (pmci_resolver_set_name(resolver, "%s", name) < 0 ||
	    keep_in_place(resolver, request.name, id) < 0)
		return -1;
	return 1;
}
