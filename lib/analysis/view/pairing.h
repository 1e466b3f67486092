/* Which event, process and object of a baseline is which of this run. */
#ifndef ANALYSIS_VIEW_PAIRING_H
#define ANALYSIS_VIEW_PAIRING_H

#include "analysis/view/report.h"

/* Which of an object's functions are compared as one, called "[OBJECT]". */
enum object_merge {
	MERGE_NONE,
	MERGE_UNNAMED, /* the addresses of two builds have nothing in common */
	MERGE_ALL      /* one of the runs lacks the names that the other has */
};

struct paired_object {
	const char *path; /* in this run, if the object is in both */
	enum object_merge merge;
};

static inline bool
paired_object_merges(
    const struct paired_object *object, const struct profile_function *function)
{
	return object->merge == MERGE_ALL ||
	    (object->merge == MERGE_UNNAMED && !function->named);
}

struct pairing {
	/* By the baseline's series: this run's, or PROFILE_NONE. */
	uint32_t *series_of;
	/* The baseline's main process and this run's, if their names differ. */
	const char *process_from, *process_to;
	/* By object, of this run and of the baseline. */
	struct paired_object *objects, *baseline_objects;
	struct notes notes; /* what cannot be compared, and why */
};

/* The report has a baseline. Needs pairing_free(), even if it fails. */
int pairing_find(struct pairing *pairing, const struct report *report);
void pairing_free(struct pairing *pairing);

#endif
