#include "common/run/session.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/clock.h"
#include "common/report/pipeline.h"
#include "common/target/program.h"

#define NEVER UINT64_MAX
/* How long a command gets to act on a signal that should end it. */
#define GRACE_NS (2 * NS_PER_SECOND)
/* How often to look at what has no descriptor to wait on. */
#define ANALYSIS_PERIOD_NS (100 * NS_PER_MS)
#define WATCH_PERIOD_NS (250 * NS_PER_MS)

struct session {
	const struct session_parts *parts;
	struct command command;
	bool measuring;
	bool quit;       /* by -l or a key */
	bool terminated; /* the command, by us, for that reason */
	int stop_signal; /* the first that asked for an end, or 0 */
	uint64_t began_at, resumed_at, measured_ns;
	uint64_t start_at, tick_at, limit_at, grace_at; /* or NEVER */
};

static struct moment
moment_at(const struct session *s, uint64_t now)
{
	return (struct moment) { .time_ns = now - s->began_at,
		.measured_ns =
		    s->measured_ns + (s->measuring ? now - s->resumed_at : 0),
		.measuring = s->measuring };
}

static int
resume(struct session *s)
{
	const struct session_parts *p = s->parts;

	s->start_at = NEVER;
	if (s->measuring)
		return 0;
	if (p->recording != NULL && recording_start(p->recording) < 0)
		return -1;
	if (counting_start(p->counting) < 0)
		return -1;
	accounting_resume(p->accounting);
	s->resumed_at = monotonic_ns();
	s->measuring = true;
	if (p->request->timing.limit_ns != 0 && s->limit_at == NEVER)
		s->limit_at = s->resumed_at + p->request->timing.limit_ns;
	return 0;
}

static int
suspend(struct session *s)
{
	const struct session_parts *p = s->parts;

	if (!s->measuring)
		return 0;
	s->measuring = false;
	s->measured_ns += monotonic_ns() - s->resumed_at;
	accounting_suspend(p->accounting);
	if (counting_stop(p->counting) < 0)
		return -1;
	return p->recording != NULL ? recording_pause(p->recording) : 0;
}

static int
attach(const struct session_parts *p, pid_t pid, uint32_t flags)
{
	char found[PATH_MAX], program[PATH_MAX];
	const bool known = (flags & PMC_TARGET_ON_EXEC) != 0 &&
	    program_find(p->command[0], found) &&
	    realpath(found, program) != NULL;
	const struct pmc_target target = { .size = sizeof(target),
		.kind = PMC_TARGET_PROCESS,
		.flags = flags,
		.id = pid,
		.path = known ? program : NULL };

	if (counting_attach(p->counting, &target) < 0)
		return -1;
	return p->recording != NULL ? recording_attach(p->recording, &target) :
				      0;
}

/* What a pattern matched may be gone or another user's: one must remain. */
static int
attach_targets(const struct session_parts *p)
{
	struct targets *targets = p->targets;
	const size_t wanted = targets->count;

	for (size_t i = 0; i < targets->count;) {
		const struct target *target = &targets->items[i];
		enum pmc_cause cause;

		if (attach(p, target->pid, 0) == 0) {
			i++;
			continue;
		}
		cause = pmc_last_error()->cause;
		/* The kernel has several errors for a process that is exiting.
		 */
		if (target_has_ended(target)) {
			cause = PMC_CAUSE_TARGET;
			(void)failure_set(FAILURE_BAD_INPUT,
			    "process %d has ended", target->pid);
		}
		if (cause != PMC_CAUSE_TARGET && cause != PMC_CAUSE_PRIVILEGE)
			return -1;
		if (!target->matched || targets->count == 1)
			return failure_set(FAILURE_BAD_INPUT, "%s%s",
			    wanted > 1 && target->matched ?
				"no matching process can be measured: " :
				"",
			    failure_text());
		warning(
		    "process %d is left out: %s", target->pid, failure_text());
		targets_drop(targets, i);
	}
	return 0;
}

static int
attach_command(struct session *s, uint32_t flags)
{
	const struct session_parts *p = s->parts;
	const struct event_list *events = &p->request->events;
	bool measured = false;

	for (size_t i = 0; i < events->count; i++)
		measured |= !events->items[i].system;
	accounting_expect_command(p->accounting);
	if (p->request->target.command_unmeasured)
		return command_hold(&s->command, p->launcher, p->command);
	if ((measured && program_check_measurable(p->command[0]) < 0) ||
	    command_hold(&s->command, p->launcher, p->command) < 0)
		return -1;
	if (attach(p, s->command.pid, flags) == 0)
		return 0;
	if (command_died_held(&s->command))
		return failure_set(FAILURE_BAD_INPUT,
		    "\"%s\" was killed before it could start", s->command.name);
	return -1;
}

