/* What the sampler's tests share: a callback that keeps records, and work. */
#ifndef TEST_SAMPLE_SINK_H
#define TEST_SAMPLE_SINK_H

#include <dirent.h>
#include <errno.h>
#include <libpmc/sampler.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "pmc/kernel/perf_open.h"
#include "support/check.h"

#ifdef __clang__
#define KEPT \
	__attribute__((noinline, no_sanitize("address", "thread", "undefined")))
#else
#define KEPT \
	__attribute__((noipa, no_sanitize("address", "thread", "undefined")))
#endif

#define assert_fails(call, expected_errno, expected_cause)                 \
	do {                                                               \
		assert_int_equal((call), -1);                              \
		assert_int_equal(errno, expected_errno);                   \
		assert_int_equal(pmc_last_error()->cause, expected_cause); \
	} while (0)

struct kept {
	struct pmc_record r; /* its pointers are stale */
	char text[256];      /* the name, path or text */
	uint64_t chain[8], values[4];
};

struct sink {
	struct pmc_sampler *sampler;
	struct kept *records;
	size_t count, capacity;
	uint64_t disorders;
};

#define EACH(k, sink, wanted)                                             \
	for (const struct kept *(k) = (sink)->records;                    \
	     (k) != NULL && (k) < (sink)->records + (sink)->count; (k)++) \
		if ((k)->r.type == (wanted))

static inline const char *
text_of(const struct pmc_record *r)
{
	switch (r->type) {
	case PMC_RECORD_EVENT:
		return r->u.event.name;
	case PMC_RECORD_MAP:
		return r->u.map.path;
	case PMC_RECORD_NAME:
		return r->u.task.name;
	case PMC_RECORD_EXEC:
	case PMC_RECORD_ATTACH:
		return r->u.task.path;
	case PMC_RECORD_NOTICE:
	case PMC_RECORD_TRACER:
		return r->u.text.text;
	default:
		return NULL;
	}
}

static inline int
keep(void *arg, const struct pmc_record *r)
{
	struct sink *const sink = arg;
	const char *const text = text_of(r);
	struct kept *k;

	if (!ARRAY_RESERVE(sink->records, sink->capacity, sink->count + 1))
		return -1;
	k = &sink->records[sink->count];
	sink->disorders += sink->count++ > 0 && k[-1].r.time_ns > r->time_ns;
	*k = (struct kept) { .r = *r };
	snprintf(k->text, sizeof(k->text), "%s", text != NULL ? text : "");
	if (r->type != PMC_RECORD_SAMPLE)
		return 0;
	for (size_t i = 0; i < r->u.sample.depth && i < nitems(k->chain); i++)
		k->chain[i] = r->u.sample.chain[i];
	for (size_t i = 0; i < r->u.sample.nvalues && i < nitems(k->values);
	     i++)
		k->values[i] = r->u.sample.values[i];
	return 0;
}

static inline struct pmc_sampler *
make_sampler(struct pmc_sampler_opts opts)
{
	struct pmc_sampler *sampler;

	opts.size = sizeof(opts);
	if ((sampler = pmc_sampler_create(&opts)) == NULL)
		fail_msg("no sampler: %s", test_last_pmc_error());
	return sampler;
}

static inline struct pmc_sampler *
sink_open(struct sink *sink, uint32_t flags, uint64_t ring_bytes)
{
	*sink = (struct sink) { 0 };
	return sink->sampler =
		   make_sampler((struct pmc_sampler_opts) { .flags = flags,
		       .deliver = keep,
		       .arg = sink,
		       .ring_bytes = ring_bytes });
}

static inline void
sink_close(struct sink *sink)
{
	pmc_sampler_release(sink->sampler);
	assert_int_equal(sink->disorders, 0);
	free(sink->records);
	sink->records = NULL;
}

static inline size_t
count_of(const struct sink *sink, uint32_t type)
{
	size_t n = 0;

	EACH (k, sink, type)
		n++;
	return n;
}

/* The first record of a type whose text holds `part', or NULL. */
static inline const struct kept *
find_text(const struct sink *sink, uint32_t type, const char *part)
{
	EACH (k, sink, type)
		if (strstr(k->text, part) != NULL)
			return k;
	return NULL;
}

