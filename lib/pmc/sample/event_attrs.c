#include "pmc/sample/event_attrs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/pmc.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "base/perf_decode.h"
#include "pmc/kernel/features.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tracefs.h"
#include "pmc/sample/deliver.h"

/* A prime, so that it keeps in step with no timer of the target's. */
#define DEFAULT_HZ 997
/* The kernel lengthens a clock's period to this, and does not say so. */
#define SHORTEST_CLOCK_PERIOD (10 * NS_PER_US)
#define SIDEBAND_CLOCK_PERIOD (4 * NS_PER_MS + 9 * NS_PER_US)
/* The kernel reads at most 16 KiB of a group's values. */
#define GROUP_MAX 1000

#define KNOWN_FLAGS                                                            \
	(PMC_EVENT_MEMBER | PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT |               \
	    PMC_EVENT_DESCENDANTS | PMC_EVENT_OPTIONAL | PMC_EVENT_CALLCHAIN | \
	    PMC_EVENT_USER_CALLCHAIN | PMC_EVENT_STACK_COPY |                  \
	    PMC_EVENT_GROUP_VALUES | PMC_EVENT_COUNT_ONLY |                    \
	    PMCI_COUNTS_FLAGS | PMC_EVENT_TRACE | PMC_EVENT_SYSTEM |           \
	    PMC_EVENT_NO_CONTEXT | PMC_EVENT_RAW | PMC_EVENT_ADDRESS |         \
	    PMC_EVENT_MEMORY | PMC_EVENT_BRANCHES)

uint64_t
pmci_user_registers(void)
{
#if defined(__x86_64__)
	/* AX to IP, and R8 to R15: not the flags or the segments. */
	return 0xff01ff;
#elif defined(__aarch64__)
	/* X0 to X29, LR, SP and PC. */
	return (UINT64_C(1) << 33) - 1;
#else
	return 0;
#endif
}

static struct pmci_sampler_event
blank_event(const struct pmc_sampler *s, enum pmci_role role, const char *name)
{
	return (struct pmci_sampler_event) { .role = role,
		.index = PMC_RECORD_NO_EVENT,
		.info = { .size = sizeof(struct pmc_event_info),
		    .name = name,
		    .unit = "",
		    .scale = 1 },
		.sample_type = PMCI_COMMON_FIELDS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
		    PERF_FORMAT_TOTAL_TIME_RUNNING |
		    (s->kernel_counts_losses ? PMCI_FORMAT_LOST : 0) };
}

static void
read_group_at_samples(struct pmci_sampler_event *e)
{
	e->sample_type |= PERF_SAMPLE_READ;
	e->read_format |= PERF_FORMAT_GROUP;
}

void
pmci_events_init(struct pmc_sampler *s)
{
	long long depth = PERF_MAX_STACK_DEPTH;

	s->kernel_counts_losses = pmci_kernel_counts_losses();
	(void)pmci_sysfs_number(
	    &depth, "/proc/sys/kernel/perf_event_max_stack");
	s->max_stack = (uint32_t)depth;
	s->task_sideband =
	    blank_event(s, PMCI_ROLE_SIDEBAND, "a process's maps");
	s->cpu_sideband = blank_event(s, PMCI_ROLE_SIDEBAND, "a CPU's tasks");
	s->map_sideband = blank_event(s, PMCI_ROLE_SIDEBAND, "maps and tasks");
	s->switch_event = blank_event(s, PMCI_ROLE_SWITCH, "context switches");
	s->switch_event.period = 1;
	read_group_at_samples(&s->switch_event);
}

/* Says how an event differs from the request, in its info and in the stream. */
static PRINTF_LIKE(3, 4) int add_notice(struct pmc_sampler *s,
    struct pmci_sampler_event *e, const char *format, ...)
{
	const char *const before = e->info.notice;
	char text[256], *joined;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (asprintf(&joined, "%s%s%s", before != NULL ? before : "",
		before != NULL ? "; " : "", text) < 0)
		return pmci_no_memory();
	free(e->notice);
	e->info.notice = e->notice = joined;
	pmci_notice(s, "%s: %s", e->info.name, text);
	return 0;
}

static int
set_clock_period(
    struct pmc_sampler *s, struct pmci_sampler_event *e, uint64_t ns)
{
	const uint32_t hz = e->event->tick_hz;
	const uint64_t ticks = mul_div_u64(ns + 1, hz, NS_PER_SECOND);

