/* What the kernel would be asked for on hardware that the tests do not have. */
#include <libpmc/catalog.h>
#include <sys/pmc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine.h"
#include "resolve.h"

/* "TYPE:CONFIG[:CONFIG1][@FIRST+COUNT]" for each part; CPUs only if limited. */
static void
check(const char *spec, const struct pmci_event_use *use, const char *wanted)
{
	struct pmci_event *event = resolve(spec, use);
	char text[256] = "", *at = text;

	for (size_t i = 0; i < event->nparts; i++) {
		const struct pmci_event_part *part = &event->parts[i];
		int first = 0;

		at += sprintf(at, "%s%u:%llx", i ? " " : "", part->attr.type,
		    part->attr.config);
		if (part->attr.config1 != 0)
			at += sprintf(at, ":%llx", part->attr.config1);
		if (!part->some_cpus)
			continue;
		while (!CPU_ISSET(first, &part->cpus))
			first++;
		at += sprintf(at, "@%d+%d", first, CPU_COUNT(&part->cpus));
	}
	if (strcmp(text, wanted) != 0)
		fail_msg("%s is %s, not %s", spec, text, wanted);
	pmci_event_free(event);
}

static void
zen3(void **state)
{
	machine_use("zen3");
	check("instructions", NULL, "0:1");
	check("unhalted-cycles", NULL, "0:0");
	check("ls_alloc_mab_count", NULL, "4:5f");
	check("ls_not_halted_cyc", NULL, "4:76");
	check("ls_dispatch.all", NULL, "4:729");
	check("ls_smi_rx", NULL, "4:2b");
	check("ls_int_taken", NULL, "4:2c");
	check("ic-misses", NULL, "4:10000188e");
	check("cpu/event=0x76,umask=1/", NULL, "4:176");
	check("cpu/ls_smi_rx,edge/", NULL, "4:4002b");
	check("r1c0", NULL, "4:1c0");
	check("instructions,cmask=2,inv", NULL, "4:28000c0");
	check("ex_ret_ops,count=1,edge", NULL, "4:10400c1");
	check("dTLB-load-misses", NULL, "3:10003");
}

static void
hybrid_intel(void **state)
{
	struct pmci_event *event;

	machine_use("alderlake");
	check("instructions", NULL, "0:400000001@0+8 0:a00000001@8+4");
	check("inst_retired.any", NULL, "4:c0@0+8 10:c0@8+4");
	check("ld_blocks.store_forward", NULL, "4:8203@0+8");
	check("itlb_misses.walk_completed", NULL, "4:e11@0+8 10:e85@8+4");
	check("cpu_atom/itlb_misses.walk_completed/", NULL, "10:e85@8+4");
	check("r3c", NULL, "4:3c@0+8 10:3c@8+4");
	check("mem_trans_retired.load_latency_gt_4", NULL, "4:1cd:4@0+8");
	check("frontend_retired.l1i_miss", NULL, "4:1c6:12@0+8");
	event = resolve("topdown_be_bound.all:u", NULL);
	assert_string_equal(
	    event->info.notice, "counted only while on the CPUs of cpu_atom");
	pmci_event_free(event);
}

static void
hybrid_intel_without_small_cores(void **state)
{
	struct pmci_event *event;

	machine_use("alderlake");
	machine_put("/sys/bus/event_source/devices/cpu_atom/cpus", "\n");
	check("instructions", NULL, "0:1");
	check("ocr.demand_data_rd.any_response", NULL, "4:12a:10001");
	event = resolve("ld_blocks.store_forward:u", NULL);
	assert_null(event->info.notice);
	pmci_event_free(event);
	refuse("topdown_be_bound.all", NULL, PMC_CAUSE_UNSUPPORTED,
	    "type of core");
	machine_put("/sys/bus/event_source/devices/cpu_atom/cpus", "8-11");
}

static void
unit_masks_are_united_on_amd_alone(void **state)
{
	machine_use("alderlake");
	check("uops_retired.all", NULL, "10:c2@8+4");
	refuse("br_inst_retired.all", NULL, PMC_CAUSE_UNKNOWN_EVENT,
	    "br_inst_retired.");
}

static void
zen6_does_not_get_the_table_of_zen5(void **state)
{
	machine_use("zen3");
	setenv("LIBPMC_CPUID", "AuthenticAMD-26-44-0", 1);
	check("ex_ret_ops", NULL, "4:c1");
	setenv("LIBPMC_CPUID", "AuthenticAMD-26-50-0", 1);
	refuse("ex_ret_ops", NULL, PMC_CAUSE_UNKNOWN_EVENT, "list --import");
}

