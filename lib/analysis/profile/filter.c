#include "analysis/profile/filter.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "analysis/util/failure.h"
#include "base/macros.h"

static int
task_filter_init(struct task_filter *filter, const char *text, const char *what)
{
	char reason[128];
	int code;

	if (text == NULL || text[0] == '\0')
		return 0;
	if (text[strspn(text, "0123456789")] == '\0') {
		const unsigned long long id = strtoull(text, NULL, 10);

		if (id > INT32_MAX)
			return failure_set(FAILURE_USAGE,
			    "%s is too large for a %s id", text, what);
		filter->kind = TASK_BY_ID;
		filter->id = (int32_t)id;
		return 0;
	}
	code = regcomp(&filter->pattern, text, REG_EXTENDED | REG_NOSUB);
	if (code != 0) {
		(void)regerror(code, &filter->pattern, reason, sizeof(reason));
		return failure_set(FAILURE_BAD_INPUT,
		    "bad %s pattern \"%s\": %s; give an id or an extended regular expression",
		    what, text, reason);
	}
	filter->kind = TASK_BY_NAME;
	return 0;
}

static bool
task_filter_keeps(
    const struct task_filter *filter, int32_t id, const char *name)
{
	if (filter->kind == TASK_BY_NAME)
		return regexec(&filter->pattern, name, 0, NULL, 0) == 0;
	return filter->kind == TASK_ANY || filter->id == id;
}

int
filter_init(struct filter *filter, const struct profile_filter *wanted)
{
	filter->from_ns = wanted->from_ns;
	filter->to_ns = wanted->to_ns != 0 ? wanted->to_ns : UINT64_MAX;
	filter->by_time = wanted->from_ns != 0 || wanted->to_ns != 0;
	filter->at = wanted->at;
	filter->length_ns = wanted->to_ns;
	filter->by_cpu = wanted->cpus != NULL;
	if (wanted->cpus != NULL)
		filter->cpus = *wanted->cpus;
	if (wanted->event != NULL &&
	    (filter->event = strdup(wanted->event)) == NULL)
		return failure_no_memory();
	if (task_filter_init(&filter->process, wanted->process, "process") < 0)
		return -1;
	return task_filter_init(&filter->thread, wanted->thread, "thread");
}

/* Nanoseconds since 1970. With no date, `days' after the day of `wall_ns'. */
static uint64_t
wall_time_of(const struct time_of_day *at, uint64_t wall_ns, int days)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	struct tm local = { .tm_year = at->year - 1900,
		.tm_mon = at->month - 1,
		.tm_mday = at->day };

	if (at->year == 0 && localtime_r(&seconds, &local) != NULL)
		local.tm_mday += days;
	local.tm_hour = at->hour;
	local.tm_min = at->minute;
	local.tm_sec = 0;
	local.tm_isdst = -1;
	seconds = mktime(&local);
	return seconds > 0 ? (uint64_t)seconds * NS_PER_SECOND + at->ns : 0;
}

int
filter_begin_recording(
    struct filter *filter, const struct pmc_record_start *start)
{
	uint64_t from = 0;

	if (!filter->at.given)
		return 0;
	if (start->wall_ns == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "the recording has no wall clock, so a time of day cannot be found in it; give times since its start%s",
		    start->origin == PMC_ORIGIN_PERF ?
			", or use perf record -k CLOCK_MONOTONIC" :
			"");
	/* Yesterday's stretch may reach past midnight. */
	for (int days = -1; days <= 1; days++) {
		from = wall_time_of(&filter->at, start->wall_ns, days);
		if (from + filter->length_ns > start->wall_ns)
			break;
	}
	filter->from_ns = excess(from, start->wall_ns);
	filter->to_ns = excess(from + filter->length_ns, start->wall_ns);
	return 0;
}

void
filter_free(struct filter *filter)
{
	if (filter->process.kind == TASK_BY_NAME)
		regfree(&filter->process.pattern);
	if (filter->thread.kind == TASK_BY_NAME)
		regfree(&filter->thread.pattern);
	free(filter->event);
}

bool
filter_keeps_thread(
    const struct filter *filter, const struct profile_thread *thread)
{
	return task_filter_keeps(
		   &filter->process, thread->pid, thread->process) &&
	    task_filter_keeps(&filter->thread, thread->tid, thread->name);
}

/* Whether `name' is `wanted' in any letter case, qualifiers aside. */
static bool
names_event(const char *name, const char *wanted)
{
	const size_t length = strlen(wanted);

	return strncasecmp(name, wanted, length) == 0 &&
	    strchr(":,/", name[length]) != NULL;
}

bool
filter_keeps_event(const struct filter *filter, const char *name)
{
	static const char soft[] = "SOFT-";
	const char *wanted = filter->event, *slash = strchr(name, '/');

	if (wanted == NULL || names_event(name, wanted))
		return true;
	if (strncasecmp(name, soft, strlen(soft)) == 0)
		return names_event(name + strlen(soft), wanted);
	if (strncasecmp(wanted, soft, strlen(soft)) == 0)
		return names_event(name, wanted + strlen(soft));
	/* "cycles" is both cpu_core/cycles/ and cpu_atom/cycles/. */
	return slash != NULL && names_event(slash + 1, wanted);
}

bool
filter_keeps_cpu(const struct filter *filter, int32_t cpu)
{
	return !filter->by_cpu ||
	    (cpu >= 0 && cpu < CPU_SETSIZE &&
		CPU_ISSET((size_t)cpu, &filter->cpus));
}

bool
filter_keeps_time(const struct filter *filter, uint64_t elapsed_ns)
{
	return elapsed_ns >= filter->from_ns && elapsed_ns < filter->to_ns;
}

uint64_t
filter_overlap(
    const struct filter *filter, uint64_t elapsed_ns, uint64_t length_ns)
{
	const uint64_t from = max_u64(
	    filter->from_ns, elapsed_ns - min_u64(elapsed_ns, length_ns));
	const uint64_t to = min_u64(filter->to_ns, elapsed_ns);

	return to - min_u64(to, from);
}