	e->weight = e->period = max_u64(ns, SHORTEST_CLOCK_PERIOD);
	if (hz != 0 && mul_div_u64(ticks, NS_PER_SECOND, hz) == e->period)
		e->weight = ticks;
	else
		e->weighs_in_ns = hz != 0;
	if (e->period == ns)
		return 0;
	return add_notice(s, e,
	    "sampled every %" PRIu64 " ns, the kernel's least", e->period);
}

static int
set_stepped_period(
    struct pmc_sampler *s, struct pmci_sampler_event *e, uint64_t asked)
{
	const uint32_t step = e->event->period_step;

	e->weight = e->period = max_u64(asked - asked % step, step);
	if (e->period == asked)
		return 0;
	return add_notice(s, e,
	    "sampled every %" PRIu64
	    " events: its period is a multiple of %" PRIu32,
	    e->period, step);
}

static int
set_period(struct pmc_sampler *s, struct pmci_sampler_event *e, uint64_t period)
{
	const uint32_t hz = e->event->tick_hz;
	const uint64_t raw =
	    hz != 0 ? mul_div_u64(period, NS_PER_SECOND, hz) : period;

	if (raw > INT64_MAX)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a period of %" PRIu64 " is too long", period);
	if (e->event->clock)
		return set_clock_period(s, e, raw);
	if (e->event->period_step != 0)
		return set_stepped_period(s, e, period);
	e->weight = e->period = period;
	/* With this field, a software event is sampled whenever it occurs. */
	if (period == 1)
		e->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

static int
set_frequency(struct pmc_sampler *s, struct pmci_sampler_event *e, uint64_t hz)
{
	long long most;

	if (pmci_sysfs_number(
		&most, "/proc/sys/kernel/perf_event_max_sample_rate") == 0 &&
	    most > 0 && hz > (uint64_t)most) {
		hz = (uint64_t)most;
		if (add_notice(s, e,
			"sampled %lld times a second, the most that kernel.perf_event_max_sample_rate allows",
			most) < 0)
			return -1;
	}
	e->frequency = hz;
	if (e->event->clock)
		return set_clock_period(s, e, NS_PER_SECOND / hz);
	e->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

/*
 * Raw data needs more privilege than sampling does, but for some tracepoints of
 * one's own tasks. Closing a tracepoint takes tens of milliseconds, so the
 * kernel is asked only where it may refuse.
 */
static bool
may_read_raw(const struct pmci_sampler_event *e)
{
	const bool system = (e->flags & PMC_EVENT_SYSTEM) != 0;
	struct perf_event_attr attr = e->event->parts[0].attr;

	if (pmci_has_perfmon())
		return true;
	attr.sample_period = PMCI_TRIAL_PERIOD;
	attr.sample_type = PERF_SAMPLE_RAW;
	return pmci_perf_try(&attr, system ? -1 : 0, system ? 0 : -1) != EPERM;
}

static int
ask_for_raw(struct pmc_sampler *s, struct pmci_sampler_event *e)
{
	int tracefs, code;

	if (!may_read_raw(e))
		return add_notice(s, e,
		    "its fields are not recorded: they need CAP_PERFMON, or kernel.perf_event_paranoid=-1");
	if ((tracefs = pmci_tracefs_open(e->info.name)) < 0)
		return -1;
	e->format = pmci_tracefs_format(tracefs, e->event->tracepoint);
	code = errno;
	(void)close(tracefs);
	if (e->format != NULL) {
		e->sample_type |= PERF_SAMPLE_RAW;
		return 0;
	}
	if (pmci_refusal_shortage(code) < 0)
		return -1;
	return add_notice(s, e,
	    "its fields are not recorded: its format in tracefs cannot be read");
}

/* Whether the kernel itself knows the address that caused the event. */
static bool
has_own_address(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return (attr->bp_type & HW_BREAKPOINT_RW) != 0;
	return attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
		attr->config == PERF_COUNT_SW_ALIGNMENT_FAULTS);
}

static int
ask_for_data(struct pmc_sampler *s, struct pmci_sampler_event *e)
{
	if (has_own_address(&e->event->parts[0].attr))
		e->sample_type |= PERF_SAMPLE_ADDR;
	else if ((e->flags & PMC_EVENT_MEMORY) == 0)
		return 0;
	else if (e->info.precise > 0 || e->info.pmc_class == PMC_CLASS_IBS)
		e->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT |
		    PERF_SAMPLE_DATA_SRC;
	else
		return add_notice(s, e,
		    "it has no data addresses: page faults, watchpoints and precise events such as mem-loads or ibs-op do");
	s->data_maps = true;
	return 0;
}

static int
set_sampling(struct pmc_sampler *s, struct pmci_sampler_event *e,
    const struct pmc_event_opts *opts)
{
	if ((e->flags & (PMC_EVENT_CALLCHAIN | PMC_EVENT_USER_CALLCHAIN)) != 0)
		e->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if ((e->flags & PMC_EVENT_STACK_COPY) != 0)
		e->sample_type |=
		    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if ((e->flags & PMC_EVENT_GROUP_VALUES) != 0)
		read_group_at_samples(e);
	if ((e->flags & PMC_EVENT_RAW) != 0 && e->event->tracepoint != NULL &&
	    ask_for_raw(s, e) < 0)
		return -1;
	if ((e->flags & (PMC_EVENT_ADDRESS | PMC_EVENT_MEMORY)) != 0 &&
	    ask_for_data(s, e) < 0)
		return -1;
	if (e->event->branches)
		e->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	if (opts->period != 0 && !e->event->stand_in)
		return set_period(s, e, opts->period);
	if (opts->frequency != 0)
		return set_frequency(s, e, opts->frequency);
	return e->event->tick_hz != 0 ? set_period(s, e, 1) :
					set_frequency(s, e, DEFAULT_HZ);
}

static int
usage_error(const char *text)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s", text);
}

