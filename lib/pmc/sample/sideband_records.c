#include "pmc/sample/sideband_records.h"

#include <stdio.h>

#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/resync.h"
#include "pmc/sample/synthesize.h"

/*
 * Where side-band events overlap, as a CPU's and a process's do, each reports
 * the same thing, one after the other. `size' bytes of the body say what it is
 * about.
 */
static bool
is_duplicate(const struct pmci_ring_record *in, uint32_t type, size_t size)
{
	struct pmci_sampler_ring *const ring = in->ring;
	const uint64_t hash = hash_bytes(
	    in->record.body.base + PERF_HEADER_SIZE,
	    min_u64(size,
		in->record.size - PMCI_SAMPLE_ID_BYTES - PERF_HEADER_SIZE),
	    (uint64_t)(uint32_t)in->tid << 32 | type << 16 | in->record.misc);

	if (hash == ring->last_hash && in->event_fd->id != ring->last_id)
		return true;
	ring->last_hash = hash;
	ring->last_id = in->event_fd->id;
	return false;
}

static int
deliver_stack_map(struct pmc_sampler *s, const struct pmci_ring_record *in,
    struct pmci_process *process)
{
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_DATA_MAP);

	record.pid = record.tid = process->task.id;
	record.u.map = (struct pmc_record_map) { .start = process->stack_start,
		.length = process->stack_length,
		.path = "[stack]" };
	process->stack_length = 0;
	return record.u.map.length != 0 ? pmci_deliver_context(s, &record) : 0;
}

/* The kernel's exec record has no path, but the program is mapped first. */
static int
finish_exec(struct pmc_sampler *s, const struct pmci_ring_record *in,
    struct pmci_process *process, const char *path)
{
	struct pmc_record record;

	if (process == NULL || !process->exec_pending)
		return 0;
	process->exec_pending = false;
	record = pmci_record_from(in, PMC_RECORD_EXEC);
	record.pid = record.tid = process->task.id;
	record.u.task.name = process->name;
	record.u.task.path = path;
	return pmci_deliver_context(s, &record) < 0 ?
	    -1 :
	    deliver_stack_map(s, in, process);
}

int
pmci_sideband_before_sample(
    struct pmc_sampler *s, const struct pmci_ring_record *in)
{
	struct pmci_process *const process =
	    pmci_process_find(&s->processes, in->pid);

	if (process != NULL || in->pid <= 0)
		return finish_exec(s, in, process, NULL);
	/* It has moved into a cgroup, or its fork was lost. */
	if (pmci_synthesize_process(s, in->pid, in->time_ns) < 0)
		return -1;
	return pmci_task_add_thread(&s->processes, in->pid, in->tid) != NULL ?
	    0 :
	    pmci_deliver_no_memory(s);
}

static int
take_map(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_MAP);
	struct pmc_record_map *const map = &record.u.map;
	struct pmci_process *const process =
	    pmci_process_find(&s->processes, in->pid);

	*map = in->decoded.u.map;
	if (map->path[0] == '/' && map->path[1] != '/') {
		if (finish_exec(s, in, process, map->path) < 0)
			return -1;
	} else if (process != NULL && process->exec_pending) {
		/* The stack comes before the program, and last in its place. */
		if (s->data_maps) {
			process->stack_start = map->start;
			process->stack_length = map->length;
		}
		return 0;
	}
	if ((in->record.misc & PERF_RECORD_MISC_MMAP_DATA) != 0) {
		record.type = PMC_RECORD_DATA_MAP;
		return pmci_deliver_context(s, &record);
	}
	if (process != NULL && process->stale)
		return pmci_resync_take_map(s, process, &record);
	return pmci_deliver_context(s, &record);
}

static int
take_name(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_NAME);
	struct pmci_process *process;

	record.pid = in->decoded.pid;
	record.tid = in->decoded.tid;
	record.u.task.name = in->decoded.u.comm;
	if ((in->record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
		if ((s->opts.flags & PMC_SAMPLER_EXECS) != 0) {
			record.type = PMC_RECORD_EXEC;
			return pmci_deliver(s, &record);
		}
		process = pmci_process_exec(&s->processes, record.pid);
		if (process == NULL)
			return pmci_deliver_no_memory(s);
		process->exec_pending = true;
		(void)snprintf(process->name, sizeof(process->name), "%s",
		    record.u.task.name);
		if (pmci_resync_take_fork_or_exec(s, &record) < 0)
			return -1;
	}
	return pmci_deliver_context(s, &record);
}

static struct pmc_record
take_task(struct pmci_ring_record *in, enum pmc_record_type type)
{
	struct pmc_record record = pmci_record_from(in, type);

	record.pid = in->decoded.pid;
	record.tid = in->decoded.tid;
	record.u.task.parent_pid = in->decoded.u.task.ppid;
	record.u.task.parent_tid = in->decoded.u.task.ptid;
	return record;
}

static int
take_fork(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	const struct pmci_attachment *const a =
	    in->event_fd->kernel_group->attachment;
	struct pmc_record record = take_task(in, PMC_RECORD_FORK);
	const bool process = record.pid == record.tid;

	/* A parent reports even a child that nothing follows. */
	if ((process && !pmci_is_system(a) && !a->descendants) ||
	    record.pid <= 0 ||
	    is_duplicate(in, in->record.type, 4 * sizeof(uint32_t)))
		return 0;
	if (process && pmci_counts_pid_reused(s, record.pid) < 0)
		return -1;
	if (pmci_task_add_thread(&s->processes, record.pid, record.tid) == NULL)
		return pmci_deliver_no_memory(s);
	if (pmci_deliver_context(s, &record) < 0)
		return -1;
	return process ? pmci_resync_take_fork_or_exec(s, &record) : 0;
}

static int
take_exit(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	struct pmc_record record = take_task(in, PMC_RECORD_EXIT);

	if (finish_exec(
		s, in, pmci_process_find(&s->processes, record.pid), NULL) < 0)
		return -1;
	if (pmci_process_remove_thread(&s->processes, record.pid, record.tid))
		record.u.task.flags = PMC_TASK_PROCESS;
	if (pmci_counts_exit(s, &record) < 0)
		return -1;
	return pmci_deliver_context(s, &record);
}

static int
take_switch(struct pmc_sampler *s, const struct pmci_ring_record *in)
{
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_SWITCH);

	record.u.switched.flags = in->decoded.u.switch_flags;
	return in->time_ns < s->reset_at ? 0 : pmci_deliver(s, &record);
}

int
pmci_sideband_take(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	switch (in->record.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return is_duplicate(in, in->record.type, SIZE_MAX) ?
		    0 :
		    take_map(s, in);
	case PERF_RECORD_COMM:
		return is_duplicate(in, in->record.type, SIZE_MAX) ?
		    0 :
		    take_name(s, in);
	case PERF_RECORD_FORK:
		return take_fork(s, in);
	case PERF_RECORD_EXIT:
		return is_duplicate(in, in->record.type, 4 * sizeof(uint32_t)) ?
		    0 :
		    take_exit(s, in);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return is_duplicate(in, PERF_RECORD_SWITCH, 0) ?
		    0 :
		    take_switch(s, in);
	case PERF_RECORD_ITRACE_START:
		/* It names a thread that was running before any switch. */
		return pmci_wants_context(s) ? take_switch(s, in) : 0;
	default:
		return 0;
	}
}
