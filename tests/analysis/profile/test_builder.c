/*
 * Profiles from record streams whose every sample is known.
 * test-tag: tsan
 */
#include <inttypes.h>

#include "analysis/input/through.h"
#include "analysis/machine/unwind.h"
#include "analysis/profile/threads.h"
#include "base/record.h"
#include "support/check.h"

enum { TEXT = 0x400000, FUNCTIONS = 6, FUNCTION_SIZE = 0x100, LINE_SIZE = 256 };

static struct builder *builder;
static uint64_t now_ns;

static struct pmc_record
about(enum pmc_record_type type, int32_t pid, int32_t tid)
{
	struct pmc_record r = record_blank(type, ++now_ns);

	r.pid = pid;
	r.tid = tid;
	return r;
}

static void
add(struct pmc_record r)
{
	if (builder_add(builder, &r) < 0)
		fail_msg("%s", failure_text());
}

static void
declare(uint32_t key, const char *name, uint64_t frequency)
{
	struct pmc_record r = about(PMC_RECORD_EVENT, -1, -1);

	r.event = key;
	r.u.event = (struct pmc_record_event) { name, "", 0, frequency };
	add(r);
}

static void
task(enum pmc_record_type type, int32_t pid, int32_t tid, const char *name)
{
	struct pmc_record r = about(type, pid, tid);

	r.u.task.name = name;
	r.u.task.parent_pid = r.u.task.parent_tid = pid == tid ? 1 : pid;
	r.u.task.flags =
	    type == PMC_RECORD_EXIT && pid == tid ? PMC_TASK_PROCESS : 0;
	add(r);
}

/* Object 1's functions are a0 to a5, object 2's b0 to b5. */
static void
map(int32_t pid, uint32_t object, uint64_t at)
{
	struct pmc_record r = about(PMC_RECORD_MAP, pid, pid);
	char name[] = { (char)('a' + object - 1), '\0', '\0' };

	r.u.map = (struct pmc_record_map) { .start = at,
		.length = 0x1000,
		.bias = at,
		.path = object == 1 ? "/absent/a" : "/absent/b",
		.flags = PMC_MAP_BIAS,
		.object = object,
		.build_id_size = 20,
		.build_id = { (uint8_t)object } };
	add(r);
	for (int i = 0; i < FUNCTIONS; i++) {
		name[1] = (char)('0' + i);
		r = about(PMC_RECORD_SYMBOL, pid, pid);
		r.u.symbol = (struct pmc_record_symbol) { object,
			i * FUNCTION_SIZE, FUNCTION_SIZE, name };
		add(r);
	}
}

static struct pmc_record
sample(int32_t pid, int32_t tid, const uint64_t *chain, uint32_t depth)
{
	struct pmc_record r = about(PMC_RECORD_SAMPLE, pid, tid);

	r.event = 0;
	r.u.sample = (struct pmc_record_sample) { .weight = 10,
		.flags = PMC_SAMPLE_USER,
		.depth = depth,
		.chain = chain };
	return r;
}

static void
hit(int32_t pid, int32_t tid, uint64_t pc)
{
	add(sample(pid, tid, &pc, 1));
}

static void
begin_recording(void)
{
	add(about(PMC_RECORD_START, -1, -1));
	declare(0, "cpu-clock", 1000);
	task(PMC_RECORD_EXEC, 1, 1, "one");
	map(1, 1, TEXT);
}

static void
begin(struct profile_filter filter)
{
	builder_free(builder);
	builder = builder_create(
	    &(struct builder_options) { .machine.root = "/dev/null",
		.filter = filter,
		.keep_order = true });
	assert_non_null(builder);
	now_ns = 0;
	begin_recording();
}

static const struct profile *
profile(void)
{
	const struct profile *p = builder_profile(builder);

	assert_non_null(p);
	check_profile(p);
	return p;
}

/* The nth sample as "process/thread leaf caller...". */
static const char *
line(const struct profile *p, size_t n)
{
	static char text[LINE_SIZE];
	const struct profile_entry *entry = &p->entries[p->order[n]];
	const struct profile_thread *thread = &p->threads[entry->thread];
	size_t used =
	    (size_t)sprintf(text, "%s/%s", thread->process, thread->name);

	for (uint32_t at = entry->leaf; at != PROFILE_NONE;
	     at = p->nodes[at].caller) {
		const uint32_t frame =
		    p->locations[p->nodes[at].location].first_frame;

		used += (size_t)sprintf(text + used, " %s",
		    p->functions[p->frames[frame].function].name);
	}
	return text;
}

