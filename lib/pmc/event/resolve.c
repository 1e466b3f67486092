/* pmci_event_resolve(): tries each family of names, and checks the result. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pmc.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"

/* The kernel takes at most a page. */
enum { FILTER_MAX = 4095 };

/* Plain names are tried in rising order of the cost of looking them up. */
static int
find(struct pmci_resolver *resolver)
{
	const char *name = resolver->spec.name;
	int found;

	if (resolver->use->trace)
		return pmci_resolve_tracer(resolver, name);
	if ((found = pmci_resolve_soft(resolver, name)) != 0 ||
	    (found = pmci_resolve_watchpoint(resolver, name)) != 0 ||
	    (found = pmci_resolve_uprobe(resolver, name)) != 0 ||
	    (found = pmci_resolve_sysfs(resolver, name)) != 0 ||
	    (found = pmci_resolve_tracepoint(resolver, name)) != 0 ||
	    (found = pmci_resolve_tsc(resolver, name)) != 0 ||
	    (found = pmci_resolve_ibs(resolver, name)) != 0 ||
	    (found = pmci_resolve_rapl(resolver, name)) != 0 ||
	    (found = pmci_resolve_generic(resolver, name)) != 0 ||
	    (found = pmci_resolve_vendor(resolver, name)) != 0 ||
	    (found = pmci_resolve_sysfs_name(resolver, name)) != 0 ||
	    (found = pmci_resolve_cache(resolver, name)) != 0)
		return resolver->misused_tracer[0] != '\0' ?
		    pmci_unknown_event(resolver->misused_tracer) :
		    found;
	return pmci_unknown_event(name);
}

static int
check_use(const struct pmci_resolver *resolver)
{
	if (resolver->spec.terms[0] != '\0' && !resolver->took_terms) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%.200s takes no qualifier but usr and os",
		    resolver->spec.name);
		return pmci_remedy("cmask, inv, edge and umask are for "
				   "hardware events");
	}
	if (resolver->use->trace)
		return 0;
	if ((resolver->event->caps & PMC_CAP_SYSWIDE) != 0 &&
	    !resolver->use->system && !resolver->use->sampling)
		return pmci_resolver_unsupported(resolver,
		    "counts for a whole package, not for a process",
		    "count it on whole CPUs: pmc stat -a, or PMC_EVENT_SYSTEM");
	if (resolver->use->sampling &&
	    (resolver->event->caps & PMC_CAP_INTERRUPT) == 0)
		return pmci_resolver_unsupported(resolver,
		    "can be counted but not sampled",
		    "count it, or sample cpu-clock");
	if (!resolver->use->sampling &&
	    resolver->event->info.pmc_class == PMC_CLASS_IBS)
		return pmci_resolver_unsupported(resolver,
		    "can be sampled but not counted",
		    "sample it: pmc record -e");
	return 0;
}

static int
choose_branches(const struct pmci_resolver *resolver)
{
	struct pmci_event *event = resolver->event;

	event->branches = resolver->spec.branches || resolver->use->branches;
	if (!event->branches)
		return 0;
	if (!resolver->use->sampling || resolver->use->trace) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "only samples have branch records, and %.200s is not sampled",
		    resolver->spec.name);
		return pmci_remedy("sample it, or leave out lbr");
	}
	if (event->pool == PMCI_POOL_CORE)
		return 0;
	return pmci_resolver_unsupported(resolver, "has no branch records",
	    "they come with the core's own events, such as cycles, on a machine with a PMU");
}

static int
add_filter(struct pmci_resolver *resolver)
{
	struct pmci_event *event = resolver->event;
	const char *filter = resolver->use->filter;
	char *joined;
	int length;

	if (filter == NULL)
		return 0;
	if (!resolver->use->trace &&
	    event->parts[0].attr.type != PERF_TYPE_TRACEPOINT) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%.200s cannot be filtered", resolver->spec.name);
		return pmci_remedy("filters are for tracepoints and tracers");
	}
	length = event->filter == NULL ?
	    asprintf(&joined, "%.*s", FILTER_MAX + 1, filter) :
	    asprintf(
		&joined, "(%s) && (%.*s)", event->filter, FILTER_MAX, filter);
	if (length < 0)
		return pmci_no_memory();
	free(event->filter);
	event->filter = joined;
	if (length > FILTER_MAX)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a filter is longer than %d bytes", FILTER_MAX);
	return 0;
}

static int
complete(struct pmci_resolver *resolver, const char *spec)
{
	struct pmci_event *event = resolver->event;
	const char *name = resolver->use->name;

	event->info = (struct pmc_event_info) { .size = sizeof(event->info),
		.spec = strdup(spec),
		.pmc_class = PMC_CLASS_SOFT,
		.width = 64 };
	event->code = UINT32_MAX;
	event->caps = PMC_CAP_READ | PMC_CAP_WRITE | PMC_CAP_INTERRUPT |
	    PMC_CAP_USER | PMC_CAP_SYSTEM;
	if (event->info.spec == NULL)
		return pmci_no_memory();
	if (pmci_resolver_set_unit(resolver, "", 1) < 0 || find(resolver) < 0 ||
	    check_use(resolver) < 0 || choose_branches(resolver) < 0 ||
	    add_filter(resolver) < 0)
		return -1;
	/* A stand-in keeps its own name, so that nobody is misled. */
	if (name != NULL && !event->stand_in &&
	    pmci_resolver_set_name(resolver, "%s", name) < 0)
		return -1;
	if (pmci_resolver_choose_modes(resolver) < 0)
		return -1;
	if (event->code == UINT32_MAX)
		event->code = pmci_code_intern(
		    event->info.name, event->info.pmc_class == PMC_CLASS_SOFT);
	return 0;
}

struct pmci_event *
pmci_event_resolve(const char *spec, const struct pmci_event_use *use)
{
	static const struct pmci_event_use counting;
	struct pmci_resolver resolver = { .use =
					      use != NULL ? use : &counting };

	if (pmci_spec_parse(&resolver.spec, spec) < 0)
		return NULL;
	resolver.event = calloc(1, sizeof(*resolver.event));
	if (resolver.event == NULL) {
		(void)pmci_no_memory();
	} else if (complete(&resolver, spec) < 0) {
		pmci_event_free(resolver.event);
		resolver.event = NULL;
	}
	free(resolver.spec.text);
	return resolver.event;
}
