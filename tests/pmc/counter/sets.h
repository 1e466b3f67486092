/* Shorthand for the tests of the counting engine. */
#ifndef TEST_SETS_H
#define TEST_SETS_H

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libpmc/counters.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

enum {
	MEMBER = PMC_EVENT_MEMBER,
	MUX = PMC_EVENT_MUX,
	DESCENDANTS = PMC_EVENT_DESCENDANTS
};

#define assert_fails(call, expected)                                \
	do {                                                        \
		assert_int_equal(call, -1);                         \
		assert_int_equal(errno, expected);                  \
		assert_int_equal(pmc_last_error()->code, expected); \
	} while (0)

#define assert_exact(reading, low, high)                       \
	do {                                                   \
		const struct pmc_reading r_ = (reading);       \
		assert_int_equal(r_.status, PMC_STATUS_EXACT); \
		assert_in_range(r_.value, low, high);          \
	} while (0)

static inline bool
stressing(void)
{
	return getenv("PMC_STRESS") != NULL;
}

static inline struct pmc_counters *
new_set(uint32_t flags, uint32_t limit)
{
	struct pmc_counters *set =
	    pmc_counters_create(&(struct pmc_counters_opts) {
		.size = sizeof(struct pmc_counters_opts),
		.flags = flags,
		.limit = limit });

	assert_non_null(set);
	return set;
}

static inline int
add(struct pmc_counters *set, const char *spec, uint32_t flags)
{
	return pmc_counters_add(set, spec,
	    &(struct pmc_event_opts) {
		.size = sizeof(struct pmc_event_opts), .flags = flags });
}

static inline struct pmc_counters *
set_of(const char *spec, uint32_t flags)
{
	struct pmc_counters *set = new_set(0, 0);

	assert_pmc(add(set, spec, flags));
	return set;
}

#define TARGET(what, number, ...)                                  \
	(&(struct pmc_target) { .size = sizeof(struct pmc_target), \
	    .kind = PMC_TARGET_##what,                             \
	    .id = (number),                                        \
	    __VA_ARGS__ })

static inline void
start_on(struct pmc_counters *set, const struct pmc_target *target)
{
	assert_pmc(pmc_counters_attach(set, target));
	assert_pmc(pmc_counters_start(set));
}

static inline struct pmc_reading
total(struct pmc_counters *set, size_t index)
{
	struct pmc_reading readings[32];

	assert_pmc(
	    pmc_counters_read(set, readings, index + 1, sizeof(*readings)));
	return readings[index];
}

/* Takes exactly this many faults, and none for a sanitizer's shadow. */
__attribute__((
    no_sanitize("address", "thread", "undefined"))) static inline void
fault(long times)
{
	volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < times; i++) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
	munmap((void *)page, 1);
}

static inline int
count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = 0;

	while (readdir(directory) != NULL)
		count++;
	closedir(directory);
	return count;
}

static inline int
descriptors(void)
{
	return count_entries("/proc/self/fd");
}

/* A child that waits for a byte on its standard input. */
struct child {
	pid_t pid;
	int in, out;
};

static inline struct child
fork_child(void)
{
	int in[2], out[2];
	pid_t pid;

	assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
	assert_true((pid = fork()) >= 0);
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
	}
	close(in[0]);
	close(out[1]);
	return (struct child) { pid, in[1], out[0] };
}

static inline void
await_byte(int fd)
{
	char bytes[16];

	assert_true(
	    read(fd, bytes, fd == STDIN_FILENO ? 1 : sizeof(bytes)) > 0);
}

static inline void
send_byte(int fd)
{
	assert_int_equal(write(fd, "", 1), 1);
}

/*
 * Runs a workload with space-separated arguments. With -w first, returns once
 * it is ready; otherwise it is the exec that waits.
 */
static inline struct child
spawn(const char *name, const char *arguments)
{
	const int program = open(test_workload(name), O_RDONLY | O_CLOEXEC);
	const bool ready = strncmp(arguments, "-w", 2) == 0;
	const struct child child = fork_child();

	if (child.pid == 0) {
		char *argv[16] = { (char *)name }, *rest = strdup(arguments);

		for (int i = 1; rest != NULL; i++)
			argv[i] = strsep(&rest, " ");
		if (!ready) {
			await_byte(STDIN_FILENO);
			fault(1000);
		}
		fexecve(program, argv, environ);
		_exit(127);
	}
	close(program);
	if (ready)
		await_byte(child.out);
	return child;
}

static inline int
reap(struct child child)
{
	int status;

	assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
	close(child.in);
	close(child.out);
	return status;
}

static inline void
run(struct child child)
{
	send_byte(child.in);
	assert_int_equal(reap(child), 0);
}

#endif