static void
arm_with_two_core_types(void **state)
{
	machine_use("biglittle");
	check("instructions", NULL, "8:8@0+4 9:8@4+4");
	check("dc-misses", NULL, "8:3@0+4 9:3@4+4");
	check("br_immed_retired", NULL, "8:d@0+4");
	refuse("branches", NULL, PMC_CAUSE_UNSUPPORTED, "this CPU");
	machine_put(
	    "/sys/bus/event_source/devices/armv8_cortex_a55/events/pc_write_retired",
	    "event=0x000c");
	machine_put(
	    "/sys/bus/event_source/devices/armv8_cortex_a76/events/br_retired",
	    "event=0x0021");
	check("branches", NULL, "8:c@0+4 9:21@4+4");
	refuse("ll_cache_rd", NULL, PMC_CAUSE_UNSUPPORTED, "not implemented");
	refuse(
	    "cpu/ll_cache_rd/", NULL, PMC_CAUSE_UNSUPPORTED, "not implemented");
	machine_use("graviton3");
	refuse("stall_backend_mem", NULL, PMC_CAUSE_UNSUPPORTED,
	    "not implemented");
}

static void
uncore_energy_and_tsc(void **state)
{
	const struct pmci_event_use *system = USE(.system = true);
	struct pmci_event *event;

	machine_use("zen3");
	refuse("LLC-MISSES", NULL, PMC_CAUSE_UNSUPPORTED, "pmc stat -a");
	refuse(
	    "power/energy-pkg/u", system, PMC_CAUSE_UNSUPPORTED, "leave out");
	refuse(
	    "tsc", USE(.sampling = true), PMC_CAUSE_UNSUPPORTED, "not sampled");
	refuse("dram_channel_data_controller_0", system, PMC_CAUSE_UNSUPPORTED,
	    "amd_df");
	need_kernel_mode();
	check("LLC-MISSES", system, "12:106@0+2");
	check("energy-pkg", system, "14:2@0+1");
	check("cycles", system, "9:0");
	check("cycles", NULL, "0:0");
	check("cycles", USE(.system = true, .sampling = true), "0:0");
	check("ibs_op/cnt_ctl/", USE(.sampling = true), "11:80000");
	event = resolve("power/energy-pkg/", system);
	assert_string_equal(event->info.unit, "Joules");
	assert_true(event->info.scale == 0x1p-32);
	assert_int_equal(event->info.pmc_class, PMC_CLASS_RAPL);
	assert_false(event->parts[0].attr.exclude_guest);
	pmci_event_free(event);
	machine_use("skylakex");
	check("imc/cas_count_read/", system, "20:304@0+2 21:304@0+2");
	check("uncore_imc_1/cas_count_read/", system, "21:304@0+2");
	check("unc_m_cas_count.wr", system, "20:c04@0+2 21:c04@0+2");
}

static void
precision(void **state)
{
	const struct pmci_event_use *sampling = USE(.sampling = true);
	struct pmci_event *event;

	machine_use("skylakex");
	event = resolve("br_inst_retired.all_branches:upp", sampling);
	assert_int_equal(event->parts[0].attr.precise_ip, 2);
	assert_int_equal(event->info.precise, 2);
	assert_int_equal(event->default_period, 400009);
	pmci_event_free(event);
	event = resolve("cycles:ppp", NULL);
	assert_int_equal(event->parts[0].attr.precise_ip, 0);
	pmci_event_free(event);
	/* Software events stand in for a PMU that opens at every level. */
	machine_put("/sys/bus/event_source/devices/cpu/type", "1");
	event = resolve("r2:u", sampling);
	assert_int_equal(event->info.precise, 2);
	pmci_event_free(event);
	event = resolve("r2:u", USE(.sampling = true, .stack_copy = true));
	assert_int_equal(event->parts[0].attr.precise_ip, 0);
	assert_null(event->info.notice);
	pmci_event_free(event);
	event = resolve("r2:up", USE(.sampling = true, .stack_copy = true));
	assert_int_equal(event->parts[0].attr.precise_ip, 1);
	assert_non_null(strstr(event->info.notice, "false callers"));
	pmci_event_free(event);
	event = resolve("rfff:u", sampling);
	assert_int_equal(event->info.precise, 0);
	pmci_event_free(event);
}

static void
check_notice(
    const char *spec, const struct pmci_event_use *use, const char *text)
{
	struct pmci_event *event = resolve(spec, use);

	if (event->info.notice == NULL ||
	    strstr(event->info.notice, text) == NULL)
		fail_msg("%s has no notice with \"%s\"", spec, text);
	pmci_event_free(event);
}

static void
what_the_kernel_ignores_is_said(void **state)
{
	machine_use("alderlake");
	check_notice("instructions:uI", USE(.system = true), "idle time");
	check_notice("page-faults:uG", NULL, "the host");
	check_notice("mem_trans_retired.load_latency_gt_4:u", NULL, "precise");
}

static void
tracers(void **state)
{
	const struct pmci_event_use *trace =
	    USE(.sampling = true, .trace = true);

	machine_use("alderlake");
	check("intel_pt", trace, "8:300e601");
	check("auto", trace, "8:300e601");
	check("intel_pt/cyc,tsc=0/u", trace, "8:300e203");
	refuse("intel_pt/cycle/", trace, PMC_CAUSE_UNKNOWN_EVENT, "cyc, mtc");
	refuse("arm_spe", trace, PMC_CAUSE_UNSUPPORTED, "Neoverse");
	refuse("cycles", trace, PMC_CAUSE_UNKNOWN_EVENT, "not a tracer");
	machine_use("biglittle");
	check("arm_spe/load_filter/", trace, "10:200010001@4+4");
	machine_use("no-pmu");
	refuse("intel_pt", trace, PMC_CAUSE_UNSUPPORTED, "Broadwell");
	refuse("auto", trace, PMC_CAUSE_UNSUPPORTED, "no hardware tracer");
}

