#include "analysis/input/perf/sideband.h"

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"

enum { MISC_FILTERED_BY_BPF = 1 << 15 }; /* "lost" on request */

struct conversion {
	struct sideband *sideband;
	struct emitter *emitter;
	const struct perf_sample_id *sample_id;
	const struct perf_decoded *from;
	uint16_t misc;
};

/* A blank record of the task that the kernel's record is about. */
static struct pmc_record
task_record(const struct conversion *v, enum pmc_record_type type)
{
	struct pmc_record record =
	    emitter_record(v->emitter, type, v->sample_id);

	record.pid = v->from->pid;
	record.tid = v->from->tid;
	return record;
}

/*
 * perf names the kernel after a symbol whose address it gives as the offset.
 * Old versions put the start far below that.
 */
static void
normalize_kernel_map(struct pmc_record_map *map)
{
	static const char kernel[] = "[kernel.kallsyms]";

	if (strncmp(map->path, kernel, strlen(kernel)) != 0)
		return;
	map->path = kernel;
	if (map->offset > map->start &&
	    map->offset - map->start < map->length) {
		map->length -= map->offset - map->start;
		map->start = map->offset;
	}
	map->offset = 0;
}

static int
convert_map(const struct conversion *v)
{
	const unsigned mode = v->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct pmc_record record = task_record(v, PMC_RECORD_MAP);
	struct pmc_record_map *map = &record.u.map;

	*map = v->from->u.map;
	if (mode == PERF_RECORD_MISC_KERNEL) {
		record.pid = record.tid = -1;
		normalize_kernel_map(map);
	}
	/* A user who may not see the kernel's addresses is given zeros. */
	if (mode > PERF_RECORD_MISC_USER || map->length == 0 ||
	    (record.pid == -1 && map->start == 0))
		return 0;
	if ((v->misc & PERF_RECORD_MISC_MMAP_DATA) != 0) {
		record.type = PMC_RECORD_DATA_MAP;
		return emitter_send(v->emitter, &record);
	}
	if (map->build_id_size == 0)
		features_find_build_id(v->emitter->features, map->path, map);
	if (record.pid != -1 && map->path[0] == '/') {
		v->sideband->saw_file = true;
		v->sideband->saw_build_id |= map->build_id_size != 0;
	}
	return emitter_send(v->emitter, &record);
}

static int
note_thread(const struct conversion *v, const struct pmc_record *record)
{
	struct sideband *s = v->sideband;

	if (record->pid < 0)
		return 0;
	if (s->tasks.count >= PERFDATA_TASKS_MAX &&
	    task_table_pid(&s->tasks, record->tid) != record->pid) {
		s->excess_tasks++;
		/* Its process would seem to end while this thread still runs.
		 */
		s->keep_processes = true;
		return 0;
	}
	if (pmci_task_add_thread(&s->tasks, record->pid, record->tid) == NULL)
		return failure_no_memory();
	return 0;
}

