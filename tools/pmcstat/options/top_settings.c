#include <string.h>

#include "analysis/util/failure.h"
#include "pmcstat/options/top_settings.h"

/* Digits with an optional fraction, in billionths. Gives their end, or NULL. */
static const char *
parse_decimal(const char *text, uint64_t *billionths)
{
	uint64_t whole = 0, fraction = 0, place = NS_PER_SECOND;
	size_t digits = 0;

	for (; *text >= '0' && *text <= '9'; text++, digits++) {
		whole = whole * 10 + (uint64_t)(*text - '0');
		if (whole >= UINT64_MAX / NS_PER_SECOND)
			return NULL;
	}
	if (*text == '.')
		for (text++; *text >= '0' && *text <= '9'; text++, digits++) {
			place /= 10;
			fraction += place * (uint64_t)(*text - '0');
		}
	*billionths = whole * NS_PER_SECOND + fraction;
	return digits > 0 ? text : NULL;
}

int
top_settings_parse(struct report_request *options, const char *text)
{
	static const char threshold[] = "threshold=";
	const char *end;
	uint64_t value;

	if (strcmp(text, "skiplink=0") == 0 ||
	    strcmp(text, "skiplink=1") == 0) {
		options->skip_links = strchr(text, '1') != NULL;
		return 0;
	}
	if (strncmp(text, threshold, strlen(threshold)) == 0 &&
	    (end = parse_decimal(text + strlen(threshold), &value)) != NULL &&
	    *end == '\0' && value <= 100 * NS_PER_SECOND) {
		options->threshold = (double)value / NS_PER_SECOND;
		options->has_threshold = true;
		return 0;
	}
	return failure_set(FAILURE_USAGE,
	    "bad -f option \"%s\"; use threshold=PERCENT or skiplink=0|1",
	    text);
}
