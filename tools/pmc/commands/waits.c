#include "analysis/util/failure.h"
#include "common/report/waits_output.h"
#include "common/tool/tool.h"
#include "pmc/options/reading.h"

struct waits_options {
	struct common_options common;
	struct waits_request waits;
};

static int
set_key(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	static const struct {
		const char *name;
		enum waits_listing listing;
		enum wait_key key;
	} keys[] = { { "thread", LIST_THREADS, WAITS_BY_LIKENESS },
		{ "stack", LIST_SUMS, WAITS_BY_STACK },
		{ "waker", LIST_SUMS, WAITS_BY_WAKER },
		{ "lock", LIST_SUMS, WAITS_BY_LOCK } };
	struct waits_options *options = parser->values;

	for (size_t i = 0; i < nitems(keys); i++) {
		if (strcmp(argument, keys[i].name) == 0) {
			options->waits.listing = keys[i].listing;
			options->waits.key = keys[i].key;
			return 0;
		}
	}
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give thread, stack, waker or lock",
	    argument, use->name);
}

static int
set_state(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct waits_options *options = parser->values;

	for (unsigned state = TASK_RUNNABLE; state <= TASK_BLOCKED; state++) {
		if (strcmp(argument, task_state_name(state)) == 0) {
			options->waits.filter.states = 1u << state;
			return 0;
		}
	}
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give blocked or runnable", argument,
	    use->name);
}

static int
run(struct option_parser *parser)
{
	struct waits_options *options = parser->values;
	struct run_request *request = &options->common.request;
	const struct option_rule rules[] = {
		{ 0, "--cpu --event", false,
		    "chooses among samples, and waits are none; choose by --process, --thread, --time or --region" },
		{ 0, "--stacks", !options->common.json,
		    "is for tables: JSON always has whole stacks" },
		{ 0, "--region --state --min",
		    options->waits.listing != LIST_THREADS,
		    "cannot be used with --by thread, which divides each thread's whole life" },
		{ 0, "--lines", false, "does not apply to waits" },
	};

	options->waits.json = options->common.json;
	request->report.show = waits_show;
	request->report.show_arg = &options->waits;
	if (options_check_rules(parser, rules, nitems(rules)) < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(request);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 0, "by", "KEY", "sum by thread, stack, waker or lock",
	    .flags = OPTION_LAST_WINS, .set = set_key,
	    .choices = "thread stack waker lock" },
	{ 0, "state", "STATE", "only blocked waits, or only runnable ones",
	    .flags = OPTION_LAST_WINS, .set = set_state,
	    .choices = "blocked runnable" },
	{ 0, "min", "SECS", "only those at least this long",
	    FIELD_OF(waits_options, DURATION, waits.filter.min_ns) },
	{ 0, "idle", NULL, "rank threads that were idle throughout too",
	    FIELD_OF(waits_options, FLAG, waits.filter.ranks_idle) },
	{ 0 }
};

static const struct option_row table_rows[] = {
	{ 'n', "limit", "N", "show N rows, however alike",
	    FIELD_OF(waits_options, NUMBER, waits.limit),
	    .least = 1, .most = INT32_MAX },
	{ 'g', "stacks", NULL, "show every frame",
	    FIELD_OF(waits_options, FLAG, waits.stacks) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Which waits:\n", .rows = rows },
	{ "Output:\n", .rows = table_rows },
	{ .rows = json_rows },
	{ .rows = output_rows },
	READING_SECTIONS,
};

const struct subcommand subcommand_waits = {
	.name = "waits",
	.summary = "show the longest waits, and who ended them",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc waits", "the longest waits in pmc.data" },
		{ "pmc waits --by thread", "running, runnable and blocked time" },
		{ "pmc waits --state runnable --min 1ms", "delays in getting a CPU" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.values_size = sizeof(struct waits_options),
	.run = run,
};
/* clang-format on */
