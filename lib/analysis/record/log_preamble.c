#include "analysis/record/log_preamble.h"

#include <errno.h>
#include <signal.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record_copy.h"

static void
forget_name(struct log_preamble *c, int32_t tid)
{
	const uint32_t at = table_get(&c->name_by_tid, (uint32_t)tid);

	if (at == TABLE_NONE)
		return;
	free(c->names[at]);
	table_remove(&c->name_by_tid, (uint32_t)tid);
	if (at == --c->nnames)
		return;
	c->names[at] = c->names[c->nnames];
	(void)table_set(&c->name_by_tid, (uint32_t)c->names[at]->tid, at);
}

static int
keep_name(
    struct log_preamble *c, const struct pmc_record *record, const char *name)
{
	struct pmc_record named = *record, *copy;
	size_t bytes = 0;

	if (name == NULL)
		return 0;
	named.type = PMC_RECORD_NAME;
	named.u.task = (struct pmc_record_task) { .name = name };
	copy = pmci_record_copy(&named, &bytes);
	forget_name(c, record->tid);
	if (copy == NULL ||
	    !ARRAY_RESERVE(c->names, c->name_capacity, c->nnames + 1) ||
	    !table_add(
		&c->name_by_tid, (uint32_t)record->tid, (uint32_t)c->nnames)) {
		free(copy);
		return failure_no_memory();
	}
	c->names[c->nnames++] = copy;
	return 0;
}

static const char *
name_of(const struct log_preamble *c, int32_t tid)
{
	const uint32_t at = table_get(&c->name_by_tid, (uint32_t)tid);

	return at != TABLE_NONE ? c->names[at]->u.task.name : NULL;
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
	const struct pmc_record_task *task = &record->u.task;

	switch (record->type) {
	case PMC_RECORD_START:
		log_preamble_free(c);
		return record_list_add(&c->declarations, record);
	case PMC_RECORD_EVENT:
		return record_list_add(&c->declarations, record);
	case PMC_RECORD_TRACER:
		return keep_tracer(c, record);
	case PMC_RECORD_FORK:
		return keep_name(c, record,
		    task->name != NULL ? task->name :
					 name_of(c, task->parent_tid));
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
		return keep_name(c, record, task->name);
	case PMC_RECORD_EXIT:
		/* The first thread's name is the process's, and outlasts it. */
		if (record->tid != record->pid)
			forget_name(c, record->tid);
		if (task->flags & PMC_TASK_PROCESS)
			forget_name(c, record->pid);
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
	for (size_t i = 0; i < c->nnames; i++)
		if (next(arg, c->names[i]) < 0)
			return -1;
	return 0;
}

void
log_preamble_prune(struct log_preamble *c)
{
	for (size_t i = c->nnames; i-- > 0;)
		if (c->names[i]->tid > 0 && kill(c->names[i]->tid, 0) != 0 &&
		    errno == ESRCH)
			forget_name(c, c->names[i]->tid);
}

void
log_preamble_free(struct log_preamble *c)
{
	for (size_t i = 0; i < c->nnames; i++)
		free(c->names[i]);
	record_list_free(&c->declarations);
	free(c->names);
	table_free(&c->name_by_tid);
	*c = (struct log_preamble) { 0 };
}
