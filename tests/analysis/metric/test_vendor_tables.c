/*
 * Every formula and threshold of Linux's x86 and arm64 tables parses, and each
 * name in it resolves. PMC_PMU_EVENTS names a tools/perf/pmu-events folder.
 */
/* test-tag: plain */
#include <glob.h>
#include <stdio.h>
#include <strings.h>

#include "analysis/metric/imported.h"
#include "analysis/metric/metric.h"
#include "analysis/util/failure.h"
#include "common/catalog/pmu_events.h"
#include "support/check.h"

static size_t formulas, thresholds, unresolved;

/* Events that a driver names in sysfs, and that so are in no table. */
static bool
is_from_driver(const char *name)
{
	static const char *const starts[] = { "topdown-", "cstate_", "msr/",
		"cycles-t", "cycles-ct", "el-start", "tx-start", "imx8_ddr0/",
		"imx9_ddr0/" };
	static const char *const names[] = { "duration_time", "tsc", "cycles",
		"instructions", "l2i_cache", "l2i_cache_refill" };

	for (size_t i = 0; i < nitems(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	for (size_t i = 0; i < nitems(names); i++)
		if (strcasecmp(name, names[i]) == 0)
			return true;
	return false;
}

static bool
is_listed(const json_t *entries, const char *name)
{
	const size_t length = strcspn(name, ",/:");
	char bare[256];

	snprintf(bare, sizeof(bare), "%.*s", (int)length, name);
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (strcasecmp(pmu_events_text(
				   json_array_get(entries, i), "EventName"),
			bare) == 0)
			return true;
	return is_from_driver(bare) || is_from_driver(name) ||
	    strncmp(name, "event=", 6) == 0;
}

/* NAME, NAME/terms/ or pmu/NAME,terms/. */
static bool
is_event(const json_t *entries, const char *name)
{
	const char *const slash = strchr(name, '/');

	return is_listed(entries, name) ||
	    (slash != NULL && is_listed(entries, slash + 1));
}

static double
one(void *arg, const char *name)
{
	return 1;
}

static void
check(const char *folder, const json_t *entries,
    const struct metric_table *table, const struct metric_row *row,
    const char *text, struct string_set *seen)
{
	const struct metric_machine machine = {
		.cpuid = "0x410fd490", .literal = one, .source_count = one
	};
	struct formula formula;
	struct metric metric;

	if (metric_compile(&metric, table, row, text, &machine) < 0)
		fail_msg("%s: %s", folder, failure_text());
	metric_free(&metric);
	/* Compiling leaves out the sides that are not taken. */
	assert_int_equal(formula_parse(&formula, text, NULL, NULL), 0);
	for (size_t i = 0; i < formula.count; i++) {
		const char *const name = formula.nodes[i].name;
		const size_t before = seen->count;

		if (formula.nodes[i].op != FORMULA_NAME ||
		    metric_table_find(table, name, row) != NULL ||
		    pmci_strings_index(seen, name) < before ||
		    is_event(entries, name))
			continue;
		print_message("%s: %s: %s\n", folder, row->name, name);
		unresolved++;
	}
	formula_free(&formula);
}

static void
check_folder(const char *folder, const json_t *standard)
{
	json_t *const entries = json_array();
	struct metric_table table = { 0 };
	struct string_set seen = { 0 };

	assert_int_equal(pmu_events_read(folder, entries), 0);
	assert_int_equal(pmu_events_merge_standard(entries, standard), 0);
	assert_int_equal(metric_add_entries(&table, entries,
			     (struct metric_constraints) { 0 }),
	    0);
	/* Arm's driver names the architecture's events, listed or not. */
	if (strstr(folder, "/arch/arm64/") != NULL)
		json_array_extend(entries, (json_t *)standard);
	for (size_t i = 0; i < table.count; i++) {
		const struct metric_row *const row = &table.rows[i];

		check(folder, entries, &table, row, row->formula, &seen);
		formulas++;
		if (row->threshold == NULL)
			continue;
		check(folder, entries, &table, row, row->threshold, &seen);
		thresholds++;
	}
	pmci_strings_free(&seen);
	metric_table_free(&table);
	json_decref(entries);
}

static void
every_formula_parses_and_resolves(void **state)
{
	const char *const top = getenv("PMC_PMU_EVENTS");
	json_t *standard;
	char path[PATH_MAX];
	glob_t folders;

	if (top == NULL)
		skip_because(
		    "Linux's pmu-events tables are absent (PMC_PMU_EVENTS)");
	standard = json_array();
	snprintf(path, sizeof(path), "%s/arch/arm64", top);
	assert_int_equal(pmu_events_read(path, standard), 0);
	snprintf(
	    path, sizeof(path), "%s/arch/{x86/*,arm64/*/*,arm64/*/*/*}/", top);
	assert_int_equal(
	    glob(path, GLOB_BRACE | GLOB_ONLYDIR, NULL, &folders), 0);
	for (size_t i = 0; i < folders.gl_pathc; i++)
		if (folders.gl_pathv[i][strlen(folders.gl_pathv[i]) - 1] == '/')
			check_folder(folders.gl_pathv[i], standard);
	print_message("%zu formulas, %zu thresholds\n", formulas, thresholds);
	globfree(&folders);
	json_decref(standard);
	assert_true(formulas > 5000 && thresholds > 2000);
	assert_int_equal(unresolved, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
	    every_formula_parses_and_resolves) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
