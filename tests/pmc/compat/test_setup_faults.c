/* Each allocation and system call of a set-up fails in turn. */
/* test-tag: plain */
#include <fcntl.h>
#include <libpmc/log.h>
#include <libpmc/region.h>

#include "pmc/compat/freebsd.h"

#if !SANITIZED
#include "pmc/compat/inject.h"

enum { TOUCHED = 200, NO_SECCOMP = 77 };

/* What a scenario holds, and how many events it went on to see. */
static struct {
	pmc_id_t ids[2];
	struct pmc_regions *regions;
	int log;
	uint64_t seen;
} held;

struct scenario {
	int (*set_up)(void);
	uint64_t (*result)(void);
};

static int
set_up_counting(void)
{
	if (pmc_init() < 0 ||
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &held.ids[0]) < 0)
		return -1;
	return pmc_start(held.ids[0]);
}

static int
set_up_group(void)
{
	uint32_t group;

	if (pmc_init() < 0 ||
	    pmc_allocate_group(FAULTS, PMC_MODE_TC, PMC_F_GROUP_MUX,
		PMC_CPU_ANY, &held.ids[0], 0) < 0 ||
	    pmc_allocate_group("task-clock", PMC_MODE_TC, 0, PMC_CPU_ANY,
		&held.ids[1], 0) < 0 ||
	    pmc_group_create(&group) < 0 ||
	    pmc_group_add(group, held.ids[0], 1) < 0 ||
	    pmc_group_add(group, held.ids[1], 0) < 0 ||
	    pmc_group_commit(group) < 0)
		return -1;
	return pmc_start(held.ids[0]);
}

static uint64_t
counted_faults(void)
{
	return value_of(held.ids[0]);
}

static int
set_up_sampling(void)
{
	if (pmc_init() < 0 || pmc_configure_logfile(held.log) < 0 ||
	    pmc_allocate(FAULTS, PMC_MODE_TS, PMC_F_CALLCHAIN, PMC_CPU_ANY,
		&held.ids[0], 1) < 0 ||
	    pmc_start(held.ids[0]) < 0)
		return -1;
	return pmc_flush_logfile();
}

static uint64_t
logged_faults(void)
{
	const struct pmc_record *record;
	uint64_t samples = 0;
	void *parser;

	assert_pmc(pmc_close_logfile());
	lseek(held.log, 0, SEEK_SET);
	parser = pmclog_open(held.log);
	while (pmclog_read_record(parser, &record) == PMCLOG_OK)
		samples += record->type == PMC_RECORD_SAMPLE;
	pmclog_close(parser);
	return samples;
}

static int
set_up_regions(void)
{
	if ((held.regions = pmc_regions_create("page-faults,usr,task-clock")) ==
	    NULL)
		return -1;
	return pmc_region_begin(held.regions, "work");
}

static int
take_row(void *unused, const struct pmc_region_row *row)
{
	held.seen = row->readings[0]->value;
	return 0;
}

static uint64_t
region_faults(void)
{
	assert_pmc(pmc_region_end(held.regions, "work"));
	assert_pmc(pmc_regions_read(held.regions, take_row, NULL));
	return held.seen;
}

/* It either fails and says why, or counts right. */
static bool
attempt(const struct scenario *scenario, bool watched)
{
	int rc, code;

	held.ids[0] = held.ids[1] = PMC_ID_INVALID;
	held.log = memfd_create("log", 0);
	watch(watched);
	rc = scenario->set_up();
	code = errno;
	watch(false);
	if (rc == 0) {
		touch(TOUCHED);
		assert_faults(scenario->result(), TOUCHED);
	} else {
		const struct pmc_error *error = pmc_last_error();

		assert_int_equal(code, error->code);
		assert_true(code != 0 && error->message[0] != '\0');
		if (allocations.victim != 0 ?
			error->cause != PMC_CAUSE_MEMORY :
			error->cause <= PMC_CAUSE_UNKNOWN_EVENT)
			fail_msg("the wrong cause: %s", error->message);
	}
	(void)pmc_release(held.ids[0]);
	(void)pmc_release(held.ids[1]);
	(void)pmc_configure_logfile(-1);
	pmc_regions_release(held.regions);
	held.regions = NULL;
	close(held.log);
	return rc == 0;
}

