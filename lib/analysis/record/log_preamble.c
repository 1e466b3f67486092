#include "analysis/record/log_preamble.h"

#include <errno.h>
#include <signal.h>

#include "analysis/util/failure.h"
#include "base/record_copy.h"

struct preamble_task {
	struct task_entry entry;
	struct pmc_record *record; /* a NAME, which holds entry.name */
};

static void
release_name(void *entry)
{
	free(((struct preamble_task *)entry)->record);
}

void
log_preamble_init(struct log_preamble *p)
{
	*p = (struct log_preamble) { .names = TASK_TABLE_OF(
					 struct preamble_task, release_name) };
}

static int
keep_name(struct log_preamble *p, const struct pmc_record *record)
{
	struct pmc_record named = *record, *copy;
	struct preamble_task *task;
	size_t bytes = 0;

	named.type = PMC_RECORD_NAME;
	named.u.task = (struct pmc_record_task) { .name = pmci_task_name(
						      &p->names, record) };
	if (named.u.task.name == NULL ||
	    (record->u.task.flags & PMC_TASK_OUTSIDE) != 0)
		return 0;
	if ((copy = pmci_record_copy(&named, &bytes)) == NULL ||
	    (task = pmci_task_add(&p->names, record->tid)) == NULL) {
		free(copy);
		return failure_no_memory();
	}
	free(task->record);
	task->record = copy;
	task->entry.name = copy->u.task.name;
	return 0;
}

/*
 * A tracer is declared again each second, with the clocks' values. The first
 * and the latest declarations of each event are kept.
 */
static int
keep_tracer(struct log_preamble *p, const struct pmc_record *record)
{
	struct record_list *const kept = &p->declarations;
	struct pmc_record *copy;
	size_t bytes = 0;
	bool first = true;

	for (size_t i = 0; i < kept->count; i++) {
		if (kept->records[i]->type != PMC_RECORD_TRACER ||
		    kept->records[i]->event != record->event)
			continue;
		if (first) {
			first = false;
			continue;
		}
		if ((copy = pmci_record_copy(record, &bytes)) == NULL)
			return failure_no_memory();
		free(kept->records[i]);
		kept->records[i] = copy;
		return 0;
	}
	return record_list_add(kept, record);
}

int
log_preamble_apply(struct log_preamble *p, const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
		log_preamble_free(p);
		return record_list_add(&p->declarations, record);
	case PMC_RECORD_EVENT:
		return record_list_add(&p->declarations, record);
	case PMC_RECORD_TRACER:
		return keep_tracer(p, record);
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
		return keep_name(p, record);
	case PMC_RECORD_EXIT:
		/* The first thread's name is the process's, and outlasts it. */
		if (record->tid != record->pid)
			pmci_task_remove(&p->names, record->tid);
		if (record->u.task.flags & PMC_TASK_PROCESS)
			pmci_task_remove(&p->names, record->pid);
		return 0;
	default:
		return 0;
	}
}

int
log_preamble_replay(
    const struct log_preamble *p, pmc_record_fn *next, void *arg)
{
	for (size_t i = 0; i < p->declarations.count; i++)
		if (next(arg, p->declarations.records[i]) < 0)
			return -1;
	for (size_t i = 0; i < p->names.count; i++) {
		const struct preamble_task *task = task_table_at(&p->names, i);

		if (next(arg, task->record) < 0)
			return -1;
	}
	return 0;
}

void
log_preamble_prune(struct log_preamble *p)
{
	for (size_t i = p->names.count; i-- > 0;) {
		const struct task_entry *task = task_table_at(&p->names, i);

		if (task->id > 0 && kill(task->id, 0) != 0 && errno == ESRCH)
			pmci_task_remove(&p->names, task->id);
	}
}

void
log_preamble_free(struct log_preamble *p)
{
	record_list_free(&p->declarations);
	pmci_task_clear(&p->names);
}
