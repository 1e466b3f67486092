#include "analysis/metric/topdown.h"

#include <stdio.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

enum { TEXT_MAX = 512 };

/* The tree, which is alike on every core that has a formula for the node. */
static const struct topdown_node {
	const char *name, *parent, *threshold, *description;
} nodes[] = {
	{ "retiring", NULL, "retiring > 0.7", "Slots that did useful work" },
	{ "light_operations", "retiring", "light_operations > 0.6",
	    "Instructions of one micro-operation" },
	{ "heavy_operations", "retiring", "heavy_operations > 0.1",
	    "Instructions of several, or of microcode" },
	{ "bad_speculation", NULL, "bad_speculation > 0.15",
	    "Slots whose work was thrown away" },
	{ "branch_mispredicts", "bad_speculation",
	    "branch_mispredicts > 0.1 & bad_speculation > 0.15",
	    "Work after a mispredicted branch" },
	{ "machine_clears", "bad_speculation",
	    "machine_clears > 0.1 & bad_speculation > 0.15",
	    "Work lost to other restarts of the pipeline" },
	{ "frontend_bound", NULL, "frontend_bound > 0.15",
	    "Slots for which no instruction had been decoded" },
	{ "fetch_latency", "frontend_bound",
	    "fetch_latency > 0.1 & frontend_bound > 0.15",
	    "Cycles in which the frontend gave nothing" },
	{ "fetch_bandwidth", "frontend_bound",
	    "fetch_bandwidth > 0.1 & frontend_bound > 0.15",
	    "Cycles in which it gave too little" },
	{ "backend_bound", NULL, "backend_bound > 0.2",
	    "Slots that the backend had no room for" },
	{ "memory_bound", "backend_bound",
	    "memory_bound > 0.1 & backend_bound > 0.2",
	    "Waiting for loads and stores" },
	{ "core_bound", "backend_bound",
	    "core_bound > 0.1 & backend_bound > 0.2",
	    "Waiting for execution units and dependencies" },
	{ "smt_contention", NULL, NULL,
	    "Slots that the core's other thread took" },
};

#define ON(method) (1U << TOPDOWN_##method)
#define SLOTS_COUNTER (ON(GOLDEN_COVE) | ON(ICE_LAKE))
#define BEFORE_GOLDEN_COVE (ON(ICE_LAKE) | ON(SKYLAKE))
#define INTEL_CORE (SLOTS_COUNTER | ON(SKYLAKE))
#define ATOM (ON(GRACEMONT) | ON(TREMONT))
#define ZEN (ON(ZEN4) | ON(ZEN5))
#define NEOVERSE (ON(NEOVERSE_V1) | ON(NEOVERSE_N2))

/*
 * $P is the PMU and $W the width. A name that is no node's is a helper. The
 * events to sample are specifiers.
 */
