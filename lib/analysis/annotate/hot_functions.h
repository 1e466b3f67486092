/* The functions in whose own code samples fell, hottest first. */
#ifndef ANALYSIS_ANNOTATE_HOT_FUNCTIONS_H
#define ANALYSIS_ANNOTATE_HOT_FUNCTIONS_H

#include "analysis/view/report.h"
#include "analysis/view/sampling_error.h"

enum { EVENT_COLUMNS_MAX = 8 };

/* An event among those that stand side by side. */
struct event_column {
	const struct series *series;
	bool sampled; /* its shares have a sampling error */
};

/* Weights, by column. */
struct tallies {
	struct tally of[EVENT_COLUMNS_MAX];
};

/* Code that was inlined belongs to the function that it was put into. */
struct hot_function {
	const struct profile_function *function;
	const struct profile_object *object;
	struct tallies self;
	/* A report has one row for an object's functions of one name. */
	struct tallies with_namesakes;
	uint32_t copies;      /* how many those are, itself included */
	uint32_t first_entry; /* of the profile's; `next_entry' has the rest */
};

struct hot_functions {
	const struct report *report;
	struct event_column columns[EVENT_COLUMNS_MAX];
	size_t ncolumns;
	size_t events_left_out; /* for want of columns */
	struct tallies whole;
	/* By the first column, then the next; namesakes stay together. */
	struct hot_function *items;
	size_t count, capacity;
	uint32_t *next_entry; /* by entry; PROFILE_NONE after the last */
};

/* Waits are left out, as no instruction runs in one. Needs freeing if it fails.
 */
int hot_functions_gather(
    struct hot_functions *hot, const struct report *report);
void hot_functions_free(struct hot_functions *hot);

/* One of the images in which it was sampled. */
struct image *hot_function_image(
    const struct hot_functions *hot, const struct hot_function *function);
void hot_functions_add_entry(const struct hot_functions *hot,
    struct tallies *sum, const struct profile_entry *entry);
/* Negative if the first is the hotter: by the first column, then the next. */
int tallies_compare(const struct tallies *a, const struct tallies *b);
void tallies_add(struct tallies *sum, const struct tallies *more);
uint64_t tallies_samples(const struct tallies *tallies);
/* The greatest share, as a fraction, that the part has in any column. */
double tallies_greatest_share(
    const struct tallies *part, const struct tallies *whole);

/* Zero for namesakes. */
static inline int
hot_function_compare_names(
    const struct hot_function *a, const struct hot_function *b)
{
	return a->object != b->object ?
	    compare_u64(a->function->object, b->function->object) :
	    strcmp(a->function->name, b->function->name);
}

static inline struct share
column_share(const struct hot_functions *hot, size_t column,
    const struct tallies *part, const struct tallies *whole)
{
	return share_estimate(&part->of[column], &whole->of[column],
	    hot->columns[column].sampled);
}

static inline uint32_t
entry_location(const struct profile *profile, uint32_t entry)
{
	return profile->nodes[profile->entries[entry].leaf].location;
}

#endif
