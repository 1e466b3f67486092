/* stat, and FreeBSD's stat-system. */
#include <string.h>

#include "analysis/util/failure.h"
#include "base/clock.h"
#include "common/request/values.h"
#include "common/tool/tool.h"
#include "pmc/options/measuring.h"

/* A bare number is milliseconds, as for perf. */
static int
set_interval(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct count_request *count =
	    &((struct run_request *)parser->values)->count;
	uint64_t ms;

	if (argument[strspn(argument, "0123456789.")] != '\0')
		return value_duration(
		    use->name, argument, false, &count->interval_ns);
	if (value_number(use->name, argument, 1, UINT32_MAX, &ms) < 0)
		return failure_set(FAILURE_USAGE,
		    "%s takes whole milliseconds, or a unit as in 0.5s; not \"%s\"",
		    use->name, argument);
	count->interval_ns = ms * NS_PER_MS;
	return 0;
}

static int
add_topdown(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	(void)use;
	(void)argument;
	return word_list_add(
	    &((struct run_request *)parser->values)->metrics, "topdown");
}

static int
check_separator(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	(void)parser;
	if (strcmp(argument, ",") == 0)
		return 0;
	return failure_set(FAILURE_USAGE,
	    "%s takes only a comma, not \"%s\"; use -x, or --json", use->name,
	    argument);
}

static int
check_options(const struct option_parser *parser)
{
	const struct run_request *request = parser->values;
	const struct option_rule rules[] = {
		{ 0, "-r", parser->operands != NULL, "needs a command" },
		{ 0, "--warmup", request->repeat.runs > 0, "needs -r" },
	};

	if (request->repeat.runs > 0 &&
	    options_check_mode(parser, MODE_REPEATED,
		"cannot be used with -r, which counts whole runs") < 0)
		return -1;
	return options_check_rules(parser, rules, nitems(rules));
}

static int
run_stat(struct option_parser *parser)
{
	struct run_request *request = parser->values;
	struct count_request *count = &request->count;

	if (options_given(parser, "--json"))
		count->format = COUNTS_JSON;
	else if (options_given(parser, "--csv -x"))
		count->format = COUNTS_CSV;
	else
		count->format = COUNTS_SUMMARY;
	count->format_named = count->format != COUNTS_SUMMARY ||
	    (count->prometheus != NULL && request->output != NULL);
	if (parser->operands == NULL && request->output == NULL &&
	    count->prometheus == NULL)
		request->output = "-";
	if (check_options(parser) < 0 ||
	    measuring_prepare(parser, USE_COUNT) < 0)
		return -1;
	return tool_run_live(request);
}

static int
run_stat_system(struct option_parser *parser)
{
	struct common_options *options = parser->values;
	const struct option_rule rule = { 0, "-p --no-inherit --per-thread",
		false, "is for processes; use pmc stat" };

	options->all_cpus = true;
	return options_check_rules(parser, &rule, 1) < 0 ? -1 :
							   run_stat(parser);
}

/* clang-format off */
static const struct option_row counter_rows[] = {
	{ 0, "topdown", NULL, "where the pipeline's slots went: -M topdown",
	    .set = add_topdown },
	COUNTERS_ROW,
	{ 0 }
};

static const struct option_row run_rows[] = {
	REPEAT_ROW('r'),
	WARMUP_ROW,
	{ 0 }
};

static const struct option_row format_rows[] = {
	{ 'I', "interval", "MS", "also print each interval's counts",
	    .flags = OPTION_LAST_WINS, .set = set_interval,
	    .modes = MODE_ONE_RUN },
	{ 'j', "json", .help = "JSON lines, for programs" },
	{ 0, "csv", .help = "CSV, under a header" },
	{ 'x', NULL, ",", "the same, as perf spells it", .set = check_separator,
	    .choices = "," },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to count, and when:\n", .rows = event_rows },
	{ .rows = metric_rows },
	{ .rows = counter_rows },
	{ .rows = target_rows },
	{ .rows = start_rows },
	{ .rows = run_rows },
	{ "Output (to standard error, if there is a command):\n",
	    .rows = format_rows },
	{ .rows = count_rows },
	{ .rows = output_rows },
	{ .rows = verbosity_rows },
};

static const char *const exclusive[] = { "--json --csv", "--json -x",
	"--delay --paused", NULL };

static const struct option_hint hints[] = {
	MEASURING_HINTS,
	{ "-d --detailed", "name more events with -e, or print each second "
	    "with -I 1000" },
	{ "--events", "use -e" },
	{ "--interval-print", "use -I" },
	{ "--field-separator", "use --csv" },
	{ "-A --no-aggr --per-core", "-v and --json give each CPU's counts" },
	{ "-g -F -c", "that is for pmc record" },
	{ "--append --log-fd", "use -o /dev/fd/N, and redirect that" },
	{ "--threshold", "that is for pmc compare" },
	{ 0 }
};

const struct subcommand subcommand_stat = {
	.name = "stat",
	.summary = "count what a program does",
	.usage = "[options] [--] COMMAND [ARG]...\n"
	    "[options] -p PID | -a | --cgroup PATH",
	.examples = (const struct example[]) {
		{ "pmc stat ./app", "a command and its children" },
		{ "pmc stat -e task-clock,page-faults ./app", "these events" },
		{ "pmc stat -M ipc,os ./app", "groups of metrics" },
		{ "pmc stat -M 'ns=task-clock/faults' ./app", "one of your own" },
		{ "pmc stat -r 5 ./app", "how much runs differ" },
		{ "pmc stat -p 1234 -I 200 --duration 0.5", "a running process" },
		{ "pmc stat --json -o counts.json ./app", "for a script" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = exclusive,
	.hints = hints,
	.runs_command = true,
	.run = run_stat,
};

const struct subcommand subcommand_stat_system = {
	.name = "stat-system",
	.summary = "count what all CPUs do, as stat -a does",
	.usage = "[options] [[--] COMMAND [ARG]...]",
	.examples = (const struct example[]) {
		{ "pmc stat-system ./app", "everything, while a command runs" },
		{ "pmc stat-system -C 0 --duration 0.2", "one CPU" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = exclusive,
	.hints = hints,
	.runs_command = true,
	.run = run_stat_system,
};
/* clang-format on */
