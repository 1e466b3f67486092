/* Timelines from record streams whose every moment is known. */
#include <inttypes.h>

#include "analysis/input/through.h"
#include "base/record.h"
#include "support/check.h"

#define EPOCH_NS (UINT64_C(1800000000) * NS_PER_SECOND)

enum { OUT = PMC_SWITCH_OUT, PREEMPTED = OUT | PMC_SWITCH_PREEMPTED, IN = 0 };
enum { CLOCK, OFF_CPU };

static struct builder *builder;

/* Times are milliseconds since the start. A tid's process is its tens. */
static struct pmc_record
at(uint64_t ms, enum pmc_record_type type, int32_t tid)
{
	struct pmc_record r =
	    record_blank(type, NS_PER_SECOND + ms * NS_PER_MS);

	r.pid = tid < 0 ? -1 : tid / 10 * 10;
	r.tid = tid;
	r.cpu = 0;
	return r;
}

static void
add(struct pmc_record r)
{
	if (builder_add(builder, &r) < 0)
		fail_msg("%s", failure_text());
}

static void
start(uint64_t wall_ns)
{
	struct pmc_record r = at(0, PMC_RECORD_START, -1);

	r.u.start.wall_ns = wall_ns;
	add(r);
	r = at(0, PMC_RECORD_EVENT, -1);
	r.event = CLOCK;
	r.u.event = (struct pmc_record_event) { "cpu-clock", "ns", NS_PER_MS };
	add(r);
	r.event = OFF_CPU;
	r.u.event = (struct pmc_record_event) { "off-cpu", "ns",
		.flags = PMC_DECLARED_OFF_CPU };
	add(r);
}

static void
begin(struct profile_filter filter)
{
	builder_free(builder);
	builder = builder_create(&(struct builder_options) {
	    .machine.root = "/dev/null", .filter = filter, .keep_time = true });
	assert_non_null(builder);
	start(EPOCH_NS);
}

static void
fork_at(uint64_t ms, int32_t tid, int32_t parent)
{
	struct pmc_record r = at(ms, PMC_RECORD_FORK, tid);

	r.u.task.parent_pid = parent / 10 * 10;
	r.u.task.parent_tid = parent;
	add(r);
}

static void
switch_at(uint64_t ms, int32_t tid, uint32_t flags)
{
	struct pmc_record r = at(ms, PMC_RECORD_SWITCH, tid);

	r.u.switched.flags = flags;
	add(r);
}

static void
wake_at(uint64_t ms, int32_t tid, int32_t waker)
{
	struct pmc_record r = at(ms, PMC_RECORD_WAKEUP, waker);

	r.u.sample.woken = tid;
	add(r);
}

static void
sample_at(uint64_t ms, int32_t tid, uint32_t event, uint64_t weight_ms)
{
	const uint64_t pc = 0x1000 + ms % 3;
	struct pmc_record r = at(ms, PMC_RECORD_SAMPLE, tid);

	r.event = event;
	r.u.sample =
	    (struct pmc_record_sample) { .weight = weight_ms * NS_PER_MS,
		    .flags = PMC_SAMPLE_USER |
			(ms % 5 == 0 ? PMC_SAMPLE_TRUNCATED : 0),
		    .depth = 1,
		    .chain = &pc };
	add(r);
}

static void
lose_at(uint64_t ms, uint64_t count)
{
	struct pmc_record r = at(ms, PMC_RECORD_LOST, -1);

	r.u.lost.count = count;
	add(r);
}

static void
totals_at(uint64_t ms, uint64_t wall_ms)
{
	struct pmc_record r = at(ms, PMC_RECORD_TIMES, -1);

	r.cpu = -1;
	r.u.times.wall_ns = wall_ms * NS_PER_MS;
	add(r);
}

static void
region_at(uint64_t ms, int32_t tid, const char *name, uint32_t flags)
{
	struct pmc_record r = at(ms, PMC_RECORD_REGION, tid);

	r.u.region = (struct pmc_record_region) { name, flags };
	add(r);
}

static const struct profile *
finish(uint64_t ms)
{
	const struct profile *p;

	add(at(ms, PMC_RECORD_END, -1));
	assert_non_null(p = builder_profile(builder));
	check_profile(p);
	return p;
}

