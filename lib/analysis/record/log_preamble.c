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
log_preamble_init(struct log_preamble *c)
{
	*c = (struct log_preamble) { .names = TASK_TABLE_OF(
					 struct preamble_task, release_name) };
}

static int
keep_name(struct log_preamble *c, const struct pmc_record *record)
{
	struct pmc_record named = *record, *copy;
	struct preamble_task *task;
	size_t bytes = 0;

	named.type = PMC_RECORD_NAME;
	named.u.task = (struct pmc_record_task) { .name = pmci_task_name(
						      &c->names, record) };
	if (named.u.task.name == NULL)
		return 0;
	if ((copy = pmci_record_copy(&named, &bytes)) == NULL ||
	    (task = pmci_task_add(&c->names, record->tid)) == NULL) {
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
keep_tracer(struct log_preamble *c, const struct pmc_record *record)
{
	struct record_list *const kept = &c->declarations;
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
log_preamble_apply(struct log_preamble *c, const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
		log_preamble_free(c);
		return record_list_add(&c->declarations, record);
	case PMC_RECORD_EVENT:
		return record_list_add(&c->declarations, record);
	case PMC_RECORD_TRACER:
		return keep_tracer(c, record);
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
		return keep_name(c, record);
	case PMC_RECORD_EXIT:
		/* The first thread's name is the process's, and outlasts it. */
		if (record->tid != record->pid)
			pmci_task_remove(&c->names, record->tid);
		if (record->u.task.flags & PMC_TASK_PROCESS)
			pmci_task_remove(&c->names, record->pid);
		return 0;
	default:
		return 0;
	}
}

int
log_preamble_replay(
    const struct log_preamble *c, pmc_record_fn *next, void *arg)
{
	for (size_t i = 0; i < c->declarations.count; i++)
		if (next(arg, c->declarations.records[i]) < 0)
			return -1;
	for (size_t i = 0; i < c->names.count; i++) {
		const struct preamble_task *task = task_table_at(&c->names, i);

		if (next(arg, task->record) < 0)
			return -1;
	}
	return 0;
}

void
log_preamble_prune(struct log_preamble *c)
{
	for (size_t i = c->names.count; i-- > 0;) {
		const struct task_entry *task = task_table_at(&c->names, i);

		if (task->id > 0 && kill(task->id, 0) != 0 && errno == ESRCH)
			pmci_task_remove(&c->names, task->id);
	}
}

void
log_preamble_free(struct log_preamble *c)
{
	record_list_free(&c->declarations);
	pmci_task_clear(&c->names);
}
