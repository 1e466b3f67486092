/* The Intel PT decoder, against the steps that this program really takes. */
#include "support/check.h"

#if defined(HAVE_LIBIPT) && defined(__x86_64__)
#include <fcntl.h>
#include <libpmc/log.h>
#include <linux/perf_event.h>

#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "base/record.h"
#include "pmc/kernel/maps.h"
#include "stepped.h"

enum { PID = 100, FUNCTIONS = 4, THREADS = 2 };
enum { LEAF, TREE, SYSTEM, MAIN };

/* One tick of the counter is half a nanosecond, from time 1000. */
#define CLOCK "tsc=2000\ntsc_ns=2000\n", "tsc=2002000\ntsc_ns=1002000\n"
#define TICKS(ns) (2 * ((uint64_t)(ns)-1000))

static const uint64_t true_calls[FUNCTIONS] = { 6 * ROUNDS, 9 * ROUNDS,
	ROUNDS / 4, 0 };

struct result {
	uint32_t calls_event;
	uint64_t instructions[THREADS][FUNCTIONS][FUNCTION_BYTES];
	uint64_t calls[THREADS][FUNCTIONS];
	uint64_t total, strays, gaps, truncated, rootless, deepest, latest;
	bool exited;
	char notice[512];
};

struct feed {
	pmc_record_fn *deliver;
	void *arg;
	uint64_t offsets[2];
	bool other_build;
};

static int
function_at(uint64_t address, uint64_t *offset)
{
	const uintptr_t starts[FUNCTIONS] = { (uintptr_t)traced_leaf,
		(uintptr_t)traced_tree, (uintptr_t)traced_system,
		(uintptr_t)traced_main };

	for (int i = 0; i < FUNCTIONS; i++)
		if ((*offset = address - starts[i]) < FUNCTION_BYTES)
			return i;
	return -1;
}

static void
take_sample(struct result *r, const struct pmc_record *record)
{
	const struct pmc_record_sample *const sample = &record->u.sample;
	const unsigned thread = (unsigned)record->tid - PID;
	uint64_t offset;
	const int root = function_at(sample->chain[sample->depth - 1], &offset);
	const int function = function_at(sample->chain[0], &offset);

	assert_false(r->exited);
	if (function < 0 || thread >= THREADS) {
		r->strays++;
	} else if (record->event == r->calls_event) {
		r->strays += offset != 0;
		r->calls[thread][function] += sample->weight;
	} else {
		r->instructions[thread][function][offset] += sample->weight;
		r->total += sample->weight;
	}
	r->truncated += (sample->flags & PMC_SAMPLE_TRUNCATED) != 0;
	r->rootless +=
	    (sample->flags & PMC_SAMPLE_TRUNCATED) == 0 && root != MAIN;
	r->deepest = max_u64(r->deepest, sample->depth);
}

static int
collect(void *arg, const struct pmc_record *record)
{
	struct result *const r = arg;

	assert_true(record->time_ns >= r->latest);
	r->latest = record->time_ns;
	if (record->type == PMC_RECORD_EVENT &&
	    strcmp(record->u.event.unit, "calls") == 0)
		r->calls_event = record->event;
	if (record->type == PMC_RECORD_SAMPLE)
		take_sample(r, record);
	if (record->type == PMC_RECORD_LOST)
		r->gaps += record->u.lost.kind == PMC_LOSS_TRACE;
	if (record->type == PMC_RECORD_NOTICE)
		snprintf(
		    r->notice, sizeof(r->notice), "%s", record->u.text.text);
	r->exited |= record->type == PMC_RECORD_EXIT;
	return 0;
}

static void
send_record(const struct feed *feed, struct pmc_record record)
{
	if (feed->deliver(feed->arg, &record) < 0)
		fail_msg("%s", failure_text());
}

static struct pmc_record
of_thread(enum pmc_record_type type, uint64_t time_ns, int32_t tid)
{
	struct pmc_record record = record_blank(type, time_ns);

	record.pid = tid >= 0 ? PID : -1;
	record.tid = tid;
	record.u.task.parent_pid = record.u.task.parent_tid =
	    type == PMC_RECORD_FORK ? PID : 0;
	return record;
}

