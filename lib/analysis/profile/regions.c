#include "analysis/profile/regions.h"

#include <libpmc/region.h>

#include "base/array.h"
#include "base/macros.h"

enum { NAME_BYTES_MAX = 16 << 20, NAMES_LISTED = 10 };

struct region_thread {
	struct task_entry entry;
	struct region_visit *open; /* outermost first */
	size_t depth, capacity;
	uint32_t in_wanted; /* how many of those are the wanted one */
	uint64_t too_deep;  /* visits within the deepest that is kept */
};

static void
release_thread(void *entry)
{
	free(((struct region_thread *)entry)->open);
}

void
regions_init(
    struct regions *r, const char *wanted, region_visit_fn *ended, void *arg)
{
	*r = (struct regions) { .wanted = wanted,
		.ended = ended,
		.arg = arg,
		.threads =
		    TASK_TABLE_OF(struct region_thread, release_thread) };
}

static bool
is_wanted(const struct regions *r, const char *name)
{
	return r->wanted != NULL && strcmp(name, r->wanted) == 0;
}

static bool
begin(struct regions *r, const struct pmc_record *record)
{
	struct region_thread *const thread =
	    pmci_task_add(&r->threads, record->tid);
	const char *name = record->u.region.name;

	if (thread == NULL)
		return false;
	if (thread->depth == PMC_REGION_DEPTH_MAX) {
		thread->too_deep++;
		r->unpaired++;
		return true;
	}
	if (name == NULL ||
	    (r->names.bytes > NAME_BYTES_MAX && !is_wanted(r, name)))
		name = "[unnamed]";
	if ((name = pmci_strings_intern(&r->names, name)) == NULL ||
	    !ARRAY_RESERVE(thread->open, thread->capacity, thread->depth + 1))
		return false;
	thread->open[thread->depth] = (struct region_visit) { .name = name,
		.begin_ns = record->time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.depth = (uint32_t)thread->depth };
	thread->depth++;
	thread->in_wanted += is_wanted(r, name);
	r->saw_wanted |= thread->in_wanted > 0;
	return true;
}

static bool
leave_until(struct regions *r, struct region_thread *thread, size_t depth,
    uint64_t time_ns)
{
	while (thread->depth > depth) {
		struct region_visit *const visit =
		    &thread->open[--thread->depth];

		visit->end_ns = max_u64(time_ns, visit->begin_ns);
		thread->in_wanted -= is_wanted(r, visit->name);
		if (r->ended != NULL && !r->ended(r->arg, visit))
			return false;
	}
	return true;
}

/* An end that names an outer region also ends those whose ends were lost. */
static bool
end(struct regions *r, const struct pmc_record *record)
{
	struct region_thread *const thread =
	    task_table_find(&r->threads, record->tid);
	const char *const name = record->u.region.name;
	size_t depth = thread != NULL ? thread->depth : 0;

	if (depth > 0 && thread->too_deep > 0) {
		thread->too_deep--;
		return true;
	}
	while (depth > 0 && name != NULL &&
	    strcmp(thread->open[depth - 1].name, name) != 0)
		depth--;
	r->unpaired += depth > 0 ? thread->depth - depth : 1;
	return depth == 0 || leave_until(r, thread, depth - 1, record->time_ns);
}

bool
regions_apply(struct regions *r, const struct pmc_record *record)
{
	struct region_thread *thread;
	bool ok;

	if (r->wanted == NULL && r->ended == NULL)
		return true;
	if (record->type == PMC_RECORD_REGION && record->tid > 0)
		return (record->u.region.flags & PMC_REGION_RECORD_END) != 0 ?
		    end(r, record) :
		    begin(r, record);
	if ((record->type != PMC_RECORD_EXIT &&
		record->type != PMC_RECORD_EXEC) ||
	    (thread = task_table_find(&r->threads, record->tid)) == NULL)
		return true;
	ok = leave_until(r, thread, 0, record->time_ns);
	pmci_task_remove(&r->threads, record->tid);
	return ok;
}

bool
regions_end_recording(struct regions *r, uint64_t time_ns)
{
	for (size_t i = 0; i < r->threads.count; i++)
		if (!leave_until(r, task_table_at(&r->threads, i), 0, time_ns))
			return false;
	pmci_task_clear(&r->threads);
	return true;
}

bool
regions_keep_thread(const struct regions *r, int32_t tid)
{
	const struct region_thread *thread;

	return r->wanted == NULL ||
	    ((thread = task_table_find(&r->threads, tid)) != NULL &&
		thread->in_wanted > 0);
}

char *
regions_describe_missing(const struct regions *r)
{
	char *text = NULL;
	size_t size;
	FILE *const out = open_memstream(&text, &size);

	if (out == NULL)
		return NULL;
	(void)fprintf(out, "no region is called \"%s\"; the recording has%s",
	    r->wanted, r->names.count == 0 ? " none" : "");
	for (size_t i = 0; i < min_u64(r->names.count, NAMES_LISTED); i++)
		(void)fprintf(
		    out, "%s \"%.100s\"", i > 0 ? "," : "", r->names.items[i]);
	if (r->names.count > NAMES_LISTED)
		(void)fprintf(
		    out, " and %zu more", r->names.count - NAMES_LISTED);
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}

void
regions_free(struct regions *r)
{
	pmci_task_clear(&r->threads);
	pmci_strings_free(&r->names);
}