/* clang-format off */
static const struct topdown_formula {
	unsigned methods;
	const char *name, *formula, *sample;
} formulas[] = {
	{ SLOTS_COUNTER, "all_slots", "$P@slots@", NULL },
	{ ATOM, "all_slots", "$W * $P@cpu\\-cycles@", NULL },
	{ ON(SKYLAKE), "all_slots", "$W * cpu_clk_unhalted.thread", NULL },
	{ ZEN, "all_slots", "$W * ls_not_halted_cyc", NULL },
	{ NEOVERSE, "all_slots", "$W * cpu_cycles", NULL },

	{ SLOTS_COUNTER | ATOM, "retiring", "$P@topdown\\-retiring@ / all_slots", "instructions" },
	{ SLOTS_COUNTER | ATOM, "bad_speculation", "$P@topdown\\-bad\\-spec@ / all_slots", "branch-misses" },
	{ SLOTS_COUNTER, "frontend_bound", "$P@topdown\\-fe\\-bound@ / all_slots", "frontend_retired.latency_ge_4:pp" },
	{ SLOTS_COUNTER, "backend_bound", "$P@topdown\\-be\\-bound@ / all_slots", "topdown.backend_bound_slots" },
	{ ATOM, "frontend_bound", "$P@topdown\\-fe\\-bound@ / all_slots", "$P/topdown-fe-bound/" },
	{ ATOM, "backend_bound", "$P@topdown\\-be\\-bound@ / all_slots", "$P/topdown-be-bound/" },

	{ ON(GOLDEN_COVE), "heavy_operations", "$P@topdown\\-heavy\\-ops@ / all_slots", "uops_retired.heavy" },
	{ ON(GOLDEN_COVE), "branch_mispredicts", "$P@topdown\\-br\\-mispredict@ / all_slots", "branch-misses" },
	{ ON(GOLDEN_COVE), "fetch_latency", "$P@topdown\\-fetch\\-lat@ / all_slots", "frontend_retired.latency_ge_16:pp" },
	{ ON(GOLDEN_COVE), "memory_bound", "$P@topdown\\-mem\\-bound@ / all_slots", "mem_load_retired.l1_miss:pp" },

	{ ON(SKYLAKE), "issued_slots", "uops_issued.any + $W * int_misc.recovery_cycles", NULL },
	{ ON(SKYLAKE), "retiring", "uops_retired.retire_slots / all_slots", "instructions" },
	{ ON(SKYLAKE), "bad_speculation", "(issued_slots - uops_retired.retire_slots) / all_slots", "branch-misses" },
	{ ON(SKYLAKE), "frontend_bound", "idq_uops_not_delivered.core / all_slots", "frontend_retired.latency_ge_4:pp" },
	{ ON(SKYLAKE), "backend_bound", "1 - (issued_slots + idq_uops_not_delivered.core) / all_slots", "cycle_activity.stalls_total" },
	{ ON(SKYLAKE), "heavy_operations",
	    "(uops_retired.retire_slots + uops_retired.macro_fused - inst_retired.any) / all_slots", "idq.ms_uops" },

	{ BEFORE_GOLDEN_COVE, "branch_mispredicts",
	    "bad_speculation * d_ratio(br_misp_retired.all_branches, br_misp_retired.all_branches + machine_clears.count)",
	    "branch-misses" },
	{ BEFORE_GOLDEN_COVE, "fetch_latency",
	    "$W * idq_uops_not_delivered.cycles_0_uops_deliv.core / all_slots", "frontend_retired.latency_ge_16:pp" },
	{ BEFORE_GOLDEN_COVE, "memory_bound",
	    "backend_bound * d_ratio(cycle_activity.stalls_mem_any + exe_activity.bound_on_stores, "
	    "cycle_activity.stalls_total + exe_activity.bound_on_stores + exe_activity.1_ports_util + "
	    "retiring * exe_activity.2_ports_util)", "mem_load_retired.l1_miss:pp" },

	{ INTEL_CORE, "machine_clears", "bad_speculation - branch_mispredicts", "machine_clears.count" },
	{ INTEL_CORE, "fetch_bandwidth", "frontend_bound - fetch_latency", "frontend_retired.any_dsb_miss:pp" },

	{ ATOM, "heavy_operations", "uops_retired.ms / all_slots", "uops_retired.ms" },
	{ ATOM, "branch_mispredicts", "topdown_bad_speculation.mispredict / all_slots", "branch-misses" },
	{ ATOM, "machine_clears", "topdown_bad_speculation.machine_clears / all_slots", "topdown_bad_speculation.machine_clears" },
	{ ON(GRACEMONT), "fetch_latency", "topdown_fe_bound.frontend_latency / all_slots", "topdown_fe_bound.frontend_latency" },
	{ ON(GRACEMONT), "fetch_bandwidth", "topdown_fe_bound.frontend_bandwidth / all_slots", "topdown_fe_bound.frontend_bandwidth" },

	{ ZEN, "retiring", "ex_ret_ops / all_slots", "instructions" },
	{ ZEN, "bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / all_slots", "ex_ret_brn_misp" },
	{ ZEN, "frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / all_slots", "de_no_dispatch_per_slot.no_ops_from_frontend" },
	{ ZEN, "backend_bound", "de_no_dispatch_per_slot.backend_stalls / all_slots", "de_no_dispatch_per_slot.backend_stalls" },
	{ ZEN, "smt_contention", "de_no_dispatch_per_slot.smt_contention / all_slots", NULL },
	{ ZEN, "heavy_operations", "ex_ret_ucode_ops / all_slots", "ex_ret_ucode_ops" },
	{ ON(ZEN4), "restarts", "resyncs_or_nc_redirects", NULL },
	{ ON(ZEN5), "restarts", "bp_redirects.resync", NULL },
	{ ZEN, "branch_mispredicts", "bad_speculation * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + restarts)", "ex_ret_brn_misp" },
	{ ON(ZEN4), "machine_clears", "bad_speculation - branch_mispredicts", "resyncs_or_nc_redirects" },
	{ ON(ZEN5), "machine_clears", "bad_speculation - branch_mispredicts", "bp_redirects.resync" },
	{ ZEN, "fetch_latency", "$W * $P@de_no_dispatch_per_slot.no_ops_from_frontend\\,cmask\\=$W@ / all_slots",
	    "de_no_dispatch_per_slot.no_ops_from_frontend,cmask=$W" },
	{ ZEN, "fetch_bandwidth", "frontend_bound - fetch_latency", "de_no_dispatch_per_slot.no_ops_from_frontend" },
	{ ZEN, "memory_bound", "backend_bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)",
	    "ex_no_retire.load_not_complete" },

	/* Before r0p3, an N2 counts one stalled slot too many in each cycle. */
	{ NEOVERSE, "false_stalls", "cpu_cycles if strcmp_cpuid_str(0x410fd490) > strcmp_cpuid_str(0x410fd493) else 0", NULL },
	{ NEOVERSE, "issued", "1 - (stall_slot - false_stalls) / all_slots", NULL },
	/* A mispredicted branch costs four cycles, which are counted as stalls. */
	{ NEOVERSE, "refill", "br_mis_pred / cpu_cycles", NULL },
	{ NEOVERSE, "retiring", "issued * op_retired / op_spec", "instructions" },
	{ NEOVERSE, "bad_speculation", "issued * (1 - op_retired / op_spec) + 4 * refill", "br_mis_pred_retired" },
	{ ON(NEOVERSE_V1), "frontend_bound", "stall_slot_frontend / all_slots - 4 * refill", "stall_slot_frontend" },
	{ ON(NEOVERSE_V1), "backend_bound", "stall_slot_backend / all_slots", "stall_slot_backend" },
	{ ON(NEOVERSE_N2), "frontend_bound", "(stall_slot_frontend - false_stalls) / all_slots - refill", "stall_slot_frontend" },
	{ ON(NEOVERSE_N2), "backend_bound", "stall_slot_backend / all_slots - 3 * refill", "stall_slot_backend" },

	{ ON(GOLDEN_COVE) | ON(SKYLAKE) | ATOM | ZEN, "light_operations", "retiring - heavy_operations", "instructions" },
	{ INTEL_CORE | ZEN, "core_bound", "backend_bound - memory_bound", "cpu-cycles" },
};
/* clang-format on */

