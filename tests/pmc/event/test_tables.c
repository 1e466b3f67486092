/* The tables by CPU id, and the public calls over them. */
#include <fcntl.h>
#include <libpmc/catalog.h>
#include <pmc.h>
#include <unistd.h>

#include "machine.h"
#include "pmc/event/table.h"
#include "resolve.h"

static void
each_cpu_gets_its_table(void **state)
{
	static const char *const cases[][2] = {
		{ "AuthenticAMD-23-1-2", "amdzen1" },
		{ "AuthenticAMD-23-31-0", "amdzen2" },
		{ "AuthenticAMD-25-1-1", "amdzen3" },
		{ "AuthenticAMD-25-50-0", "amdzen3" },
		{ "AuthenticAMD-25-11-1", "amdzen4" },
		{ "AuthenticAMD-26-2-1", "amdzen5" },
		{ "GenuineIntel-6-9E-D", "skylake" },
		{ "GenuineIntel-6-55-4", "skylakex" },
		{ "GenuineIntel-6-55-7", "cascadelakex" },
		{ "GenuineIntel-6-8F", "sapphirerapids" },
		{ "GenuineIntel-6-B7-1", "alderlake" },
		{ "0x00000000413fd0c1", "neoverse-n1" },
		{ "GenuineIntel-6-F-1", NULL },
		{ "GenuineIntel-6-", NULL },
		{ "../../x", NULL },
	};
	struct pmci_table table;

	machine_use("no-pmu");
	for (size_t i = 0; i < nitems(cases); i++) {
		assert_int_equal(
		    pmci_table_find(cases[i][0], &table), cases[i][1] != NULL);
		if (cases[i][1] != NULL)
			assert_string_equal(table.name, cases[i][1]);
	}
}

/* Lists rely on the order to show a name once. */
static void
tables_are_sorted_with_no_row_twice(void **state)
{
	struct pmci_table table;

	for (unsigned int i = 0; pmci_table_builtin(i, &table); i++) {
		struct pmci_row row = { 0 }, last = { .name = "", .pmu = "" };

		for (; pmci_table_next(&table, &row); last = row)
			assert_true(strcmp(last.name, row.name) < 0 ||
			    (strcmp(last.name, row.name) == 0 &&
				strcmp(last.pmu, row.pmu) < 0));
		assert_true(last.index > 20 && last.index < PMC_EV_TSC_TSC);
	}
}

static void
names_and_indices(void **state)
{
	static const char intel[] = "GenuineIntel-6-55-4";
	int index;

	machine_use("zen3");
	assert_int_equal(pmc_pmu_enabled(), 1);
	index = pmc_pmu_idx_get_by_event(NULL, "instructions");
	assert_string_equal(
	    pmc_pmu_event_get_by_idx(NULL, index), "ex_ret_instr");
	assert_string_equal(pmc_name_of_event(index), "ex_ret_instr");
	index = pmc_pmu_idx_get_by_event(intel, "LLC_MISSES");
	assert_string_equal(
	    pmc_pmu_event_get_by_idx(intel, index), "longest_lat_cache.miss");
	assert_int_equal(pmc_pmu_idx_get_by_event(NULL, "nothing"), -1);
	assert_int_equal(pmc_pmu_idx_get_by_event(NULL, NULL), -1);
	assert_null(pmc_pmu_event_get_by_idx(NULL, -1));
	assert_null(pmc_pmu_event_get_by_idx(NULL, 100000));
	assert_null(pmc_pmu_event_get_by_idx("unknown", 0));
	assert_string_equal(pmc_name_of_event(PMC_EV_SOFT_FIRST), "CLOCK.HARD");
	assert_string_equal(pmc_name_of_event(PMC_EV_TSC_TSC), "TSC");
	assert_null(pmc_name_of_event(0x7000));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(pmc_pmu_sample_rate_get("ls_smi_rx"), 65536);
	machine_use("skylakex");
	assert_int_equal(pmc_pmu_sample_rate_get("branches,usr"), 400009);
	setenv("LIBPMC_CPUID", "unknown", 1);
	assert_int_equal(pmc_pmu_enabled(), 0);
}

static void
driver_requests(void **state)
{
	struct pmc_op_pmcallocate request = { .pm_mode = PMC_MODE_TC };

	machine_use("zen3");
	assert_int_equal(pmc_pmu_pmcallocate("ls_int_taken,usr", &request), 0);
	assert_int_equal(request.pm_class, PMC_CLASS_K8);
	assert_int_equal(request.pm_md.pm_perf.pm_config, 0x2c);
	assert_int_equal(
	    request.pm_caps & (PMC_CAP_USER | PMC_CAP_SYSTEM), PMC_CAP_USER);
	assert_int_equal(pmc_pmu_pmcallocate("nothing", &request), ENOENT);
	assert_int_equal(pmc_pmu_pmcallocate("page-faults", &request), ENOENT);
	machine_use("no-pmu");
	assert_int_equal(
	    pmc_pmu_pmcallocate("instructions", &request), EOPNOTSUPP);
}

