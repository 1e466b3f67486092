#include "analysis/profile/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

void
events_begin_recording(struct events *e, uint32_t origin)
{
	e->origin = origin;
	table_free(&e->by_key);
	for (size_t i = 0; i < e->count; i++)
		e->states[i].declared = false;
}

static bool
same_event(const struct profile_event *a, const struct profile_event *b)
{
	return a->name == b->name && a->unit == b->unit &&
	    ((a->flags ^ b->flags) & ~PMC_DECLARED_SYSTEM) == 0;
}

/* Keeps only what is true of both. Weights add up regardless. */
static void
merge_event(struct profile_event *into, const struct profile_event *other)
{
	if (into->period != other->period)
		into->period = 0;
	if (into->frequency != other->frequency)
		into->frequency = 0;
	if (into->precise > other->precise)
		into->precise = other->precise;
}

static int
find_or_add_event(
    struct events *e, const struct profile_event *event, uint32_t *at)
{
	for (*at = 0; *at < e->count; ++*at) {
		if (!e->states[*at].declared &&
		    same_event(&e->items[*at], event)) {
			struct profile_event *into = &e->items[*at];

			e->mixed_rates |= into->period != event->period ||
			    into->frequency != event->frequency;
			e->mixed_scopes |= into->scope != event->scope;
			merge_event(into, event);
			return 0;
		}
	}
	if (e->count == PROFILE_EVENTS_MAX) {
		*at = PROFILE_NONE;
		return 0;
	}
	if (!ARRAY_RESERVE(e->items, e->capacity, e->count + 1) ||
	    !ARRAY_RESERVE(e->states, e->state_capacity, e->count + 1))
		return failure_no_memory();
	e->items[e->count++] = *event;
	return 0;
}

/*
 * On a hybrid machine perf opens an event once for each core type, and calls
 * them cpu_core/cycles/P and cpu_atom/cycles/P. Gives the name that it uses
 * elsewhere, cycles:P. A raw code has none, as it may differ between types.
 */
static bool
find_common_name(const char *name, char *common, size_t size)
{
	static const char *const core_pmus[] = { "cpu_", "armv", "apple_" };
	const char *terms = strchr(name, '/'), *end = strrchr(name, '/');
	bool core = false;
	size_t first;

	for (size_t i = 0; i < nitems(core_pmus); i++)
		core |= strncmp(name, core_pmus[i], strlen(core_pmus[i])) == 0;
	if (!core || terms == end)
		return false;
	terms++;
	first = strcspn(terms, "=,:/");
	if (first == 0 || terms[first] == '=' ||
	    (terms[0] == 'r' &&
		strspn(terms + 1, "0123456789abcdefABCDEFx") == first - 1))
		return false;
	return (size_t)snprintf(common, size, "%.*s%s%s", (int)(end - terms),
		   terms, end[1] != '\0' ? ":" : "", end + 1) < size;
}

/* Adds the event to the same one of another core type; else PROFILE_NONE. */
static uint32_t
join_core_types(struct events *e, const struct profile_event *event,
    const struct event_state *state)
{
	if (state->common_name == NULL || !state->kept)
		return PROFILE_NONE;
	for (uint32_t i = 0; i < e->count; i++) {
		struct profile_event *into = &e->items[i];

		if (e->states[i].common_name != state->common_name ||
		    !e->states[i].kept || into->name == event->name ||
		    into->scope != event->scope)
			continue;
		into->name = state->common_name;
		merge_event(into, event);
		return i;
	}
	return PROFILE_NONE;
}

int
events_declare(struct events *e, const struct filter *filter,
    const struct pmc_record *record)
{
	const struct pmc_record_event *declared = &record->u.event;
	struct profile_event event = { .period = declared->period,
		.frequency = declared->frequency,
		.flags = declared->flags,
		.scope = declared->scope,
		.precise = declared->precise };
	uint32_t at = events_find(e, record->event);
	struct event_state state = { .declared = true };
	char number[32], common[256];

	(void)snprintf(number, sizeof(number), "0x%" PRIx32, record->event);
	event.name = pmci_strings_intern(
	    &e->strings, declared->name != NULL ? declared->name : number);
	event.unit = pmci_strings_intern(
	    &e->strings, declared->unit != NULL ? declared->unit : "");
	if (event.name == NULL || event.unit == NULL)
		return failure_no_memory();
	if (at != PROFILE_NONE && same_event(&e->items[at], &event))
		return 0;
	state.kept = filter_keeps_event(filter, event.name);
	if (e->origin == PMC_ORIGIN_PERF &&
	    find_common_name(event.name, common, sizeof(common))) {
		state.common_name = pmci_strings_intern(&e->strings, common);
		if (state.common_name == NULL)
			return failure_no_memory();
		state.kept |= filter_keeps_event(filter, common);
	}
	at = join_core_types(e, &event, &state);
	if (at == PROFILE_NONE && find_or_add_event(e, &event, &at) < 0)
		return -1;
	if (at == PROFILE_NONE) {
		e->excess++;
		table_remove(&e->by_key, record->event);
		return 0;
	}
	e->states[at] = state;
	return table_set(&e->by_key, record->event, at) ? 0 :
							  failure_no_memory();
}

void
events_warn_of_limit(struct events *e)
{
	limit_warn(&e->excess, "events are left out with their samples",
	    PROFILE_EVENTS_MAX, "events");
}

void
events_free(struct events *e)
{
	free(e->items);
	free(e->states);
	table_free(&e->by_key);
	pmci_strings_free(&e->strings);
}
