#include "common/accounting/accounting.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/clock.h"

/* A process that is killed as the command ends needs this long to go. */
#define EXIT_GRACE_NS (100 * NS_PER_MS)
/* A process that uses more CPU time in that period was not just exiting. */
#define EXIT_WORK_NS (5 * NS_PER_MS)

/* A command that ends sooner is spared the cost of reading /proc/stat. */
#define BRIEF_COMMAND_NS (10 * NS_PER_MS)
#define POLL_PERIOD_NS (250 * NS_PER_MS)

/* The pause after a reading is this many times the CPU time that it took. */
enum { PAUSE_PER_READING_COST = 200 };

static bool
has_children(void)
{
	siginfo_t info;

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void
accounting_expect_command(struct accounting *a)
{
	if (has_children())
		pid_list_add_children(&a->unrelated, getpid());
}

void
accounting_watch_command(struct accounting *a, pid_t pid, bool measured)
{
	a->command = pid;
	if (!measured)
		return;
	a->before_exec = a->is_subreaper = true;
	(void)prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
}

void
accounting_release_command(struct accounting *a)
{
	a->before_exec = false;
}

int
accounting_watch_process(struct accounting *a, pid_t pid)
{
	struct pid_list *const list = &a->processes;

	if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		return failure_no_memory();
	list->items[list->count++] = pid;
	return 0;
}

int
accounting_watch_cgroup(struct accounting *a, const char *path)
{
	if (!ARRAY_RESERVE(a->cgroups, a->cgroups_capacity, a->ncgroups + 1))
		return failure_no_memory();
	a->cgroups[a->ncgroups++] = (struct cgroup_account) { .path = path };
	return 0;
}

int
accounting_watch_cpus(struct accounting *a)
{
	a->online_ns = calloc(CPU_SETSIZE, sizeof(*a->online_ns));
	a->cpu_ns = calloc(CPU_SETSIZE, sizeof(*a->cpu_ns));
	return a->online_ns != NULL && a->cpu_ns != NULL ? 0 :
							   failure_no_memory();
}

/* Adds the command and the orphans that live. Returns how many they are. */
static uint64_t
add_own_children(const struct accounting *a, struct cpu_usage *usage,
    enum cpu_usage_bound bound)
{
	struct pid_list children = { 0 };
	uint64_t found = 0;

	if (has_children())
		pid_list_add_children(&children, getpid());
	for (size_t i = 0; i < children.count; i++) {
		const pid_t pid = children.items[i];

		if (!pid_list_has(&a->unrelated, pid))
			found += cpu_usage_add_tree(usage, pid,
			    pid == a->command, &a->processes, bound);
	}
	free(children.items);
	return found;
}

/* Returns how many of the processes are still there to be read. */
static size_t
read_processes(const struct accounting *a, struct cpu_usage *usage,
    enum cpu_usage_bound bound)
{
	size_t found = 0;

	*usage = a->reaped;
	if (a->before_exec)
		usage->own_ns += cpu_usage_process_ns(a->command);
	else if (a->is_subreaper)
		found += add_own_children(a, usage, bound);
	for (size_t i = 0; i < a->processes.count; i++)
		found += cpu_usage_add_tree(
		    usage, a->processes.items[i], true, &a->processes, bound);
	return found;
}

static bool
reads_machine(const struct accounting *a)
{
	return a->cpu_ns != NULL || a->ncgroups > 0;
}

static bool
is_polled(const struct accounting *a)
{
	return a->processes.count > 0 || reads_machine(a);
}

void
accounting_resume(struct accounting *a)
{
	a->measuring = true;
	a->earlier = a->used;
	(void)read_processes(a, &a->start, CPU_USAGE_AT_MOST);
	for (size_t i = 0; i < a->ncgroups; i++) {
		struct cgroup_account *const c = &a->cgroups[i];

		c->earlier = c->used;
		c->start = (struct cpu_usage) { 0 };
		(void)cpu_usage_add_cgroup(&c->start, c->path);
	}
	a->start_switches_due = a->before_exec && !is_polled(a);
	a->start_switches =
	    a->start_switches_due ? 0 : cpu_usage_read_machine(a->cpu_ns);
	a->read_at = a->refreshed_at = monotonic_ns();
}

/* Returns the machine's switches since the resume. */
static uint64_t
read_machine(struct accounting *a)
{
	/* Ticks can charge a CPU with more time than has passed. */
	const uint64_t passed = monotonic_ns() - a->read_at;
	uint64_t now[CPU_SETSIZE];
	const uint64_t switches = cpu_usage_read_machine(now);

	a->read_at = monotonic_ns();
	for (size_t cpu = 0; a->cpu_ns != NULL && cpu < CPU_SETSIZE; cpu++) {
		if (a->cpu_ns[cpu] != 0)
			a->online_ns[cpu] +=
			    min_u64(excess(now[cpu], a->cpu_ns[cpu]), passed);
		a->cpu_ns[cpu] = now[cpu];
	}
	return excess(switches, a->start_switches);
}

/* A target that has gone reads as less than before: the last reading stands. */
static void
update_used(struct cpu_usage *used, struct cpu_usage earlier,
    const struct cpu_usage *start, const struct cpu_usage *now)
{
	cpu_usage_add_between(&earlier, start, now);
	if (earlier.own_ns + earlier.descendants_ns >=
	    used->own_ns + used->descendants_ns)
		*used = earlier;
}

/* Only wait4(2) tells all of a tree's switches; the machine's are no fewer. */
static void
take_reading(struct accounting *a)
{
	struct cpu_usage now;
	const bool live = read_processes(a, &now, CPU_USAGE_AT_LEAST) > 0;
	const uint64_t switches =
	    live || reads_machine(a) ? read_machine(a) : 0;

	if (live)
		now.switches = a->start.switches + switches;
	update_used(&a->used, a->earlier, &a->start, &now);
	for (size_t i = 0; i < a->ncgroups; i++) {
		struct cgroup_account *const c = &a->cgroups[i];

		now = (struct cpu_usage) { .switches = switches };
		if (c->start.error_ns != 0 &&
		    cpu_usage_add_cgroup(&now, c->path))
			update_used(&c->used, c->earlier, &c->start, &now);
	}
	a->readings++;
}

void
accounting_refresh(struct accounting *a)
{
	uint64_t began;

	if (!a->measuring || monotonic_ns() < a->next_at)
		return;
	if (a->start_switches_due) {
		a->start_switches_due = false;
		a->start_switches = cpu_usage_read_machine(NULL);
		return;
	}
	began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	take_reading(a);
	a->refreshed_at = monotonic_ns();
	a->next_at = a->refreshed_at +
	    PAUSE_PER_READING_COST *
		(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began);
}

uint64_t
accounting_due_at(const struct accounting *a)
{
	if (a->measuring && a->start_switches_due)
		return a->refreshed_at + BRIEF_COMMAND_NS;
	if (!a->measuring || !is_polled(a))
		return UINT64_MAX;
	return max_u64(a->next_at, a->refreshed_at + POLL_PERIOD_NS);
}

void
accounting_suspend(struct accounting *a)
{
	if (a->measuring)
		take_reading(a);
	a->measuring = false;
}

bool
accounting_reap(struct accounting *a, int *status)
{
	bool command_ended = false;

	for (;;) {
		siginfo_t info = { 0 };
		struct rusage rusage;
		uint64_t own_ns;
		int how;

		/* Read its own time first: wait4(2) adds its children's. */
		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
		    info.si_pid == 0)
			return command_ended;
		own_ns = info.si_pid == a->command ?
		    cpu_usage_process_ns(a->command) :
		    0;
		if (wait4(info.si_pid, &how, WNOHANG, &rusage) <= 0)
			return command_ended;
		if (!pid_list_has(&a->unrelated, info.si_pid)) {
			cpu_usage_add_reaped(&a->reaped, &rusage, own_ns);
			a->peak_bytes = max_u64(
			    a->peak_bytes, (uint64_t)rusage.ru_maxrss * 1024);
		}
		if (info.si_pid == a->command) {
			a->command = 0;
			*status = how;
			command_ended = true;
		}
	}
}

