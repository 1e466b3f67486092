#include <stdlib.h>

#include "analysis/util/failure.h"
#include "common/report/filter_logs.h"
#include "pmc/options/reading.h"

/* The options that select samples, as they were typed. NULL if out of memory.
 */
static char *
describe_selection(const struct option_parser *parser)
{
	const char *gap = "";
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out == NULL)
		return NULL;
	for (size_t i = 0; i < parser->count; i++) {
		const struct option_use *use = &parser->uses[i];

		if (use->position == 0 || use->section->rows != selection_rows)
			continue;
		(void)fprintf(out, "%s%s %s", gap, use->name,
		    use->argument != NULL ? use->argument : "");
		gap = " ";
	}
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;
	char *selection;
	int status;

	if (request->record.log == NULL) {
		parser->wants_usage = true;
		return failure_set(FAILURE_USAGE,
		    "the smaller recording needs a name; give -o FILE");
	}
	if (reading_prepare(parser) < 0)
		return -1;
	/* Whoever reads the new recording chooses whether to fold them. */
	request->report.interpreter_frames = true;
	if ((selection = describe_selection(parser)) == NULL)
		return failure_no_memory();
	status = filter_logs(&request->report, request->record.log, selection);
	free(selection);
	return status;
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'o', "output", "FILE", "the new recording; or - or HOST:PORT",
	    REQUEST_FIELD(TEXT, record.log), .completion = COMPLETE_FILE },
	{ 0, "no-args", NULL, NO_ARGS_HELP,
	    REQUEST_FIELD(FLAG, report.filter.no_arguments) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Output:\n", .rows = rows },
	READING_SECTIONS_NO_FRAMES,
};

const struct subcommand subcommand_filter = {
	.name = "filter",
	.summary = "write a smaller recording that still names its functions",
	.usage = "-o FILE [options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc filter --process app -o app.data", "one program's samples" },
		{ "pmc filter --time 0:0.1 -o start.data new.data", "the first 100 ms" },
		{ "pmc filter -o both.data old.data new.data", "two recordings as one" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		{ "-p --pids -P --processes", "use --process PID|NAME, which keeps what it names" },
		{ "-t --lwps -T --threads", "use --thread TID|NAME, which keeps what it names" },
		{ "-j --json", "use pmc samples --json" },
		{ 0 } },
	.run = run,
};
/* clang-format on */
