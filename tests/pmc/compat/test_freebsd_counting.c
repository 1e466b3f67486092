/* Ordinary PMCs, the pool and the information calls. */
#include <pthread.h>
#include <sys/resource.h>

#include "pmc/compat/freebsd.h"

static void
before_init(void **state)
{
	const struct pmc_cpuinfo *cpu;
	struct pmc_pmcinfo *rows;
	pmc_id_t id;

	assert_refused(pmc_ncpu(), ENXIO);
	assert_refused(pmc_npmc(0), ENXIO);
	assert_refused(pmc_cpuinfo(&cpu), ENXIO);
	assert_refused(pmc_pmcinfo(0, &rows), ENXIO);
	assert_refused(pmc_configure_logfile(1), ENXIO);
	assert_refused(
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id), ENXIO);
	assert_refused(pmc_start(0), ESRCH);
	assert_pmc(pmc_init());
	assert_pmc(pmc_init());
}

static void
describes_the_machine(void **state)
{
	const struct pmc_cpuinfo *cpu;
	struct pmc_pmcinfo *rows;
	uint32_t total = 0;

	assert_pmc(pmc_cpuinfo(&cpu));
	assert_true(pmc_ncpu() >= sysconf(_SC_NPROCESSORS_ONLN));
	assert_int_equal(pmc_ncpu(), cpu->pm_ncpu);
	assert_int_equal(cpu->pm_classes[0].pm_class, PMC_CLASS_SOFT);
	assert_true(cpu->pm_classes[0].pm_num >= 16);
	assert_int_equal(
	    cpu->pm_cputype == PMC_CPU_GENERIC, cpu->pm_nclass == 1);
	for (uint32_t i = 0; i < cpu->pm_nclass; i++)
		total += cpu->pm_classes[i].pm_num;
	assert_int_equal(pmc_npmc(0), total);
	assert_refused(pmc_npmc(-1), EINVAL);
	assert_refused(pmc_npmc(pmc_ncpu()), EINVAL);
	assert_refused(pmc_pmcinfo(pmc_ncpu(), &rows), EINVAL);
	assert_refused(pmc_pmcinfo(0, NULL), EINVAL);
	assert_refused(pmc_cpuinfo(NULL), EINVAL);
}

static void
administer_rows(void)
{
	const bool root = geteuid() == 0;

	assert_refused(pmc_disable(pmc_ncpu(), 0), root ? EINVAL : EPERM);
	assert_refused(pmc_enable(0, pmc_npmc(0)), root ? EINVAL : EPERM);
	assert_refused(pmc_disable(0, 0), root ? EOPNOTSUPP : EPERM);
	assert_refused(pmc_enable(0, 0), root ? EOPNOTSUPP : EPERM);
}

static void
rows_cannot_be_withdrawn(void **state)
{
	administer_rows();
	test_as_user(administer_rows);
}

static void
describes_a_pmc(void **state)
{
	const pmc_id_t id =
	    allocated("soft-page_fault.all", PMC_MODE_TS, PMC_F_CALLCHAIN, 77);
	struct pmc_driverstats before, after;
	struct pmc_pmcinfo *rows;
	const struct pmc_info *row;
	uint32_t caps, width;

	assert_int_equal(PMC_ID_TO_CPU(id), 0xFFF);
	assert_int_equal(PMC_ID_TO_MODE(id), PMC_MODE_TS);
	assert_int_equal(PMC_ID_TO_CLASS(id), PMC_CLASS_SOFT);
	assert_pmc(pmc_capabilities(id, &caps));
	assert_int_equal(caps,
	    PMC_CAP_READ | PMC_CAP_WRITE | PMC_CAP_INTERRUPT | PMC_CAP_USER |
		PMC_CAP_SYSTEM);
	assert_pmc(pmc_width(id, &width));
	assert_int_equal(width, 64);
	assert_pmc(pmc_attach(id, 0));
	assert_pmc(pmc_pmcinfo(0, &rows));
	assert_string_equal(rows->pm_pmcs[15].pm_name, "SOFT15");
	assert_int_equal(rows->pm_pmcs[15].pm_ownerpid, -1);
	assert_int_equal(rows->pm_pmcs[15].pm_rowdisp, PMC_DISP_FREE);
	row = &rows->pm_pmcs[PMC_ID_TO_ROWINDEX(id)];
	assert_int_equal(row->pm_ownerpid, getpid());
	assert_int_equal(row->pm_rowdisp, PMC_DISP_THREAD);
	assert_int_equal(row->pm_mode, PMC_MODE_TS);
	assert_int_equal(row->pm_reloadcount, 77);
	assert_int_equal(row->pm_flags,
	    PMC_F_CALLCHAIN | PMC_F_ATTACH_DONE | PMC_F_ATTACHED_TO_OWNER);
	assert_string_equal(pmc_name_of_event(row->pm_event), FAULTS);
	free(rows);

	assert_pmc(pmc_get_driver_stats(&before));
	assert_refused(
	    pmc_width(PMC_ID_MAKE_ID(0, 0, PMC_CLASS_E500, 0), &width), EINVAL);
	assert_pmc(pmc_get_driver_stats(&after));
	assert_int_equal(after.pm_syscalls - before.pm_syscalls, 2);
	assert_int_equal(after.pm_syscall_errors - before.pm_syscall_errors, 1);
	assert_refused(pmc_get_driver_stats(NULL), EINVAL);
	assert_refused(pmc_capabilities(id, NULL), EINVAL);
	assert_refused(pmc_width(id, NULL), EINVAL);
	assert_pmc(pmc_release(id));
}

