#include "analysis/cfi/expression.h"

#include <dwarf.h>

/* Each operation pushes one value at most. */
struct value_stack {
	uint64_t items[EXPRESSION_MAX];
	size_t count;
};

static bool
push_operand(
    struct value_stack *v, struct operation op, const struct evaluation *e)
{
	uint64_t value = op.operand;

	if (op.code >= DW_OP_lit0 && op.code <= DW_OP_lit31) {
		value = op.code - DW_OP_lit0;
	} else if (op.code >= DW_OP_breg0 && op.code <= DW_OP_breg31) {
		if (!(e->registers->known >> (op.code - DW_OP_breg0) & 1))
			return false;
		value += e->registers->values[op.code - DW_OP_breg0];
	} else if (op.code == DW_OP_call_frame_cfa) {
		value = e->cfa;
	} else if (op.code == DW_OP_dup || op.code == DW_OP_over ||
	    op.code == DW_OP_pick) {
		const uint64_t back =
		    op.code == DW_OP_pick ? op.operand : op.code == DW_OP_over;

		if (back >= v->count)
			return false;
		value = v->items[v->count - 1 - back];
	} else if (op.code < DW_OP_const1u || op.code > DW_OP_consts) {
		return false;
	}
	v->items[v->count++] = value;
	return true;
}

static bool
combine(uint64_t code, uint64_t *a, uint64_t b)
{
	const int64_t left = (int64_t)*a, right = (int64_t)b;

	switch (code) {
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_or:
		*a |= b;
		return true;
	case DW_OP_xor:
		*a ^= b;
		return true;
	case DW_OP_shl:
		*a = b < 64 ? *a << b : 0;
		return true;
	case DW_OP_shr:
		*a = b < 64 ? *a >> b : 0;
		return true;
	case DW_OP_eq:
	case DW_OP_ne:
		*a = (left == right) == (code == DW_OP_eq);
		return true;
	case DW_OP_lt:
	case DW_OP_ge:
		*a = (left < right) == (code == DW_OP_lt);
		return true;
	case DW_OP_gt:
	case DW_OP_le:
		*a = (left > right) == (code == DW_OP_gt);
		return true;
	default:
		return false;
	}
}

static bool
apply(struct value_stack *v, struct operation op, const struct evaluation *e)
{
	uint64_t *top;

	if (op.code == DW_OP_nop || push_operand(v, op, e))
		return true;
	if (v->count == 0)
		return false;
	top = &v->items[v->count - 1];
	switch (op.code) {
	case DW_OP_deref:
		return stack_read(e->stack, *top, top);
	case DW_OP_plus_uconst:
		*top += op.operand;
		return true;
	case DW_OP_neg:
		*top = -*top;
		return true;
	case DW_OP_not:
		*top = ~*top;
		return true;
	case DW_OP_drop:
		v->count--;
		return true;
	default:
		return --v->count > 0 && combine(op.code, top - 1, *top);
	}
}

bool
expression_evaluate(const struct operation *operations, size_t count,
    const struct evaluation *context, uint64_t *result)
{
	struct value_stack values = { .count = 0 };

	if (count > EXPRESSION_MAX)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!apply(&values, operations[i], context))
			return false;
	if (values.count == 0)
		return false;
	*result = values.items[values.count - 1];
	return true;
}
