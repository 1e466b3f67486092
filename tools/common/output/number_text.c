#include "common/output/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PLAIN_MAX = 32 };

static struct figure
with_commas(const char *plain)
{
	struct figure figure = { "" };
	char *out = figure.text;

	if (*plain == '-')
		*out++ = *plain++;
	for (size_t left = strspn(plain, "0123456789"); left > 0;) {
		*out++ = *plain++;
		if (--left % 3 == 0 && left > 0)
			*out++ = ',';
	}
	memcpy(out, plain, strlen(plain) + 1);
	return figure;
}

struct figure
figure_count(uint64_t count)
{
	char plain[PLAIN_MAX];

	(void)snprintf(plain, sizeof(plain), "%" PRIu64, count);
	return with_commas(plain);
}

struct figure
figure_real(double value, int decimals)
{
	char plain[PLAIN_MAX];

	if (snprintf(plain, sizeof(plain), "%.*f", decimals, value) >=
	    PLAIN_MAX)
		(void)snprintf(plain, sizeof(plain), "%.3e", value);
	return with_commas(plain);
}

struct figure
figure_short(double value)
{
	const char *prefix = " kMGTPE";
	struct figure figure;

	for (; value >= 999.5 && prefix[1] != '\0'; prefix++)
		value /= 1000;
	(void)snprintf(figure.text, sizeof(figure.text), "%.3g %.*s", value,
	    *prefix != ' ', prefix);
	return figure;
}

struct figure
figure_amount(double value, const char *unit, int decimals)
{
	struct figure figure;
	size_t length;

	if (unit[0] == '\0')
		return figure_real(value, decimals);
	if (strcmp(unit, "ns") == 0) {
		value /= 1e6;
		unit = "ms";
	}
	figure = figure_real(value, 3);
	length = strlen(figure.text);
	(void)snprintf(
	    figure.text + length, sizeof(figure.text) - length, " %s", unit);
	return figure;
}
