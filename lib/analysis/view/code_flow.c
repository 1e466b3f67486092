#include "analysis/view/code_flow.h"

#include "analysis/util/failure.h"
#include "base/array.h"

int
code_flow_open(struct code_flow *flow, const struct code_counts *counts)
{
	const char *problem;

	*flow = (struct code_flow) { .counts = counts };
	problem = disassembler_open(&flow->disassembler, counts->machine);
	return problem == NULL ? 0 :
				 failure_set(FAILURE_UNSUPPORTED,
				     "cannot find the basic blocks of %s: %s",
				     counts->path, problem);
}

static bool
decode(struct code_flow *flow, const uint8_t *code, size_t size, uint64_t start)
{
	struct instruction insn = { .kind = INSTRUCTION_JUMP };

	for (size_t at = 0; at < size; at += insn.size) {
		const bool after_branch = insn.kind != INSTRUCTION_PLAIN &&
		    insn.kind != INSTRUCTION_CALL;

		if (!ARRAY_RESERVE(
			flow->items, flow->capacity, flow->count + 1))
			return false;
		disassemble(&flow->disassembler, code + at, size - at,
		    start + at, &insn);
		flow->items[flow->count++] =
		    (struct flow_instruction) { start + at,
			    insn.has_target ? insn.target : CODE_ELSEWHERE,
			    insn.kind, .starts_block = after_branch };
	}
	return true;
}

static int
is_at(const void *key, const void *item)
{
	return compare_u64(*(const uint64_t *)key,
	    ((const struct flow_instruction *)item)->address);
}

/* NULL unless an instruction of the function starts there. */
static struct flow_instruction *
find(const struct code_flow *flow, uint64_t address)
{
	return bsearch(
	    &address, flow->items, flow->count, sizeof(*flow->items), is_at);
}

static void
mark_target(const struct code_flow *flow, uint64_t address)
{
	struct flow_instruction *target = find(flow, address);

	if (target != NULL)
		target->starts_block = true;
}

/* Only branch records show where an indirect jump goes. */
static void
mark_targets(const struct code_flow *flow, const struct code_count *function)
{
	const struct code_list *branches = &flow->counts->branches;

	for (size_t i = 0; i < flow->count; i++)
		mark_target(flow, flow->items[i].target);
	for (size_t i = code_list_seek(branches, function->from);
	     i < branches->count && branches->items[i].from < function->to;
	     i++) {
		const struct flow_instruction *source =
		    find(flow, branches->items[i].from);

		if (source != NULL && source->kind == INSTRUCTION_JUMP)
			mark_target(flow, branches->items[i].to);
	}
}

/*
 * Samples gather after slow instructions, yet all of a block runs equally
 * often. So each of its instructions is given their mean.
 */
static void
spread_samples(const struct code_flow *flow)
{
	for (size_t first = 0, end; first < flow->count; first = end) {
		uint64_t sum = flow->items[first].observed;

		for (end = first + 1;
		     end < flow->count && !flow->items[end].starts_block; end++)
			sum += flow->items[end].observed;
		for (size_t i = first; i < end; i++)
			flow->items[i].count =
			    (sum * FLOW_SAMPLE_SCALE + end - first - 1) /
			    (end - first);
	}
}

/* A run cannot pass a branch that is always taken, unless records were lost. */
static bool
is_straight(
    const struct flow_instruction *first, const struct flow_instruction *last)
{
	for (; first < last; first++)
		if (first->kind == INSTRUCTION_JUMP ||
		    first->kind == INSTRUCTION_RETURN)
			return false;
	return true;
}

static void
add_range(const struct code_flow *flow, const struct code_count *range)
{
	struct flow_instruction *first = find(flow, range->from);
	struct flow_instruction *last = find(flow, range->to);

	if (first == NULL || last == NULL || !is_straight(first, last))
		return;
	first->observed += range->count;
	for (struct flow_instruction *at = first; at <= last; at++) {
		at->count += range->count;
		at->fell_through += at < last ? range->count : 0;
	}
}

/* A call ends a run, and its return starts another at the next instruction. */
static void
pass_calls(const struct code_flow *flow)
{
	for (struct flow_instruction *at = flow->items;
	     at + 1 < flow->items + flow->count; at++)
		if (at->kind == INSTRUCTION_CALL)
			at->fell_through += min_u64(
			    at->count - at->fell_through, at[1].observed);
}

static void
add_counts(const struct code_flow *flow, const struct code_count *function)
{
	const struct code_counts *c = flow->counts;
	const struct code_list *list =
	    c->from_branches ? &c->ranges : &c->samples;

	for (size_t i = code_list_seek(list, function->from);
	     i < list->count && list->items[i].from < function->to; i++) {
		struct flow_instruction *at;

		if (c->from_branches)
			add_range(flow, &list->items[i]);
		else if ((at = find(flow, list->items[i].from)) != NULL)
			at->observed = list->items[i].count;
	}
	if (c->from_branches)
		pass_calls(flow);
	else
		spread_samples(flow);
}

int
code_flow_read(struct code_flow *flow, const struct code_count *function)
{
	const uint64_t size = function->to - function->from;
	uint8_t *code;
	bool ok;

	flow->count = 0;
	if (size > FLOW_FUNCTION_BYTES_MAX)
		return 0;
	ok = (code = malloc(size)) != NULL &&
	    decode(flow, code,
		image_read_code(
		    flow->counts->image, function->from, code, size),
		function->from);
	free(code);
	if (!ok)
		return failure_no_memory();
	if (flow->count > 0) {
		mark_targets(flow, function);
		add_counts(flow, function);
	}
	return 0;
}

void
code_flow_free(struct code_flow *flow)
{
	free(flow->items);
	*flow = (struct code_flow) { 0 };
}
