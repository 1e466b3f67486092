/* An argument of -M is refused with a cause, or gives values within bounds. */
#include <math.h>

#include "analysis/metric/built_in.h"
#include "analysis/metric/evaluate.h"
#include "analysis/util/failure.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool
is_event(void *arg, const char *spec)
{
	return strlen(spec) % 7 != 0;
}

static void
evaluate(const struct metric *metric)
{
	struct metric_value inputs[METRIC_INPUTS_MAX], v;

	for (size_t i = 0; i < metric->ninputs; i++) {
		const size_t n = strlen(metric->inputs[i].spec);
		const double x = (double)(metric->inputs[i].spec[0] % 8);

		inputs[i] = (struct metric_value) { (enum metric_status)(n % 6),
			x, x * 0.9, x + 1, "why", (unsigned)i % 3 };
	}
	if (metric_evaluate(metric, inputs, NULL, NULL, &v) < 0)
		return;
	if (metric_has_value(&v) ? !isfinite(v.value) : v.reason == NULL)
		abort();
	if (v.low > v.value || v.high < v.value)
		abort();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct metric_machine machine = { .is_event = is_event };
	char *text = strndup((const char *)data, size);
	struct metric_table table = { 0 };
	struct metric_choice choice = { 0 };

	if (metric_add_built_in(&table) < 0 ||
	    (metric_table_choose(&table, text, &choice) < 0 &&
		failure_kind() != FAILURE_USAGE))
		abort();
	for (size_t i = 0; i < choice.count; i++) {
		const struct metric_row *row = &table.rows[choice.rows[i]];
		struct metric metric;

		if (metric_compile(
			&metric, &table, row, row->formula, &machine) == 0)
			evaluate(&metric);
		else if (failure_kind() != FAILURE_USAGE)
			abort();
		metric_free(&metric);
	}
	free(choice.rows);
	metric_table_free(&table);
	free(text);
	return 0;
}
