#include "pmc/sample/resync.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/array.h"
#include "base/clock.h"
#include "pmc/kernel/maps.h"
#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/read.h"

/* Reading every process's maps takes at most one part in this many of the time.
 */
enum { READING_SHARE = 10 };

static int
make_stale(
    struct pmc_sampler *s, struct pmci_process *process, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_UNMAP, time_ns);

	process->stale = s->resync.maps_due = true;
	record.pid = record.tid = process->task.id;
	record.u.map.length = UINT64_MAX;
	return pmci_deliver(s, &record);
}

int
pmci_resync_begin(struct pmc_sampler *s, uint64_t time_ns)
{
	if (!pmci_wants_context(s))
		return 0;
	s->resync.lost_until = monotonic_ns();
	s->resync.exits_due = s->resync.maps_due = true;
	s->resync.losses++;
	for (size_t i = 0; i < s->processes.count; i++) {
		struct pmci_process *const process =
		    task_table_at(&s->processes, i);

		pmci_process_drop_procfs(process);
		if (process->task.threads > 0 && !process->stale &&
		    make_stale(s, process, time_ns) < 0)
			return -1;
	}
	return 0;
}

int
pmci_resync_check(struct pmc_sampler *s, const struct pmci_sampler_ring *ring,
    uint64_t time_ns)
{
	bool lost = false;

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		for (struct pmci_sampler_group *kg = a->kernel_groups;
		     a->group == PMCI_SIDEBAND_GROUP && kg != NULL;
		     kg = kg->next) {
			/* Maps and tasks come from a side-band event's last
			 * event fd. */
			struct pmci_event_fd *const event_fd =
			    &kg->fds[kg->nfds - 1];
			struct pmci_total total;

			if (event_fd->ring != ring)
				continue;
			total = pmci_event_fd_read(s, event_fd);
			lost |= !s->kernel_counts_losses ||
			    total.lost != event_fd->lost_seen;
			event_fd->lost_seen = total.lost;
		}
	}
	return lost ? pmci_resync_begin(s, time_ns) : 0;
}

static int
hold(struct pmci_procfs_state *procfs, const struct pmc_record *record)
{
	const bool map = record->type == PMC_RECORD_MAP;
	struct pmci_held_record held = { *record,
		strdup(map ? record->u.map.path : record->u.task.name) };

	if (held.text == NULL ||
	    !ARRAY_RESERVE(
		procfs->items, procfs->capacity, procfs->count + 1)) {
		free(held.text);
		return -1;
	}
	*(map ? &held.record.u.map.path : &held.record.u.task.name) = held.text;
	procfs->items[procfs->count++] = held;
	return 0;
}

static int
hold_map(void *arg, const struct pmc_record_map *map)
{
	const struct pmci_process *const process = arg;
	struct pmc_record record = record_blank(PMC_RECORD_MAP, 0);

	record.pid = record.tid = process->task.id;
	record.u.map = *map;
	return hold(process->procfs, &record);
}

static int
hold_name(const struct pmci_process *process, const struct pmci_task *task)
{
	struct pmc_record record = record_blank(PMC_RECORD_NAME, 0);
	struct pmci_task_state state;

	if (!pmci_listed_state(task, &state))
		return 0;
	record.pid = task->pid;
	record.tid = task->tid;
	record.u.task.name = state.name;
	return hold(process->procfs, &record);
}

/* That of a process that is gone is empty. */
static int
read_procfs(struct pmc_sampler *s, struct pmci_process *process)
{
	struct pmci_task *tasks;
	size_t ntasks;
	int rc = 0;

	if ((process->procfs = calloc(1, sizeof(*process->procfs))) == NULL)
		return pmci_deliver_no_memory(s);
	process->procfs->began = monotonic_ns();
	if (pmci_tasks_list(process->task.id, false, &tasks, &ntasks) == 0) {
		for (size_t i = 0; rc == 0 && i < ntasks; i++)
			rc = hold_name(process, &tasks[i]);
		if (rc == 0)
			rc = pmci_maps_of_task(process->task.id,
			    tasks[ntasks - 1].tid, hold_map, process);
		free(tasks);
	}
	process->procfs->ended = monotonic_ns();
	return rc < 0 ? pmci_deliver_no_memory(s) : 0;
}

/* A thread whose FORK was lost becomes known. That may move the process's
 * entry. */
static int
deliver_procfs(struct pmc_sampler *s, struct pmci_process *process)
{
	const struct pmci_procfs_state *const procfs = process->procfs;
	const pid_t pid = process->task.id;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < procfs->count; i++) {
		struct pmc_record *const record = &procfs->items[i].record;

		record->time_ns = procfs->ended;
		if (record->type == PMC_RECORD_NAME &&
		    record->tid != record->pid &&
		    task_table_pid(&s->processes, record->tid) != record->pid) {
			s->resync.exits_due = true;
			if (pmci_task_add_thread(&s->processes, record->pid,
				record->tid) == NULL)
				return pmci_deliver_no_memory(s);
		}
		rc = pmci_deliver(s, record);
	}
	process = task_table_find(&s->processes, pid);
	pmci_process_drop_procfs(process);
	process->stale = false;
	return rc;
}

