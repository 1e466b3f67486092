/*
 * What the stage sends must name its samples in a reader that has no files.
 * test-tag: tsan
 */
#include "analysis/machine/stream.h"

#include <unistd.h>

#include "analysis/machine/process.h"
#include "analysis/record/symbolize_stage.h"

enum { BASE = 0x10000000 };

static struct symbolize_stage *stage;
static struct machine *reader;
static int sent[PMC_RECORD_END + 1];
static char tracers[512]; /* their texts, joined */
static uint64_t now_ns;

static int
take(void *arg, const struct pmc_record *record)
{
	sent[record->type]++;
	if (record->type == PMC_RECORD_TRACER)
		strncat(tracers, record->u.text.text,
		    sizeof(tracers) - strlen(tracers) - 1);
	return machine_apply(reader, record);
}

static void
new_reader(void)
{
	machine_free(reader);
	reader = machine_create(&(struct machine_options) { 0 });
	memset(sent, 0, sizeof(sent));
	tracers[0] = '\0';
}

static void
add(struct pmc_record record)
{
	record.time_ns = now_ns += NS_PER_SECOND;
	assert_int_equal(symbolize_stage_add(stage, &record), 0);
}

static int
set_up(void **state)
{
	warnings = 0;
	new_reader();
	stage =
	    symbolize_stage_create(&(struct machine_options) { 0 }, take, NULL);
	add(record_blank(PMC_RECORD_START, 0));
	return 0;
}

static int
tear_down(void **state)
{
	symbolize_stage_free(stage);
	machine_free(reader);
	reader = NULL;
	return 0;
}

static void
sample(int32_t pid, uint64_t pc)
{
	struct pmc_record r = record_blank(PMC_RECORD_SAMPLE, 0);

	r.pid = r.tid = pid;
	r.u.sample = (struct pmc_record_sample) { .depth = 1, .chain = &pc };
	add(r);
}

/* Returns the run-time address of the plugin's own function. */
static uint64_t
map_plugin(int32_t pid, const char *name, const char *file)
{
	char plugin[32];

	snprintf(plugin, sizeof(plugin), "plugin-%s.so", name);
	copy_workload(plugin, test_scratch(file));
	add(map_record(pid, BASE, 1 << 16, test_scratch(file)));
	return BASE + landmark(test_scratch(file), name).address;
}

static void
each_function_is_sent_once_by_the_flush(void **state)
{
	char file[16];
	uint64_t pc = 0;

	/* More files than there are threads to read them. */
	for (int32_t pid = 1; pid <= 20; pid++) {
		snprintf(file, sizeof(file), "once%d", pid);
		pc = map_plugin(pid, "first", file);
		unlink(test_scratch(file));
	}
	for (int32_t i = 0; i < 60; i++)
		sample(1 + i % 20, pc + i / 20);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	assert_int_equal(sent[PMC_RECORD_SYMBOL], 20);
	assert_int_equal(sent[PMC_RECORD_SAMPLE], 60);
	for (int32_t pid = 1; pid <= 20; pid++)
		assert_string_equal(name_at(reader, pid, pc), "first");
}

static void
a_tick_passes_on_no_sample_without_its_name(void **state)
{
	const uint64_t pc = map_plugin(1, "first", "ticked");
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, 0);

	unlink(test_scratch("ticked"));
	sample(1, pc);
	notice.u.text.text = "behind the sample";
	add(notice);
	do {
		assert_int_equal(symbolize_stage_tick(stage, now_ns), 0);
		assert_int_equal(
		    sent[PMC_RECORD_SYMBOL], sent[PMC_RECORD_SAMPLE]);
		assert_int_equal(
		    sent[PMC_RECORD_NOTICE], sent[PMC_RECORD_SAMPLE]);
	} while (sent[PMC_RECORD_SAMPLE] == 0 && usleep(1000) == 0);
	assert_string_equal(name_at(reader, 1, pc), "first");
}

static void
a_new_log_stands_alone(void **state)
{
	struct pmc_record name = task_record(PMC_RECORD_NAME, 1, 0);
	const uint64_t pc = map_plugin(1, "first", "rotated");

	unlink(test_scratch("rotated"));
	name.u.task.name = "parent";
	add(name);
	add(record_blank(PMC_RECORD_EVENT, 0));
	add(task_record(PMC_RECORD_FORK, 2, 1));
	add(task_record(PMC_RECORD_FORK, 3, 1));
	add(task_record(PMC_RECORD_EXIT, 3, 1));
	sample(1, pc);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	new_reader();
	assert_int_equal(symbolize_stage_restart(stage), 0);
	assert_int_equal(sent[PMC_RECORD_START], 1);
	assert_int_equal(sent[PMC_RECORD_EVENT], 1);
	assert_int_equal(sent[PMC_RECORD_NAME], 2);
	assert_int_equal(sent[PMC_RECORD_MAP], 2);
	sample(2, pc);
	assert_string_equal(name_at(reader, 2, pc), "first");
}

