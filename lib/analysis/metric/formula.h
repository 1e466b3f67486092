/* The formula language of perf's MetricExpr, parsed into a tree. */
#ifndef ANALYSIS_METRIC_FORMULA_H
#define ANALYSIS_METRIC_FORMULA_H

#include <stdbool.h>

#include "base/strings.h"

enum {
	FORMULA_LENGTH_MAX = 4096, /* bytes */
	FORMULA_NESTING_MAX = 64
};

enum formula_op {
	/* With no operand. All but the first have a `name'. */
	FORMULA_NUMBER,
	FORMULA_NAME,
	FORMULA_LITERAL, /* #smt_on, without its # */
	FORMULA_SOURCE_COUNT,
	FORMULA_HAS_EVENT,
	FORMULA_CPUID,
	/* With two. -X is 0 - X. */
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_AND,
	FORMULA_LESS,
	FORMULA_GREATER,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_REMAINDER,
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_D_RATIO,
	/* With three: the condition, and the values if it holds and if not. */
	FORMULA_IF
};

struct formula_node {
	enum formula_op op;
	uint32_t operands[3]; /* indexes of earlier nodes */
	uint32_t offset;      /* of a name, in the text */
	double number;
	const char *name; /* with no backslashes, and "/" for "@" */
};

struct formula {
	struct formula_node *nodes; /* the root is the last */
	size_t count, capacity;
	struct string_arena names;
};

typedef bool formula_name_fn(void *arg, const char *name);

/*
 * Whatever the result, the formula is to be freed. A failure gives the position
 * and the cause. If `is_name' is not NULL, words with a bare "-" between them
 * are one name where it says so; otherwise that is a subtraction, as for perf.
 */
int formula_parse(struct formula *formula, const char *text,
    formula_name_fn *is_name, void *arg);
void formula_free(struct formula *formula);

/* Records a failure at an offset in the text, and returns -1. */
int formula_refuse(const char *text, size_t offset, const char *cause);
/* The result of an operation with two operands; NaN if it has none. */
double formula_apply(enum formula_op op, double a, double b);

#endif