static void
names_enumerators(void **state)
{
	assert_string_equal(pmc_name_of_capability(PMC_CAP_READ), "READ");
	assert_string_equal(pmc_name_of_class(PMC_CLASS_SOFT), "SOFT");
	assert_string_equal(pmc_name_of_cputype(PMC_CPU_AMD_K8), "AMD_K8");
	assert_string_equal(pmc_name_of_disposition(PMC_DISP_FREE), "FREE");
	assert_string_equal(pmc_name_of_mode(PMC_MODE_TC), "TC");
	assert_string_equal(pmc_name_of_state(PMC_STATE_RUNNING), "RUNNING");
	assert_refused(
	    pmc_name_of_capability(PMC_CAP_READ | PMC_CAP_USER) ? 0 : -1,
	    EINVAL);
	assert_refused(pmc_name_of_class(1) ? 0 : -1, EINVAL);
	assert_refused(pmc_name_of_cputype(2) ? 0 : -1, EINVAL);
	assert_refused(
	    pmc_name_of_disposition(PMC_DISP_UNKNOWN) ? 0 : -1, EINVAL);
	assert_refused(pmc_name_of_event(0x7fffff) ? 0 : -1, EINVAL);
	assert_refused(pmc_name_of_mode(4) ? 0 : -1, EINVAL);
	assert_refused(pmc_name_of_state(PMC_STATE_MAX) ? 0 : -1, EINVAL);
}

static void
refuses_bad_requests(void **state)
{
	static const struct {
		const char *spec;
		int mode;
		uint32_t flags;
		int cpu;
	} cases[] = {
		{ NULL, PMC_MODE_TC, 0, PMC_CPU_ANY },
		{ "", PMC_MODE_TC, 0, PMC_CPU_ANY },
		{ "no-such-event", PMC_MODE_TC, 0, PMC_CPU_ANY },
		{ FAULTS ",nonsense", PMC_MODE_TC, 0, PMC_CPU_ANY },
		{ FAULTS, 4, 0, PMC_CPU_ANY },
		{ FAULTS, -1, 0, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, 0, 0 },
		{ FAULTS, PMC_MODE_SC, 0, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_SC, 0, -2 },
		{ FAULTS, PMC_MODE_SC, 0, 4095 },
		{ FAULTS, PMC_MODE_TC, 1, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_NEWVALUE, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_OLDVALUE, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_SCALED, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_NEEDS_LOGFILE, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_GROUP_MUX, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_THREAD | PMC_F_DESCENDANTS,
		    PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TS, PMC_F_USERCALLCHAIN, PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_TC, PMC_F_CALLCHAIN | PMC_F_USERCALLCHAIN,
		    PMC_CPU_ANY },
		{ FAULTS, PMC_MODE_SC, PMC_F_LOG_PROCEXIT, 0 },
		{ FAULTS, PMC_MODE_SS, PMC_F_LOG_PROCCSW, 0 },
		{ FAULTS, PMC_MODE_SC, PMC_F_THREAD, 0 },
	};
	pmc_id_t id = 12345;

	for (size_t i = 0; i < nitems(cases); i++)
		assert_refused(pmc_allocate(cases[i].spec, cases[i].mode,
				   cases[i].flags, cases[i].cpu, &id, 0),
		    EINVAL);
	assert_refused(
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, NULL), EINVAL);
	assert_refused(
	    pmc_allocate("INTR.WAITING", PMC_MODE_TC, 0, PMC_CPU_ANY, &id),
	    EOPNOTSUPP);
	assert_int_equal(id, 12345);
	assert_true(may_allocate(FAULTS, PMC_MODE_TC, PMC_F_CALLCHAIN));
}

