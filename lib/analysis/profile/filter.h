/* Which samples a profile keeps. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include <regex.h>
#include <sched.h>

#include "analysis/profile/profile.h"

/* A local date and time. With no date, the first such in a recording. */
struct time_of_day {
	bool given;
	int year, month, day; /* as people write them; all 0 for no date */
	int hour, minute;
	uint64_t ns; /* into the minute */
};

/* Zero or NULL lets everything through. */
struct profile_filter {
	const char *process; /* a pid, or a pattern for its name */
	const char *thread;  /* a tid, or a pattern for its name */
	const char *event;   /* in any letter case, qualifiers aside */
	const char
	    *region; /* that the thread is in; it must outlive a builder */
	const cpu_set_t *cpus;
	/* Since each recording's start. With `at', only the second: a length.
	 */
	uint64_t from_ns, to_ns;
	struct time_of_day at;
	bool no_arguments; /* for a filtered log: it is to hold none */
};

/* A number, or an unanchored extended regular expression for a name. */
struct task_filter {
	enum { TASK_ANY, TASK_BY_ID, TASK_BY_NAME } kind;
	int32_t id;
	regex_t pattern;
};

struct filter {
	struct task_filter process, thread;
	char *event;
	bool by_cpu, by_time;
	cpu_set_t cpus;
	uint64_t from_ns, to_ns; /* since the current recording's start */
	struct time_of_day at;
	uint64_t length_ns; /* from `at' */
};

/* Takes a zeroed filter, which must be freed even after a failure. */
int filter_init(struct filter *filter, const struct profile_filter *wanted);
/* Finds the time of day in the recording that `start' begins. */
int filter_begin_recording(
    struct filter *filter, const struct pmc_record_start *start);
void filter_free(struct filter *filter);

bool filter_keeps_thread(
    const struct filter *filter, const struct profile_thread *thread);
bool filter_keeps_event(const struct filter *filter, const char *name);
bool filter_keeps_cpu(const struct filter *filter, int32_t cpu);
bool filter_keeps_time(const struct filter *filter, uint64_t elapsed_ns);
/* How much it keeps of a stretch of time that ends at `elapsed_ns'. */
uint64_t filter_overlap(
    const struct filter *filter, uint64_t elapsed_ns, uint64_t length_ns);

#endif
