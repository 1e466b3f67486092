#include "analysis/metric/host.h"

#include <libpmc/counters.h>
#include <pmc.h>
#include <stdio.h>

#include "analysis/metric/built_in.h"
#include "analysis/metric/imported.h"
#include "analysis/metric/topology.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/array.h"

struct event_trial {
	bool known;
	const char *reason; /* NULL if it can be counted */
};

static const struct event_trial out_of_memory = { true, "memory ran out" };

/* With no PMU, libpmc lets a clock stand in for instructions. */
static bool
stands_in(const struct pmc_counters *set, const char *spec)
{
	struct pmc_event_info info = { .size = sizeof(info) };

	return pmc_counters_info(set, 0, &info) == 0 &&
	    info.pmc_class == PMC_CLASS_SOFT &&
	    strcasestr(info.name, "CLOCK.") != NULL &&
	    strcasestr(spec, "CLOCK.") == NULL;
}

static struct event_trial
try_event(struct metric_host *host, const char *spec)
{
	const struct pmc_event_opts opts = { .size = sizeof(opts),
		.flags =
		    PMC_EVENT_MUX | (host->system ? PMC_EVENT_SYSTEM : 0) };
	struct pmc_counters *const set = pmc_counters_create(NULL);
	struct event_trial trial = { .known = true };
	char reason[PMCI_ERROR_TEXT_MAX] = "";

	if (set == NULL || pmc_counters_add(set, spec, &opts) < 0) {
		const struct pmc_error *const error = pmc_last_error();
		const bool remedy = error->remedy[0] != '\0' &&
		    error->cause != PMC_CAUSE_NO_PMU;

		trial.known = error->cause != PMC_CAUSE_UNKNOWN_EVENT;
		(void)snprintf(reason, sizeof(reason), "%s%s%s", error->message,
		    remedy ? "; " : "", remedy ? error->remedy : "");
	} else if (stands_in(set, spec)) {
		(void)snprintf(reason, sizeof(reason),
		    "%.200s needs hardware counters, and this machine has no PMU",
		    spec);
	}
	pmc_counters_release(set);
	if (reason[0] != '\0' &&
	    (trial.reason = pmci_arena_copy(
		 &host->reasons, reason, strlen(reason))) == NULL)
		return out_of_memory;
	return trial;
}

static struct event_trial
trial_of(struct metric_host *host, const char *spec)
{
	const size_t before = host->specs.count;
	uint32_t index;

	if (!ARRAY_RESERVE(host->trials, host->trials_capacity, before + 1) ||
	    (index = pmci_strings_index(&host->specs, spec)) == TABLE_NONE)
		return out_of_memory;
	if (index == before)
		host->trials[index] = try_event(host, spec);
	return host->trials[index];
}

const char *
metric_host_lacks(struct metric_host *host, const char *spec)
{
	return trial_of(host, spec).reason;
}

static bool
is_event(void *host, const char *spec)
{
	return trial_of(host, spec).known;
}

static bool
has_event(void *host, const char *spec)
{
	return metric_host_lacks(host, spec) == NULL;
}

static double
literal(void *metric_host, const char *name)
{
	const struct metric_host *const host = metric_host;

	return strcmp(name, "core_wide") == 0 ? host->core_wide :
						topology_literal(name);
}

static double
source_count(void *host, const char *spec)
{
	(void)host;
	return topology_source_count(spec);
}

int
metric_host_open(struct metric_host *host, bool system, bool core_wide)
{
	char path[PATH_MAX];

	*host =
	    (struct metric_host) { .machine = { host, host->cpu.cpuid, is_event,
				       has_event, literal, source_count },
		    .system = system,
		    .core_wide = core_wide,
		    .cpu.size = sizeof(host->cpu) };
	if (pmc_catalog_cpu(&host->cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (metric_add_built_in(&host->table) < 0)
		return -1;
	(void)topdown_find_core(&host->topdown, &host->cpu, "top-down");
	if (topdown_add_rows(&host->table, &host->topdown, failure_text()) < 0)
		return -1;
	if (!metric_import_path(path, &host->cpu))
		return 0;
	return metric_add_imported(&host->table, path,
	    (struct metric_constraints) { .watchdog = host->cpu.watchdog != 0,
		.smt = topology_literal("smt_on") != 0 });
}

static int
set_missing(struct metric *metric, const char *reason)
{
	metric->missing =
	    pmci_arena_copy(&metric->strings, reason, strlen(reason));
	return metric->missing != NULL ? 0 : failure_no_memory();
}

int
metric_host_compile(struct metric_host *host, const struct metric_row *row,
    struct metric *metric)
{
	if (metric_compile(
		metric, &host->table, row, row->formula, &host->machine) < 0)
		return row->origin == METRIC_IMPORTED &&
			failure_kind() == FAILURE_USAGE ?
		    set_missing(metric, failure_text()) :
		    -1;
	for (size_t i = 0; metric->missing == NULL && i < metric->ninputs;
	     i++) {
		const char *const reason =
		    metric->inputs[i].kind == METRIC_EVENT ?
		    metric_host_lacks(host, metric->inputs[i].spec) :
		    NULL;

		if (reason != NULL)
			return set_missing(metric, reason);
	}
	return 0;
}

void
metric_host_close(struct metric_host *host)
{
	metric_table_free(&host->table);
	pmci_strings_free(&host->specs);
	pmci_arena_free(&host->reasons);
	free(host->trials);
	*host = (struct metric_host) { 0 };
}
