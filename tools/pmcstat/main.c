#include <stdlib.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/catalog/catalog.h"
#include "common/options/completion.h"
#include "common/options/help.h"
#include "common/options/suggestion.h"
#include "common/output/exit_status.h"
#include "common/output/message.h"
#include "common/target/command.h"
#include "common/tool/tool.h"
#include "common/verify/verify.h"
#include "pmcstat/options/check.h"
#include "pmcstat/options/defaults.h"
#include "pmcstat/options/table.h"

static const struct respelling respellings[] = {
	{ "pmc list --import", "pmcstat --import-events" },
	{ "pmc list energy shows", "pmcstat -u energy lists" },
	{ "pmc list shows", "pmcstat -L lists" },
	{ "pmc record -a or pmc stat -a", "pmcstat -S or -s" },
	{ "pmc record -e", "pmcstat -S or -P" },
	{ "pmc record --trace", "pmcstat --trace" },
	{ "pmc stat --topdown", "pmcstat --topdown" },
	{ "pmc stat -a", "pmcstat -s" },
	{ "pmc stat gives", "pmcstat --summary gives" },
	{ "pmc also", "pmcstat also" },
	{ 0 },
};

static const struct front_end pmcstat = { .name = "pmcstat",
	.record = "pmcstat -O",
	.read = "pmcstat -R",
	.doctor = "pmcstat --doctor",
	.list_events = "pmcstat -L",
	.import_events = "--import-events",
	.topdown = "--topdown",
	.root = "-r",
	.kernel_dir = "-k",
	.gmon_dir = "-D",
	.binary = "pmc export --binary",
	.event = "--event",
	.trace = "--trace",
	.descendants = "add -d",
	.frequency = "--frequency",
	.sample_cpus = "-S",
	.attach = "-t",
	.cgroup = "--cgroup",
	.callgrind = "-F",
	.flamegraph = "--flamegraph",
	.baseline = "--baseline",
	.gmon = "-g",
	.top = "-T",
	.packets = "--packets",
	.output = "-o",
	.process = "--process",
	.pprof = "--pprof",
	.count = "-p",
	.events = "-p or -P",
	.whole_cpus = "-s or -S",
	.cpus = "-c",
	.per_thread = "--per-thread",
	.thread = "--thread",
	.delay = "--delay",
	.repeat = "--repeat",
	.compare = "--compare",
	.threshold = "--threshold",
	.log = "-O",
	.input = "-R",
	.prometheus = "--prometheus",
	.for_json =
	    "for programs, use --json -o FILE (counts), or --folded or --pprof (profiles)",
	.csv = "--csv",
	.rotate_keep = "--rotate-keep",
	.unwind = "--unwind",
	.no_args = "pmc export --no-args",
	.interpreter_frames = "--interpreter-frames",
	.runtime_support = "start it with pmcstat --runtime-support",
	.no_runtime_support = "leave out --runtime-support",
	.trace_size = "--trace-size",
	.format_prefix = "--",
	.respellings = respellings,
	.conversion_statistics = true };

/* The actions that neither measure nor read a log. A status, or -1. */
static int
print(void *arg, FILE *out)
{
	const struct option_parser *parser = arg;
	const struct pmcstat_options *o = parser->values;
	const bool json = o->request.count.format == COUNTS_JSON;

	switch (o->action) {
	case ACTION_LIST:
		return catalog_list(out);
	case ACTION_DESCRIBE:
		return catalog_names(out, o->subject, true);
	case ACTION_IMPORT:
		return catalog_import(out, o->subject);
	case ACTION_DOCTOR:
		if (catalog_doctor(out, json) < 0)
			return -1;
		return o->verify ? verify_machine(out, json) : 0;
	case ACTION_VERSION:
		(void)fprintf(out, "pmcstat (libpmc) %s\n", LIBPMC_RELEASE);
		return 0;
	default:
		options_print_help(out, parser);
		return 0;
	}
}

/* Adds to the failure, if it is that a subcommand of pmc was not found. */
static void
point_to_pmc(char *const *command)
{
	static const char subcommands[] =
	    "stat stat-system compare record report top diff view samples waits "
	    "annotate processes info summary filter export list list-events doctor";

	if (failure_kind() == FAILURE_COMMAND &&
	    failure_last()->command_status == STATUS_NOT_FOUND &&
	    command != NULL && words_include(subcommands, command[0]))
		(void)failure_of_command(STATUS_NOT_FOUND,
		    "%s; that is a subcommand of pmc, so type: pmc %s%s",
		    failure_text(), command[0],
		    command[1] != NULL ? " ..." : "");
}

/* The status to exit with, or -1. */
static int
run(struct option_parser *parser, int argc, char **argv)
{
	struct pmcstat_options *o = parser->values;
	const char *shell = getenv(COMPLETION_VARIABLE);

	if (argc == 1 && shell != NULL)
		return options_print_completions(stdout, parser, shell);
	if (options_parse(parser, argc, argv) < 0)
		return -1;
	o->action = choose_action(parser);
	if (o->action == ACTION_HELP || o->action == ACTION_VERSION)
		return tool_print(o->request.output, print, parser);
	if (o->request.verbosity == 0)
		warning_set_handler(NULL);
	if (fill_defaults(parser) < 0 || check_options(parser) < 0)
		return -1;
	if (action_is_live(o->action))
		return tool_run_live(&o->request);
	if (o->action == ACTION_READ)
		return tool_read_logs(&o->request);
	return tool_print(o->request.output, print, parser);
}

int
main(int argc, char **argv)
{
	struct pmcstat_options options = { RUN_REQUEST_INIT,
		.next.flags = PMC_EVENT_CALLCHAIN };
	struct option_parser parser;
	int status;

	tool_start(&pmcstat);
	options_init(&parser, &pmcstat_table, &options);
	status = run(&parser, argc, argv);
	if (status < 0) {
		point_to_pmc(parser.operands);
		message_error(failure_text());
		if (parser.wants_usage)
			(void)fputs(pmcstat_table.usage, stderr);
		status = exit_status_of_failure();
	}
	request_free(&options.request);
	return status;
}
