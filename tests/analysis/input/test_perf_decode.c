/* The decoder of the kernel's records, as a ring's reader and perf.data's use
 * it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/input/input.h"
#include "base/perf_decode.h"
#include "support/check.h"

enum { PID = 100, TID = 101, EVENT_ID = 7, MAX_STACK = 4, WORDS_MAX = 512 };

#define TASK ((uint64_t)TID << 32 | PID)
#define KERNEL_PC UINT64_C(0xffffffff81000000)
#define ADD(stream, type, misc, ...)                                       \
	add_record(stream, type, misc, (const uint64_t[]) { __VA_ARGS__ }, \
	    sizeof((const uint64_t[]) { __VA_ARGS__ }))
#define SAMPLE_ID(time) TASK, time, EVENT_ID

struct stream {
	uint64_t words[WORDS_MAX];
	size_t size; /* in bytes */
};

/* What the sampler asks of the kernel for call chains. */
static const struct perf_layout live = { .sample_type = PERF_SAMPLE_IDENTIFIER |
	    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	.sample_id_all = true };

static void
add_record(struct stream *s, uint32_t type, uint16_t misc, const void *body,
    size_t size)
{
	const struct perf_event_header header = { type, misc,
		(uint16_t)(sizeof(header) + size) };
	uint8_t *const at = (uint8_t *)s->words + s->size;

	assert_true(s->size + header.size <= sizeof(s->words));
	memcpy(at, &header, sizeof(header));
	memcpy(at + sizeof(header), body, size);
	s->size += header.size;
}

/* Up to seven characters, as one word of a record. */
static uint64_t
text(const char *string)
{
	uint64_t word = 0;

	memcpy(&word, string, strlen(string));
	return word;
}

static int
describe(void *out, const struct pmc_record *r)
{
	const struct pmc_record_sample *const s = &r->u.sample;

	if (r->pid != PID)
		return 0;
	fprintf(out, "%" PRIu64 " %d", r->time_ns, r->tid);
	if (r->type == PMC_RECORD_NAME)
		fprintf(out, " name %s", r->u.task.name);
	if (r->type == PMC_RECORD_MAP)
		fprintf(out, " map %" PRIx64 "+%" PRIx64 " %" PRIu64 " %s",
		    r->u.map.start, r->u.map.length, r->u.map.inode,
		    r->u.map.path);
	if (r->type == PMC_RECORD_SAMPLE) {
		fprintf(out, " weight %" PRIu64 " kernel %u%s", s->weight,
		    s->kernel_depth,
		    (s->flags & PMC_SAMPLE_TRUNCATED) != 0 ? " truncated" : "");
		for (size_t i = 0; i < s->depth; i++)
			fprintf(out, " %" PRIx64, s->chain[i] & 0xffff);
	}
	fputc('\n', out);
	return 0;
}

/* As a ring's reader: the id and time first, then the rest, in place. */
static void
read_as_ring(const struct stream *s, FILE *out)
{
	for (size_t at = 0; at < s->size;) {
		const struct perf_record raw =
		    perf_record_at((const uint8_t *)s->words + at, false);
		struct pmc_record r = { .time_ns = perf_record_word(&raw,
					    pmci_perf_time_offset(
						&live, raw.type, raw.size)) };
		struct perf_decoded d;
		uint64_t chain[WORDS_MAX];

		assert_int_equal(
		    perf_record_word(
			&raw, pmci_perf_id_offset(&live, raw.type, raw.size)),
		    EVENT_ID);
		assert_true(pmci_perf_decode(&live, &raw, &d));
		r.pid = d.pid;
		r.tid = d.tid;
		if (raw.type == PERF_RECORD_COMM) {
			r.type = PMC_RECORD_NAME;
			r.u.task.name = d.u.comm;
		} else if (raw.type == PERF_RECORD_MMAP2) {
			r.type = PMC_RECORD_MAP;
			r.u.map = d.u.map;
		} else {
			r.type = PMC_RECORD_SAMPLE;
			r.u.sample =
			    (struct pmc_record_sample) { .weight =
							     d.u.sample.period,
				    .flags = raw.misc == PERF_RECORD_MISC_USER ?
					PMC_SAMPLE_USER :
					0 };
			pmci_perf_callchain(&live, &d.u.sample, MAX_STACK, true,
			    chain, &r.u.sample);
		}
		describe(out, &r);
		at += raw.size;
	}
}

