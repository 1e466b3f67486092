#include "common/request/metric_plan.h"

#include <stdio.h>

#include "analysis/util/failure.h"
#include "common/request/metric_groups.h"

static const char *
joined(struct metric_table *table, const char *a, const char *between,
    const char *b, const char *end)
{
	char text[METRIC_NAME_MAX + FORMULA_LENGTH_MAX + 8];

	(void)snprintf(text, sizeof(text), "%s%s%s%s", a, between, b, end);
	return metric_table_keep(table, text, strlen(text));
}

static int
compile(struct metric_host *host, struct planned_metric *m)
{
	const struct metric_row *const row = m->row;

	if (metric_host_compile(host, row, &m->value.metric) < 0)
		return -1;
	m->label = row->pmu != NULL ?
	    joined(&host->table, row->name, " [", row->pmu, "]") :
	    row->name;
	m->spec = row->origin == METRIC_USER ?
	    joined(&host->table, row->name, "=", row->formula, "") :
	    m->label;
	if (m->label == NULL || m->spec == NULL)
		return -1;
	if (row->threshold == NULL || m->value.metric.missing != NULL ||
	    metric_compile(&m->threshold.metric, &host->table, row,
		row->threshold, &host->machine) == 0)
		return 0;
	metric_free(&m->threshold.metric);
	if (failure_kind() != FAILURE_USAGE)
		return -1;
	warning("%s", failure_text());
	return 0;
}

static bool
in_one_tree(const struct metric_row *a, const struct metric_row *b)
{
	return a->origin == b->origin &&
	    strcmp(a->pmu != NULL ? a->pmu : "",
		b->pmu != NULL ? b->pmu : "") == 0;
}

static bool
has_all_roots(const struct metric_plan *plan, const struct metric_row *root)
{
	const struct metric_table *const table = &plan->host.table;
	size_t lacking = 0;

	for (size_t i = 0; i < table->count; i++)
		lacking += table->rows[i].level == 1 &&
		    in_one_tree(&table->rows[i], root);
	for (size_t i = 0; i < plan->count; i++)
		lacking -= plan->items[i].row->level == 1 &&
		    in_one_tree(plan->items[i].row, root);
	return lacking == 0;
}

static const char *
choose_sample(struct metric_host *host, const struct planned_metric *m)
{
	const char *const own = m->row->sample;
	const struct metric_row *built_in;

	if (own != NULL && metric_host_lacks(host, own) == NULL)
		return own;
	/* A vendor's node may have the name of a built-in one, which knows. */
	built_in = metric_table_find(&host->table,
	    m->row->name + (strncmp(m->row->name, "tma_", 4) == 0 ? 4 : 0),
	    NULL);
	if (built_in != NULL && built_in->sample != NULL &&
	    (m->row->pmu == NULL ||
		strcmp(m->row->pmu, host->topdown.pmu) == 0) &&
	    metric_host_lacks(host, built_in->sample) == NULL)
		return built_in->sample;
	return m->parent != NULL ? m->parent->sample : NULL;
}

/* A node is in the tree if it follows its parent, or its parent's subtree. */
static void
link_tree(struct metric_plan *plan, struct planned_metric *m)
{
	const struct planned_metric *above = m > plan->items ? m - 1 : NULL;

	while (above != NULL && above->row->level >= m->row->level)
		above = above->parent;
	if (m->row->level == 1) {
		m->in_tree = has_all_roots(plan, m->row);
	} else if (above != NULL && above->in_tree && m->row->parent != NULL &&
	    in_one_tree(above->row, m->row) &&
	    strcmp(above->row->name, m->row->parent) == 0) {
		m->in_tree = true;
		m->parent = above;
	}
	if (m->in_tree && m->value.metric.missing == NULL)
		m->sample = choose_sample(&plan->host, m);
	if (m->row->level > 0 && m->row->origin == METRIC_BUILT_IN)
		plan->notice = plan->host.topdown.notice;
}

static int
choose(struct metric_plan *plan, const struct metric_wishes *wishes)
{
	struct metric_choice choice = { 0 };
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < wishes->count; i++)
		rc = metric_table_choose(
		    &plan->host.table, wishes->arguments[i], &choice);
	plan->items = calloc(choice.count + 1, sizeof(*plan->items));
	for (size_t i = 0; plan->items != NULL && i < choice.count; i++)
		plan->items[plan->count++].row =
		    &plan->host.table.rows[choice.rows[i]];
	free(choice.rows);
	return rc == 0 && plan->items == NULL ? failure_no_memory() : rc;
}

static int
fill(struct metric_plan *plan, const struct metric_wishes *wishes,
    struct event_list *events)
{
	const struct event_request *const model = wishes->model;

	if (metric_host_open(&plan->host, model->system, wishes->core_wide) <
		0 ||
	    choose(plan, wishes) < 0)
		return -1;
	/* A zeroed item follows the last. */
	for (struct planned_metric *m = plan->items; m->row != NULL; m++) {
		if (compile(&plan->host, m) < 0)
			return -1;
		link_tree(plan, m);
	}
	if (metric_groups_add(plan, wishes, events) < 0)
		return -1;
	for (size_t i = 0; i < plan->count; i++)
		if (metric_groups_bind(&plan->items[i].value, events) < 0 ||
		    metric_groups_bind(&plan->items[i].threshold, events) < 0)
			return -1;
	return 0;
}

struct metric_plan *
metric_plan_make(const struct metric_wishes *wishes, struct event_list *events)
{
	struct metric_plan *const plan = calloc(1, sizeof(*plan));

	if (plan == NULL)
		(void)failure_no_memory();
	else if (fill(plan, wishes, events) == 0)
		return plan;
	metric_plan_free(plan);
	return NULL;
}

void
metric_plan_free(struct metric_plan *plan)
{
	if (plan == NULL)
		return;
	for (size_t i = 0; i < plan->count; i++) {
		metric_free(&plan->items[i].value.metric);
		metric_free(&plan->items[i].threshold.metric);
		free(plan->items[i].value.events);
		free(plan->items[i].threshold.events);
	}
	free(plan->items);
	metric_host_close(&plan->host);
	free(plan);
}
