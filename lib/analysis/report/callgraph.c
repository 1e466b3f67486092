/* FreeBSD's call graph: under each sampled function, its callers. */
#include <inttypes.h>

#include "analysis/report/tree.h"

enum { COUNT_WIDTH = 12 };

struct printer {
	struct writer *out;
	const struct profile_event *event;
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
put_count(struct printer *p, uint64_t amount)
{
	if (amount != p->amount || p->count_size == 0) {
		size_t end = strlen("%  [");

		memset(p->count, ' ', sizeof(p->count));
		memcpy(p->count, "%  [", end);
		end += format_decimal(
		    p->count + end, event_shown(p->event, amount));
		p->count[end] = ']';
		p->count_size =
		    max_u64(end + strlen("] "), strlen("% ") + COUNT_WIDTH);
		p->amount = amount;
	}
	put_short(p->out, p->count, p->count_size);
}

static bool
print_caller(void *arg, const struct caller *caller)
{
	struct printer *p = arg;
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
	put_bytes(p->out, label->text, label->length);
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

static int
print_section(const struct report *report, const struct folds *stacks,
    uint32_t index, struct writer *out)
{
	const struct profile_event *event = &report->profile->events[index];
	struct printer printer = {
		.out = out, .event = event, .depth = report->options.depth
	};
	const struct tree_scope scope = { index,
		.weighed = event_is_weighed(event) };

	if (event->samples == 0)
		return 0;
	put_format(out, "@ %s [%" PRIu64 " %s]\n\n",
	    report->series[report->series_of[index]].title,
	    event_shown(
		event, event_amount(event, event->samples, event->weight)),
	    event_unit(event));
	if (tree_callers(stacks, &scope, print_caller, &printer) < 0)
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
		.lines = report->options.lines };
	int status = folds_add(&stacks, &source);

	if (status == 0)
		status = folds_seal(&stacks);
	for (size_t i = report->profile->nevents; status == 0 && i-- > 0;)
		status = print_section(report, &stacks, (uint32_t)i, out);
	folds_free(&stacks);
	return status;
}
