/*
 * What a front end asks for: events, their targets and a time, and what to
 * count, record and report of them. The strings are borrowed.
 */
#ifndef TOOLS_REQUEST_REQUESTS_H
#define TOOLS_REQUEST_REQUESTS_H

#include "common/catalog/topdown.h"
#include "common/record/record_request.h"
#include "common/report/report_request.h"
#include "common/request/count_request.h"
#include "common/request/event_requests.h"
#include "common/request/metric_plan.h"

struct word_list {
	const char **items;
	size_t count, capacity;
};

struct target_request {
	char **command; /* or NULL; in a comparison, a line for each command */
	bool command_unmeasured; /* it only says how long to measure the rest */
	struct word_list processes; /* pids and patterns */
	struct word_list cgroups;
};

struct timing_request {
	uint64_t delay_ns;
	uint64_t limit_ns; /* 0 for none */
	bool paused;       /* start at SIGUSR2 */
};

/* The greatest rise that a comparison allows. */
struct threshold {
	const char *event; /* not terminated; with no length, every event */
	size_t event_length;
	double percent;
};

struct repeat_request {
	uint32_t runs; /* 0 for a single run, with no statistics */
	uint32_t warmups;
	bool compare;
	bool peak_memory, markdown;
	bool stop_early; /* `runs' is then the most */
	const char *save,
	    *saved;         /* a result to write, and one to compare with */
	int failure_status; /* for a command that fails; 0 for its own */
	struct threshold *thresholds;
	size_t nthresholds, thresholds_capacity;
};

struct run_request {
	struct event_list events;
	struct word_list metrics; /* the arguments of -M */
	bool default_events;      /* the user named none */
	struct target_request target;
	struct timing_request timing;
	struct repeat_request repeat;
	struct word_list logs; /* to report on, in place of a live run */

	struct count_request count;
	struct record_request record;
	struct report_request report;

	const char *output; /* a path or "-"; NULL for the default stream */
	int verbosity;      /* 0 is quiet, and 1 the default */

	/* Set by prepare_events(). */
	struct {
		bool lacks_hardware; /* so the default events are software's */
		struct topdown topdown_plan;
		size_t topdown_first; /* its inputs are the events from here */
		struct metric_plan *metrics; /* or NULL */
	} prepared;
};

#define RUN_REQUEST_INIT \
	((struct run_request) { .verbosity = 1, .repeat.warmups = 1 })

static inline bool
request_is_for_programs(const struct run_request *request)
{
	return request->count.format == COUNTS_JSON ||
	    request->count.format == COUNTS_CSV;
}

static inline bool
request_has_target(const struct run_request *request)
{
	return request->target.command != NULL ||
	    request->target.processes.count > 0 ||
	    request->target.cgroups.count > 0;
}

int word_list_add(struct word_list *list, const char *word);

/* Adds the events to count or sample, as `model' says, if none are named. */
int request_add_default_events(
    struct run_request *request, const struct event_request *model);
void request_free(struct run_request *request);

#endif
