/* Sampling and logging PMCs, read back as a FreeBSD program would. */
/* test-tag: tsan */
#include <fcntl.h>
#include <libpmc/log.h>
#include <pthread.h>
#include <sys/socket.h>

#include "pmc/compat/freebsd.h"

enum { PERIOD = 10, TYPES = 64 };

struct tally {
	int fd;
	size_t records[TYPES];
	pmc_id_t declared[8];
	char name[PMC_NAME_MAX];
	uint32_t flags;
	size_t samples[8], deep, in_touch;
	pid_t sample_pid;
	uint64_t exit_total, switch_total, last_time;
	uint32_t user_sum;
	enum pmclog_type last;
};

static size_t
declared_index(struct tally *t, pmc_id_t id)
{
	size_t i = t->records[PMCLOG_TYPE_PMCALLOCATEDYN];

	while (i-- > 0)
		if (t->declared[i] == id)
			return i;
	fail_msg("PMC %#x is used before it is declared", id);
}

static void
take(struct tally *t, const struct pmclog_ev *ev)
{
	const struct pmclog_ev_callchain *cc = &ev->pl_u.pl_cc;

	assert_true(ev->pl_tsc >= t->last_time);
	assert_int_equal(
	    ev->pl_type == PMCLOG_TYPE_INITIALIZE, t->last_time == 0);
	t->last_time = ev->pl_tsc;
	t->last = ev->pl_type;
	switch (ev->pl_type) {
	case PMCLOG_TYPE_PMCALLOCATEDYN:
		t->declared[t->records[ev->pl_type]] = ev->pl_u.pl_ad.pl_pmcid;
		t->flags = ev->pl_u.pl_ad.pl_flags;
		strcpy(t->name, ev->pl_u.pl_ad.pl_evname);
		break;
	case PMCLOG_TYPE_CALLCHAIN:
		t->samples[declared_index(t, cc->pl_pmcid)]++;
		t->sample_pid = (pid_t)cc->pl_pid;
		t->deep += cc->pl_npc > 1;
		t->in_touch += cc->pl_pc[0] - (uintptr_t)touch < 512;
		break;
	case PMCLOG_TYPE_PROCEXIT:
		declared_index(t, ev->pl_u.pl_e.pl_pmcid);
		t->exit_total += ev->pl_u.pl_e.pl_value;
		break;
	case PMCLOG_TYPE_PROCCSW:
		declared_index(t, ev->pl_u.pl_c.pl_pmcid);
		t->switch_total += ev->pl_u.pl_c.pl_value;
		break;
	case PMCLOG_TYPE_USERDATA:
		t->user_sum += ev->pl_u.pl_u.pl_userdata;
		break;
	default:
		break;
	}
	t->records[ev->pl_type]++;
}

static void *
read_to_end(void *tally)
{
	struct tally *t = tally;
	void *parser = pmclog_open(t->fd);
	struct pmclog_ev ev = { 0 };

	while (pmclog_read(parser, &ev) == 0)
		take(t, &ev);
	assert_int_equal(ev.pl_state, PMCLOG_EOF);
	/* CLOSELOG ends the reading, and the end of the stream follows it. */
	if (ev.pl_type == PMCLOG_TYPE_CLOSELOG) {
		take(t, &ev);
		assert_int_equal(pmclog_read(parser, &ev), -1);
	}
	pmclog_close(parser);
	close(t->fd);
	return NULL;
}

