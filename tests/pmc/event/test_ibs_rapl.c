/* FreeBSD's names for IBS and RAPL, on generated sysfs trees. */
#include <pmc.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"
#include "resolve.h"

#define PMUS "/sys/bus/event_source/devices/"

static void
use_zen5(void)
{
	machine_use("zen3");
	machine_put(PMUS "ibs_op/format/l3missonly", "config:16");
	machine_put(PMUS "ibs_op/format/ldlat", "config1:0-11");
	machine_put(PMUS "ibs_fetch/type", "10");
	machine_put(PMUS "ibs_fetch/format/rand_en", "config:57");
	machine_put(PMUS "ibs_fetch/format/l3missonly", "config:59");
}

static void
absent_hardware_is_named(void **state)
{
	machine_use("no-pmu");
	refuse("ibs-op", USE(.sampling = true), PMC_CAUSE_UNSUPPORTED, "(IBS)");
	refuse("IBS_FETCH,randomize", USE(.sampling = true),
	    PMC_CAUSE_UNSUPPORTED, "(IBS)");
	refuse("rapl-energy-pkg", USE(.system = true), PMC_CAUSE_UNSUPPORTED,
	    "RAPL");
	machine_use("zen3");
	refuse("rapl-energy-dram", USE(.system = true), PMC_CAUSE_UNSUPPORTED,
	    "RAPL");
	refuse("ibs-op,l3miss", USE(.sampling = true), PMC_CAUSE_UNSUPPORTED,
	    "Zen 4");
}

static void
qualifiers_of_ibs_set_its_bits(void **state)
{
	static const struct {
		const char *spec;
		uint64_t type, config, config1;
	} cases[] = {
		{ "ibs-op", 11, 0, 0 },
		{ "ibs-op,randomize", 11, 0, 0 },
		{ "ibs-op,opcount,l3miss", 11, 0x90000, 0 },
		{ "ibs-op,ldlat=256", 11, 0x10000, 256 },
		{ "ibs-fetch,randomize,l3miss", 10, UINT64_C(5) << 57, 0 },
	};

	need_kernel_mode();
	use_zen5();
	for (size_t i = 0; i < nitems(cases); i++) {
		struct pmci_event *event =
		    resolve(cases[i].spec, USE(.sampling = true));
		const struct perf_event_attr *attr = &event->parts[0].attr;

		assert_int_equal(attr->type, cases[i].type);
		assert_int_equal(attr->config, cases[i].config);
		assert_int_equal(attr->config1, cases[i].config1);
		assert_false(attr->exclude_guest || attr->exclude_hv);
		assert_int_equal(event->info.pmc_class, PMC_CLASS_IBS);
		pmci_event_free(event);
	}
}

static void
misuse_is_explained(void **state)
{
	const struct pmci_event_use *sampling = USE(.sampling = true);

	use_zen5();
	refuse("ibs-op", NULL, PMC_CAUSE_UNSUPPORTED, "not counted");
	refuse(
	    "ibs-op,ldlat=100", sampling, PMC_CAUSE_USAGE, "multiple of 128");
	refuse("ibs-op,ldlat=2176", sampling, PMC_CAUSE_USAGE, "to 2048");
	refuse("ibs-fetch,opcount", sampling, PMC_CAUSE_USAGE, "l3miss and");
	refuse("ibs-op,usr", sampling, PMC_CAUSE_UNSUPPORTED, "leave out");
	refuse("rapl-energy-pkg", NULL, PMC_CAUSE_UNSUPPORTED, "pmc stat -a");
	refuse(
	    "rapl-energy-pkg", sampling, PMC_CAUSE_UNSUPPORTED, "not sampled");
	refuse("rapl-energy-pkg,edge", USE(.system = true), PMC_CAUSE_USAGE,
	    "no qualifiers");
}

static uint64_t
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* cpu-clock stands in for the counter, so each nanosecond is 2^-32 J. */
static void
energy_reads_in_microjoules(void **state)
{
	const uint64_t nap = 50000000;
	uint64_t start, most;
	pmc_value_t value;
	pmc_id_t id;

	if (geteuid() != 0)
		skip_because("counting a whole CPU needs root");
	use_zen5();
	machine_put(PMUS "power/type", "1");
	machine_put(PMUS "power/events/energy-pkg", "event=0");
	assert_pmc(pmc_init());
	assert_pmc(pmc_allocate("rapl-energy-pkg", PMC_MODE_SC, 0, 0, &id, 0));
	start = now_ns();
	assert_pmc(pmc_start(id));
	usleep(nap / 1000);
	assert_pmc(pmc_read(id, &value));
	most = now_ns() - start;
	/* The kernel's two clocks may differ a little in rate. */
	assert_in_range(value, nap * 990000 >> 32, most * 1010000 >> 32);
	assert_pmc(pmc_release(id));
	assert_pmc(pmc_allocate("ibs-op", PMC_MODE_SS, 0, 0, &id, 65536));
	assert_pmc(pmc_release(id));
}

static void
sampling_cycles_without_a_pmu_is_unsupported(void **state)
{
	pmc_id_t id;

	machine_use("no-pmu");
	assert_pmc(pmc_init());
	assert_int_equal(
	    pmc_allocate("cycles", PMC_MODE_TS, 0, PMC_CPU_ANY, &id, 65536),
	    -1);
	assert_int_equal(errno, EOPNOTSUPP);
	assert_int_equal(
	    pmc_allocate("cycles", PMC_MODE_SS, 0, 0, &id, 65536), -1);
	assert_int_equal(errno, EOPNOTSUPP);
	assert_int_equal(
	    pmc_allocate("branches", PMC_MODE_TS, 0, PMC_CPU_ANY, &id, 65536),
	    -1);
	assert_int_equal(errno, EINVAL);
}

#define TEST(f) cmocka_unit_test_teardown(f, machine_leave)

int
main(void)
{
	const struct CMUnitTest tests[] = { TEST(absent_hardware_is_named),
		TEST(qualifiers_of_ibs_set_its_bits), TEST(misuse_is_explained),
		TEST(energy_reads_in_microjoules),
		TEST(sampling_cycles_without_a_pmu_is_unsupported) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