static int
convert_name(const struct conversion *v)
{
	struct pmc_record record = task_record(v,
	    (v->misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? PMC_RECORD_EXEC :
							  PMC_RECORD_NAME);

	record.u.task.parent_pid = record.u.task.parent_tid = -1;
	record.u.task.name = v->from->u.comm;
	return note_thread(v, &record) < 0 ? -1 :
					     emitter_send(v->emitter, &record);
}

static struct pmc_record
fork_or_exit_record(const struct conversion *v, enum pmc_record_type type)
{
	struct pmc_record record = task_record(v, type);

	record.u.task.parent_pid = v->from->u.task.ppid;
	record.u.task.parent_tid = v->from->u.task.ptid;
	return record;
}

static int
convert_fork(const struct conversion *v)
{
	const struct pmc_record record =
	    fork_or_exit_record(v, PMC_RECORD_FORK);

	if (note_thread(v, &record) < 0)
		return -1;
	/* perf synthesizes one for a running task, whose maps are its own. */
	return (v->misc & PERF_RECORD_MISC_FORK_EXEC) != 0 ?
	    0 :
	    emitter_send(v->emitter, &record);
}

static int
convert_exit(const struct conversion *v)
{
	struct pmc_record record = fork_or_exit_record(v, PMC_RECORD_EXIT);

	if (pmci_task_remove_thread(&v->sideband->tasks, record.tid) &&
	    !v->sideband->keep_processes)
		record.u.task.flags = PMC_TASK_PROCESS;
	return emitter_send(v->emitter, &record);
}

static int
send_loss(const struct conversion *v, enum pmc_loss kind, uint64_t count)
{
	struct pmc_record record =
	    emitter_record(v->emitter, PMC_RECORD_LOST, v->sample_id);

	record.u.lost = (struct pmc_record_lost) { kind, count };
	return count == 0 ? 0 : emitter_send(v->emitter, &record);
}

/* A full ring drops records of every type. */
static int
send_ring_loss(const struct conversion *v, uint64_t count)
{
	if (count != 0 && emitter_notice(v->emitter, PERF_NOTICE_LOST_MAPS) < 0)
		return -1;
	return send_loss(v, PMC_LOSS_RECORDS, count);
}

static int
convert_lost_records(const struct conversion *v)
{
	const uint64_t count = v->from->u.lost;

	v->sideband->lost_reported += count;
	/* A new thread may have been among them. */
	v->sideband->keep_processes = true;
	return send_ring_loss(v, count);
}

/*
 * From the kernel, these are samples that the hardware dropped. perf also ends
 * with one for each ring, with no time, that repeats what the ring lost.
 */
static int
convert_lost_samples(const struct conversion *v)
{
	const struct attr *first = &v->emitter->features->attrs.items[0];
	const uint64_t count = v->from->u.lost;

	if ((v->misc & MISC_FILTERED_BY_BPF) != 0)
		return 0;
	if (v->sample_id->time != 0 ||
	    (first->layout.read_format & PMCI_FORMAT_LOST) == 0)
		return send_loss(v, PMC_LOSS_RECORDS, count);
	v->sideband->lost_total += count;
	return 0;
}

/* ITRACE_START says who runs as a trace starts, which no switch may have. */
static int
convert_switch(const struct conversion *v)
{
	struct pmc_record record = task_record(v, PMC_RECORD_SWITCH);

	record.u.switched.flags = v->from->u.switch_flags;
	return emitter_send(v->emitter, &record);
}

int
sideband_convert(struct sideband *sideband, struct emitter *emitter,
    const struct perf_record *raw, const struct perf_decoded *decoded)
{
	const struct conversion v = { sideband, emitter, &decoded->sample_id,
		decoded, raw->misc };

	switch (raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return convert_map(&v);
	case PERF_RECORD_COMM:
		return convert_name(&v);
	case PERF_RECORD_FORK:
		return convert_fork(&v);
	case PERF_RECORD_EXIT:
		return convert_exit(&v);
	case PERF_RECORD_LOST:
		return convert_lost_records(&v);
	case PERF_RECORD_LOST_SAMPLES:
		return convert_lost_samples(&v);
	case PERF_RECORD_THROTTLE:
		return send_loss(&v, PMC_LOSS_THROTTLED, 1);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		return convert_switch(&v);
	default:
		return 0;
	}
}

int
sideband_finish(struct sideband *s, struct emitter *emitter)
{
	const struct conversion v = { .sideband = s, .emitter = emitter };

	limit_warn(&s->excess_tasks,
	    "records of tasks are not followed to their exit",
	    PERFDATA_TASKS_MAX, "processes and threads at once");
	/* perf lists the ids of sampled files alone. */
	if (s->saw_file && !s->saw_build_id && emitter->features->nfiles == 0 &&
	    emitter_notice(emitter, PERF_NOTICE_NO_BUILD_IDS) < 0)
		return -1;
	return send_ring_loss(
	    &v, s->lost_total - min_u64(s->lost_total, s->lost_reported));
}

void
sideband_free(struct sideband *s)
{
	pmci_task_clear(&s->tasks);
}
