#include "common/catalog/topdown.h"

#include <stdio.h>
#include <string.h>

#include "analysis/metric/evaluate.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

/* The events end with NULL. */
static void
add_group(struct topdown *plan, const char *pmu, const char *const *events)
{
	for (size_t i = 0; events[i] != NULL; i++) {
		struct topdown_input *input = &plan->inputs[plan->count++];

		if (pmu != NULL)
			(void)snprintf(input->spec, sizeof(input->spec),
			    "%s/%s/", pmu, events[i]);
		else
			(void)snprintf(
			    input->spec, sizeof(input->spec), "%s", events[i]);
		input->flags = i > 0 ? PMC_EVENT_MEMBER :
				       PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT;
	}
}

#define EVENTS(...) ((const char *const[]) { __VA_ARGS__, NULL })
#define WORK "topdown-retiring", "topdown-bad-spec"
#define STALLS "topdown-fe-bound", "topdown-be-bound"
#define CLOCK "cpu_clk_unhalted.thread"
#define ISSUED "uops_issued.any", "int_misc.recovery_cycles"

/* Where there are two groups, each has all the inputs of two shares. */
static void
add_groups(struct topdown *plan, bool one_group)
{
	const char *const pmu = plan->core.pmu;

	switch (plan->core.method) {
	case TOPDOWN_ZEN4:
	case TOPDOWN_ZEN5:
		add_group(plan, NULL,
		    EVENTS("ls_not_halted_cyc", "ex_ret_ops",
			"de_src_op_disp.all",
			"de_no_dispatch_per_slot.no_ops_from_frontend",
			"de_no_dispatch_per_slot.backend_stalls"));
		plan->notice =
		    "slots that the core's other thread took are in no share";
		break;
	case TOPDOWN_GRACEMONT:
	case TOPDOWN_TREMONT:
		add_group(plan, pmu,
		    one_group ? EVENTS("cpu-cycles", WORK, STALLS) :
				EVENTS("cpu-cycles", WORK));
		if (!one_group)
			add_group(plan, pmu, EVENTS("cpu-cycles", STALLS));
		break;
	case TOPDOWN_SKYLAKE:
		if (!one_group)
			add_group(plan, NULL,
			    EVENTS(CLOCK, "uops_retired.retire_slots", ISSUED));
		add_group(plan, NULL,
		    one_group ?
			EVENTS(CLOCK, "uops_retired.retire_slots", ISSUED,
			    "idq_uops_not_delivered.core") :
			EVENTS(CLOCK, ISSUED, "idq_uops_not_delivered.core"));
		break;
	default:
		add_group(plan, pmu, EVENTS("slots", WORK, STALLS));
	}
}

int
topdown_plan(struct topdown *plan)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	*plan = (struct topdown) { 0 };
	if (pmc_catalog_cpu(&cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (topdown_find_core(&plan->core, &cpu, front_end->topdown) < 0)
		return -1;
	if (plan->core.method >= TOPDOWN_NEOVERSE_V1)
		return topdown_refuse(&cpu, front_end->topdown);
	plan->notice = plan->core.notice;
	/*
	 * With four general counters, a group of five needs the fixed counter
	 * for cycles, which the watchdog may hold.
	 */
	add_groups(plan, cpu.watchdog == 0 || cpu.general > 4);
	return 0;
}

/* A group's raw counts cover the same time slices. False if one is not in it.
 */
static bool
take_inputs(const struct topdown *plan, size_t leader,
    const struct pmc_reading *readings, const struct metric *metric,
    struct metric_value *values)
{
	for (size_t n = 0; n < metric->ninputs; n++) {
		size_t i = leader;

		while (
		    strcmp(plan->inputs[i].spec, metric->inputs[n].spec) != 0)
			if (++i == plan->count ||
			    (plan->inputs[i].flags & PMC_EVENT_MEMBER) == 0)
				return false;
		values[n] =
		    (struct metric_value) { .value = (double)readings[i].raw };
	}
	return true;
}

static bool
compute_share(const struct topdown *plan, const struct pmc_reading *readings,
    const struct metric_table *table, const char *name, double *share)
{
	const struct metric_row *row = metric_table_find(table, name, NULL);
	struct metric_value values[TOPDOWN_INPUTS_MAX],
	    result = { .status = METRIC_NOT_COUNTED };
	struct metric metric;

	if (metric_compile(&metric, table, row, row->formula,
		&(struct metric_machine) { 0 }) == 0)
		for (size_t i = 0; i < plan->count; i++)
			if ((plan->inputs[i].flags & PMC_EVENT_MEMBER) == 0 &&
			    !metric_has_value(&result) &&
			    take_inputs(plan, i, readings, &metric, values))
				(void)metric_evaluate(
				    &metric, values, NULL, NULL, &result);
	metric_free(&metric);
	*share = result.value;
	return metric_has_value(&result);
}

bool
topdown_compute(const struct topdown *plan, const struct pmc_reading *readings,
    double shares[TOPDOWN_SHARES])
{
	static const char *const rows[TOPDOWN_SHARES] = { "retiring",
		"bad_speculation", "frontend_bound", "backend_bound" };
	struct metric_table table = { 0 };
	bool known = topdown_add_rows(&table, &plan->core, NULL) == 0;

	for (size_t i = 0; i < plan->count; i++)
		known &= readings[i].status <= PMC_STATUS_SCALED;
	for (size_t s = 0; known && s < TOPDOWN_SHARES; s++)
		known =
		    compute_share(plan, readings, &table, rows[s], &shares[s]);
	metric_table_free(&table);
	return known;
}

const char *
topdown_name(enum topdown_share share)
{
	static const char *const names[TOPDOWN_SHARES] = { "retiring",
		"bad speculation", "frontend bound", "backend bound" };

	return names[share];
}
