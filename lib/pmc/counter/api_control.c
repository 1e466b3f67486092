/* Attaching, starting, stopping and resetting a set. */
#include <errno.h>

#include "base/error.h"
#include "pmc/counter/attach.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/correlation.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/lock.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/user_read.h"

/* Whether anything can have been counted while the set was stopped. */
static bool
may_have_counted(const struct pmc_counters *set)
{
	PMCI_EACH_INSTANCE (instance, set)
		if (instance->awaits_exec || instance->cpu >= 0 ||
		    instance->inherits)
			return true;
	return false;
}

static int
check_instances(const struct pmc_counters *set)
{
	int rc = 0;

	PMCI_EACH_INSTANCE (instance, set)
		rc |= pmci_instance_check(instance);
	return rc;
}

static void
disable_instances(struct pmc_counters *set)
{
	pmci_user_read_suspend(set);
	PMCI_EACH_INSTANCE (instance, set)
		pmci_instance_disable(set, instance);
}

static int
start(struct pmc_counters *set)
{
	if (set->running)
		return 0;
	if ((!set->attached && pmci_set_attach(set, NULL) < 0) ||
	    pmci_mux_thread_start(set) < 0)
		return -1;
	for (struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		pmci_set_prepare_attachment(set, t);
	if (may_have_counted(set) && pmci_collect(set) < 0)
		return -1;

	pmci_user_read_resume(set);
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		pmci_set_enable_attachment(set, t);
	if (check_instances(set) < 0) {
		disable_instances(set);
		(void)check_instances(set);
		return -1;
	}
	set->started = set->running = true;
	return 0;
}

static int
stop(struct pmc_counters *set)
{
	if (!set->running)
		return 0;
	disable_instances(set);
	if (pmci_collect(set) < 0)
		return -1;
	pmci_rotation_end_strata(set);
	set->running = false;
	return check_instances(set);
}

static int
reset(struct pmc_counters *set)
{
	if (set->started && pmci_is_per_thread(set))
		return pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "counts by thread cannot be reset");
	if (set->running && pmci_collect(set) < 0)
		return -1;
	for (size_t i = 0; i < set->ncounters; i++) {
		struct pmci_counter *counter = &set->counters[i];

		counter->total = counter->interval_start =
		    (struct pmci_raw_count) { 0 };
		counter->guessed = counter->guessed_at_interval_start = 0;
		for (enum pmci_extent extent = 0; extent < PMCI_EXTENTS;
		     extent++) {
			counter->strata[extent] = (struct pmci_strata) { 0 };
			pmci_correlation_restart(counter, extent);
			pmci_correlation_note_read(counter, extent, NULL);
		}
	}
	set->incomplete = NULL;
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		if (t->incomplete != NULL)
			set->incomplete = t->incomplete;
	if (set->running)
		pmci_user_read_resume(set);
	return 0;
}

int
pmc_counters_start(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, start(set));
}

int
pmc_counters_stop(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, stop(set));
}

int
pmc_counters_reset(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, reset(set));
}

int
pmc_counters_attach(struct pmc_counters *set, const struct pmc_target *target)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, pmci_set_attach(set, target));
}

int
pmc_counters_detach(struct pmc_counters *set, const struct pmc_target *target)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, pmci_set_detach(set, target));
}

int
pmc_counters_alive(struct pmc_counters *set)
{
	int alive = 0;

	if (pmci_set_enter(set) < 0)
		return -1;
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		alive += pmci_target_alive(&t->target);
	return pmci_set_leave(set, alive);
}
