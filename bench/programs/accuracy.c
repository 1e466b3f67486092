/*
 * usage: accuracy twin|turns|none EVENT EVENT COMMAND...
 *        accuracy steady ROUNDS
 *        accuracy phases MICROSECONDS
 *        accuracy bursts COUNT
 *        accuracy gaps FILE
 *
 * `twin' runs a command under three sets at once: the two events always on; the
 * library's turns; and turns of 4 ms. The last two have each event twice, with
 * one of the four on at a time. For each of the four it prints the event, the
 * truth, our value, low, high and share, and the value from 4 ms turns.
 *
 * `turns' and `none' run the command with the library's turns, and with the
 * events simply on. The rest are workloads; `gaps' writes down the
 * share of its time that it lost to brief interruptions.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libpmc/counters.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum { EVENTS = 2, TURNS = 4 };

static void
check(int rc)
{
	if (rc < 0)
		errx(1, "%s", pmc_last_error()->message);
}

static struct pmc_counters *
start(char **events, pid_t pid, bool turns, uint32_t slice_us)
{
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		/* Without bounds, a count is scaled as Linux's tools do. */
		.flags = slice_us == 0 ? PMC_COUNTERS_BOUNDS : 0,
		.limit = turns,
		.slice_us = slice_us };
	const struct pmc_event_opts event = { .size = sizeof(event),
		.flags = PMC_EVENT_MUX | PMC_EVENT_DESCENDANTS };
	const struct pmc_target target = {
		.size = sizeof(target), .flags = PMC_TARGET_ON_EXEC, .id = pid
	};
	struct pmc_counters *set = pmc_counters_create(&opts);

	for (int i = 0; i < (turns ? TURNS : EVENTS); i++)
		check(pmc_counters_add(set, events[i % EVENTS], &event));
	check(pmc_counters_attach(set, &target));
	check(pmc_counters_start(set));
	return set;
}

static void
finish(struct pmc_counters *set, struct pmc_reading *readings, size_t n)
{
	check(pmc_counters_stop(set));
	check(pmc_counters_read(set, readings, n, sizeof(*readings)));
	pmc_counters_release(set);
}

/* The command waits until `gate' is closed. */
static pid_t
spawn(char **command, int *gate)
{
	int ends[2];
	pid_t pid;
	char byte;

	if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
		err(1, "fork");
	if (pid == 0) {
		close(ends[1]);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		if (read(ends[0], &byte, 1) == 0)
			execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	close(ends[0]);
	*gate = ends[1];
	return pid;
}

static void
run(pid_t pid, int gate)
{
	int status;

	close(gate);
	if (waitpid(pid, &status, 0) < 0 || status != 0)
		errx(1, "the command failed");
}

static void
compare(char **events, pid_t pid, int gate)
{
	struct pmc_counters *sets[] = { start(events, pid, false, 0),
		start(events, pid, true, 0), start(events, pid, true, 4000) };
	struct pmc_reading truth[EVENTS], ours[TURNS], plain[TURNS];

	run(pid, gate);
	finish(sets[0], truth, EVENTS);
	finish(sets[1], ours, TURNS);
	finish(sets[2], plain, TURNS);
	for (int i = 0; i < TURNS; i++)
		printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
		       " %f %" PRIu64 "\n",
		    events[i % EVENTS], truth[i % EVENTS].value, ours[i].value,
		    ours[i].low, ours[i].high, ours[i].share, plain[i].value);
}

/* One page fault, one system call, and some microseconds of arithmetic. */
static void
step(volatile char *page, bool quiet)
{
	for (volatile int i = 0; i < 3000; i++)
		continue;
	if (quiet)
		return;
	*page = 1;
	madvise((void *)page, 1, MADV_DONTNEED);
}

static char *
new_page(void)
{
	return mmap(NULL, 1, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Mostly short bursts and a few long ones, at random, with long quiet between.
 */
static void
work_in_bursts(uint64_t count)
{
	char *page = new_page();

	srandom((unsigned)getpid());
	while (count-- > 0) {
		for (long i = random() % (random() % 8 == 0 ? 600 : 60); i > 0;
		     i--)
			step(page, false);
		for (long i = random() % 1000; i > 0; i--)
			step(page, true);
	}
}

/* With a phase, it is quiet for three of every four, for half a second. */
static void
work(uint64_t rounds, uint64_t phase_ns)
{
	char *page = new_page();
	const uint64_t end = monotonic_ns() + 500 * NS_PER_MS;

	for (uint64_t i = 0; i < rounds; i++)
		step(page, false);
	for (uint64_t now; phase_ns > 0 && (now = monotonic_ns()) < end;)
		step(page, now / phase_ns % TURNS != 0);
}

/* Longer gaps are other processes' doing. */
static void
measure_gaps(const char *path)
{
	const uint64_t began = monotonic_ns();
	uint64_t last = began, lost = 0;
	FILE *out = fopen(path, "we");

	while (last - began < 1500 * NS_PER_MS) {
		const uint64_t now = monotonic_ns();

		if (now - last > 500 && now - last < 200 * NS_PER_US)
			lost += now - last;
		last = now;
	}
	if (out == NULL ||
	    fprintf(out, "%f\n", (double)lost / (double)(last - began)) < 0 ||
	    fclose(out) != 0)
		err(1, "%s", path);
}

int
main(int argc, char **argv)
{
	struct pmc_counters *set;
	int gate;
	pid_t pid;

	if (argc == 3 && strcmp(argv[1], "gaps") == 0) {
		measure_gaps(argv[2]);
		return 0;
	}
	if (argc == 3 && strcmp(argv[1], "bursts") == 0) {
		work_in_bursts(strtoull(argv[2], NULL, 10));
		return 0;
	}
	if (argc == 3) {
		const uint64_t number = strtoull(argv[2], NULL, 10);
		const bool steady = strcmp(argv[1], "steady") == 0;

		work(steady ? number : 0, steady ? 0 : number * NS_PER_US);
		return 0;
	}
	if (argc < 5)
		errx(2, "see the source for usage");
	pid = spawn(argv + 4, &gate);
	if (strcmp(argv[1], "twin") == 0) {
		compare(argv + 2, pid, gate);
		return 0;
	}
	set = start(argv + 2, pid, strcmp(argv[1], "turns") == 0, 0);
	run(pid, gate);
	pmc_counters_release(set);
	return 0;
}
