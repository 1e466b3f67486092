/* One track of a Firefox profile, which its format calls a thread. */
#ifndef ANALYSIS_FORMAT_FIREFOX_TRACK_H
#define ANALYSIS_FORMAT_FIREFOX_TRACK_H

#include "analysis/util/json.h"
#include "analysis/view/timed_stacks.h"

enum firefox_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_STATE,
	CATEGORY_REGION,
	CATEGORY_MISSING
};

/* Set `json' and `stacks', and zero the rest. Running out of memory sticks. */
struct firefox_writer {
	struct json json;
	struct timed_stacks stacks;
	struct table process_by_pid, used_tids;
	uint32_t ntracks;
	uint32_t busiest_track; /* by samples of the main event */
	size_t most_samples;
	bool failed;
};

/*
 * The samples are of one series. A task's first track also has its markers.
 * The task `ntasks' stands for the recording as a whole.
 */
void firefox_put_track(struct firefox_writer *w, uint32_t task,
    struct key_span samples, bool first);
void firefox_writer_free(struct firefox_writer *w);

/* Nanoseconds as milliseconds, with no rounding. */
void firefox_put_ms(struct json *json, uint64_t ns);

#endif