static int
check_options(const struct pmc_sampler *s, const struct pmc_event_opts *opts)
{
	const uint32_t flags = opts->flags;

	if ((flags & ~KNOWN_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "unknown event flags %#x", flags & ~KNOWN_FLAGS);
	if (opts->period != 0 && opts->frequency != 0)
		return usage_error("give a period or a frequency, not both");
	if ((flags & PMC_EVENT_MEMBER) != 0 && s->ngroups == 0)
		return usage_error(
		    "the first event cannot be a member: it has no leader");
	if ((flags & PMC_EVENT_MEMBER) != 0 &&
	    s->groups[s->ngroups - 1].attached)
		return usage_error(
		    "a group that has been attached takes no more members");
	if ((flags & PMC_EVENT_MEMBER) != 0 &&
	    s->groups[s->ngroups - 1].count == GROUP_MAX)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "a group has at most %d events", GROUP_MAX);
	if ((flags & PMCI_COUNTS_FLAGS) != 0 &&
	    (flags & PMC_EVENT_COUNT_ONLY) == 0)
		return usage_error(
		    "counts at exits and switches are for events that only count");
	if ((flags & PMC_EVENT_TRACE) != 0 &&
	    (flags & PMC_EVENT_COUNT_ONLY) != 0)
		return usage_error("a tracer cannot be counted");
	if ((flags & PMC_EVENT_STACK_COPY) != 0 && pmci_user_registers() == 0)
		return pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "stacks are copied only on x86-64 and arm64");
	return 0;
}

static int
needs_kernel(const char *what)
{
	(void)pmci_fail(EPERM, PMC_CAUSE_PRIVILEGE,
	    "%s needs the privilege to measure the kernel", what);
	return pmci_remedy(
	    "set kernel.perf_event_paranoid=1, or run with CAP_PERFMON");
}

static int
resolve(struct pmci_sampler_event *e, const struct pmc_event_opts *opts)
{
	const struct pmci_event_use use = {
		.sampling = (e->flags & PMC_EVENT_COUNT_ONLY) == 0,
		.system = (e->flags & PMC_EVENT_SYSTEM) != 0,
		.trace = (e->flags & PMC_EVENT_TRACE) != 0,
		.stack_copy = (e->flags & PMC_EVENT_STACK_COPY) != 0,
		.memory = (e->flags & PMC_EVENT_MEMORY) != 0,
		.branches =
		    (e->flags & (PMC_EVENT_BRANCHES | PMC_EVENT_COUNT_ONLY)) ==
		    PMC_EVENT_BRANCHES,
		.name = opts->name,
		.filter = opts->filter
	};

	if ((e->event = pmci_event_resolve(e->spec, &use)) == NULL)
		return -1;
	e->info = e->event->info;
	if (e->event->source == PMCI_SOURCE_SWITCH_RECORDS)
		return needs_kernel(
		    "logging or sampling context switches, unlike counting them,");
	if ((e->flags & PMC_EVENT_SWITCH_COUNTS) != 0 &&
	    pmci_perf_access(true) != 0)
		return needs_kernel("a count at each context switch");
	return 0;
}