/* Each of a thread's intervals, as its state, its length and any waker. */
static const char *
states_of(const struct profile *p, int32_t tid)
{
	static char text[512];
	const struct timeline *line = p->timeline;
	FILE *out = fmemopen(text, sizeof(text), "w");

	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *in = &line->intervals[i];

		if (line->tasks[in->task].tid != tid)
			continue;
		fprintf(out, "%s%s %" PRIu64, ftell(out) > 0 ? ", " : "",
		    task_state_name(in->state),
		    (in->end_ns - in->start_ns) / NS_PER_MS);
		if (in->waker != PROFILE_NONE)
			fprintf(out, " by %d", line->tasks[in->waker].tid);
	}
	fclose(out);
	return text;
}

/* Each process on the chain, with its own part of it. */
static const char *
chain_of(const struct profile *p)
{
	static char text[512];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct process_tree tree;

	assert_int_equal(process_tree_make(&tree, p->timeline), 0);
	assert_int_equal(process_tree_find_chain(&tree, p->timeline), 0);
	for (size_t i = 0; i < tree.count; i++)
		if (tree.rows[i].on_chain)
			fprintf(out, "%s%d:%" PRIu64, i > 0 ? " " : "",
			    tree.rows[i].task->pid,
			    tree.rows[i].chain_ns / NS_PER_MS);
	process_tree_free(&tree);
	fclose(out);
	return text;
}

static void
a_life_divides_into_states(void **state)
{
	begin((struct profile_filter) { 0 });
	fork_at(10, 11, 10);
	switch_at(12, 11, IN);
	switch_at(20, 11, PREEMPTED);
	switch_at(23, 11, IN);
	switch_at(30, 11, OUT);
	wake_at(70, 11, 10);
	switch_at(75, 11, IN);
	add(at(76, PMC_RECORD_EXIT, 11));
	assert_string_equal(states_of(finish(100), 11),
	    "runnable 2, running 8, runnable 3, running 7, blocked 40 by 10, runnable 5, running 1");
}

static void
a_command_begins_at_its_exec(void **state)
{
	begin((struct profile_filter) { 0 });
	switch_at(0, 10, OUT | PMC_SWITCH_EARLIER);
	add(at(30, PMC_RECORD_EXEC, 10));
	switch_at(35, 10, OUT);
	assert_string_equal(states_of(finish(40), 10), "running 5, blocked 5");
}

static void
what_follows_shows_whether_a_thread_was_on_a_cpu(void **state)
{
	const struct profile *p;

	begin((struct profile_filter) { 0 });
	for (int32_t tid = 10; tid <= 12; tid++)
		switch_at(0, tid, PREEMPTED | PMC_SWITCH_EARLIER);
	switch_at(4, 10, OUT);
	switch_at(4, 11, IN);
	p = finish(10);
	assert_string_equal(states_of(p, 10), "running 4, blocked 6");
	assert_string_equal(states_of(p, 11), "runnable 4, running 6");
	assert_string_equal(states_of(p, 12), "unknown 10");
}

static void
losses_and_pauses_are_unknown_time(void **state)
{
	const struct profile *p;

	begin((struct profile_filter) { 0 });
	add(at(0, PMC_RECORD_NAME, 10));
	switch_at(5, 10, OUT);
	sample_at(9, 20, CLOCK, 1);
	sample_at(15, 20, OFF_CPU, 1);
	lose_at(30, 7);
	switch_at(31, 10, IN);
	totals_at(40, 40);
	totals_at(90, 40);
	switch_at(92, 10, OUT);
	p = finish(100);
	assert_string_equal(states_of(p, 10),
	    "running 5, blocked 4, unknown 22, running 9, unknown 50, running 2, blocked 8");
	assert_int_equal(p->timeline->nmarks, 2);
	assert_int_equal(p->timeline->marks[0].count, 7);
	assert_int_equal(p->timeline->marks[1].kind, MARK_PAUSE);
}