struct outcome {
	long steps, blocks;
	size_t descriptors, rings;
	bool failed;
	atomic_int call;
};

/* In a child, so that the library's first use is on the path each time. */
static struct outcome
trial(const struct scenario *scenario, struct injection *kind, long victim)
{
	struct outcome *shared =
			   mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		       outcome;
	int status;

	fflush(NULL);
	if (fork() == 0) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		if (kind == &system_calls && !intercept_system_calls())
			_exit(NO_SECCOMP);
		kind->victim = victim;
		victim_call = &shared->call;
		shared->failed = !attempt(scenario, true);
		shared->steps = kind->seen;
		/* Nothing of the failure lingers. */
		assert_true(attempt(scenario, false));
		shared->blocks = live_blocks;
		shared->descriptors = count_descriptors();
		shared->rings = count_mappings("perf_event");
		fflush(NULL);
		_exit(0);
	}
	wait(&status);
	outcome = *shared;
	munmap(shared, sizeof(*shared));
	if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SECCOMP)
		skip_because("seccomp's notifications are not available");
	if (status != 0)
		fail_msg("status %#x when step %ld failed (call %d)", status,
		    victim, outcome.call);
	return outcome;
}

static void
fail_in_turn(const struct scenario *scenario, struct injection *kind)
{
	const struct outcome clean = trial(scenario, kind, 0);
	long failed = 0;

	assert_false(clean.failed);
	for (long victim = 1; victim <= clean.steps; victim++) {
		const struct outcome got = trial(scenario, kind, victim);

		if (got.blocks > clean.blocks ||
		    got.descriptors != clean.descriptors || got.rings != 0)
			fail_msg(
			    "step %ld (call %d) leaks: %ld blocks, %zu descriptors, %zu rings",
			    victim, got.call, got.blocks - clean.blocks,
			    got.descriptors - clean.descriptors, got.rings);
		failed += got.failed;
	}
	print_message(
	    "%ld steps, of which %ld are fatal\n", clean.steps, failed);
	assert_true(failed > 0);
}

static void
each_step(void **scenario)
{
	fail_in_turn(*scenario, &allocations);
	fail_in_turn(*scenario, &system_calls);
}

static void
read_a_group(void)
{
	struct pmc_group_member members[2];
	struct pmc_group_times times;
	uint32_t n = 2;
	int rc = 0;

	/* The supervisor would be a second thread to read. */
	assert_pmc(set_up_group());
	if (!intercept_system_calls())
		return;
	watch(true);
	for (int i = 0; i < 100; i++)
		rc |= pmc_group_read(held.ids[0], &n, members, &times);
	watch(false);
	assert_int_equal(rc, 0);
	assert_int_equal(system_calls.seen, 100);
	assert_int_equal(allocations.seen, 0);
}

static void
a_group_read_is_one_call(void **state)
{
	static const struct scenario group = { set_up_group, counted_faults };

	/* This skips the test if it must be. */
	(void)trial(&group, &system_calls, 0);
	in_child(read_a_group);
}

static void
init_with_no_driver(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			     &(struct sock_fprog) { nitems(filter), filter }),
	    0);
	assert_refused(pmc_init(), ENOENT);
}

static void
no_driver_is_enoent(void **state)
{
	in_child(init_with_no_driver);
}

static void
list_rows_with_no_memory(void)
{
	struct pmc_pmcinfo *rows;

	assert_pmc(pmc_init());
	allocations.victim = 1;
	watch(true);
	assert_refused(pmc_pmcinfo(0, &rows), ENOMEM);
}

static void
listing_rows_needs_memory(void **state)
{
	in_child(list_rows_with_no_memory);
}

#define SCENARIO(name, result)                                   \
	{                                                        \
#name, each_step, NULL, NULL, &(struct scenario) \
		{                                                \
			set_up_##name, result                    \
		}                                                \
	}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(counting, counted_faults),
		SCENARIO(group, counted_faults),
		SCENARIO(sampling, logged_faults),
		SCENARIO(regions, region_faults),
		cmocka_unit_test(a_group_read_is_one_call),
		cmocka_unit_test(no_driver_is_enoent),
		cmocka_unit_test(listing_rows_needs_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int
main(void)
{
	puts("SKIP: a sanitizer has its own malloc()");
	return 0;
}
#endif
