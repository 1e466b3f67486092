#include "analysis/image/context.h"

#include <errno.h>
#include <signal.h>

#include "analysis/util/failure.h"
#include "base/array.h"

enum { STRINGS_MAX = 3 };

static size_t
strings_of(struct pmc_record *r, const char **strings[STRINGS_MAX])
{
	switch (r->type) {
	case PMC_RECORD_START:
		strings[0] = &r->u.start.cpuid;
		strings[1] = &r->u.start.host;
		strings[2] = &r->u.start.command;
		return 3;
	case PMC_RECORD_EVENT:
		strings[0] = &r->u.event.name;
		strings[1] = &r->u.event.unit;
		return 2;
	case PMC_RECORD_TRACER:
		strings[0] = &r->u.text.text;
		return 1;
	default:
		strings[0] = &r->u.task.name;
		strings[1] = &r->u.task.path;
		return 2;
	}
}

/* One allocation, with the strings behind the record. */
static struct pmc_record *
copy_record(struct pmc_record record)
{
	const char **strings[STRINGS_MAX];
	const size_t count = strings_of(&record, strings);
	size_t size = sizeof(record);
	struct pmc_record *copy;
	char *at;

	for (size_t i = 0; i < count; i++)
		size += *strings[i] != NULL ? strlen(*strings[i]) + 1 : 0;
	if ((copy = malloc(size)) == NULL)
		return NULL;
	at = (char *)(copy + 1);
	for (size_t i = 0; i < count; i++)
		if (*strings[i] != NULL) {
			const size_t length = strlen(*strings[i]) + 1;

			*strings[i] = memcpy(at, *strings[i], length);
			at += length;
		}
	*copy = record;
	return copy;
}

static void
forget_name(struct context *c, int32_t tid)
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
keep_name(struct context *c, const struct pmc_record *record, const char *name)
{
	struct pmc_record named = *record, *copy;

	if (name == NULL)
		return 0;
	named.type = PMC_RECORD_NAME;
	named.u.task = (struct pmc_record_task) { .name = name };
	copy = copy_record(named);
	forget_name(c, record->tid);
	if (copy == NULL ||
	    !ARRAY_RESERVE(c->names, c->name_capacity, c->nnames + 1) ||
	    !table_add(
		&c->name_by_tid, (uint32_t)record->tid, (uint32_t)c->nnames)) {
		free(copy);
		return fail_no_memory();
	}
	c->names[c->nnames++] = copy;
	return 0;
}

static const char *
name_of(const struct context *c, int32_t tid)
{
	const uint32_t at = table_get(&c->name_by_tid, (uint32_t)tid);

	return at != TABLE_NONE ? c->names[at]->u.task.name : NULL;
}

static int
keep_declaration(struct context *c, const struct pmc_record *record)
{
	if (!ARRAY_RESERVE(c->declarations, c->declaration_capacity,
		c->ndeclarations + 1) ||
	    (c->declarations[c->ndeclarations] = copy_record(*record)) == NULL)
		return fail_no_memory();
	c->ndeclarations++;
	return 0;
}

int
context_apply(struct context *c, const struct pmc_record *record)
{
	const struct pmc_record_task *task = &record->u.task;

	switch (record->type) {
	case PMC_RECORD_START:
		context_free(c);
		return keep_declaration(c, record);
	case PMC_RECORD_EVENT:
	case PMC_RECORD_TRACER:
		return keep_declaration(c, record);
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
context_replay(const struct context *c, pmc_record_fn *next, void *arg)
{
	for (size_t i = 0; i < c->ndeclarations; i++)
		if (next(arg, c->declarations[i]) < 0)
			return -1;
	for (size_t i = 0; i < c->nnames; i++)
		if (next(arg, c->names[i]) < 0)
			return -1;
	return 0;
}

void
context_prune(struct context *c)
{
	for (size_t i = c->nnames; i-- > 0;)
		if (c->names[i]->tid > 0 && kill(c->names[i]->tid, 0) != 0 &&
		    errno == ESRCH)
			forget_name(c, c->names[i]->tid);
}

void
context_free(struct context *c)
{
	for (size_t i = 0; i < c->ndeclarations; i++)
		free(c->declarations[i]);
	for (size_t i = 0; i < c->nnames; i++)
		free(c->names[i]);
	free(c->declarations);
	free(c->names);
	table_free(&c->name_by_tid);
	*c = (struct context) { 0 };
}
