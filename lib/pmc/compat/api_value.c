/* Reading and writing the values of PMCs and groups. */
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/user_read.h"
#include "pmc/counter/counter.h"
#include "pmc/counter/estimate.h"

static int
null_result(void)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
}

static int
check_online(const struct pmci_pmc *pmc)
{
	return pmc->cpu == PMC_CPU_ANY ? 0 :
					 pmci_owner_check_cpu(pmc->cpu, true);
}

static int
unavailable(const struct pmci_pmc *pmc, const struct pmc_reading *reading)
{
	return pmci_fail(EIO, PMC_CAUSE_UNSUPPORTED, "%.200s has no count: %s",
	    pmc->spec, reading->reason);
}

/* A bare total has no room to say that it missed part of the time. */
static int
check_whole(const struct pmci_pmc *pmc, const struct pmc_reading *reading)
{
	if (reading->status == PMC_STATUS_UNAVAILABLE)
		return unavailable(pmc, reading);
	if (reading->status == PMC_STATUS_EXACT || reading->enabled_ns == 0 ||
	    (pmc->flags & PMC_F_GROUP_DEFER))
		return 0;
	(void)pmci_fail(EBUSY, PMC_CAUSE_NO_COUNTER,
	    "%.200s lost its counter, so its total is incomplete", pmc->spec);
	return pmci_remedy(
	    "stop the PMU's other users, or call pmc_read_estimate()");
}

static int
read_total(const struct pmci_pmc *pmc, pmc_value_t *value)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];

	if (pmc == NULL || check_online(pmc) < 0)
		return -1;
	if (value == NULL)
		return null_result();
	if (pmc->group == NULL) {
		*value = pmc->offset;
		return 0;
	}
	if (pmci_backend_read(pmc->group, readings) < 0 ||
	    check_whole(pmc, &readings[pmc->index]) < 0)
		return -1;
	*value = pmc->offset + readings[pmc->index].raw;
	return 0;
}

__attribute__((noinline)) static int
read_locked(pmc_id_t id, pmc_value_t *value)
{
	pmci_owner_enter();
	return pmci_owner_leave(read_total(pmci_owner_find(id), value));
}

PMCI_PMC_PAGE_CALLER int
pmc_read(pmc_id_t pmc, pmc_value_t *value)
{
	return pmci_pmc_page_read(pmc, value) ? 0 : read_locked(pmc, value);
}

static int
exchange(pmc_id_t id, pmc_value_t value, pmc_value_t *old)
{
	struct pmci_pmc *pmc = pmci_owner_find_own(id);

	if (pmc == NULL || check_online(pmc) < 0)
		return -1;
	if (pmc->group != NULL && pmc->group->running &&
	    !pmc_is_free_running(pmc))
		return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "a PMC must be stopped before it is written");
	if (old != NULL && read_total(pmc, old) < 0)
		return -1;
	if (pmc_is_free_running(pmc))
		return 0;
	pmc->load_count = false;
	return pmci_backend_write(pmc, value);
}

int
pmc_write(pmc_id_t pmc, pmc_value_t value)
{
	pmci_owner_enter();
	return pmci_owner_leave(exchange(pmc, value, NULL));
}

int
pmc_rw(pmc_id_t pmc, pmc_value_t newvalue, pmc_value_t *oldvalue)
{
	if (oldvalue == NULL)
		return null_result();
	pmci_owner_enter();
	return pmci_owner_leave(exchange(pmc, newvalue, oldvalue));
}

