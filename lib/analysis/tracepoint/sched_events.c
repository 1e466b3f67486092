#include "analysis/tracepoint/sched_events.h"

#include <linux/futex.h>
#include <strings.h>

#include "analysis/tracepoint/format.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/macros.h"
#include "base/record.h"
#include "base/task_table.h"

/* Some kernels report a wakeup to the woken thread's event as well. */
#define DUPLICATE_WAKEUP_NS (100 * NS_PER_US)

enum {
	/* In common_flags: a hard interrupt, a soft one, an NMI. */
	FLAGS_IN_INTERRUPT = 0x08 | 0x10 | 0x40,
	/* In prev_state. A preempted thread has none, or only a higher bit. */
	STATES_ASLEEP = 0xff,
	FUTEX_OP_LOCK_PI2 = 13,
	FIELDS_MAX = 3
};

enum sched_kind {
	CONTEXT_SWITCH,
	SWITCH,
	WAKING,
	WAKEUP,
	FUTEX_ENTER,
	FUTEX_EXIT
};

static const struct sched_source {
	const char *name;
	enum sched_kind kind;
	const char *fields[FIELDS_MAX];
} sources[] = {
	{ "context-switches", CONTEXT_SWITCH, { NULL } },
	{ "cs", CONTEXT_SWITCH, { NULL } },
	{ "sched:sched_switch", SWITCH,
	    { "prev_pid", "prev_state", "next_pid" } },
	{ "sched:sched_waking", WAKING, { "pid" } },
	{ "sched:sched_wakeup", WAKEUP, { "pid" } },
	{ "syscalls:sys_enter_futex", FUTEX_ENTER, { "uaddr", "op" } },
	{ "syscalls:sys_exit_futex", FUTEX_EXIT, { NULL } },
};

struct sched_event {
	const struct sched_source *source;
	struct tracepoint_format *format;
	const struct tracepoint_field *fields[FIELDS_MAX];
	bool big_endian;
};

struct sched_thread {
	struct task_entry entry;
	uint64_t futex;    /* that its current system call waits on, or 0 */
	uint64_t woken_ns; /* 0 if it has been switched since */
	int32_t waker;
	uint32_t waking_event;
};

struct sched_events {
	struct sched_event *events;
	size_t nevents, capacity;
	struct table by_key;
	unsigned kinds; /* a bit for each that is declared */
	struct task_table threads;
	/* Fields hold the first pid namespace's ids; records, the recorder's.
	 */
	struct table local_ids;
	bool has_switch_records;
	int32_t last_left; /* by a tracepoint's word */
};

struct sched_events *
sched_events_create(void)
{
	struct sched_events *const s = calloc(1, sizeof(*s));

	if (s != NULL)
		s->threads = TASK_TABLE_OF(struct sched_thread, NULL);
	return s;
}

static void
reset(struct sched_events *s)
{
	for (size_t i = 0; i < s->nevents; i++)
		tracepoint_format_free(s->events[i].format);
	free(s->events);
	table_free(&s->by_key);
	table_free(&s->local_ids);
	pmci_task_clear(&s->threads);
	*s = (struct sched_events) { .threads = s->threads };
}

void
sched_events_free(struct sched_events *s)
{
	if (s != NULL)
		reset(s);
	free(s);
}

bool
sched_events_knows(const struct sched_events *s, int32_t tid)
{
	return task_table_find(&s->threads, tid) != NULL;
}

void
sample_drop_user_stack(struct pmc_record_sample *sample)
{
	sample->depth = sample->kernel_depth =
	    sample->kernel_depth <= sample->depth ? sample->kernel_depth : 0;
	sample->regs = NULL;
	sample->stack = NULL;
	sample->regs_mask = sample->stack_size = sample->stack_limit = 0;
}

static const struct sched_source *
source_named(const char *name)
{
	for (size_t i = 0; name != NULL && i < nitems(sources); i++) {
		const size_t length = strlen(sources[i].name);

		if (strncasecmp(name, sources[i].name, length) == 0 &&
		    strchr(":,/", name[length]) != NULL)
			return &sources[i];
	}
	return NULL;
}

