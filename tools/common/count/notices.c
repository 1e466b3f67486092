#include "common/count/notices.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/count/json_csv.h"
#include "common/output/message.h"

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
notices_print(const struct run_request *request, const struct output *output,
    const struct count_list *counts)
{
	/* Prose would spoil lines for programs, whose fields say the same. */
	if (request->verbosity == 0 ||
	    (output->stream == stderr && request_is_for_programs(request)))
		return;
	for (size_t i = 0; i < counts->count; i++)
		if (counts->items[i].info.notice != NULL &&
		    !said_before(counts, &counts->items[i]))
			say_notice(counts, &counts->items[i]);
	if (request->prepared.topdown_plan.notice != NULL)
		message_note("%s", request->prepared.topdown_plan.notice);
	if (request->prepared.metrics != NULL &&
	    request->prepared.metrics->notice != NULL)
		message_note("%s", request->prepared.metrics->notice);
	if (request->prepared.lacks_hardware)
		message_note("no hardware counters here, so no cycles or "
			     "instructions; see %s",
		    front_end->doctor);
}

void
notices_print_gaps(const struct run_request *request, struct fields *fields,
    const uint64_t *gaps, const uint64_t *reported)
{
	const bool quiet =
	    fields->out == stderr && request_is_for_programs(request);

	/* A warning follows the counts, wherever they went. */
	(void)fflush(fields->out);
	for (enum pmc_gap cause = 0; cause < GAP_CAUSES; cause++) {
		if (gaps[cause] == 0)
			continue;
		if (request->count.format == COUNTS_JSON)
			lines_print_gap(fields, cause, gaps[cause]);
		if (!quiet && (reported == NULL || reported[cause] == 0))
			warning("%s", gap_describe(cause, gaps[cause]).text);
	}
}

void
notices_print_incomplete(const struct count_list *counts)
{
	const char *said = "";

	for (size_t i = 0; i < counts->count; i++) {
		const struct count *const count = &counts->items[i];

		if (!count_has_value(count) || count->reading.reason == NULL ||
		    strcmp(count->reading.reason, said) == 0)
			continue;
		said = count->reading.reason;
		warning("some counts are %s: %s",
		    status_words(count_status(count)), said);
	}
}
