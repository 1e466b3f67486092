/* Many threads at once, forks among them, and many cycles. */
/* test-tag: tsan */
/* test-tag: stress */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "pmc/compat/freebsd.h"

enum { THREADS = 16, TOUCHED = 20 };

static atomic_int busy, failures;

static int
scaled(int quick, int full)
{
	const char *stress = getenv("PMC_STRESS");

	return stress != NULL && strcmp(stress, "1") == 0 ? full : quick;
}

/* cmocka's assertions belong to the main thread. */
#define EXPECT(condition)                                              \
	do {                                                           \
		if (!(condition)) {                                    \
			fprintf(stderr, "line %d: %s: %s\n", __LINE__, \
			    #condition, test_last_pmc_error());        \
			failures++;                                    \
			return;                                        \
		}                                                      \
	} while (0)

static void
use_a_group(uint32_t flags, enum pmc_mode second)
{
	struct pmc_group_member members[2];
	struct pmc_group_times times;
	uint32_t group, n = 2;
	pmc_id_t ids[2];

	EXPECT(pmc_allocate_group(
		   FAULTS, PMC_MODE_TC, flags, PMC_CPU_ANY, &ids[0], 0) == 0);
	EXPECT(pmc_allocate_group("minor-faults", second, 0, PMC_CPU_ANY,
		   &ids[1], second == PMC_MODE_TS ? 7 : 0) == 0);
	EXPECT(pmc_group_create(&group) == 0);
	EXPECT(pmc_group_add(group, ids[0], 1) == 0);
	EXPECT(pmc_group_add(group, ids[1], 0) == 0);
	EXPECT(pmc_group_commit(group) == 0);
	EXPECT(pmc_start(ids[0]) == 0);
	touch(TOUCHED);
	EXPECT(pmc_group_read(ids[0], &n, members, &times) == 0);
	EXPECT(members[0].pm_pmcid == ids[0] && members[1].pm_pmcid == ids[1]);
	EXPECT(members[0].pm_value >= TOUCHED && times.pgt_enabled > 0);
	EXPECT(pmc_release(ids[0]) == 0);
}

static void *
work(void *index)
{
	for (int i = 0; i < scaled(15, 1000) && failures == 0; i++) {
		use_a_group(i % 2 != 0 ? PMC_F_THREAD : 0,
		    (uintptr_t)index == 0 && i % 4 == 1 ? PMC_MODE_TS :
							  PMC_MODE_TC);
		failures += pmc_writelog(1) != 0;
	}
	busy--;
	return NULL;
}

/* A counter of one thread needs no other, which a sanitizer would not allow. */
static void
work_in_child(void)
{
	use_a_group(PMC_F_THREAD, PMC_MODE_TC);
	assert_int_equal(failures, 0);
	assert_refused(pmc_stop(0), ESRCH);
}

static void
threads_and_forks(void **state)
{
	const int fd = open("/dev/null", O_WRONLY);
	const size_t descriptors = count_descriptors();
	pthread_t threads[THREADS];

	assert_pmc(pmc_configure_logfile(fd));
	busy = THREADS;
	for (uintptr_t i = 0; i < THREADS; i++)
		assert_int_equal(
		    pthread_create(&threads[i], NULL, work, (void *)i), 0);
#ifdef __SANITIZE_ADDRESS__
	/* A child would inherit any lock of ASan's that another thread held. */
	while (busy > 0)
		usleep(20000);
#endif
	do {
		in_child(work_in_child);
		usleep(20000);
	} while (busy > 0);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(failures, 0);
	assert_pmc(pmc_configure_logfile(-1));
	assert_refused(pmc_stop(0), ESRCH);
	assert_int_equal(count_descriptors(), descriptors);
	close(fd);
}

static void
cycle(int n)
{
	for (int i = 0; i < n; i++) {
		const pmc_id_t id =
		    allocated(FAULTS, i % 500 == 0 ? PMC_MODE_TS : PMC_MODE_TC,
			i % 2 != 0 ? PMC_F_THREAD : 0, 1000);

		assert_pmc(pmc_start(id));
		assert_pmc(pmc_release(id));
		if (i % 100 == 0)
			use_a_group(0, PMC_MODE_TC);
	}
	assert_int_equal(failures, 0);
}

static void
cycles_leak_nothing(void **state)
{
	/* With one open, the kernel does not patch its code at each cycle. */
	const pmc_id_t kept[] = { member(FAULTS, PMC_MODE_TC, 0, 0),
		member("minor-faults", PMC_MODE_TC, 0, 0) };
	size_t descriptors, mappings, memory;

	assert_pmc(pmc_group_commit(group_of(kept, 2)));
	assert_pmc(pmc_attach(kept[0], 0));
	cycle(501);
	descriptors = count_descriptors();
	mappings = count_mappings("");
	memory = mallinfo2().uordblks;
	cycle(scaled(3000, 1000000));
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings("perf_event"), 0);
	/* Sanitizers map memory as they go, and look for leaks themselves. */
	if (!SANITIZED) {
		assert_in_range(count_mappings(""), 0, mappings);
		assert_in_range(mallinfo2().uordblks, 0, memory + 16384);
	}
	assert_pmc(pmc_release(kept[0]));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_and_forks),
		cmocka_unit_test(cycles_leak_nothing),
	};

	return cmocka_run_group_tests(tests, initialize, NULL);
}
