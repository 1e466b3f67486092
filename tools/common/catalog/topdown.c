#include "common/catalog/topdown.h"

#include <libpmc/catalog.h>
#include <stdio.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

/* What an input adds to retiring, bad speculation, frontend and backend. */
struct topdown_weights {
	double of[TOPDOWN_SHARES];
};

static void
add_leader(struct topdown *plan, const char *pmu, const char *event)
{
	struct topdown_input *input = &plan->inputs[plan->count++];

	if (pmu != NULL)
		(void)snprintf(
		    input->spec, sizeof(input->spec), "%s/%s/", pmu, event);
	else
		(void)snprintf(input->spec, sizeof(input->spec), "%s", event);
	input->flags = PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT;
}

/* `width' is the number of slots in each unit of the leader. */
static void
add_member(struct topdown *plan, const char *pmu, const char *event,
    double width, struct topdown_weights weights)
{
	struct topdown_input *input = &plan->inputs[plan->count];

	add_leader(plan, pmu, event);
	input->flags = PMC_EVENT_MEMBER;
	for (size_t i = 0; i < TOPDOWN_SHARES; i++)
		input->weight[i] = weights.of[i] / width;
}

#define WEIGHTS(...) ((struct topdown_weights) { { __VA_ARGS__ } })

static void
plan_zen(struct topdown *plan, double width)
{
	add_leader(plan, NULL, "ls_not_halted_cyc");
	add_member(plan, NULL, "ex_ret_ops", width, WEIGHTS(1, -1, 0, 0));
	add_member(
	    plan, NULL, "de_src_op_disp.all", width, WEIGHTS(0, 1, 0, 0));
	add_member(plan, NULL, "de_no_dispatch_per_slot.no_ops_from_frontend",
	    width, WEIGHTS(0, 0, 1, 0));
	add_member(plan, NULL, "de_no_dispatch_per_slot.backend_stalls", width,
	    WEIGHTS(0, 0, 0, 1));
	plan->notice =
	    "slots that the core's other thread took are in no share";
}

/* Cores that count each share in slots. Linux gives the events one name. */
static void
plan_direct(struct topdown *plan, const char *pmu, const char *leader,
    double width, bool one_group)
{
	add_leader(plan, pmu, leader);
	add_member(plan, pmu, "topdown-retiring", width, WEIGHTS(1, 0, 0, 0));
	add_member(plan, pmu, "topdown-bad-spec", width, WEIGHTS(0, 1, 0, 0));
	if (!one_group)
		add_leader(plan, pmu, leader);
	add_member(plan, pmu, "topdown-fe-bound", width, WEIGHTS(0, 0, 1, 0));
	add_member(plan, pmu, "topdown-be-bound", width, WEIGHTS(0, 0, 0, 1));
}

/* Each of two groups has all the inputs of two shares. */
static void
plan_skylake(struct topdown *plan, bool one_group)
{
	const double back = one_group ? -1 : 0;

	add_leader(plan, NULL, "cpu_clk_unhalted.thread");
	add_member(
	    plan, NULL, "uops_retired.retire_slots", 4, WEIGHTS(1, -1, 0, 0));
	add_member(plan, NULL, "uops_issued.any", 4, WEIGHTS(0, 1, 0, back));
	add_member(
	    plan, NULL, "int_misc.recovery_cycles", 1, WEIGHTS(0, 1, 0, back));
	if (!one_group) {
		add_leader(plan, NULL, "cpu_clk_unhalted.thread");
		add_member(
		    plan, NULL, "uops_issued.any", 4, WEIGHTS(0, 0, 0, -1));
		add_member(plan, NULL, "int_misc.recovery_cycles", 1,
		    WEIGHTS(0, 0, 0, -1));
	}
	add_member(
	    plan, NULL, "idq_uops_not_delivered.core", 4, WEIGHTS(0, 0, 1, -1));
	plan->base[TOPDOWN_BACKEND] = 1;
	plan->notice = "slots that the core's other thread took count as "
		       "backend bound";
}

static int
is_named(void *name, const struct pmc_catalog_entry *entry)
{
	return strcmp(entry->name, name) == 0;
}

