#include "pmcstat/count/notices.h"

#include <string.h>

#include "pmcstat/output/message.h"

static bool
same_notice(const struct count *a, const struct count *b)
{
	return a->info.notice != NULL && b->info.notice != NULL &&
	    strcmp(a->info.notice, b->info.notice) == 0;
}

static bool
said_before(const struct count_list *counts, const struct count *count)
{
	for (const struct count *c = counts->items; c < count; c++)
		if (same_notice(c, count))
			return true;
	return false;
}

static void
say_notice(const struct count_list *counts, const struct count *first)
{
	const char *name = first->request->typed;
	bool others = false;

	for (const struct count *c = first; c < counts->items + counts->count;
	     c++)
		others |= same_notice(c, first) &&
		    strcmp(c->request->typed, name) != 0;
	message_note(
	    "%s%s: %s", name, others ? " and others" : "", first->info.notice);
}

void
notices_say(const struct options *options, const struct output *output,
    const struct count_list *counts)
{
	/* Prose would spoil lines for programs, whose fields say the same. */
	if (options->verbosity == 0 ||
	    (output->stream == stderr && options_for_programs(options)))
		return;
	for (size_t i = 0; i < counts->count; i++)
		if (counts->items[i].info.notice != NULL &&
		    !said_before(counts, &counts->items[i]))
			say_notice(counts, &counts->items[i]);
	if (options->topdown_plan.notice != NULL)
		message_note("%s", options->topdown_plan.notice);
	if (options->lacks_hardware)
		message_note("no hardware counters here, so no cycles or "
			     "instructions; see pmcstat --doctor");
}
