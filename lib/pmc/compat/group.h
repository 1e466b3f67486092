/*
 * A unit is what starts and stops as a whole: an ordinary PMC, or a group.
 * Everything here needs the owner's lock.
 */
#ifndef PMCI_COMPAT_GROUP_H
#define PMCI_COMPAT_GROUP_H

#include <libpmc/handle.h>
#include <libpmc/sampler.h>
#include <stdbool.h>

/* What a pmc_id_t stands for. */
struct pmci_pmc {
	pmc_id_t id;
	enum pmc_mode mode;
	uint32_t flags; /* PMC_F_*, as allocated */
	int cpu;        /* PMC_CPU_ANY in process modes */
	uint32_t pmc_class, code, caps;
	unsigned fixed; /* the bit of a fixed counter that could take it */
	bool scarce;    /* the kernel has only so many of its kind */
	bool has_row;   /* it is counted against its class's rows */
	uint64_t count;
	bool load_count; /* SC: the next start makes `count' the value */
	uint64_t offset; /* the value, less the engine's count */
	uint64_t samples;
	struct pmci_unit *unit; /* NULL for a member of no group */
	uint32_t index;         /* in the unit */
	char spec[];
};

struct pmci_unit_target {
	pid_t pid;
	uint64_t born; /* tells it from a later process with its pid */
};

struct pmci_unit {
	struct pmci_unit *next, **link;
	uint32_t group_id; /* 0 for an ordinary PMC */
	bool has_leader;   /* which is members[0] */
	bool committed;    /* an ordinary PMC is from the first */
	bool inherited;    /* it is our parent's, and may only be read */
	bool was_attached, was_started, running;

	/* The engine: one of the two, or neither before the first attach. */
	struct pmc_counters *counters;
	struct pmc_sampler *sampler;
	bool stale;      /* the sampler must be made anew at the next start */
	bool unheard;    /* it has declared itself, but not to this log */
	uint64_t source; /* names the sampler to the log; 0 if not yet logged */
	uint64_t enabled_before, running_before; /* under earlier engines */
	uint64_t wall_before, started_at;

	struct pmci_unit_target *targets;
	size_t ntargets, targets_capacity;
	pid_t thread; /* the target, with PMC_F_THREAD */

	uint32_t nmembers;
	struct pmci_pmc *members[PMC_GROUP_MAX_MEMBERS];
};

static inline bool
unit_is_system(const struct pmci_unit *unit)
{
	return PMC_IS_SYSTEM_MODE(unit->members[0]->mode);
}

/* An ordinary system-wide TSC always runs, and cannot be written. */
static inline bool
pmc_is_free_running(const struct pmci_pmc *pmc)
{
	return pmc->pmc_class == PMC_CLASS_TSC && pmc->mode == PMC_MODE_SC;
}

struct pmci_unit *pmci_unit_create(void);
/* The newest first. */
struct pmci_unit *pmci_units(void);
/* Frees its members too. */
void pmci_unit_release(struct pmci_unit *unit);
/* Frees a PMC that no unit holds. */
void pmci_pmc_free(struct pmci_pmc *pmc);

bool pmci_unit_needs_log(const struct pmci_unit *unit);
int pmci_unit_start(struct pmci_unit *unit);
int pmci_unit_stop(struct pmci_unit *unit);

#endif