static void
merged_recordings_line_up_by_wall_clock(void **state)
{
	const struct profile *p;

	begin((struct profile_filter) { 0 });
	sample_at(10, 10, CLOCK, 1);
	start(EPOCH_NS - 500 * NS_PER_MS);
	sample_at(20, 10, CLOCK, 1);
	p = finish(30);
	assert_int_equal(p->start_wall_ns, EPOCH_NS - 500 * NS_PER_MS);
	assert_int_equal(p->timeline->samples[0].time_ns, 20 * NS_PER_MS);
	assert_int_equal(p->timeline->samples[1].time_ns, 510 * NS_PER_MS);
	assert_int_equal(p->timeline->ntasks, 2);
}

static void
a_region_chooses_samples_and_waits(void **state)
{
	const struct profile *p;
	struct wait_list list;

	begin((struct profile_filter) { .region = "load" });
	sample_at(1, 10, CLOCK, 1);
	region_at(2, 10, "load", 0);
	sample_at(3, 10, CLOCK, 2);
	sample_at(3, 11, CLOCK, 4);
	region_at(4, 10, "parse", 0);
	sample_at(5, 10, CLOCK, 8);
	switch_at(6, 10, OUT);
	switch_at(9, 10, IN);
	region_at(10, 10, NULL, PMC_REGION_RECORD_END);
	region_at(11, 10, "load", PMC_REGION_RECORD_END);
	sample_at(12, 10, CLOCK, 16);
	switch_at(13, 10, OUT);
	p = finish(20);
	assert_int_equal(p->events[CLOCK].weight, (2 + 8) * NS_PER_MS);
	assert_int_equal(p->timeline->nmarks, 2);
	assert_string_equal(p->timeline->marks[1].name, "parse");
	assert_int_equal(p->timeline->marks[1].depth, 1);
	assert_int_equal(p->timeline->marks[1].end_ns, 10 * NS_PER_MS);
	assert_int_equal(
	    wait_list_make(&list, p, &(struct wait_filter) { 0 }), 0);
	assert_int_equal(list.count, 1);
	assert_int_equal(list.waits[0].duration_ns, 3 * NS_PER_MS);
	wait_list_free(&list);
}

static void
a_region_that_never_began_is_reported(void **state)
{
	begin((struct profile_filter) { .region = "lode" });
	region_at(2, 10, "load", 0);
	assert_string_equal(finish(3)->notices[0],
	    "no region is called \"lode\"; the recording has \"load\"");
}

static void
the_chain_goes_through_what_ended_last(void **state)
{
	begin((struct profile_filter) { 0 });
	fork_at(0, 20, 10);
	fork_at(0, 30, 10);
	add(at(0, PMC_RECORD_NAME, 10));
	add(at(40, PMC_RECORD_EXIT, 20));
	fork_at(41, 40, 10);
	fork_at(42, 50, 40);
	add(at(60, PMC_RECORD_EXIT, 30));
	add(at(90, PMC_RECORD_EXIT, 50));
	add(at(95, PMC_RECORD_EXIT, 40));
	add(at(100, PMC_RECORD_EXIT, 10));
	assert_string_equal(chain_of(finish(100)), "10:6 20:40 40:6 50:48");
}

static void
a_child_that_was_not_waited_for_is_off_the_chain(void **state)
{
	begin((struct profile_filter) { 0 });
	add(at(0, PMC_RECORD_NAME, 10));
	fork_at(1, 20, 10);
	add(at(50, PMC_RECORD_EXIT, 20)); /* while its parent runs */
	fork_at(60, 30, 10);
	switch_at(61, 10, OUT);
	add(at(70, PMC_RECORD_EXIT, 30)); /* and its parent sleeps on */
	switch_at(900, 10, IN);
	fork_at(901, 40, 10);
	switch_at(902, 10, OUT);
	add(at(991, PMC_RECORD_EXIT, 40));
	switch_at(992, 10, IN);
	add(at(1000, PMC_RECORD_EXIT, 10));
	assert_string_equal(chain_of(finish(1000)), "10:910 40:90");
}

