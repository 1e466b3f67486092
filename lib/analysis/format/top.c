#include "analysis/format/top.h"

#include <inttypes.h>

#include "analysis/format/top_rows.h"
#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/view/frame_iter.h"

enum { LEAF_STYLES = 3, ROW_MAX = 2048, HEAD_ROWS = 3 };

/* A counter, or a series of them. */
struct tally {
	char *title;
	uint64_t samples, unresolved, amount;
	bool weighed;
};

struct hotspots {
	struct folds stacks[LEAF_STYLES];
	struct tally *tallies; /* the counters', then the series' */
	uint32_t *series_of;
	char **notes;
	size_t nevents, nseries, nnotes;
	uint64_t samples;
};

static void
count_entries(struct hotspots *h, const struct report *report)
{
	const struct profile *profile = report->profile;

	for (size_t i = 0; i < profile->nentries; i++) {
		const struct profile_entry *entry = &profile->entries[i];
		const uint32_t series = h->series_of[entry->event];
		struct site_cursor cursor = sites_of(profile, entry);
		struct site leaf;
		bool named;

		if (series == PROFILE_NONE)
			continue;
		named = site_next(&cursor, &leaf) &&
		    profile->functions[profile->frames[leaf.frame].function]
			.named;
		for (int merged = 0; merged <= 1; merged++) {
			struct tally *tally =
			    &h->tallies[merged ? h->nevents + series :
						 entry->event];

			tally->samples += entry->samples;
			tally->unresolved += named ? 0 : entry->samples;
			tally->amount += series_amount(&report->series[series],
			    entry->samples, entry->weight);
			tally->weighed =
			    series_is_weighed(&report->series[series]);
		}
		h->samples += entry->samples;
	}
}

static bool
copy_texts(struct hotspots *h, const struct report *report)
{
	for (size_t i = 0; i < h->nevents; i++) {
		char *title;

		h->series_of[i] = report->series_of[i];
		if (h->series_of[i] == PROFILE_NONE)
			continue;
		if (asprintf(&title, "%s.%zu",
			report->series[h->series_of[i]].title, i) < 0)
			return false;
		h->tallies[i].title = title;
	}
	for (size_t i = 0; i < h->nseries; i++)
		if ((h->tallies[h->nevents + i].title =
			    strdup(report->series[i].title)) == NULL)
			return false;
	for (; h->nnotes < report->nnotes; h->nnotes++)
		if ((h->notes[h->nnotes] = strdup(report->notes[h->nnotes])) ==
		    NULL)
			return false;
	return true;
}

static int
fill(struct hotspots *h, const struct report *report, bool any_view,
    enum leaf_style leaf)
{
	h->tallies = calloc(report->profile->nevents + report->nseries + 1,
	    sizeof(*h->tallies));
	h->series_of = calloc(report->profile->nevents + 1, sizeof(uint32_t));
	h->notes = calloc(report->nnotes + 1, sizeof(char *));
	if (h->tallies == NULL || h->series_of == NULL || h->notes == NULL)
		return failure_no_memory();
	h->nevents = report->profile->nevents;
	h->nseries = report->nseries;
	if (!copy_texts(h, report))
		return failure_no_memory();
	count_entries(h, report);
	for (unsigned style = 0; style < LEAF_STYLES; style++) {
		const struct folds_source source = { .profile = report->profile,
			.leaf = (enum leaf_style)style,
			.lines = report->options.lines };

		if ((any_view || source.leaf == leaf) &&
		    (folds_add(&h->stacks[style], &source) < 0 ||
			folds_seal(&h->stacks[style]) < 0 ||
			(any_view && folds_sort(&h->stacks[style]) < 0)))
			return -1;
	}
	return 0;
}

struct hotspots *
hotspots_take(const struct report *report, bool any_view, enum leaf_style leaf)
{
	struct hotspots *h = calloc(1, sizeof(*h));

	if (h == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	if (fill(h, report, any_view, leaf) == 0)
		return h;
	hotspots_free(h);
	return NULL;
}

void
hotspots_free(struct hotspots *h)
{
	if (h == NULL)
		return;
	for (size_t i = 0; i < LEAF_STYLES; i++)
		folds_free(&h->stacks[i]);
	for (size_t i = 0; i < h->nevents + h->nseries; i++)
		free(h->tallies[i].title);
	for (size_t i = 0; i < h->nnotes; i++)
		free(h->notes[i]);
	free(h->tallies);
	free(h->series_of);
	free(h->notes);
	free(h);
}

const char *
hotspots_note(const struct hotspots *h, size_t index)
{
	return index < h->nnotes ? h->notes[index] : NULL;
}

/* The one that the view shows: the first, if none has samples; or NULL. */
static const struct tally *
choose_tally(const struct hotspots *h, const struct hotspots_view *view)
{
	const struct tally *all = h->tallies + (view->merged ? h->nevents : 0);
	const size_t count = view->merged ? h->nseries : h->nevents;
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
hotspots_draw(const struct hotspots *h, const struct hotspots_view *view,
    hotspots_line_fn *take, void *arg)
{
	static const struct tally none = { 0 };
	const struct tally *chosen = choose_tally(h, view);
	const struct tally *tally = chosen != NULL ? chosen : &none;
	struct hotrows rows = { .view = view,
		.total = tally->amount,
		.room = view->height > HEAD_ROWS ? view->height - HEAD_ROWS : 0,
		.take = take,
		.arg = arg };
	struct tree_scope scope = { .weighed = tally->weighed };
	char text[ROW_MAX];

	(void)snprintf(text, sizeof(text),
	    "PMC: [%.1000s] Samples: %" PRIu64 " (%s%%) , %" PRIu64
	    " unresolved",
	    tally->title != NULL ? tally->title : "", tally->samples,
	    number_percent(tally->samples, h->samples, 1).text,
	    tally->unresolved);
	take(arg, text, 0);
	take(arg, "", 0);
	take(arg,
	    view->tree ?
		"%SAMP CALLTREE" :
		"%SAMP IMAGE      FUNCTION                       CALLERS",
	    0);
	if (tally->amount == 0)
		return 0;
	scope.group = (uint32_t)((size_t)(tally - h->tallies) -
	    (view->merged ? h->nevents : 0));
	scope.group_of = view->merged ? h->series_of : NULL;
	return (view->tree ? hotrows_paths : hotrows_leaves)(
	    &rows, &h->stacks[view->leaf], &scope);
}
