/* Groups of software events and watchpoints. */
#include "pmc/compat/freebsd.h"

static pmc_id_t
plain(void)
{
	return member(FAULTS, PMC_MODE_TC, 0, 0);
}

static void
snapshot(void)
{
	const pmc_id_t leader = member("task-clock", PMC_MODE_TC, 0, 0);
	const pmc_id_t ids[] = { plain(),
		member("minor-faults", PMC_MODE_TC, 0, 0) };
	struct pmc_group_member members[PMC_GROUP_MAX_MEMBERS];
	struct pmc_group_times times, later;
	uint64_t value, enabled, running, began;
	struct pmc_reading reading;
	uint32_t group, n = nitems(members);

	assert_pmc(pmc_group_create(&group));
	assert_pmc(pmc_group_add(group, ids[0], 0));
	assert_pmc(pmc_group_add(group, leader, 1));
	assert_pmc(pmc_group_add(group, ids[1], 0));
	assert_pmc(pmc_group_commit(group));
	assert_pmc(pmc_stop(leader));
	assert_pmc(pmc_group_read(leader, &n, members, &times));
	assert_int_equal(n, 3);
	assert_int_equal(members[0].pm_value | members[1].pm_value |
		times.pgt_enabled | times.pgt_running | times.pgt_enabled_wall |
		times.pgt_wall,
	    0);

	began = monotonic_ns();
	assert_pmc(pmc_start(leader));
	touch(PAGES);
	usleep(20000);
	assert_pmc(pmc_stop(leader));
	assert_pmc(pmc_group_read(leader, &n, members, &times));
	assert_int_equal(members[0].pm_pmcid, leader);
	assert_int_equal(members[1].pm_pmcid, ids[0]);
	assert_int_equal(members[2].pm_pmcid, ids[1]);
	assert_int_equal(members[1].pm_mflags, 0);
	assert_faults(members[1].pm_value, PAGES);
	assert_faults(members[2].pm_value, PAGES);
	assert_true(members[0].pm_value > 0 && times.pgt_enabled > 0);
	assert_int_equal(times.pgt_flags, PMC_GROUP_F_TIME_THREAD_NS);
	assert_int_equal(times.pgt_running, times.pgt_enabled);
	assert_int_equal(times.pgt_enabled_wall, times.pgt_enabled);
	assert_in_range(times.pgt_wall, times.pgt_enabled + 15 * NS_PER_MS,
	    monotonic_ns() - began);

	n = 0;
	assert_pmc(pmc_group_read(leader, &n, NULL, &later));
	assert_int_equal(n, 3);
	assert_int_equal(later.pgt_wall, times.pgt_wall);
	assert_pmc(pmc_read_pair(leader, &value, &enabled, &running));
	assert_int_equal(value, members[0].pm_value);
	assert_int_equal(enabled, times.pgt_enabled);
	assert_int_equal(running, times.pgt_running);
	assert_pmc(pmc_read_pair(leader, &value, NULL, NULL));
	assert_int_equal(value_of(ids[0]), members[1].pm_value);
	assert_pmc(pmc_read_estimate(ids[0], &reading, sizeof(reading)));
	assert_int_equal(reading.status, PMC_STATUS_EXACT);
	assert_int_equal(reading.value, members[1].pm_value);
	assert_true(reading.share == 1);

	assert_pmc(pmc_write(ids[0], 42));
	assert_pmc(pmc_group_read(leader, &n, members, NULL));
	assert_int_equal(members[1].pm_value, 42);
	assert_faults(members[2].pm_value, PAGES);
	assert_pmc(pmc_release(leader));
	assert_refused(pmc_read(ids[0], &value), EINVAL);
}

static void
reads_one_snapshot(void **state)
{
	snapshot();
	test_as_user(snapshot);
}

static void
refuses_bad_reads(void **state)
{
	const pmc_id_t ids[] = { plain(), plain() };
	const pmc_id_t ordinary = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const uint32_t group = group_of(ids, 2);
	struct pmc_group_member members[33] = { { .pm_value = 9 } };
	struct pmc_group_times times = { .pgt_wall = 9 };
	uint64_t value = 9, enabled = 9;
	uint32_t n = 2;

	assert_refused(pmc_group_read(ids[0], &n, members, &times), ENOTTY);
	assert_refused(
	    pmc_read_pair(ids[0], &value, &enabled, NULL), EOPNOTSUPP);
	assert_pmc(pmc_group_commit(group));
	assert_refused(pmc_group_read(ids[1], &n, members, &times), ENOTTY);
	assert_refused(pmc_group_read(ordinary, &n, members, &times), ENOTTY);
	assert_refused(pmc_group_read(ids[0], NULL, members, &times), EINVAL);
	assert_refused(pmc_group_read(ids[0], &n, NULL, &times), EINVAL);
	n = 33;
	assert_refused(pmc_group_read(ids[0], &n, members, &times), EINVAL);
	n = 1;
	assert_refused(pmc_group_read(ids[0], &n, members, &times), E2BIG);
	assert_int_equal(n, 2);
	assert_refused(pmc_read_pair(ids[0], NULL, &enabled, NULL), EINVAL);
	assert_refused(
	    pmc_read_pair(ids[1], &value, &enabled, NULL), EOPNOTSUPP);
	assert_refused(
	    pmc_read_pair(ordinary, &value, &enabled, NULL), EOPNOTSUPP);
	assert_true(members[0].pm_value == 9 && times.pgt_wall == 9 &&
	    value == 9 && enabled == 9);
	release_each((pmc_id_t[]) { ids[0], ordinary }, 2);
}

