/* FreeBSD's call graph: under each sampled function, its callers. */
#include <inttypes.h>

#include "analysis/report/tree.h"

enum { COUNT_WIDTH = 12 };

struct printer {
	struct writer *out;
	const struct profile_event *event;
	const char *object; /* of the line before */
	bool in_tree;
};

static void
put_share(struct writer *out, uint64_t part, uint64_t whole)
{
	/* Only the whole reads as 100%. */
	const uint64_t share = part >= whole ?
	    0 :
	    min_u64((mul_div_u64(part, 20000, whole) + 1) / 2, 9999);
	const char digits[] = { (char)('0' + share / 1000),
		(char)('0' + share / 100 % 10), '.',
		(char)('0' + share / 10 % 10), (char)('0' + share % 10) };

	put_bytes(out, part >= whole ? "100.0" : digits, sizeof(digits));
}

static bool
print_branch(void *arg, const struct branch *branch)
{
	struct printer *p = arg;
	const struct label *label = branch->label;
	size_t width;

	if (branch->depth == 0 && p->in_tree)
		put_char(p->out, '\n');
	put_repeated(p->out, ' ', branch->depth);
	put_share(p->out, branch->amount, branch->parent_amount);
	put_string(p->out, "%  [");
	width = put_decimal(p->out, event_shown(p->event, branch->amount)) +
	    strlen(" [] ");
	put_string(p->out, "] ");
	put_repeated(p->out, ' ',
	    branch->depth + COUNT_WIDTH - min_u64(width, COUNT_WIDTH));
	put_bytes(p->out, label->text, label->length);
	if (label->object != NULL &&
	    (branch->depth == 0 || label->object != p->object)) {
		put_string(p->out, " @ ");
		put_string(p->out, label->object);
	}
	put_char(p->out, '\n');
	p->object = label->object;
	p->in_tree = true;
	return true;
}

static int
print_section(const struct report *report, const struct folds *stacks,
    uint32_t index, struct writer *out)
{
	const struct profile_event *event = &report->profile->events[index];
	struct printer printer = { .out = out, .event = event };
	const struct tree_walk walk = { .group = index,
		.inverted = true,
		.weighed = event_is_weighed(event),
		.visit = print_branch,
		.arg = &printer };

	if (event->samples == 0)
		return 0;
	put_format(out, "@ %s [%" PRIu64 " %s]\n\n",
	    report->series[report->series_of[index]].title,
	    event_shown(
		event, event_amount(event, event->samples, event->weight)),
	    event_unit(event));
	if (tree_walk(stacks, &walk) < 0)
		return -1;
	put_char(out, '\n');
	return 0;
}

int
report_callgraph(const struct report *report, struct writer *out)
{
	/* Scripts fold this output, with semicolons between the names. */
	struct folds stacks = { .labels.also = ";" };
	const struct folds_source source = { .profile = report->profile,
		.leaf = report->options.leaf,
		.lines = report->options.lines,
		.depth = report->options.depth };
	int status = folds_add(&stacks, &source);

	if (status == 0)
		status = folds_seal(&stacks);
	for (size_t i = report->profile->nevents; status == 0 && i-- > 0;)
		status = print_section(report, &stacks, (uint32_t)i, out);
	folds_free(&stacks);
	return status;
}
