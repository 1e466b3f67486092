/* The table of processes. */
#include "analysis/image/process.h"

#include <errno.h>

#include "analysis/util/failure.h"
#include "base/array.h"

int
machine_past_limit(struct machine *m, const char *what, size_t limit)
{
	if (!m->commons.options.live) {
		errno = E2BIG;
		return fail(EX_DATAERR,
		    "the recording has more than %zu %s, the limit", limit,
		    what);
	}
	if (!m->warned_of_limit)
		warning("there are more than %zu %s; the rest will lack names",
		    limit, what);
	m->warned_of_limit = true;
	return 0;
}

void
process_remove(struct machine *m, struct process *p)
{
	space_release(p->space, &m->nmappings);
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
		space_release(p->space, &m->nmappings);
	} else if (m->nprocesses >= PROCESSES_MAX) {
		return machine_past_limit(
		    m, "processes at once", PROCESSES_MAX);
	} else if (ARRAY_RESERVE(
		       m->processes, m->process_capacity, m->nprocesses + 1) &&
	    table_add(&m->process_by_pid, (uint32_t)record->pid,
		(uint32_t)m->nprocesses)) {
		p = &m->processes[m->nprocesses++];
	} else {
		return fail_no_memory();
	}
	*p = (struct process) { .pid = record->pid, .key = ++m->last_key };
	if (record->type != PMC_RECORD_MAP && m->wall_offset_ns != 0)
		p->born_wall_ns = record->time_ns + m->wall_offset_ns;
	*process = p;
	return 0;
}

int
process_need(struct machine *m, const struct pmc_record *record,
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