static void
refuses_bad_additions(void **state)
{
	const pmc_id_t ids[] = { plain(), plain(), plain(), plain() };
	const pmc_id_t ordinary = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	const uint32_t group = group_of(ids, 2), second = group_of(&ids[2], 1);
	pmc_id_t id;

	assert_int_equal(second, group + 1);
	assert_refused(pmc_group_create(NULL), EINVAL);
	assert_refused(
	    pmc_allocate_group(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id, 1),
	    EINVAL);
	assert_refused(pmc_group_add(0, ids[3], 0), EINVAL);
	assert_refused(pmc_group_add(second + 1, ids[3], 0), EINVAL);
	assert_refused(pmc_group_add(group, PMC_ID_INVALID, 0), EINVAL);
	assert_refused(pmc_group_add(group, ordinary, 0), EINVAL);
	assert_refused(pmc_group_add(group, ids[3], 1), EINVAL);
	assert_refused(pmc_group_add(group, ids[0], 1), EINVAL);
	assert_refused(pmc_group_add(group, ids[2], 0), EBUSY);
	assert_pmc(pmc_group_add(group, ids[0], 0));
	assert_pmc(pmc_group_add(group, ids[1], 0));
	assert_pmc(pmc_group_commit(group));
	assert_refused(pmc_group_commit(group), EBUSY);
	assert_refused(pmc_group_add(group, ids[3], 0), EBUSY);
	release_each((pmc_id_t[]) { ids[0], ids[2], ids[3], ordinary }, 4);
	assert_refused(pmc_group_commit(group), EINVAL);
	assert_refused(pmc_group_add(second, ids[3], 0), EINVAL);
}

static void
check_no_commit(pmc_id_t leader, pmc_id_t sibling)
{
	const pmc_id_t ids[] = { leader, sibling };

	assert_refused(pmc_group_commit(group_of(ids, 2)), EINVAL);
	release_each(ids, 2);
}

static void
refuses_bad_commits(void **state)
{
	const uint32_t group = group_of(NULL, 0);
	const pmc_id_t ids[] = { plain(), plain() };

	assert_refused(pmc_group_commit(group), EINVAL);
	assert_pmc(pmc_group_add(group, ids[0], 0));
	assert_refused(pmc_group_commit(group), EINVAL);
	assert_pmc(pmc_group_add(group, ids[1], 1));
	assert_pmc(pmc_release(ids[1]));
	assert_refused(pmc_group_commit(group), EINVAL);
	assert_pmc(pmc_release(ids[0]));
	check_no_commit(
	    plain(), member(FAULTS, PMC_MODE_TC, PMC_F_GROUP_MUX, 0));
	check_no_commit(
	    plain(), member(FAULTS, PMC_MODE_TC, PMC_F_DESCENDANTS, 0));
}

static void
only_the_leader_controls(void **state)
{
	const struct worker worker = worker_start();
	const pmc_id_t ids[] = { plain(), plain() };
	uint32_t group;

	assert_refused(pmc_start(ids[0]), EINVAL);
	assert_pmc(pmc_write(ids[1], 1000000));
	group = group_of(ids, 2);
	assert_refused(pmc_attach(ids[0], 0), EINVAL);
	assert_refused(pmc_start(ids[0]), EINVAL);
	assert_refused(pmc_stop(ids[0]), EINVAL);
	assert_pmc(pmc_detach(ids[0], 0));
	assert_pmc(pmc_set(ids[0], 0));
	assert_int_equal(value_of(ids[1]), 1000000);
	assert_pmc(pmc_group_commit(group));
	assert_refused(pmc_attach(ids[1], 0), ENOTTY);
	assert_refused(pmc_start(ids[1]), ENOTTY);
	assert_refused(pmc_stop(ids[1]), ENOTTY);
	assert_refused(pmc_release(ids[1]), ENOTTY);
	assert_pmc(pmc_attach(ids[0], worker.pid));
	assert_refused(pmc_attach(ids[0], 0), EBUSY);
	for (size_t i = 0; i < 2; i++) {
		assert_refused(pmc_detach(ids[i], worker.pid), EBUSY);
		assert_refused(pmc_set(ids[i], 0), EBUSY);
	}
	assert_pmc(pmc_start(ids[0]));
	assert_refused(pmc_write(ids[1], 0), EBUSY);
	worker_touch(&worker, PAGES);
	worker_end(&worker);
	assert_faults(value_of(ids[0]), PAGES);
	assert_int_equal(value_of(ids[1]) - 1000000, value_of(ids[0]));
	assert_pmc(pmc_release(ids[0]));
}

