/*
 * Stacks by name rather than by address: those that read the same are one. The
 * reports that draw trees or list stacks start from here.
 */
#ifndef ANALYSIS_FOLDS_H
#define ANALYSIS_FOLDS_H

#include "analysis/report/labels.h"
#include "analysis/report/report.h"

struct fold {
	uint32_t group, thread;
	uint32_t first, depth; /* in stacks.frames, outermost first */
	uint64_t samples, weight;
	uint64_t baseline_samples, baseline_weight;
};

/* A zeroed struct is empty. Set labels.also and labels.by_name before use. */
struct folds {
	struct labels labels;
	uint32_t *frames; /* labels */
	struct fold *items;
	size_t nframes, count, frames_capacity, capacity;
	struct table index;
};

struct folds_source {
	const struct profile *profile;
	/* By event; PROFILE_NONE leaves it out. With NULL, each is a group. */
	const uint32_t *group_of;
	const uint32_t *thread_of; /* by thread; with NULL, all are 0 */
	enum leaf_style leaf;
	unsigned depth;    /* how many inner frames to keep; 0 for all */
	bool lines;        /* add file and line to the names */
	bool process_root; /* put the process's name under each stack */
	bool baseline;
	const char *process_from, *process_to; /* one to rename, or NULL */
};

int folds_add(struct folds *stacks, const struct folds_source *source);
/* Ends the adding. Lower labels then come first in the alphabet. */
int folds_seal(struct folds *stacks);
/* By group, and then alphabetically from the root. */
void folds_sort(struct folds *stacks);
void folds_free(struct folds *stacks);

static inline const uint32_t *
fold_frames(const struct folds *stacks, const struct fold *stack)
{
	return stacks->frames + stack->first;
}

/* How many outer frames two stacks have in common. */
static inline uint32_t
folds_shared(
    const struct folds *stacks, const struct fold *a, const struct fold *b)
{
	const uint32_t *x = fold_frames(stacks, a), *y = fold_frames(stacks, b);
	const uint32_t most = a->depth < b->depth ? a->depth : b->depth;
	uint32_t n = 0;

	while (n < most && x[n] == y[n])
		n++;
	return n;
}

#endif
