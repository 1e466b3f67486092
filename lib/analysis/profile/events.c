#include "analysis/profile/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "base/array.h"

void
events_begin_recording(struct events *e)
{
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

/* Keeps only what is true of both recordings. Weights add up regardless. */
static void
merge_event(struct events *e, struct profile_event *into,
    const struct profile_event *other)
{
	e->mixed_rates |= into->period != other->period ||
	    into->frequency != other->frequency;
	e->mixed_scopes |= into->scope != other->scope;
	if (into->period != other->period)
		into->period = 0;
	if (into->frequency != other->frequency)
		into->frequency = 0;
	if (into->precise > other->precise)
		into->precise = other->precise;
}

static int
place_event(struct events *e, const struct profile_event *event, uint32_t *at)
{
	for (*at = 0; *at < e->count; ++*at) {
		if (!e->states[*at].declared &&
		    same_event(&e->items[*at], event)) {
			merge_event(e, &e->items[*at], event);
			return 0;
		}
	}
	if (e->count == PROFILE_EVENTS_MAX)
		return fail(EX_DATAERR,
		    "the recording declares more than %d events, the limit",
		    PROFILE_EVENTS_MAX);
	if (!ARRAY_RESERVE(e->items, e->capacity, e->count + 1) ||
	    !ARRAY_RESERVE(e->states, e->state_capacity, e->count + 1))
		return fail_no_memory();
	e->items[e->count++] = *event;
	return 0;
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
	char number[32];

	(void)snprintf(number, sizeof(number), "0x%" PRIx32, record->event);
	event.name = string_pool_add(
	    &e->strings, declared->name != NULL ? declared->name : number);
	event.unit = string_pool_add(
	    &e->strings, declared->unit != NULL ? declared->unit : "");
	if (event.name == NULL || event.unit == NULL)
		return fail_no_memory();
	if (at != PROFILE_NONE && same_event(&e->items[at], &event))
		return 0;
	if (place_event(e, &event, &at) < 0)
		return -1;
	e->states[at] = (struct event_state) { .declared = true,
		.kept = filter_keeps_event(filter, event.name) };
	return table_set(&e->by_key, record->event, at) ? 0 : fail_no_memory();
}

bool
events_uneven(
    struct events *e, const struct profile_entry *entries, size_t count)
{
	const uint32_t weighed = PMC_DECLARED_OFF_CPU | PMC_DECLARED_TRACE;
	const double most_misplaced = 0.25;

	for (size_t i = 0; i < e->count; i++)
		e->states[i].misplaced = 0;
	for (size_t i = 0; i < count; i++) {
		const struct profile_event *event = &e->items[entries[i].event];
		double excess,
		    *misplaced = &e->states[entries[i].event].misplaced;

		if (event->frequency == 0 || event->weight == 0 ||
		    (event->flags & weighed) != 0)
			continue;
		excess = (double)entries[i].samples / (double)event->samples -
		    (double)entries[i].weight / (double)event->weight;
		if (excess > 0 && (*misplaced += excess) > most_misplaced)
			return true;
	}
	return false;
}

void
events_free(struct events *e)
{
	free(e->items);
	free(e->states);
	table_free(&e->by_key);
	string_pool_free(&e->strings);
}
