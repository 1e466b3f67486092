/* Each method's events exist on its CPU, and known counts give known shares. */

#include "common/catalog/topdown.h"
#include "machine.h"
#include "resolve.h"

static const struct core {
	const char *machine, *cpuid, *watchdog;
	size_t count, groups;
	uint64_t raw[TOPDOWN_INPUTS_MAX]; /* for shares of 40, 10, 20 and 30% */
} cores[] = {
	{ "zen3", "AuthenticAMD-25-11-1", "1", 5, 1, { 100, 240, 300, 120, 180 } },
	{ "zen3", "AuthenticAMD-26-2-1", "0", 5, 1, { 100, 320, 400, 160, 240 } },
	{ "alderlake", "GenuineIntel-6-97-2", "1", 5, 1, { 100, 40, 10, 20, 30 } },
	{ "skylakex", "GenuineIntel-6-55-4", "0", 5, 1, { 100, 160, 180, 5, 80 } },
	{ "skylakex", "GenuineIntel-6-55-7", "1", 8, 2,
	    { 100, 160, 180, 5, 200, 360, 10, 160 } },
	{ "gracemont", "GenuineIntel-6-BE-0", "0", 5, 1, { 100, 200, 50, 100, 150 } },
	{ "gracemont", "GenuineIntel-6-96-1", "1", 6, 2,
	    { 100, 160, 40, 200, 160, 240 } },
}, *core;

static void
check_core(void)
{
	static const double wanted[] = { 0.4, 0.1, 0.2, 0.3 };
	struct pmc_reading readings[TOPDOWN_INPUTS_MAX] = { { 0 } };
	double shares[TOPDOWN_SHARES];
	struct topdown plan;
	size_t groups = 0;

	assert_int_equal(topdown_plan(&plan), 0);
	assert_int_equal(plan.count, core->count);
	for (size_t i = 0; i < plan.count; i++) {
		pmci_event_free(resolve(plan.inputs[i].spec, NULL));
		groups += (plan.inputs[i].flags & PMC_EVENT_NO_SPLIT) != 0;
		readings[i].raw = core->raw[i];
	}
	assert_int_equal(groups, core->groups);
	assert_true(topdown_compute(&plan, readings, shares));
	for (size_t i = 0; i < TOPDOWN_SHARES; i++)
		assert_float_equal(shares[i], wanted[i], 1e-6);
	readings[2].status = PMC_STATUS_NOT_COUNTED;
	assert_false(topdown_compute(&plan, readings, shares));
	readings[2].status = PMC_STATUS_EXACT;
	readings[0].raw = 0;
	assert_false(topdown_compute(&plan, readings, shares));
}

static void
known_counts_give_known_shares(void **state)
{
	for (core = cores; core < cores + nitems(cores); core++) {
		machine_use(core->machine);
		machine_put("/proc/sys/kernel/nmi_watchdog", core->watchdog);
		setenv("LIBPMC_CPUID", core->cpuid, 1);
		test_as_user(check_core);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
	    known_counts_give_known_shares) };

	(void)umask(022);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
