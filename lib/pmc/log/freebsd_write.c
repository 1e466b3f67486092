/* Writes FreeBSD's record types, in the layout of version 10. */
#include "base/macros.h"
#include "base/record.h"
#include "pmc/log/writer.h"

/* Two words, the low one first, whatever the byte order. */
static void
put_value(struct pmci_output *out, uint64_t value)
{
	output_u32(out, (uint32_t)value);
	output_u32(out, (uint32_t)(value >> 32));
}

static void
put_pair(struct pmci_output *out, int64_t first, int64_t second)
{
	output_u32(out, (uint32_t)first);
	output_u32(out, (uint32_t)second);
}

/* Returns the length put, which leaves room for a NUL in `size'. */
static size_t
put_text(struct pmci_output *out, const char *text, size_t size)
{
	const size_t length = text != NULL ? strnlen(text, size - 1) : 0;

	output_bytes(out, text, length);
	return length;
}

static void
put_name(struct pmci_output *out, const char *name, size_t size)
{
	output_zeros(out, size - put_text(out, name, size));
}

static void
put_path(struct pmci_output *out, const char *path)
{
	(void)put_text(out, path, LOG_PATH_MAX);
	output_zeros(out, 1);
}

void
pmci_freebsd_initialize(struct pmci_output *out, uint64_t time,
    const struct pmc_record_start *start)
{
	pmci_output_begin(out, LOG_TAG, time);
	put_pair(out, LOG_FREEBSD_VERSION, start->cputype);
	put_value(out, NS_PER_SECOND);
	output_u64(out, start->wall_ns / NS_PER_SECOND);
	output_u64(out, start->wall_ns % NS_PER_SECOND);
	put_name(out, start->cpuid, PMC_CPUID_LEN);
	pmci_output_end(out, PMCLOG_TYPE_INITIALIZE);
}

void
pmci_freebsd_declare(struct pmci_output *out, const struct pmc_record *record,
    pmc_id_t pmcid, uint32_t number)
{
	pmci_output_begin(out, 0, record->time_ns);
	put_pair(out, pmcid, number);
	put_pair(out, record->u.event.pmc_flags, 0);
	put_name(out, record->u.event.name, PMC_NAME_MAX);
	pmci_output_end(out, PMCLOG_TYPE_PMCALLOCATEDYN);
}

bool
pmci_callchain_suffices(const struct pmc_record *record, pmc_id_t pmcid)
{
	const struct pmc_record_sample *s = &record->u.sample;

	return pmcid != PMC_ID_INVALID && s->weight <= UINT32_MAX &&
	    s->nvalues == 0 && s->raw_size == 0 && !sample_has_details(s) &&
	    s->depth >= 1 && s->depth <= PMC_CALLCHAIN_DEPTH_MAX &&
	    (s->flags & ~(LOG_CC_FLAGS | PMC_SAMPLE_USER)) == 0 &&
	    (s->kernel_depth < LOG_CC_KERNEL_UNKNOWN ||
		s->kernel_depth == PMC_SAMPLE_KERNEL_UNKNOWN) &&
	    record->cpu >= -1 && record->cpu < LOG_CC_NO_CPU;
}

void
pmci_callchain_write(struct pmci_output *out, const struct pmc_record *record,
    pmc_id_t pmcid, bool shadow_bit)
{
	const struct pmc_record_sample *s = &record->u.sample;
	const size_t depth = min_u64(s->depth, PMC_CALLCHAIN_DEPTH_MAX);
	uint32_t flags = s->flags & PMC_SAMPLE_USER ? PMC_CC_F_USERSPACE : 0;

	if (shadow_bit)
		flags |= LOG_CC_SHADOW;
	else
		flags |= (s->flags & LOG_CC_FLAGS) << LOG_CC_FLAGS_SHIFT |
		    (s->kernel_depth & LOG_CC_KERNEL_UNKNOWN)
			<< LOG_CC_KERNEL_SHIFT;
	pmci_output_begin(
	    out, shadow_bit ? 0 : (uint32_t)s->weight, record->time_ns);
	put_pair(out, record->pid, record->tid);
	put_pair(out, pmcid,
	    PMC_CALLCHAIN_TO_CPUFLAGS((uint32_t)record->cpu, flags));
	for (size_t i = 0; i < depth; i++)
		put_value(out, s->chain[i]);
	/* FreeBSD's tools expect an address. */
	if (depth == 0)
		put_value(out, 0);
	pmci_output_end(out, PMCLOG_TYPE_CALLCHAIN);
}

static enum pmclog_type
put_thread(struct pmci_output *out, const struct pmc_record *r)
{
	put_pair(out, r->tid, r->pid);
	put_pair(out, 0, 0);
	put_name(out, r->u.task.name, LOG_TASK_NAME);
	return PMCLOG_TYPE_THR_CREATE;
}