static inline struct pmc_record_times
last_times(const struct sink *sink)
{
	struct pmc_record_times times = { 0 };

	EACH (k, sink, PMC_RECORD_TIMES)
		times = k->r.u.times;
	return times;
}

static inline int
try_add(
    struct pmc_sampler *s, const char *spec, uint32_t flags, uint64_t period)
{
	return pmc_sampler_add(s, spec,
	    &(struct pmc_event_opts) { .size = sizeof(struct pmc_event_opts),
		.flags = flags,
		.period = period });
}

#define add(...) assert_pmc(try_add(__VA_ARGS__))
#define TARGET(of_kind, ...)                                       \
	(&(struct pmc_target) { .size = sizeof(struct pmc_target), \
	    .kind = PMC_TARGET_##of_kind,                          \
	    __VA_ARGS__ })

static inline struct pmc_sampler_stats
stats_of(struct pmc_sampler *s)
{
	struct pmc_sampler_stats stats = { .size = sizeof(stats) };

	assert_pmc(pmc_sampler_get_stats(s, &stats));
	return stats;
}

static inline struct pmc_reading
reading_of(struct pmc_sampler *s, size_t index)
{
	struct pmc_reading readings[8];

	assert_pmc(
	    pmc_sampler_read(s, readings, index + 1, sizeof(readings[0])));
	return readings[index];
}

static inline void
need_kernel_access(void)
{
	if (pmci_perf_access(true) != 0)
		skip_because("the kernel may not be measured");
}

static inline void
need_system_access(void)
{
	const struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY };

	if (pmci_perf_try(&dummy, -1, sched_getcpu()) != 0)
		skip_because("CPUs may not be measured");
}

static inline void
pin(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
}

enum { FUNCTION_BYTES = 96 };

static KEPT __attribute__((unused, aligned(128))) void
touch_pages(volatile char *memory, size_t pages, size_t page)
{
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
}

/* Takes exactly `pages' page faults in touch_pages(). */
static inline void
fault(size_t pages)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *const memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* Its own code may have yet to be paged in. */
	(void)*(volatile const char *)(uintptr_t)touch_pages;
	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	touch_pages(memory, pages, page);
	munmap(memory, pages * page);
}

static inline bool
is_touch(uint64_t address)
{
	return address - (uintptr_t)touch_pages < FUNCTION_BYTES;
}

static inline size_t
touches(const struct sink *sink)
{
	size_t n = 0;

	EACH (k, sink, PMC_RECORD_SAMPLE)
		n += is_touch(k->chain[0]);
	return n;
}

/* Uses that much of this thread's CPU time, nearly all in user mode. */
static inline void
burn(uint64_t ms)
{
	const uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

struct child {
	pid_t pid;
	int go;
};

/* Forks a child that runs body() once it is let go. */
static inline struct child
child_hold(void (*body)(void))
{
	int go[2], ready[2];
	pid_t pid;
	char byte = 0;

	assert_int_equal(pipe(go) | pipe(ready), 0);
	assert_true((pid = fork()) >= 0);
	if (pid == 0) {
		close(go[1]);
		touch_pages(&byte, 0, 0);
		if (write(ready[1], &byte, 1) == 1 &&
		    read(go[0], &byte, 1) == 1)
			body();
		_exit(0);
	}
	assert_int_equal(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	close(ready[1]);
	close(go[0]);
	return (struct child) { pid, go[1] };
}

/* Lets the child go, and polls (if there is a sampler) until it has exited. */
static inline void
child_run(struct child child, struct pmc_sampler *s)
{
	int status;

	assert_int_equal(write(child.go, "", 1), 1);
	close(child.go);
	while (waitpid(child.pid, &status, s != NULL ? WNOHANG : 0) == 0)
		assert_pmc(pmc_sampler_poll(s, 2));
	assert_int_equal(status, 0);
}

static inline size_t
open_descriptors(void)
{
	DIR *const dir = opendir("/proc/self/fd");
	size_t n = 0;

	while (readdir(dir) != NULL)
		n++;
	closedir(dir);
	return n;
}

#endif
