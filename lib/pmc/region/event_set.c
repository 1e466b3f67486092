#include "pmc/region/event_set.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/event_list.h"
#include "pmc/kernel/cpu.h"

#define SOFT_DEFAULTS "task-clock,page-faults,context-switches"
#define HARD_DEFAULTS SOFT_DEFAULTS ",unhalted-cycles,instructions"

/* All are one group, for one read; it is split if the PMU is too small. */
static int
add(struct pmc_counters *set, size_t index, const char *spec)
{
	const struct pmc_event_opts opts = { .size = sizeof(opts),
		.flags = index == 0 ? PMC_EVENT_MUX : PMC_EVENT_MEMBER };

	return pmc_counters_add(set, spec, &opts);
}

static int
add_listed(void *arg, const struct pmci_listed_event *e)
{
	struct pmci_region_events *const events = arg;
	char *spec;
	int rc;

	if (events->count == PMC_REGION_EVENTS_MAX)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "regions take at most %d events", PMC_REGION_EVENTS_MAX);
	if (asprintf(&spec, "%.*s%.*s%.*s", (int)(e->name.end - e->name.start),
		e->name.start, (int)(e->modifier.end - e->modifier.start),
		e->modifier.start,
		(int)(e->qualifiers.end - e->qualifiers.start),
		e->qualifiers.start) < 0)
		return pmci_no_memory();
	rc = add(events->model, events->count++, spec);
	free(spec);
	return rc;
}

static bool
has_empty_item(const char *at)
{
	for (;; at++) {
		at += strspn(at, " \t\r\n");
		if (*at == ',' || *at == '\0')
			return true;
		if ((at = strchr(at, ',')) == NULL)
			return false;
	}
}

static int
add_each(struct pmci_region_events *events, const char *list)
{
	const char *const problem = has_empty_item(list) ?
	    "an event has no name" :
	    pmci_event_list_check(list);

	if (problem != NULL) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s", problem);
		return pmci_remedy("pmc list shows the events");
	}
	if (pmci_event_list_each(list, add_listed, events) < 0)
		return -1;
	for (size_t i = 0; i < events->count; i++) {
		events->info[i].size = sizeof(events->info[i]);
		if (pmc_counters_info(events->model, (int)i, &events->info[i]) <
		    0)
			return -1;
	}
	return 0;
}

int
pmci_region_events_parse(struct pmci_region_events *events, const char *list)
{
	char *copy;
	int rc;

	if (list == NULL)
		list = pmci_core_pmu()->general > 0 ? HARD_DEFAULTS :
						      SOFT_DEFAULTS;
	if ((events->model = pmc_counters_create(NULL)) == NULL)
		return -1;
	if ((copy = strdup(list)) == NULL)
		return pmci_no_memory();
	/* All are one group, so braces matter only if they carry a modifier. */
	if (strstr(copy, "}:") == NULL)
		for (char *at = copy; (at = strpbrk(at, "{}")) != NULL;)
			*at = ' ';
	rc = add_each(events, copy);
	free(copy);
	return rc;
}

struct pmc_counters *
pmci_region_events_open(const struct pmci_region_events *events)
{
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = PMC_COUNTERS_USER_READ };
	const struct pmc_target self = { .size = sizeof(self),
		.kind = PMC_TARGET_THREAD };
	struct pmc_counters *set = pmc_counters_create(&opts);
	int rc = set != NULL ? 0 : -1;

	for (size_t i = 0; rc >= 0 && i < events->count; i++)
		rc = add(set, i, events->info[i].spec);
	if (rc >= 0 && pmc_counters_attach(set, &self) == 0 &&
	    pmc_counters_start(set) == 0)
		return set;
	pmc_counters_release(set);
	errno = pmc_last_error()->code;
	return NULL;
}
