#include "analysis/metric/metric.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "analysis/metric/topology.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/array.h"

enum { DEPTH_MAX = 4096, NOT_BEGUN = -1, UNDER_WAY = -2 };

/* The compiling functions return the index of a node of the metric, or -1. */
struct metric_compiler {
	struct metric *metric;
	const struct metric_table *table;
	const struct metric_machine *machine;
	int *node_of_row;
	unsigned references, depth;
	bool blamed; /* the failure names its metric already */
};

/* One formula among those that make up the metric. */
struct metric_source {
	struct metric_compiler *compiler;
	const struct metric_row *row;
	const char *text;
	bool is_threshold;
	struct formula formula;
};

static const char *const time_names[] = {
	[METRIC_DURATION_TIME] = "duration_time",
	[METRIC_USER_TIME] = "user_time",
	[METRIC_SYSTEM_TIME] = "system_time",
};

static const char *const literals[] = { "smt_on", "core_wide", "num_cpus",
	"num_cpus_online", "num_cores", "num_dies", "num_packages",
	"system_tsc_freq", "slots", "has_pmem" };

static int
add_node(struct metric_compiler *c, struct formula_node node)
{
	struct metric *const m = c->metric;

	if (m->count == METRIC_NODES_MAX)
		return failure_set(FAILURE_USAGE,
		    "with the metrics that it names, it has more than %d terms",
		    METRIC_NODES_MAX);
	if (!ARRAY_RESERVE(m->nodes, m->capacity, m->count + 1))
		return failure_no_memory();
	m->nodes[m->count] = node;
	return (int)m->count++;
}

static int
add_number(struct metric_compiler *c, double number)
{
	return add_node(c,
	    (struct formula_node) { .op = FORMULA_NUMBER, .number = number });
}

static int
set_missing(struct metric_compiler *c, const char *reason)
{
	struct metric *const m = c->metric;

	if (m->missing == NULL &&
	    (m->missing = pmci_arena_copy(
		 &m->strings, reason, strlen(reason))) == NULL)
		return failure_no_memory();
	return add_number(c, NAN);
}

/* A fact about the machine, which may be NaN. */
static int
add_fact(struct metric_compiler *c, double fact, const char *prefix,
    const char *name)
{
	char reason[256];

	if (!isnan(fact))
		return add_number(c, fact);
	(void)snprintf(
	    reason, sizeof(reason), "%s%.160s is not known here", prefix, name);
	return set_missing(c, reason);
}

static int
add_input(
    struct metric_compiler *c, enum metric_input_kind kind, const char *spec)
{
	struct metric *const m = c->metric;
	size_t i = 0;

	while (i < m->ninputs && strcasecmp(m->inputs[i].spec, spec) != 0)
		i++;
	if (i == METRIC_INPUTS_MAX)
		return failure_set(FAILURE_USAGE, "it has more than %d inputs",
		    METRIC_INPUTS_MAX);
	if (i == m->ninputs) {
		if (!ARRAY_RESERVE(m->inputs, m->inputs_capacity, i + 1) ||
		    (spec = pmci_arena_copy(&m->strings, spec, strlen(spec))) ==
			NULL)
			return failure_no_memory();
		m->inputs[m->ninputs++] = (struct metric_input) { kind, spec };
	}
	return add_node(c,
	    (struct formula_node) {
		.op = FORMULA_NAME, .operands = { (uint32_t)i } });
}

static enum metric_input_kind
kind_of(const char *name)
{
	for (size_t i = METRIC_DURATION_TIME; i < nitems(time_names); i++)
		if (strcasecmp(name, time_names[i]) == 0)
			return (enum metric_input_kind)i;
	return METRIC_EVENT;
}

/* Names that mean something else to libpmc than they do to perf. */
static const char *
respelled(const char *name)
{
	static const char *const pairs[][2] = { { "tsc", "msr/tsc/" },
		{ "cycles", "cpu-cycles" }, { "cycles:u", "cpu-cycles:u" },
		{ "cycles:k", "cpu-cycles:k" } };

	for (size_t i = 0; i < nitems(pairs); i++)
		if (strcasecmp(name, pairs[i][0]) == 0)
			return pairs[i][1];
	return name;
}

