/* Reads each option into its place. */
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "common/request/values.h"
#include "pmcstat/options/parser.h"
#include "pmcstat/options/top_settings.h"

enum { NOT_MINE = 1, RUNS_MAX = 100000, DEPTH_MAX = 65536 };

typedef int option_fn(struct parser *p, int code, char *arg);

static int
add_word(struct word_list *list, const char *word)
{
	if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		return failure_no_memory();
	list->items[list->count++] = word;
	return 0;
}

static int
take_u32(int code, const char *arg, uint32_t least, uint32_t most, uint32_t *to)
{
	uint64_t number;

	if (value_number(option_name(code).text, arg, least, most, &number) < 0)
		return -1;
	*to = (uint32_t)number;
	return 0;
}

static int
take_duration(int code, const char *arg, uint64_t *ns)
{
	return value_duration(
	    option_name(code).text, arg, code == OPT_DELAY, ns);
}

int
parser_add_events(
    struct parser *p, const char *text, enum event_use use, bool system)
{
	struct event_request model = p->next;
	uint32_t applicable = system ? 0 : PMC_EVENT_DESCENDANTS;

	if (use == USE_SAMPLE)
		applicable |= PMC_EVENT_CALLCHAIN | PMC_EVENT_USER_CALLCHAIN;
	else
		model.period = model.frequency = 0;
	if (use == USE_COUNT && !system)
		applicable |= PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS;
	model.flags &= applicable;
	model.use = use;
	model.system = system;
	p->next.filter = NULL;
	return event_list_add(&p->options->events, text, &model);
}

static int
take_event(struct parser *p, int code, char *arg)
{
	enum event_use use = USE_COUNT;

	if (code == 'P' || code == 'S')
		use = USE_SAMPLE;
	else if (code == OPT_TRACE)
		use = USE_TRACE;
	else if (code != 'p' && code != 's')
		return NOT_MINE;
	p->last_event = p->given[code];
	return parser_add_events(p, arg, use, code == 's' || code == 'S');
}

static int
take_toggle(struct parser *p, int code, char *arg)
{
	struct event_request *next = &p->next;

	switch (code) {
	case 'b': /* Brace lists are always on. */
		p->options->keep_counters = true;
		return 0;
	case 'C':
		next->cumulative = !next->cumulative;
		return 0;
	case 'd':
		next->flags ^= PMC_EVENT_DESCENDANTS;
		return 0;
	case 'E':
		next->flags ^= PMC_EVENT_EXIT_COUNTS;
		return 0;
	case 'W':
		next->flags ^= PMC_EVENT_SWITCH_COUNTS;
		return 0;
	case 'N':
		next->flags ^= PMC_EVENT_CALLCHAIN;
		return 0;
	case 'U':
		next->flags ^= PMC_EVENT_USER_CALLCHAIN;
		return 0;
	case 'c':
		return value_cpus("-c", arg, &next->cpus);
	case 'n':
		next->frequency = 0;
		return value_number("-n", arg, 1, INT64_MAX, &next->period);
	case OPT_FREQUENCY:
		next->period = 0;
		return value_number(
		    "--frequency", arg, 1, INT32_MAX, &next->frequency);
	case OPT_FILTER:
		if (next->filter != NULL)
			return failure_set(FAILURE_USAGE,
			    "an event takes one --filter; join the conditions in it");
		next->filter = arg;
		return 0;
	default:
		return NOT_MINE;
	}
}

static int
take_threshold(struct options *o, const char *arg)
{
	const char *equals = strrchr(arg, '=');
	struct threshold threshold = { .event = arg };

	if (equals != NULL)
		threshold.event_length = (size_t)(equals - arg);
	if (value_percent("--threshold", equals != NULL ? equals + 1 : arg,
		&threshold.percent) < 0)
		return -1;
	if (!ARRAY_RESERVE(
		o->thresholds, o->thresholds_capacity, o->nthresholds + 1))
		return failure_no_memory();
	o->thresholds[o->nthresholds++] = threshold;
	return 0;
}

static int
take_unwind(struct options *o, const char *arg)
{
	static const char *const modes[] = { [UNWIND_AUTO] = "auto",
		[UNWIND_FP] = "fp",
		[UNWIND_DWARF] = "dwarf" };

	for (size_t i = 0; i < nitems(modes); i++) {
		if (strcmp(arg, modes[i]) == 0) {
			o->recording.unwind = (enum unwind_mode)i;
			return 0;
		}
	}
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for --unwind; give auto, fp or dwarf", arg);
}

static int
take_value(struct parser *p, int code, char *arg)
{
	struct options *o = p->options;

	switch (code) {
	case 'q':
		o->verbosity = 0;
		return 0;
	case 'v':
		o->verbosity++;
		return 0;
	case 't':
		return add_word(&o->targets, arg);
	case 'R':
		return add_word(&o->logs, arg);
	case OPT_CGROUP:
		return add_word(&o->cgroups, arg);
	case 'w':
		return take_duration(code, arg, &o->interval_ns);
	case 'l':
		return take_duration(code, arg, &o->limit_ns);
	case OPT_DELAY:
		return take_duration(code, arg, &o->delay_ns);
	case OPT_ROTATE_TIME:
		return take_duration(code, arg, &o->recording.rotate_ns);
	case OPT_ROTATE_SIZE:
		return value_size(
		    "--rotate-size", arg, &o->recording.rotate_bytes);
	case OPT_TRACE_SIZE:
		return value_size(
		    "--trace-size", arg, &o->recording.trace_bytes);
	case OPT_ROTATE_KEEP:
		return take_u32(
		    code, arg, 1, INT32_MAX, &o->recording.rotate_keep);
	case OPT_COUNTERS:
		return take_u32(code, arg, 1, INT32_MAX, &o->counter_limit);
	case OPT_REPEAT:
		return take_u32(code, arg, 1, RUNS_MAX, &o->runs);
	case OPT_WARMUP:
		return take_u32(code, arg, 0, RUNS_MAX, &o->warmups);
	case 'z':
		return take_u32(code, arg, 1, DEPTH_MAX, &o->analyse.depth);
	case OPT_THRESHOLD:
		return take_threshold(o, arg);
	case OPT_UNWIND:
		return take_unwind(o, arg);
	case OPT_TIME:
		return value_time_range("--time", arg,
		    &o->analyse.filter.from_ns, &o->analyse.filter.to_ns);
	case 'f':
		if (!report_request_has_report(&o->analyse))
			return failure_set(FAILURE_USAGE,
			    "-f must come after a report option, such as -T or -F");
		return top_settings_parse(&o->analyse, arg);
	default:
		return NOT_MINE;
	}
}