static void
check_bad_handle(pmc_id_t id, int code)
{
	struct pmc_reading reading;
	pmc_value_t value;
	uint32_t word = 0;

	assert_refused(pmc_release(id), code);
	assert_refused(pmc_attach(id, 0), code);
	assert_refused(pmc_detach(id, 0), code);
	assert_refused(pmc_start(id), code);
	assert_refused(pmc_stop(id), code);
	assert_refused(pmc_read(id, &value), code);
	assert_refused(pmc_write(id, 1), code);
	assert_refused(pmc_rw(id, 1, &value), code);
	assert_refused(pmc_set(id, 1), code);
	assert_refused(pmc_capabilities(id, &word), code);
	assert_refused(pmc_get_msr(id, &word), code);
	assert_refused(pmc_read_estimate(id, &reading, sizeof(reading)), code);
	assert_refused(pmc_group_read(id, &word, NULL, NULL), EINVAL);
	assert_refused(pmc_read_pair(id, &value, NULL, NULL), EINVAL);
	if (id != PMC_ID_INVALID)
		assert_refused(pmc_poll(id, 0), code);
}

static void
bad_handles_are_errors(void **state)
{
	const pmc_id_t kept = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const pmc_id_t released = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	uint64_t seed = 1;

	assert_pmc(pmc_release(released));
	check_bad_handle(released, EINVAL);
	check_bad_handle(PMC_ID_INVALID, EINVAL);
	for (int bit = 0; bit < 32; bit++)
		check_bad_handle(kept ^ 1u << bit, EINVAL);
	for (int i = 0; i < 2000; i++)
		check_bad_handle((pmc_id_t)test_random(&seed), EINVAL);
	assert_pmc(pmc_release(kept));
	check_bad_handle(kept, ESRCH);
}

static void
the_pool_is_finite_and_reissues_oldest_first(void **state)
{
	const struct pmc_cpuinfo *cpu;
	pmc_id_t ids[128];
	size_t n = 0;

	assert_pmc(pmc_cpuinfo(&cpu));
	while (pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &ids[n]) == 0)
		assert_true(PMC_ID_TO_ROWINDEX(ids[n++]) < 0x80);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_NO_COUNTER);
	assert_int_equal(n, cpu->pm_classes[0].pm_num);
	release_each((pmc_id_t[]) { ids[9], ids[2], ids[5] }, 3);
	assert_int_equal(allocated(FAULTS, PMC_MODE_TC, 0, 0), ids[9]);
	assert_int_equal(allocated(FAULTS, PMC_MODE_TC, 0, 0), ids[2]);
	assert_int_equal(allocated(FAULTS, PMC_MODE_TC, 0, 0), ids[5]);
	release_each(ids, n);
}

static void
life_cycle(void)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TC, 0, 65536);
	struct pmc_reading reading;
	pmc_value_t old, stopped;

	assert_int_equal(value_of(id), 0);
	assert_refused(pmc_stop(id), EINVAL);
	assert_refused(pmc_read(id, NULL), EINVAL);
	assert_refused(pmc_rw(id, 0, NULL), EINVAL);
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_start(id));
	touch(PAGES);
	assert_faults(value_of(id), PAGES);
	assert_refused(pmc_write(id, 0), EBUSY);
	assert_refused(pmc_rw(id, 0, &old), EBUSY);
	assert_refused(pmc_set(id, 0), EBUSY);
	assert_refused(pmc_attach(id, getppid()), EBUSY);
	assert_pmc(pmc_stop(id));
	assert_pmc(pmc_stop(id));
	stopped = value_of(id);
	touch(PAGES);
	assert_pmc(pmc_set(id, 5));
	assert_pmc(pmc_rw(id, UINT64_C(1) << 60, &old));
	assert_int_equal(old, stopped);
	assert_pmc(pmc_start(id));
	touch(PAGES);
	assert_pmc(pmc_stop(id));
	assert_faults(value_of(id) - (UINT64_C(1) << 60), PAGES);
	assert_pmc(pmc_write(id, 7));
	assert_pmc(pmc_read_estimate(id, &reading, sizeof(reading)));
	assert_int_equal(reading.status, PMC_STATUS_EXACT);
	assert_int_equal(reading.value, 7);
	assert_refused(pmc_read_estimate(id, &reading, 4), EINVAL);
	assert_pmc(pmc_release(id));
}

