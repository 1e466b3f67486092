#include "analysis/input/perf/sideband.h"

#include <sys/sysmacros.h>

#include "analysis/machine/machine.h"
#include "analysis/util/failure.h"

enum {
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_FILTERED_BY_BPF = 1 << 15, /* "lost" on request */
	MMAP_BUILD_ID_SIZE = 20,
	THREADS_MAX = 1 << 18
};

struct conversion {
	struct sideband *sideband;
	struct outlet *outlet;
	const struct stamp *stamp;
	struct cursor *body;
	uint16_t misc;
};

/* Starts a record from a body that starts with a pid and a tid. */
static struct pmc_record
task_record(const struct conversion *v, enum pmc_record_type type)
{
	struct pmc_record record = outlet_record(v->outlet, type, v->stamp);

	record.pid = (int32_t)cursor_u32(v->body);
	record.tid = (int32_t)cursor_u32(v->body);
	return record;
}

static int
send(const struct conversion *v, const struct pmc_record *record)
{
	return v->body->failed ? 0 : outlet_send(v->outlet, record);
}

static void
read_file_identity(const struct conversion *v, struct pmc_record_map *map)
{
	struct cursor *c = v->body;

	if ((v->misc & MISC_MMAP_BUILD_ID) != 0) {
		map->build_id_size =
		    (uint32_t)min_u64(cursor_u8(c), MMAP_BUILD_ID_SIZE);
		cursor_skip(c, 3);
		cursor_copy(c, map->build_id, MMAP_BUILD_ID_SIZE);
	} else {
		const uint32_t major = cursor_u32(c), minor = cursor_u32(c);

		map->device = makedev(major, minor);
		map->inode = cursor_u64(c);
		cursor_skip(c, sizeof(uint64_t)); /* the inode's generation */
	}
	cursor_skip(c, 2 * sizeof(uint32_t)); /* protection and flags */
}

/*
 * perf names the kernel after a symbol whose address it gives as the offset.
 * Old versions put the start far below that.
 */
static void
mend_kernel_map(struct pmc_record_map *map)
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
convert_map(const struct conversion *v, bool extended)
{
	const unsigned mode = v->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct pmc_record record = task_record(v, PMC_RECORD_MAP);
	struct pmc_record_map *map = &record.u.map;

	map->start = cursor_u64(v->body);
	map->length = min_u64(cursor_u64(v->body), UINT64_MAX - map->start);
	map->offset = cursor_u64(v->body);
	if (extended)
		read_file_identity(v, map);
	map->path = cursor_name(v->body);
	if (mode == PERF_RECORD_MISC_KERNEL) {
		record.pid = record.tid = -1;
		mend_kernel_map(map);
	}
	/* A user who may not see the kernel's addresses is given zeros. */
	if ((v->misc & PERF_RECORD_MISC_MMAP_DATA) != 0 ||
	    mode > PERF_RECORD_MISC_USER || map->length == 0 ||
	    (record.pid == -1 && map->start == 0))
		return 0;
	if (map->build_id_size == 0)
		about_find_build_id(v->outlet->about, map->path, map);
	if (record.pid != -1 && map->path[0] == '/') {
		v->sideband->saw_file = true;
		v->sideband->saw_build_id |= map->build_id_size != 0;
		if (map->build_id_size == 0) {
			map->flags |= MAP_FLAG_MAPPED_BY;
			map->bias = v->outlet->about->written_ns;
		}
	}
	return send(v, &record);
}

int32_t
sideband_pid(const struct sideband *s, int32_t tid)
{
	return (int32_t)table_get(&s->pid_by_tid, (uint32_t)tid);
}

/* Returns whether it was its process's last thread. */
static bool
forget_thread(struct sideband *s, int32_t tid)
{
	const uint32_t pid = (uint32_t)sideband_pid(s, tid);
	uint32_t count;

	if (pid == TABLE_NONE)
		return false;
	table_remove(&s->pid_by_tid, (uint32_t)tid);
	count = table_get(&s->threads_by_pid, pid);
	if (count == 1)
		table_remove(&s->threads_by_pid, pid);
	else
		(void)table_set(&s->threads_by_pid, pid, count - 1);
	return count == 1;
}

static int
note_thread(const struct conversion *v, const struct pmc_record *record)
{
	struct sideband *s = v->sideband;
	const uint32_t pid = (uint32_t)record->pid;
	uint32_t count;

	if (record->pid < 0)
		return 0;
	(void)forget_thread(s, record->tid);
	if (s->pid_by_tid.count == THREADS_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s has more than %d processes and threads at once, the limit",
		    v->outlet->about->name, THREADS_MAX);
	count = table_get(&s->threads_by_pid, pid);
	if (!table_add(&s->pid_by_tid, (uint32_t)record->tid, pid) ||
	    !table_set(
		&s->threads_by_pid, pid, count == TABLE_NONE ? 1 : count + 1))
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
	record.u.task.name = cursor_name(v->body);
	return note_thread(v, &record) < 0 ? -1 : send(v, &record);
}

