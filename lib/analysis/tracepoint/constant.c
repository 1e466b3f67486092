#include "analysis/tracepoint/constant.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/tracepoint/format.h"
#include "base/macros.h"

struct constant_parser {
	const char *at;
	unsigned depth;
	bool failed;
};

static const struct binary_operator {
	char text[3];
	int precedence;
} operators[] = { { "|", 1 }, { "^", 2 }, { "&", 3 }, { "<<", 4 }, { ">>", 4 },
	{ "+", 5 }, { "-", 5 }, { "*", 6 } };

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

const char *
constant_skip_casts(const char *text)
{
	for (;;) {
		const char *type, *end, *next;

		text += strspn(text, " ");
		if (*text != '(')
			return text;
		type = text + 1 + strspn(text + 1, " ");
		end = type + strspn(type, TRACEPOINT_WORD_CHARACTERS " *");
		if (is_digit(*type) || end == type || *end != ')')
			return text;
		/* In "(NAME) - 1" the name is an enumerator's, and no type. */
		next = end + 1 + strspn(end + 1, " ");
		if (*next == '\0' || strchr("(~R0123456789", *next) == NULL)
			return text;
		text = next;
	}
}

static uint64_t take_expression(struct constant_parser *e, int least);

static uint64_t
take_operand(struct constant_parser *e) /* NOLINT(misc-no-recursion) */
{
	const char first = *(e->at = constant_skip_casts(e->at));
	uint64_t value = 0;
	char *end;

	if (is_digit(first)) {
		value = strtoull(e->at, &end, 0);
		e->at = end + strspn(end, "uUlL");
	} else if ((first != '(' && first != '~' && first != '-') ||
	    e->depth == CONSTANT_DEPTH_MAX) {
		e->failed = true;
	} else {
		e->at++;
		e->depth++;
		value = first == '(' ? take_expression(e, 1) : take_operand(e);
		e->depth--;
		if (first != '(')
			return first == '~' ? ~value : -value;
		e->failed |= *e->at != ')';
		e->at += !e->failed;
	}
	e->at += strspn(e->at, " ");
	return value;
}

static uint64_t
apply(char operator, uint64_t left, uint64_t right)
{
	switch (operator) {
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '&':
		return left & right;
	case '<':
		return right < 64 ? left << right : 0;
	case '>':
		return right < 64 ? left >> right : 0;
	case '+':
		return left + right;
	case '-':
		return left - right;
	default:
		return left * right;
	}
}

static const struct binary_operator *
operator_at(const char *text)
{
	for (size_t i = 0; i < nitems(operators); i++)
		if (strncmp(text, operators[i].text,
			strlen(operators[i].text)) == 0)
			return &operators[i];
	return NULL;
}

/* Takes the operators of that precedence or more. */
static uint64_t
take_expression(
    struct constant_parser *e, int least) /* NOLINT(misc-no-recursion) */
{
	uint64_t value = take_operand(e);
	const struct binary_operator *op;

	while (!e->failed && (op = operator_at(e->at)) != NULL &&
	    op->precedence >= least) {
		e->at += strlen(op->text);
		value = apply(
		    op->text[0], value, take_expression(e, op->precedence + 1));
	}
	return value;
}

bool
constant_evaluate(const char **text, uint64_t *value)
{
	struct constant_parser e = { .at = *text };

	*value = take_expression(&e, 1);
	*text = e.at;
	return !e.failed;
}