/* After the attach, or the clean-up process of a probe would be adopted. */
static int
watch_targets(const struct session *s)
{
	const struct session_parts *p = s->parts;
	const struct event_list *events = &p->request->events;
	bool processes = false, cpus = false;

	for (size_t i = 0; i < events->count; i++)
		*(events->items[i].system ? &cpus : &processes) = true;
	if (p->command != NULL)
		accounting_watch_command(p->accounting, s->command.pid,
		    processes && !p->request->target.command_unmeasured);
	for (size_t i = 0; processes && i < p->targets->count; i++)
		if (accounting_watch_process(
			p->accounting, p->targets->items[i].pid) < 0)
			return -1;
	for (size_t i = 0; i < p->cgroups->count; i++)
		if (accounting_watch_cgroup(
			p->accounting, p->cgroups->items[i].path) < 0)
			return -1;
	return cpus && p->cgroups->count == 0 ?
	    accounting_watch_cpus(p->accounting) :
	    0;
}

static int
set_up(struct session *s)
{
	const struct session_parts *p = s->parts;
	const bool at_once =
	    p->request->timing.delay_ns == 0 && !p->request->timing.paused;

	if (p->command != NULL &&
	    attach_command(s, at_once ? PMC_TARGET_ON_EXEC : 0) < 0)
		return -1;
	if (attach_targets(p) < 0 || counting_describe(p->counting) < 0 ||
	    watch_targets(s) < 0)
		return -1;
	signals_catch_stops(&p->launcher->signals);
	if (at_once && resume(s) < 0)
		return -1;
	s->began_at = at_once ? s->resumed_at : monotonic_ns();
	if (p->request->timing.delay_ns != 0)
		s->start_at = s->began_at + p->request->timing.delay_ns;
	accounting_release_command(p->accounting);
	return p->command != NULL ? command_release(&s->command) : 0;
}

static int
begin(struct session *s)
{
	const struct session_parts *p = s->parts;

	if ((p->output != NULL && output_begin(p->output) < 0) ||
	    (p->recording != NULL && recording_confirm(p->recording) < 0))
		return -1;
	if (p->display == NULL)
		return 0;
	if (display_period_ns(p->display) != 0)
		s->tick_at = s->began_at + display_period_ns(p->display);
	return display_begin(p->display, moment_at(s, monotonic_ns()));
}

static int
take_signals(struct session *s)
{
	const bool whole_runs = s->parts->request->repeat.runs > 0;
	struct caught caught;

	while (signals_next(&s->parts->launcher->signals, &caught)) {
		if (caught.number == SIGCHLD) {
			command_poll(&s->command, s->parts->accounting);
		} else if (whole_runs &&
		    (caught.number == SIGUSR1 || caught.number == SIGUSR2)) {
			warning("%s and %s count whole runs, and do not pause",
			    front_end->repeat, front_end->compare);
		} else if (caught.number == SIGUSR1) {
			s->start_at = NEVER;
			if (suspend(s) < 0)
				return -1;
		} else if (caught.number == SIGUSR2) {
			if (!s->quit && resume(s) < 0)
				return -1;
		} else {
			command_signal(&s->command, caught);
			if (s->stop_signal == 0) {
				s->stop_signal = caught.number;
				s->grace_at = monotonic_ns() + GRACE_NS;
			} else if (caught.from_terminal) {
				s->grace_at = 0;
			}
		}
	}
	return 0;
}

/* Ends the measurement first, so that the command's last acts are no part of
 * it. */
static int
quit(struct session *s)
{
	if (s->quit)
		return 0;
	s->quit = true;
	s->start_at = s->tick_at = s->limit_at = NEVER;
	if (suspend(s) < 0)
		return -1;
	command_poll(&s->command, s->parts->accounting);
	s->terminated = s->command.state == COMMAND_RUNNING;
	command_signal(&s->command, (struct caught) { .number = SIGTERM });
	s->grace_at = monotonic_ns() + GRACE_NS;
	return 0;
}

static int
take_deadlines(struct session *s, uint64_t now)
{
	const struct session_parts *p = s->parts;
	uint64_t period;

	if (now >= s->limit_at)
		return quit(s);
	if (now >= s->start_at)
		return resume(s);
	if (now < s->tick_at)
		return 0;
	period = display_period_ns(p->display);
	s->tick_at += (now - s->tick_at) / period * period + period;
	/* The last row is due as well; a sliver after this one is of no use. */
	if (s->limit_at - now < period / 100)
		return 0;
	accounting_refresh(p->accounting);
	return display_tick(p->display, moment_at(s, now));
}

static int
take_records(struct session *s)
{
	const struct session_parts *p = s->parts;
	int rc = 0;

	if (p->recording != NULL && recording_service(p->recording) < 0)
		return -1;
	if (p->pipeline != NULL && (rc = pipeline_service(p->pipeline)) > 0)
		return quit(s);
	return rc;
}

