#include "analysis/metric/formula.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "base/array.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define WORD_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

enum { QUOTED_MAX = 24, HYPHENS_MAX = 8, TIGHTEST = 5 };

/* The parsing functions return the index of a node, or -1. */
struct formula_parser {
	struct formula *formula;
	const char *text, *at;
	unsigned nesting;
	formula_name_fn *is_name;
	void *arg;
};

static const struct formula_operator {
	char symbol;
	int binding;
	enum formula_op op;
} operators[] = {
	{ '|', 0, FORMULA_OR },
	{ '^', 1, FORMULA_XOR },
	{ '&', 2, FORMULA_AND },
	{ '<', 3, FORMULA_LESS },
	{ '>', 3, FORMULA_GREATER },
	{ '+', 4, FORMULA_ADD },
	{ '-', 4, FORMULA_SUBTRACT },
	{ '*', TIGHTEST, FORMULA_MULTIPLY },
	{ '/', TIGHTEST, FORMULA_DIVIDE },
	{ '%', TIGHTEST, FORMULA_REMAINDER },
};

static const struct formula_function {
	const char *name;
	enum formula_op op;
} functions[] = {
	{ "min", FORMULA_MIN },
	{ "max", FORMULA_MAX },
	{ "d_ratio", FORMULA_D_RATIO },
	{ "source_count", FORMULA_SOURCE_COUNT },
	{ "has_event", FORMULA_HAS_EVENT },
	{ "strcmp_cpuid_str", FORMULA_CPUID },
};

int
formula_refuse(const char *text, size_t offset, const char *cause)
{
	const char *const rest = text + offset;

	if (*rest == '\0')
		return failure_set(FAILURE_USAGE, "at column %zu (the end): %s",
		    offset + 1, cause);
	return failure_set(FAILURE_USAGE, "at column %zu (\"%.*s%s\"): %s",
	    offset + 1, QUOTED_MAX, rest,
	    strnlen(rest, QUOTED_MAX + 1) > QUOTED_MAX ? "..." : "", cause);
}

static int
refuse(const struct formula_parser *p, const char *cause)
{
	return formula_refuse(p->text, (size_t)(p->at - p->text), cause);
}

static char
peek(struct formula_parser *p)
{
	p->at += strspn(p->at, BLANKS);
	return *p->at;
}

static size_t
name_length(const char *text)
{
	size_t length = 0;

	for (;;) {
		length += strspn(text + length, WORD_CHARACTERS ".:@?");
		if (text[length] != '\\' || text[length + 1] == '\0' ||
		    strchr("-,=", text[length + 1]) == NULL)
			return length;
		length += 2;
	}
}

static size_t
number_length(const char *text)
{
	size_t length = strspn(text, DIGITS), sign, digits;

	if (text[length] == '.')
		length += 1 + strspn(text + length + 1, DIGITS);
	if (length == 0 || (length == 1 && text[0] == '.'))
		return strncmp(text, "NaN", 3) == 0 ? 3 : 0;
	if (text[length] != 'e' && text[length] != 'E')
		return length;
	sign = text[length + 1] == '-' || text[length + 1] == '+';
	digits = strspn(text + length + 1 + sign, DIGITS);
	return digits > 0 ? length + 1 + sign + digits : length;
}

static bool
is_word(const char *text, const char *word)
{
	return name_length(text) == strlen(word) &&
	    strncmp(text, word, strlen(word)) == 0;
}

static bool
take_word(struct formula_parser *p, const char *word)
{
	if (peek(p) == '\0' || !is_word(p->at, word))
		return false;
	p->at += strlen(word);
	return true;
}

/* Says what is wrong with what stands where `wanted' should. */
static int
refuse_unexpected(struct formula_parser *p, const char *wanted)
{
	const char c = peek(p);

	if (c == '=' || c == '!')
		return refuse(p,
		    "the only comparisons are < and >; write \"not X\" as X ^ 1");
	if (c == '\\')
		return refuse(
		    p, "a backslash goes only before -, = or a comma");
	if (c != '\0' &&
	    strchr(WORD_CHARACTERS ".:@?#(),|^&<>+-*/%", c) == NULL)
		return refuse(p, "this character has no meaning in a formula");
	return refuse(p, wanted);
}

