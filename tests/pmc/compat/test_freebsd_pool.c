/* The rows of machines that are only described, so that nothing is counted. */
#include "pmc/compat/freebsd.h"
#include "pmc/event/machine.h"

static void
become(const char *machine, const char *watchdog, const char *classes)
{
	const struct pmc_cpuinfo *cpu;
	char text[128] = "";

	machine_use(machine);
	machine_put("/proc/sys/kernel/nmi_watchdog", watchdog);
	assert_pmc(pmc_init());
	assert_pmc(pmc_cpuinfo(&cpu));
	for (uint32_t i = 0; i < cpu->pm_nclass; i++)
		sprintf(strchr(text, '\0'), "%s:%u ",
		    pmc_name_of_class(cpu->pm_classes[i].pm_class),
		    cpu->pm_classes[i].pm_num);
	assert_string_equal(text, classes);
}

static size_t
take_all(const char *spec, pmc_id_t *ids)
{
	size_t n = 0;

	while (pmc_allocate(spec, PMC_MODE_TC, 0, PMC_CPU_ANY, &ids[n]) == 0)
		n++;
	assert_int_equal(errno, EINVAL);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_NO_COUNTER);
	return n;
}

static void
zen3(void)
{
	pmc_id_t ids[8];

	become("zen3", "0", "SOFT:32 TSC:1 K8:6 ");
	assert_int_equal(take_all("ls_dispatch.all", ids), 6);
	assert_int_equal(PMC_ID_TO_CLASS(ids[0]), PMC_CLASS_K8);
	assert_true(may_allocate(FAULTS, PMC_MODE_TC, 0));
}

static void
zen3_with_watchdog(void)
{
	pmc_id_t ids[8];

	become("zen3", "1", "SOFT:32 TSC:1 K8:5 ");
	for (size_t i = 0; i < 6; i++)
		ids[i] = member("instructions", PMC_MODE_TC, 0, 0);
	assert_refused(pmc_group_commit(group_of(ids, 6)), ENOSPC);
	assert_int_equal(take_all("instructions", ids), 5);
}

static void
skylake(void)
{
	struct pmc_pmcinfo *rows;
	pmc_id_t ids[8];

	become("skylakex", "0", "SOFT:32 TSC:1 IAF:3 IAP:4 ");
	assert_int_equal(take_all("instructions", ids), 5);
	assert_int_equal(PMC_ID_TO_CLASS(ids[0]), PMC_CLASS_IAF);
	assert_int_equal(PMC_ID_TO_CLASS(ids[1]), PMC_CLASS_IAP);
	assert_int_equal(take_all("unhalted-cycles", &ids[5]), 1);
	release_each(ids, 6);

	/* Two of these six have fixed counters. */
	for (size_t i = 0; i < 6; i++)
		ids[i] = member(i == 0 ? "instructions" :
			i == 1         ? "unhalted-cycles" :
					 "branches",
		    PMC_MODE_TC, 0, 0);
	assert_pmc(pmc_group_commit(group_of(ids, 6)));
	assert_int_equal(take_all("instructions", &ids[6]), 0);
	assert_pmc(pmc_pmcinfo(0, &rows));
	assert_string_equal(rows->pm_pmcs[33].pm_name, "IAF-0");
	for (int i = 33; i < 40; i++)
		assert_int_equal(
		    rows->pm_pmcs[i].pm_ownerpid, i == 35 ? -1 : getpid());
	free(rows);
	assert_pmc(pmc_release(ids[0]));
	assert_int_equal(take_all("instructions", ids), 5);
}

static void
no_pmu(void)
{
	struct pmc_pmcinfo *rows;
	pmc_id_t id;

	become("no-pmu", "0", "SOFT:32 ");
	assert_refused(
	    pmc_allocate("branches", PMC_MODE_TC, 0, PMC_CPU_ANY, &id), EINVAL);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_NO_PMU);
	id = allocated("instructions", PMC_MODE_TC, 0, 0);
	assert_pmc(pmc_pmcinfo(0, &rows));
	assert_string_equal(
	    pmc_name_of_event(rows->pm_pmcs[PMC_ID_TO_ROWINDEX(id)].pm_event),
	    "CLOCK.HARD");
	free(rows);
}

/* The pool is laid out once in a process. */
static void
each_machine_has_its_rows(void **state)
{
	(void)test_scratch("");
	in_child(zen3);
	in_child(zen3_with_watchdog);
	in_child(skylake);
	in_child(no_pmu);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_machine_has_its_rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
