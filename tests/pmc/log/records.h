/*
 * Records of every type, and a way to compare them. format1.pmclog holds
 * every_record() as the first release wrote it: change neither.
 */
#ifndef TEST_LOG_RECORDS_H
#define TEST_LOG_RECORDS_H

#include <libpmc/log.h>
#include <stdlib.h>
#include <string.h>

#include "base/record.h"
#include "support/check.h"

enum { RECORDS_MAX = 40, LONG_TEXT = 4300, DEEP = 520 };

struct records {
	struct pmc_record at[RECORDS_MAX];
	size_t n;
	uint64_t chain[DEEP];
	char text[LONG_TEXT + 1];
};

static inline struct pmc_record *
add_record(
    struct records *all, enum pmc_record_type type, int tid, uint32_t event)
{
	struct pmc_record *r = &all->at[all->n++];

	*r = record_blank(type, 5000000000 + 1000 * all->n);
	r->pid = tid < 0 ? -1 : 70;
	r->tid = tid;
	r->cpu = (int32_t)(all->n % 3) - 1;
	r->event = event;
	return r;
}

static inline void
add_samples(struct records *all)
{
	const struct pmc_record_sample samples[] = {
		{ 1000000, PMC_SAMPLE_USER | PMC_SAMPLE_WHOLE, 7, all->chain },
		{ UINT32_MAX,
		    PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_OVERFLOW |
			PMC_SAMPLE_ABI32,
		    5, all->chain, 3 },
		{ 1, 0, 2, all->chain, PMC_SAMPLE_KERNEL_UNKNOWN },
		{ UINT64_C(1) << 40, PMC_SAMPLE_USER, 0, NULL },
		{ 9, 0, DEEP, all->chain, 300 },
		{ 9, PMC_SAMPLE_USER, 1, all->chain, 0, 3, all->chain + 9 },
	};

	for (size_t i = 0; i < nitems(samples); i++)
		add_record(all, PMC_RECORD_SAMPLE, 71, 0)->u.sample =
		    samples[i];
}

static inline void
every_record(struct records *all)
{
	const uint32_t none = PMC_RECORD_NO_EVENT;

	all->n = 0;
	for (size_t i = 0; i < DEEP; i++)
		all->chain[i] = 0x7f0000401000 + 24 * i;
	for (size_t i = 0; i <= LONG_TEXT; i++)
		all->text[i] = (char)(i == LONG_TEXT ? 0 : "/long"[i % 5]);
	add_record(all, PMC_RECORD_START, -1, none)->u.start =
	    (struct pmc_record_start) { PMC_ORIGIN_LIBPMC, 62, PMC_CPU_GENERIC,
		    4, 1798196400123456789, "Vendor-1-2", NULL, "prog -x" };
	add_record(all, PMC_RECORD_EVENT, -1, 0)->u.event =
	    (struct pmc_record_event) { "cpu-clock", "ns", 1000000, 1000, 0,
		    PMC_F_CALLCHAIN, 1, 2 };
	add_record(all, PMC_RECORD_EVENT, -1, 1)->u.event =
	    (struct pmc_record_event) { all->text + LONG_TEXT - 100, "",
		    .flags = PMC_DECLARED_COUNTING | PMC_DECLARED_SYSTEM };
	add_record(all, PMC_RECORD_ATTACH, 70, 0)->u.task.path = "/bin/prog";
	add_record(all, PMC_RECORD_EXEC, 70, none)->u.task =
	    (struct pmc_record_task) { 0, 0, "prog", "/bin/prog",
		    0x7f0000000000, 0x550000000000 };
	add_record(all, PMC_RECORD_MAP, 70, none)->u.map =
	    (struct pmc_record_map) { 0x7f0000401000, 0x8000, 0x1000,
		    0x7f0000400000, 8, 9, all->text + LONG_TEXT - 1100,
		    PMC_MAP_BIAS, 1, 3, { 0xab, 0xcd, 0xef } };
	add_record(all, PMC_RECORD_FORK, 70, none)->u.task =
	    (struct pmc_record_task) { 60, 61 };
	add_record(all, PMC_RECORD_FORK, 71, none)->u.task =
	    (struct pmc_record_task) { 70, 70 };
	add_record(all, PMC_RECORD_NAME, 70, none)->u.task.name =
	    "a name of over twenty bytes";
	add_record(all, PMC_RECORD_SYMBOL, -1, none)->u.symbol =
	    (struct pmc_record_symbol) { 1, 0x1000, 64, all->text };
	add_samples(all);
	add_record(all, PMC_RECORD_LOST, -1, 0)->u.lost =
	    (struct pmc_record_lost) { PMC_LOSS_RECORDS, 12 };
	add_record(all, PMC_RECORD_SWITCH, 71, none)->u.switched.flags =
	    PMC_SWITCH_OUT;
	add_record(all, PMC_RECORD_COUNT, 71, 1)->u.count =
	    (struct pmc_record_count) { 0x100000002, 0 };
	add_record(all, PMC_RECORD_COUNT, 70, 1)->u.count =
	    (struct pmc_record_count) { 0x300000004, 1 };
	add_record(all, PMC_RECORD_TIMES, -1, none)->u.times =
	    (struct pmc_record_times) { 1, 2, PMC_TIME_UNKNOWN };
	add_record(all, PMC_RECORD_NOTICE, -1, none)->u.text.text = "";
	add_record(all, PMC_RECORD_USER, 71, none)->u.user.value = 0x434D504C;
	add_record(all, PMC_RECORD_TRACER, -1, 0)->u.text.text =
	    "pmu=intel_pt\n";
	add_record(all, PMC_RECORD_AUX, 71, 0)->u.aux =
	    (struct pmc_record_aux) { 4096, (const uint8_t *)all->text, 33,
		    PMC_AUX_TRUNCATED };
	add_record(all, PMC_RECORD_UNMAP, 70, none)->u.map =
	    (struct pmc_record_map) { 0x7f0000401000, 0x8000 };
	add_record(all, PMC_RECORD_EXIT, 71, none);
	add_record(all, PMC_RECORD_DETACH, 70, 0);
	add_record(all, PMC_RECORD_EXIT, 70, none)->u.task.flags =
	    PMC_TASK_PROCESS;
	add_record(all, PMC_RECORD_END, -1, none);
}