/* With no children in it, a count is the process's whoever reports what. */
static int
choose_exit_source(struct pmc_sampler *s, struct pmci_sampler_event *e,
    const struct pmci_event_group *group)
{
	const struct pmci_event *const event = e->event;

	if ((group->flags & PMC_EVENT_DESCENDANTS) == 0 ||
	    pmci_kernel_reports_exits()) {
		e->exits = PMCI_EXITS_READ;
		return 0;
	}
	if (event->clock || (event->caps & PMC_CAP_INTERRUPT) == 0 ||
	    (event->pool != PMCI_POOL_NONE &&
		event->pool != PMCI_POOL_BREAKPOINT))
		return add_notice(s, e,
		    "there are no totals at exits: this kernel does not report a child's count; leave out descendants, or use Linux 6.19");
	e->exits = PMCI_EXITS_SAMPLED;
	e->period = 1;
	e->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

static int
prepare(struct pmc_sampler *s, struct pmci_sampler_event *e,
    const struct pmc_event_opts *opts, struct pmci_event_group *group)
{
	if (resolve(e, opts) < 0) {
		const struct pmc_error *const error = pmc_last_error();

		if ((e->flags & PMC_EVENT_OPTIONAL) == 0 ||
		    error->cause == PMC_CAUSE_USAGE ||
		    error->cause == PMC_CAUSE_MEMORY)
			return -1;
		e->reason = strdup(error->message);
		return e->reason != NULL ? 0 : pmci_no_memory();
	}
	if ((e->flags & (PMC_EVENT_COUNT_ONLY | PMC_EVENT_TRACE)) == 0 &&
	    set_sampling(s, e, opts) < 0)
		return -1;
	if ((e->flags & PMC_EVENT_EXIT_COUNTS) != 0 &&
	    choose_exit_source(s, e, group) < 0)
		return -1;
	if ((e->flags & PMC_EVENT_TRACE) != 0)
		e->weight =
		    opts->period != 0 ? opts->period : e->event->default_period;
	if (group->no_inherit ||
	    ((e->sample_type & PERF_SAMPLE_READ) == 0 &&
		(e->flags & PMC_EVENT_SWITCH_COUNTS) == 0) ||
	    pmci_kernel_inherits_sample_read())
		return 0;
	group->no_inherit = true;
	return add_notice(s, e,
	    "new threads and children are not measured: their values at a sample or switch need Linux 6.12");
}

static void
free_event(struct pmci_sampler_event *e)
{
	pmci_event_free(e->event);
	free(e->spec);
	free(e->notice);
	free(e->reason);
	free(e->format);
	free(e);
}

int
pmci_events_add(
    struct pmc_sampler *s, const char *spec, const struct pmc_event_opts *opts)
{
	const bool member = (opts->flags & PMC_EVENT_MEMBER) != 0;
	struct pmci_event_group group = { .first = s->nevents,
		.flags = opts->flags };
	struct pmci_sampler_event *e;

	if (spec == NULL)
		return usage_error("no event is named");
	if (check_options(s, opts) < 0)
		return -1;
	if (!ARRAY_RESERVE(s->events, s->events_capacity, s->nevents + 1) ||
	    !ARRAY_RESERVE(s->groups, s->groups_capacity, s->ngroups + 1) ||
	    (e = malloc(sizeof(*e))) == NULL)
		return pmci_no_memory();
	*e = blank_event(s, PMCI_ROLE_CALLER, NULL);
	e->info.name = e->info.spec = e->spec = strdup(spec);
	e->index = (uint32_t)s->nevents;
	e->flags = opts->flags;
	if (member)
		group = s->groups[s->ngroups - 1];
	/* A member with no rate of its own is there for the leader's samples.
	 */
	if (member && (group.flags & PMC_EVENT_GROUP_VALUES) != 0 &&
	    opts->period == 0 && opts->frequency == 0)
		e->flags |= PMC_EVENT_COUNT_ONLY;
	if ((e->spec == NULL ? pmci_no_memory() : prepare(s, e, opts, &group)) <
	    0) {
		free_event(e);
		return -1;
	}
	group.count++;
	if (e->reason == NULL)
		group.flags |= e->flags & PMCI_COUNTS_FLAGS;
	else if (!member)
		group.flags &= ~PMCI_COUNTS_FLAGS;
	s->ngroups += !member;
	s->groups[s->ngroups - 1] = group;
	e->info.group = (uint32_t)s->ngroups - 1;
	s->events[s->nevents++] = e;
	return (int)e->index;
}

void
pmci_events_end_attach(struct pmc_sampler *s, bool failed)
{
	for (size_t i = 0; i < s->nevents; i++) {
		struct pmci_sampler_event *const e = s->events[i];

		if (failed && e->in_attach) {
			free(e->reason);
			e->reason = NULL;
			e->opened = false;
		}
		e->in_attach = false;
	}
}

void
pmci_events_free(struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nevents; i++)
		free_event(s->events[i]);
	free(s->events);
	free(s->groups);
}

