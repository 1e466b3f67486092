#include "analysis/input/perf/attrs.h"

#include <inttypes.h>
#include <libpmc/event.h>
#include <stdio.h>

#include <time.h>

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

/* Positions among the bit fields of struct perf_event_attr. */
enum {
	BIT_INHERIT = 1,
	BIT_EXCLUDE_USER = 4,
	BIT_EXCLUDE_KERNEL = 5,
	BIT_FREQ = 10,
	BIT_PRECISE = 15,
	BIT_SAMPLE_ID_ALL = 18,
	BIT_USE_CLOCKID = 25
};

/* The default of kernel.perf_event_max_stack. */
enum { DEFAULT_MAX_STACK = 127 };

/* A big-endian compiler fills a word's bit fields from the top. */
static uint32_t
bit_field(uint64_t word, bool swap, unsigned first, unsigned width)
{
	const bool big = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	return (uint32_t)(word >> (big ? 64 - first - width : first)) &
	    ((1u << width) - 1);
}

/* Fields that an older producer lacks read as 0. */
static struct attr
parse_attr(struct cursor c)
{
	struct attr attr = { .type = cursor_u32(&c) };
	uint64_t rate, bits;

	cursor_skip(&c, sizeof(uint32_t)); /* size */
	attr.config = cursor_u64(&c);
	rate = cursor_u64(&c);
	attr.layout.sample_type = cursor_u64(&c);
	attr.layout.read_format = cursor_u64(&c);
	bits = cursor_u64(&c);
	cursor_skip(&c, 3 * sizeof(uint64_t)); /* wakeup_events to config2 */
	attr.layout.branch_sample_type = cursor_u64(&c);
	attr.layout.sample_regs_user = cursor_u64(&c);
	cursor_skip(&c, sizeof(uint32_t)); /* sample_stack_user */
	attr.monotonic = cursor_u32(&c) == CLOCK_MONOTONIC &&
	    bit_field(bits, c.swap, BIT_USE_CLOCKID, 1);
	attr.layout.sample_regs_intr = cursor_u64(&c);
	cursor_skip(&c, sizeof(uint32_t)); /* aux_watermark */
	attr.max_stack = cursor_u16(&c);

	if (attr.max_stack == 0)
		attr.max_stack = DEFAULT_MAX_STACK;
	if (bit_field(bits, c.swap, BIT_FREQ, 1))
		attr.frequency = rate;
	else
		attr.period = rate;
	if (bit_field(bits, c.swap, BIT_EXCLUDE_KERNEL, 1))
		attr.scope = PMC_SCOPE_USER;
	else if (bit_field(bits, c.swap, BIT_EXCLUDE_USER, 1))
		attr.scope = PMC_SCOPE_KERNEL;
	attr.precise = bit_field(bits, c.swap, BIT_PRECISE, 2);
	attr.inherit = bit_field(bits, c.swap, BIT_INHERIT, 1);
	attr.layout.sample_id_all =
	    bit_field(bits, c.swap, BIT_SAMPLE_ID_ALL, 1);
	return attr;
}

/*
 * A record with an unknown id is decoded with the first event's layout. Maps
 * and exits would get wrong times from an event whose sample_id differs.
 */
static int
leave_out(struct attrs *a, const struct perf_layout *layout, uint64_t *excess,
    size_t count, const char *input_name)
{
	const struct perf_layout *const first = &a->items[0].layout;

	if (((layout->sample_type ^ first->sample_type) & SAMPLE_HEAD_FIELDS) !=
		0 ||
	    layout->sample_id_all != first->sample_id_all)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s passes the limit of %d events or %d event ids, with records laid out unlike the first event's; record fewer events",
		    input_name, PERFDATA_EVENTS_MAX, PERFDATA_IDS_MAX);
	*excess += count;
	return 0;
}

int
attrs_add(struct attrs *a, struct cursor bytes, struct cursor ids,
    const char *input_name)
{
	const struct attr attr = parse_attr(bytes);

	if (a->count == PERFDATA_EVENTS_MAX)
		return leave_out(
		    a, &attr.layout, &a->excess_events, 1, input_name);
	if (!ARRAY_RESERVE(a->items, a->capacity, a->count + 1))
		return failure_no_memory();
	a->items[a->count++] = attr;
	for (; cursor_left(&ids) >= sizeof(uint64_t); a->nids++) {
		if (a->nids == PERFDATA_IDS_MAX)
			return leave_out(a, &attr.layout, &a->excess_ids,
			    cursor_left(&ids) / sizeof(uint64_t), input_name);
		if (!table_set(
			&a->by_id, cursor_u64(&ids), (uint32_t)a->count - 1))
			return failure_no_memory();
	}
	return 0;
}

void
attrs_warn_of_limits(struct attrs *a)
{
	limit_warn(&a->excess_events, "events are left out, with their samples",
	    PERFDATA_EVENTS_MAX, "events");
	limit_warn(&a->excess_ids, "event ids are left out, with their samples",
	    PERFDATA_IDS_MAX, "event ids");
}

int
attrs_name(struct attrs *a, uint32_t event, const char *name)
{
	if (event >= a->count || name[0] == '\0')
		return 0;
	free(a->items[event].name);
	a->items[event].name = strdup(name);
	return a->items[event].name != NULL ? 0 : failure_no_memory();
}

void
attrs_free(struct attrs *a)
{
	for (size_t i = 0; i < a->count; i++)
		free(a->items[i].name);
	free(a->items);
	table_free(&a->by_id);
}

/* perf makes sure that the id is in the same place for every event. */
uint32_t
attrs_event_of(const struct attrs *a, const struct perf_record *raw)
{
	const struct perf_layout *const first = &a->items[0].layout;
	size_t offset;

	if (a->count == 1 ||
	    (first->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ==
		0)
		return 0;
	offset = pmci_perf_id_offset(first, raw->type, raw->size);
	return table_get(&a->by_id, perf_record_word(raw, offset));
}

/* Only the kernel's own numbering is the same on every machine. */
static const char *
fixed_name(const struct attr *attr)
{
	static const char *const hardware[] = { "cycles", "instructions",
		"cache-references", "cache-misses", "branches", "branch-misses",
		"bus-cycles", "stalled-cycles-frontend",
		"stalled-cycles-backend", "ref-cycles" };
	static const char *const software[] = { "cpu-clock", "task-clock",
		"page-faults", "context-switches", "cpu-migrations",
		"minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy", "bpf-output", "cgroup-switches" };

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < nitems(hardware))
		return hardware[attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < nitems(software))
		return software[attr->config];
	return NULL;
}

struct pmc_record_event
attr_describe(const struct attr *attr, char buffer[ATTR_NAME_SIZE])
{
	const bool clock = attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	struct pmc_record_event event = {
		.name = attr->name != NULL ? attr->name : fixed_name(attr),
		.unit = clock ? "ns" : "",
		.period = attr->period,
		.frequency = attr->frequency,
		.scope = attr->scope,
		.precise = attr->precise,
	};

	if (event.name == NULL) {
		(void)snprintf(buffer, ATTR_NAME_SIZE,
		    "type=%" PRIu32 ",config=0x%" PRIx64, attr->type,
		    attr->config);
		event.name = buffer;
	}
	return event;
}

bool
attr_is_dummy(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_DUMMY;
}
