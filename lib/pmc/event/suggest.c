/* What to say about a name that means nothing here. */
#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/event/table.h"

enum { LENGTH_MAX = EDIT_LENGTH_MAX, SUGGESTIONS = 3 };

struct nearest {
	const char *typed;
	size_t count;
	struct suggestion {
		size_t distance;
		char name[LENGTH_MAX];
	} best[SUGGESTIONS + 1];
};

/* Also measures to the part after a group's or a PMU's name, and to a stem. */
static size_t
distance_to(const char *typed, const char *name)
{
	const size_t m = strlen(typed), stem = 2;
	const char *bare = name + strcspn(name, ":/");
	size_t distance = edit_distance(typed, m, name, strlen(name));

	if (*bare++ != '\0')
		distance = min_u64(distance,
		    edit_distance(typed, m, bare, strcspn(bare, "/")));
	if (m >= 4 && name_after(name, typed) != NULL)
		distance = min_u64(distance, stem);
	return distance;
}

static int
consider(void *arg, const struct pmc_catalog_entry *entry)
{
	struct nearest *nearest = arg;
	size_t distance, at = nearest->count;

	if (strlen(entry->name) >= LENGTH_MAX)
		return 0;
	distance = distance_to(nearest->typed, entry->name);
	if (distance > edits_allowed(strlen(nearest->typed)))
		return 0;
	for (; at > 0 && nearest->best[at - 1].distance > distance; at--)
		nearest->best[at] = nearest->best[at - 1];
	nearest->best[at].distance = distance;
	memcpy(nearest->best[at].name, entry->name, strlen(entry->name) + 1);
	nearest->count += nearest->count < SUGGESTIONS;
	return 0;
}

static int
suggest(const char *name)
{
	const char *bare = name_after(name, "SOFT-");
	struct nearest nearest = { .typed = bare != NULL ? bare : name };
	char text[SUGGESTIONS * (LENGTH_MAX + 4)] = "";
	size_t used = 0;

	if (strlen(name) < LENGTH_MAX)
		(void)pmc_catalog_list(PMC_CATALOG_ALL, consider, &nearest);
	/* A near miss makes the far ones noise. */
	while (nearest.count > 1 &&
	    nearest.best[nearest.count - 1].distance >
		nearest.best[0].distance + 1)
		nearest.count--;
	for (size_t i = 0; i < nearest.count; i++) {
		const char *joint = i + 1 < nearest.count ? ", " : " or ";

		used += (size_t)snprintf(text + used, sizeof(text) - used,
		    "%s%s", i > 0 ? joint : "", nearest.best[i].name);
	}
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_UNKNOWN_EVENT, "unknown event \"%.200s\"", name);
	if (used == 0)
		return pmci_remedy("pmc list shows the events");
	return pmci_remedy("did you mean %s?", text);
}

/* What a name means elsewhere: to perf, or to another CPU. */
static int
explain_foreign(const char *name)
{
	const char *table = pmci_table_having(name);

	if (pmci_is_tracer(name)) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%.200s is a tracer, not an event", name);
		return pmci_remedy("record it with pmc record --trace");
	}
	if (name_among(name, "duration_time|user_time|system_time")) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_UNKNOWN_EVENT,
		    "%s is a timer of perf's, not an event", name);
		return pmci_remedy("use task-clock; pmc stat gives "
				   "the elapsed time");
	}
	if (table == NULL)
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_UNKNOWN_EVENT,
	    "unknown event \"%s\": %s has it, but not this CPU, %s", name,
	    table, pmci_cpu_id());
	return pmci_remedy("pmc list shows this one's events, and "
			   "pmc list --import adds newer tables");
}

int
pmci_unknown_event(const char *name)
{
	return explain_foreign(name) < 0 ? -1 : suggest(name);
}
