#include "common/report/waits_output.h"

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/report/waits_json.h"
#include "common/report/waits_table.h"

static int
check_recorded(const struct waits_request *request, const struct profile *p)
{
	const struct timeline *const line = p->timeline;
	const bool perf = p->origin == PMC_ORIGIN_PERF;
	const char *missing = NULL, *events = NULL;

	if (!line->has_switches)
		return failure_set(FAILURE_BAD_INPUT,
		    "the recording has no context switches, so no waits; make one with `%s'",
		    perf ? "perf record --switch-events" : front_end->record);
	if (request->listing != LIST_SUMS)
		return 0;
	if (request->key == WAITS_BY_STACK && !line->has_wait_stacks) {
		missing = "stacks of waits";
		events = "sched:sched_switch";
	} else if (request->key == WAITS_BY_WAKER && !line->has_wakeups) {
		missing = "wakeups";
		events = "sched:sched_waking";
	} else if (request->key == WAITS_BY_LOCK && !line->has_wakeups &&
	    !line->has_futexes) {
		missing = "futexes";
		events = "syscalls:sys_enter_futex,syscalls:sys_exit_futex";
	}
	if (missing == NULL)
		return 0;
	return failure_set(FAILURE_BAD_INPUT,
	    "the recording has no %s; record with %s%s, as root or with CAP_PERFMON",
	    missing, perf ? "-g -e " : "--off-cpu", perf ? events : "");
}

static int
sum_up(struct waits_data *d)
{
	const struct waits_request *const request = d->request;

	if (thread_list_make(&d->threads, &d->list) < 0)
		return -1;
	if (d->threads.count == 0)
		warning("the filters left none of the threads");
	if (request->listing != LIST_SUMS)
		return wait_sums_make(&d->sums, &d->list, WAITS_BY_LIKENESS);
	if (wait_sums_make(&d->sums, &d->list, request->key) < 0)
		return -1;
	return request->key == WAITS_BY_LOCK ?
	    wait_sums_make(&d->lock_wakers, &d->list, WAITS_BY_LOCK_AND_WAKER) :
	    0;
}

int
waits_show(void *request, struct report *report, FILE *out)
{
	struct waits_data d = { .request = request,
		.report = report,
		.line = report->profile->timeline };
	int status = -1;

	if (check_recorded(d.request, report->profile) < 0)
		return -1;
	if (wait_list_make(&d.list, report->profile, &d.request->filter) == 0 &&
	    sum_up(&d) == 0)
		status = d.request->json ? waits_put_json(&d, out) :
					   waits_print(&d, out);
	thread_list_free(&d.threads);
	wait_sums_free(&d.lock_wakers);
	wait_sums_free(&d.sums);
	wait_list_free(&d.list);
	return status;
}
