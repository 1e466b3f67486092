#include "analysis/metric/built_in.h"

#include <strings.h>

#include "base/macros.h"

#define PERCENT .scale = 100, .unit = "%"
#define PER_KILO_INSTRUCTION .scale = 1000, .unit = "per 1000 instructions"
#define WATTS .scale = 1e-6, .unit = "W"

/* clang-format off */
static const struct metric_row rows[] = {
	{ "ipc", "instructions / cpu\\-cycles", "ipc",
	    "Instructions for each core cycle", .unit = "instructions per cycle",
	    .rise_is_good = true },
	{ "cpi", "cpu\\-cycles / instructions", "ipc",
	    "Core cycles for each instruction", .unit = "cycles per instruction" },

	{ "branch_miss_ratio", "branch\\-misses / branches", "branches",
	    "The share of branches that were mispredicted",
	    .scale = 100, .unit = "% of branches" },
	{ "branch_mpki", "branch\\-misses / instructions", "branches",
	    "How often a branch was mispredicted", PER_KILO_INSTRUCTION },

	{ "cache_miss_ratio", "cache\\-misses / cache\\-references", "cache",
	    "The share of misses in the cache that Linux picks, usually the last level",
	    .scale = 100, .unit = "% of cache references" },
	{ "cache_mpki", "cache\\-misses / instructions", "cache",
	    "How often that cache missed", PER_KILO_INSTRUCTION },
	{ "l1d_miss_ratio", "L1\\-dcache\\-load\\-misses / L1\\-dcache\\-loads", "cache",
	    "The share of loads that missed the first-level cache",
	    .scale = 100, .unit = "% of L1 loads" },
	{ "llc_miss_ratio", "LLC\\-load\\-misses / LLC\\-loads", "cache",
	    "The share of loads from the last-level cache that missed it",
	    .scale = 100, .unit = "% of last-level loads" },

	{ "dtlb_miss_ratio", "dTLB\\-load\\-misses / dTLB\\-loads", "tlb",
	    "The share of lookups for loads that missed the data TLB",
	    .scale = 100, .unit = "% of dTLB loads" },
	{ "dtlb_mpki", "dTLB\\-load\\-misses / instructions", "tlb",
	    "How often a load missed the data TLB", PER_KILO_INSTRUCTION },
	{ "itlb_mpki", "iTLB\\-load\\-misses / instructions", "tlb",
	    "How often a fetch missed the instruction TLB", PER_KILO_INSTRUCTION },

	{ "package_power", "rapl\\-energy\\-pkg / duration_time", "energy",
	    "Mean power of the packages", WATTS },
	{ "core_power", "rapl\\-energy\\-cores / duration_time", "energy",
	    "Mean power of the cores", WATTS },
	{ "dram_power", "rapl\\-energy\\-dram / duration_time", "energy",
	    "Mean power of the memory", WATTS },

	{ "cpus_utilized", "task\\-clock / 1e9 / duration_time", "os",
	    "CPU time over elapsed time", .unit = "CPUs" },
	{ "faults_per_ms", "page\\-faults / task\\-clock * 1e6", "os",
	    "Page faults for each millisecond of CPU time", .unit = "per CPU ms" },
	{ "switches_per_ms", "context\\-switches / task\\-clock * 1e6", "os",
	    "Context switches for each millisecond of CPU time", .unit = "per CPU ms" },
	{ "major_fault_ratio", "major\\-faults / page\\-faults", "os",
	    "The share of page faults that waited for a disk", PERCENT },
};
/* clang-format on */

/* Names of one event, each followed by a blank. */
static const char *const synonyms[] = {
	"instructions inst_retired.any inst_retired.any_p ex_ret_instr inst_retired ",
	"cycles cpu-cycles unhalted-cycles cpu_cycles ls_not_halted_cyc cpu_clk_unhalted.thread cpu_clk_unhalted.thread_p ",
	"branch-misses branch-mispredicts ",
	"branches branch-instructions ",
	"page-faults faults ",
	"context-switches cs ",
};

int
metric_add_built_in(struct metric_table *table)
{
	for (size_t i = 0; i < nitems(rows); i++) {
		struct metric_row row = rows[i];

		row.origin = METRIC_BUILT_IN;
		if (metric_table_add(table, &row) < 0)
			return -1;
	}
	return 0;
}

const struct metric_row *
metric_built_in(const char *name)
{
	for (size_t i = 0; i < nitems(rows); i++)
		if (strcmp(rows[i].name, name) == 0)
			return &rows[i];
	return NULL;
}

static bool
is_among(const char *names, const char *name, size_t length)
{
	for (; *names != '\0'; names += strcspn(names, " ") + 1)
		if (strncasecmp(names, name, length) == 0 &&
		    names[length] == ' ')
			return true;
	return false;
}

bool
metric_event_is(const char *spec, const char *input)
{
	const size_t length = strcspn(spec, ":,");

	if (strcasecmp(spec, input) == 0)
		return true;
	/* A qualifier such as cmask makes it another event; a scope does not.
	 */
	if (strchr(spec, '=') != NULL ||
	    (spec[length] == ':' &&
		spec[length + strspn(spec + length, ":ukhpPGHSDIWeb")] !=
		    '\0' &&
		strchr(spec + length, ',') == NULL))
		return false;
	if (length == strlen(input) && strncasecmp(spec, input, length) == 0)
		return true;
	for (size_t i = 0; i < nitems(synonyms); i++)
		if (is_among(synonyms[i], input, strlen(input)))
			return is_among(synonyms[i], spec, length);
	return false;
}
