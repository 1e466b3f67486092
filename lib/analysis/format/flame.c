#include "analysis/format/flame.h"

#include "analysis/util/failure.h"
#include "analysis/view/accounting_gaps.h"

/* Fills in group_of, by the baseline's event. */
static void
pair_series(
    struct flame *flame, const struct report *report, uint32_t *group_of)
{
	const struct report *baseline = report->baseline;

	for (size_t i = 0; i < baseline->profile->nevents; i++) {
		const uint32_t old = baseline->series_of[i];
		struct flame_series *series;

		group_of[i] = old != PROFILE_NONE ?
		    flame->pairing.series_of[old] :
		    PROFILE_NONE;
		if (group_of[i] == PROFILE_NONE)
			continue;
		series = &flame->series[group_of[i]];
		series->baseline = &baseline->series[old];
		series->weighed = series_has_weights(series->series) &&
		    series_has_weights(series->baseline);
	}
}

static int
add_profile(struct flame *flame, struct named_stacks_source source,
    bool by_thread, size_t first_thread)
{
	uint32_t *thread_of =
	    calloc(source.profile->nthreads + 1, sizeof(uint32_t));
	int status;

	if (thread_of == NULL)
		return failure_no_memory();
	for (size_t i = 0; by_thread && i < source.profile->nthreads; i++)
		thread_of[i] = (uint32_t)(first_thread + i);
	source.thread_of = thread_of;
	status = named_stacks_add(&flame->stacks, &source);
	free(thread_of);
	return status;
}

static int
add_baseline(struct flame *flame, const struct report *report,
    struct named_stacks_source source, bool by_thread)
{
	const struct profile *old = report->baseline->profile;
	uint32_t *group_of = calloc(old->nevents + 1, sizeof(*group_of));
	int status;

	if (group_of == NULL)
		return failure_no_memory();
	pair_series(flame, report, group_of);
	source.profile = old;
	source.group_of = group_of;
	source.baseline = true;
	source.node_of = NULL;
	source.objects = flame->pairing.baseline_objects;
	source.process_from = flame->pairing.process_from;
	source.process_to = flame->pairing.process_to;
	status =
	    add_profile(flame, source, by_thread, report->profile->nthreads);
	free(group_of);
	return status;
}

static void
warn_if_cut(struct flame *flame, const struct report *report, const char *whose)
{
	if (report->profile->quality.unfinished)
		note(&flame->warnings,
		    "%s is incomplete: it was cut, or is still going on. Its "
		    "end is missing, and is not counted as lost",
		    whose);
}

static int
compare_runs(struct flame *flame, const struct report *report)
{
	const struct notes *notes = &flame->pairing.notes;

	warn_if_cut(flame, report->baseline, "the baseline");
	if (pairing_find(&flame->pairing, report) < 0)
		return -1;
	for (size_t i = 0; i < notes->count; i++) {
		warning("%s", notes->lines[i]);
		note(&flame->warnings, "%s", notes->lines[i]);
	}
	return 0;
}

int
flame_gather(struct flame *flame, const struct report *report, bool by_thread)
{
	struct named_stacks_source source = { .profile = report->profile,
		.group_of = report->series_of,
		.leaf = report->options.leaf,
		.lines = report->options.lines,
		.process_root = true,
		/* Two runs have the same names, but not the same ids. */
		.no_tids = report->baseline != NULL };

	*flame = (struct flame) { .report = report,
		.series =
		    calloc(report->nseries + 1, sizeof(struct flame_series)) };
	if (by_thread)
		source.node_of = flame->node_of =
		    calloc(report->profile->nnodes + 1, sizeof(uint32_t));
	if (flame->series == NULL || (by_thread && flame->node_of == NULL))
		return failure_no_memory();
	for (size_t i = 0; i < report->nseries; i++)
		flame->series[i] = (struct flame_series) { &report->series[i],
			NULL, report->series[i].weight != 0 };
	warn_if_cut(flame, report, "the recording");
	if (report->baseline != NULL && compare_runs(flame, report) < 0)
		return -1;
	source.objects = flame->pairing.objects;
	if (add_profile(flame, source, by_thread, 0) < 0 ||
	    (report->baseline != NULL &&
		add_baseline(flame, report, source, by_thread) < 0))
		return -1;
	return flame->warnings.failed ? failure_no_memory() :
					named_stacks_finish(&flame->stacks);
}

void
flame_free(struct flame *flame)
{
	named_stacks_free(&flame->stacks);
	pairing_free(&flame->pairing);
	notes_free(&flame->warnings);
	free(flame->series);
	free(flame->node_of);
}

bool
flame_note_is_flaw(const struct report *report, size_t index)
{
	const struct profile_quality *q = &report->profile->quality;

	if (index == 0)
		return q->unfinished ||
		    q->lost + q->throttled + q->trace_gaps != 0 ||
		    q->truncated + q->unnamed > q->samples / 20;
	for (enum pmc_gap cause = 0; cause < GAP_CAUSES; cause++)
		if (q->gaps[cause] != 0 &&
		    strstr(report->notes.lines[index],
			gap_describe(cause, q->gaps[cause]).text) != NULL)
			return true;
	return false;
}