/* What was written, or counted by an earlier backend, shifts the estimate. */
static int
read_estimate(pmc_id_t id, struct pmc_reading *result)
{
	const struct pmci_pmc *pmc = pmci_owner_find(id);
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];
	struct pmci_pmc_group *group;

	if (pmc == NULL)
		return -1;
	if ((group = pmc->group) == NULL)
		return pmc_estimate(pmc->offset, 0, 0, result, sizeof(*result));
	if (pmci_backend_read(group, readings) < 0)
		return -1;
	*result = readings[pmc->index];
	if (result->status == PMC_STATUS_UNAVAILABLE ||
	    (pmc->offset == 0 && group->enabled_before == 0))
		return 0;
	/* The slices behind the bounds no longer add up to this total. */
	if (pmc_estimate(result->raw + pmc->offset,
		result->enabled_ns + group->enabled_before,
		result->running_ns + group->running_before, result,
		sizeof(*result)) < 0)
		return -1;
	result->flags |= readings[pmc->index].flags &
	    (PMC_READING_SPLIT | PMC_READING_BIASED);
	return 0;
}

int
pmc_read_estimate(
    pmc_id_t pmc, struct pmc_reading *reading, size_t reading_size)
{
	struct pmc_reading ours;

	if (pmci_reading_check(reading, reading_size) < 0)
		return -1;
	pmci_owner_enter();
	if (pmci_owner_leave(read_estimate(pmc, &ours)) < 0)
		return -1;
	pmci_reading_out(reading, reading_size, &ours);
	return 0;
}

/*
 * The parts of a split group ran for different times, yet one pair of times
 * must scale them all. Each count is cut to the shortest part's share.
 */
static void
scale_to_shortest(struct pmc_reading *readings, uint32_t n)
{
	const uint64_t enabled = readings[0].enabled_ns;
	uint64_t running = enabled;

	for (uint32_t i = 0; i < n; i++)
		running = readings[i].enabled_ns == 0 ?
		    0 :
		    min_u64(running,
			mul_div_u64(readings[i].running_ns, enabled,
			    readings[i].enabled_ns));
	for (uint32_t i = 0; i < n; i++)
		readings[i].raw = running == 0 ?
		    0 :
		    mul_div_u64(readings[i].value, running, enabled);
	readings[0].running_ns = running;
}

/* Afterwards, raw is each member's value and readings[0] has the times. */
static int
snapshot(struct pmci_pmc_group *group, struct pmc_reading *readings)
{
	if (pmci_backend_read(group, readings) < 0)
		return -1;
	if (readings[0].flags & PMC_READING_SPLIT)
		scale_to_shortest(readings, group->nmembers);
	for (uint32_t i = 0; i < group->nmembers; i++) {
		if (readings[i].status == PMC_STATUS_UNAVAILABLE)
			return unavailable(group->members[i], &readings[i]);
		readings[i].raw += group->members[i]->offset;
	}
	readings[0].enabled_ns += group->enabled_before;
	readings[0].running_ns += group->running_before;
	return 0;
}

static void
fill_times(const struct pmci_pmc_group *group, const struct pmc_reading *leader,
    struct pmc_group_times *times)
{
	const bool system = group_is_system(group);
	const uint64_t wall = group->wall_before +
	    (group->running ? monotonic_ns() - group->started_at : 0);

	*times = (struct pmc_group_times) {
		.pgt_enabled = leader->enabled_ns,
		.pgt_running = leader->running_ns,
		/* Exact for one thread; for more, an upper bound. */
		.pgt_enabled_wall =
		    system ? wall : min_u64(leader->enabled_ns, wall),
		.pgt_wall = wall,
		.pgt_flags = (system ? PMC_GROUP_F_TIME_WALL_NS :
				       PMC_GROUP_F_TIME_THREAD_NS) |
		    (leader->flags & PMC_READING_SPLIT ? PMC_GROUP_F_SPLIT : 0),
	};
}

/* The committed group that `id' leads; if there is none, fails with `code'. */
static struct pmci_pmc_group *
group_led_by(pmc_id_t id, int code)
{
	const struct pmci_pmc *pmc = pmci_owner_find(id);

	if (pmc == NULL)
		(void)pmci_recode(EINVAL);
	else if (pmc->group == NULL || pmc->group->group_id == 0 ||
	    !pmc->group->committed || pmc->index != 0)
		(void)pmci_fail(code, PMC_CAUSE_USAGE,
		    "PMC %#x is not the leader of a committed group", id);
	else
		return pmc->group;
	return NULL;
}