static bool
has_ended(struct session *s, uint64_t now)
{
	const struct session_parts *p = s->parts;
	const struct cgroup *removed;

	if (s->command.state != COMMAND_NONE)
		return s->command.state == COMMAND_ENDED || now >= s->grace_at;
	if (s->quit || s->stop_signal != 0)
		return true;
	if ((removed = cgroups_removed(p->cgroups)) != NULL)
		warning("the cgroup \"%s\" has been removed", removed->typed);
	return removed != NULL ||
	    (p->targets->count > 0 && targets_all_ended(p->targets));
}

static int
wait_for_work(const struct session *s, uint64_t now)
{
	const struct session_parts *p = s->parts;
	const bool watching = s->command.state == COMMAND_NONE;
	const int fds[] = { p->launcher->signals.fd,
		watching ? targets_fd(p->targets) : -1,
		p->recording != NULL ? recording_fd(p->recording) : -1,
		p->pipeline != NULL ? pipeline_fd(p->pipeline) : -1 };
	const int recording_ms =
	    p->recording != NULL ? recording_timeout_ms(p->recording) : -1;
	const uint64_t due = min_u64(min_u64(s->start_at, s->tick_at),
	    min_u64(s->limit_at, s->grace_at));
	uint64_t wait = due > now ? due - now : 0;
	struct pollfd entries[nitems(fds)];
	struct timespec timeout;

	for (size_t i = 0; i < nitems(fds); i++)
		entries[i] = (struct pollfd) { .fd = fds[i], .events = POLLIN };
	if (recording_ms >= 0)
		wait = min_u64(wait, (uint64_t)recording_ms * NS_PER_MS);
	if (p->pipeline != NULL)
		wait = min_u64(wait, ANALYSIS_PERIOD_NS);
	if (watching &&
	    (p->cgroups->count > 0 || (p->targets->count > 0 && fds[1] < 0)))
		wait = min_u64(wait, WATCH_PERIOD_NS);
	wait = min_u64(wait, excess(accounting_due_at(p->accounting), now));
	wait = min_u64(wait, excess(counting_due_at(p->counting), now));
	timeout.tv_sec = (time_t)min_u64(wait / NS_PER_SECOND, INT32_MAX);
	timeout.tv_nsec = (long)(wait % NS_PER_SECOND);
	if (ppoll(entries, nitems(entries), &timeout, NULL) < 0 &&
	    errno != EINTR)
		return failure_set(
		    FAILURE_SYSTEM, "cannot wait: %s", strerror(errno));
	return 0;
}

static int
loop(struct session *s)
{
	while (!has_ended(s, monotonic_ns())) {
		if (wait_for_work(s, monotonic_ns()) < 0 || take_signals(s) < 0)
			return -1;
		if (s->command.state == COMMAND_ENDED)
			break;
		if (monotonic_ns() >= accounting_due_at(s->parts->accounting))
			accounting_refresh(s->parts->accounting);
		if (monotonic_ns() >= counting_due_at(s->parts->counting) &&
		    counting_check_cpus(s->parts->counting) < 0)
			return -1;
		if (take_deadlines(s, monotonic_ns()) < 0 ||
		    take_records(s) < 0)
			return -1;
	}
	return 0;
}

static int
exit_status(const struct session *s)
{
	if (s->command.state == COMMAND_NONE || s->terminated)
		return 0;
	if (s->command.state == COMMAND_ENDED)
		return s->command.status;
	return STATUS_SIGNAL + s->stop_signal;
}

int
session_run(const struct session_parts *parts, struct session_result *result)
{
	struct session s = { .parts = parts,
		.start_at = NEVER,
		.tick_at = NEVER,
		.limit_at = NEVER,
		.grace_at = NEVER };
	int rc = set_up(&s);
	bool ran_to_its_end;

	*result = (struct session_result) { .began = rc == 0 };
	if (rc < 0) {
		command_cancel(&s.command);
		return -1;
	}
	if (begin(&s) < 0 || loop(&s) < 0)
		rc = -1;
	ran_to_its_end = s.measuring && s.stop_signal == 0 &&
	    s.command.state == COMMAND_ENDED;
	if (rc == 0)
		rc = suspend(&s);
	command_poll(&s.command, parts->accounting);
	result->end = moment_at(&s, monotonic_ns());
	if (ran_to_its_end)
		accounting_find_outliving(parts->accounting);
	if (s.command.state == COMMAND_RUNNING)
		warning("\"%s\" (process %d) is still running, unmeasured",
		    s.command.name, s.command.pid);
	result->stop_signal = s.stop_signal;
	result->status = exit_status(&s);
	return rc;
}
