/* FreeBSD's call graph: under each sampled function, its callers. */
#include <inttypes.h>

#include "analysis/format/format.h"
#include "analysis/view/tree.h"

enum { COUNT_WIDTH = 12 };

struct callgraph_printer {
	struct writer *out;
	const struct series *series;
	bool weighed; /* amounts are weights, not samples */
	unsigned depth;
	const char *object; /* of the line before */
	bool in_tree;
	/* The latest count with its brackets, which most lines repeat. */
	uint64_t amount;
	char count[WRITER_SHORT];
	size_t count_size;
};

static void
put_share(struct writer *out, uint64_t part, uint64_t whole)
{
	/* Only the whole reads as 100%. */
	const uint64_t share =
	    min_u64((mul_div_u64(part, 20000, whole) + 1) / 2, 9999);
	const char digits[] = { (char)('0' + share / 1000),
		(char)('0' + share / 100 % 10), '.',
		(char)('0' + share / 10 % 10), (char)('0' + share % 10) };

	put_bytes(out, digits, sizeof(digits));
}

static void
put_count(struct callgraph_printer *p, uint64_t amount)
{
	if (amount != p->amount || p->count_size == 0) {
		size_t end = strlen("%  [");

		memset(p->count, ' ', sizeof(p->count));
		memcpy(p->count, "%  [", end);
		end += format_decimal(p->count + end,
		    p->weighed ? series_shown(p->series, amount) : amount);
		p->count[end] = ']';
		p->count_size =
		    max_u64(end + strlen("] "), strlen("% ") + COUNT_WIDTH);
		p->amount = amount;
	}
	put_short(p->out, p->count, p->count_size);
}

/*
 * Readers take one word as the name. So a blank is dropped where punctuation
 * parts the words anyway, and is an underscore elsewhere.
 */
static void
put_name(struct writer *out, const struct label *label)
{
	const char *text = label->text, *const end = text + label->length,
		   *blank;

	while ((blank = memchr(text, ' ', (size_t)(end - text))) != NULL) {
		put_bytes(out, text, (size_t)(blank - text));
		if (blank == text ||
		    (blank[-1] != ',' && blank[1] != '>' && blank[1] != '('))
			put_char(out, '_');
		text = blank + 1;
	}
	put_bytes(out, text, (size_t)(end - text));
}

static bool
print_caller(void *arg, const struct caller *caller)
{
	struct callgraph_printer *p = arg;
	const struct label *label = caller->label;

	if (caller->depth == 0 && p->in_tree)
		put_char(p->out, '\n');
	put_blanks(p->out, caller->depth);
	if (caller->amount >= caller->parent_amount)
		put_string(p->out, "100.0");
	else
		put_share(p->out, caller->amount, caller->parent_amount);
	put_count(p, caller->amount);
	put_blanks(p->out, caller->depth);
	put_name(p->out, label);
	if (label->object != NULL &&
	    (caller->depth == 0 || label->object != p->object)) {
		put_string(p->out, " @ ");
		put_string(p->out, label->object);
	}
	put_char(p->out, '\n');
	p->object = label->object;
	p->in_tree = true;
	return caller->depth + 1 < p->depth;
}

/*
 * Readers expect samples. So where the period varies, each stack's samples
 * become the mean periods in its weight, rounded so that the series keeps its
 * total. A stack that gets none leaves its group.
 */
static void
count_mean_periods(const struct report *report, const struct series *series,
    struct named_stacks *stacks)
{
	uint64_t weight = 0, given = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		struct named_stack *stack = &stacks->items[i];

		if (stack->group == PROFILE_NONE ||
		    series_of_event(report, stack->group) != series)
			continue;
		weight += min_u64(stack->weight, series->weight - weight);
		stack->samples =
		    (mul_div_u64(weight, 2 * series->samples, series->weight) +
			1) /
			2 -
		    given;
		given += stack->samples;
		if (stack->samples == 0)
			stack->group = PROFILE_NONE;
	}
}

static int
print_section(const struct report *report, const struct named_stacks *stacks,
    uint32_t index, struct writer *out)
{
	const struct profile_event *event = &report->profile->events[index];
	const struct series *series = series_of_event(report, index);
	const struct tree_scope scope = { index,
		.weighed = event_is_weighed(event) };
	struct callgraph_printer printer = { .out = out,
		.series = series,
		.weighed = scope.weighed,
		.depth = report->options.depth };
	uint64_t samples = 0;

	for (size_t i = 0; i < stacks->count; i++)
		if (tree_holds(&scope, &stacks->items[i]))
			samples += stacks->items[i].samples;
	put_format(out, "@ %s [%" PRIu64 " %s]\n\n", series->title,
	    scope.weighed ? series_shown(series, event->weight) : samples,
	    scope.weighed ? series_unit(series) : "samples");
	if (tree_callers(stacks, &scope, print_caller, &printer) < 0)
		return -1;
	put_char(out, '\n');
	return 0;
}

static int
write_callgraph(const struct report *report, struct writer *out)
{
	/* Scripts fold this output, with semicolons between the names. */
	struct named_stacks stacks = { .labels.also = ";" };
	const struct named_stacks_source source = { .profile = report->profile,
		.leaf = report->options.leaf,
		.lines = report->options.lines };
	int status = named_stacks_add(&stacks, &source);

	if (status == 0)
		status = named_stacks_finish(&stacks);
	for (size_t i = 0; status == 0 && i < report->nseries; i++)
		if (series_period_varies(&report->series[i]))
			count_mean_periods(report, &report->series[i], &stacks);
	for (size_t i = report->profile->nevents; status == 0 && i-- > 0;)
		if (report->profile->events[i].samples != 0)
			status =
			    print_section(report, &stacks, (uint32_t)i, out);
	named_stacks_free(&stacks);
	return status;
}

static void
explain_callgraph(const struct report *report, struct writer *out)
{
	for (size_t i = 0; i < report->nseries; i++)
		if (series_period_varies(&report->series[i]))
			put_format(out,
			    " %s: the call graph counts each mean period as a sample\n",
			    report->series[i].title);
}

const struct report_format format_callgraph = {
	.name = "callgraph",
	.letter = 'G',
	.help = "a call graph",
	.settings = FORMAT_USES_LEAF | FORMAT_USES_FRAMES | FORMAT_USES_DEPTH,
	.prose = true,
	.note_prefix = "# ",
	.write = write_callgraph,
	.explain = explain_callgraph,
};