static void
log_to(const char *name)
{
	const int fd =
	    open(test_scratch(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_pmc(pmc_configure_logfile(fd));
	close(fd);
}

static struct tally
read_file(const char *name)
{
	struct tally t = { .fd = open(test_scratch(name), O_RDONLY) };

	read_to_end(&t);
	return t;
}

static struct tally
finish_file(const char *name)
{
	assert_pmc(pmc_configure_logfile(-1));
	return read_file(name);
}

/* Each CPU that the target visits keeps a remainder. */
static void
assert_samples(size_t samples, size_t faults, size_t period)
{
	assert_in_range(samples,
	    faults / period - min_u64((uint64_t)pmc_ncpu(), 16),
	    (faults + (SANITIZED ? 4 : 1) * STRAY) / period);
}

static void
needs_a_log(void **state)
{
	const struct worker worker = worker_start();
	const int fd = open("/dev/null", O_RDONLY);
	pmc_id_t ids[3];

	assert_refused(pmc_configure_logfile(-1), EINVAL);
	assert_refused(pmc_flush_logfile(), EINVAL);
	assert_refused(pmc_close_logfile(), EINVAL);
	assert_refused(pmc_writelog(1), EINVAL);
	assert_refused(pmc_configure_logfile(fd), EBADF);
	close(fd);
	assert_refused(pmc_configure_logfile(fd), EBADF);

	ids[0] = allocated(FAULTS, PMC_MODE_TS, 0, PERIOD);
	ids[1] = allocated(FAULTS, PMC_MODE_TC, PMC_F_LOG_PROCEXIT, 0);
	ids[2] = member(FAULTS, PMC_MODE_TC, 0, 0);
	assert_pmc(pmc_group_commit(group_of(
	    (pmc_id_t[]) { ids[2], member(FAULTS, PMC_MODE_TS, 0, PERIOD) },
	    2)));
	assert_pmc(pmc_close_logfile());
	for (size_t i = 0; i < 3; i++) {
		assert_pmc(pmc_attach(ids[i], worker.pid));
		assert_refused(pmc_start(ids[i]), EDOOFUS);
	}

	/* Taking the log away stops them. */
	log_to("stops");
	assert_refused(pmc_configure_logfile(1), EBUSY);
	for (size_t i = 0; i < 3; i++)
		assert_pmc(pmc_start(ids[i]));
	worker_touch(&worker, PAGES);
	assert_pmc(pmc_configure_logfile(-1));
	worker_touch(&worker, PAGES);
	for (size_t i = 0; i < 3; i++)
		assert_faults(value_of(ids[i]), PAGES);
	assert_refused(pmc_start(ids[0]), EDOOFUS);
	worker_end(&worker);
	release_each(ids, 3);
}

static void
user_records(void **state)
{
	const size_t descriptors = count_descriptors();
	struct tally t;

	log_to("user");
	assert_refused(pmc_start(0), EINVAL);
	assert_pmc(pmc_writelog(40));
	assert_pmc(pmc_flush_logfile());
	assert_int_equal(read_file("user").user_sum, 40);
	/* Without a flush too. */
	assert_pmc(pmc_writelog(2));
	while (read_file("user").user_sum != 42)
		usleep(10000);
	assert_pmc(pmc_close_logfile());
	assert_int_equal(count_descriptors(), descriptors);
	assert_refused(pmc_writelog(1), EINVAL);
	assert_pmc(pmc_close_logfile());
	t = finish_file("user");
	assert_int_equal(t.last, PMCLOG_TYPE_CLOSELOG);
	assert_int_equal(t.records[PMCLOG_TYPE_CLOSELOG], 1);
}

static void
sample_a_child(void)
{
	const struct worker worker = worker_start();
	const pmc_id_t id =
	    allocated("soft-page_fault.all", PMC_MODE_TS, PMC_F_CALLCHAIN, 0);
	const char *name = getuid() == 65534 ? "nobody" : "child";
	struct tally t;

	assert_pmc(pmc_attach(id, worker.pid));
	assert_pmc(pmc_set(id, PERIOD));
	log_to(name);
	assert_pmc(pmc_start(id));
	worker_touch(&worker, PAGES);
	worker_end(&worker);
	assert_int_equal(pmc_poll(id, -1), PMC_POLL_TARGETS_GONE);
	assert_pmc(pmc_release(id));
	t = finish_file(name);
	assert_int_equal(t.records[PMCLOG_TYPE_PMCALLOCATEDYN], 1);
	assert_int_equal(t.declared[0], id);
	assert_string_equal(t.name, FAULTS);
	assert_int_equal(t.flags, PMC_F_CALLCHAIN);
	assert_samples(t.samples[0], PAGES, PERIOD);
	assert_samples(t.in_touch, PAGES, PERIOD);
	assert_int_equal(t.sample_pid, worker.pid);
	assert_int_equal(t.records[PMCLOG_TYPE_PMCATTACH], 1);
	assert_int_equal(t.records[PMCLOG_TYPE_SYSEXIT], 1);
	assert_true(t.records[PMCLOG_TYPE_MAP_IN] >= 2);
}

static void
samples_a_child(void **state)
{
	sample_a_child();

	test_as_user(sample_a_child);
}

static void
merges_pmcs_in_time_order(void **state)
{
	const pmc_id_t ids[] = { allocated(FAULTS, PMC_MODE_TS, 0, PERIOD),
		allocated("minor-faults", PMC_MODE_TS, 0, 3 * PERIOD) };
	struct worker worker;
	struct tally t;

	log_to("merged");
	assert_pmc(pmc_start(ids[0]));
	assert_pmc(pmc_start(ids[1]));
	for (int i = 0; i < 10; i++) {
		touch(PAGES);
		usleep(15000);
	}
	worker = worker_start();
	worker_end(&worker);
	assert_pmc(pmc_stop(ids[0]));
	assert_pmc(pmc_stop(ids[1]));
	t = finish_file("merged");
	assert_samples(t.samples[0], 10 * PAGES, PERIOD);
	assert_samples(t.samples[1], 10 * PAGES, 3 * PERIOD);
	assert_int_equal(t.deep, 0);
	release_each(ids, 2);
}

static void
changes_period_and_log(void **state)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TS, 0, PERIOD);
	struct tally t;

	/* Attached to its owner, it runs with or without a log. */
	assert_pmc(pmc_start(id));
	touch(PAGES);
	log_to("first");
	touch(PAGES);
	t = finish_file("first");
	assert_samples(t.samples[0], PAGES, PERIOD);
	touch(PAGES);
	assert_pmc(pmc_stop(id));

	log_to("second");
	assert_pmc(pmc_start(id));
	touch(PAGES);
	assert_pmc(pmc_stop(id));
	assert_pmc(pmc_set(id, 4 * PERIOD));
	assert_pmc(pmc_start(id));
	touch(PAGES);
	assert_pmc(pmc_detach(id, 0));
	t = finish_file("second");
	assert_samples(t.samples[0], PAGES, PERIOD);
	assert_samples(t.samples[1], PAGES, 4 * PERIOD);
	assert_int_equal(t.records[PMCLOG_TYPE_PMCDETACH], 1);
	assert_in_range(value_of(id), 5 * PAGES, 5 * (PAGES + STRAY));
	assert_pmc(pmc_release(id));
}

