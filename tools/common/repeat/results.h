/* What the runs of --repeat and --compare gave. */
#ifndef TOOLS_REPEAT_RESULTS_H
#define TOOLS_REPEAT_RESULTS_H

#include "common/count/metric_values.h"
#include "common/repeat/statistics.h"

/* One command's runs of one event. */
struct command_runs {
	struct run_values series;
	size_t capacity;
	enum count_status status; /* the worst among the runs */
	char *reason; /* why a run had no value or an incomplete one, or NULL */
	char *left_out; /* as in struct count */
	bool at_most;   /* some values are the floor of peak memory */
};

/* An event, a metric, the elapsed time or peak memory. */
struct event_results {
	char *event, *label, *unit;
	const char *spec, *cgroup;
	unsigned group;                      /* 0 for all but an event */
	const struct planned_metric *metric; /* or NULL */
	bool for_metric; /* an event that is only an input */
	uint32_t scope;
	bool optional; /* the user did not ask for it by name */
	struct command_runs *by_command; /* one for each command */
};

struct results {
	size_t ncommands;
	size_t rounds; /* in which every command ran */
	struct event_results *events;
	size_t nevents;
	struct test_design
	    design;            /* unpaired if the first command's are saved */
	uint64_t memory_floor; /* see results_apply_floor() */
};

/* What a run gives besides its counts. */
struct run_usage {
	uint64_t elapsed_ns;
	uint64_t peak_bytes;     /* 0 if it is not wanted */
	const char *peak_caveat; /* why that is incomplete, or NULL */
};

/* Adds a run of a command. Every run has the same counts. */
int results_add(struct results *results, size_t command,
    const struct count_list *sums, const struct metric_results *metrics,
    const struct run_usage *usage);
/*
 * The kernel's peak includes the copy of us that a command is until its exec.
 * Raises the peaks that may be no more than that to one common floor.
 */
void results_apply_floor(struct results *results);
/* Of a command against the first. Neither has a `reason'. */
struct change results_change(const struct results *results,
    const struct event_results *measured, size_t command);
/* Forgets the runs of a round that was cut short. */
void results_trim(struct results *results);
void results_free(struct results *results);

#define ELAPSED_NAME "elapsed"
#define PEAK_MEMORY_NAME "peak-memory"
#define PEAK_MEMORY_UNIT "bytes"

#endif
