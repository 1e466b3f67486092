/* A run's counters: a set for its processes, and for each CPU or cgroup. */
#ifndef TOOLS_COUNT_COUNTER_SETS_H
#define TOOLS_COUNT_COUNTER_SETS_H

#include "common/count/count.h"
#include "common/count/pinning.h"
#include "common/target/cgroups.h"

struct counting {
	/* In the order of the command line. Strings last until the close. */
	struct count_list totals, intervals;
	struct count_list threads; /* by process, thread and event */

	const struct run_request *request;
	struct count_target *targets;
	size_t ntargets, targets_capacity;
	enum placement *placements; /* of each of the request's events */
	bool running;
	uint64_t cpus_checked_at;
};

/* Whether the event gets a counter here, whatever the log gets. */
bool counting_takes(
    const struct run_request *request, const struct event_request *event);

/* Whatever the result, it is to be closed. It may have no counts at all. */
int counting_open(struct counting *counting, const struct run_request *request,
    const struct cgroups *cgroups);
/* Attaches the process events to one more process. */
int counting_attach(struct counting *counting, const struct pmc_target *target);
/* Fills in what each event turned out to be, once targets are attached. */
int counting_describe(struct counting *counting);
int counting_start(struct counting *counting);
int counting_stop(struct counting *counting);
/* When counting_check_cpus() is next wanted; UINT64_MAX for never. */
uint64_t counting_due_at(const struct counting *counting);
/*
 * Starts counting on CPUs that have come online. The lists may then grow at
 * their ends, as they may at a start or a stop.
 */
int counting_check_cpus(struct counting *counting);
/* Each refreshes the list of its name. */
int counting_read_totals(struct counting *counting);
int counting_read_intervals(struct counting *counting);
int counting_read_threads(struct counting *counting);
/*
 * That of the errors of two events' last totals or intervals, over all their
 * CPUs; NaN if it is not known. The counts may be sums.
 */
double counting_correlation(const struct counting *counting, bool interval,
    const struct count *a, const struct count *b);
void counting_close(struct counting *counting);

#endif
