/*
 * Affine arithmetic. The error of each node is a linear function of the inputs'
 * errors, plus a bounded remainder. So errors that move together cancel in a
 * ratio or a difference, as plain interval arithmetic would not let them.
 */
#include "analysis/metric/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/util/failure.h"

struct node_value {
	struct metric_value v; /* with infinite ends where it has no bounds */
	double *slopes;        /* by each estimated input */
	double below, above;   /* how far the remainder reaches */
};

struct metric_evaluation {
	const struct metric_value *inputs;
	size_t *estimated; /* the inputs that have an interval */
	size_t count;
	double *correlations; /* count by count */
	double *terms;        /* count, for reach() */
	struct node_value *nodes, spare;
};

const char *
metric_status_name(enum metric_status status)
{
	static const char *const names[] = { [METRIC_EXACT] = "exact",
		[METRIC_SCALED] = "scaled",
		[METRIC_INCOMPLETE] = "incomplete",
		[METRIC_UNDEFINED] = "undefined",
		[METRIC_NOT_COUNTED] = "not-counted",
		[METRIC_UNAVAILABLE] = "unavailable" };

	return names[status];
}

static bool
has_interval(const struct metric_value *input)
{
	return input->status == METRIC_SCALED && isfinite(input->low) &&
	    isfinite(input->high);
}

static unsigned
turns_of(const struct metric_evaluation *e, size_t i)
{
	return e->inputs[e->estimated[i]].turns;
}

/*
 * How far the linear part goes up (sign 1) or down (-1). Inputs that shared
 * their turns combine by their correlations. Different groups see different
 * slices, so one is high just when another is low: those add up in full.
 */
static double
reach(const struct metric_evaluation *e, const double *slopes, double sign)
{
	double total = 0;

	for (size_t i = 0; i < e->count; i++) {
		const struct metric_value *in = &e->inputs[e->estimated[i]];

		e->terms[i] = slopes[i] *
		    fmax(0,
			sign * slopes[i] > 0 ? in->high - in->value :
					       in->value - in->low);
	}
	for (size_t first = 0, end; first < e->count; first = end) {
		double square = 0;

		for (end = first + 1; end < e->count &&
		     turns_of(e, first) != 0 &&
		     turns_of(e, end) == turns_of(e, first);)
			end++;
		for (size_t i = first; i < end; i++) {
			for (size_t j = first; j < end; j++) {
				const double r =
				    e->correlations[i * e->count + j];
				const double both = e->terms[i] * e->terms[j];

				square += isnan(r) ? fabs(both) : r * both;
			}
		}
		total += square < 0 ? 0 : sqrt(square);
	}
	return total;
}

/* 0 times infinity is 0 here: an exact 0 has no error, whatever it meets. */
static double
times(double a, double b)
{
	return a == 0 || b == 0 ? 0 : a * b;
}

static double
radius(const struct node_value *n)
{
	return fmax(n->v.value - n->v.low, n->v.high - n->v.value);
}

/* Gives the node the error p * a + q * b. */
static void
combine(const struct metric_evaluation *e, struct node_value *n, double p,
    const struct node_value *a, double q, const struct node_value *b)
{
	for (size_t i = 0; i < e->count; i++)
		n->slopes[i] = p * a->slopes[i] + q * b->slopes[i];
	n->below = times(fabs(p), p > 0 ? a->below : a->above) +
	    times(fabs(q), q > 0 ? b->below : b->above);
	n->above = times(fabs(p), p > 0 ? a->above : a->below) +
	    times(fabs(q), q > 0 ? b->above : b->below);
}

/* Sets the interval from the node's error, within what else is known. */
static void
settle(const struct metric_evaluation *e, struct node_value *n, double low,
    double high)
{
	n->v.low = fmax(low, n->v.value - reach(e, n->slopes, -1) - n->below);
	n->v.high = fmin(high, n->v.value + reach(e, n->slopes, 1) + n->above);
}

