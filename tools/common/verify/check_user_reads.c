#include "common/verify/check_user_reads.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/io.h"

enum { ROUNDS = 32, READS_TO_DETECT = 64 };

/* How many reads the thread has asked of the kernel; 0 if it does not say. */
static uint64_t
read_calls(void)
{
	static const char key[] = "syscr:";
	char text[512];
	const char *found;

	if (pmci_read_start("/proc/thread-self/io", text, sizeof(text)) < 0)
		return 0;
	found = strstr(text, key);
	return found != NULL ? strtoull(found + strlen(key), NULL, 10) + 1 : 0;
}

/* The library falls back on read(2), which would agree with itself. */
static bool
reads_in_user_space(struct check_result *result, struct pmc_counters *set)
{
	const uint64_t before = read_calls();
	struct pmc_reading reading;

	for (int i = 0; i < READS_TO_DETECT; i++)
		(void)pmc_counters_read(set, &reading, 1, sizeof(reading));
	if (before == 0)
		check_skip(result,
		    "/proc/thread-self/io cannot show how the counter is read");
	else if (read_calls() - before >= READS_TO_DETECT)
		check_skip(
		    result, "counters cannot be read in user space here");
	else
		return true;
	return false;
}

/* Adds to a total that comes from read(2), as every interval does. */
static bool
add_interval(struct pmc_counters *set, uint64_t *total)
{
	struct pmc_reading reading;

	if (pmc_counters_read_interval(set, &reading, 1, sizeof(reading)) < 0)
		return false;
	*total += reading.raw;
	return true;
}

/* Each value must lie between those of a read(2) before it and one after. */
static void
compare_reads(const struct check *check, struct pmc_counters *set,
    struct check_result *result)
{
	uint64_t total = 0;

	for (int i = 0; i < ROUNDS && result->verdict != CHECK_MISMATCH; i++) {
		struct pmc_reading reading;
		uint64_t before;
		bool read;

		(void)workload_run(check->workload, 1);
		read = add_interval(set, &total);
		before = total;
		if (!read ||
		    pmc_counters_read(set, &reading, 1, sizeof(reading)) < 0 ||
		    !add_interval(set, &total)) {
			check_skip_refused(result);
			return;
		}
		if (!check_has_value(result, &reading))
			return;
		check_compare(result, before, reading.raw, 0, total - before);
		/* A context switch makes the kernel rewrite the user page. */
		(void)nanosleep(&(struct timespec) { .tv_nsec = 1000 }, NULL);
	}
}

void
check_user_reads(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	const struct pmc_counters_opts opts = { .size = sizeof(opts),
		.flags = PMC_COUNTERS_USER_READ };
	struct pmc_counters *set =
	    check_open(result, &opts, check->event, 1, 0);

	(void)attempt;
	if (set == NULL)
		return;
	if (pmc_counters_start(set) < 0)
		check_skip_refused(result);
	else if (reads_in_user_space(result, set))
		compare_reads(check, set, result);
	pmc_counters_release(set);
}