#define assert_lines(...)                                            \
	do {                                                         \
		const char *const want[] = { __VA_ARGS__ };          \
		const struct profile *p_ = profile();                \
                                                                     \
		assert_int_equal(p_->norder, nitems(want));          \
		for (size_t i_ = 0; i_ < nitems(want); i_++)         \
			assert_string_equal(line(p_, i_), want[i_]); \
	} while (0)

/* Processes fork, exec and remap while a plain model says what each ran. */
static void
random_histories_match_a_model(void **state)
{
	enum { PIDS = 5, STEPS = 10000 };
	static char want[STEPS][LINE_SIZE];

	for (uint64_t round = 1; round <= 4; round++) {
		uint32_t object[PIDS + 1] = { [1] = 1 };
		const char *name[PIDS + 1] = { [1] = "one" };
		const struct profile *p;
		uint64_t seed = round;
		size_t count = 0;

		begin((struct profile_filter) { 0 });
		for (int step = 0; step < STEPS; step++) {
			const int32_t pid =
			    1 + (int)(test_random(&seed) % PIDS);
			const uint64_t choice = test_random(&seed) % 100;
			const uint32_t depth = 1 + test_random(&seed) % 6;
			struct pmc_record r;
			uint64_t chain[6];
			char *to = want[count];

			if (step % 4500 == 0)
				assert_int_equal(profile()->norder, count);
			if (name[pid] == NULL) {
				task(PMC_RECORD_FORK, pid, pid, NULL);
				name[pid] = name[1];
				object[pid] = object[1];
			} else if (choice < 2) {
				name[pid] = choice == 0 ? "even" : "odd";
				task(PMC_RECORD_EXEC, pid, pid, name[pid]);
				object[pid] = 0;
			} else if (choice < 6) {
				map(pid, object[pid] = 1 + choice % 2, TEXT);
			} else if (choice < 8 && pid != 1) {
				task(PMC_RECORD_EXIT, pid, pid, NULL);
				name[pid] = NULL;
			} else {
				to +=
				    sprintf(to, "%s/%s", name[pid], name[pid]);
				for (uint32_t i = 0; i < depth; i++) {
					const int f =
					    (int)(test_random(&seed) % 3);

					chain[i] = TEXT + f * FUNCTION_SIZE + 8;
					to += object[pid] != 0 ?
					    sprintf(to, " %c%d",
						'a' + object[pid] - 1, f) :
					    sprintf(
						to, " 0x%" PRIx64, chain[i]);
				}
				r = sample(pid, pid, chain, depth);
				if (choice % 8 == 0) {
					r.u.sample.flags |=
					    PMC_SAMPLE_TRUNCATED;
					sprintf(to, " [truncated]");
				}
				add(r);
				count++;
			}
		}
		p = profile();
		assert_int_equal(p->norder, count);
		for (size_t i = 0; i < count; i++)
			assert_string_equal(line(p, i), want[i]);
	}
}

static void
a_return_address_is_named_by_its_call(void **state)
{
	const uint64_t chain[] = { TEXT + FUNCTION_SIZE, TEXT + FUNCTION_SIZE };

	begin((struct profile_filter) { 0 });
	add(sample(1, 1, chain, 2));
	assert_lines("one/one a1 a0");
}

static void
repeats_take_no_room(void **state)
{
	const uint64_t chain[] = { TEXT + 8, TEXT + 0x108, TEXT + 0x208 };
	const struct profile *p;

	begin((struct profile_filter) { 0 });
	for (int i = 0; i < 3000; i++)
		add(sample(1, 1, chain + i % 3, 3 - i % 3));
	p = profile();
	assert_int_equal(p->nentries, 3);
	assert_int_equal(p->nnodes, 5);
	assert_int_equal(p->nfunctions, 3);
	assert_int_equal(p->entries[0].samples, 1000);
	assert_int_equal(p->events[0].weight, 30000);
}

static void
lose(enum pmc_loss kind, uint64_t count)
{
	struct pmc_record r = about(PMC_RECORD_LOST, -1, -1);

	r.u.lost = (struct pmc_record_lost) { kind, count };
	add(r);
}

static void
state_times(uint64_t wall_ns, uint64_t cpu_ns, uint64_t unsampled_ns)
{
	struct pmc_record r = about(PMC_RECORD_TIMES, -1, -1);

	r.u.times = (struct pmc_record_times) { wall_ns, cpu_ns, unsampled_ns };
	add(r);
}

