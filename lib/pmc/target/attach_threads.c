/*
 * Events are opened on one thread at a time, so a thread that starts meanwhile
 * may have inherited all, some or none of them. The first attempt succeeds if
 * none starts. Later ones put markers on the threads that might start others,
 * and so learn what each new thread has. When time is up, the last attempt
 * takes the threads of one listing and promises nothing about the rest.
 */
#include "pmc/target/attach_threads.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/tasks.h"
#include "pmc/target/inherit_markers.h"

/* A thread that has run this long has left any clone(2) that it was in. */
#define CLONE_NS NS_PER_MS
/* How long to wait for a thread to get a CPU, and for one to end or unblock. */
#define RUN_TIMEOUT_NS (2 * NS_PER_SECOND)
#define END_TIMEOUT_NS (20 * NS_PER_MS)
/*
 * How long to go on trying. On a busy machine the caller gets longer, up to
 * BUSY_TIMEOUT_NS, until it has had that much CPU time.
 */
#define TIMEOUT_NS (1000 * NS_PER_MS)
#define TIMEOUT_CPU_NS (250 * NS_PER_MS)
#define BUSY_TIMEOUT_NS (10 * NS_PER_SECOND)

/* With more threads than this, those that are asleep are not marked. */
enum { MARK_ALL_MAX = 16 };
/* If threads with only some events keep appearing, one is handing them down. */
enum { PARTIAL_ROUNDS_MAX = 4 };

enum attach_outcome { FAILED = -1, DONE, AGAIN };
enum inherited { NOTHING, EVERYTHING, UNKNOWN, ENDED };

struct opened_thread {
	struct pmci_task task;
	bool marked, clone_done;
	struct pmci_task_progress progress;
};

struct thread_attach {
	pid_t pid, caller;
	bool descendants, marking;
	const struct pmci_attach_ops *ops;
	uint64_t began, began_cpu;
	struct table woken; /* were left unmarked, and then ran */

	struct pmci_markers markers;
	struct table known;
	struct opened_thread *opened;
	size_t count, capacity;
	pid_t last_id;        /* given out on the machine, at the last look */
	pid_t next_listed_id; /* the first listed id above last_id */
	bool wrapped;
	unsigned partials; /* rounds in which a partly covered thread ended */
};

static bool
time_is_up(const struct thread_attach *c)
{
	const uint64_t waited = monotonic_ns() - c->began;

	return waited > BUSY_TIMEOUT_NS ||
	    (waited > TIMEOUT_NS &&
		clock_ns(CLOCK_THREAD_CPUTIME_ID) - c->began_cpu >
		    TIMEOUT_CPU_NS);
}

static void
watch_ids(struct thread_attach *c, const struct pmci_task *tasks, size_t ntasks)
{
	c->last_id = pmci_tasks_load().newest;
	c->next_listed_id = INT_MAX;
	c->wrapped = false;
	for (size_t i = 0; i < ntasks; i++)
		if (tasks[i].tid > c->last_id &&
		    tasks[i].tid < c->next_listed_id)
			c->next_listed_id = tasks[i].tid;
}

/* What is known of a thread is no good once its id may have been reused. */
static bool
ids_have_wrapped(struct thread_attach *c)
{
	const pid_t id = pmci_tasks_load().newest;

	c->wrapped |= id < c->last_id || id >= c->next_listed_id;
	c->last_id = id;
	return c->wrapped;
}

static void
pause_briefly(struct thread_attach *c)
{
	(void)nanosleep(&(struct timespec) { .tv_nsec = 50000 }, NULL);
	pmci_markers_drain(&c->markers);
	if (c->marking)
		(void)ids_have_wrapped(c);
}

/* A thread's state as ps(1) shows it: 'X' if it has ended, 0 on failure. */
static int
read_state(const struct pmci_task *task, struct pmci_task_progress *progress)
{
	struct pmci_task_state state;

	if (!pmci_listed_state(task, &state))
		return pmci_refusal_shortage(errno) < 0 ? 0 : 'X';
	if (progress != NULL && !pmci_task_progress(task->tid, progress))
		*progress = (struct pmci_task_progress) {
			.cpu_ns = state.cpu_ticks * CLONE_NS / 2
		};
	return state.state == 'Z' ? 'X' : state.state;
}

static bool
may_be_cloning(int state)
{
	return state == 'R' || state == 'D';
}

static int
open_marked(struct thread_attach *c, const struct pmci_task *task)
{
	if (pmci_markers_open(&c->markers, task->tid, c->descendants,
		PMCI_MARKER_BEFORE) < 0 ||
	    c->ops->open(c->ops->arg, task) < 0)
		return -1;
	return pmci_markers_open(
	    &c->markers, task->tid, c->descendants, PMCI_MARKER_AFTER);
}

/* A thread that ends between two opens can fail the second in other ways. */
static bool
is_ending(pid_t tid)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1 };

	return pmci_perf_try(&attr, tid, -1) == ESRCH;
}

