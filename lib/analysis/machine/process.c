/* The table of processes. */
#include "analysis/machine/process.h"

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

void
machine_warn_of_limits(struct machine *m)
{
	static const char mappings[] = "mappings are unnamed";
	struct machine_excess *e = &m->excess;

	limit_warn(&e->processes, "records of processes are left out",
	    PROCESSES_MAX, "processes at once");
	limit_warn(&e->process_mappings, mappings, PROCESS_MAPPINGS_MAX,
	    "mappings in one process");
	limit_warn(&e->space_bytes, mappings, SPACE_BYTES_MAX >> 20,
	    "MiB of address spaces");
	limit_warn(&e->images, "mappings or JIT addresses are unnamed",
	    IMAGES_MAX, "mapped files");
	limit_warn(
	    &e->path_bytes, mappings, PATH_BYTES_MAX >> 20, "MiB of paths");
	limit_warn(&e->name_bytes, "function names are left out",
	    LOGGED_NAME_BYTES_MAX >> 20, "MiB of function names");
}

void
process_remove(struct machine *m, struct process *p)
{
	space_release(p->space, &m->space_bytes);
	table_remove(&m->process_by_pid, (uint32_t)p->pid);
	*p = m->processes[--m->nprocesses];
	if (p != m->processes + m->nprocesses)
		(void)table_set(&m->process_by_pid, (uint32_t)p->pid,
		    (uint32_t)(p - m->processes));
}

int
process_begin(struct machine *m, const struct pmc_record *record,
    struct process **process)
{
	struct process *p = process_find(m, record->pid);

	*process = NULL;
	if (p != NULL) {
		space_release(p->space, &m->space_bytes);
	} else if (m->nprocesses >= PROCESSES_MAX) {
		m->excess.processes++;
		return 0;
	} else if (ARRAY_RESERVE(
		       m->processes, m->process_capacity, m->nprocesses + 1) &&
	    table_add(&m->process_by_pid, (uint32_t)record->pid,
		(uint32_t)m->nprocesses)) {
		p = &m->processes[m->nprocesses++];
	} else {
		return failure_no_memory();
	}
	*p = (struct process) { .pid = record->pid, .key = ++m->last_key };
	if (record->type != PMC_RECORD_MAP && m->wall_offset_ns != 0)
		p->born_wall_ns = record->time_ns + m->wall_offset_ns;
	*process = p;
	return 0;
}

int
process_find_or_begin(struct machine *m, const struct pmc_record *record,
    struct process **process)
{
	*process = process_find(m, record->pid);
	if (*process != NULL && (*process)->ended == 0)
		return 0;
	return process_begin(m, record, process);
}

void
process_end(struct machine *m, struct process *p)
{
	int32_t *const slot = &m->ended[++m->exits % ENDED_MAX];
	struct process *oldest = process_find(m, *slot);

	p->ended = m->exits;
	*slot = p->pid;
	if (oldest != NULL && oldest->ended != 0 &&
	    oldest->ended + ENDED_MAX <= m->exits)
		process_remove(m, oldest);
}
