/* What the runs of --repeat and --compare gave. */
#ifndef TOOLS_REPEAT_RESULTS_H
#define TOOLS_REPEAT_RESULTS_H

#include "common/count/count.h"
#include "common/repeat/statistics.h"

/* One command's runs of one event. */
struct command_runs {
	struct run_values series;
	size_t capacity;
	enum count_status status; /* the worst among the runs */
	char *reason; /* why a run had no value or an incomplete one, or NULL */
};

/* An event, or the elapsed time. */
struct event_results {
	char *event, *label, *unit;
	const char *spec, *cgroup;
	unsigned group; /* 0 for the elapsed time */
	uint32_t scope;
	bool optional; /* the user did not ask for it by name */
	struct command_runs *by_command; /* one for each command */
};

struct results {
	size_t ncommands;
	size_t rounds; /* in which every command ran */
	struct event_results *events;
	size_t nevents;
};

/* Adds a run of a command. Every run has the same counts. */
int results_add(struct results *results, size_t command,
    const struct count_list *sums, uint64_t elapsed_ns);
/* Forgets the runs of a round that was cut short. */
void results_trim(struct results *results);
void results_free(struct results *results);

#define ELAPSED_NAME "elapsed"

#endif
