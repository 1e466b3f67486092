#include "analysis/profile/log_filter.h"

#include "analysis/machine/unwind.h"
#include "analysis/profile/threads.h"
#include "analysis/record/used_code.h"
#include "analysis/util/failure.h"
#include "base/record.h"
#include "base/record_schema.h"

struct log_filter {
	pmc_record_fn *next;
	void *arg;
	struct machine *machine;
	struct used_code used;

	/* A kept thread needs its process's records, whichever thread's. */
	struct filter by_process, by_all;
	struct threads processes, threads;
	struct table kept_events; /* a set of keys */
	struct table switched;    /* the tids that have had a SWITCH kept */

	uint64_t now_ns;
	bool timed; /* the current recording has had a record with a time */
	bool ended; /* it has had its END, which is sent last */
	bool has_trace, no_arguments;
	uint64_t chain[UNWIND_DEPTH_MAX];
};

struct log_filter *
log_filter_create(
    const struct profile_filter *wanted, pmc_record_fn *next, void *arg)
{
	const struct profile_filter process = { .process = wanted->process };
	struct log_filter *f = calloc(1, sizeof(*f));

	if (f == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	f->no_arguments = wanted->no_arguments;
	f->next = next;
	f->arg = arg;
	used_code_init(&f->used, next, arg);
	threads_init(&f->processes);
	threads_init(&f->threads);
	if (filter_init(&f->by_process, &process) == 0 &&
	    filter_init(&f->by_all, wanted) == 0)
		return f;
	log_filter_free(f);
	return NULL;
}

static int
send_notice(struct log_filter *f, const char *text)
{
	struct pmc_record record = record_blank(PMC_RECORD_NOTICE, f->now_ns);

	record.u.text.text = text;
	return f->next(f->arg, &record);
}

/*
 * Times count from a recording's first record that has one. If that is no
 * START, it may be left out, so a record that says nothing takes its place.
 */
static int
follow_time(struct log_filter *f, const struct pmc_record *record)
{
	struct pmc_record none = record_blank(PMC_RECORD_LOST, record->time_ns);
	const bool first = !f->timed && record->time_ns != 0;

	f->now_ns = max_u64(f->now_ns, record->time_ns);
	f->timed |= first;
	return first && record->type != PMC_RECORD_START ?
	    f->next(f->arg, &none) :
	    0;
}

static int
end_recording(struct log_filter *f)
{
	const struct pmc_record end = record_blank(PMC_RECORD_END, f->now_ns);

	if (used_code_flush(&f->used, f->now_ns) < 0 ||
	    (f->ended && f->next(f->arg, &end) < 0))
		return -1;
	table_free(&f->kept_events);
	table_free(&f->switched);
	f->now_ns = 0;
	f->timed = f->ended = false;
	return 0;
}

/* Returns 1 if the filter keeps the task as it is now named, 0 or -1. */
static int
keeps_task(struct threads *threads, const struct filter *filter, int32_t pid,
    int32_t tid)
{
	uint32_t at;

	if (pid < 0)
		return 1;
	at = threads_find(threads, filter, pid, tid);
	return at == PROFILE_NONE ? -1 : at != THREAD_FILTERED;
}

static int
keeps_process(struct log_filter *f, const struct pmc_record *record)
{
	return keeps_task(
	    &f->processes, &f->by_process, record->pid, record->pid);
}

/* A record that renames a process is kept if either name is wanted. */
static int
add_task_record(struct log_filter *f, const struct pmc_record *record)
{
	const int before = keeps_process(f, record);
	struct pmc_record named = *record;
	int after;

	if (record->type == PMC_RECORD_START && f->no_arguments)
		named.u.start.command = NULL;
	/* Its parent, whose name it has, may be left out. */
	if (record->type == PMC_RECORD_FORK)
		named.u.task.name = pmci_task_name(&f->threads.tasks, record);
	if (before < 0 || threads_apply(&f->processes, record) < 0 ||
	    threads_apply(&f->threads, record) < 0 ||
	    (after = keeps_process(f, record)) < 0)
		return -1;
	return after || (before && record->type != PMC_RECORD_FORK) ?
	    f->next(f->arg, &named) :
	    0;
}

static int
add_arguments(struct log_filter *f, const struct pmc_record *record)
{
	const int kept = f->no_arguments ? 0 : keeps_process(f, record);

	return kept > 0 ? f->next(f->arg, record) : kept;
}

static int
add_event(struct log_filter *f, const struct pmc_record *record)
{
	table_remove(&f->kept_events, record->event);
	if (!filter_keeps_event(&f->by_all, record->u.event.name))
		return 0;
	return table_add(&f->kept_events, record->event, 0) ?
	    f->next(f->arg, record) :
	    failure_no_memory();
}

static int
send_with_stack(struct log_filter *f, const struct pmc_record *record)
{
	struct pmc_record unwound = *record;

	unwind_sample(f->machine, &unwound, f->chain);
	if (used_code_add_stack(&f->used, f->machine, &unwound) < 0)
		return -1;
	return f->next(f->arg, &unwound);
}

/*
 * A state or region that reaches into the range may begin or end outside it,
 * and a reader would take one whose end is left out to go on.
 */
static bool
changes_state(uint32_t type)
{
	return type == PMC_RECORD_SWITCH || type == PMC_RECORD_WAKEUP ||
	    type == PMC_RECORD_REGION;
}

static int
send_wakeup(
    struct log_filter *f, const struct pmc_record *record, bool in_range)
{
	struct pmc_record bare = *record;

	if (in_range)
		return send_with_stack(f, record);
	bare.u.sample =
	    (struct pmc_record_sample) { .woken = record->u.sample.woken };
	return f->next(f->arg, &bare);
}

/* Something that a thread did. A wakeup is kept for either of its threads. */
static int
add_activity(struct log_filter *f, const struct builder *builder,
    const struct pmc_record *record)
{
	const bool in_range = builder_in_range(builder, record);
	int kept;

	if ((!in_range && !changes_state(record->type)) ||
	    (record->type == PMC_RECORD_COUNT &&
		table_get(&f->kept_events, record->event) == TABLE_NONE))
		return 0;
	kept = keeps_task(&f->threads, &f->by_all, record->pid, record->tid);
	if (kept < 0)
		return -1;
	if (record->type == PMC_RECORD_WAKEUP &&
	    (kept ||
		table_get(&f->switched, (uint32_t)record->u.sample.woken) !=
		    TABLE_NONE))
		return send_wakeup(f, record, in_range);
	if (kept && record->type == PMC_RECORD_SWITCH &&
	    !table_set(&f->switched, (uint32_t)record->tid, 0))
		return failure_no_memory();
	return kept ? f->next(f->arg, record) : 0;
}

int
log_filter_add_record(struct log_filter *f, struct builder *builder,
    const struct pmc_record *record)
{
	f->machine = builder_machine(builder);
	/* No log can hold it. */
	if (pmci_record_schema(record->type) == NULL)
		return 0;
	if ((record->type == PMC_RECORD_START && end_recording(f) < 0) ||
	    follow_time(f, record) < 0 ||
	    used_code_follow(&f->used, record) < 0)
		return -1;
	switch (record->type) {
	case PMC_RECORD_START:
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
	case PMC_RECORD_EXIT:
	case PMC_RECORD_ATTACH:
	case PMC_RECORD_DETACH:
		return add_task_record(f, record);
	case PMC_RECORD_ARGUMENTS:
		return add_arguments(f, record);
	case PMC_RECORD_EVENT:
		return add_event(f, record);
	case PMC_RECORD_END:
		f->ended = true;
		return 0;
	case PMC_RECORD_TRACER:
	case PMC_RECORD_AUX:
		f->has_trace = true;
		return 0;
	case PMC_RECORD_MAP:
	case PMC_RECORD_DATA_MAP:
	case PMC_RECORD_UNMAP:
	case PMC_RECORD_SYMBOL:
	case PMC_RECORD_LINE:
	case PMC_RECORD_NOTICE:
		return 0;
	case PMC_RECORD_TIMES:
	case PMC_RECORD_LOST:
		return f->next(f->arg, record);
	default:
		return add_activity(f, builder, record);
	}
}

int
log_filter_add_sample(struct log_filter *f, const struct builder_sample *sample)
{
	/* A wait that is partly in the range is kept whole. */
	return follow_time(f, sample->record) < 0 ?
	    -1 :
	    send_with_stack(f, sample->record);
}

int
log_filter_finish(
    struct log_filter *f, const struct profile *profile, const char *summary)
{
	for (size_t i = 0; i < profile->nnotices; i++)
		if (send_notice(f, profile->notices[i]) < 0)
			return -1;
	if (f->has_trace &&
	    send_notice(f,
		"the trace's packets were left out; whatever could be decoded is kept as samples") <
		0)
		return -1;
	return send_notice(f, summary) < 0 ? -1 : end_recording(f);
}

void
log_filter_free(struct log_filter *f)
{
	if (f == NULL)
		return;
	used_code_free(&f->used);
	filter_free(&f->by_process);
	filter_free(&f->by_all);
	threads_free(&f->processes);
	threads_free(&f->threads);
	table_free(&f->kept_events);
	table_free(&f->switched);
	free(f);
}
