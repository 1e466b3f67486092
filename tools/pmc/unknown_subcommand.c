#include "pmc/unknown_subcommand.h"

#include <limits.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/options/suggestion.h"
#include "common/target/program.h"
#include "pmc/subcommands.h"

/* The subcommands of perf and of FreeBSD's pmc. */
static const struct option_hint elsewhere[] = {
	{ "script", "use pmc samples, or pmc export --format folded" },
	{ "flamegraph timechart", "use pmc view" },
	{ "evlist buildid-list", "use pmc info" },
	{ "sched lock", "use pmc record --off-cpu, and then pmc waits" },
	{ "trace", "use pmc record -e 'syscalls:*', and then pmc samples" },
	{ "probe", "name the probe as an event: -e uprobe:PATH:FUNCTION" },
	{ "archive inject", "a recording already holds its names" },
	{ "data", "use pmc export" },
	{ "test", "use pmc doctor --verify" },
	{ "system", "use pmc report --by process" },
	{ "program", "use pmc report" },
	{ "function", "use pmc report --callers NAME, or --callees NAME" },
	{ "frontend ibs", "use pmc record -e ibs-fetch or -e ibs-op" },
};

int
refuse_subcommand(const char *word)
{
	struct suggestion suggestion = { .typed = word, .prefix = "pmc " };
	char path[PATH_MAX];

	if (word[0] == '-')
		return failure_set(FAILURE_USAGE,
		    "a subcommand comes before %s, as in pmc stat or pmc "
		    "record; pmc --help lists them",
		    word);
	for (size_t i = 0; i < nitems(elsewhere); i++)
		if (words_include(elsewhere[i].names, word))
			return failure_set(FAILURE_USAGE,
			    "there is no subcommand \"%s\"; %s", word,
			    elsewhere[i].advice);
	for (size_t i = 0; subcommands[i] != NULL; i++)
		suggestion_consider(&suggestion, subcommands[i]->name);
	if (suggestion.text[0] != '\0')
		return failure_set(FAILURE_USAGE,
		    "unknown subcommand \"%s\"; did you mean %s?", word,
		    suggestion.text);
	if (strchr(word, '/') != NULL || program_find(word, path))
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is not a subcommand; to measure it, use pmc stat %s "
		    "or pmc record %s",
		    word, word, word);
	return failure_set(FAILURE_USAGE,
	    "unknown subcommand \"%s\"; pmc --help lists them", word);
}