static void
counts_stops_and_writes(void **state)
{
	life_cycle();
	test_as_user(life_cycle);
}

static pthread_barrier_t barrier;

static void *
touch_after_barrier(void *wait)
{
	if (wait != NULL)
		pthread_barrier_wait(&barrier);
	touch(PAGES);
	return NULL;
}

static void
covers_old_and_new_threads(void **state)
{
	const pmc_id_t all = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const pmc_id_t own = allocated(FAULTS, PMC_MODE_TC, PMC_F_THREAD, 0);
	pthread_t old, new;

	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(
	    pthread_create(&old, NULL, touch_after_barrier, &barrier), 0);
	assert_refused(pmc_attach(own, getppid()), EINVAL);
	assert_pmc(pmc_start(all));
	assert_pmc(pmc_start(own));
	assert_int_equal(
	    pthread_create(&new, NULL, touch_after_barrier, NULL), 0);
	touch_after_barrier(&barrier);
	pthread_join(old, NULL);
	pthread_join(new, NULL);
	assert_faults(value_of(all), 3 * PAGES);
	assert_faults(value_of(own), PAGES);
	release_each((pmc_id_t[]) { all, own }, 2);
}

static void
attaches_and_detaches(void **state)
{
	const struct worker a = worker_start(), b = worker_start();
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const pmc_id_t other = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	siginfo_t info;

	assert_refused(pmc_attach(id, -1), EINVAL);
	assert_refused(pmc_detach(id, -1), EINVAL);
	assert_refused(pmc_attach(id, INT32_MAX), ESRCH);
	assert_refused(pmc_detach(id, INT32_MAX), ESRCH);
	assert_refused(pmc_detach(id, a.pid), ESRCH);
	assert_int_equal(pmc_poll(id, 0), 0);
	assert_pmc(pmc_attach(id, a.pid));
	assert_refused(pmc_attach(id, a.pid), EEXIST);
	assert_refused(pmc_detach(other, a.pid), EINVAL);
	assert_pmc(pmc_start(id));
	worker_touch(&a, PAGES);
	worker_touch(&b, PAGES);
	touch(PAGES);
	assert_faults(value_of(id), PAGES);

	assert_pmc(pmc_stop(id));
	assert_pmc(pmc_attach(id, b.pid));
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_detach(id, a.pid));
	worker_touch(&a, PAGES);
	worker_touch(&b, PAGES);
	assert_int_equal(pmc_poll(id, 15), 0);

	/* An exited child that nobody has waited for is gone too. */
	worker_touch(&b, 0);
	assert_int_equal(pmc_poll(id, -1), PMC_POLL_TARGETS_GONE);
	assert_int_equal(
	    waitid(P_PID, (id_t)b.pid, &info, WEXITED | WNOWAIT), 0);
	assert_refused(pmc_attach(other, b.pid), ESRCH);
	assert_int_equal(waitpid(b.pid, NULL, 0), b.pid);
	assert_faults(value_of(id), 2 * PAGES);
	assert_pmc(pmc_stop(id));
	assert_refused(pmc_start(id), ESRCH);
	worker_end(&a);
	release_each((pmc_id_t[]) { id, other }, 2);
}

static pmc_id_t family, alone;

static void
use_parents_handles(void)
{
	pmc_value_t value;

	touch(PAGES);
	assert_true(value_of(family) >= 2 * PAGES);
	assert_refused(pmc_stop(family), EPERM);
	assert_refused(pmc_read(alone, &value), EINVAL);
	assert_pmc(pmc_release(family));
	assert_refused(pmc_read(alone, &value), ESRCH);
}

static void
follows_descendants(void **state)
{
	const struct worker old = worker_start();

	family = allocated(FAULTS, PMC_MODE_TC, PMC_F_DESCENDANTS, 0);
	alone = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	assert_pmc(pmc_start(family));
	assert_pmc(pmc_start(alone));
	worker_touch(&old, PAGES);
	in_child(use_parents_handles);
	touch(PAGES);
	assert_in_range(value_of(family), 3 * PAGES, 3 * PAGES + 1900);
	assert_faults(value_of(alone), PAGES);
	worker_end(&old);
	release_each((pmc_id_t[]) { family, alone }, 2);
}