static int
send_map(void *arg, const struct pmc_record_map *map)
{
	const struct feed *const feed = arg;
	struct pmc_record record = of_thread(PMC_RECORD_MAP, 1000, PID);

	record.u.map = *map;
	record.u.map.build_id[0] ^= feed->other_build;
	if ((uintptr_t)traced_main - map->start < map->length)
		send_record(feed, record);
	return 0;
}

static void
send_prologue(struct feed *feed, const char *pmu)
{
	static const char *const clock[] = { CLOCK };
	struct pmc_record record = record_blank(PMC_RECORD_START, 1000);
	char text[128];

	record.u.start.machine = 62;
	send_record(feed, record);
	record = record_blank(PMC_RECORD_EVENT, 1000);
	record.event = 0;
	record.u.event = (struct pmc_record_event) { .name = pmu, .unit = "" };
	send_record(feed, record);
	for (size_t i = 0; i < nitems(clock); i++) {
		record = record_blank(PMC_RECORD_TRACER, 1000);
		record.event = 0;
		snprintf(text, sizeof(text), "pmu=%s\n%s", pmu, clock[i]);
		record.u.text.text = text;
		send_record(feed, record);
	}
	record = of_thread(PMC_RECORD_EXEC, 1000, PID);
	record.u.task.name = "traced";
	send_record(feed, record);
	pmci_maps_of_task(getpid(), getpid(), send_map, feed);
	send_record(feed, of_thread(PMC_RECORD_FORK, 1000, PID + 1));
}

/* Sends what the CPU has traced since the last time, up to `end'. */
static void
send_trace(struct feed *feed, const struct tracer_model *m, int cpu,
    int32_t tid, uint64_t end, uint32_t flags, uint64_t time_ns)
{
	struct pmc_record record = of_thread(PMC_RECORD_AUX, time_ns, tid);
	const uint64_t offset = feed->offsets[cpu];

	record.cpu = cpu;
	record.event = 0;
	record.u.aux = (struct pmc_record_aux) { offset, m->bytes + offset,
		end - offset, flags };
	feed->offsets[cpu] = end;
	send_record(feed, record);
}

static void
send_switch(
    struct feed *feed, int cpu, int32_t tid, uint32_t flags, uint64_t time_ns)
{
	struct pmc_record record = of_thread(PMC_RECORD_SWITCH, time_ns, tid);

	record.cpu = cpu;
	record.u.switched.flags = flags;
	send_record(feed, record);
}

static void
send_epilogue(struct feed *feed)
{
	struct pmc_record exit = of_thread(PMC_RECORD_EXIT, 900000000, PID);

	exit.u.task.flags = PMC_TASK_PROCESS;
	send_record(feed, exit);
	send_record(feed, record_blank(PMC_RECORD_END, exit.time_ns));
}

static struct result result;

static struct feed
decode(bool other_build)
{
	static const struct machine_options options;
	struct feed feed = { trace_decoder_record,
		trace_decoder_create(&options, collect, &result),
		.other_build = other_build };

	memset(&result, 0, sizeof(result));
	send_prologue(&feed, "intel_pt");
	return feed;
}

static void
finish(struct feed *feed)
{
	send_epilogue(feed);
	assert_int_equal(trace_decoder_finish(feed->arg), 0);
	trace_decoder_free(feed->arg);
	assert_true(result.exited);
}

/* No instruction is counted more often than it ran; if `exact', none less. */
static void
check_counts(unsigned threads, bool exact)
{
	static uint64_t truth[FUNCTIONS][FUNCTION_BYTES];
	const struct steps *const steps = true_steps();

	memset(truth, 0, sizeof(truth));
	for (size_t i = 0; i < steps->count; i++) {
		uint64_t offset;
		const int function = function_at(steps->addresses[i], &offset);

		assert_true(function >= 0);
		truth[function][offset]++;
	}
	for (unsigned t = 0; t < threads; t++) {
		for (int f = 0; f < FUNCTIONS; f++) {
			for (int at = 0; at < FUNCTION_BYTES; at++)
				assert_in_range(result.instructions[t][f][at],
				    exact ? truth[f][at] : 0, truth[f][at]);
			assert_in_range(result.calls[t][f],
			    exact ? true_calls[f] : 0, true_calls[f]);
		}
	}
	assert_int_equal(result.strays, 0);
	assert_int_equal(result.rootless, 0);
	if (!exact)
		return;
	assert_int_equal(result.total, threads * steps->count);
	assert_int_equal(result.gaps + result.truncated, 0);
	assert_int_equal(result.deepest, 6);
}

