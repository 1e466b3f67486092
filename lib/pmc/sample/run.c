#include "pmc/sample/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/attach.h"
#include "pmc/sample/aux.h"
#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/hotplug.h"
#include "pmc/sample/merge.h"
#include "pmc/sample/read.h"
#include "pmc/sample/resync.h"
#include "pmc/sample/rings.h"
#include "pmc/sample/synthesize.h"
#include "pmc/sample/tracer_record.h"

/* How long a record may wait for its ring to fill: a profile can wait longer.
 */
#define PROMPT_NS (20 * NS_PER_MS)
#define PROFILE_NS (100 * NS_PER_MS)
#define HOTPLUG_NS (200 * NS_PER_MS)

static void
set_timer(const struct pmc_sampler *s, uint64_t first_ns, uint64_t every_ns)
{
	const struct itimerspec when = { .it_value.tv_nsec = (long)first_ns,
		.it_interval.tv_nsec = (long)every_ns };

	(void)timerfd_settime(s->timer_fd, 0, &when, NULL);
}

static uint64_t
latency_ns(const struct pmc_sampler *s)
{
	return pmci_wants_context(s) ||
		(s->opts.flags & PMC_SAMPLER_EXECS) != 0 ?
	    PROFILE_NS :
	    PROMPT_NS;
}

void
pmci_run_wake(const struct pmc_sampler *s)
{
	set_timer(s, 1, s->running ? latency_ns(s) : 0);
}

bool
pmci_run_wait(const struct pmc_sampler *s, int timeout_ms)
{
	struct epoll_event ready[64];
	int n;

	while ((n = epoll_wait(s->epoll_fd, ready, nitems(ready), timeout_ms)) >
	    0) {
		uint64_t expiries;

		for (int i = 0; i < n; i++)
			if (ready[i].data.u32 != 0 &&
			    read(s->timer_fd, &expiries, sizeof(expiries)) < 0)
				break;
		if (n < (int)nitems(ready))
			break;
		timeout_ms = 0;
	}
	return n >= 0;
}

/* The kernel stamps records with its own clock, whatever our namespace. */
static int64_t
clock_offset(void)
{
	static const char key[] = "monotonic";
	char text[256], *at;
	long long seconds;

	if (pmci_read_text_at(AT_FDCWD, "/proc/self/timens_offsets", text,
		sizeof(text)) < 0 ||
	    (at = strstr(text, key)) == NULL)
		return 0;
	seconds = strtoll(at + strlen(key), &at, 10);
	return seconds * (int64_t)NS_PER_SECOND + strtoll(at, NULL, 10);
}

static bool
starts_now(const struct pmci_attachment *a, bool sideband)
{
	return !a->target.on_exec &&
	    (a->group == PMCI_SIDEBAND_GROUP) == sideband;
}

static int
enable(struct pmc_sampler *s, const struct pmci_attachment *end, bool sideband)
{
	const pid_t newest = pmci_tasks_load().newest;
	struct pmci_attachment *a;

	for (a = s->attachments; a != end; a = a->next)
		if (starts_now(a, sideband) && pmci_attachment_enable(a) < 0)
			return -1;
	for (a = s->attachments; a != end; a = a->next)
		if (starts_now(a, sideband))
			pmci_attachment_repeat_ioctl(a, true, newest);
	return 0;
}

/*
 * Side-band events go first, so that no change falls between the synthesized
 * records and theirs. Samples go last, so that rings do not fill while procfs
 * is read. The callback may halt or stop the sampler meanwhile, which is no
 * failure.
 */
static int
begin(struct pmc_sampler *s, const struct pmci_attachment *end, bool all)
{
	const struct pmci_sideband_time before = pmci_totals_sideband_time(s);
	const uint64_t now = monotonic_ns();

	if (enable(s, end, true) < 0)
		return -1;
	if (pmci_synthesize_recording(s, now) < 0 ||
	    pmci_synthesize_targets(s, end, now) < 0 || !s->running)
		return 0;
	if (all) {
		pmci_totals_skip_sideband_time(s, before);
		s->started_at = monotonic_ns();
	}
	if (enable(s, end, false) < 0)
		return -1;
	for (struct pmci_attachment *a = s->attachments; a != end; a = a->next)
		a->target.on_exec = false;
	return 0;
}

static int
prepare(struct pmc_sampler *s)
{
	return pmci_counts_prepare(s) < 0 ? -1 : pmci_rings_assign(s);
}

int
pmci_run_start(struct pmc_sampler *s)
{
	pmci_sampler_hotplug_check(s);
	pmci_sampler_hotplug_recover(s);
	if (prepare(s) < 0)
		return -1;
	s->failure = 0;
	s->clock_offset = clock_offset();
	/* Anything may have happened while no side-band event was looking. */
	pmci_task_clear(&s->processes);
	s->running = true;
	s->stop_wanted = false;
	s->started_at = monotonic_ns();
	if (begin(s, NULL, true) < 0) {
		const int code = errno;

		pmci_run_stop(s);
		errno = code;
		return -1;
	}
	s->times_due = s->started_at + NS_PER_SECOND;
	if (pmci_halted(s) || !s->running)
		pmci_run_deliver(s);
	else
		set_timer(s, latency_ns(s), latency_ns(s));
	return 0;
}