static int
declare(struct sched_events *s, const struct pmc_record *record)
{
	struct sched_event event = { .source =
					 source_named(record->u.event.name),
		.big_endian = (record->u.event.flags &
				  PMC_DECLARED_RAW_BIG_ENDIAN) != 0 };

	table_remove(&s->by_key, record->event);
	if (event.source == NULL)
		return 0;
	if (!ARRAY_RESERVE(s->events, s->capacity, s->nevents + 1))
		return failure_no_memory();
	if (tracepoint_format_parse(&record->u.event, &event.format) < 0)
		return -1;
	for (size_t i = 0; i < FIELDS_MAX && event.source->fields[i]; i++)
		event.fields[i] = tracepoint_field_find(
		    event.format, event.source->fields[i]);
	s->kinds |= 1u << event.source->kind;
	s->events[s->nevents] = event;
	return table_set(&s->by_key, record->event, (uint32_t)s->nevents++) ?
	    0 :
	    failure_no_memory();
}

/* Every tracepoint's data begins with the same fields. 0 if it is too short. */
static uint64_t
common_field(const struct sched_event *event, const struct pmc_record *record,
    uint32_t offset, uint32_t size)
{
	const struct tracepoint_field field = { .offset = offset,
		.size = size,
		.item_size = size,
		.big_endian = event->big_endian };
	uint64_t value = 0;

	(void)tracepoint_field_number(&field, &record->u.sample, &value);
	return value;
}

static bool
learn_local_id(struct sched_events *s, const struct sched_event *event,
    const struct pmc_record *record)
{
	const uint64_t common_pid = common_field(event, record, 4, 4);

	return record->tid <= 0 || common_pid == 0 ||
	    (common_pid == (uint64_t)record->tid && s->local_ids.count == 0) ||
	    table_set(&s->local_ids, common_pid, (uint32_t)record->tid);
}

/* The thread that a field names, or -1. */
static int32_t
local_id(const struct sched_events *s, uint64_t id)
{
	if (s->local_ids.count > 0)
		id = table_get(&s->local_ids, id);
	return id <= INT32_MAX ? (int32_t)id : -1;
}

static int
add_switch(struct sched_events *s, const struct pmc_record *record,
    struct sched_result *result)
{
	struct pmc_record *const copy = &result->records[result->count];
	struct sched_thread *thread;

	if (record->tid <= 0)
		return 0;
	if ((thread = pmci_task_add(&s->threads, record->tid)) == NULL)
		return failure_no_memory();
	thread->woken_ns = 0;
	*copy = *record;
	if (copy->u.switched.flags == PMC_SWITCH_OUT && thread->futex != 0)
		copy->u.switched.futex = thread->futex;
	result->count++;
	return 0;
}

/* The tracepoint stands in for these records only until the first comes. */
static int
take_switch_record(struct sched_events *s, const struct pmc_record *record,
    struct sched_result *result)
{
	const bool repeated = !s->has_switch_records &&
	    record->tid == s->last_left &&
	    (record->u.switched.flags & PMC_SWITCH_OUT) != 0;

	s->has_switch_records = true;
	return repeated ? 0 : add_switch(s, record, result);
}

static int
take_switch_sample(struct sched_events *s, const struct pmc_record *sample,
    const uint64_t fields[FIELDS_MAX], struct sched_result *result)
{
	struct pmc_record record =
	    record_blank(PMC_RECORD_SWITCH, sample->time_ns);

	if (s->has_switch_records)
		return 0;
	record.cpu = sample->cpu;
	record.tid = s->last_left = local_id(s, fields[0]);
	record.pid = record.tid == sample->tid ? sample->pid : -1;
	record.u.switched.flags = PMC_SWITCH_OUT |
	    ((fields[1] & STATES_ASLEEP) == 0 ? PMC_SWITCH_PREEMPTED : 0);
	if (add_switch(s, &record, result) < 0)
		return -1;
	record.pid = -1;
	record.tid = local_id(s, fields[2]);
	record.u.switched.flags = 0;
	return add_switch(s, &record, result);
}

