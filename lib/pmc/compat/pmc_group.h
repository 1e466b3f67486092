/*
 * A group is what starts and stops as a whole: an ordinary PMC, or a group.
 * Everything here needs the owner's lock.
 */
#ifndef PMCI_COMPAT_PMC_GROUP_H
#define PMCI_COMPAT_PMC_GROUP_H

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

struct pmci_attached_process {
	pid_t pid;
	uint64_t born; /* tells it from a later process with its pid */
};

struct pmci_pmc_group {
	struct pmci_pmc_group *next, **link;
	uint32_t group_id; /* 0 for an ordinary PMC */
	bool has_leader;   /* which is members[0] */
	bool committed;    /* an ordinary PMC is from the first */
	bool inherited;    /* it is our parent's, and may only be read */
	bool was_attached, was_started, running;

	/* The backend: one of the two, or neither before the first attach. */
	struct pmc_counters *counters;
	struct pmc_sampler *sampler;
	bool stale; /* the sampler must be made anew at the next start */
	bool needs_declaring; /* it has declared itself, but not to this log */
	uint64_t source; /* names the sampler to the log; 0 if not yet logged */
	uint64_t enabled_before, running_before; /* under earlier backends */
	uint64_t wall_before, started_at;

	struct pmci_attached_process *targets;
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

struct pmci_pmc_group *pmci_pmc_group_create(void);
/* The newest first. */
struct pmci_pmc_group *pmci_pmc_groups(void);
/* Frees its members too. */
void pmci_pmc_group_release(struct pmci_pmc_group *group);
/* Frees a PMC that no group holds. */
void pmci_pmc_free(struct pmci_pmc *pmc);

bool pmci_pmc_group_needs_log(const struct pmci_pmc_group *group);
int pmci_pmc_group_start(struct pmci_pmc_group *group);
int pmci_pmc_group_stop(struct pmci_pmc_group *group);

#endif
