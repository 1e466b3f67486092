#include "pmc/region/event_set.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "pmc/event/name_match.h"
#include "pmc/event/specifier.h"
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

/* 1 if the piece that starts at this comma qualifies the event before it. */
static int
is_qualifier(const char *comma)
{
	const size_t length = 1 + strcspn(comma + 1, ",");
	struct pmci_spec spec;
	char text[64];

	if ((size_t)snprintf(text, sizeof(text), "event%.*s", (int)length,
		comma) >= sizeof(text))
		return 0;
	if (pmci_spec_parse(&spec, text) < 0)
		return errno == ENOMEM ? -1 : 0;
	free(spec.text);
	return 1;
}

/* The comma or NUL after the first event and its qualifiers, or NULL. */
static char *
end_of_event(char *at)
{
	int more = 0;

	at += strcspn(at, ",/:");
	if (*at == '/' && strchr(at + 1, '/') != NULL)
		at = strchr(at + 1, '/');
	at += strcspn(at, ",");
	while (*at == ',' && (more = is_qualifier(at)) > 0)
		at += 1 + strcspn(at + 1, ",");
	return more < 0 ? NULL : at;
}

static int
add_each(struct pmci_region_events *events, char *list)
{
	for (bool last = false; !last; events->count++) {
		char *end = end_of_event(list);

		if (end == NULL)
			return -1;
		if (events->count == PMC_REGION_EVENTS_MAX)
			return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
			    "regions take at most %d events",
			    PMC_REGION_EVENTS_MAX);
		last = *end == '\0';
		*end = '\0';
		if (add(events->model, events->count, pmci_trim(list)) < 0)
			return -1;
		list = end + 1;
	}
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
	/* Braces, as pmcstat takes them, can add nothing to one group. */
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