static struct pmc_record
family_record(const struct conversion *v, enum pmc_record_type type)
{
	struct pmc_record record = outlet_record(v->outlet, type, v->stamp);

	record.pid = (int32_t)cursor_u32(v->body);
	record.u.task.parent_pid = (int32_t)cursor_u32(v->body);
	record.tid = (int32_t)cursor_u32(v->body);
	record.u.task.parent_tid = (int32_t)cursor_u32(v->body);
	return record;
}

static int
convert_fork(const struct conversion *v)
{
	const struct pmc_record record = family_record(v, PMC_RECORD_FORK);

	if (note_thread(v, &record) < 0)
		return -1;
	/* perf makes one up for a running task, whose maps are its own. */
	return (v->misc & PERF_RECORD_MISC_FORK_EXEC) != 0 ? 0 :
							     send(v, &record);
}

static int
convert_exit(const struct conversion *v)
{
	struct pmc_record record = family_record(v, PMC_RECORD_EXIT);

	if (forget_thread(v->sideband, record.tid) &&
	    !v->sideband->keep_processes)
		record.u.task.flags = PMC_TASK_PROCESS;
	return send(v, &record);
}

static int
send_loss(const struct conversion *v, enum pmc_loss kind, uint64_t count)
{
	struct pmc_record record =
	    outlet_record(v->outlet, PMC_RECORD_LOST, v->stamp);

	record.u.lost = (struct pmc_record_lost) { kind, count };
	return count == 0 ? 0 : send(v, &record);
}

/* A full ring drops records of every type. */
static int
send_ring_loss(const struct conversion *v, uint64_t count)
{
	if (count != 0 && outlet_remark(v->outlet, REMARK_LOST_MAPS) < 0)
		return -1;
	return send_loss(v, PMC_LOSS_RECORDS, count);
}

static int
convert_lost_records(const struct conversion *v)
{
	uint64_t count;

	cursor_skip(v->body, sizeof(uint64_t)); /* id */
	count = cursor_u64(v->body);
	v->sideband->lost_as_it_went += count;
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
	const struct attr *first = &v->outlet->about->attrs.items[0];
	const uint64_t count = cursor_u64(v->body);

	if ((v->misc & MISC_FILTERED_BY_BPF) != 0)
		return 0;
	if (v->stamp->time_ns != 0 || (first->read_format & FORMAT_LOST) == 0)
		return send_loss(v, PMC_LOSS_RECORDS, count);
	v->sideband->lost_in_all += count;
	return 0;
}

static int
convert_switch(const struct conversion *v)
{
	struct pmc_record record =
	    outlet_record(v->outlet, PMC_RECORD_SWITCH, v->stamp);

	if ((v->misc & PERF_RECORD_MISC_SWITCH_OUT) != 0)
		record.u.switched.flags |= PMC_SWITCH_OUT;
	if ((v->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0)
		record.u.switched.flags |= PMC_SWITCH_PREEMPTED;
	return send(v, &record);
}

/* It says who runs as a trace starts, which no switch may have done. */
static int
convert_trace_start(const struct conversion *v)
{
	const struct pmc_record record = task_record(v, PMC_RECORD_SWITCH);

	return send(v, &record);
}

int
sideband_convert(struct sideband *sideband, struct outlet *outlet,
    struct raw_record *raw, const struct stamp *stamp)
{
	const struct conversion v = { sideband, outlet, stamp, &raw->body,
		raw->misc };

	switch (raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return convert_map(&v, raw->type == PERF_RECORD_MMAP2);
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
		return convert_switch(&v);
	case PERF_RECORD_ITRACE_START:
		return convert_trace_start(&v);
	default:
		return 0;
	}
}

int
sideband_finish(struct sideband *s, struct outlet *outlet)
{
	struct cursor none = { 0 };
	const struct conversion v = { s, outlet, NULL, &none, 0 };

	/* perf lists the ids of sampled files alone. */
	if (s->saw_file && !s->saw_build_id && outlet->about->nfiles == 0 &&
	    outlet_remark(outlet, REMARK_NO_BUILD_IDS) < 0)
		return -1;
	return send_ring_loss(
	    &v, s->lost_in_all - min_u64(s->lost_in_all, s->lost_as_it_went));
}

void
sideband_free(struct sideband *s)
{
	table_free(&s->pid_by_tid);
	table_free(&s->threads_by_pid);
}
