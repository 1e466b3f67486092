/* What a recording measures, and who else takes its records. */
#ifndef TOOLS_RECORD_RECORDING_OPTIONS_H
#define TOOLS_RECORD_RECORDING_OPTIONS_H

#include <libpmc/event.h>
#include <libpmc/record.h>
#include <sched.h>
#include <stdbool.h>

#include "common/record/record_request.h"

/* An event that is sampled or traced, or whose counts are logged. */
struct recording_event {
	const char *spec; /* with any symbols already resolved */
	/*
	 * Its flags may hold MEMBER, DESCENDANTS, CALLCHAIN, USER_CALLCHAIN,
	 * COUNT_ONLY, EXIT_COUNTS, SWITCH_COUNTS and TRACE.
	 */
	struct pmc_event_opts opts;
	bool system;    /* on `cpus' or the cgroup, not on the processes */
	bool all_cpus;  /* none was named */
	cpu_set_t cpus; /* not empty, if system */
};

struct accounting;

struct recording_options {
	const struct record_request *request;
	const struct recording_event *events;
	size_t nevents;
	const char *cgroup;   /* takes the place of CPUs, or NULL */
	char *const *command; /* for the log's header; may be NULL */
	bool quiet;           /* notes go only to the log */

	struct accounting *accounting; /* to check the totals against */
	pmc_record_fn *observe;        /* also gets each record; may be NULL */
	void *observe_arg;
};

#endif