/*
 * A group is refused a member if its thread has swapped the leader away to a
 * new one, which a marker prevents.
 */
static enum attach_outcome
after_refusal(struct thread_attach *c, const struct opened_thread *opened)
{
	const int code = errno;

	if (code == ESRCH || is_ending(opened->task.tid))
		return DONE;
	if ((code != EINVAL && code != ENODEV) || opened->marked)
		return FAILED;
	return table_set(&c->woken, (uint64_t)opened->task.tid, 0) ?
	    AGAIN :
	    pmci_no_memory();
}

static enum attach_outcome
open_task(
    struct thread_attach *c, const struct pmci_task *task, bool surely_mark)
{
	struct opened_thread opened = { .task = *task,
		.clone_done = task->tid == c->caller };

	if (!table_set(&c->known, (uint64_t)task->tid, 0) ||
	    !ARRAY_RESERVE(c->opened, c->capacity, c->count + 1))
		return pmci_no_memory();
	opened.marked = c->marking &&
	    (surely_mark ||
		table_get(&c->woken, (uint64_t)task->tid) != TABLE_NONE ||
		!pmci_task_progress(task->tid, &opened.progress) ||
		opened.progress.runs == 0 || read_state(task, NULL) != 'S');
	if ((opened.marked ? open_marked(c, task) :
			     c->ops->open(c->ops->arg, task)) < 0)
		return after_refusal(c, &opened);
	c->opened[c->count++] = opened;
	pmci_markers_drain(&c->markers);
	return DONE;
}

/*
 * A clone(2) copies events before its thread can be listed. This waits out any
 * that began before the events were opened.
 */
static enum attach_outcome
wait_for_clones(struct thread_attach *c)
{
	const uint64_t began = monotonic_ns();
	uint64_t *from = calloc(c->count + 1, sizeof(*from));
	/* If nothing else on the machine is runnable, none is in clone(2). */
	size_t left =
	    c->count <= MARK_ALL_MAX || pmci_tasks_load().runnable != 1;

	if (from == NULL)
		return pmci_no_memory();
	for (bool first = true; left > 0; first = false) {
		const uint64_t waited = monotonic_ns() - began;

		left = 0;
		for (size_t i = 0; i < c->count; i++) {
			struct opened_thread *o = &c->opened[i];
			struct pmci_task_progress now = { 0 };
			int state;

			if (o->clone_done)
				continue;
			state = read_state(&o->task, NULL);
			if (may_be_cloning(state))
				state = read_state(&o->task, &now);
			if (state == 0) {
				free(from);
				return FAILED;
			}
			if (first)
				from[i] = now.cpu_ns;
			o->clone_done = !may_be_cloning(state) ||
			    (waited > CLONE_NS &&
				now.cpu_ns - from[i] >= CLONE_NS) ||
			    waited > (state == 'R' ? RUN_TIMEOUT_NS :
						     END_TIMEOUT_NS);
			left += !o->clone_done;
		}
		if (left > 0 && c->marking && time_is_up(c))
			break;
		if (left > 0)
			pause_briefly(c);
	}
	free(from);
	return left > 0 ? AGAIN : DONE;
}

/* A thread with only some of the events is UNKNOWN, unless it soon ends. */
static enum inherited
find_inherited(struct thread_attach *c, const struct pmci_task *task)
{
	const pid_t tid = task->tid;
	const uint64_t began = monotonic_ns();

	while (pmci_markers_seen(&c->markers, tid) != PMCI_MARKER_AFTER) {
		struct pmci_task_progress progress = { 0 };
		const int state = read_state(task, &progress);
		const enum pmci_marker marker =
		    pmci_markers_seen(&c->markers, tid);
		const bool ran = progress.cpu_ns > 0 || state == 'S';

		if (marker == PMCI_MARKER_AFTER)
			break;
		if (state == 'X')
			return ENDED;
		if (state == 0 || c->markers.lost || time_is_up(c) ||
		    monotonic_ns() - began > (ran && state != 'R' ?
						     END_TIMEOUT_NS :
						     RUN_TIMEOUT_NS / 8))
			return UNKNOWN;
		if (ran && marker == PMCI_MARKER_NONE)
			return NOTHING;
		pause_briefly(c);
	}
	return EVERYTHING;
}

/* If an unmarked thread has run, a new one may have events but no markers. */
static bool
unmarked_have_slept(struct thread_attach *c)
{
	bool slept = true;

	for (size_t i = 0; i < c->count; i++) {
		const struct opened_thread *o = &c->opened[i];
		struct pmci_task_progress now;

		if (o->marked ||
		    (pmci_task_progress(o->task.tid, &now) &&
			now.runs == o->progress.runs))
			continue;
		/* Without memory, the next attempt just finds it again. */
		(void)table_set(&c->woken, (uint64_t)o->task.tid, 0);
		slept = false;
	}
	return slept;
}