static struct tracer_model *
whole_run(unsigned sync_every)
{
	struct tracer_model *const m = model_create(sync_every, 0);

	put_turn(m, 0, true_steps()->count, 0);
	return m;
}

static void
test_counts_are_exact_in_pieces_of_any_size(void **state)
{
	static const unsigned syncs[] = { 0, 1000, 97, 7 };
	uint64_t seed = 1;

	for (size_t i = 0; i < nitems(syncs); i++) {
		struct tracer_model *const m = whole_run(syncs[i]);
		struct feed feed = decode(false);

		for (uint64_t at = 0; at < model_size(m);) {
			at = min_u64(
			    at + 1 + test_random(&seed) % 40, model_size(m));
			send_trace(&feed, m, 0, PID, at, 0, 2000 + at);
		}
		finish(&feed);
		check_counts(1, true);
		model_free(m);
	}
}

/* Two threads take short turns, on whichever of two CPUs. */
static void
take_turns(struct feed *feed, struct tracer_model *cpus[2], bool by_switches,
    bool timed)
{
	const size_t count = true_steps()->count;
	size_t done[THREADS] = { 0, 0 };
	uint64_t seed = 2, now = 2000;

	for (int cpu = 0; cpu < 2; cpu++)
		cpus[cpu] = model_create(300, timed ? TICKS(now) : 0);
	while (done[0] < count || done[1] < count) {
		const int t = done[0] < count &&
			(done[1] == count || test_random(&seed) % 2) ?
		    0 :
		    1;
		const int cpu = (int)(test_random(&seed) % 2);
		const size_t end =
		    min_u64(done[t] + 1 + test_random(&seed) % 200, count);

		now += 5000;
		if (by_switches)
			send_switch(feed, cpu, PID + t, 0, now);
		put_turn(
		    cpus[cpu], done[t], end, timed ? TICKS(now + 1000) : 0);
		if (by_switches)
			send_switch(
			    feed, cpu, PID + t, PMC_SWITCH_OUT, now + 4000);
		else
			send_trace(feed, cpus[cpu], cpu, PID + t,
			    model_size(cpus[cpu]), 0, now + 4000);
		done[t] = end;
	}
	for (int cpu = 0; by_switches && cpu < 2; cpu++)
		send_trace(feed, cpus[cpu], cpu, -1, model_size(cpus[cpu]), 0,
		    now + 5000);
}

static void
test_threads_share_and_change_cpus(void **state)
{
	for (int way = 0; way < 3; way++) {
		struct tracer_model *cpus[2];
		struct feed feed = decode(false);

		take_turns(&feed, cpus, way == 2, way > 0);
		finish(&feed);
		check_counts(THREADS, true);
		model_free(cpus[0]);
		model_free(cpus[1]);
	}
}

/* The first step from `from' on that comes after a conditional branch. */
static size_t
after_branch(size_t from)
{
	while (branch_at(true_steps()->addresses[from - 1]) != SHORT_JCC &&
	    branch_at(true_steps()->addresses[from - 1]) != NEAR_JCC)
		from++;
	return from;
}

static void
test_an_overflow_is_a_gap_of_just_what_was_lost(void **state)
{
	const struct steps *const steps = true_steps();
	const size_t lost_from = after_branch(2000), resumed = 3500;
	struct tracer_model *const m = model_create(0, 0);
	struct feed feed = decode(false);

	put_ip(m, ppt_tip_pge, steps->addresses[0]);
	put_steps(m, 0, lost_from, 0);
	put(m, (struct pt_packet) { ppt_ovf });
	m->last_ip = m->calls = 0;
	put_ip(m, ppt_fup, steps->addresses[resumed]);
	put_steps(m, resumed, steps->count, 0);
	put_ip(m, ppt_tip_pgd, UNTRACED);
	send_trace(&feed, m, 0, PID, model_size(m), 0, 2000);
	finish(&feed);
	check_counts(1, false);
	assert_int_equal(result.gaps, 1);
	assert_int_equal(result.total, steps->count - (resumed - lost_from));
	assert_true(result.truncated > 0);
	model_free(m);
}