static void
has_32_member_handles(void **state)
{
	struct pmc_group_member members[PMC_GROUP_MAX_MEMBERS];
	pmc_id_t ids[PMC_GROUP_MAX_MEMBERS], id;
	uint32_t n = nitems(members), group;

	for (size_t i = 0; i < n; i++) {
		ids[i] = plain();
		assert_in_range(PMC_ID_TO_ROWINDEX(ids[i]), 0x80, 0xFE);
	}
	assert_refused(
	    pmc_allocate_group(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id, 0),
	    EMFILE);
	/* The one free slot comes back under other handles. */
	for (int i = 0; i < 10; i++) {
		assert_pmc(pmc_release(id = ids[31]));
		assert_int_not_equal(ids[31] = plain(), id);
		assert_refused(pmc_release(id), EINVAL);
	}
	group = group_of(ids, n);
	if (pmc_allocate_group(FAULTS, PMC_MODE_SC, 0, 0, &id, 0) == 0) {
		assert_refused(pmc_group_add(group, id, 0), E2BIG);
		assert_pmc(pmc_release(id));
	}

	/* A pinned group needs a row for each member. */
	id = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	assert_refused(pmc_group_commit(group), ENOSPC);
	assert_pmc(pmc_release(id));
	assert_pmc(pmc_group_commit(group));
	assert_refused(
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id), EINVAL);
	assert_pmc(pmc_start(ids[0]));
	touch(PAGES);
	assert_pmc(pmc_stop(ids[0]));
	assert_pmc(pmc_group_read(ids[0], &n, members, NULL));
	for (size_t i = 0; i < n; i++)
		assert_faults(members[i].pm_value, PAGES);
	assert_pmc(pmc_release(ids[0]));
}

static void
system_groups(void **state)
{
	struct pmc_group_member members[2];
	struct pmc_group_times times;
	pmc_id_t ids[2], fillers[31], other;
	uint32_t n = 2;

	need_system_mode();
	check_no_commit(plain(), member(FAULTS, PMC_MODE_SC, 0, 0));
	check_no_commit(member(FAULTS, PMC_MODE_SC, PMC_F_DESCENDANTS, 0),
	    member(FAULTS, PMC_MODE_SC, 0, 0));
	if (pmc_allocate_group(FAULTS, PMC_MODE_SC, 0, 1, &other, 0) == 0)
		check_no_commit(member(FAULTS, PMC_MODE_SC, 0, 0), other);

	for (size_t i = 0; i < nitems(fillers); i++)
		fillers[i] = allocated(FAULTS, PMC_MODE_TC, 0, 0);
	ids[0] = member("cpu-clock", PMC_MODE_SC, 0, 0);
	ids[1] = member(FAULTS, PMC_MODE_SC, 0, 0);
	assert_pmc(pmc_group_commit(group_of(ids, 2)));
	assert_refused(pmc_start(ids[0]), ENOSPC);
	release_each(fillers, nitems(fillers));
	assert_pmc(pmc_start(ids[0]));
	usleep(20000);
	assert_pmc(pmc_stop(ids[0]));
	assert_pmc(pmc_group_read(ids[0], &n, members, &times));
	assert_int_equal(times.pgt_flags, PMC_GROUP_F_TIME_WALL_NS);
	assert_in_range(
	    times.pgt_enabled, 19 * NS_PER_MS, times.pgt_wall * 1.01);
	assert_in_range(
	    members[0].pm_value, 19 * NS_PER_MS, times.pgt_wall * 1.01);
	assert_int_equal(times.pgt_enabled_wall, times.pgt_wall);
	assert_pmc(pmc_release(ids[0]));
}

