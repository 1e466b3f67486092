/* From the kernel's records of maps, tasks and losses to ours. */
#ifndef ANALYSIS_PERF_SIDEBAND_H
#define ANALYSIS_PERF_SIDEBAND_H

#include "analysis/input/perf/emit.h"

/* A zeroed struct is empty. */
struct sideband {
	struct table pid_by_tid, threads_by_pid; /* of those alive */
	uint64_t lost_as_it_went, lost_in_all;
	bool saw_file, saw_build_id;
	bool keep_processes; /* never say that a whole process has gone */
};

/* Takes a record whose stamp has been read. If damaged, its body fails. */
int sideband_convert(struct sideband *sideband, struct outlet *outlet,
    struct raw_record *raw, const struct stamp *stamp);
/* A living thread's process, or -1. */
int32_t sideband_pid(const struct sideband *sideband, int32_t tid);
/* Sends what only the end tells: the last losses, or a lack of build ids. */
int sideband_finish(struct sideband *sideband, struct outlet *outlet);
void sideband_free(struct sideband *sideband);

#endif