static void
test_a_lost_range_is_one_gap_however_it_is_told(void **state)
{
	struct tracer_model *const m = whole_run(200);
	const uint64_t size = model_size(m);
	uint64_t seed = 3;

	for (int i = 0; i < 30; i++) {
		const uint64_t cut = 40 + test_random(&seed) % (size / 2);
		struct feed feed = decode(false);

		send_trace(&feed, m, 0, PID, cut,
		    i % 3 == 0 ? PMC_AUX_TRUNCATED : 0, 2000);
		if (i % 3 == 1)
			send_trace(
			    &feed, m, 0, PID, cut, PMC_AUX_TRUNCATED, 2000);
		feed.offsets[0] += 1 + test_random(&seed) % (size / 4);
		send_trace(&feed, m, 0, PID, size, 0, 3000);
		finish(&feed);
		check_counts(1, false);
		assert_int_equal(result.gaps, 1);
		assert_in_range(result.total, true_steps()->count / 2,
		    true_steps()->count - 1);
	}
	model_free(m);
}

static void
test_snapshots_that_overlap_count_once(void **state)
{
	struct tracer_model *const m = whole_run(200);
	const uint64_t size = model_size(m);
	struct feed feed = decode(false);

	feed.offsets[0] = size / 10;
	send_trace(&feed, m, 0, PID, size / 3 * 2, PMC_AUX_SNAPSHOT, 2000);
	feed.offsets[0] = size / 3;
	send_trace(&feed, m, 0, PID, size, PMC_AUX_SNAPSHOT, 3000);
	finish(&feed);
	check_counts(1, false);
	assert_int_equal(result.gaps, 0);
	assert_in_range(result.total, true_steps()->count / 10 * 8,
	    true_steps()->count / 100 * 95);
	model_free(m);
}

static void
test_another_build_is_never_decoded(void **state)
{
	struct tracer_model *const m = whole_run(200);
	struct feed feed = decode(true);

	send_trace(&feed, m, 0, PID, model_size(m), 0, 2000);
	finish(&feed);
	assert_int_equal(result.total + result.strays, 0);
	assert_int_equal(result.gaps, 1);
	assert_non_null(strstr(result.notice, "test_trace_decoder"));
	model_free(m);
}

extern const char traced_forever[];
__asm__(".text\ntraced_forever: nop\njmp traced_forever");

static void
test_an_endless_loop_ends(void **state)
{
	struct tracer_model *const m = model_create(0, 0);
	struct feed feed = decode(false);

	put_ip(m, ppt_tip_pge, (uintptr_t)traced_forever);
	put_branch(m, true);
	put_ip(m, ppt_tip_pgd, 0);
	put_sync(m, 0, 0);
	put_turn(m, 0, true_steps()->count, 0);
	send_trace(&feed, m, 0, PID, model_size(m), 0, 2000);
	finish(&feed);
	assert_int_equal(result.gaps, 1);
	assert_int_equal(result.total, true_steps()->count);
	model_free(m);
}

static void
test_damage_costs_only_its_neighbourhood(void **state)
{
	FILE *const nowhere = fopen("/dev/null", "w");
	uint64_t seed = 4, gaps = 0;

	for (int i = 0; i < 60; i++) {
		struct tracer_model *const m = whole_run(200);
		const uint64_t size = model_size(m);
		struct feed feed = decode(false);
		struct feed dump = { trace_dump_record,
			trace_dump_create(nowhere) };

		for (int n = 0; n <= i % 4; n++)
			m->bytes[test_random(&seed) % size] =
			    (uint8_t)test_random(&seed);
		send_trace(&feed, m, 0, PID, size, 0, 2000);
		finish(&feed);
		assert_true(result.total > true_steps()->count / 4 * 3);
		gaps += result.gaps;
		send_prologue(&dump, "intel_pt");
		send_trace(&dump, m, 0, PID, size, 0, 2000);
		assert_int_equal(trace_dump_finish(dump.arg), 0);
		trace_dump_free(dump.arg);
		model_free(m);
	}
	assert_true(gaps > 30);
	fclose(nowhere);
}