/* For an operation with a corner or a step inside the interval. */
static void
set_range(const struct metric_evaluation *e, struct node_value *n, double low,
    double high)
{
	memset(n->slopes, 0, e->count * sizeof(*n->slopes));
	n->v.low = low;
	n->v.high = high;
	n->below = n->v.value - low;
	n->above = high - n->v.value;
}

static void
settle_product(const struct metric_evaluation *e, struct node_value *n,
    const struct metric_value *a, double low, double high)
{
	const double corners[] = { times(a->low, low), times(a->low, high),
		times(a->high, low), times(a->high, high) };

	settle(e, n,
	    fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
	    fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3])));
}

static void
bound_product(const struct metric_evaluation *e, struct node_value *n,
    const struct node_value *a, const struct node_value *b)
{
	const double second_order = times(radius(a), radius(b));

	combine(e, n, b->v.value, a, a->v.value, b);
	n->below += second_order;
	n->above += second_order;
	settle_product(e, n, &a->v, b->v.low, b->v.high);
}

/* The error of A / B is exactly its linear part times b / B. */
static void
bound_quotient(const struct metric_evaluation *e, struct node_value *n,
    const struct node_value *a, const struct node_value *b)
{
	double stretch;

	if (b->v.low <= 0 && b->v.high >= 0) {
		if (radius(b) == 0)
			set_range(e, n, 0, 0);
		else
			set_range(e, n, -INFINITY, INFINITY);
		return;
	}
	stretch = fabs(b->v.value) / fmin(fabs(b->v.low), fabs(b->v.high)) - 1;
	combine(e, n, 1 / b->v.value, a, -n->v.value / b->v.value, b);
	n->below += times(stretch, reach(e, n->slopes, -1) + n->below);
	n->above += times(stretch, reach(e, n->slopes, 1) + n->above);
	settle_product(e, n, &a->v, 1 / b->v.high, 1 / b->v.low);
}

static void
bound_difference(const struct metric_evaluation *e, struct node_value *n,
    const struct node_value *a, const struct node_value *b)
{
	n->v.value = a->v.value - b->v.value;
	combine(e, n, 1, a, -1, b);
	settle(e, n, a->v.low - b->v.high, a->v.high - b->v.low);
}

static void
take_error(const struct metric_evaluation *e, struct node_value *n,
    const struct node_value *from)
{
	combine(e, n, 1, from, 0, from);
	n->v.low = from->v.low;
	n->v.high = from->v.high;
}

/* Whether it is true, or false, throughout its interval. */
static bool
is_decided(const struct node_value *n)
{
	return n->v.low > 0 || n->v.high < 0 || n->v.low == n->v.high;
}

static void
set_truth(const struct metric_evaluation *e, struct node_value *n, bool decided)
{
	set_range(e, n, decided ? n->v.value : 0, decided ? n->v.value : 1);
}

static void
bound_comparison(struct metric_evaluation *e, struct node_value *n,
    enum formula_op op, const struct node_value *a, const struct node_value *b)
{
	bool decided;

	bound_difference(e, &e->spare, a, b);
	decided = is_decided(&e->spare);
	if (op == FORMULA_LESS || op == FORMULA_GREATER)
		set_truth(e, n, decided);
	else if (decided)
		take_error(e, n, n->v.value == a->v.value ? a : b);
	else if (op == FORMULA_MIN)
		set_range(
		    e, n, fmin(a->v.low, b->v.low), fmin(a->v.high, b->v.high));
	else
		set_range(
		    e, n, fmax(a->v.low, b->v.low), fmax(a->v.high, b->v.high));
}

/* Whether this operand alone settles an "and" or an "or". */
static bool
settles(enum formula_op op, const struct node_value *n)
{
	return (op == FORMULA_AND || op == FORMULA_OR) &&
	    metric_has_value(&n->v) && is_decided(n) &&
	    (n->v.value != 0) == (op == FORMULA_OR);
}