/* Behind the header and the ATTR record of perf's pipe form. */
static void
read_as_perf_data(const struct stream *s, FILE *out)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_type = live.sample_type,
		.sample_id_all = 1,
		.sample_max_stack = MAX_STACK };
	struct stream head = { .words = { 0, 16 }, .size = 16 };
	const int fd = memfd_create("perf.data", MFD_CLOEXEC);

	memcpy(head.words, "PERFILE2", 8);
	add_record(&head, 64, 0, &attr, sizeof(attr));
	assert_int_equal(write(fd, head.words, head.size), head.size);
	assert_int_equal(write(fd, s->words, s->size), s->size);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_int_equal(
	    input_read(fd, &(struct input_options) { 0 }, describe, out), 0);
	close(fd);
}

static void
one_stream_reads_alike_both_ways(void **state)
{
	void (*const readers[])(const struct stream *, FILE *) = { read_as_ring,
		read_as_perf_data };
	const uint16_t user = PERF_RECORD_MISC_USER,
		       kernel = PERF_RECORD_MISC_KERNEL;
	struct stream s = { .size = 0 };

	ADD(&s, PERF_RECORD_COMM, 0, TASK, text("worker"), SAMPLE_ID(1));
	ADD(&s, PERF_RECORD_MMAP2, user, TASK, 0x1000, 0x2000, 0, 8, 42, 0, 5,
	    text("/a"), SAMPLE_ID(2));
	ADD(&s, PERF_RECORD_SAMPLE, user, EVENT_ID, 0x1010, TASK, 3, 9, 3,
	    PERF_CONTEXT_USER, 0x1018, 0x1100);
	ADD(&s, PERF_RECORD_SAMPLE, user, EVENT_ID, 0x1010, TASK, 4, 9, 4,
	    PERF_CONTEXT_KERNEL, KERNEL_PC, PERF_CONTEXT_USER, 0x1018);
	ADD(&s, PERF_RECORD_SAMPLE, kernel, EVENT_ID, KERNEL_PC + 1, TASK, 5, 9,
	    6, PERF_CONTEXT_KERNEL, KERNEL_PC + 2, KERNEL_PC + 3,
	    PERF_CONTEXT_USER, 0x1018, 0x1100);
	ADD(&s, PERF_RECORD_SAMPLE, kernel, EVENT_ID, KERNEL_PC + 1, TASK, 6, 9,
	    0);
	for (size_t i = 0; i < 2; i++) {
		char got[512] = "";
		FILE *const out = fmemopen(got, sizeof(got), "w");

		readers[i](&s, out);
		fclose(out);
		assert_string_equal(got,
		    "1 101 name worker\n"
		    "2 101 map 1000+2000 42 /a\n"
		    "3 101 weight 9 kernel 0 1010 1100\n"
		    "4 101 weight 9 kernel 0 1010\n"
		    "5 101 weight 9 kernel 2 truncated 1 3 1018 1100\n"
		    "6 101 weight 9 kernel 1 1\n");
	}
}