static void
a_new_log_has_each_tracer_s_first_and_last_declaration(void **state)
{
	struct pmc_record tracer = record_blank(PMC_RECORD_TRACER, 0);
	char text[16];

	tracer.u.text.text = text;
	for (uint32_t i = 0; i < 100; i++) {
		tracer.event = i % 2;
		snprintf(text, sizeof(text), " %u", i);
		add(tracer);
	}
	new_reader();
	assert_int_equal(symbolize_stage_restart(stage), 0);
	assert_string_equal(tracers, " 0 1 98 99");
}

static void
a_file_written_over_is_a_new_file(void **state)
{
	const uint64_t first = map_plugin(1, "first", "over");
	uint64_t second;

	sample(1, first);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	second = map_plugin(2, "second", "over");
	sample(2, second);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	unlink(test_scratch("over"));
	assert_string_equal(name_at(reader, 1, first), "first");
	assert_string_equal(name_at(reader, 2, second), "second");
}

static void
generated_code_is_named_as_it_changes(void **state)
{
	/* No process has such a pid, so the file is no one else's. */
	const int32_t pid = (1 << 23) + getpid();
	struct source_frame frame;
	struct place early;
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	assert_non_null(map = fopen(path, "w"));
	setvbuf(map, NULL, _IONBF, 0);
	add(map_record(pid, BASE, 4096, "//anon"));
	fprintf(map, "%x 10 old\n", BASE);
	sample(pid, BASE);
	assert_true(machine_locate(reader, pid, BASE, &early));
	fprintf(map, "%x 10 new\n", BASE);
	sample(pid, BASE);
	sample(pid, BASE + 0x20);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	fprintf(map, "%x 10 at exit\n", BASE + 0x20);
	add(task_record(PMC_RECORD_EXIT, pid, 0));
	fclose(map);
	unlink(path);
	assert_int_equal(image_describe(early.image, BASE, &frame, 1), 1);
	assert_string_equal(frame.name, "old");
	assert_string_equal(name_at(reader, pid, BASE), "new");
	assert_string_equal(name_at(reader, pid, BASE + 0x20), "at exit");
}

static int
files_held(const char *part)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4096];
	int count = 0;

	while (fgets(line, sizeof(line), maps) != NULL)
		count += strstr(line, part) != NULL;
	fclose(maps);
	return count;
}

static void
tick_for(int seconds)
{
	for (int i = 0; i < 4 * seconds; i++)
		assert_int_equal(
		    symbolize_stage_tick(stage, now_ns += NS_PER_SECOND / 4),
		    0);
}

static void
files_are_let_go_after_their_processes(void **state)
{
	const uint64_t pc = map_plugin(getpid(), "first", "lasting");
	char file[32];

	for (int32_t pid = 1 << 23; pid < (1 << 23) + 300; pid++) {
		snprintf(file, sizeof(file), "passing%d", pid);
		sample(pid, map_plugin(pid, "first", file));
		add(task_record(PMC_RECORD_EXIT, pid, 0));
	}
	assert_int_equal(files_held("/passing"), 300);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	/* Only seconds count, however many ticks fall in each. */
	tick_for(9);
	assert_int_equal(files_held("/passing"), 300);
	tick_for(3);
	assert_int_equal(files_held("/passing"), ENDED_MAX);
	tick_for(90);
	assert_int_equal(files_held("/passing"), 0);
	unlink(test_scratch("lasting"));
	sample(getpid(), pc);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	assert_string_equal(name_at(reader, getpid(), pc), "first");
}

/* Reading the mapped file then raises SIGBUS, on the thread that reads it. */
static void
a_file_cut_short_costs_one_warning(void **state)
{
	const uint64_t pc = map_plugin(1, "first", "cut");

	assert_int_equal(truncate(test_scratch("cut"), 0), 0);
	sample(1, pc);
	sample(1, pc + 1);
	assert_int_equal(symbolize_stage_flush(stage), 0);
	assert_int_equal(sent[PMC_RECORD_SYMBOL], 0);
	assert_int_equal(warnings, 1);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		/* First, as cmocka takes SIGBUS back for each later test. */
		TEST(a_file_cut_short_costs_one_warning),
		TEST(each_function_is_sent_once_by_the_flush),
		TEST(a_tick_passes_on_no_sample_without_its_name),
		TEST(a_new_log_stands_alone),
		TEST(a_new_log_has_each_tracer_s_first_and_last_declaration),
		TEST(a_file_written_over_is_a_new_file),
		TEST(generated_code_is_named_as_it_changes),
		TEST(files_are_let_go_after_their_processes),
	};

	unsetenv("DEBUGINFOD_URLS");
	warning_set_handler(keep_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