int
pmci_run_start_attached(
    struct pmc_sampler *s, const struct pmci_attachment *end)
{
	if (prepare(s) < 0)
		return -1;
	pmci_run_deliver(s);
	return s->running && !pmci_halted(s) ? begin(s, end, false) : 0;
}

void
pmci_run_stop(struct pmc_sampler *s)
{
	pid_t newest;

	if (!s->running)
		return;
	newest = pmci_tasks_load().newest;
	s->stopped_at = monotonic_ns();
	for (int sideband = 0; sideband <= 1; sideband++)
		for (const struct pmci_attachment *a = s->attachments;
		     a != NULL; a = a->next)
			if ((a->group == PMCI_SIDEBAND_GROUP) == sideband)
				pmci_attachment_disable(a);
	s->wall_ns += monotonic_ns() - s->started_at;
	pmci_sampler_hotplug_stop(s);
	for (struct pmci_attachment *a = s->attachments; a != NULL; a = a->next)
		pmci_attachment_repeat_ioctl(a, false, newest);
	s->running = false;
	s->stop_wanted = true;
	pmci_run_wake(s);
}

void
pmci_run_reset(struct pmc_sampler *s)
{
	pmci_sampler_hotplug_check(s);
	s->reset_at = s->started_at = monotonic_ns();
	s->wall_ns = 0;
	pmci_totals_reset(s);
	pmci_counts_reset(s);
	s->stats =
	    (struct pmc_sampler_stats) { .ring_bytes = s->stats.ring_bytes };
}

static int
drain(struct pmc_sampler *s, uint64_t *now)
{
	struct pmci_exited exited = pmci_resync_find_exits(s);
	int rc;

	pmci_counts_check_exited(s);
	*now = monotonic_ns();
	rc = pmci_merge(s, *now);
	if (pmci_resync_finish(s, exited) < 0 || rc < 0)
		return -1;
	return pmci_counts_deliver(s);
}

/* The last totals are dated at the stop: nothing was watched after it. */
static int
deliver_totals(struct pmc_sampler *s, uint64_t now)
{
	const uint64_t until = s->running ? now : s->stopped_at;

	if (pmci_merge_losses(s, until) < 0 ||
	    pmci_tracer_deliver_time(s, now) < 0)
		return -1;
	return pmci_totals_deliver_times(s, until);
}

static int
drain_after_stop(struct pmc_sampler *s)
{
	uint64_t now;

	s->stop_wanted = false;
	/* The second finds the totals of processes that the first saw exit. */
	if (drain(s, &now) < 0 ||
	    ((s->counts != NULL || s->resync.exits_due) && drain(s, &now) < 0))
		return -1;
	pmci_resync_notice(s);
	pmci_totals_gather(s);
	pmci_totals_notice_starved(s);
	pmci_totals_notice_weights(s);
	return deliver_totals(s, now);
}

static int
drain_once(struct pmc_sampler *s)
{
	uint64_t now = monotonic_ns();
	const bool hotplug = s->running && now >= s->hotplug_due;
	const bool totals_due =
	    s->running && now >= s->times_due && pmci_wants_context(s);

	if (hotplug) {
		s->hotplug_due = now + HOTPLUG_NS;
		pmci_sampler_hotplug_check(s);
	}
	/* Before the drain, so that the samples of all this time are seen. */
	if (totals_due)
		pmci_totals_gather(s);
	if (drain(s, &now) < 0)
		return -1;
	/* No side-band event saw what was mapped on a CPU that came back. */
	if (hotplug && s->running && pmci_sampler_hotplug_recover(s) &&
	    (pmci_resync_begin(s, now) < 0 ||
		pmci_resync_finish(s, (struct pmci_exited) { 0 }) < 0))
		return -1;
	if (!totals_due)
		return 0;
	s->times_due =
	    max_u64(s->times_due + NS_PER_SECOND, now + NS_PER_SECOND / 2);
	return deliver_totals(s, now);
}

void
pmci_run_deliver(struct pmc_sampler *s)
{
	/* The callback may ask for a stop or a snapshot at any point. */
	for (bool again = true; again && !pmci_halted(s);
	     again = s->stop_wanted || s->snapshot_wanted) {
		if ((s->stop_wanted ? drain_after_stop(s) : drain_once(s)) ==
			0 &&
		    s->snapshot_wanted) {
			s->snapshot_wanted = false;
			(void)pmci_aux_snapshot(s, s->latest);
		}
		if (s->begun)
			(void)pmci_deliver_notices(s);
	}
	if (s->failure != 0 && !pmci_fair_lock_forked(&s->lock))
		pmci_run_stop(s);
}

void
pmci_run_detach(struct pmc_sampler *s, struct pmci_attachment *a)
{
	pmci_attachment_disable(a);
	pmci_run_deliver(s);
	if (a->announced)
		(void)pmci_synthesize_attachment(s, a, PMC_RECORD_DETACH, 0);
	pmci_totals_retire(s, a, -1);
	pmci_attachment_close(s, a);
}
