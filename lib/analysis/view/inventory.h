/* What logs hold, beyond what a profile of them shows. */
#ifndef ANALYSIS_VIEW_INVENTORY_H
#define ANALYSIS_VIEW_INVENTORY_H

#include "analysis/profile/builder.h"
#include "analysis/tracepoint/format_table.h"

enum { INVENTORY_RECORDINGS_MAX = 4096, INVENTORY_TYPES = 64 };

struct inventory_recording {
	const char *input;
	struct pmc_record_start start;
};

/* A zeroed struct is empty. */
struct inventory {
	const char *input; /* the caller sets it, before that input's records */
	struct inventory_recording *recordings;
	size_t nrecordings, capacity;
	uint64_t excess_recordings;
	struct string_set strings;

	uint64_t records[INVENTORY_TYPES]; /* by type, but for samples */
	uint64_t with_callers;             /* samples */
	size_t deepest;

	struct format_table formats;
	/* By the profile's event: the format of its samples, or NULL. */
	const struct tracepoint_format **event_formats;
	size_t nevents, event_capacity;
};

int inventory_add_record(struct inventory *v, const struct pmc_record *record);
int inventory_add_sample(
    struct inventory *v, const struct builder_sample *sample);
void inventory_free(struct inventory *v);

/* The samples whose innermost frame lies in an object. */
struct object_samples {
	const struct profile_object *object;
	uint64_t samples, unnamed;
};

/* Every object, busiest first, for the caller to free. NULL if out of memory.
 */
struct object_samples *inventory_objects(const struct profile *profile);
/* Of the tasks that have samples. False if out of memory. */
bool inventory_count_tasks(
    const struct profile *profile, size_t *processes, size_t *threads);

#endif