static void
logs_each_exit(void **state)
{
	const pmc_id_t ids[] = { allocated(FAULTS, PMC_MODE_TC,
				     PMC_F_DESCENDANTS | PMC_F_LOG_PROCEXIT, 0),
		allocated(FAULTS, PMC_MODE_TS, PMC_F_DESCENDANTS, 1000) };
	struct tally t;

	log_to("exits");
	assert_pmc(pmc_start(ids[0]));
	assert_pmc(pmc_start(ids[1]));
	for (int i = 0; i < 3; i++) {
		const struct worker worker = worker_start();

		worker_touch(&worker, PAGES);
		worker_end(&worker);
	}
	release_each(ids, 2);
	t = finish_file("exits");
	assert_int_equal(t.records[PMCLOG_TYPE_PROCEXIT], 3);
	assert_in_range(t.exit_total, 3 * PAGES, 3 * (PAGES + STRAY));
	/* Both PMCs see each fork; only a stall between them logs it twice. */
	assert_in_range(t.records[PMCLOG_TYPE_PROCFORK], 3, 4);
}

static void
logs_each_switch(void **state)
{
	struct worker worker;
	struct tally t;
	pmc_id_t id;

	if (!may_allocate(FAULTS, PMC_MODE_TC, PMC_F_LOG_PROCCSW))
		skip_because("counts at switches need privilege");
	worker = worker_start();
	id = allocated(FAULTS, PMC_MODE_TC, PMC_F_LOG_PROCCSW, 0);
	log_to("switches");
	assert_pmc(pmc_attach(id, worker.pid));
	assert_pmc(pmc_start(id));
	for (int i = 0; i < 10; i++) {
		worker_touch(&worker, PAGES / 10);
		usleep(2000);
	}
	worker_end(&worker);
	assert_pmc(pmc_stop(id));
	t = finish_file("switches");
	assert_true(t.records[PMCLOG_TYPE_PROCCSW] > 0);
	assert_in_range(t.switch_total, PAGES / 2, value_of(id));
	assert_pmc(pmc_release(id));
}