/* Returns how many orphans live, and gives the time of all that ever did. */
static uint64_t
read_orphans(struct accounting *a, uint64_t *ns)
{
	struct cpu_usage usage;
	uint64_t found;
	int status;

	(void)accounting_reap(a, &status);
	usage = a->reaped;
	found = add_own_children(a, &usage, CPU_USAGE_AT_LEAST);
	*ns = usage.descendants_ns;
	return found;
}

void
accounting_find_outliving(struct accounting *a)
{
	const uint64_t end = monotonic_ns() + EXIT_GRACE_NS;
	uint64_t at_end_ns = 0, now_ns;
	const uint64_t found =
	    a->is_subreaper ? read_orphans(a, &at_end_ns) : 0;

	for (uint64_t left = found; left > 0;) {
		(void)usleep(2000);
		left = read_orphans(a, &now_ns);
		if (now_ns > at_end_ns + EXIT_WORK_NS ||
		    (left > 0 && monotonic_ns() >= end)) {
			a->outliving = left > 0 ? left : found;
			a->readings++;
			return;
		}
	}
}

void
accounting_close(struct accounting *a)
{
	if (a->is_subreaper)
		(void)prctl(PR_SET_CHILD_SUBREAPER, 0UL, 0UL, 0UL, 0UL);
	free(a->processes.items);
	free(a->unrelated.items);
	free(a->cgroups);
	free(a->online_ns);
	free(a->cpu_ns);
	*a = (struct accounting) { 0 };
}