static void
every_sample_field_is_found(void **state)
{
	const struct perf_layout all = { .sample_type = (1u << 24) - 1,
		.read_format = PERF_FORMAT_GROUP |
		    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
		    PMCI_FORMAT_LOST,
		.branch_sample_type =
		    PMCI_BRANCH_HW_INDEX | PMCI_BRANCH_COUNTERS,
		.sample_regs_user = 5,
		.sample_regs_intr = 8 };
	struct stream s = { .size = 0 };
	struct perf_decoded d;
	const struct perf_sample *const got = &d.u.sample;
	struct perf_record raw;

	/* clang-format off */
	ADD(&s, PERF_RECORD_SAMPLE, 0,
	    EVENT_ID, 11, TASK, 12, 13, EVENT_ID, 14, 3, 15, /* to the period */
	    2, 20, 21, 22, 23, 24, 25, 26,                   /* read */
	    1, 30,                                           /* callchain */
	    text("raw") << 32 | 4,
	    1, 40, 41, 42, 43, 44,                           /* branch stack */
	    PERF_SAMPLE_REGS_ABI_64, 50, 51,
	    16, text("stack"), 0, 8,
	    60, 61, 62, PERF_SAMPLE_REGS_ABI_32, 63, 64, 65, 66, 67,
	    8, text("aux"));
	/* clang-format on */
	raw = perf_record_at((const uint8_t *)s.words, false);
	assert_true(pmci_perf_decode(&all, &raw, &d));

	const uint64_t fields[][2] = { { d.sample_id.id, EVENT_ID },
		{ got->ip, 11 }, { d.pid, PID }, { d.tid, TID },
		{ d.sample_id.time, 12 }, { got->addr, 13 },
		{ d.sample_id.stream_id, 14 }, { d.sample_id.cpu, 3 },
		{ got->period, 15 }, { got->read.nr, 2 },
		{ got->read.time_running, 20 },
		{ perf_read_value(&got->read, 1).value, 24 },
		{ perf_read_value(&got->read, 1).id, 25 },
		{ perf_read_value(&got->read, 1).lost, 26 },
		{ perf_word(got->callchain, 0), 30 }, { got->raw.size, 4 },
		{ got->branch_stack.hw_idx, 40 },
		{ perf_word(got->branch_stack.entries, 1), 42 },
		{ perf_word(got->branch_stack.counters, 0), 44 },
		{ perf_word(got->regs_user.words, 1), 51 },
		{ got->stack_user.size, 16 }, { got->stack_user.dyn_size, 8 },
		{ got->tail.weight, 60 }, { got->tail.data_src, 61 },
		{ got->tail.transaction, 62 },
		{ perf_word(got->tail.regs_intr.words, 0), 63 },
		{ got->tail.phys_addr, 64 }, { got->tail.cgroup, 65 },
		{ got->tail.data_page_size, 66 },
		{ got->tail.code_page_size, 67 } };

	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		assert_int_equal(fields[i][0], fields[i][1]);
	assert_string_equal((const char *)got->raw.data, "raw");
	assert_string_equal((const char *)got->stack_user.data, "stack");
	assert_string_equal((const char *)got->tail.aux.data, "aux");

	/* Cut anywhere, it is refused. */
	while (raw.size > PERF_HEADER_SIZE) {
		raw.body.size = --raw.size;
		assert_false(pmci_perf_decode(&all, &raw, &d));
	}
}

static void
a_lone_counters_times_follow_its_value(void **state)
{
	struct perf_layout layout = live;
	struct stream s = { .size = 0 };
	struct perf_decoded d;
	struct perf_record raw;

	layout.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
	    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	ADD(&s, PERF_RECORD_READ, 0, TASK, 1, 2, 3, 4, SAMPLE_ID(5));
	raw = perf_record_at((const uint8_t *)s.words, false);
	assert_true(pmci_perf_decode(&layout, &raw, &d));
	assert_int_equal(perf_read_value(&d.u.read, 0).value, 1);
	assert_int_equal(d.u.read.time_enabled, 2);
	assert_int_equal(d.u.read.time_running, 3);
	assert_int_equal(perf_read_value(&d.u.read, 0).id, 4);
	while (raw.size > PERF_HEADER_SIZE) {
		raw.body.size = --raw.size;
		assert_false(pmci_perf_decode(&layout, &raw, &d));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_stream_reads_alike_both_ways),
		cmocka_unit_test(every_sample_field_is_found),
		cmocka_unit_test(a_lone_counters_times_follow_its_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