static void
bound_binary(struct metric_evaluation *e, struct node_value *n,
    enum formula_op op, const struct node_value *a, const struct node_value *b)
{
	switch (op) {
	case FORMULA_ADD:
		combine(e, n, 1, a, 1, b);
		settle(e, n, a->v.low + b->v.low, a->v.high + b->v.high);
		break;
	case FORMULA_SUBTRACT:
		bound_difference(e, n, a, b);
		break;
	case FORMULA_MULTIPLY:
		bound_product(e, n, a, b);
		break;
	case FORMULA_DIVIDE:
	case FORMULA_D_RATIO:
		bound_quotient(e, n, a, b);
		break;
	case FORMULA_REMAINDER:
		if (radius(a) == 0 && radius(b) == 0)
			set_range(e, n, n->v.value, n->v.value);
		else
			set_range(e, n, -INFINITY, INFINITY);
		break;
	case FORMULA_OR:
	case FORMULA_XOR:
	case FORMULA_AND:
		set_truth(e, n, is_decided(a) && is_decided(b));
		break;
	default:
		bound_comparison(e, n, op, a, b);
	}
}

/* Takes on the operand's status and reason, if they are worse. */
static void
inherit(struct node_value *n, const struct node_value *operand)
{
	if (operand->v.status < n->v.status ||
	    (operand->v.status == n->v.status && n->v.reason != NULL))
		return;
	n->v.status = operand->v.status;
	n->v.reason = operand->v.reason;
	n->v.culprit = operand->v.culprit;
}

static void
set_undefined(struct node_value *n, const char *reason)
{
	n->v = (struct metric_value) { METRIC_UNDEFINED, .reason = reason,
		.culprit = SIZE_MAX };
}

static void
evaluate_binary(struct metric_evaluation *e, struct node_value *n,
    const struct formula_node *node)
{
	const struct node_value *const a = &e->nodes[node->operands[0]];
	const struct node_value *const b = &e->nodes[node->operands[1]];

	if (settles(node->op, a) || settles(node->op, b)) {
		inherit(n, settles(node->op, a) ? a : b);
		n->v.value = node->op == FORMULA_OR;
		set_truth(e, n, true);
		return;
	}
	inherit(n, a);
	inherit(n, b);
	if (!metric_has_value(&n->v))
		return;
	n->v.value = formula_apply(node->op, a->v.value, b->v.value);
	if (isnan(n->v.value))
		set_undefined(n,
		    fabs(b->v.value) < 1 && node->op != FORMULA_ADD ?
			"it divides by 0" :
			"it is too large");
	else
		bound_binary(e, n, node->op, a, b);
}

static void
evaluate_if(const struct metric_evaluation *e, struct node_value *n,
    const struct formula_node *node)
{
	const struct node_value *const condition = &e->nodes[node->operands[0]];
	const bool holds = condition->v.value != 0;
	const struct node_value *taken = &e->nodes[node->operands[2 - holds]];
	const struct node_value *other = &e->nodes[node->operands[1 + holds]];

	inherit(n, condition);
	if (metric_has_value(&n->v))
		inherit(n, taken);
	if (!metric_has_value(&n->v))
		return;
	n->v.value = taken->v.value;
	if (is_decided(condition))
		take_error(e, n, taken);
	else if (metric_has_value(&other->v))
		set_range(e, n, fmin(taken->v.low, other->v.low),
		    fmax(taken->v.high, other->v.high));
	else
		set_range(e, n, -INFINITY, INFINITY);
}

static void
evaluate_input(
    const struct metric_evaluation *e, struct node_value *n, size_t input)
{
	const struct metric_value *const in = &e->inputs[input];

	n->v = *in;
	n->v.culprit = input;
	if (in->status == METRIC_EXACT || has_interval(in))
		n->v.reason = NULL;
	if (in->status == METRIC_EXACT)
		set_range(e, n, in->value, in->value);
	else if (!has_interval(in))
		set_range(e, n, -INFINITY, INFINITY);
	for (size_t i = 0; i < e->count; i++)
		n->slopes[i] = e->estimated[i] == input;
}

