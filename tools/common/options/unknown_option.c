#include "common/options/unknown_option.h"

#include <stdio.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/options/suggestion.h"

static const char *
advice_for(const struct option_hint *hint, const char *option)
{
	for (; hint != NULL && hint->names != NULL; hint++)
		if (words_include(hint->names, option))
			return hint->advice;
	return NULL;
}

bool
option_refuse_unknown(const struct option_table *table,
    const char *const *names, char letter, const char *word)
{
	char option[128] = { '-', letter };
	struct suggestion suggestion = { .typed = option + 2, .prefix = "--" };
	const char *advice;

	if (letter == 0)
		(void)snprintf(option, sizeof(option), "%.*s",
		    (int)strcspn(word, "="), word);
	if ((advice = advice_for(table->hints, option)) != NULL) {
		(void)failure_set(FAILURE_USAGE, "%s has no %s; %s",
		    table->command, option, advice);
		return true;
	}
	for (; letter == 0 && *names != NULL; names++)
		suggestion_consider(&suggestion, *names);
	if (suggestion.text[0] != '\0') {
		(void)failure_set(FAILURE_USAGE,
		    "unknown or ambiguous option %s; did you mean %s?", option,
		    suggestion.text);
		return true;
	}
	(void)failure_set(FAILURE_USAGE,
	    "unknown %soption %s; %s --help lists the options",
	    letter == 0 ? "or ambiguous " : "", option, table->command);
	return false;
}