/* The options that set a flag or keep their argument, and nothing more. */
static int
take_plain(struct parser *p, int code, char *arg)
{
	struct options *o = p->options;
	struct report_request *a = &o->analyse;
	bool *const flags[OPT_END] = { ['A'] = &a->addresses,
		['I'] = &a->offsets,
		['T'] = &a->top,
		['e'] = &a->gmon_wide,
		['g'] = &a->gmon,
		[OPT_INLINE] = &a->inlines,
		[OPT_LINES] = &a->lines,
		[OPT_PACKETS] = &a->packets,
		[OPT_OFF_CPU] = &o->recording.off_cpu,
		[OPT_SNAPSHOT] = &o->recording.snapshot,
		[OPT_PAUSED] = &o->paused,
		[OPT_PER_THREAD] = &o->per_thread,
		[OPT_VERIFY] = &o->verify,
		[OPT_TOPDOWN] = &o->topdown };
	const char **const texts[OPT_END] = { ['D'] = &a->gmon_dir,
		['O'] = &o->recording.log,
		['i'] = &a->filter.thread,
		['k'] = &a->kernel_dir,
		['o'] = &o->output,
		['r'] = &a->root,
		['u'] = &o->subject,
		[OPT_BASELINE] = &a->baseline,
		[OPT_EVENT] = &a->filter.event,
		[OPT_IMPORT_EVENTS] = &o->subject,
		[OPT_PROCESS] = &a->filter.process,
		[OPT_PROMETHEUS] = &o->prometheus,
		[OPT_THREAD] = &a->filter.thread };

	if (flags[code] != NULL)
		*flags[code] = true;
	for (size_t i = 0; report_formats[i] != NULL; i++) {
		const struct report_format *format = report_formats[i];

		if (format->letter != 0 ?
			format->letter != code :
			strcmp(option_name(code).text + 2, format->name) != 0)
			continue;
		if (arg[0] == '\0' && report_request_path(a, format) == NULL)
			return failure_set(FAILURE_USAGE,
			    "the argument of %s is empty",
			    option_name(code).text);
		return report_request_add_output(
		    a, format, arg, option_name(code).text);
	}
	if (texts[code] == NULL)
		return 0;
	if (*texts[code] != NULL)
		return failure_set(FAILURE_USAGE, "%s may be given only once",
		    option_name(code).text);
	if (arg[0] == '\0' && code != 'u' && code != 'r')
		return failure_set(FAILURE_USAGE, "the argument of %s is empty",
		    option_name(code).text);
	*texts[code] = arg;
	return 0;
}

static int
refuse_option(int code, const char *word)
{
	static const char remedy[] = "pmcstat --help lists the options";

	if (code == ':')
		return failure_set(FAILURE_USAGE, "%s needs an argument; %s",
		    option_name(optopt).text, remedy);
	if (optopt >= OPT_BASELINE)
		return failure_set(FAILURE_USAGE, "%s takes no argument; %s",
		    option_name(optopt).text, remedy);
	if (optopt != 0)
		return failure_set(
		    FAILURE_USAGE, "unknown option -%c; %s", optopt, remedy);
	return failure_set(
	    FAILURE_USAGE, "unknown or ambiguous option %s; %s", word, remedy);
}

static int
take_option(struct parser *p, int code, char *arg)
{
	static option_fn *const takers[] = { take_event, take_toggle,
		take_value, take_plain };
	int rc = NOT_MINE;

	for (size_t i = 0; rc == NOT_MINE && i < nitems(takers); i++)
		rc = takers[i](p, code, arg);
	return rc;
}

int
options_parse(struct options *options, int argc, char **argv)
{
	struct parser p = { options, .next.flags = PMC_EVENT_CALLCHAIN };
	int code, position = 0;

	*options = (struct options) { .verbosity = 1, .warmups = 1 };
	while ((code = getopt_long(
		    argc, argv, short_options, long_options, NULL)) != -1) {
		if (code == '?' || code == ':') {
			options->wants_usage = true;
			return refuse_option(code, argv[optind - 1]);
		}
		if (code == 'h' || code == OPT_HELP || code == OPT_VERSION) {
			options->action =
			    code == OPT_VERSION ? ACTION_VERSION : ACTION_HELP;
			return 0;
		}
		parser_note_override(&p, code);
		p.given[code] = ++position;
		if (take_option(&p, code, optarg) < 0)
			return -1;
	}
	if (options->verbosity == 0)
		warning_set_handler(NULL);
	if (optind < argc)
		options->command = argv + optind;
	if (parser_fill_defaults(&p) < 0)
		return -1;
	return parser_check(&p);
}

void
options_free(struct options *options)
{
	event_list_free(&options->events);
	free(options->targets.items);
	free(options->cgroups.items);
	free(options->logs.items);
	free(options->thresholds);
}
