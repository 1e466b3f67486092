/* What the readers of each format share with their callers. */
#ifndef ANALYSIS_INPUT_TYPES_H
#define ANALYSIS_INPUT_TYPES_H

#include <libpmc/record.h>
#include <stdbool.h>

/* The text of a NOTICE that covers every file of its recording. */
#define NOTICE_NO_BUILD_IDS \
	"perf recorded no build ids, so names hold only if no binary was overwritten since; --buildid-mmap records them"

struct pmclog_ev;

struct input_options {
	const char *name; /* for messages */
	/* Called now and then; total is 0 if unknown. May be NULL. */
	void (*progress)(void *arg, uint64_t done, uint64_t total);
	void *progress_arg;
	/*
	 * Someone is watching. When the input pauses within a block of a
	 * pmclog, its whole records are delivered ahead of the checksum.
	 */
	bool watched;
	/*
	 * If set, takes a pmclog's own events, CLOSELOG too, in place of
	 * `deliver' and with its argument. perf.data still comes as records.
	 */
	int (*native)(void *arg, const struct pmclog_ev *event);
};

#endif