static void
test_other_tracers_are_named(void **state)
{
	static const struct machine_options options;
	struct feed feed = { trace_decoder_record,
		trace_decoder_create(&options, collect, &result) };
	struct feed dump = { trace_dump_record, trace_dump_create(stdout) };

	memset(&result, 0, sizeof(result));
	send_prologue(&feed, "arm_spe_0");
	finish(&feed);
	assert_non_null(strstr(result.notice, "arm_spe_0 is not decoded"));
	assert_int_equal(trace_dump_finish(dump.arg), -1);
	assert_non_null(strstr(failure_text(), "no trace"));
	send_prologue(&dump, "arm_spe_0");
	assert_int_equal(trace_dump_finish(dump.arg), -1);
	assert_non_null(strstr(failure_text(), "arm_spe_0"));
	trace_dump_free(dump.arg);
}

/* Checks what pmcstat makes of a file in which both threads run to the end. */
static void
check_reports(const char *file)
{
	uint64_t instructions = 0, leaf_calls = 0, deepest_calls = 0;
	char command[10000], line[1024];

	for (int calls = 0; calls <= 1; calls++) {
		FILE *out;

		snprintf(command, sizeof(command),
		    "'%s/../../bin/pmcstat' -q -R '%s' --event traced-%s --folded - -o /dev/stdout",
		    test_workload(""), file, calls ? "calls" : "instructions");
		assert_non_null(out = popen(command, "r"));
		while (fgets(line, sizeof(line), out) != NULL) {
			const uint64_t count =
			    strtoull(strrchr(line, ' '), NULL, 10);

			if (strstr(line, "traced;traced_main") == NULL)
				fail_msg("%s", line);
			instructions += calls ? 0 : count;
			if (calls && strstr(line, "traced_leaf ") != NULL)
				leaf_calls += count;
			if (calls &&
			    strstr(line,
				"tree;traced_tree;traced_tree;traced_tree;traced_leaf ") !=
				NULL)
				deepest_calls += count;
		}
		assert_int_equal(pclose(out), 0);
	}
	assert_int_equal(instructions, THREADS * true_steps()->count);
	assert_int_equal(leaf_calls, THREADS * true_calls[LEAF]);
	assert_int_equal(deepest_calls, THREADS * 2 * ROUNDS);
}

static void
test_pmcstat_reports_from_our_log(void **state)
{
	const char *const path = test_scratch("traced.pmc");
	const struct pmc_log_opts opts = { sizeof(opts), creat(path, 0600) };
	struct feed feed = { pmc_log_write, pmc_log_create(&opts) };
	struct tracer_model *cpus[2];

	send_prologue(&feed, "intel_pt");
	take_turns(&feed, cpus, false, true);
	send_epilogue(&feed);
	assert_pmc(pmc_log_release(feed.arg));
	close(opts.fd);
	check_reports(path);
	model_free(cpus[0]);
	model_free(cpus[1]);
}

/* Writes a record of perf's; one of the kernel's ends with task, time and CPU.
 */
static void
put_perf(FILE *out, uint32_t type, uint16_t misc, const void *body, size_t size,
    const struct pmc_record *r)
{
	const uint64_t trailer[] = { (uint64_t)r->tid << 32 | PID, r->time_ns,
		(uint32_t)r->cpu };
	const size_t trailing = type < 64 ? sizeof(trailer) : 0;
	const struct perf_event_header header = { type, misc,
		(uint16_t)(sizeof(header) + size + trailing) };

	fwrite(&header, sizeof(header), 1, out);
	fwrite(body, 1, size, out);
	fwrite(trailer, 1, trailing, out);
}