/* Records of any kind about a few threads, which need make no sense. */
static const struct profile *
any_recording(unsigned seed, struct profile_filter filter, bool in_order)
{
	static const char *const names[] = { "a", "b", NULL };
	uint64_t ms = 0;

	begin(filter);
	for (int i = 0; i < 200; i++) {
		const unsigned r = (unsigned)rand_r(&seed), more = r >> 12;
		const int32_t tid = (int32_t)(10 * (1 + r % 3) + r / 3 % 2);
		const int32_t other =
		    (int32_t)(10 * (1 + more % 3) + more / 3 % 2);
		struct pmc_record arguments;

		ms = in_order || r % 7 != 0 ? ms + more % 3 : ms / 2;
		switch (r / 8 % 16) {
		case 0:
			fork_at(ms, tid, other);
			break;
		case 1:
			add(at(ms, more % 2 ? PMC_RECORD_EXIT : PMC_RECORD_EXEC,
			    tid));
			break;
		case 2:
			wake_at(ms, tid, other);
			break;
		case 3:
			if (more % 8 < 2)
				lose_at(ms, more % 100);
			else if (more % 8 == 2 && !in_order)
				totals_at(ms, 1);
			else if (more % 8 == 3 && !in_order)
				start(more % 5 * EPOCH_NS);
			break;
		case 4:
			region_at(ms, tid, names[more % 3], more / 3 % 2);
			break;
		case 5:
			arguments = at(ms, PMC_RECORD_ARGUMENTS, tid);
			arguments.u.aux.data = (const uint8_t *)"a\0\0bc\0";
			arguments.u.aux.size = more % 7;
			add(arguments);
			break;
		case 6:
		case 7:
		case 8:
			sample_at(
			    ms, tid, more % 2, 1 + more % min_u64(ms + 1, 9));
			break;
		default:
			switch_at(ms, tid, more % 8);
		}
	}
	return finish(ms);
}

static void
any_records_give_a_sound_timeline(void **state)
{
	for (unsigned seed = 0; seed < 1000; seed++)
		any_recording(seed,
		    (struct profile_filter) {
			.from_ns = seed % 3 * 20 * NS_PER_MS,
			.to_ns = seed % 5 == 0 ? 90 * NS_PER_MS : 0,
			.process = seed % 7 == 0 ? "20" : NULL,
			.region = seed % 11 == 0 ? "a" : NULL },
		    seed % 2 == 0);
}

static void
selecting_a_range_equals_loading_it(void **state)
{
	for (unsigned seed = 0; seed < 200; seed++) {
		const uint64_t from = (1 + seed % 50) * NS_PER_MS;
		const uint64_t to = from + (1 + seed % 70) * NS_PER_MS;
		const struct profile *p = any_recording(seed,
		    (struct profile_filter) { .from_ns = from, .to_ns = to },
		    true);
		const struct profile_quality loaded = p->quality;
		const uint64_t weights[] = { p->events[0].weight,
			p->events[1].weight };
		struct profile part;

		p = any_recording(seed, (struct profile_filter) { 0 }, true);
		assert_int_equal(
		    profile_select(&part, p, from, to, PROFILE_NONE), 0);
		check_profile(&part);
		assert_int_equal(part.events[0].weight, weights[0]);
		assert_int_equal(part.events[1].weight, weights[1]);
		assert_int_equal(part.quality.samples, loaded.samples);
		assert_int_equal(part.quality.filtered, loaded.filtered);
		assert_int_equal(part.quality.truncated, loaded.truncated);
		assert_int_equal(part.quality.unnamed, loaded.unnamed);
		assert_int_equal(part.quality.lost, loaded.lost);
		profile_selection_free(&part);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_life_divides_into_states),
		cmocka_unit_test(a_command_begins_at_its_exec),
		cmocka_unit_test(
		    what_follows_shows_whether_a_thread_was_on_a_cpu),
		cmocka_unit_test(losses_and_pauses_are_unknown_time),
		cmocka_unit_test(merged_recordings_line_up_by_wall_clock),
		cmocka_unit_test(a_region_chooses_samples_and_waits),
		cmocka_unit_test(a_region_that_never_began_is_reported),
		cmocka_unit_test(the_chain_goes_through_what_ended_last),
		cmocka_unit_test(
		    a_child_that_was_not_waited_for_is_off_the_chain),
		cmocka_unit_test(any_records_give_a_sound_timeline),
		cmocka_unit_test(selecting_a_range_equals_loading_it),
	};
	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	builder_free(builder);
	return failed;
}
