/* The mechanisms of lib/base that the library and the tools share. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

#include "base/heap.h"
#include "base/io.h"
#include "base/procfs.h"
#include "base/record.h"
#include "base/record_copy.h"

static void
a_task_name_may_look_like_stat_fields(void **state)
{
	struct pmci_proc_status status;
	struct pmci_proc_stat stat;

	assert_int_equal(prctl(PR_SET_NAME, "a) Z 1 (b"), 0);
	assert_true(pmci_proc_stat(getpid(), gettid(), &stat));
	assert_string_equal(stat.comm, "a) Z 1 (b");
	assert_int_equal(stat.state, 'R');
	assert_int_equal(stat.ppid, getppid());
	assert_true(pmci_proc_status(getpid(), 0, &status));
	assert_int_equal(status.tgid, getpid());
	assert_int_equal(status.ns_pid, getpid());
	assert_int_equal(status.euid, geteuid());
}

static void
a_zombie_has_exited_and_a_reaped_task_is_gone(void **state)
{
	const pid_t child = fork();
	struct pmci_proc_stat stat;
	siginfo_t info;

	if (child == 0)
		_exit(0);
	assert_int_equal(
	    waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT), 0);
	assert_true(pmci_proc_stat(child, 0, &stat));
	assert_true(pmci_proc_has_exited(&stat));
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_false(pmci_proc_stat(child, 0, &stat));
	assert_int_equal(errno, ENOENT);
}

static void
kallsyms_and_modules_lines(void **state)
{
	char symbol[] = "ffffffffc0001000 t probe\t[ext4]\n", cut[] = "ffff T";
	char module[] = "ext4 983040 1 - Live 0xffffffffc0000000 (E)\n";
	struct pmci_kallsyms_line k;
	struct pmci_modules_line m;

	assert_true(pmci_kallsyms_parse(symbol, &k));
	assert_string_equal(k.name, "probe");
	assert_true(k.address == 0xffffffffc0001000 && k.code && k.in_module);
	assert_false(pmci_kallsyms_parse(cut, &k));
	assert_true(pmci_modules_parse(module, &m));
	assert_string_equal(m.name, "ext4");
	assert_true(m.size == 983040 && m.address == 0xffffffffc0000000);
}

static void
a_temporary_file_has_no_name_and_takes_all(void **state)
{
	static const char data[100000];
	const int fd = pmci_temporary_file();
	struct stat status;

	assert_int_equal(pmci_write_all(fd, data, sizeof(data)), 0);
	assert_int_equal(fstat(fd, &status), 0);
	assert_int_equal(status.st_size, sizeof(data));
	assert_int_equal(status.st_nlink, 0);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	assert_int_equal(close(fd), 0);
	assert_int_equal(pmci_write_all(fd, data, 1), -1);
	assert_int_equal(errno, EBADF);
}

static bool
is_less(const int *a, const int *b)
{
	return *a < *b;
}

HEAP_DEFINE(ints, int, is_less)

static void
a_heap_sorts(void **state)
{
	enum { N = 101 };
	int items[N];

	for (int i = 0; i < N; i++)
		ints_push(items, (size_t)i, (i * 37 + 5) % N);
	for (size_t n = N; n > 0; n--) {
		assert_int_equal(items[0], N - n);
		ints_replace_first(items, n - 1, items[n - 1]);
	}
}

static void
a_copy_outlasts_what_the_record_points_to(void **state)
{
	struct pmc_record sample = record_blank(PMC_RECORD_SAMPLE, 1);
	struct pmc_record exec = record_blank(PMC_RECORD_EXEC, 2), *a, *b;
	uint64_t words[] = { 1, 2, 3, 4 };
	char name[] = "cc1";
	size_t bytes = 0;

	sample.u.sample.chain = words;
	sample.u.sample.depth = 2;
	sample.u.sample.regs = words + 2;
	sample.u.sample.regs_mask = 0x11;
	exec.u.task.name = name;
	assert_non_null(a = pmci_record_copy(&sample, &bytes));
	assert_non_null(b = pmci_record_copy(&exec, &bytes));
	memset(words, 0, sizeof(words));
	name[0] = '\0';
	assert_int_equal(a->u.sample.chain[1], 2);
	assert_int_equal(a->u.sample.regs[1], 4);
	assert_string_equal(b->u.task.name, "cc1");
	assert_null(b->u.task.path);
	assert_int_equal(bytes, 2 * sizeof(*a) + sizeof(words) + 8);
	free(a);
	free(b);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_name_may_look_like_stat_fields),
		cmocka_unit_test(a_zombie_has_exited_and_a_reaped_task_is_gone),
		cmocka_unit_test(kallsyms_and_modules_lines),
		cmocka_unit_test(a_temporary_file_has_no_name_and_takes_all),
		cmocka_unit_test(a_heap_sorts),
		cmocka_unit_test(a_copy_outlasts_what_the_record_points_to),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