static int
expect(struct formula_parser *p, char symbol, const char *wanted)
{
	if (peek(p) != symbol)
		return refuse_unexpected(p, wanted);
	p->at++;
	return 0;
}

static int
add_node(struct formula_parser *p, struct formula_node node)
{
	struct formula *const f = p->formula;

	if (!ARRAY_RESERVE(f->nodes, f->capacity, f->count + 1))
		return failure_no_memory();
	f->nodes[f->count] = node;
	return (int)f->count++;
}

static int
add_binary(struct formula_parser *p, enum formula_op op, int a, int b)
{
	if (a < 0 || b < 0)
		return -1;
	return add_node(p,
	    (struct formula_node) {
		.op = op, .operands = { (uint32_t)a, (uint32_t)b } });
}

/* NULL if memory is short. */
static const char *
unescaped(struct formula_parser *p, size_t length)
{
	char *const name =
	    (char *)pmci_arena_copy(&p->formula->names, p->at, length);
	size_t kept = 0;

	for (size_t i = 0; name != NULL && i <= length; i++)
		if (name[i] != '\\')
			name[kept++] = (char)(name[i] == '@' ? '/' : name[i]);
	return name;
}

/* The length of the longest known name that goes on past a bare "-". */
static size_t
hyphenated_length(struct formula_parser *p, size_t length)
{
	size_t best = length;

	for (int i = 0; i < HYPHENS_MAX && p->at[length] == '-' &&
	     name_length(p->at + length + 1) > 0;
	     i++) {
		const char *name;

		length += 1 + name_length(p->at + length + 1);
		if ((name = unescaped(p, length)) != NULL &&
		    p->is_name(p->arg, name))
			best = length;
	}
	return best;
}

static int
parse_name(struct formula_parser *p, enum formula_op op)
{
	struct formula_node node = { .op = op };
	size_t length;

	(void)peek(p);
	if ((length = name_length(p->at)) == 0)
		return refuse_unexpected(p, "a name is expected");
	if (p->is_name != NULL && op != FORMULA_LITERAL)
		length = hyphenated_length(p, length);
	if ((node.name = unescaped(p, length)) == NULL)
		return failure_no_memory();
	node.offset = (uint32_t)(p->at - p->text);
	p->at += length;
	return add_node(p, node);
}

static int
parse_number(struct formula_parser *p, size_t length)
{
	const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	const char *const digits = unescaped(p, length);
	double number = 0;

	if (plain != (locale_t)0 && digits != NULL)
		number = strtod_l(digits, NULL, plain);
	if (plain != (locale_t)0)
		freelocale(plain);
	if (plain == (locale_t)0 || digits == NULL)
		return failure_no_memory();
	if (isinf(number))
		return refuse(p, "this number is too large");
	p->at += length;
	return add_node(p,
	    (struct formula_node) { .op = FORMULA_NUMBER, .number = number });
}

static int parse_conditional(struct formula_parser *p);

static int
parse_call(struct formula_parser *p)
{
	const struct formula_function *f = functions;
	int node;

	while (!take_word(p, f->name))
		if (++f == functions + nitems(functions))
			return refuse(p,
			    "there is no such function; there are min, max, d_ratio, source_count, has_event and strcmp_cpuid_str");
	(void)expect(p, '(', "");
	if (f->op < FORMULA_OR) {
		node = parse_name(p, f->op);
	} else {
		if ((node = parse_conditional(p)) < 0 ||
		    expect(p, ',',
			"a comma and a second argument are expected") < 0)
			return -1;
		node = add_binary(p, f->op, node, parse_conditional(p));
	}
	return node < 0 || expect(p, ')', "\")\" is expected") < 0 ? -1 : node;
}

/* Calls `parse' one level deeper. */
static int
parse_nested(struct formula_parser *p, int (*parse)(struct formula_parser *))
{
	int node;

	if (p->nesting++ == FORMULA_NESTING_MAX)
		return refuse(p,
		    "it is nested more than 64 deep; make a part of it a metric of its own");
	node = parse(p);
	p->nesting--;
	return node;
}