static void
nothing_survives_exec(void **state)
{
	static const char check[] =
	    "! ls -l /proc/self/fd/ 2>&1 | grep -e perf_event -e eventpoll -e eventfd";
	const pmc_id_t ids[] = { allocated(FAULTS, PMC_MODE_TC, 0, 0),
		allocated(FAULTS, PMC_MODE_TS, 0, 100) };

	assert_pmc(pmc_start(ids[0]));
	assert_pmc(pmc_start(ids[1]));
	assert_int_equal(system(check), 0);
	release_each(ids, 2);
}

static void
as_ordinary_user(void)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	size_t size;
	char *level =
	    test_read_file("/proc/sys/kernel/perf_event_paranoid", &size);
	pmc_id_t refused;

	if (atoi(level) >= 1) {
		assert_refused(
		    pmc_allocate(FAULTS, PMC_MODE_SC, 0, 0, &refused), EPERM);
		assert_non_null(strstr(pmc_last_error()->remedy, "paranoid"));
	}
	if (atoi(level) >= 2)
		assert_refused(pmc_allocate(FAULTS, PMC_MODE_TC,
				   PMC_F_LOG_PROCCSW, PMC_CPU_ANY, &refused),
		    EPERM);
	/* The parent, if it is root's. */
	if (getuid() == 65534 && kill(getppid(), 0) != 0)
		assert_refused(pmc_attach(id, getppid()), EPERM);
	assert_pmc(pmc_release(id));
	free(level);
}

static void
privilege_is_eperm(void **state)
{
	test_as_user(as_ordinary_user);
}

static void
counts_a_cpu(void **state)
{
	cpu_set_t before, first = { 0 };
	pmc_id_t id;
	uint32_t msr;

	need_system_mode();
	id = allocated(FAULTS, PMC_MODE_SC, 0, UINT64_C(1) << 40);
	assert_refused(pmc_attach(id, 0), EINVAL);
	assert_refused(pmc_detach(id, 0), EINVAL);
	assert_refused(pmc_get_msr(id, &msr), EINVAL);
	CPU_SET(0, &first);
	sched_getaffinity(0, sizeof(before), &before);
	if (sched_setaffinity(0, sizeof(first), &first) != 0) {
		assert_pmc(pmc_release(id));
		skip_because("this process may not run on CPU 0");
	}
	assert_pmc(pmc_start(id));
	touch(PAGES);
	assert_pmc(pmc_stop(id));
	sched_setaffinity(0, sizeof(before), &before);
	assert_in_range(value_of(id) - (UINT64_C(1) << 40), PAGES, UINT32_MAX);

	assert_pmc(pmc_write(id, UINT64_C(2) << 40));
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_stop(id));
	assert_int_equal(value_of(id) >> 40, 2);
	assert_pmc(pmc_set(id, UINT64_C(3) << 40));
	assert_pmc(pmc_start(id));
	assert_int_equal(value_of(id) >> 40, 3);
	assert_int_equal(pmc_poll(id, 0), 0);
	assert_pmc(pmc_release(id));
}

static void
a_process_pmc_takes_a_row_of_every_cpu(void **state)
{
	pmc_id_t ids[128], spare;
	size_t n = 1;

	need_system_mode();
	ids[0] = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	while (pmc_allocate(FAULTS, PMC_MODE_SC, 0, 0, &ids[n]) == 0)
		n++;
	assert_int_equal(n, 32);
	assert_refused(
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &spare), EINVAL);
	if (sysconf(_SC_NPROCESSORS_ONLN) == pmc_ncpu() && pmc_ncpu() > 1)
		assert_pmc(pmc_allocate(FAULTS, PMC_MODE_SC, 0, 1, &ids[n++]));
	release_each(ids, n);
}

static void
the_tsc_is_absolute(void **state)
{
#ifdef __x86_64__
	uint64_t before;
	pmc_id_t id, other;

	if (!may_allocate("tsc", PMC_MODE_SC, 0))
		skip_because("the TSC needs privilege and the msr PMU");
	assert_refused(
	    pmc_allocate("tsc", PMC_MODE_SS, 0, 0, &other), EOPNOTSUPP);
	assert_refused(pmc_allocate_group("tsc", PMC_MODE_SC, 0, 0, &other, 0),
	    EOPNOTSUPP);
	before = __builtin_ia32_rdtsc();
	id = allocated("cycles", PMC_MODE_SC, 0, 0);
	assert_int_equal(PMC_ID_TO_CLASS(id), PMC_CLASS_TSC);
	assert_refused(pmc_allocate("tsc", PMC_MODE_SC, 0, 0, &other), EINVAL);
	assert_pmc(pmc_stop(id));
	assert_pmc(pmc_write(id, 0));
	assert_true(value_of(id) > before);
	before = value_of(id);
	assert_true(value_of(id) > before);
	assert_true(before < __builtin_ia32_rdtsc());
	assert_pmc(pmc_release(id));
#else
	skip_because("only x86 has a TSC");
#endif
}