static bool
has_event(const char *name)
{
	return pmc_catalog_list(PMC_CATALOG_SYSFS, is_named, (void *)name) > 0;
}

static bool
plan_for_cpu(struct topdown *plan, const struct pmc_catalog_cpu *cpu)
{
	static const struct {
		const char *table;
		enum { ZEN, ATOM, SKYLAKE } method;
		double width;
	} cores[] = {
		{ "amdzen4", ZEN, 6 },
		{ "amdzen5", ZEN, 8 },
		{ "elkhartlake", ATOM, 4 },
		{ "snowridgex", ATOM, 4 },
		{ "alderlaken", ATOM, 5 },
		{ "sierraforest", ATOM, 6 },
		{ "grandridge", ATOM, 6 },
		{ "skylake", SKYLAKE, 4 },
		{ "skylakex", SKYLAKE, 4 },
		{ "cascadelakex", SKYLAKE, 4 },
	};
	/*
	 * With four general counters, a group of five needs the fixed counter
	 * for cycles, which the watchdog may hold.
	 */
	const bool one_group = cpu->watchdog == 0 || cpu->general > 4;

	if (has_event("cpu/slots/")) {
		plan_direct(plan, "cpu", "slots", 1, true);
	} else if (has_event("cpu_core/slots/")) {
		plan_direct(plan, "cpu_core", "slots", 1, true);
		if (cpu->core_types > 1)
			plan->notice =
			    "the shares are of time on the performance cores";
	}
	for (size_t i = 0; plan->count == 0 && i < nitems(cores); i++) {
		if (strcmp(cpu->table, cores[i].table) != 0)
			continue;
		if (cores[i].method == ZEN)
			plan_zen(plan, cores[i].width);
		else if (cores[i].method == ATOM)
			plan_direct(plan, "cpu", "cpu-cycles", cores[i].width,
			    one_group);
		else
			plan_skylake(plan, one_group);
	}
	return plan->count > 0;
}

int
topdown_plan(struct topdown *plan)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	*plan = (struct topdown) { 0 };
	if (pmc_catalog_cpu(&cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (cpu.core_types == 0)
		return failure_set(FAILURE_UNSUPPORTED,
		    "%s needs hardware counters, and this machine has no "
		    "PMU; %s shows what works here",
		    front_end->topdown, front_end->doctor);
	if (plan_for_cpu(plan, &cpu))
		return 0;
	return failure_set(FAILURE_UNSUPPORTED,
	    "this CPU (%s) shows no events for %s; they are on Intel "
	    "from Skylake and Tremont on and on AMD Zen 4 and 5, unless a "
	    "hypervisor hides them",
	    cpu.table[0] != '\0' ? cpu.table : cpu.cpuid, front_end->topdown);
}

bool
topdown_compute(const struct topdown *plan, const struct pmc_reading *readings,
    double shares[TOPDOWN_SHARES])
{
	double sums[TOPDOWN_SHARES], leader = 0;

	memcpy(sums, plan->base, sizeof(sums));
	for (size_t i = 0; i < plan->count; i++) {
		const struct topdown_input *input = &plan->inputs[i];

		if (readings[i].status > PMC_STATUS_SCALED)
			return false;
		/* A group's raw counts cover the same time slices. */
		if ((input->flags & PMC_EVENT_MEMBER) == 0)
			leader = (double)readings[i].raw;
		if (leader == 0)
			return false;
		for (size_t s = 0; s < TOPDOWN_SHARES; s++)
			sums[s] +=
			    input->weight[s] * (double)readings[i].raw / leader;
	}
	/* A difference of two counts can fall just outside. */
	for (size_t s = 0; s < TOPDOWN_SHARES; s++)
		shares[s] = sums[s] < 0 ? 0 : sums[s] > 1 ? 1 : sums[s];
	return true;
}

const char *
topdown_name(enum topdown_share share)
{
	static const char *const names[TOPDOWN_SHARES] = { "retiring",
		"bad speculation", "frontend bound", "backend bound" };

	return names[share];
}
