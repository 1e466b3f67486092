#include "analysis/util/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

enum { PLAIN_MAX = 32 };

static struct number_text
with_commas(const char *plain)
{
	struct number_text number = { "" };
	char *out = number.text;

	if (*plain == '-')
		*out++ = *plain++;
	for (size_t left = strspn(plain, "0123456789"); left > 0;) {
		*out++ = *plain++;
		if (--left % 3 == 0 && left > 0)
			*out++ = ',';
	}
	memcpy(out, plain, strlen(plain) + 1);
	return number;
}

struct number_text
number_count(uint64_t count)
{
	char plain[PLAIN_MAX];

	(void)snprintf(plain, sizeof(plain), "%" PRIu64, count);
	return with_commas(plain);
}

struct number_text
number_real(double value, int decimals)
{
	char plain[PLAIN_MAX];

	if (snprintf(plain, sizeof(plain), "%.*f", decimals, value) >=
	    PLAIN_MAX)
		(void)snprintf(plain, sizeof(plain), "%.3e", value);
	return with_commas(plain);
}

struct number_text
number_short(double value)
{
	const char *prefix = " kMGTPE";
	struct number_text number;

	for (; value >= 999.5 && prefix[1] != '\0'; prefix++)
		value /= 1000;
	(void)snprintf(number.text, sizeof(number.text), "%.3g %.*s", value,
	    *prefix != ' ', prefix);
	return number;
}

struct number_text
number_amount(double value, const char *unit, int decimals)
{
	struct number_text number;
	size_t length;

	if (unit[0] == '\0')
		return number_real(value, decimals);
	if (strcmp(unit, "ns") == 0) {
		value /= 1e6;
		unit = "ms";
	}
	number = number_real(value, 3);
	length = strlen(number.text);
	(void)snprintf(
	    number.text + length, sizeof(number.text) - length, " %s", unit);
	return number;
}

struct number_text
number_percent(uint64_t part, uint64_t whole, int decimals)
{
	const uint64_t scale = decimals == 1 ? 10 : 100;
	const uint64_t rounded =
	    whole == 0 ? 0 : (mul_div_u64(part, 200 * scale, whole) + 1) / 2;
	struct number_text number;

	(void)snprintf(number.text, sizeof(number.text), "%" PRIu64 ".%0*u",
	    rounded / scale, decimals == 1 ? 1 : 2,
	    (unsigned)(rounded % scale));
	return number;
}

struct number_text
number_time(uint64_t ns)
{
	const bool brief = ns < NS_PER_SECOND / 10;
	const uint64_t thousandths = ns / (brief ? NS_PER_US : NS_PER_MS);
	struct number_text number;

	(void)snprintf(number.text, sizeof(number.text), "%" PRIu64 ".%03u %s",
	    thousandths / 1000, (unsigned)(thousandths % 1000),
	    brief ? "ms" : "s");
	return number;
}