static void
software_has_no_register(void **state)
{
	const pmc_id_t ids[] = { allocated(FAULTS, PMC_MODE_TC, 0, 0),
		allocated(FAULTS, PMC_MODE_TC, PMC_F_THREAD, 0),
		allocated(FAULTS, PMC_MODE_TC, PMC_F_DESCENDANTS, 0),
		member(FAULTS, PMC_MODE_TC, 0, 0) };
	uint32_t msr;

	assert_refused(pmc_get_msr(ids[0], &msr), EINVAL);
	for (size_t i = 0; i < 3; i++)
		assert_pmc(pmc_start(ids[i]));
	assert_refused(pmc_get_msr(ids[0], NULL), EINVAL);
	assert_refused(pmc_get_msr(ids[0], &msr), ENOSYS);
	assert_refused(pmc_get_msr(ids[1], &msr), ENOSYS);
	assert_refused(pmc_get_msr(ids[2], &msr), EINVAL);
	assert_refused(pmc_get_msr(ids[3], &msr), EOPNOTSUPP);
	release_each(ids, 4);
}

static void
run_out_of_descriptors(void)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const size_t before = count_descriptors();
	struct rlimit limit, none;

	getrlimit(RLIMIT_NOFILE, &limit);
	none = (struct rlimit) { 0, limit.rlim_max };
	setrlimit(RLIMIT_NOFILE, &none);
	assert_refused(pmc_start(id), EMFILE);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_DESCRIPTORS);
	setrlimit(RLIMIT_NOFILE, &limit);
	assert_int_equal(count_descriptors(), before);
	assert_pmc(pmc_start(id));
}

static void
names_the_descriptor_limit(void **state)
{
	in_child(run_out_of_descriptors);
}

static void
read_switches_in_child(void)
{
	pmc_value_t value;

	/* Without privilege they come from rings, which a child does not get.
	 */
	if (!may_allocate(FAULTS ",os", PMC_MODE_TC, PMC_F_THREAD))
		assert_refused(pmc_read(family, &value), EIO);
}

static void
count_switches(void)
{
	family =
	    allocated("context-switches", PMC_MODE_TC, PMC_F_DESCENDANTS, 0);
	assert_pmc(pmc_start(family));
	for (int i = 0; i < 20; i++)
		usleep(1000);
	assert_true(value_of(family) >= 10);
	in_child(read_switches_in_child);
}

static void
switches_are_never_a_false_zero(void **state)
{
	test_as_user(count_switches);
}

static void
ignore_signal(int number)
{
}

static void
wait_for_alarm(void)
{
	sigaction(
	    SIGALRM, &(struct sigaction) { .sa_handler = ignore_signal }, NULL);
	ualarm(5000, 5000);
	assert_refused(pmc_poll(PMC_ID_INVALID, -1), EINTR);
	ualarm(0, 0);
}

static void
a_signal_ends_a_wait(void **state)
{
	in_child(wait_for_alarm);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(before_init),
		cmocka_unit_test(describes_the_machine),
		cmocka_unit_test(rows_cannot_be_withdrawn),
		cmocka_unit_test(describes_a_pmc),
		cmocka_unit_test(names_enumerators),
		cmocka_unit_test(refuses_bad_requests),
		cmocka_unit_test(bad_handles_are_errors),
		cmocka_unit_test(the_pool_is_finite_and_reissues_oldest_first),
		cmocka_unit_test(counts_stops_and_writes),
		cmocka_unit_test(covers_old_and_new_threads),
		cmocka_unit_test(attaches_and_detaches),
		cmocka_unit_test(follows_descendants),
		cmocka_unit_test(nothing_survives_exec),
		cmocka_unit_test(privilege_is_eperm),
		cmocka_unit_test(counts_a_cpu),
		cmocka_unit_test(a_process_pmc_takes_a_row_of_every_cpu),
		cmocka_unit_test(the_tsc_is_absolute),
		cmocka_unit_test(software_has_no_register),
		cmocka_unit_test(names_the_descriptor_limit),
		cmocka_unit_test(switches_are_never_a_false_zero),
		cmocka_unit_test(a_signal_ends_a_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
