/* The PMCs of pmc(3), and their groups. The owner's lock covers them. */
#ifndef PMCI_COMPAT_TYPES_H
#define PMCI_COMPAT_TYPES_H

#include <libpmc/handle.h>
#include <libpmc/sampler.h>
#include <stdbool.h>

#include "pmc/target/target.h"

/* What a pmc_id_t stands for. */
struct pmci_pmc {
	pmc_id_t id;
	enum pmc_mode mode;
	uint32_t flags; /* PMC_F_*, as allocated */
	int cpu;        /* PMC_CPU_ANY in process modes */
	uint32_t pmc_class, code, caps;
	unsigned fixed; /* the bit of a fixed counter that could take it */
	bool limited;   /* the kernel has only so many of its kind */
	bool has_row;   /* it is counted against its class's rows */
	uint64_t count;
	bool load_count; /* SC: the next start makes `count' the value */
	uint64_t offset; /* the value, less the backend's count */
	uint64_t samples;
	struct pmci_pmc_group *group; /* NULL for a member of no group */
	uint32_t index;               /* in the group */
	char spec[];
};

/* What starts and stops as a whole. An ordinary PMC is a group of one. */
struct pmci_pmc_group {
	struct pmci_pmc_group *next, **link;
	uint32_t group_id; /* 0 for an ordinary PMC */
	bool has_leader;   /* which is members[0] */
	bool committed;    /* always true for an ordinary PMC */
	bool inherited;    /* it is our parent's, and may only be read */
	bool was_attached, was_started, running;

	/* The backend: one of the two, or neither before the first attach. */
	struct pmc_counters *counters;
	struct pmc_sampler *sampler;
	bool stale; /* the sampler must be made anew at the next start */
	bool needs_declaring; /* its EVENT records went to an earlier log */
	uint64_t source; /* names the sampler to the log; 0 if not yet logged */
	uint64_t enabled_before, running_before; /* under earlier backends */
	uint64_t wall_before, started_at;

	struct pmci_target *targets;
	size_t ntargets, targets_capacity;
	pid_t thread; /* the target, with PMC_F_THREAD */

	uint32_t nmembers;
	struct pmci_pmc *members[PMC_GROUP_MAX_MEMBERS];
};

static inline bool
group_is_system(const struct pmci_pmc_group *group)
{
	return PMC_IS_SYSTEM_MODE(group->members[0]->mode);
}

/* An ordinary system-wide TSC always runs, and cannot be written. */
static inline bool
pmc_is_free_running(const struct pmci_pmc *pmc)
{
	return pmc->pmc_class == PMC_CLASS_TSC && pmc->mode == PMC_MODE_SC;
}

#endif
