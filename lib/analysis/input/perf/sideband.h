/* From the kernel's records of maps, tasks and losses to ours. */
#ifndef ANALYSIS_INPUT_PERF_SIDEBAND_H
#define ANALYSIS_INPUT_PERF_SIDEBAND_H

#include "analysis/input/perf/emit.h"
#include "base/task_table.h"

/* A zeroed struct is empty. */
struct sideband {
	struct task_table tasks; /* those alive */
	uint64_t lost_reported;  /* by LOST records, during the recording */
	uint64_t lost_total;     /* by perf's closing LOST_SAMPLES records */
	uint64_t excess_tasks;   /* not in `tasks', as it was full */
	bool saw_file, saw_build_id;
	bool keep_processes; /* never say that a whole process has gone */
};

/* Ignores the types that have no record of ours. */
int sideband_convert(struct sideband *sideband, struct emitter *emitter,
    const struct perf_record *raw, const struct perf_decoded *decoded);
/* Sends what only the end tells: the last losses, or a lack of build ids. */
int sideband_finish(struct sideband *sideband, struct emitter *emitter);
void sideband_free(struct sideband *sideband);

#endif
