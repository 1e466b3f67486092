#include "analysis/format/top.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/view/frame_iter.h"

enum { LEAF_STYLES = 3, ROW_MAX = 2048, HEAD_ROWS = 3 };

/* A counter, or a series of them. */
struct top_totals {
	char *title;
	uint64_t samples, unresolved, amount;
	bool weighed;
};

struct top_snapshot {
	struct named_stacks stacks[LEAF_STYLES];
	struct top_totals *totals; /* the counters', then the series' */
	uint32_t *series_of;
	char **notes;
	size_t nevents, nseries, nnotes;
	uint64_t samples;
};

static void
count_entries(struct top_snapshot *snapshot, const struct report *report)
{
	const struct profile *profile = report->profile;

	for (size_t i = 0; i < profile->nentries; i++) {
		const struct profile_entry *entry = &profile->entries[i];
		const uint32_t series = snapshot->series_of[entry->event];
		struct frame_iter cursor = frame_iter_of(profile, entry);
		struct frame_ref leaf;
		bool named;

		if (series == PROFILE_NONE)
			continue;
		named = frame_iter_next(&cursor, &leaf) &&
		    profile->functions[profile->frames[leaf.frame].function]
			.named;
		for (int merged = 0; merged <= 1; merged++) {
			struct top_totals *totals =
			    &snapshot
				 ->totals[merged ? snapshot->nevents + series :
						   entry->event];

			totals->samples += entry->samples;
			totals->unresolved += named ? 0 : entry->samples;
			totals->amount += series_amount(&report->series[series],
			    entry->samples, entry->weight);
			totals->weighed =
			    series_is_weighed(&report->series[series]);
		}
		snapshot->samples += entry->samples;
	}
}

static bool
copy_texts(struct top_snapshot *snapshot, const struct report *report)
{
	for (size_t i = 0; i < snapshot->nevents; i++) {
		char *title;

		snapshot->series_of[i] = report->series_of[i];
		if (snapshot->series_of[i] == PROFILE_NONE)
			continue;
		if (asprintf(&title, "%s.%zu",
			report->series[snapshot->series_of[i]].title, i) < 0)
			return false;
		snapshot->totals[i].title = title;
	}
	for (size_t i = 0; i < snapshot->nseries; i++)
		if ((snapshot->totals[snapshot->nevents + i].title =
			    strdup(report->series[i].title)) == NULL)
			return false;
	for (; snapshot->nnotes < report->notes.count; snapshot->nnotes++)
		if ((snapshot->notes[snapshot->nnotes] = strdup(
			 report->notes.lines[snapshot->nnotes])) == NULL)
			return false;
	return true;
}

static int
fill(struct top_snapshot *snapshot, const struct report *report, bool any_view,
    enum leaf_style leaf)
{
	snapshot->totals =
	    calloc(report->profile->nevents + report->nseries + 1,
		sizeof(*snapshot->totals));
	snapshot->series_of =
	    calloc(report->profile->nevents + 1, sizeof(uint32_t));
	snapshot->notes = calloc(report->notes.count + 1, sizeof(char *));
	if (snapshot->totals == NULL || snapshot->series_of == NULL ||
	    snapshot->notes == NULL)
		return failure_no_memory();
	snapshot->nevents = report->profile->nevents;
	snapshot->nseries = report->nseries;
	if (!copy_texts(snapshot, report))
		return failure_no_memory();
	count_entries(snapshot, report);
	for (unsigned style = 0; style < LEAF_STYLES; style++) {
		const struct named_stacks_source source = { .profile =
								report->profile,
			.leaf = (enum leaf_style)style,
			.lines = report->options.lines };

		if ((any_view || source.leaf == leaf) &&
		    (named_stacks_add(&snapshot->stacks[style], &source) < 0 ||
			named_stacks_finish(&snapshot->stacks[style]) < 0 ||
			(any_view &&
			    named_stacks_sort(&snapshot->stacks[style]) < 0)))
			return -1;
	}
	return 0;
}

struct top_snapshot *
top_snapshot_take(
    const struct report *report, bool any_view, enum leaf_style leaf)
{
	struct top_snapshot *snapshot = calloc(1, sizeof(*snapshot));

	if (snapshot == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	if (fill(snapshot, report, any_view, leaf) == 0)
		return snapshot;
	top_snapshot_free(snapshot);
	return NULL;
}

void
top_snapshot_free(struct top_snapshot *snapshot)
{
	if (snapshot == NULL)
		return;
	for (size_t i = 0; i < LEAF_STYLES; i++)
		named_stacks_free(&snapshot->stacks[i]);
	for (size_t i = 0; i < snapshot->nevents + snapshot->nseries; i++)
		free(snapshot->totals[i].title);
	for (size_t i = 0; i < snapshot->nnotes; i++)
		free(snapshot->notes[i]);
	free(snapshot->totals);
	free(snapshot->series_of);
	free(snapshot->notes);
	free(snapshot);
}

const char *
top_snapshot_note(const struct top_snapshot *snapshot, size_t index)
{
	return index < snapshot->nnotes ? snapshot->notes[index] : NULL;
}

/* The one that the view shows: the first, if none has samples; or NULL. */
static const struct top_totals *
choose_totals(const struct top_snapshot *snapshot, const struct top_view *view)
{
	const struct top_totals *all =
	    snapshot->totals + (view->merged ? snapshot->nevents : 0);
	const size_t count =
	    view->merged ? snapshot->nseries : snapshot->nevents;
	size_t sampled = 0, skip;

	for (size_t i = 0; i < count; i++)
		sampled += all[i].samples != 0;
	skip = sampled != 0 ? view->counter % sampled : 0;
	for (size_t i = 0; i < count; i++)
		if (all[i].title != NULL &&
		    (sampled == 0 || all[i].samples != 0) && skip-- == 0)
			return &all[i];
	return NULL;
}

int
top_snapshot_draw(const struct top_snapshot *snapshot,
    const struct top_view *view, top_line_fn *take, void *arg)
{
	static const struct top_totals none = { 0 };
	const struct top_totals *chosen = choose_totals(snapshot, view);
	const struct top_totals *totals = chosen != NULL ? chosen : &none;
	struct top_rows rows = { .view = view,
		.total = totals->amount,
		.room = view->height > HEAD_ROWS ? view->height - HEAD_ROWS : 0,
		.take = take,
		.arg = arg };
	struct tree_scope scope = { .weighed = totals->weighed };
	char text[ROW_MAX];

	(void)snprintf(text, sizeof(text),
	    "PMC: [%.1000s] Samples: %" PRIu64 " (%s%%) , %" PRIu64
	    " unresolved",
	    totals->title != NULL ? totals->title : "", totals->samples,
	    number_percent(totals->samples, snapshot->samples, 1).text,
	    totals->unresolved);
	take(arg, text, 0);
	take(arg, "", 0);
	take(arg,
	    view->tree ?
		"%SAMP CALLTREE" :
		"%SAMP IMAGE      FUNCTION                       CALLERS",
	    0);
	if (totals->amount == 0)
		return 0;
	scope.group = (uint32_t)((size_t)(totals - snapshot->totals) -
	    (view->merged ? snapshot->nevents : 0));
	scope.group_of = view->merged ? snapshot->series_of : NULL;
	return (view->tree ? top_rows_paths : top_rows_leaves)(
	    &rows, &snapshot->stacks[view->leaf], &scope);
}