int
pmci_resync_before_record(
    struct pmc_sampler *s, const struct pmci_ring_record *in)
{
	const bool sample = in->record.type == PERF_RECORD_SAMPLE &&
	    in->event_fd->event->role == PMCI_ROLE_CALLER;
	struct pmci_process *process =
	    pmci_process_find(&s->processes, in->pid);

	/* Its FORK was lost. A sample may also be of one that has just exited.
	 */
	if (process == NULL) {
		if (in->pid <= 0 ||
		    (in->record.type != PERF_RECORD_MMAP2 &&
			(!sample ||
			    (in->record.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
				PERF_RECORD_MISC_USER)))
			return 0;
		process = pmci_task_add_thread(&s->processes, in->pid, in->tid);
		if (process == NULL)
			return pmci_deliver_no_memory(s);
		s->resync.exits_due = true;
		if (make_stale(s, process, in->time_ns) < 0)
			return -1;
	}
	if (!process->stale)
		return 0;
	if (process->procfs != NULL && in->time_ns >= process->procfs->ended)
		return deliver_procfs(s, process);
	s->resync.unnamed += sample;
	return sample && process->procfs == NULL ? read_procfs(s, process) : 0;
}

/* One that was made during the reading may or may not be in what was read. */
int
pmci_resync_take_map(struct pmc_sampler *s, struct pmci_process *process,
    const struct pmc_record *map)
{
	if (process->procfs == NULL || map->time_ns < process->procfs->began)
		return 0;
	return hold(process->procfs, map) < 0 ? pmci_deliver_no_memory(s) : 0;
}

/* After the losses, the rings tell all about a new program or a copy of one. */
int
pmci_resync_take_fork_or_exec(
    struct pmc_sampler *s, const struct pmc_record *record)
{
	struct pmci_process *const process =
	    pmci_process_find(&s->processes, record->pid);
	bool stale = record->time_ns <= s->resync.lost_until;

	if (s->resync.lost_until == 0 || process == NULL)
		return 0;
	if (record->type == PMC_RECORD_FORK) {
		const struct pmci_process *const parent =
		    pmci_process_find(&s->processes, record->u.task.parent_pid);

		stale |= parent == NULL || parent->stale;
	}
	pmci_process_drop_procfs(process);
	process->stale = false;
	return stale ? make_stale(s, process, record->time_ns) : 0;
}

struct pmci_exited
pmci_resync_find_exits(struct pmc_sampler *s)
{
	struct pmci_exited exited = { 0 };
	size_t capacity = 0;

	if (!s->resync.exits_due)
		return exited;
	s->resync.exits_due = false;
	/* Signal 0 is not sent: it only asks whether the thread exists. */
	for (size_t i = 0; i < s->processes.count; i++) {
		const struct task_entry *const thread =
		    task_table_at(&s->processes, i);

		if (thread->pid >= 0 &&
		    tgkill(thread->pid, thread->id, 0) < 0 && errno == ESRCH &&
		    ARRAY_RESERVE(exited.tasks, capacity, exited.count + 1))
			exited.tasks[exited.count++] =
			    (struct pmci_task) { thread->pid, thread->id };
	}
	return exited;
}

static int
deliver_exit(struct pmc_sampler *s, const struct pmci_task *task)
{
	struct pmc_record record = record_blank(PMC_RECORD_EXIT, 0);

	if (task_table_pid(&s->processes, task->tid) != task->pid)
		return 0;
	record.pid = task->pid;
	record.tid = task->tid;
	if (pmci_process_remove_thread(&s->processes, task->pid, task->tid))
		record.u.task.flags = PMC_TASK_PROCESS;
	return pmci_counts_exit(s, &record) < 0 ? -1 : pmci_deliver(s, &record);
}

/* A process that is idle now then has names from its very next sample. */
static int
read_procfs_of_all(struct pmc_sampler *s)
{
	const uint64_t began = monotonic_ns();

	if (!s->resync.maps_due || !s->running || began < s->resync.maps_next)
		return 0;
	s->resync.maps_due = false;
	for (size_t i = 0; i < s->processes.count; i++) {
		struct pmci_process *const process =
		    task_table_at(&s->processes, i);

		if (process->stale && process->procfs == NULL &&
		    read_procfs(s, process) < 0)
			return -1;
	}
	s->resync.maps_next = began + (monotonic_ns() - began) * READING_SHARE;
	return 0;
}

int
pmci_resync_finish(struct pmc_sampler *s, struct pmci_exited exited)
{
	int rc = pmci_halted(s) ? -1 : 0;

	for (size_t i = 0; rc == 0 && i < exited.count; i++)
		rc = deliver_exit(s, &exited.tasks[i]);
	free(exited.tasks);
	return rc < 0 ? -1 : read_procfs_of_all(s);
}

void
pmci_resync_notice(struct pmc_sampler *s)
{
	if (s->resync.losses == 0)
		return;
	pmci_notice(s,
	    "records of maps and tasks may have been lost, so they were read afresh; %" PRIu64
	    " samples in doubt have no names for their user code",
	    s->resync.unnamed);
	s->resync.losses = s->resync.unnamed = 0;
}