static enum pmclog_type
put_count(struct pmci_output *out, const struct pmc_record *r, pmc_id_t pmcid)
{
	if (r->u.count.at_exit) {
		put_pair(out, pmcid, r->pid);
		put_value(out, r->u.count.value);
		return PMCLOG_TYPE_PROCEXIT;
	}
	put_value(out, r->u.count.value);
	put_pair(out, pmcid, r->pid);
	put_pair(out, r->tid, 0);
	return PMCLOG_TYPE_PROCCSW;
}

static enum pmclog_type
put_body(struct pmci_output *out, const struct pmc_record *r, pmc_id_t pmcid)
{
	const struct pmc_record_task *task = &r->u.task;

	switch (r->type) {
	case PMC_RECORD_MAP:
		put_pair(out, r->pid, 0);
		put_value(out, r->u.map.start);
		put_path(out, r->u.map.path);
		return PMCLOG_TYPE_MAP_IN;
	case PMC_RECORD_UNMAP:
		put_pair(out, r->pid, 0);
		put_value(out, r->u.map.start);
		put_value(out, r->u.map.start + r->u.map.length);
		return PMCLOG_TYPE_MAP_OUT;
	case PMC_RECORD_FORK:
		if (r->pid != r->tid)
			return put_thread(out, r);
		put_pair(out, task->parent_pid, r->pid);
		return PMCLOG_TYPE_PROCFORK;
	case PMC_RECORD_EXEC:
		put_pair(out, r->pid, pmcid);
		put_value(out, task->interpreter_base);
		put_value(out, task->program_bias);
		put_path(out, task->path != NULL ? task->path : task->name);
		return PMCLOG_TYPE_PROCEXEC;
	case PMC_RECORD_NAME:
		if (r->pid != r->tid)
			return put_thread(out, r);
		put_pair(out, r->pid, 0);
		put_name(out, task->name, LOG_TASK_NAME);
		return PMCLOG_TYPE_PROC_CREATE;
	case PMC_RECORD_EXIT:
		if (task->flags & PMC_TASK_PROCESS) {
			put_pair(out, r->pid, 0);
			return PMCLOG_TYPE_SYSEXIT;
		}
		put_pair(out, r->tid, 0);
		return PMCLOG_TYPE_THR_EXIT;
	case PMC_RECORD_COUNT:
		return put_count(out, r, pmcid);
	case PMC_RECORD_USER:
		put_pair(out, r->u.user.value, 0);
		return PMCLOG_TYPE_USERDATA;
	case PMC_RECORD_ATTACH:
		put_pair(out, pmcid, r->pid);
		put_path(out, task->path);
		return PMCLOG_TYPE_PMCATTACH;
	case PMC_RECORD_DETACH:
		put_pair(out, pmcid, r->pid);
		return PMCLOG_TYPE_PMCDETACH;
	case PMC_RECORD_LOST:
		return PMCLOG_TYPE_DROPNOTIFY;
	default:
		return PMCLOG_TYPE_CLOSELOG;
	}
}

static bool
has_freebsd_form(const struct pmc_record *r)
{
	switch (r->type) {
	case PMC_RECORD_MAP:
		/* FreeBSD's tools open what a map names. */
		return r->u.map.path != NULL && r->u.map.path[0] != '\0' &&
		    strcmp(r->u.map.path, "//anon") != 0;
	case PMC_RECORD_UNMAP:
		return r->u.map.start + r->u.map.length > r->u.map.start;
	case PMC_RECORD_LOST:
		return r->u.lost.kind == PMC_LOSS_RECORDS;
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
	case PMC_RECORD_EXIT:
	case PMC_RECORD_COUNT:
	case PMC_RECORD_USER:
	case PMC_RECORD_ATTACH:
	case PMC_RECORD_DETACH:
	case PMC_RECORD_END:
		return true;
	default:
		return false;
	}
}

/* FreeBSD's tools expect every thread to be declared, the first one too. */
static bool
starts_main_thread(const struct pmc_record *r)
{
	return r->pid == r->tid &&
	    (r->type == PMC_RECORD_NAME || r->type == PMC_RECORD_FORK);
}

void
pmci_freebsd_write(
    struct pmci_output *out, const struct pmc_record *record, pmc_id_t pmcid)
{
	if (!has_freebsd_form(record))
		return;
	pmci_output_begin(out, 0, record->time_ns);
	pmci_output_end(out, put_body(out, record, pmcid));
	if (starts_main_thread(record)) {
		pmci_output_begin(out, 0, record->time_ns);
		pmci_output_end(out, put_thread(out, record));
	}
}
