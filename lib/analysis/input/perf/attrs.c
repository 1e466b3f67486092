#include "analysis/input/perf/attrs.h"

#include <inttypes.h>
#include <libpmc/event.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "base/array.h"

/* Positions among the bit fields of struct perf_event_attr. */
enum {
	BIT_INHERIT = 1,
	BIT_EXCLUDE_USER = 4,
	BIT_EXCLUDE_KERNEL = 5,
	BIT_FREQ = 10,
	BIT_PRECISE = 15,
	BIT_SAMPLE_ID_ALL = 18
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
	attr.sample_type = cursor_u64(&c);
	attr.read_format = cursor_u64(&c);
	bits = cursor_u64(&c);
	cursor_skip(&c, 3 * sizeof(uint64_t)); /* wakeup_events to config2 */
	attr.branch_type = cursor_u64(&c);
	attr.regs_mask = cursor_u64(&c);
	cursor_skip(&c, 2 * sizeof(uint64_t) + sizeof(uint32_t));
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
	attr.sample_id_all = bit_field(bits, c.swap, BIT_SAMPLE_ID_ALL, 1);
	return attr;
}

int
attrs_add(struct attrs *a, struct cursor attr, struct cursor ids,
    const char *input_name)
{
	if (a->count == PERFDATA_EVENTS_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s has more than %d events, the limit", input_name,
		    PERFDATA_EVENTS_MAX);
	if (a->nids + cursor_left(&ids) / sizeof(uint64_t) > PERFDATA_IDS_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s has more than %d event ids, the limit", input_name,
		    PERFDATA_IDS_MAX);
	if (!ARRAY_RESERVE(a->items, a->capacity, a->count + 1))
		return failure_no_memory();
	a->items[a->count++] = parse_attr(attr);
	for (; cursor_left(&ids) >= sizeof(uint64_t); a->nids++)
		if (!table_set(
			&a->by_id, cursor_u64(&ids), (uint32_t)a->count - 1))
			return failure_no_memory();
	return 0;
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

static size_t
size_of_fields(uint64_t fields)
{
	size_t size = 0;

	for (; fields != 0; fields &= fields - 1)
		size += sizeof(uint64_t);
	return size;
}

/* perf makes sure that the id is in the same place for every event. */
static uint32_t
event_of(const struct attrs *a, const struct raw_record *raw)
{
	const uint64_t type = a->items[0].sample_type;
	const bool fixed = (type & PERF_SAMPLE_IDENTIFIER) != 0;
	struct cursor c = raw->body;

	if (a->count == 1 || (!fixed && (type & PERF_SAMPLE_ID) == 0))
		return 0;
	if (raw->type != PERF_RECORD_SAMPLE)
		cursor_skip(&c,
		    cursor_left(&c) - sizeof(uint64_t) -
			size_of_fields(fixed ? 0 :
					       type &
				    (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
	else if (!fixed)
		cursor_skip(&c,
		    size_of_fields(type &
			(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			    PERF_SAMPLE_ADDR)));
	return table_get(&a->by_id, cursor_u64(&c));
}

/* The fields that samples and other records share, in the order of both. */
static inline void
read_stamp(struct cursor *c, uint64_t type, struct stamp *stamp)
{
	if ((type & PERF_SAMPLE_TID) != 0) {
		stamp->pid = (int32_t)cursor_u32(c);
		stamp->tid = (int32_t)cursor_u32(c);
	}
	if ((type & PERF_SAMPLE_TIME) != 0)
		stamp->time_ns = cursor_u64(c);
	cursor_skip(c,
	    size_of_fields(type &
		(PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if ((type & PERF_SAMPLE_CPU) != 0) {
		stamp->cpu = (int32_t)cursor_u32(c);
		cursor_skip(c, sizeof(uint32_t));
	}
}

struct stamp
attrs_stamp(const struct attrs *a, struct raw_record *raw)
{
	const uint64_t in_trailer = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
	    PERF_SAMPLE_IDENTIFIER;
	struct stamp stamp = {
		.pid = -1, .tid = -1, .cpu = -1, .event = event_of(a, raw)
	};
	/* What perf makes up itself has id 0, and the first event's layout. */
	const struct attr *attr =
	    &a->items[stamp.event < a->count ? stamp.event : 0];
	struct cursor *c = &raw->body, trailer;

	if (raw->type == PERF_RECORD_SAMPLE) {
		cursor_skip(c,
		    size_of_fields(attr->sample_type & PERF_SAMPLE_IDENTIFIER));
		if ((attr->sample_type & PERF_SAMPLE_IP) != 0)
			stamp.ip = cursor_u64(c);
		read_stamp(c, attr->sample_type, &stamp);
	} else if (attr->sample_id_all) {
		trailer = *c;
		*c = cursor_part(&trailer,
		    cursor_left(c) -
			size_of_fields(attr->sample_type & in_trailer));
		read_stamp(&trailer, attr->sample_type & in_trailer, &stamp);
	}
	return stamp;
}

uint64_t
attrs_time(const struct attrs *a, const struct raw_record *raw)
{
	struct raw_record copy;
	struct cursor c;
	uint32_t event;
	uint64_t type;

	if (raw->type != PERF_RECORD_SAMPLE) {
		copy = *raw;
		return attrs_stamp(a, &copy).time_ns;
	}
	event = event_of(a, raw);
	type = a->items[event < a->count ? event : 0].sample_type;
	c = raw_record_at(raw->body.base, raw->body.swap).body;
	cursor_skip(&c,
	    size_of_fields(type &
		(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)));
	return (type & PERF_SAMPLE_TIME) != 0 ? cursor_u64(&c) : 0;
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