static int
is_named(void *name, const struct pmc_catalog_entry *entry)
{
	return strcmp(entry->name, name) == 0;
}

static bool
has_event(const char *pmu, const char *event)
{
	char name[64];

	(void)snprintf(name, sizeof(name), "%s/%s/", pmu, event);
	return pmc_catalog_list(PMC_CATALOG_SYSFS, is_named, name) > 0;
}

static struct topdown_core
core_of(const struct pmc_catalog_cpu *cpu)
{
	static const struct {
		const char *table;
		enum topdown_method method;
		unsigned width;
	} cores[] = {
		{ "amdzen4", TOPDOWN_ZEN4, 6 },
		{ "amdzen5", TOPDOWN_ZEN5, 8 },
		{ "elkhartlake", TOPDOWN_TREMONT, 4 },
		{ "snowridgex", TOPDOWN_TREMONT, 4 },
		{ "alderlaken", TOPDOWN_GRACEMONT, 5 },
		{ "sierraforest", TOPDOWN_GRACEMONT, 6 },
		{ "grandridge", TOPDOWN_GRACEMONT, 6 },
		{ "skylake", TOPDOWN_SKYLAKE, 4 },
		{ "skylakex", TOPDOWN_SKYLAKE, 4 },
		{ "cascadelakex", TOPDOWN_SKYLAKE, 4 },
		{ "neoverse-v1", TOPDOWN_NEOVERSE_V1, 8 },
		{ "neoverse-n2-v2", TOPDOWN_NEOVERSE_N2, 5 },
	};
	static const char *const pmus[] = { "cpu", "cpu_core" };
	struct topdown_core core = { .pmu = "cpu" };

	for (size_t i = 0; i < nitems(pmus); i++) {
		if (!has_event(pmus[i], "slots"))
			continue;
		/* Only Ice Lake's formulas use the width. */
		return (struct topdown_core) { has_event(pmus[i],
						   "topdown-mem-bound") ?
			    TOPDOWN_GOLDEN_COVE :
			    TOPDOWN_ICE_LAKE,
			pmus[i], 5,
			cpu->core_types > 1 ?
			    "the shares are of time on the performance cores" :
			    NULL };
	}
	for (size_t i = 0; i < nitems(cores); i++) {
		if (strcmp(cpu->table, cores[i].table) == 0) {
			core.method = cores[i].method;
			core.width = cores[i].width;
		}
	}
	/* V2 shares N2's events, and is wider. */
	if (core.method == TOPDOWN_NEOVERSE_N2 &&
	    (strtoull(cpu->cpuid, NULL, 16) & 0xfff0) == 0xd4f0)
		core.width = 8;
	if (core.method == TOPDOWN_SKYLAKE)
		core.notice =
		    "slots that the core's other thread took count as backend bound";
	return core;
}

