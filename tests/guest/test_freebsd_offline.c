/* FreeBSD's calls on a CPU that goes offline and comes back. */
/* test-tag: smp */
#include "guest/guest.h"
#include "pmc/compat/freebsd.h"

static void
set_online(const char *text)
{
	test_write_file("/sys/devices/system/cpu/cpu1/online", text, 1);
}

static void
an_offline_cpu_is_enxio(void **state)
{
	struct pmc_pmcinfo *rows;
	pmc_value_t value;
	pmc_id_t id, other;

	need_guest();
	assert_pmc(pmc_allocate("cpu-clock", PMC_MODE_SC, 0, 1, &id, 0));
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_stop(id));
	set_online("0");
	assert_int_equal(pmc_ncpu(), 2);
	assert_int_equal(pmc_npmc(1), pmc_npmc(0));
	assert_refused(
	    pmc_allocate("cpu-clock", PMC_MODE_SC, 0, 1, &other, 0), ENXIO);
	assert_refused(pmc_start(id), ENXIO);
	assert_refused(pmc_stop(id), ENXIO);
	assert_refused(pmc_read(id, &value), ENXIO);
	assert_refused(pmc_write(id, 0), ENXIO);
	assert_refused(pmc_rw(id, 0, &value), ENXIO);
	assert_refused(pmc_pmcinfo(1, &rows), ENXIO);
	assert_refused(pmc_enable(1, 0), ENXIO);

	set_online("1");
	assert_pmc(pmc_write(id, 0));
	assert_pmc(pmc_start(id));
	usleep(50000);
	assert_pmc(pmc_stop(id));
	assert_true(value_of(id) >= 49 * NS_PER_MS);
	assert_pmc(pmc_release(id));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_offline_cpu_is_enxio),
	};

	return cmocka_run_group_tests(tests, initialize, NULL);
}
