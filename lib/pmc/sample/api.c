/* The public calls on a sampler: their checks, and their locking. */
#include <errno.h>
#include <limits.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/counter/estimate.h"
#include "pmc/sample/attach.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/hotplug.h"
#include "pmc/sample/lifetime.h"
#include "pmc/sample/read.h"
#include "pmc/sample/run.h"

#define TARGET_FLAGS (PMC_TARGET_ON_EXEC | PMC_TARGET_MAY_BE_OFFLINE)

enum access { ANYWHERE, NOT_IN_CALLBACK };

static bool
in_callback(const struct pmc_sampler *s)
{
	return s->lock.depth > 1;
}

static int
check_handle(const struct pmc_sampler *s)
{
	if (s == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the sampler is NULL");
	if (!pmci_fair_lock_forked(&s->lock))
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
	    "the sampler belongs to the parent of this process");
	return pmci_remedy("release it, and create another");
}

static int
enter(struct pmc_sampler *s, enum access access)
{
	if (check_handle(s) < 0)
		return -1;
	pmci_fair_lock_acquire(&s->lock);
	if (access == ANYWHERE || !in_callback(s))
		return 0;
	pmci_fair_lock_release(&s->lock);
	return pmci_fail(EDEADLK, PMC_CAUSE_USAGE,
	    "a sampler's callback cannot add, attach, detach, start or poll");
}

static int
leave(struct pmc_sampler *s, int rc)
{
	pmci_sampler_unlock(s);
	return rc;
}

/* For calls that deliver: fails if the callback has. */
static int
leave_delivered(struct pmc_sampler *s, int rc)
{
	if (rc >= 0 && s->failure != 0 && !in_callback(s))
		rc = pmci_fail(s->failure,
		    s->failure == ENOMEM ? PMC_CAUSE_MEMORY : PMC_CAUSE_IO,
		    "records could not be delivered: %s", strerror(s->failure));
	return leave(s, rc);
}

static int
deliver_and_leave(struct pmc_sampler *s)
{
	if (!in_callback(s))
		pmci_run_deliver(s);
	return leave_delivered(s, 0);
}

int
pmc_sampler_add(
    struct pmc_sampler *s, const char *spec, const struct pmc_event_opts *opts)
{
	struct pmc_event_opts ours;

	if (pmci_struct_in(&ours, sizeof(ours), opts) < 0 ||
	    enter(s, NOT_IN_CALLBACK) < 0)
		return -1;
	return leave(s, pmci_events_add(s, spec, &ours));
}

int
pmc_sampler_info(
    const struct pmc_sampler *sampler, int index, struct pmc_event_info *info)
{
	struct pmc_sampler *const s = (struct pmc_sampler *)sampler;

	if (enter(s, ANYWHERE) < 0)
		return -1;
	if (index < 0 || (size_t)index >= s->nevents)
		return leave(s,
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"the sampler has no event %d", index));
	return leave(
	    s, pmci_struct_out(info, &s->events[index]->info, sizeof(*info)));
}

