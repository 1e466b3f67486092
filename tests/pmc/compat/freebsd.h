/* What the tests of FreeBSD's calls share. */
#ifndef TEST_FREEBSD_H
#define TEST_FREEBSD_H

#include <dirent.h>
#include <libpmc/handle.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/check.h"

#define FAULTS "PAGE_FAULT.ALL"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED \
	(__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

/* STRAY allows for the faults of stacks, libraries and copies after a fork. */
enum { PAGES = 2000, STRAY = SANITIZED ? 1500 : 150 };

#define assert_refused(call, expected)                                         \
	do {                                                                   \
		errno = 0;                                                     \
		if ((call) != -1 || errno != (expected))                       \
			fail_msg("%s: %s, not %s: %s", #call, strerror(errno), \
			    #expected, test_last_pmc_error());                 \
		assert_int_equal(pmc_last_error()->code, expected);            \
		assert_true(pmc_last_error()->message[0] != '\0');             \
	} while (0)

#define assert_faults(count, pages) \
	assert_in_range(count, pages, (pages) + STRAY)

/* One fault for each page, and none in a sanitizer's shadow. */
__attribute__((noinline, unused, no_sanitize("address", "thread"))) static void
touch(size_t pages)
{
	const size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, pages * page);
}

static inline void
burn(uint64_t ms)
{
	const uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static inline pmc_id_t
allocated(const char *spec, enum pmc_mode mode, uint32_t flags, uint64_t count)
{
	pmc_id_t id;

	assert_pmc(pmc_allocate(spec, mode, flags,
	    PMC_IS_SYSTEM_MODE(mode) ? 0 : PMC_CPU_ANY, &id, count));
	return id;
}

static inline pmc_id_t
member(const char *spec, enum pmc_mode mode, uint32_t flags, uint64_t count)
{
	pmc_id_t id;

	assert_pmc(pmc_allocate_group(spec, mode, flags,
	    PMC_IS_SYSTEM_MODE(mode) ? 0 : PMC_CPU_ANY, &id, count));
	return id;
}

/* Not yet committed. The first member leads. */
static inline uint32_t
group_of(const pmc_id_t *ids, size_t n)
{
	uint32_t group;

	assert_pmc(pmc_group_create(&group));
	for (size_t i = 0; i < n; i++)
		assert_pmc(pmc_group_add(group, ids[i], i == 0));
	return group;
}

static inline void
release_each(const pmc_id_t *ids, size_t n)
{
	for (size_t i = 0; i < n; i++)
		assert_pmc(pmc_release(ids[i]));
}

static inline uint64_t
value_of(pmc_id_t id)
{
	pmc_value_t value;

	assert_pmc(pmc_read(id, &value));
	return value;
}

static inline bool
may_allocate(const char *spec, enum pmc_mode mode, uint32_t flags)
{
	pmc_id_t id;

	return pmc_allocate(spec, mode, flags,
		   PMC_IS_SYSTEM_MODE(mode) ? 0 : PMC_CPU_ANY, &id, 0) == 0 &&
	    pmc_release(id) == 0;
}

static inline void
need_system_mode(void)
{
	if (!may_allocate(FAULTS, PMC_MODE_SC, 0))
		skip_because("system-wide counting needs privilege");
}

/* A child that touches pages when told to, and exits when told of 0. */
struct worker {
	pid_t pid;
	int orders, replies;
};

static inline struct worker
worker_start(void)
{
	int down[2], up[2], pages = 0;
	pid_t pid;

	assert_int_equal(pipe(down) | pipe(up), 0);
	assert_true((pid = fork()) >= 0);
	if (pid == 0) {
		close(down[1]);
		while (write(up[1], "", 1) == 1 &&
		    read(down[0], &pages, sizeof(pages)) > 0 && pages > 0)
			touch((size_t)pages);
		_exit(0);
	}
	close(down[0]);
	close(up[1]);
	assert_int_equal(read(up[0], &pages, 1), 1);
	return (struct worker) { pid, down[1], up[0] };
}

static inline void
worker_touch(const struct worker *worker, int pages)
{
	char reply;

	assert_int_equal(
	    write(worker->orders, &pages, sizeof(pages)), sizeof(pages));
	assert_int_equal(read(worker->replies, &reply, 1), pages > 0);
}

static inline void
worker_end(const struct worker *worker)
{
	worker_touch(worker, 0);
	assert_int_equal(waitpid(worker->pid, NULL, 0), worker->pid);
	close(worker->orders);
	close(worker->replies);
}

/* Runs body() in a child, as the same user. */
static inline void
in_child(void (*body)(void))
{
	int status;
	pid_t pid;

	fflush(NULL);
	assert_true((pid = fork()) >= 0);
	if (pid == 0) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		body();
		fflush(NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

static inline size_t
count_entries(const char *path)
{
	DIR *directory = opendir(path);
	size_t n = 0;

	assert_non_null(directory);
	while (readdir(directory) != NULL)
		n++;
	closedir(directory);
	return n;
}

static inline size_t
count_descriptors(void)
{
	return count_entries("/proc/self/fd");
}

/* Those whose line in /proc/self/maps holds the text. */
static inline size_t
count_mappings(const char *text)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4096];
	size_t n = 0;

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps) != NULL)
		n += strstr(line, text) != NULL;
	fclose(maps);
	return n;
}

static inline int
initialize(void **state)
{
	return pmc_init();
}

#endif
