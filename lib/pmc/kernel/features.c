#include "pmc/kernel/features.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/perf_decode.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/ring.h"
#include "pmc/kernel/tasks.h"

enum answer { UNKNOWN, YES, NO };
enum { POLLS = 10000, POLL_US = 100 };

bool
pmci_kernel_counts_losses(void)
{
	struct perf_event_attr attr = pmci_dummy_attr();

	attr.read_format = PMCI_FORMAT_LOST;
	return pmci_perf_try(&attr, 0, -1) != EINVAL;
}

bool
pmci_kernel_inherits_sample_read(void)
{
	struct perf_event_attr attr = pmci_dummy_attr();

	attr.inherit = 1;
	attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	return pmci_perf_try(&attr, 0, -1) != EINVAL;
}

static void *
store_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

/* A thread can be joined before the kernel has finished with its events. */
static bool
run_thread_to_exit(void)
{
	struct pmci_task_state state;
	pthread_t thread;
	pid_t tid;

	if (pthread_create(&thread, NULL, store_tid, &tid) != 0)
		return false;
	pthread_join(thread, NULL);
	for (int i = 0; i < POLLS; i++) {
		if (!pmci_task_state(tid, &state))
			return true;
		(void)usleep(POLL_US);
	}
	return false;
}

static void *
probe_inherit_stat(void *answer)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1 };
	/* With one that is not inherited, the threads cannot swap events. */
	const int uninherited = pmci_perf_open_quietly(&attr, 0, -1, -1, 0);
	struct pmci_ring ring = { 0 };
	int fd;

	/* Only an inherited event that is tied to a CPU can have a ring. */
	attr.inherit = attr.inherit_stat = 1;
	fd = pmci_perf_open_quietly(&attr, 0, sched_getcpu(), -1, 0);
	if (uninherited >= 0 && fd >= 0 &&
	    pmci_ring_map(&ring, fd, (uint64_t)sysconf(_SC_PAGESIZE)) == 0 &&
	    run_thread_to_exit())
		*(enum answer *)answer =
		    pmci_ring_refresh(&ring) > 0 ? YES : NO;
	pmci_ring_unmap(&ring);
	if (fd >= 0)
		(void)close(fd);
	if (uninherited >= 0)
		(void)close(uninherited);
	return NULL;
}

/* On a thread of our own, so that no event of the caller's sees the trial. */
bool
pmci_kernel_reports_exits(void)
{
	static _Atomic enum answer known;
	enum answer answer = known;
	pthread_t thread;

	if (answer == UNKNOWN &&
	    pmci_thread_start(&thread, probe_inherit_stat, &answer) == 0) {
		pthread_join(thread, NULL);
		known = answer;
	}
	return answer == YES;
}