static void
put_perf_head(FILE *out, const struct pmc_record *r)
{
	enum { ATTR = 64, AUXTRACE_INFO = 70, PMU_TYPE = 8 };
	const struct {
		struct perf_event_attr attr;
		uint64_t id;
	} event = { { PMU_TYPE, sizeof(event.attr), .sample_period = 1,
			.sample_id_all = 1,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			    PERF_SAMPLE_CPU },
		1 };
	/* Intel PT; then the time's shift, multiplier and zero, which are
	 * valid. */
	const uint64_t info[18] = { 1, PMU_TYPE, 1, 1, 1000, 1 };

	fwrite("PERFILE2\x10\0\0\0\0\0\0", 16, 1, out);
	put_perf(out, ATTR, 0, &event, sizeof(event), r);
	put_perf(out, AUXTRACE_INFO, 0, info, sizeof(info), r);
}

static int
write_as_perf(void *out, const struct pmc_record *r)
{
	enum { AUXTRACE = 71 };
	uint64_t words[600] = { (uint64_t)r->tid << 32 | PID };

	if (r->type == PMC_RECORD_START) {
		put_perf_head(out, r);
	} else if (r->type == PMC_RECORD_EXEC) {
		strcpy((char *)&words[1], r->u.task.name);
		put_perf(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
		    words, 16, r);
	} else if (r->type == PMC_RECORD_MAP) {
		words[1] = r->u.map.start;
		words[2] = r->u.map.length;
		words[3] = r->u.map.offset;
		strcpy((char *)&words[4], r->u.map.path);
		put_perf(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, words,
		    40 + strlen(r->u.map.path) / 8 * 8, r);
	} else if (r->type == PMC_RECORD_FORK) {
		const uint32_t task[6] = { PID, PID, (uint32_t)r->tid, PID,
			(uint32_t)r->time_ns };

		put_perf(out, PERF_RECORD_FORK, 0, task, sizeof(task), r);
	} else if (r->type == PMC_RECORD_SWITCH) {
		put_perf(out, PERF_RECORD_SWITCH,
		    r->u.switched.flags != 0 ? PERF_RECORD_MISC_SWITCH_OUT : 0,
		    words, 0, r);
	} else if (r->type == PMC_RECORD_AUX) {
		const uint64_t padded = (r->u.aux.size + 7) / 8 * 8;
		const uint64_t head[] = { padded, r->u.aux.offset, 0,
			(uint64_t)UINT32_MAX << 32 | (uint32_t)r->cpu,
			(uint32_t)r->cpu };

		put_perf(out, AUXTRACE, 0, head, sizeof(head), r);
		fwrite(r->u.aux.data, 1, padded, out);
	}
	return 0;
}

static void
test_pmcstat_reports_from_perf_data(void **state)
{
	const char *const path = test_scratch("perf.data");
	struct feed feed = { write_as_perf, fopen(path, "w") };
	struct tracer_model *cpus[2];
	const struct perf_event_header round = { 68, 0, sizeof(round) };

	send_prologue(&feed, "intel_pt");
	/* The maps are passed on long before the first trace. */
	for (int i = 0; i < 3; i++)
		fwrite(&round, sizeof(round), 1, feed.arg);
	take_turns(&feed, cpus, true, true);
	assert_int_equal(fclose(feed.arg), 0);
	check_reports(path);
	model_free(cpus[0]);
	model_free(cpus[1]);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_counts_are_exact_in_pieces_of_any_size),
		cmocka_unit_test(test_threads_share_and_change_cpus),
		cmocka_unit_test(
		    test_an_overflow_is_a_gap_of_just_what_was_lost),
		cmocka_unit_test(
		    test_a_lost_range_is_one_gap_however_it_is_told),
		cmocka_unit_test(test_snapshots_that_overlap_count_once),
		cmocka_unit_test(test_another_build_is_never_decoded),
		cmocka_unit_test(test_an_endless_loop_ends),
		cmocka_unit_test(test_damage_costs_only_its_neighbourhood),
		cmocka_unit_test(test_other_tracers_are_named),
		cmocka_unit_test(test_pmcstat_reports_from_our_log),
		cmocka_unit_test(test_pmcstat_reports_from_perf_data),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void
test_decoding(void **state)
{
	skip_because("this build has no libipt, or is not for x86-64");
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_decoding) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
