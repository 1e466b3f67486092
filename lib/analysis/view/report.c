#include "analysis/view/report.h"

#include <stdlib.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "base/table.h"

static bool
alike(const struct profile_event *a, const struct profile_event *b)
{
	const uint32_t kinds = PMC_DECLARED_OFF_CPU | PMC_DECLARED_TRACE;

	return ((a->flags ^ b->flags) & kinds) == 0 && a->scope == b->scope &&
	    a->frequency == b->frequency &&
	    (a->frequency != 0 || a->period == b->period);
}

static char *
make_title(const char *name, size_t namesakes)
{
	char *clean = text_clean(name, ";"), *title;

	if (clean == NULL || namesakes == 0)
		return clean;
	if (asprintf(&title, "%s#%zu", clean, namesakes + 1) < 0)
		title = NULL;
	free(clean);
	return title;
}

/* TABLE_NONE if out of memory. */
static uint32_t
find_series(struct report *report, struct table *by_name,
    const struct profile_event *event)
{
	const uint64_t key = hash_bytes(event->name, strlen(event->name), 0);
	size_t step = 0, namesakes = 0;
	uint32_t index;
	char *title;

	while ((index = table_next(by_name, key, &step)) != TABLE_NONE) {
		const struct profile_event *first = report->series[index].event;

		if (first == NULL || strcmp(first->name, event->name) != 0)
			continue;
		if (alike(first, event))
			return index;
		namesakes++;
	}
	title = make_title(event->name, namesakes);
	if (title == NULL)
		return TABLE_NONE;
	index = (uint32_t)report->nseries++;
	report->series[index] =
	    (struct series) { .event = event, .title = title };
	return table_add(by_name, key, index) ? index : TABLE_NONE;
}

static void
add_to_series(struct series *series, const struct profile_event *event)
{
	if (event->samples == 0)
		return;
	series->min_weight = series->samples == 0 ?
	    event->min_weight :
	    min_u64(series->min_weight, event->min_weight);
	series->max_weight = max_u64(series->max_weight, event->max_weight);
	series->samples += event->samples;
	series->weight += min_u64(event->weight, UINT64_MAX - series->weight);
}

static bool
gather_series(struct report *report)
{
	const struct profile *profile = report->profile;
	struct table by_name = { 0 };
	size_t i;

	for (i = 0; i < profile->nevents; i++) {
		const struct profile_event *event = &profile->events[i];
		uint32_t index;

		report->series_of[i] = PROFILE_NONE;
		if ((event->flags & PMC_DECLARED_COUNTING) != 0 &&
		    event->samples == 0)
			continue;
		index = find_series(report, &by_name, event);
		if (index == TABLE_NONE)
			break;
		report->series_of[i] = index;
		add_to_series(&report->series[index], event);
	}
	table_free(&by_name);
	return i == profile->nevents;
}

int
report_prepare(struct report *report, const struct profile *profile,
    const struct report_options *options)
{
	*report = (struct report) { .profile = profile,
		.options = *options,
		.series = calloc(profile->nevents + 1, sizeof(struct series)),
		.series_of = calloc(profile->nevents + 1, sizeof(uint32_t)) };
	if (report->series != NULL && report->series_of != NULL &&
	    gather_series(report) &&
	    notes_compose(
		&report->notes, profile, report->series, report->nseries))
		return 0;
	report_free(report);
	return failure_no_memory();
}

void
report_free(struct report *report)
{
	for (size_t i = 0; report->series != NULL && i < report->nseries; i++)
		free(report->series[i].title);
	free(report->series);
	free(report->series_of);
	notes_free(&report->notes);
	*report = (struct report) { 0 };
}

uint32_t
report_series_at(const struct report *report, size_t place)
{
	for (int waits = 0; waits <= 1; waits++)
		for (uint32_t i = 0; i < report->nseries; i++)
			if (((report->series[i].event->flags &
				 PMC_DECLARED_OFF_CPU) != 0) == waits &&
			    place-- == 0)
				return i;
	return PROFILE_NONE;
}

void
report_put_notes(
    const struct report *report, struct writer *out, const char *prefix)
{
	for (size_t i = 0; i < report->notes.count; i++)
		put_format(out, "%s%s\n", prefix, report->notes.lines[i]);
}