static void
samples_a_cpu(void **state)
{
	cpu_set_t before, one = { 0 };
	const int cpu = sched_getcpu();
	struct tally t;
	pmc_id_t id;

	need_system_mode();
	assert_pmc(pmc_allocate(
	    "CLOCK.HARD", PMC_MODE_SS, PMC_F_CALLCHAIN, cpu, &id, 2));
	assert_refused(pmc_start(id), EDOOFUS);
	CPU_SET(cpu, &one);
	sched_getaffinity(0, sizeof(before), &before);
	sched_setaffinity(0, sizeof(one), &one);
	log_to("cpu");
	assert_pmc(pmc_start(id));
	burn(100);
	assert_pmc(pmc_stop(id));
	sched_setaffinity(0, sizeof(before), &before);
	t = finish_file("cpu");
	assert_in_range(t.samples[0], 20, value_of(id) / 2 + 1);
	assert_string_equal(t.name, "CLOCK.HARD");
	assert_pmc(pmc_release(id));
}

static void
declares_a_dynamic_event(void **state)
{
	static const char spec[] = "syscalls:sys_enter_getpgid";
	struct tally t;
	pmc_id_t id;

	if (pmc_allocate(spec, PMC_MODE_TS, 0, PMC_CPU_ANY, &id, 1) < 0)
		skip_because("tracepoints need root");
	log_to("dynamic");
	assert_pmc(pmc_start(id));
	for (int i = 0; i < 50; i++)
		getpgid(0);
	assert_pmc(pmc_release(id));
	t = finish_file("dynamic");
	assert_int_equal(PMC_ID_TO_CLASS(id), PMC_CLASS_SOFT);
	assert_string_equal(t.name, spec);
	assert_int_equal(t.samples[0], 50);
}

static void
stream_to(int fds[2])
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TS, 0, PERIOD);
	struct tally t = { .fd = fds[0] };
	struct worker worker;
	pthread_t reader;

	assert_pmc(pmc_configure_logfile(fds[1]));
	close(fds[1]);
	/* A later child must not keep the stream open. */
	worker = worker_start();
	assert_int_equal(pthread_create(&reader, NULL, read_to_end, &t), 0);
	assert_pmc(pmc_attach(id, worker.pid));
	assert_pmc(pmc_start(id));
	worker_touch(&worker, 10 * PAGES);
	assert_pmc(pmc_close_logfile());
	pthread_join(reader, NULL);
	assert_samples(t.samples[0], 10 * PAGES, PERIOD);
	assert_int_equal(t.last, PMCLOG_TYPE_CLOSELOG);
	worker_end(&worker);
	assert_pmc(pmc_configure_logfile(-1));
	assert_pmc(pmc_release(id));
}

static void
logs_to_pipes_and_sockets(void **state)
{
	int fds[2];

	assert_int_equal(pipe(fds), 0);
	stream_to(fds);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
	fcntl(fds[1], F_SETFL, O_NONBLOCK);
	stream_to(fds);
}