/*
 * Opens events on new threads that inherited none. Sets `uncertain' if any may
 * have started yet more threads without them.
 */
static enum attach_outcome
handle_new_threads(struct thread_attach *c, bool *uncertain)
{
	struct pmci_task *tasks;
	enum attach_outcome outcome = DONE;
	size_t ntasks, unopened = 0;
	bool partial = false;

	if (pmci_tasks_list(c->pid, c->descendants, &tasks, &ntasks) < 0)
		return FAILED;
	for (size_t i = 0; outcome == DONE && i < ntasks; i++) {
		enum inherited inherited;

		if (table_get(&c->known, (uint64_t)tasks[i].tid) != TABLE_NONE)
			continue;
		inherited = c->marking ? find_inherited(c, &tasks[i]) : UNKNOWN;
		*uncertain |= inherited != EVERYTHING;
		partial |= inherited == ENDED &&
		    pmci_markers_seen(&c->markers, tasks[i].tid) ==
			PMCI_MARKER_BEFORE;
		if (inherited == UNKNOWN)
			outcome = AGAIN;
		else if (inherited == NOTHING)
			tasks[unopened++] = tasks[i];
		else if (!table_set(&c->known, (uint64_t)tasks[i].tid, 0))
			outcome = pmci_no_memory();
	}
	c->partials += partial;
	if (outcome == DONE && *uncertain && c->partials > PARTIAL_ROUNDS_MAX)
		outcome = AGAIN;
	for (size_t i = 0; outcome == DONE && i < unopened; i++)
		outcome = open_task(c, &tasks[i], true);
	/* Done last: short threads would end while sleepers are checked. */
	if (outcome == DONE && *uncertain && !unmarked_have_slept(c))
		outcome = AGAIN;
	free(tasks);
	return outcome;
}

static enum attach_outcome
attempt(struct thread_attach *c)
{
	struct pmci_task *tasks;
	enum attach_outcome outcome = DONE;
	size_t ntasks;

	c->partials = 0;
	if (pmci_tasks_list(c->pid, c->descendants, &tasks, &ntasks) < 0)
		return FAILED;
	if (c->marking)
		watch_ids(c, tasks, ntasks);
	for (size_t i = 0; outcome == DONE && i < ntasks; i++)
		outcome = open_task(c, &tasks[i], ntasks <= MARK_ALL_MAX);
	free(tasks);
	/* A list can miss a thread when others end, so then it takes two. */
	for (int clean = 0; outcome == DONE && clean < 1 + c->marking;) {
		bool uncertain = false;

		if ((outcome = wait_for_clones(c)) == DONE)
			outcome = handle_new_threads(c, &uncertain);
		clean = uncertain ? 0 : clean + 1;
		if (outcome == DONE && c->marking &&
		    (ids_have_wrapped(c) || (uncertain && time_is_up(c))))
			outcome = AGAIN;
	}
	return outcome;
}

/* All were listed before any event was opened, so none has inherited one. */
static enum attach_outcome
last_attempt(struct thread_attach *c)
{
	struct pmci_task *tasks;
	enum attach_outcome outcome = DONE;
	size_t ntasks, at;
	pid_t newest;

	if (pmci_tasks_list(c->pid, c->descendants, &tasks, &ntasks) < 0)
		return FAILED;
	/* Newest first, as the likeliest to end soon. Ids wrap. */
	newest = pmci_tasks_load().newest;
	for (at = 0; at < ntasks && tasks[at].tid <= newest; at++)
		continue;
	for (size_t i = 0; outcome != FAILED && i < ntasks; i++) {
		at = (at > 0 ? at : ntasks) - 1;
		if ((outcome = open_task(c, &tasks[at], false)) == AGAIN)
			outcome = open_task(c, &tasks[at], true);
	}
	free(tasks);
	return outcome;
}

int
pmci_attach_threads(
    pid_t pid, bool descendants, const struct pmci_attach_ops *ops)
{
	struct thread_attach c = { .pid = pid,
		.caller = gettid(),
		.descendants = descendants,
		.ops = ops,
		.began = monotonic_ns(),
		.began_cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) };
	enum attach_outcome outcome = AGAIN;
	bool last = false;

	if ((pid == 0 || pid == getpid()) && pmci_thread_prepare() < 0)
		return -1;
	for (; outcome == AGAIN; c.marking = true) {
		last = c.marking && time_is_up(&c);
		outcome = last ? last_attempt(&c) : attempt(&c);
		if (outcome != DONE)
			ops->undo(ops->arg);
		pmci_markers_clear(&c.markers);
		table_free(&c.known);
		c.count = 0;
	}
	table_free(&c.woken);
	free(c.opened);
	if (outcome == FAILED)
		errno = pmc_last_error()->code;
	return outcome == DONE && last ? PMCI_ATTACH_INCOMPLETE : outcome;
}
