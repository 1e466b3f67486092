/* Prints the table of metrics, for people or as JSON. */
#include <string.h>

#include "analysis/metric/host.h"
#include "analysis/util/json.h"
#include "common/catalog/list_metrics.h"
#include "common/output/fields.h"
#include "common/output/grid.h"

struct listed_metric {
	const struct metric_row *row;
	struct metric metric;
};

static void
put_metric(struct fields *fields, const void *listed_metric)
{
	const struct listed_metric *const m = listed_metric;
	const struct metric_row *const row = m->row;

	field_text(fields, "type", "metric");
	field_text(fields, "name", row->name);
	field_text(fields, "kind", "metric");
	field_text(fields, "description",
	    row->description != NULL ? row->description : "");
	field_text(fields, "groups", row->groups);
	field_text(
	    fields, "formula", row->missing == NULL ? row->formula : NULL);
	field_text(fields, "unit", row->unit);
	field_text(fields, "pmu", row->pmu);
	field_flag(
	    fields, "imported", FIELD_SET, row->origin == METRIC_IMPORTED);
	field_text(fields, "reason", m->metric.missing);
	json_open(json_key(fields->json, "inputs"), '[');
	for (size_t i = 0; i < m->metric.ninputs; i++)
		json_text(fields->json, m->metric.inputs[i].spec);
	json_close(fields->json, ']');
}

static void
add_row(struct grid *grid, const struct listed_metric *m)
{
	const struct metric_row *const row = m->row;

	grid_add(grid, GRID_LEFT, "%s%s%s%s", row->name,
	    row->pmu != NULL ? " [" : "", row->pmu != NULL ? row->pmu : "",
	    row->pmu != NULL ? "]" : "");
	if (row->origin == METRIC_BUILT_IN)
		grid_add(grid, GRID_LEFT, "%s", row->groups);
	else if (row->groups != NULL)
		grid_add(grid, GRID_LESSER_NAME, "%s", row->groups);
	else
		grid_skip(grid);
	grid_add(grid, GRID_FREE, "%s%s",
	    m->metric.missing != NULL ? "(not here) " : "",
	    row->description != NULL ? row->description : "");
	grid_end_row(grid);
}

static bool
is_wanted(const struct metric_row *row, const struct metric_query *query)
{
	return !row->helper &&
	    (query->text == NULL ||
		strcasestr(row->name, query->text) != NULL ||
		metric_row_in_group(row, query->text));
}

static int
print_origin(FILE *out, struct metric_host *host, enum metric_origin origin,
    const struct metric_query *query, size_t *shown)
{
	struct fields fields = { .out = out };
	struct grid grid = { 0 };
	const size_t before = *shown;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < host->table.count; i++) {
		struct listed_metric m = { .row = &host->table.rows[i] };

		if (m.row->origin != origin || !is_wanted(m.row, query))
			continue;
		rc = metric_host_compile(host, m.row, &m.metric);
		if (rc == 0 && (m.metric.missing == NULL || query->all)) {
			++*shown;
			if (query->json)
				fields_line(&fields, put_metric, &m);
			else
				add_row(&grid, &m);
		}
		metric_free(&m.metric);
	}
	if (!query->json && *shown > before)
		(void)fprintf(out, "%s%s, with their groups (for -M):\n",
		    before > 0 ? "\n" : "",
		    origin == METRIC_IMPORTED ? "Imported metrics" : "Metrics");
	return grid_print(&grid, out) < 0 ? -1 : rc;
}

int
list_metrics(FILE *out, const struct metric_query *query, size_t *shown)
{
	struct metric_host host;
	const bool failed = metric_host_open(&host, true, true) < 0 ||
	    print_origin(out, &host, METRIC_BUILT_IN, query, shown) < 0 ||
	    print_origin(out, &host, METRIC_IMPORTED, query, shown) < 0;

	metric_host_close(&host);
	return failed ? -1 : 0;
}