int
topdown_refuse(const struct pmc_catalog_cpu *cpu, const char *option)
{
	return failure_set(FAILURE_UNSUPPORTED,
	    "this CPU (%s) shows no events for %s; they are on Intel "
	    "from Skylake and Tremont on and on AMD Zen 4 and 5, unless a "
	    "hypervisor hides them",
	    cpu->table[0] != '\0' ? cpu->table : cpu->cpuid, option);
}

int
topdown_find_core(struct topdown_core *core, const struct pmc_catalog_cpu *cpu,
    const char *option)
{
	*core = (struct topdown_core) { .method = TOPDOWN_NONE };
	if (cpu->core_types == 0)
		return failure_set(FAILURE_UNSUPPORTED,
		    "%s needs hardware counters, and this machine has no "
		    "PMU; %s shows what works here",
		    option, front_end->doctor);
	*core = core_of(cpu);
	return core->method != TOPDOWN_NONE ? 0 : topdown_refuse(cpu, option);
}

/* A kept copy of the text between `before' and `after', with $P and $W set. */
static const char *
filled_in(struct metric_table *table, const struct topdown_core *core,
    const char *before, const char *text, const char *after)
{
	char filled[TEXT_MAX];
	char *out = stpcpy(filled, before);

	for (; *text != '\0'; text++) {
		if (*text != '$')
			*out++ = *text;
		else if (*++text == 'P')
			out = stpcpy(out, core->pmu);
		else
			*out++ = (char)('0' + core->width);
	}
	out = stpcpy(out, after);
	return metric_table_keep(table, filled, (size_t)(out - filled));
}

static struct metric_row
row_of(const struct topdown_node *node)
{
	return (struct metric_row) { .name = node->name,
		.formula = "NaN",
		.groups = "topdown",
		.description = node->description,
		.scale = 100,
		.unit = "%",
		.threshold = node->threshold,
		.origin = METRIC_BUILT_IN,
		.rise_is_good = node == &nodes[0] || node == &nodes[1],
		.level = node->parent != NULL ? 2 : 1,
		.parent = node->parent };
}

static int
add_node(struct metric_table *table, const struct topdown_core *core,
    const struct topdown_node *node, const struct topdown_formula *f)
{
	struct metric_row row = row_of(node);

	/* A difference of two counts can fall just outside. */
	row.formula =
	    filled_in(table, core, "min(max(", f->formula, ", 0), 1)");
	if (row.formula == NULL ||
	    (f->sample != NULL &&
		(row.sample = filled_in(table, core, "", f->sample, "")) ==
		    NULL))
		return -1;
	return metric_table_add(table, &row);
}

static int
add_helper(struct metric_table *table, const struct topdown_core *core,
    const struct topdown_formula *f)
{
	const struct metric_row row = { .name = f->name,
		.formula = filled_in(table, core, "", f->formula, ""),
		.origin = METRIC_BUILT_IN,
		.helper = true };

	for (size_t i = 0; i < nitems(nodes); i++)
		if (strcmp(nodes[i].name, f->name) == 0)
			return 0;
	return row.formula != NULL ? metric_table_add(table, &row) : -1;
}

static int
add_missing(struct metric_table *table, const char *missing)
{
	if ((missing = metric_table_keep(table, missing, strlen(missing))) ==
	    NULL)
		return -1;
	for (size_t i = 0; i < nitems(nodes); i++) {
		struct metric_row row = row_of(&nodes[i]);

		row.missing = missing;
		if (row.level == 1 && row.threshold != NULL &&
		    metric_table_add(table, &row) < 0)
			return -1;
	}
	return 0;
}

int
topdown_add_rows(struct metric_table *table, const struct topdown_core *core,
    const char *missing)
{
	const struct topdown_formula *const end = formulas + nitems(formulas);
	const unsigned method = 1U << core->method;

	if (core->method == TOPDOWN_NONE)
		return add_missing(table, missing);
	for (size_t i = 0; i < nitems(nodes); i++)
		for (const struct topdown_formula *f = formulas; f < end; f++)
			if ((f->methods & method) != 0 &&
			    strcmp(f->name, nodes[i].name) == 0 &&
			    add_node(table, core, &nodes[i], f) < 0)
				return -1;
	for (const struct topdown_formula *f = formulas; f < end; f++)
		if ((f->methods & method) != 0 &&
		    add_helper(table, core, f) < 0)
			return -1;
	return 0;
}