static void
mixes_counting_and_sampling(void **state)
{
	const pmc_id_t ids[] = { plain(), member(FAULTS, PMC_MODE_TS, 0, 100) };
	struct pmc_group_member members[2];
	uint32_t n = 2;

	assert_pmc(pmc_group_commit(group_of(ids, 2)));
	assert_pmc(pmc_start(ids[0]));
	touch(PAGES);
	assert_pmc(pmc_group_read(ids[0], &n, members, NULL));
	assert_faults(members[0].pm_value, PAGES);
	assert_int_equal(members[0].pm_mflags, 0);
	assert_int_equal(members[1].pm_mflags, PMC_GROUP_MEMBER_F_SAMPLES);
	/* Each CPU that the thread visits keeps a remainder. */
	assert_in_range(members[1].pm_value,
	    PAGES / 100 - min_u64((uint64_t)pmc_ncpu(), 10),
	    members[0].pm_value / 100);
	assert_pmc(pmc_release(ids[0]));
}

enum { WATCHED = 5, WRITES = 20000 };
static volatile long watched[WATCHED];

static const char *
watchpoint(size_t i)
{
	static char spec[64];

	snprintf(spec, sizeof(spec), "mem:%p/8:w", (void *)&watched[i]);
	return spec;
}

static uint32_t
watch_all(pmc_id_t *ids, uint32_t flags)
{
	for (size_t i = 0; i < WATCHED; i++)
		ids[i] =
		    member(watchpoint(i), PMC_MODE_TC, i == 0 ? flags : 0, 0);
	return group_of(ids, WATCHED);
}

static void
need_four_watchpoints(void)
{
#ifdef __x86_64__
	if (may_allocate(watchpoint(0), PMC_MODE_TC, 0))
		return;
#endif
	skip_because("this needs the four watchpoints of x86");
}

static void
a_fifth_watchpoint_is_refused(void **state)
{
	pmc_id_t ids[WATCHED];

	need_four_watchpoints();
	assert_refused(pmc_group_commit(watch_all(ids, 0)), ENOSPC);
	release_each(ids, WATCHED);
	assert_refused(pmc_group_commit(watch_all(
			   ids, PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT)),
	    ENOSPC);
	release_each(ids, WATCHED);

	for (size_t i = 0; i < WATCHED; i++)
		ids[i] = allocated(watchpoint(i), PMC_MODE_TC, 0, 0);
	for (size_t i = 0; i < 4; i++)
		assert_pmc(pmc_start(ids[i]));
	assert_refused(pmc_attach(ids[4], 0), EBUSY);
	assert_refused(pmc_start(ids[4]), ENOSPC);
	for (int i = 0; i < 100; i++)
		watched[3] = i;
	assert_int_equal(value_of(ids[3]), 100);
	release_each(ids, WATCHED);
}

/* A hit costs far more than a write, so shares of time are not those of work.
 */
static void
a_fifth_watchpoint_rotates(void **state)
{
	struct pmc_group_member members[WATCHED];
	struct pmc_group_times times = { 0 };
	struct pmc_reading reading;
	pmc_id_t ids[WATCHED];
	uint32_t n = WATCHED;

	need_four_watchpoints();
	assert_pmc(pmc_group_commit(watch_all(ids, PMC_F_GROUP_MUX)));
	assert_pmc(pmc_start(ids[0]));
	for (int round = 0;
	     round < 1000 && (round < 5 || times.pgt_running == 0); round++) {
		for (int i = 0; i < WRITES / WATCHED; i++)
			watched[i % WATCHED] = i;
		assert_pmc(pmc_group_read(ids[0], &n, members, &times));
	}
	assert_pmc(pmc_stop(ids[0]));
	assert_pmc(pmc_group_read(ids[0], &n, members, &times));
	assert_true(times.pgt_flags & PMC_GROUP_F_SPLIT);
	assert_in_range(times.pgt_running, 1, times.pgt_enabled - 1);
	for (size_t i = 0; i < WATCHED; i++) {
		const uint64_t step = times.pgt_enabled / times.pgt_running + 2;

		assert_pmc(
		    pmc_read_estimate(ids[i], &reading, sizeof(reading)));
		assert_int_equal(reading.status, PMC_STATUS_SCALED);
		assert_in_range(reading.value -
			mul_div_u64(members[i].pm_value, times.pgt_enabled,
			    times.pgt_running),
		    0, step);
	}
	assert_pmc(pmc_release(ids[0]));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_one_snapshot),
		cmocka_unit_test(refuses_bad_reads),
		cmocka_unit_test(refuses_bad_additions),
		cmocka_unit_test(refuses_bad_commits),
		cmocka_unit_test(only_the_leader_controls),
		cmocka_unit_test(has_32_member_handles),
		cmocka_unit_test(system_groups),
		cmocka_unit_test(mixes_counting_and_sampling),
		cmocka_unit_test(a_fifth_watchpoint_is_refused),
		cmocka_unit_test(a_fifth_watchpoint_rotates),
	};

	return cmocka_run_group_tests(tests, initialize, NULL);
}