static int
parse_operand(struct formula_parser *p)
{
	const char c = peek(p);
	const size_t name = name_length(p->at), number = number_length(p->at);
	int node;

	if (c == '-') {
		p->at++;
		node =
		    add_node(p, (struct formula_node) { .op = FORMULA_NUMBER });
		return add_binary(
		    p, FORMULA_SUBTRACT, node, parse_nested(p, parse_operand));
	}
	if (c == '(') {
		p->at++;
		node = parse_nested(p, parse_conditional);
		if (node < 0 ||
		    expect(p, ')', "an operator or \")\" is expected") < 0)
			return -1;
		return node;
	}
	if (c == '#') {
		p->at++;
		return parse_name(p, FORMULA_LITERAL);
	}
	if (number > 0 && number >= name)
		return parse_number(p, number);
	if (c == '/')
		return refuse(p,
		    "an operand is expected; in an event's name, write @ for /");
	if (name == 0 || is_word(p->at, "if") || is_word(p->at, "else"))
		return refuse_unexpected(
		    p, "a number, a name or \"(\" is expected");
	if (p->at[name + strspn(p->at + name, BLANKS)] == '(')
		return parse_nested(p, parse_call);
	return parse_name(p, FORMULA_NAME);
}

/* Takes the operators that bind at least as tightly as `binding'. */
static int
parse_binary(struct formula_parser *p, int binding)
{
	int left = parse_operand(p);

	while (left >= 0) {
		const struct formula_operator *o = operators;

		while (o->symbol != peek(p))
			if (++o == operators + nitems(operators))
				return left;
		if (o->binding < binding)
			break;
		p->at++;
		left =
		    add_binary(p, o->op, left, parse_binary(p, o->binding + 1));
	}
	return left;
}

static int
parse_conditional(struct formula_parser *p)
{
	const int then = parse_binary(p, 0);
	int condition, otherwise;

	if (then < 0 || !take_word(p, "if"))
		return then;
	if ((condition = parse_binary(p, 0)) < 0)
		return -1;
	if (!take_word(p, "else"))
		return refuse_unexpected(p, "\"else\" is expected");
	if ((otherwise = parse_nested(p, parse_conditional)) < 0)
		return -1;
	return add_node(p,
	    (struct formula_node) { .op = FORMULA_IF,
		.operands = { (uint32_t)condition, (uint32_t)then,
		    (uint32_t)otherwise } });
}

int
formula_parse(struct formula *formula, const char *text,
    formula_name_fn *is_name, void *arg)
{
	struct formula_parser p = { formula, text, text, 0, is_name, arg };

	*formula = (struct formula) { 0 };
	if (strnlen(text, FORMULA_LENGTH_MAX + 1) > FORMULA_LENGTH_MAX)
		return formula_refuse(text, FORMULA_LENGTH_MAX,
		    "it is longer than 4096 bytes; make a part of it a metric of its own");
	if (parse_conditional(&p) < 0)
		return -1;
	if (peek(&p) == '\0')
		return 0;
	return refuse_unexpected(&p,
	    *p.at == ')' ? "this bracket was never opened" :
			   "an operator is expected");
}

void
formula_free(struct formula *formula)
{
	free(formula->nodes);
	pmci_arena_free(&formula->names);
	*formula = (struct formula) { 0 };
}

static double
apply(enum formula_op op, double a, double b)
{
	switch (op) {
	case FORMULA_OR:
		return a != 0 || b != 0;
	case FORMULA_XOR:
		return (a != 0) != (b != 0);
	case FORMULA_AND:
		return a != 0 && b != 0;
	case FORMULA_LESS:
		return a < b;
	case FORMULA_GREATER:
		return a > b;
	case FORMULA_ADD:
		return a + b;
	case FORMULA_SUBTRACT:
		return a - b;
	case FORMULA_MULTIPLY:
		return a * b;
	case FORMULA_DIVIDE:
		return b != 0 ? a / b : NAN;
	case FORMULA_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case FORMULA_MIN:
		return fmin(a, b);
	case FORMULA_MAX:
		return fmax(a, b);
	case FORMULA_D_RATIO:
		return b != 0 ? a / b : 0;
	default:
		return NAN;
	}
}

double
formula_apply(enum formula_op op, double a, double b)
{
	const double result = isnan(a) || isnan(b) ? NAN : apply(op, a, b);

	return isfinite(result) ? result : NAN;
}