struct bytes {
	char *data;
	size_t size;
};

static inline int
append(void *arg, const void *data, size_t size)
{
	struct bytes *to = arg;
	char *grown = realloc(to->data, to->size + size);

	assert_non_null(grown);
	memcpy(grown + to->size, data, size);
	*to = (struct bytes) { grown, to->size + size };
	return 0;
}

static inline struct bytes
encode(const struct pmc_record *records, size_t n)
{
	struct bytes bytes = { 0 };
	struct pmc_log *log = pmc_log_create(
	    &(struct pmc_log_opts) { .size = sizeof(struct pmc_log_opts),
		.write = append,
		.arg = &bytes,
		.flags = PMC_LOG_F_ALL_FIELDS });

	for (size_t i = 0; i < n; i++)
		assert_pmc(pmc_log_write(log, &records[i]));
	assert_pmc(pmc_log_release(log));
	return bytes;
}

/* Compares what two pointers lead to, then makes the pointers equal. */
#define SAME_BYTES(member, size)                                              \
	do {                                                                  \
		if ((size) > 0)                                               \
			assert_true(                                          \
			    memcmp(got.u.member, want->u.member, size) == 0); \
		got.u.member = want->u.member;                                \
	} while (0)
#define SAME_TEXT(member) \
	SAME_BYTES(member, text_size(got.u.member, want->u.member))

static inline size_t
text_size(const char *got, const char *want)
{
	assert_int_equal(got == NULL, want == NULL);
	return got != NULL && want != NULL ? strlen(want) + 1 : 0;
}

static inline void
assert_same_record(const struct pmc_record *read, const struct pmc_record *want)
{
	struct pmc_record got;

	memcpy(&got, read, sizeof(got));
	assert_int_equal(got.type, want->type);
	switch (got.type) {
	case PMC_RECORD_START:
		SAME_TEXT(start.cpuid);
		SAME_TEXT(start.host);
		SAME_TEXT(start.command);
		break;
	case PMC_RECORD_EVENT:
		SAME_TEXT(event.name);
		SAME_TEXT(event.unit);
		SAME_TEXT(event.format);
		break;
	case PMC_RECORD_SAMPLE:
		SAME_BYTES(
		    sample.chain, want->u.sample.depth * sizeof(uint64_t));
		SAME_BYTES(
		    sample.values, want->u.sample.nvalues * sizeof(uint64_t));
		SAME_BYTES(sample.raw, want->u.sample.raw_size);
		break;
	case PMC_RECORD_MAP:
		SAME_TEXT(map.path);
		break;
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
	case PMC_RECORD_ATTACH:
		SAME_TEXT(task.name);
		SAME_TEXT(task.path);
		break;
	case PMC_RECORD_SYMBOL:
		SAME_TEXT(symbol.name);
		break;
	case PMC_RECORD_NOTICE:
	case PMC_RECORD_TRACER:
		SAME_TEXT(text.text);
		break;
	case PMC_RECORD_AUX:
		SAME_BYTES(aux.data, want->u.aux.size);
		break;
	default:
		break;
	}
	assert_memory_equal(&got, want, sizeof(got));
}

#endif