static void
take_wakeup(struct sched_events *s, const struct sched_event *event,
    const struct pmc_record *sample, int32_t woken, struct sched_result *result)
{
	struct sched_thread *const thread = task_table_find(&s->threads, woken);
	struct pmc_record *const wakeup = &result->records[0];
	struct pmc_record_sample *const body = &wakeup->u.sample;

	if (thread == NULL ||
	    (thread->woken_ns != 0 && thread->waker == sample->tid &&
		thread->waking_event == sample->event &&
		sample->time_ns - thread->woken_ns < DUPLICATE_WAKEUP_NS))
		return;
	thread->woken_ns = sample->time_ns;
	thread->waker = sample->tid;
	thread->waking_event = sample->event;
	result->count = 1;
	*wakeup = *sample;
	wakeup->type = PMC_RECORD_WAKEUP;
	wakeup->event = PMC_RECORD_NO_EVENT;
	body->woken = woken;
	body->raw = NULL;
	body->raw_size = 0;
	if ((common_field(event, sample, 2, 1) & FLAGS_IN_INTERRUPT) == 0)
		return;
	sample_drop_user_stack(body);
	if (event->source->kind == WAKING) {
		body->flags |= PMC_SAMPLE_INTERRUPT;
		return;
	}
	/* sched_wakeup may be in the interrupt that another CPU's waker sent.
	 */
	wakeup->pid = wakeup->tid = -1;
	body->depth = body->kernel_depth = 0;
}

static bool
futex_op_waits(uint64_t op)
{
	const int command = (int)(op & INT32_MAX) & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
	    command == FUTEX_LOCK_PI || command == FUTEX_OP_LOCK_PI2 ||
	    command == FUTEX_WAIT_REQUEUE_PI;
}

/* Without the calls' ends, a later wait might be taken for the futex's. */
static void
set_futex(struct sched_events *s, int32_t tid, uint64_t address)
{
	struct sched_thread *const thread = task_table_find(&s->threads, tid);

	if (thread != NULL && (s->kinds & 1u << FUTEX_EXIT) != 0)
		thread->futex = address;
}

static int
take_sample(struct sched_events *s, const struct pmc_record *record,
    struct sched_result *result)
{
	const uint32_t at = table_get(&s->by_key, record->event);
	uint64_t fields[FIELDS_MAX] = { 0 };
	const struct sched_event *event;
	enum sched_kind kind;

	if (at == TABLE_NONE)
		return 0;
	event = &s->events[at];
	kind = event->source->kind;
	result->leaving =
	    record->tid > 0 && (kind == CONTEXT_SWITCH || kind == SWITCH);
	for (size_t i = 0; i < FIELDS_MAX && event->source->fields[i]; i++)
		if (!tracepoint_field_number(
			event->fields[i], &record->u.sample, &fields[i]))
			return 0;
	if (!learn_local_id(s, event, record))
		return failure_no_memory();
	if (kind == SWITCH)
		return take_switch_sample(s, record, fields, result);
	if (kind == WAKING ||
	    (kind == WAKEUP && (s->kinds & 1u << WAKING) == 0))
		take_wakeup(s, event, record, local_id(s, fields[0]), result);
	else if (kind == FUTEX_ENTER)
		set_futex(
		    s, record->tid, futex_op_waits(fields[1]) ? fields[0] : 0);
	else if (kind == FUTEX_EXIT)
		set_futex(s, record->tid, 0);
	return 0;
}

/* The end of any futex call may have been among the records that were lost. */
static void
forget_futexes(struct sched_events *s)
{
	for (size_t i = 0; i < s->threads.count; i++)
		((struct sched_thread *)task_table_at(&s->threads, i))->futex =
		    0;
}

int
sched_events_apply(struct sched_events *s, const struct pmc_record *record,
    struct sched_result *result)
{
	result->leaving = false;
	result->count = 0;
	switch (record->type) {
	case PMC_RECORD_SAMPLE:
		return take_sample(s, record, result);
	case PMC_RECORD_SWITCH:
		return take_switch_record(s, record, result);
	case PMC_RECORD_EVENT:
		return declare(s, record);
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
		return record->tid <= 0 ||
			pmci_task_add(&s->threads, record->tid) != NULL ?
		    0 :
		    failure_no_memory();
	case PMC_RECORD_EXIT:
		pmci_task_remove(&s->threads, record->tid);
		return 0;
	case PMC_RECORD_LOST:
		if (record->u.lost.kind == PMC_LOSS_RECORDS)
			forget_futexes(s);
		return 0;
	case PMC_RECORD_START:
		reset(s);
		return 0;
	default:
		return 0;
	}
}