static void
evaluate_node(struct metric_evaluation *e, struct node_value *n,
    const struct formula_node *node)
{
	n->v.culprit = SIZE_MAX;
	if (node->op == FORMULA_NAME)
		evaluate_input(e, n, node->operands[0]);
	else if (node->op == FORMULA_IF)
		evaluate_if(e, n, node);
	else if (node->op != FORMULA_NUMBER)
		evaluate_binary(e, n, node);
	else if (isnan(node->number))
		set_undefined(n, "its formula gives no number");
	else
		n->v.value = n->v.low = n->v.high = node->number;
}

/* Lists them so that those that shared their turns are neighbours. */
static void
find_estimated(struct metric_evaluation *e, size_t ninputs)
{
	for (size_t i = 0; i < ninputs; i++) {
		size_t at = e->count;

		if (!has_interval(&e->inputs[i]))
			continue;
		for (; at > 0 && turns_of(e, at - 1) > e->inputs[i].turns; at--)
			e->estimated[at] = e->estimated[at - 1];
		e->estimated[at] = i;
		e->count++;
	}
}

static void
find_correlations(
    struct metric_evaluation *e, metric_correlation_fn *correlation, void *arg)
{
	for (size_t i = 0; i < e->count; i++) {
		e->correlations[i * e->count + i] = 1;
		for (size_t j = 0; j < i; j++)
			e->correlations[i * e->count + j] =
			    e->correlations[j * e->count + i] =
				correlation != NULL && turns_of(e, i) != 0 &&
				turns_of(e, i) == turns_of(e, j) ?
			    correlation(arg, e->estimated[j], e->estimated[i]) :
			    NAN;
	}
}

static struct metric_value
result_of(const struct node_value *root)
{
	struct metric_value result = root->v;

	result.turns = 0;
	if (!metric_has_value(&result))
		result.value = NAN;
	if (result.status == METRIC_EXACT) {
		result.low = result.high = result.value;
	} else if (has_interval(&result)) {
		result.low = fmin(result.low, result.value);
		result.high = fmax(result.high, result.value);
		result.reason = NULL;
	} else {
		result.low = result.high = NAN;
		if (result.reason == NULL) {
			result.reason =
			    "its inputs are too uncertain to bound it";
			result.culprit = SIZE_MAX;
		}
	}
	if (result.reason == NULL)
		result.culprit = SIZE_MAX;
	return result;
}

int
metric_evaluate(const struct metric *metric, const struct metric_value *inputs,
    metric_correlation_fn *correlation, void *arg, struct metric_value *result)
{
	size_t estimated[METRIC_INPUTS_MAX];
	struct metric_evaluation e = { .inputs = inputs,
		.estimated = estimated };
	double *numbers;

	if (metric->missing != NULL) {
		*result = (struct metric_value) { METRIC_UNAVAILABLE, NAN, NAN,
			NAN, metric->missing, .culprit = SIZE_MAX };
		return 0;
	}
	find_estimated(&e, metric->ninputs);
	e.nodes = calloc(metric->count, sizeof(*e.nodes));
	numbers = calloc(
	    (metric->count + e.count + 2) * e.count + 1, sizeof(*numbers));
	if (e.nodes == NULL || numbers == NULL) {
		free(e.nodes);
		free(numbers);
		return failure_no_memory();
	}
	e.terms = numbers + metric->count * e.count;
	e.spare.slopes = e.terms + e.count;
	e.correlations = e.spare.slopes + e.count;
	find_correlations(&e, correlation, arg);
	for (size_t i = 0; i < metric->count; i++) {
		e.nodes[i].slopes = numbers + i * e.count;
		evaluate_node(&e, &e.nodes[i], &metric->nodes[i]);
	}
	*result = result_of(&e.nodes[metric->root]);
	free(e.nodes);
	free(numbers);
	return 0;
}
