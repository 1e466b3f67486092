#include "pmc/options/reading.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "common/output/message.h"
#include "common/request/check_files.h"
#include "common/tool/tool.h"

/* clang-format off */
const struct option_row input_rows[] = {
	{ 'i', "input", "FILE",
	    "a recording or perf.data (pmc.data); repeat to merge",
	    REQUEST_FIELD(LIST, logs), .completion = COMPLETE_FILE },
	{ 0 }
};

const struct option_row selection_rows[] = {
	{ 0, "process", "PID|NAME", "only those of this process",
	    REQUEST_FIELD(TEXT, report.filter.process),
	    .completion = COMPLETE_PROCESS },
	{ 0, "thread", "TID|NAME", "only those of this thread",
	    REQUEST_FIELD(TEXT, report.filter.thread) },
	{ 'e', "event", "NAME", "only those of this event",
	    REQUEST_FIELD(TEXT, report.filter.event),
	    .completion = COMPLETE_EVENT },
	{ 'C', "cpu", "CPUS", "only those on these CPUs, as in 0,2,4-7",
	    .flags = OPTION_LAST_WINS, .set = option_set_cpus },
	{ 0, "time", "RANGE", "only those in 1.5:3, 2+200ms or 14:03:20+5s",
	    .flags = OPTION_LAST_WINS, .set = option_set_time_range },
	{ 0, "region", "NAME", "only those inside this region of the program",
	    REQUEST_FIELD(TEXT, report.filter.region) },
	{ 0 }
};

const struct option_row symbol_rows[] = {
	{ 0, "root", "DIR", "find binaries under this root",
	    REQUEST_FIELD(TEXT, report.root), .completion = COMPLETE_DIRECTORY },
	{ 0, "kernel-dir", "DIR", "find the kernel and its modules here",
	    REQUEST_FIELD(TEXT, report.kernel_dir),
	    .completion = COMPLETE_DIRECTORY },
	{ 0 }
};
/* clang-format on */

static int
add_default_input(struct run_request *request)
{
	if (access(DEFAULT_RECORDING, F_OK) == 0)
		return word_list_add(&request->logs, DEFAULT_RECORDING);
	if (access("perf.data", F_OK) != 0)
		return failure_set(FAILURE_NO_INPUT,
		    "there is no " DEFAULT_RECORDING " here; make one with "
		    "`pmc record COMMAND', or name a recording with -i");
	if (request->verbosity > 0)
		message_note(
		    "reading perf.data, as there is no " DEFAULT_RECORDING);
	return word_list_add(&request->logs, "perf.data");
}

int
reading_find_inputs(struct option_parser *parser)
{
	struct common_options *options = parser->values;
	struct run_request *request = &options->request;

	/* A closed pipe ends a reader quietly, even if its parent ignores one.
	 */
	(void)signal(SIGPIPE, SIG_DFL);
	for (char **name = parser->operands; name != NULL && *name != NULL;
	     name++)
		if (word_list_add(&request->logs, *name) < 0)
			return -1;
	if (request->logs.count == 0 && add_default_input(request) < 0)
		return -1;
	if (options->json)
		request->count.format = COUNTS_JSON;
	request->report.logs = request->logs.items;
	request->report.nlogs = request->logs.count;
	if (CPU_COUNT(&options->cpus) > 0)
		request->report.filter.cpus = &options->cpus;
	return 0;
}

int
reading_prepare(struct option_parser *parser)
{
	return reading_find_inputs(parser) < 0 ?
	    -1 :
	    request_check_files(parser->values);
}

int
reading_find_source(const struct run_request *request,
    const struct word_list *maps, struct code_options *code)
{
	for (size_t i = 0; i < maps->count; i++) {
		const char *new = strchr(maps->items[i], '=');

		if (new == NULL)
			return failure_set(FAILURE_USAGE,
			    "illegal value \"%s\" for --source-map; give OLD=NEW, as in /build/app=.",
			    maps->items[i]);
	}
	code->root = request->report.root;
	code->source_maps = maps->items;
	code->nsource_maps = maps->count;
	return 0;
}

int
reading_print(
    struct option_parser *parser, int (*print)(void *values, FILE *out))
{
	const struct run_request *request = parser->values;

	if (reading_prepare(parser) < 0)
		return -1;
	return tool_print(request->output, print, parser->values);
}
