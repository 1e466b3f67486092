/* The rules for gaps, and readings that no live run here gives on demand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/accounting/find_gaps.h"
#include "common/count/freebsd_table.h"
#include "common/count/json_csv.h"
#include "common/count/prometheus.h"
#include "common/count/summary.h"
#include "support/check.h"

#define MS UINT64_C(1000000)

static void
stolen_time_is_no_gap(void **state)
{
	const struct cpu_usage used = { .own_ns = 1000 * MS };
	const struct clock_samples clock = { .scope = PMC_SCOPE_ALL,
		.period_ns = MS,
		.running_ns = 3000 * MS,
		.sampled_ns = 1000 * MS };

	assert_int_equal(
	    find_gap_in_processes(&used, true, clock.running_ns), 0);
	assert_int_equal(find_gap_in_samples(&used, &clock), 0);
}

static void
switches_excuse_only_so_much(void **state)
{
	const struct cpu_usage used = { .own_ns = 400 * MS,
		.switches = 1000000 };

	assert_int_equal(find_gap_in_processes(&used, false, 200 * MS), 0);
	assert_int_equal(find_gap_in_processes(&used, false, 5 * MS), 395 * MS);
	assert_int_equal(find_gap_in_cgroup(&used, 5 * MS), 395 * MS);
}

/* As under an emulator, where an exit takes tens of milliseconds. */
static void
slow_exits_are_no_gap(void **state)
{
	struct cpu_usage used = { .own_ns = 1400 * MS, .system_ns = 900 * MS };

	assert_int_equal(find_gap_in_processes(&used, false, 1100 * MS), 0);
	used.system_ns = 100 * MS;
	assert_int_equal(
	    find_gap_in_processes(&used, false, 1100 * MS), 300 * MS);
}

static void
a_cpu_with_no_event_is_a_gap_if_it_was_wanted(void **state)
{
	uint64_t online_ns[CPU_SETSIZE] = { 1000 * MS, 300 * MS };
	const struct accounting accounting = { .online_ns = online_ns };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	assert_int_equal(find_gap_in_cpus(&accounting, &cpus, 1000 * MS), 0);
	CPU_SET(1, &cpus);
	assert_int_equal(
	    find_gap_in_cpus(&accounting, &cpus, 1000 * MS), 300 * MS);
}

/* The count in JSON, CSV, the summary, the table and Prometheus's format. */
static char *
in_every_output(uint32_t flags, uint64_t value)
{
	static char name[] = "faults";
	const struct event_request request = {
		.typed = name, .spec = name, .role = GROUP_ALONE
	};
	struct count count = { .request = &request,
		.info = { .name = name, .unit = "" },
		.cpu = -1,
		.reading = { .status = PMC_STATUS_SCALED,
		    .flags = flags,
		    .raw = 42,
		    .value = value,
		    .reason = "a thread was missed" } };
	const struct count_list list = { &count, 1, 1 };
	char path[] = "/tmp/libpmc-test-XXXXXX", *text;
	struct prometheus metrics;
	struct count_table table = { 0 };
	size_t size;
	FILE *const out = open_memstream(&text, &size);
	FILE *in;

	lines_print(&(struct fields) { .out = out }, "total", &list, 0);
	lines_print(
	    &(struct fields) { .out = out, .csv = true }, "total", &list, 0);
	assert_int_equal(summary_print_counts(out, &list, MS), 0);
	assert_int_equal(table_print_row(&table, out, &list), 0);
	table_close(&table);
	assert_int_equal(close(mkstemp(path)), 0);
	assert_int_equal(prometheus_open(&metrics, path), 0);
	assert_int_equal(prometheus_write(&metrics, &list,
			     &(struct metric_results) { 0 }, false),
	    0);
	prometheus_close(&metrics);
	assert_non_null(in = fopen(path, "r"));
	for (int c; (c = fgetc(in)) != EOF;)
		fputc(c, out);
	fclose(in);
	unlink(path);
	fclose(out);
	return text;
}

static void
an_incomplete_reading_says_so(void **state)
{
	char *const text = in_every_output(PMC_READING_INCOMPLETE, 42);

	assert_non_null(strstr(text,
	    "\"status\":\"incomplete\",\"raw\":42,\"value\":42,\"low\":null"));
	assert_non_null(strstr(text, ",incomplete,42,42,,,"));
	assert_non_null(strstr(text, ">42"));
	assert_non_null(strstr(text, "(incomplete: a thread was missed)"));
	assert_non_null(strstr(text, "status=\"incomplete\"} 1"));
	assert_null(strstr(text, "res%"));
	free(text);
}

static void
an_overflow_shows_no_value(void **state)
{
	char *const text = in_every_output(PMC_READING_OVERFLOW, UINT64_MAX);

	assert_non_null(
	    strstr(text, "\"status\":\"overflow\",\"raw\":42,\"value\":null"));
	assert_non_null(strstr(text, ",overflow,42,,,,"));
	assert_non_null(strstr(text, "(it does not fit in 64 bits)"));
	assert_non_null(strstr(text, "<overflow>"));
	assert_non_null(strstr(text, "status=\"overflow\"} 1"));
	assert_null(strstr(text, "551615"));
	assert_null(strstr(text, "551,615"));
	free(text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stolen_time_is_no_gap),
		cmocka_unit_test(switches_excuse_only_so_much),
		cmocka_unit_test(slow_exits_are_no_gap),
		cmocka_unit_test(a_cpu_with_no_event_is_a_gap_if_it_was_wanted),
		cmocka_unit_test(an_incomplete_reading_says_so),
		cmocka_unit_test(an_overflow_shows_no_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