static int
check_group(const struct pmc_sampler *s, int group)
{
	if (s->ngroups == 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the sampler has no events");
	if (group < -1 || group >= (int)s->ngroups)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the sampler has no group %d", group);
	return 0;
}

static void
drop_sideband(struct pmc_sampler *s,
    bool (*unwanted)(
	const struct pmc_sampler *, const struct pmci_attachment *))
{
	for (struct pmci_attachment *a = s->attachments, *next;
	     a != NULL && !pmci_fair_lock_forked(&s->lock); a = next) {
		next = a->next;
		if (a->group == PMCI_SIDEBAND_GROUP && unwanted(s, a))
			pmci_run_detach(s, a);
	}
}

static int
attach(struct pmc_sampler *s, int group, const struct pmc_target *theirs)
{
	const struct pmci_attachment *const before = s->attachments;
	struct pmci_target target;
	int rc = 0;

	if (check_group(s, group) < 0 ||
	    pmci_target_parse(&target, theirs, TARGET_FLAGS) < 0)
		return -1;
	for (int i = 0; rc == 0 && i < (int)s->ngroups; i++)
		if ((group == -1 || group == i) &&
		    (rc = pmci_attach(s, i, &target)) < 0)
			pmci_attach_explain_descriptors(s, i, &target);
	if (rc == 0 && s->running)
		rc = pmci_run_start_attached(s, before);
	while (rc < 0 && s->attachments != before)
		pmci_attachment_close(s, s->attachments);
	pmci_events_end_attach(s, rc < 0);
	for (const struct pmci_attachment *a = s->attachments; a != before;
	     a = a->next)
		if (a->incomplete)
			pmci_notice(s,
			    "process %d starts threads too fast to attach to all: those that began during the attach, and any that they start, may be missed",
			    a->target.pid);
	drop_sideband(s, pmci_sideband_is_replaced);
	return rc;
}

int
pmc_sampler_attach(
    struct pmc_sampler *s, int group, const struct pmc_target *target)
{
	return enter(s, NOT_IN_CALLBACK) < 0 ?
	    -1 :
	    leave(s, attach(s, group, target));
}

static int
detach(struct pmc_sampler *s, int group, const struct pmc_target *theirs)
{
	struct pmci_target target;
	bool found = false;

	if (check_group(s, group) < 0 ||
	    pmci_target_parse(&target, theirs, TARGET_FLAGS) < 0)
		return -1;
	for (int i = 0; i < (int)s->ngroups && !pmci_fair_lock_forked(&s->lock);
	     i++) {
		struct pmci_attachment *const a = group == -1 || group == i ?
		    pmci_attachment_find(s, i, &target) :
		    NULL;

		if (a != NULL)
			pmci_run_detach(s, a);
		found |= a != NULL;
	}
	if (!found)
		return pmci_fail(ESRCH, PMC_CAUSE_USAGE,
		    "the events are not attached to that target");
	drop_sideband(s, pmci_sideband_is_unused);
	return 0;
}

int
pmc_sampler_detach(
    struct pmc_sampler *s, int group, const struct pmc_target *target)
{
	return enter(s, NOT_IN_CALLBACK) < 0 ?
	    -1 :
	    leave(s, detach(s, group, target));
}

int
pmc_sampler_start(struct pmc_sampler *s)
{
	if (enter(s, NOT_IN_CALLBACK) < 0)
		return -1;
	if (s->running)
		return leave(s, 0);
	if (!s->ever_attached && attach(s, -1, NULL) < 0)
		return leave(s, -1);
	return leave_delivered(s, pmci_run_start(s));
}

int
pmc_sampler_stop(struct pmc_sampler *s)
{
	if (enter(s, ANYWHERE) < 0)
		return -1;
	pmci_run_stop(s);
	return deliver_and_leave(s);
}

int
pmc_sampler_reset(struct pmc_sampler *s)
{
	if (enter(s, ANYWHERE) < 0)
		return -1;
	pmci_run_reset(s);
	return deliver_and_leave(s);
}

int
pmc_sampler_snapshot(struct pmc_sampler *s)
{
	if (enter(s, ANYWHERE) < 0)
		return -1;
	if ((s->opts.flags & PMC_SAMPLER_SNAPSHOT) == 0)
		return leave(s,
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"a snapshot needs a sampler made with PMC_SAMPLER_SNAPSHOT"));
	s->snapshot_wanted = true;
	return deliver_and_leave(s);
}

static int
check_pollable(const struct pmc_sampler *s)
{
	if (check_handle(s) < 0)
		return -1;
	if ((s->opts.flags & PMC_SAMPLER_THREAD) == 0)
		return 0;
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
	    "a sampler with a thread of its own cannot be polled");
}

int
pmc_sampler_fd(const struct pmc_sampler *s)
{
	return check_pollable(s) < 0 ? -1 : s->epoll_fd;
}

/* Sets *again if more may come and the sampler still exists. */
static int
poll_once(struct pmc_sampler *s, bool *again)
{
	uint64_t count;

	*again = false;
	if (enter(s, NOT_IN_CALLBACK) < 0)
		return -1;
	count = s->delivered;
	pmci_run_deliver(s);
	count = s->delivered - count;
	*again = count == 0 && s->running && !pmci_halted(s);
	return leave_delivered(s, (int)min_u64(count, INT_MAX));
}

int
pmc_sampler_poll(struct pmc_sampler *s, int timeout_ms)
{
	const uint64_t began = timeout_ms > 0 ? monotonic_ns() : 0;
	int left = 0, rc = 0;

	if (check_pollable(s) < 0)
		return -1;
	while (pmci_run_wait(s, left)) {
		bool again;

		rc = poll_once(s, &again);
		left = timeout_ms;
		if (timeout_ms > 0)
			left -=
			    (int)min_u64((monotonic_ns() - began) / NS_PER_MS,
				(uint64_t)timeout_ms);
		if (!again || left == 0)
			break;
	}
	return rc;
}

int
pmc_sampler_read(struct pmc_sampler *s, struct pmc_reading *readings, size_t n,
    size_t reading_size)
{
	if (enter(s, ANYWHERE) < 0)
		return -1;
	if (pmci_reading_check(readings, reading_size) < 0)
		return leave(s, -1);
	if (n > s->nevents)
		return leave(s,
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"the sampler has only %zu events", s->nevents));
	pmci_sampler_hotplug_check(s);
	pmci_totals_gather(s);
	for (size_t i = 0; i < n; i++) {
		struct pmc_reading reading;

		pmci_totals_reading(s->events[i], &reading);
		pmci_reading_out((char *)readings + i * reading_size,
		    reading_size, &reading);
	}
	return leave(s, 0);
}

int
pmc_sampler_get_stats(struct pmc_sampler *s, struct pmc_sampler_stats *stats)
{
	if (enter(s, ANYWHERE) < 0)
		return -1;
	s->stats.size = sizeof(s->stats);
	s->stats.alive = pmci_targets_alive(s);
	return leave(s, pmci_struct_out(stats, &s->stats, sizeof(s->stats)));
}