/* perf also takes EVENT/terms/, where libpmc wants pmu/EVENT,terms/. */
static int
add_event(struct metric_compiler *c, const char *name)
{
	const char *const pmu = topology_uncore_pmu(name);
	const char *const terms = strchr(name, '/');
	char text[512];

	if (terms != NULL && strcmp(strrchr(name, '/'), "/R") == 0) {
		(void)snprintf(text, sizeof(text),
		    "%.200s is a retirement latency, which is sampled and cannot be counted",
		    name);
		return set_missing(c, text);
	}
	if (pmu != NULL && terms != NULL &&
	    snprintf(text, sizeof(text), "%s/%.*s,%s", pmu, (int)(terms - name),
		name, terms + 1) < (int)sizeof(text))
		name = text;
	return add_input(c, METRIC_EVENT, respelled(name));
}

/* In a metric's own formula, its name means the event of that name. */
static const struct metric_row *
row_named(const struct metric_source *s, const char *name)
{
	const struct metric_row *const row =
	    metric_table_find(s->compiler->table, name, s->row);

	return row == s->row && !s->is_threshold ? NULL : row;
}

static bool
is_known(void *metric_source, const char *name)
{
	const struct metric_source *const s = metric_source;
	const struct metric_machine *const machine = s->compiler->machine;

	return row_named(s, name) != NULL ||
	    (machine->is_event != NULL &&
		machine->is_event(machine->arg, respelled(name)));
}

static int compile_text(
    struct metric_compiler *c, const struct metric_row *row, const char *text);

static int
compile_reference(struct metric_source *s, const struct formula_node *node,
    const struct metric_row *row)
{
	struct metric_compiler *const c = s->compiler;
	int *const known = &c->node_of_row[row - c->table->rows];

	if (*known == UNDER_WAY)
		return formula_refuse(s->text, node->offset,
		    "this metric is defined by way of itself");
	if (*known != NOT_BEGUN)
		return *known;
	if (c->references == METRIC_REFERENCES_MAX)
		return formula_refuse(s->text, node->offset,
		    "metrics name each other more than 32 deep");
	c->references++;
	*known = UNDER_WAY;
	*known = compile_text(c, row, row->formula);
	c->references--;
	return *known;
}

static int
compile_name(struct metric_source *s, const struct formula_node *node)
{
	const struct metric_row *const row = row_named(s, node->name);
	const enum metric_input_kind kind = kind_of(node->name);
	char cause[160];

	if (row != NULL)
		return compile_reference(s, node, row);
	/* A vendor's unknown event leaves only its own metric without a value.
	 */
	if (kind != METRIC_EVENT || s->row->origin != METRIC_USER ||
	    s->compiler->machine->is_event == NULL || is_known(s, node->name))
		return kind == METRIC_EVENT ?
		    add_event(s->compiler, node->name) :
		    add_input(s->compiler, kind, node->name);
	(void)snprintf(cause, sizeof(cause),
	    "there is no such event or metric; %s shows them%s",
	    front_end->list_events,
	    s->text[node->offset + strlen(node->name)] == '/' ?
		", and pmu/event/ is written pmu@event@" :
		"");
	return formula_refuse(s->text, node->offset, cause);
}

static int
compile_literal(struct metric_source *s, const struct formula_node *node)
{
	const struct metric_machine *const machine = s->compiler->machine;

	for (size_t i = 0; i < nitems(literals); i++)
		if (strcasecmp(node->name, literals[i]) == 0)
			return add_fact(s->compiler,
			    machine->literal != NULL ?
				machine->literal(machine->arg, literals[i]) :
				NAN,
			    "#", literals[i]);
	return formula_refuse(s->text, node->offset,
	    "there is no such literal; there are #smt_on, #core_wide, #num_cpus, #num_cpus_online, #num_cores, #num_dies, #num_packages, #system_tsc_freq, #slots and #has_pmem");
}

/* An Arm id stands for later revisions too, and an x86 one for any stepping. */
static bool
cpuid_matches(const char *id, const char *cpuid)
{
	const unsigned long long revision = 0xf0000f;
	const unsigned long long wanted = strtoull(id, NULL, 16),
				 actual = strtoull(cpuid, NULL, 16);
	const size_t length = strlen(id);

	if (strncmp(cpuid, "0x", 2) == 0)
		return (wanted & ~revision) == (actual & ~revision) &&
		    (actual & revision) >= (wanted & revision);
	return strncasecmp(id, cpuid, length) == 0 &&
	    (cpuid[length] == '\0' || cpuid[length] == '-');
}