const struct pmci_sampler_event *
pmci_events_first_sampled(const struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nevents; i++)
		if (pmci_takes_samples(s->events[i]))
			return s->events[i];
	return NULL;
}

/*
 * A clock that is sampled in one mode shows how much time went to the other.
 * Where the caller samples something else, the side-band events are that clock.
 */
void
pmci_events_configure_sideband(struct pmc_sampler *s)
{
	const struct pmci_sampler_event *const first =
	    pmci_events_first_sampled(s);

	if (!pmci_wants_context(s) || first == NULL ||
	    first->info.scope == PMC_SCOPE_ALL || first->event->clock)
		return;
	s->task_sideband.period = s->cpu_sideband.period =
	    SIDEBAND_CLOCK_PERIOD;
	s->task_sideband.info.scope = s->cpu_sideband.info.scope =
	    first->info.scope;
}

/* Only switches tell whose trace is in a CPU's stream, or in a snapshot. */
static bool
needs_switches_for_trace(
    const struct pmc_sampler *s, const struct pmci_sampler_event *sideband)
{
	bool traces = false;

	for (size_t i = 0; i < s->nevents; i++)
		traces |= (s->events[i]->flags & PMC_EVENT_TRACE) != 0;
	return traces && pmci_wants_context(s) &&
	    (sideband == &s->cpu_sideband ||
		(s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0);
}

static bool
reports_switches(
    const struct pmc_sampler *s, const struct pmci_sampler_event *sideband)
{
	return sideband != &s->map_sideband &&
	    ((s->opts.flags & PMC_SAMPLER_SWITCHES) != 0 ||
		needs_switches_for_trace(s, sideband));
}

bool
pmci_sideband_is_split(
    const struct pmc_sampler *s, const struct pmci_sampler_event *sideband)
{
	return pmci_wants_context(s) && s->kernel_counts_losses &&
	    (sideband->period != 0 || reports_switches(s, sideband));
}

static void
sideband_attr(const struct pmc_sampler *s, const struct pmci_sampler_event *e,
    struct perf_event_attr *attr)
{
	*attr = pmci_dummy_attr();
	if (e->period != 0) {
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->exclude_kernel = e->info.scope == PMC_SCOPE_USER;
		attr->exclude_user = e->info.scope == PMC_SCOPE_KERNEL;
	}
	attr->context_switch = reports_switches(s, e);
	if (pmci_sideband_is_split(s, e))
		return;
	attr->task = attr->comm = attr->comm_exec = 1;
	attr->mmap = attr->mmap2 = attr->build_id = pmci_wants_context(s);
}

void
pmci_event_attr(const struct pmc_sampler *s, const struct pmci_sampler_event *e,
    struct perf_event_attr *attr)
{
	if (e->role == PMCI_ROLE_SIDEBAND)
		sideband_attr(s, e, attr);
	else if (e->role == PMCI_ROLE_SWITCH)
		*attr = (struct perf_event_attr) { .type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_CONTEXT_SWITCHES };
	attr->freq = e->period == 0 && e->frequency != 0;
	attr->sample_period = attr->freq ? e->frequency : e->period;
	attr->sample_type = e->sample_type;
	attr->read_format = e->read_format;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->inherit_stat = e->exits == PMCI_EXITS_READ;
	if ((e->sample_type & PERF_SAMPLE_STACK_USER) != 0) {
		attr->sample_regs_user = pmci_user_registers();
		attr->sample_stack_user = (uint32_t)s->opts.stack_bytes;
	}
	/* Side-band events may be open before such an event is added. */
	attr->mmap_data =
	    (e->sample_type & PERF_SAMPLE_ADDR) != 0 && pmci_wants_context(s);
	if ((e->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
		    (attr->exclude_user ? 0u : PERF_SAMPLE_BRANCH_USER) |
		    (attr->exclude_kernel ? 0u : PERF_SAMPLE_BRANCH_KERNEL);
	/* Arm's profiling extension traces one operation in each period. */
	if ((e->flags & PMC_EVENT_TRACE) != 0)
		attr->sample_period = max_u64(e->weight, 1);
}
