/*
 * Folded stacks. Their readers add up whatever they are given, so several
 * events each get a root of their own, and times share one unit.
 */
#include "analysis/report/folds.h"

struct layout {
	bool event_roots;
	bool microseconds; /* for every event that measures time */
};

static struct layout
choose_layout(const struct report *report)
{
	struct layout layout = { 0 };
	size_t sampled = 0;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		if (series->samples == 0)
			continue;
		sampled++;
		if ((series->event->flags & PMC_DECLARED_OFF_CPU) != 0)
			layout.microseconds = true;
	}
	layout.event_roots = sampled > 1;
	return layout;
}

static void
put_stack(const struct report *report, struct layout layout,
    const struct folds *stacks, const struct fold *stack, struct writer *out)
{
	const struct series *series = &report->series[stack->group];
	const uint32_t *frames = fold_frames(stacks, stack);

	if (layout.event_roots) {
		put_char(out, '[');
		put_string(out, series->title);
		put_string(out, "];");
	}
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct label *label = &stacks->labels.items[frames[i]];

		put_bytes(out, label->text, label->length);
		put_char(out, i + 1 < stack->depth ? ';' : ' ');
	}
	(void)put_decimal(out,
	    layout.microseconds && event_is_time(series->event) ?
		nearest_microsecond(stack->weight) :
		event_amount(series->event, stack->samples, stack->weight));
	put_char(out, '\n');
}

void
report_explain_folded(const struct report *report, struct writer *out)
{
	const struct layout layout = choose_layout(report);

	if (layout.event_roots)
		put_string(out,
		    " folded stacks of each event stand under its [name]; --event picks one\n");
	if (layout.microseconds)
		put_string(out,
		    " folded stacks give waiting and CPU time in microseconds\n");
}

int
report_folded(const struct report *report, struct writer *out)
{
	const struct layout layout = choose_layout(report);
	struct folds stacks = { .labels = { .also = ";", .by_name = true } };
	const struct folds_source source = { .profile = report->profile,
		.group_of = report->series_of,
		.leaf = report->options.leaf,
		.lines = report->options.lines,
		.process_root = true };
	const bool ready =
	    folds_add(&stacks, &source) == 0 && folds_seal(&stacks) == 0;

	if (ready) {
		folds_sort(&stacks);
		for (size_t i = 0; i < stacks.count; i++)
			put_stack(
			    report, layout, &stacks, &stacks.items[i], out);
	}
	folds_free(&stacks);
	return ready ? 0 : -1;
}