static void
no_pmu(void **state)
{
	static const char *const hardware[] = { "cycles", "branches", "r76",
		"ls_smi_rx", "cpu/event=1/", "LLC-MISSES", "ic-misses",
		"LLC-loads" };
	struct pmci_event *event;

	machine_use("no-pmu");
	event = resolve("instructions", USE(.name = "instructions"));
	assert_string_equal(event->info.name, "CLOCK.HARD");
	assert_true(event->stand_in);
	assert_non_null(strstr(event->info.notice, "no PMU"));
	pmci_event_free(event);
	for (size_t i = 0; i < nitems(hardware); i++)
		refuse(hardware[i], NULL, PMC_CAUSE_NO_PMU, "task-clock");
}

/* The counters are found once in a process, so each machine gets its own. */
static void
check_counters(const char *machine, const char *watchdog, int wanted)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	int status;

	machine_use(machine);
	machine_put("/proc/sys/kernel/nmi_watchdog", watchdog);
	if (fork() == 0)
		_exit(pmc_catalog_cpu(&cpu) < 0 ?
			255 :
			(int)(cpu.watchdog * 100 + cpu.general * 10 +
			    cpu.fixed));
	assert_true(wait(&status) > 0);
	assert_int_equal(WEXITSTATUS(status), wanted);
}

static void
the_watchdog_holds_a_counter(void **state)
{
	check_counters("zen3", "0", 60);
	check_counters("zen3", "1", 150);
	check_counters("skylakex", "0", 43);
	check_counters("skylakex", "1", 142);
	check_counters("no-pmu", "1", 0);
}

/* However few descriptors are left, no part or bit is quietly dropped. */
static void
short_of_descriptors(void **state)
{
	const int lowest = dup(0);
	struct rlimit before;
	int refusals = 0;

	close(lowest);
	machine_use("alderlake");
	getrlimit(RLIMIT_NOFILE, &before);
	for (int spare = 0; spare < 3; spare++) {
		struct pmci_event *event;

		setrlimit(RLIMIT_NOFILE,
		    &(struct rlimit) { lowest + spare, before.rlim_max });
		event = pmci_event_resolve("itlb_misses.walk_completed", NULL);
		if (event == NULL)
			check_failure(
			    "few descriptors", PMC_CAUSE_DESCRIPTORS, "ulimit");
		else
			check(event->info.spec, NULL, "4:e11@0+8 10:e85@8+4");
		refusals += event == NULL;
		pmci_event_free(event);
	}
	setrlimit(RLIMIT_NOFILE, &before);
	assert_in_range(refusals, 1, 2);
	assert_int_equal(dup(0), lowest);
	close(lowest);
}

static int
must_resolve(void *count, const struct pmc_catalog_entry *entry)
{
	struct pmci_event *event = pmci_event_resolve(entry->name,
	    USE(.system = true,
		.sampling = strncmp(entry->name, "ibs-", 4) == 0));
	const struct pmc_error *error = pmc_last_error();

	/* The machines have only some of their uncore PMUs. */
	if (event == NULL && error->cause != PMC_CAUSE_PRIVILEGE &&
	    strstr(error->message, "does not show") == NULL)
		fail_msg("%s: %s", entry->name, test_last_pmc_error());
	pmci_event_free(event);
	++*(int *)count;
	return 0;
}

static void
whatever_is_listed_resolves(void **state)
{
	static const char *const machines[] = { "zen3", "alderlake", "skylakex",
		"biglittle" };

	for (size_t i = 0; i < nitems(machines); i++) {
		int count = 0;

		machine_use(machines[i]);
		assert_pmc(pmc_catalog_list(PMC_CATALOG_GENERIC |
			PMC_CATALOG_VENDOR | PMC_CATALOG_SYSFS,
		    must_resolve, &count));
		assert_true(count > 100);
	}
}

#define TEST(f) cmocka_unit_test_teardown(f, machine_leave)

int
main(void)
{
	const struct CMUnitTest tests[] = { TEST(zen3), TEST(hybrid_intel),
		TEST(hybrid_intel_without_small_cores),
		TEST(unit_masks_are_united_on_amd_alone),
		TEST(zen6_does_not_get_the_table_of_zen5),
		TEST(arm_with_two_core_types), TEST(uncore_energy_and_tsc),
		TEST(precision), TEST(what_the_kernel_ignores_is_said),
		TEST(tracers), TEST(no_pmu), TEST(the_watchdog_holds_a_counter),
		TEST(short_of_descriptors), TEST(whatever_is_listed_resolves) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