static int
compile_question(struct metric_compiler *c, const struct formula_node *node)
{
	const struct metric_machine *const m = c->machine;
	const char *const spec = respelled(node->name);

	if (node->op == FORMULA_HAS_EVENT)
		return add_number(
		    c, m->has_event != NULL && m->has_event(m->arg, spec));
	if (node->op == FORMULA_CPUID)
		return add_fact(c,
		    m->cpuid != NULL ?
			(double)cpuid_matches(node->name, m->cpuid) :
			NAN,
		    "the CPU's id", "");
	return add_fact(c,
	    m->source_count != NULL ? m->source_count(m->arg, spec) : NAN,
	    "the number of PMUs that count ", spec);
}

static int compile_node(struct metric_source *s, uint32_t index);

static int
compile_operation(struct metric_source *s, const struct formula_node *node)
{
	const struct metric *const m = s->compiler->metric;
	struct formula_node made = { .op = node->op };
	const size_t count = node->op == FORMULA_IF ? 3 : 2;
	bool constant = true;

	for (size_t i = 0; i < count; i++) {
		const int operand = compile_node(s, node->operands[i]);

		if (operand < 0)
			return -1;
		made.operands[i] = (uint32_t)operand;
		constant &= m->nodes[operand].op == FORMULA_NUMBER;
		if (node->op != FORMULA_IF || !constant)
			continue;
		/* The events of the side that is not taken are not wanted. */
		if (isnan(m->nodes[operand].number))
			return operand;
		return compile_node(
		    s, node->operands[m->nodes[operand].number != 0 ? 1 : 2]);
	}
	if (!constant)
		return add_node(s->compiler, made);
	return add_number(s->compiler,
	    formula_apply(node->op, m->nodes[made.operands[0]].number,
		m->nodes[made.operands[1]].number));
}

static int
compile_node(struct metric_source *s, uint32_t index)
{
	const struct formula_node *const node = &s->formula.nodes[index];
	struct metric_compiler *const c = s->compiler;
	int made;

	if (node->op == FORMULA_NUMBER)
		return add_number(c, node->number);
	if (node->op == FORMULA_NAME)
		return compile_name(s, node);
	if (node->op == FORMULA_LITERAL)
		return compile_literal(s, node);
	if (node->op < FORMULA_OR)
		return compile_question(c, node);
	if (c->depth == DEPTH_MAX)
		return failure_set(FAILURE_USAGE,
		    "with the metrics that it names, it chains more than %d operations",
		    DEPTH_MAX);
	c->depth++;
	made = compile_operation(s, node);
	c->depth--;
	return made;
}

static int
compile_text(
    struct metric_compiler *c, const struct metric_row *row, const char *text)
{
	struct metric_source s = { c, row, text,
		.is_threshold = text != row->formula };
	struct failure cause;
	int root = -1;

	if (row->missing != NULL)
		return set_missing(c, row->missing);
	if (formula_parse(&s.formula, text,
		row->origin == METRIC_USER ? is_known : NULL, &s) == 0)
		root = compile_node(&s, (uint32_t)s.formula.count - 1);
	formula_free(&s.formula);
	if (root >= 0 || c->blamed || failure_kind() != FAILURE_USAGE)
		return root;
	c->blamed = true;
	cause = *failure_last();
	return failure_set(FAILURE_USAGE, "bad %s for %s, %s",
	    s.is_threshold ? "threshold" : "formula", row->name, cause.text);
}

int
metric_compile(struct metric *metric, const struct metric_table *table,
    const struct metric_row *row, const char *text,
    const struct metric_machine *machine)
{
	struct metric_compiler c = { metric, table, machine,
		.node_of_row = calloc(table->count, sizeof(int)) };
	int root;

	*metric = (struct metric) { 0 };
	if (c.node_of_row == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < table->count; i++)
		c.node_of_row[i] =
		    &table->rows[i] == row && text == row->formula ? UNDER_WAY :
								     NOT_BEGUN;
	root = compile_text(&c, row, text);
	free(c.node_of_row);
	metric->root = (size_t)(root < 0 ? 0 : root);
	return root < 0 ? -1 : 0;
}

void
metric_free(struct metric *metric)
{
	free(metric->nodes);
	free(metric->inputs);
	pmci_arena_free(&metric->strings);
	*metric = (struct metric) { 0 };
}