static int
read_group(pmc_id_t id, uint32_t *n, struct pmc_group_member *members,
    struct pmc_group_times *times)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];
	struct pmci_pmc_group *group;
	uint32_t capacity;

	if (n == NULL || *n > PMC_GROUP_MAX_MEMBERS ||
	    (*n > 0 && members == NULL))
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a group is read into an array of at most %d members",
		    PMC_GROUP_MAX_MEMBERS);
	if ((group = group_led_by(id, ENOTTY)) == NULL)
		return -1;
	capacity = *n;
	if (capacity > 0 && capacity < group->nmembers) {
		*n = group->nmembers;
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "the group has %u members, and the array room for %u", *n,
		    capacity);
	}
	if (group->sampler != NULL)
		pmci_drain_group(group);
	if (snapshot(group, readings) < 0)
		return -1;
	*n = group->nmembers;
	for (uint32_t i = 0; capacity > 0 && i < group->nmembers; i++) {
		const struct pmci_pmc *pmc = group->members[i];

		members[i] = PMC_IS_SAMPLING_MODE(pmc->mode) ?
		    (struct pmc_group_member) { pmc->id,
			    PMC_GROUP_MEMBER_F_SAMPLES, pmc->samples } :
		    (struct pmc_group_member) { pmc->id, 0, readings[i].raw };
	}
	if (times != NULL)
		fill_times(group, &readings[0], times);
	return 0;
}

/* After a system call each return is mispredicted, so each frame costs time. */
__attribute__((flatten)) int
pmc_group_read(pmc_id_t leader, uint32_t *nmembers,
    struct pmc_group_member *members, struct pmc_group_times *times)
{
	pmci_owner_enter();
	return pmci_owner_leave(read_group(leader, nmembers, members, times));
}

static int
read_pair(pmc_id_t id, pmc_value_t *value, uint64_t *enabled, uint64_t *running)
{
	struct pmc_reading readings[PMC_GROUP_MAX_MEMBERS];
	struct pmci_pmc_group *group;

	if (value == NULL)
		return null_result();
	if ((group = group_led_by(id, EOPNOTSUPP)) == NULL ||
	    snapshot(group, readings) < 0)
		return -1;
	*value = readings[0].raw;
	if (enabled != NULL)
		*enabled = readings[0].enabled_ns;
	if (running != NULL)
		*running = readings[0].running_ns;
	return 0;
}

int
pmc_read_pair(
    pmc_id_t pmc, pmc_value_t *value, uint64_t *enabled, uint64_t *running)
{
	pmci_owner_enter();
	return pmci_owner_leave(read_pair(pmc, value, enabled, running));
}

static int
get_register(pmc_id_t id, uint32_t *number)
{
	const struct pmci_pmc *pmc = pmci_owner_find(id);

	if (pmc == NULL)
		return -1;
	if (number == NULL)
		return null_result();
	if (pmc->flags & PMC_F_GROUP_DEFER)
		return pmci_fail(EOPNOTSUPP, PMC_CAUSE_USAGE,
		    "a group's member has no register of its own");
	if ((pmc->flags & PMC_F_DESCENDANTS) || pmc->group->ntargets != 1 ||
	    pmc->group->targets[0].id != getpid())
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "only a PMC that is attached to the caller alone has a register");
	if ((pmc->flags & PMC_F_THREAD) && pmc->group->counters != NULL)
		return pmci_counters_register(pmc->group->counters, 0, number);
	(void)pmci_fail(ENOSYS, PMC_CAUSE_UNSUPPORTED,
	    "no one register holds the count of %.200s", pmc->spec);
	return pmci_remedy("count a hardware event with PMC_F_THREAD");
}

int
pmc_get_msr(pmc_id_t pmc, uint32_t *msr)
{
	pmci_owner_enter();
	return pmci_owner_leave(get_register(pmc, msr));
}