static void
what_is_missing_is_counted(void **state)
{
	const uint64_t chain[] = { TEXT + 8, 0x10 };
	const struct profile_quality *q;
	struct pmc_record r;

	begin((struct profile_filter) { 0 });
	r = sample(1, 1, chain, 1);
	r.u.sample.flags |= PMC_SAMPLE_TRUNCATED;
	add(r);
	r.u.sample.flags |= PMC_SAMPLE_OVERFLOW;
	add(r);
	r.event = 99;
	add(r);
	hit(1, 1, TEXT + 0xf00);
	hit(2, 2, 0x20);
	add(sample(1, 1, chain, 2));
	add(sample(1, 1, chain, 2));
	add(sample(1, 1, NULL, 0));
	lose(PMC_LOSS_RECORDS, 5);
	lose(PMC_LOSS_RECORDS, 6);
	lose(PMC_LOSS_THROTTLED, 3);
	lose(PMC_LOSS_TRACE, 2);
	assert_lines("one/one a0 [truncated]", "one/one a0 [truncated]",
	    "one/one 0xf00", "[pid 2]/[pid 2] 0x20", "one/one a0 0x10",
	    "one/one a0 0x10", "one/one [unknown]");
	q = &profile()->quality;
	assert_true(q->unfinished && q->cpu_ns == PMC_TIME_UNKNOWN);
	assert_int_equal(q->wall_ns, now_ns - 1);

	state_times(1, 1, 1);
	state_times(900, 700, 50);
	add(about(PMC_RECORD_END, -1, -1));
	q = &profile()->quality;
	assert_true(q->lost == 11 && q->throttled == 3 && q->trace_gaps == 2);
	assert_true(q->truncated == 2 && q->overflowed == 1);
	assert_true(q->unnamed == 2 && q->unmapped == 1 && q->unclaimed == 1);
	assert_int_equal(q->dubious_frames, 2);
	assert_true(
	    q->wall_ns == 900 && q->cpu_ns == 700 && q->unsampled_ns == 50);
	assert_false(q->unfinished);
}

static void
the_range_of_periods_is_kept(void **state)
{
	struct pmc_record r;

	begin((struct profile_filter) { 0 });
	hit(1, 1, TEXT + 8);
	r = sample(1, 1, &(uint64_t) { TEXT + 0x108 }, 1);
	r.u.sample.weight = 12;
	add(r);
	r.u.sample.weight = 1000;
	add(r);
	r.u.sample.weight = 3;
	add(r);
	assert_int_equal(profile()->events[0].min_weight, 3);
	assert_int_equal(profile()->events[0].max_weight, 1000);
}

static void
a_stack_past_the_limit_is_marked(void **state)
{
	static uint64_t chain[UNWIND_DEPTH_MAX + 1];

	for (size_t i = 0; i < nitems(chain); i++)
		chain[i] = TEXT + 8;
	begin((struct profile_filter) { 0 });
	add(sample(1, 1, chain, UNWIND_DEPTH_MAX));
	assert_int_equal(profile()->quality.truncated, 0);
	add(sample(1, 1, chain, UNWIND_DEPTH_MAX + 1));
	assert_int_equal(profile()->quality.truncated, 1);
}

static void
filters_keep_what_they_name(void **state)
{
	static cpu_set_t cpus;
	static const struct {
		struct profile_filter filter;
		const char *kept;
	} cases[] = {
		{ { 0 }, "0123" },
		{ { .process = "1" }, "013" },
		{ { .process = "^tw" }, "2" },
		{ { .process = "one|two" }, "0123" },
		{ { .thread = "11" }, "1" },
		{ { .thread = "work" }, "1" },
		{ { .process = "two", .thread = "work" }, "" },
		{ { .event = "PAGE-FAULTS" }, "3" },
		{ { .event = "page" }, "" },
		{ { .cpus = &cpus }, "2" },
		{ { .from_ns = 2000 }, "123" },
		{ { .from_ns = 1001, .to_ns = 4000 }, "12" },
	};
	static const int32_t pids[] = { 1, 1, 2, 1 }, tids[] = { 1, 11, 2, 1 };

	CPU_SET(2, &cpus);
	for (size_t c = 0; c < nitems(cases); c++) {
		const struct profile *p;
		char kept[5] = "";

		begin(cases[c].filter);
		declare(1, "page-faults:u", 0);
		task(PMC_RECORD_FORK, 1, 11, "worker");
		task(PMC_RECORD_FORK, 2, 2, "two");
		for (int i = 0; i < 4; i++) {
			const uint64_t pc = TEXT + i * FUNCTION_SIZE;
			struct pmc_record r = sample(pids[i], tids[i], &pc, 1);

			r.time_ns = 1001 + 1000 * i;
			r.cpu = i;
			r.event = i == 3;
			add(r);
		}
		p = profile();
		for (size_t i = 0; i < p->norder; i++)
			kept[i] = strchr(line(p, i), ' ')[2];
		assert_string_equal(kept, cases[c].kept);
		assert_int_equal(p->quality.filtered, 4 - strlen(kept));
	}
}

