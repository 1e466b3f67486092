/* Which counter each event gets. Paths are under arch/x86/events. */
#include "model.h"

/*
 * intel/core.c __intel_shared_reg_get_constraints(): events share a register if
 * they want the same value in it. There are two for off-core responses.
 */
static bool
extras_fit(struct event *const *list, size_t count)
{
	unsigned values[EXTRAS] = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct hw *hw = &list[i]->hw;
		bool shared = hw->extra == EXTRA_NONE;

		for (size_t j = 0; j < i; j++)
			shared |= list[j]->hw.extra == hw->extra &&
			    list[j]->hw.extra_value == hw->extra_value;
		if (!shared &&
		    ++values[hw->extra] >
			(hw->extra == EXTRA_OFFCORE ? 2U : 1U))
			return false;
	}
	return true;
}

/* core.c __perf_sched_find_counter(): a fixed counter, or else the lowest. */
static int
take_counter(const struct hw *hw, uint64_t *used)
{
	const uint64_t unused =
	    hw->counters & ~*used & ~(hw->pair ? *used >> 1 : 0);
	const uint64_t fixed = unused & ~(FIXED(0) - 1);
	int counter;

	if (unused == 0)
		return -1;
	counter = __builtin_ctzll(fixed != 0 ? fixed : unused);
	*used |= (hw->pair ? UINT64_C(3) : UINT64_C(1)) << counter;
	return counter;
}

/* core.c perf_assign_events(): those with the fewest choices go first. */
bool
assign_counters(struct event *const *list, size_t count, int *counters)
{
	uint64_t used = 0;
	size_t placed = 0;

	for (int choices = 0; placed < count; choices++)
		for (size_t i = 0; i < count; i++) {
			const struct hw *hw = &list[i]->hw;

			if (__builtin_popcountll(hw->counters) != choices)
				continue;
			if ((counters[i] = take_counter(hw, &used)) < 0)
				return false;
			placed++;
		}
	return extras_fit(list, count);
}
