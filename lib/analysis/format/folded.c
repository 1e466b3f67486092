/*
 * Folded stacks. Their readers add up whatever they are given, so several
 * events each get a root of their own, and times share one unit.
 */
#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/view/named_stacks.h"
#include "base/array.h"

struct folded_layout {
	bool event_roots;
	bool microseconds; /* for every event that measures time */
};

static struct folded_layout
choose_layout(const struct report *report)
{
	struct folded_layout layout = { 0 };
	size_t sampled = 0;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		if (series->samples == 0)
			continue;
		sampled++;
		if (series_amount_is_ns(series))
			layout.microseconds = true;
	}
	layout.event_roots = sampled > 1;
	return layout;
}

/* The latest stack's names, each with its semicolon; most stay for the next. */
struct folded_line {
	struct named_path path;
	char *text;
	size_t *ends; /* by the number of frames */
	size_t capacity, ends_capacity;
};

static bool
move_line(struct folded_line *line, const struct named_stacks *stacks,
    const struct named_stack *stack)
{
	const struct named_path *path = &line->path;

	if (!named_path_move(&line->path, stacks, stack) ||
	    !ARRAY_RESERVE(line->ends, line->ends_capacity, path->depth + 1))
		return false;
	line->ends[0] = 0;
	for (size_t i = path->shared; i < path->depth; i++) {
		const struct label *label =
		    &stacks->labels.items[named_path_label(path, stacks, i)];
		const size_t end = line->ends[i] + label->length + 1;

		if (!ARRAY_RESERVE(line->text, line->capacity, end))
			return false;
		memcpy(line->text + line->ends[i], label->text, label->length);
		line->text[end - 1] = ';';
		line->ends[i + 1] = end;
	}
	return true;
}

static void
put_line(const struct series *series, struct folded_layout layout,
    const struct folded_line *line, const struct named_stack *stack,
    struct writer *out)
{
	if (layout.event_roots) {
		put_char(out, '[');
		put_string(out, series->title);
		put_string(out, "];");
	}
	put_bytes(out, line->text, line->ends[line->path.depth] - 1);
	put_char(out, ' ');
	put_decimal(out,
	    layout.microseconds && event_is_time(series->event) ?
		nearest_microsecond(stack->weight) :
		series_amount(series, stack->samples, stack->weight));
	put_char(out, '\n');
}

static int
put_stacks(const struct report *report, const struct named_stacks *stacks,
    struct writer *out)
{
	const struct folded_layout layout = choose_layout(report);
	struct folded_line line = { 0 };
	bool ok = true;

	for (size_t group = 0; group < report->nseries; group++)
		for (size_t i = 0; ok && i < stacks->count; i++) {
			const struct named_stack *stack = &stacks->items[i];

			if (stack->group == group &&
			    (ok = move_line(&line, stacks, stack)))
				put_line(&report->series[group], layout, &line,
				    stack, out);
		}
	node_path_free(&line.path.node_path);
	free(line.text);
	free(line.ends);
	return ok ? 0 : failure_no_memory();
}

static void
explain_folded(const struct report *report, struct writer *out)
{
	const struct folded_layout layout = choose_layout(report);

	if (layout.event_roots)
		put_format(out,
		    " folded stacks of each event stand under its [name]; %s picks one\n",
		    front_end->event);
	if (layout.microseconds)
		put_string(out,
		    " folded stacks give waiting and CPU time in microseconds\n");
}

static int
write_folded(const struct report *report, struct writer *out)
{
	struct named_stacks stacks = { .labels = {
					   .also = ";", .by_name = true } };
	const struct named_stacks_source source = { .profile = report->profile,
		.group_of = report->series_of,
		.leaf = report->options.leaf,
		.lines = report->options.lines,
		.process_root = true };
	const bool done = named_stacks_add(&stacks, &source) == 0 &&
	    named_stacks_finish(&stacks) == 0 &&
	    named_stacks_sort(&stacks) == 0 &&
	    put_stacks(report, &stacks, out) == 0;

	named_stacks_free(&stacks);
	return done ? 0 : -1;
}

const struct report_format format_folded = {
	.name = "folded",
	.help = "folded stacks",
	.extensions = { { ".folded", "folded stacks", NULL } },
	.settings = FORMAT_USES_LEAF | FORMAT_USES_FRAMES,
	.write = write_folded,
	.explain = explain_folded,
};