static void
a_bad_pattern_is_named(void **state)
{
	assert_null(
	    builder_create(&(struct builder_options) { .filter.thread = "(" }));
	assert_non_null(strstr(failure_text(), "bad thread pattern \"(\""));
}

static void
recordings_merge_without_mixing_their_numbers(void **state)
{
	const struct profile *p;
	struct pmc_record r;

	begin((struct profile_filter) { 0 });
	hit(1, 1, TEXT + 8);
	state_times(100, 80, 0);
	lose(PMC_LOSS_RECORDS, 1);
	add(about(PMC_RECORD_END, -1, -1));

	/* The same pid, address and event key now mean other things. */
	add(about(PMC_RECORD_START, -1, -1));
	declare(0, "page-faults", 0);
	declare(5, "cpu-clock", 1000);
	task(PMC_RECORD_NAME, 1, 1, "other");
	hit(1, 1, TEXT + 8);
	map(1, 2, TEXT);
	hit(1, 1, TEXT + 8);
	map(1, 1, 2 * TEXT);
	r = sample(1, 1, &(uint64_t) { 2 * TEXT + 8 }, 1);
	r.event = 5;
	add(r);
	state_times(50, 40, 0);
	lose(PMC_LOSS_RECORDS, 2);
	assert_lines("one/one a0", "other/other 0x400008", "other/other b0",
	    "other/other a0");
	p = profile();
	assert_true(p->nevents == 2 && p->nobjects == 2 && p->nfunctions == 3);
	assert_true(
	    p->events[0].samples == 2 && p->events[0].frequency == 1000);
	assert_true(p->quality.cpu_wall_ns == 150 && p->quality.cpu_ns == 120);
	/* The second has no end, and a record after its totals. */
	assert_int_equal(p->quality.wall_ns, 151);
	assert_true(p->quality.lost == 3 && p->quality.unfinished);
	assert_int_equal(p->nnotices, 0);

	add(about(PMC_RECORD_START, -1, -1));
	declare(0, "cpu-clock", 4000);
	p = profile();
	assert_int_equal(p->events[0].frequency, 0);
	assert_int_equal(p->nnotices, 1);
	assert_non_null(strstr(p->notices[0], "different rates"));
}

static void
clearing_keeps_names_and_maps(void **state)
{
	begin((struct profile_filter) { 0 });
	task(PMC_RECORD_FORK, 1, 11, "worker");
	hit(1, 11, TEXT + 8);
	lose(PMC_LOSS_RECORDS, 1);
	builder_clear(builder);
	hit(1, 11, TEXT + 8);
	assert_lines("one/worker a0");
	assert_int_equal(profile()->quality.lost, 0);
}

static void
a_late_name_reaches_earlier_samples(void **state)
{
	begin((struct profile_filter) { 0 });
	hit(9, 9, 0x10);
	task(PMC_RECORD_NAME, 9, 9, "late");
	hit(9, 9, 0x10);
	task(PMC_RECORD_NAME, 9, 9, "renamed");
	hit(9, 9, 0x10);
	assert_lines(
	    "late/late 0x10", "late/late 0x10", "renamed/renamed 0x10");
}

static void
only_living_tasks_count_towards_the_limit(void **state)
{
	int32_t tid = 2;

	begin((struct profile_filter) { 0 });
	for (; tid < PROFILE_TASKS_MAX + 10; tid++) {
		task(PMC_RECORD_FORK, 1, tid, "brief");
		task(PMC_RECORD_EXIT, 1, tid, NULL);
	}
	hit(1, tid - 1, TEXT + 8);
	assert_lines("one/brief a0");
	while (tid < 3 * PROFILE_TASKS_MAX)
		task(PMC_RECORD_NAME, 1, ++tid, "crowd");
	/* A thread past the limit goes by its process's name. */
	hit(1, tid, TEXT + 8);
	assert_lines("one/brief a0", "one/one a0");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_histories_match_a_model),
		cmocka_unit_test(a_return_address_is_named_by_its_call),
		cmocka_unit_test(repeats_take_no_room),
		cmocka_unit_test(what_is_missing_is_counted),
		cmocka_unit_test(the_range_of_periods_is_kept),
		cmocka_unit_test(a_stack_past_the_limit_is_marked),
		cmocka_unit_test(filters_keep_what_they_name),
		cmocka_unit_test(a_bad_pattern_is_named),
		cmocka_unit_test(recordings_merge_without_mixing_their_numbers),
		cmocka_unit_test(clearing_keeps_names_and_maps),
		cmocka_unit_test(a_late_name_reaches_earlier_samples),
		cmocka_unit_test(only_living_tasks_count_towards_the_limit),
	};
	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	builder_free(builder);
	return failed;
}
