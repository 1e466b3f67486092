#include "common/request/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "analysis/util/failure.h"

/* Far enough from overflow that a deadline can be added to the clock. */
#define QUANTITY_MAX 4e18

struct unit {
	const char *suffix;
	double factor;
};

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static int
illegal(const char *option, const char *text, const char *wanted)
{
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give %s", text, option, wanted);
}

/* A decimal number times its unit, or -1. */
static double
quantity(const char *text, const struct unit *units, size_t nunits)
{
	char *end;
	double number;

	if (!is_digit(text[text[0] == '.']))
		return -1;
	number = strtod(text, &end);
	for (size_t i = 0; i < nunits; i++)
		if (strcasecmp(end, units[i].suffix) == 0 &&
		    number * units[i].factor <= QUANTITY_MAX)
			return number * units[i].factor;
	return -1;
}

int
value_number(const char *option, const char *text, uint64_t least,
    uint64_t most, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
	if (is_digit(text[0]) && *end == '\0' && errno == 0 &&
	    *number >= least && *number <= most)
		return 0;
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give a whole number from %" PRIu64
	    " to %" PRIu64,
	    text, option, least, most);
}

int
value_duration(
    const char *option, const char *text, bool may_be_zero, uint64_t *ns)
{
	static const struct unit units[] = { { "", 1e9 }, { "ms", 1e6 },
		{ "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 },
		{ "d", 86400e9 } };
	const double value = quantity(text, units, nitems(units));

	if (value < (may_be_zero ? 0 : 1))
		return illegal(option, text,
		    "a positive number of seconds, or a time such as 250ms or 10m");
	*ns = (uint64_t)llround(value);
	return 0;
}

static bool
take_from_and_to(const char *from, const char *to, struct profile_filter *range)
{
	return (from[0] == '\0' ||
		   value_duration("", from, true, &range->from_ns) == 0) &&
	    (to[0] == '\0' || value_duration("", to, true, &range->to_ns) == 0);
}

/* [YYYY-MM-DD ]HH:MM[:SS[.FRACTION]], with a blank or a T after the date. */
static bool
take_time_of_day(const char *text, struct time_of_day *at)
{
	struct tm tm = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &tm);
	double seconds = 0;
	char *end;

	if (rest != NULL) {
		*at = (struct time_of_day) { .year = tm.tm_year + 1900,
			.month = tm.tm_mon + 1,
			.day = tm.tm_mday };
		if (tm.tm_year < 70 || tm.tm_year > 200 || timegm(&tm) < 0 ||
		    tm.tm_mday != at->day)
			return false;
		text = rest + (*rest == 'T');
	}
	if ((rest = strptime(text, "%H:%M", &tm)) == NULL)
		return false;
	if (rest[0] == ':' && is_digit(rest[1])) {
		seconds = strtod(rest + 1, &end);
		rest = end;
	}
	if (*rest != '\0' || seconds >= 60)
		return false;
	at->hour = tm.tm_hour;
	at->minute = tm.tm_min;
	at->ns = (uint64_t)llround(seconds * 1e9);
	return at->given = true;
}

static bool
take_start_and_length(
    const char *start, const char *length, struct profile_filter *range)
{
	if (value_duration("", length, true, &range->to_ns) < 0)
		return false;
	if (strchr(start, ':') != NULL)
		return take_time_of_day(start, &range->at);
	if (value_duration("", start, true, &range->from_ns) < 0)
		return false;
	range->to_ns += range->from_ns;
	return true;
}

typedef bool range_fn(
    const char *left, const char *right, struct profile_filter *range);

/* Reads the two sides of the text's first `separator'. */
static bool
take_range(const char *text, char separator, range_fn *take,
    struct profile_filter *range)
{
	const char *const at = strchr(text, separator);
	char left[64];

	range->from_ns = range->to_ns = 0;
	range->at = (struct time_of_day) { 0 };
	return at != NULL &&
	    snprintf(left, sizeof(left), "%.*s", (int)(at - text), text) <
	    (int)sizeof(left) &&
	    take(left, at + 1, range);
}

int
value_time_range(const char *text, struct profile_filter *range)
{
	if (!take_range(text, ':', take_from_and_to, range) &&
	    !take_range(text, '+', take_start_and_length, range))
		return failure_set(FAILURE_USAGE,
		    "bad time range \"%s\"; give FROM:TO, as times since the "
		    "start, such as 1.5:3, 500ms:2s, 2m: or :10; or a start "
		    "and a length, such as 1.5+200ms or, by the clock, 14:03:20+5s",
		    text);
	if (text[strlen(text) - 1] != ':' && range->to_ns <= range->from_ns)
		return failure_set(FAILURE_USAGE,
		    "the time range \"%s\" is empty; put the earlier time first, "
		    "or follow a time of day with a length, as in 14:03+1m",
		    text);
	return 0;
}

int
value_size(const char *option, const char *text, uint64_t *bytes)
{
	static const struct unit units[] = { { "", 1 }, { "k", 0x1p10 },
		{ "kB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 },
		{ "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },
		{ "GB", 0x1p30 }, { "GiB", 0x1p30 } };
	const double value = quantity(text, units, nitems(units));

	if (value < 1)
		return illegal(
		    option, text, "a size such as 65536, 512k or 4M");
	*bytes = (uint64_t)value;
	return 0;
}

int
value_percent(const char *option, const char *text, double *percent)
{
	static const struct unit units[] = { { "", 1 }, { "%", 1 } };

	*percent = quantity(text, units, nitems(units));
	if (*percent < 0)
		return illegal(option, text, "a percentage such as 2 or 0.5%");
	return 0;
}

/* CPU_SETSIZE or more if there is no usable number at *at. */
static size_t
take_cpu(const char **at)
{
	char *end;
	size_t cpu;

	if (!is_digit(**at))
		return CPU_SETSIZE;
	cpu = strtoul(*at, &end, 10);
	*at = end;
	return cpu;
}

int
value_cpus(const char *option, const char *text, cpu_set_t *cpus)
{
	static const char separators[] = ", \t\n";
	const char *at = text + strspn(text, separators);

	CPU_ZERO(cpus);
	if (strcmp(text, "*") == 0)
		return 0;
	do {
		const size_t first = take_cpu(&at);
		size_t last = first;

		if (*at == '-') {
			at++;
			last = take_cpu(&at);
		}
		if (last >= CPU_SETSIZE || first > last)
			return illegal(option, text,
			    "CPU numbers such as 0,2,4-7, or '*' for all");
		for (size_t cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, cpus);
		at += strspn(at, separators);
	} while (*at != '\0');
	return 0;
}

int
value_share(const char *option, const char *text, double *fraction)
{
	double percent = 0;

	if (value_percent(option, text, &percent) < 0)
		return -1;
	if (percent > 100)
		return failure_set(FAILURE_USAGE,
		    "illegal value \"%s\" for %s; give a percentage from 0 to 100",
		    text, option);
	*fraction = percent / 100;
	return 0;
}