static bool
class_has(enum pmc_class class, const char *name)
{
	const char **names;
	bool found = false;
	int count;

	assert_pmc(pmc_event_names_of_class(class, &names, &count));
	while (count-- > 0)
		found |= strcmp(names[count], name) == 0;
	free((void *)names);
	return found;
}

static void
names_of_classes(void **state)
{
	const char **names;
	int count;

	machine_use("zen3");
	assert_true(class_has(PMC_CLASS_SOFT, "PAGE_FAULT.WRITE"));
	assert_true(class_has(PMC_CLASS_K8, "ls_smi_rx"));
	assert_false(class_has(PMC_CLASS_K8, "l3_misses"));
	assert_false(class_has(PMC_CLASS_SOFT, "mem:0x2000"));
	pmci_event_free(resolve("mem:0x2000", NULL));
	assert_true(class_has(PMC_CLASS_SOFT, "mem:0x2000"));
	assert_int_equal(
	    pmc_event_names_of_class(PMC_CLASS_IAP, &names, &count), -1);
	assert_int_equal(errno, EINVAL);
}

static void
check_printed(
    void (*print)(const char *), const char *filter, const char *wanted)
{
	const int saved = dup(1), file = creat(test_scratch("out"), 0600);
	size_t size;
	char *text;

	fflush(stdout);
	dup2(file, 1);
	print(filter);
	fflush(stdout);
	dup2(saved, 1);
	close(saved);
	close(file);
	text = test_read_file(test_scratch("out"), &size);
	assert_string_equal(text, wanted);
	free(text);
}

static void
import(const char *cpuid, const char *text)
{
	char name[96];

	mkdir(test_scratch("imports"), 0755);
	snprintf(name, sizeof(name), "imports/%s.tsv", cpuid);
	test_write_file(test_scratch(name), text, strlen(text));
	setenv("LIBPMC_CPUID", cpuid, 1);
}

static void
printing(void **state)
{
	machine_use("zen3");
	check_printed(pmc_pmu_print_counters, "LS_SMI", "\tls_smi_rx\n");
	check_printed(
	    pmc_pmu_print_counter_desc, "ls_smi", "ls_smi_rx:\tevent=0x2b\n");
	import("AuthenticAMD-99-1-0",
	    "libpmc-events-1\tnext\nnovel\t\tevent=0x1\tcache\tShort\tLong\n");
	check_printed(pmc_pmu_print_counters, NULL, "\tnovel\n");
	check_printed(pmc_pmu_print_counter_desc, "nov", "novel:\tShort\n");
	check_printed(pmc_pmu_print_counter_desc_long, "nov", "novel:\nLong\n");
	check_printed(pmc_pmu_print_counter_full, "nov",
	    "name: novel\ndesc: Short\nevent: event=0x1\ntopic: cache\n");
}

static void
an_import_cut_anywhere_is_whole_rows_or_refused(void **state)
{
	static const char whole[] = "libpmc-events-1\tnext\n"
				    "a\t\tevent=0x12\t\tShort\t\n"
				    "b\t\tevent=0x34\t\t\t\n";

	machine_use("zen3");
	for (size_t size = 0; size < sizeof(whole); size++) {
		char cpuid[32], text[sizeof(whole)];
		struct pmci_event *event;

		snprintf(cpuid, sizeof(cpuid), "AuthenticAMD-98-%zX-0", size);
		snprintf(text, size + 1, "%s", whole);
		import(cpuid, text);
		if ((event = pmci_event_resolve("a", NULL)) == NULL)
			check_failure(text, PMC_CAUSE_FORMAT, "list --import");
		else
			assert_int_equal(event->parts[0].attr.config, 0x12);
		assert_true(event != NULL || size + 1 < sizeof(whole));
		pmci_event_free(event);
		pmci_event_free(resolve("cycles", NULL));
	}
}

static int
stop_at_once(void *calls, const struct pmc_catalog_entry *entry)
{
	assert_int_equal(entry->kind, PMC_CATALOG_SOFT);
	return ++*(int *)calls + 6;
}

static void
catalog_calls(void **state)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	int calls = 0;

	machine_use("alderlake");
	assert_int_equal(
	    pmc_catalog_list(PMC_CATALOG_ALL, stop_at_once, &calls), 7);
	assert_int_equal(pmc_catalog_list(PMC_CATALOG_ALL, NULL, NULL), -1);
	assert_int_equal(errno, EINVAL);
	assert_pmc(pmc_catalog_cpu(&cpu));
	assert_int_equal(cpu.core_types, 2);
	assert_string_equal(cpu.table, "alderlake");
	assert_string_equal(cpu.imports, test_scratch("imports"));
	assert_int_equal(pmc_catalog_cpu(NULL), -1);
	assert_int_equal(errno, EINVAL);
}

#define TEST(f) cmocka_unit_test_teardown(f, machine_leave)

int
main(void)
{
	const struct CMUnitTest tests[] = { TEST(each_cpu_gets_its_table),
		TEST(tables_are_sorted_with_no_row_twice),
		TEST(names_and_indices), TEST(driver_requests),
		TEST(names_of_classes), TEST(printing),
		TEST(an_import_cut_anywhere_is_whole_rows_or_refused),
		TEST(catalog_calls) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
