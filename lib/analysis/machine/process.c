#include "analysis/machine/process.h"

#include "analysis/util/failure.h"

void
process_remove(struct machine *m, struct process *p)
{
	space_release(p->space, &m->space_bytes);
	jit_source_release(p->parent_jit);
	pmci_task_remove(&m->processes, p->task.id);
}

static void
end_generated_code(const struct process *p)
{
	if (p->jit_image != NULL)
		p->jit_image->ended = true;
}

int
process_begin(struct machine *m, const struct pmc_record *record,
    struct process **process)
{
	struct process *p = process_find(m, record->pid);

	*process = NULL;
	if (p != NULL) {
		end_generated_code(p);
		space_release(p->space, &m->space_bytes);
		jit_source_release(p->parent_jit);
	} else if (m->processes.count >= PROCESSES_MAX) {
		m->excess.processes++;
		return 0;
	} else if ((p = pmci_task_add(&m->processes, record->pid)) == NULL) {
		return failure_no_memory();
	}
	*p = (struct process) { .task = p->task, .key = ++m->last_key };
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
	end_generated_code(p);
	*slot = p->task.id;
	if (oldest != NULL && oldest->ended != 0 &&
	    oldest->ended + ENDED_MAX <= m->exits)
		process_remove(m, oldest);
}

void
mapping_find_bias(struct mapping *mapping)
{
	const struct binary *b = image_binary(mapping->image);
	uint64_t displacement = 0;

	mapping->state = MAPPING_READY;
	if (b != NULL &&
	    !binary_displacement(b, mapping->offset,
		mapping->end - mapping->start, &displacement))
		mapping->state = MAPPING_NOT_CODE;
	mapping->bias = mapping->start - mapping->offset - displacement;
}
