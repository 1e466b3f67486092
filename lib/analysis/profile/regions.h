/* Which of a program's own regions each thread is in. */
#ifndef ANALYSIS_PROFILE_REGIONS_H
#define ANALYSIS_PROFILE_REGIONS_H

#include <libpmc/record.h>

#include "base/strings.h"
#include "base/task_table.h"

/* One stay of a thread in a region. Its times are the records'. */
struct region_visit {
	const char *name;
	uint64_t begin_ns, end_ns;
	int32_t pid, tid;
	uint32_t depth; /* how many regions it is within */
};

/* False if out of memory. */
typedef bool region_visit_fn(void *arg, const struct region_visit *visit);

struct regions {
	const char *wanted;     /* a name, or NULL */
	region_visit_fn *ended; /* or NULL */
	void *arg;
	struct task_table threads;
	struct string_set names;
	bool saw_wanted;
	/* Records that had no partner, or were past a limit. */
	uint64_t unpaired;
};

/* Keeps the pointer `wanted'. */
void regions_init(
    struct regions *r, const char *wanted, region_visit_fn *ended, void *arg);
/* Takes each record but samples. These return false if out of memory. */
bool regions_apply(struct regions *r, const struct pmc_record *record);
/* Ends the visits that are still going on. */
bool regions_end_recording(struct regions *r, uint64_t time_ns);
/* Whether the thread is in the wanted region, at any depth. */
bool regions_keep_thread(const struct regions *r, int32_t tid);
/* Says that the wanted region never began, and which did. The caller frees it.
 */
char *regions_describe_missing(const struct regions *r);
void regions_free(struct regions *r);

#endif