static void
check_failure(int fd, int code)
{
	assert_pmc(pmc_configure_logfile(fd));
	close(fd);
	assert_int_equal(pmc_poll(PMC_ID_INVALID, -1), PMC_POLL_LOG_FAILED);
	assert_refused(pmc_flush_logfile(), code);
	assert_refused(pmc_writelog(1), code);
	assert_refused(pmc_close_logfile(), code);
	assert_pmc(pmc_configure_logfile(-1));
	assert_int_equal(pmc_poll(PMC_ID_INVALID, 0), 0);
}

static void
reports_a_failed_log(void **state)
{
	int fds[2];

	check_failure(open("/dev/full", O_WRONLY), ENOSPC);
	assert_int_equal(pipe(fds), 0);
	close(fds[0]);
	check_failure(fds[1], EPIPE);
}

static void
a_stalled_reader_blocks_nobody(void **state)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TS, 0, PERIOD);
	const struct pmc_record *record;
	uint64_t written = 0, users = 0, samples = 0, lost = 0;
	void *parser;
	int fds[2];

	assert_int_equal(pipe(fds), 0);
	assert_pmc(pmc_configure_logfile(fds[1]));
	close(fds[1]);
	while (pmc_writelog(1) == 0)
		written++;
	assert_int_equal(errno, ENOMEM);
	assert_pmc(pmc_start(id));
	touch(10 * PAGES);
	assert_pmc(pmc_release(id));
	assert_pmc(pmc_configure_logfile(-1));

	parser = pmclog_open(fds[0]);
	while (pmclog_read_record(parser, &record) == PMCLOG_OK) {
		users += record->type == PMC_RECORD_USER;
		samples += record->type == PMC_RECORD_SAMPLE;
		if (record->type == PMC_RECORD_LOST)
			lost += record->u.lost.count;
	}
	pmclog_close(parser);
	close(fds[0]);
	assert_int_equal(users, written);
	assert_true(lost > 0);
	assert_samples(samples + lost, 10 * PAGES, PERIOD);
}

static void
exit_while_sampling(void)
{
	log_to("exit");
	assert_pmc(pmc_start(allocated(FAULTS, PMC_MODE_TS, 0, PERIOD)));
	touch(PAGES);
	exit(0);
}

static void
exit_finishes_the_log(void **state)
{
	struct tally t;

	/* The first call makes the folder, which the child must share. */
	(void)test_scratch("exit");
	in_child(exit_while_sampling);
	t = read_file("exit");
	assert_samples(t.samples[0], PAGES, PERIOD);
	assert_int_equal(t.last, PMCLOG_TYPE_CLOSELOG);
}

static void
has_no_log(void)
{
	assert_refused(pmc_writelog(1), EINVAL);
	assert_refused(pmc_close_logfile(), EINVAL);
}

static void
a_child_leaves_the_log_alone(void **state)
{
	const pmc_id_t id = allocated(FAULTS, PMC_MODE_TS, 0, PERIOD);
	struct tally t;

	log_to("forked");
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_writelog(1));
	in_child(has_no_log);
	touch(PAGES);
	assert_pmc(pmc_release(id));
	t = finish_file("forked");
	assert_int_equal(t.user_sum, 1);
	assert_samples(t.in_touch, PAGES, PERIOD);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		/* First: under TSan, its parent must have no threads. */
		cmocka_unit_test(exit_finishes_the_log),
		cmocka_unit_test(needs_a_log),
		cmocka_unit_test(user_records),
		cmocka_unit_test(samples_a_child),
		cmocka_unit_test(merges_pmcs_in_time_order),
		cmocka_unit_test(changes_period_and_log),
		cmocka_unit_test(logs_each_exit),
		cmocka_unit_test(logs_each_switch),
		cmocka_unit_test(samples_a_cpu),
		cmocka_unit_test(declares_a_dynamic_event),
		cmocka_unit_test(logs_to_pipes_and_sockets),
		cmocka_unit_test(reports_a_failed_log),
		cmocka_unit_test(a_child_leaves_the_log_alone),
		cmocka_unit_test(a_stalled_reader_blocks_nobody),
	};

	return cmocka_run_group_tests(tests, initialize, NULL);
}
