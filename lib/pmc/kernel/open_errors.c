#include "pmc/kernel/open_errors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/pmu.h"
#include "pmc/kernel/sysfs.h"

/* Root in a user namespace has capabilities that perf events ignore. */
static bool
in_user_namespace(void)
{
	char map[128];

	if (pmci_read_text_at(AT_FDCWD, "/proc/self/uid_map", map, sizeof(map)))
		return errno == EOVERFLOW;
	return strstr(map, "4294967295") == NULL;
}

static bool
has_capability(unsigned int number)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
		0 };
	struct __user_cap_data_struct data[2] = { 0 };

	return syscall(SYS_capget, &header, data) == 0 &&
	    (data[number / 32].effective >> number % 32 & 1) != 0 &&
	    !in_user_namespace();
}

bool
pmci_has_perfmon(void)
{
	return has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
}

static bool
is_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE ||
	    attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW;
}

int
pmci_refusal_no_pmu(int code, const char *name)
{
	(void)pmci_fail(code, PMC_CAUSE_NO_PMU,
	    "%s needs hardware counters, and this machine has no PMU", name);
	return pmci_remedy(
	    "use task-clock, cpu-clock, page-faults or context-switches, "
	    "which work here; for a virtual machine, turn on its virtual PMU");
}

static int
sandboxed(const struct pmci_refusal *r)
{
	if (r->code != EACCES && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0) {
		(void)pmci_fail(r->code, PMC_CAUSE_SANDBOX,
		    "cannot measure %s: a seccomp sandbox blocks "
		    "perf_event_open",
		    r->name);
		return pmci_remedy("allow that system call; in Docker, run "
				   "with --cap-add PERFMON");
	}
	if (r->code == ENOSYS) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "cannot measure %s: this kernel has no perf_event_open",
		    r->name);
		return pmci_remedy("use a kernel with CONFIG_PERF_EVENTS; "
				   "gVisor and WSL 1 have none");
	}
	(void)pmci_fail(r->code, PMC_CAUSE_SANDBOX,
	    "cannot measure %s: a security policy forbids it", r->name);
	return pmci_remedy(
	    "look for a denial by SELinux, AppArmor or lockdown in dmesg");
}

static int
paranoid_too_high(
    const struct pmci_refusal *r, int level, int needed, const char *otherwise)
{
	static const char *const what[] = { " on whole CPUs", " in the kernel",
		"" };

	if (level == INT_MAX)
		(void)pmci_fail(r->code, PMC_CAUSE_PRIVILEGE,
		    "cannot measure %s%s: permission denied", r->name,
		    what[needed]);
	else
		(void)pmci_fail(r->code, PMC_CAUSE_PRIVILEGE,
		    "cannot measure %s%s: perf_event_paranoid is %d", r->name,
		    what[needed], level);
	return pmci_remedy("run `sudo sysctl kernel.perf_event_paranoid=%d'%s, "
			   "or run %s",
	    needed, in_user_namespace() ? " on the host" : "", otherwise);
}

static int
needs_root(const struct pmci_refusal *r)
{
	(void)pmci_fail(r->code, PMC_CAUSE_PRIVILEGE,
	    "cannot measure %s: it needs root at any perf_event_paranoid level",
	    r->name);
	return pmci_remedy("run with sudo, or with CAP_SYS_ADMIN");
}

/* Intel's `any' bit counts the core's other thread too, whatever it runs. */
static bool
counts_both_threads(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && (attr->config >> 21 & 1) != 0 &&
	    pmci_cpu_vendor() == PMCI_VENDOR_INTEL;
}

static int
denied(const struct pmci_refusal *r)
{
	const int level = pmci_perf_paranoid(), basic = pmci_perf_access(false);
	const bool whole_cpu =
	    r->pid == -1 || r->cgroup || counts_both_threads(r->attr);
	const int needed = whole_cpu ? 0 : r->attr->exclude_kernel ? 2 : 1;
	const bool admin = has_capability(CAP_SYS_ADMIN);

	/*
	 * Debian's level 3 gives EACCES, and yields only to CAP_SYS_ADMIN. A
	 * filter gives EPERM or ENOSYS.
	 */
	if (admin || (basic != 0 && (basic != EACCES || level <= 2)))
		return sandboxed(r);
	if (basic != 0)
		return paranoid_too_high(r, level, needed, "as root");
	if (has_capability(CAP_PERFMON))
		return needs_root(r);
	if (level > needed && needed < 2)
		return paranoid_too_high(r, level, needed, "with CAP_PERFMON");
	if (whole_cpu || r->pid == 0 || r->code == EPERM)
		return needs_root(r);
	(void)pmci_fail(r->code, PMC_CAUSE_PRIVILEGE,
	    "cannot measure process %d: it is another user's, or is set-id",
	    r->pid);
	return pmci_remedy("run as that user, or with CAP_PERFMON");
}

/* Whether the kernel takes `attr' for the same target, outside any group. */
static bool
opens_as(const struct pmci_refusal *r, struct perf_event_attr attr)
{
	return pmci_perf_try(&attr, r->cgroup ? -1 : r->pid, r->cpu) == 0;
}

static bool
is_too_precise(const struct pmci_refusal *r)
{
	struct perf_event_attr imprecise = *r->attr;

	imprecise.precise_ip = 0;
	return r->attr->precise_ip != 0 && opens_as(r, imprecise);
}

static int
too_precise(const struct pmci_refusal *r)
{
	(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
	    "this machine cannot sample %s so precisely", r->name);
	return pmci_remedy("leave out the :p modifier%s",
	    pmci_cpu_vendor() != PMCI_VENDOR_AMD ?
		"" :
		"; on AMD it means IBS, which samples only cycles, in user "
		"and kernel mode together, with CAP_PERFMON");
}

static int
unsupported(const struct pmci_refusal *r)
{
	const bool sampling = r->attr->sample_period != 0;
	struct pmci_pmus cores;

	if (is_hardware(r->attr) && pmci_pmus_core(&cores) == 0) {
		free(cores.items);
		if (cores.count == 0)
			return pmci_refusal_no_pmu(r->code, r->name);
	}
	if (is_too_precise(r))
		return too_precise(r);
	if (r->code == EOPNOTSUPP && sampling) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "this machine cannot sample %s", r->name);
		return pmci_remedy("count it, or sample cpu-clock");
	}
	(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
	    "this CPU or kernel does not support %s", r->name);
	return pmci_remedy("pmc list shows the events that it has");
}

/* Whether the event opens with nothing asked of it but to count. */
static bool
opens_alone(const struct pmci_refusal *r)
{
	struct perf_event_attr plain = *r->attr;

	plain.sample_type = 0;
	plain.read_format = 0;
	return !r->cgroup && pmci_perf_try(&plain, r->pid, r->cpu) == 0;
}

static bool
is_period_too_short(const struct pmci_refusal *r)
{
	struct perf_event_attr longer = *r->attr;

	longer.sample_period = PMCI_TRIAL_PERIOD;
	return !r->attr->freq && r->attr->sample_period != 0 &&
	    r->attr->sample_period < PMCI_TRIAL_PERIOD &&
	    !opens_as(r, *r->attr) && opens_as(r, longer);
}

/* These are the newest attributes that the library cannot do without. */
static bool
is_kernel_too_old(const struct pmci_refusal *r)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.inherit = 1,
		.inherit_thread = r->attr->inherit_thread,
		.build_id = r->attr->build_id };

	return (attr.inherit_thread || attr.build_id) &&
	    pmci_perf_try(&attr, 0, -1) == EINVAL;
}

static int
needs_slots_leader(const struct pmci_refusal *r)
{
	(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
	    "%s can only be counted, and only in a group that starts with slots",
	    r->name);
	return pmci_remedy(
	    "use pmc stat --topdown, or count '{slots,%s}'", r->name);
}

static int
invalid(const struct pmci_refusal *r)
{
	long long rate;

	if (r->attr->freq &&
	    pmci_sysfs_number(
		&rate, "/proc/sys/kernel/perf_event_max_sample_rate") == 0 &&
	    r->attr->sample_freq > (unsigned long long)rate) {
		(void)pmci_fail(r->code, PMC_CAUSE_USAGE,
		    "cannot sample %s at %llu Hz: the kernel's limit is %lld",
		    r->name, r->attr->sample_freq, rate);
		return pmci_remedy("sample less often, or raise the sysctl "
				   "kernel.perf_event_max_sample_rate");
	}
	if (is_kernel_too_old(r)) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "cannot measure %s: this kernel is too old", r->name);
		return pmci_remedy("use Linux 5.15 or later");
	}
	if (pmci_is_topdown_metric(r->attr))
		return needs_slots_leader(r);
	if (is_period_too_short(r)) {
		(void)pmci_fail(r->code, PMC_CAUSE_USAGE,
		    "a period of %llu is too short for %s",
		    r->attr->sample_period, r->name);
		return pmci_remedy("sample less often%s",
		    r->attr->precise_ip != 0 ? ", or less precisely" : "");
	}
	if (r->member && r->attr->type != PERF_TYPE_SOFTWARE &&
	    r->attr->type != PERF_TYPE_TRACEPOINT &&
	    r->attr->type != PERF_TYPE_BREAKPOINT && !r->attr->pinned &&
	    opens_as(r, *r->attr)) {
		(void)pmci_fail(r->code, PMC_CAUSE_NO_COUNTER,
		    "no counter is left for %s in its group", r->name);
		return pmci_remedy("split the group, or let it be multiplexed");
	}
	if (r->attr->type == PERF_TYPE_BREAKPOINT && !opens_alone(r)) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "this CPU cannot watch %s", r->name);
		return pmci_remedy("watch 1, 2, 4 or 8 aligned bytes of user "
				   "memory, with :w, :rw or :x");
	}
	if (r->attr->sample_type != 0 && opens_alone(r)) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "this kernel cannot put what was asked for in samples of %s",
		    r->name);
		return pmci_remedy("ask for less in each sample, or use a "
				   "newer kernel");
	}
	/* Such is IBS before Linux 6.2. */
	if (!r->member && !r->cgroup && r->pid >= 0 && r->cpu >= 0 &&
	    pmci_perf_try(r->attr, -1, r->cpu) == 0) {
		(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "this kernel has %s for whole CPUs, not for a process",
		    r->name);
		return pmci_remedy(
		    "use pmc record -a or pmc stat -a, or PMC_EVENT_SYSTEM");
	}
	return unsupported(r);
}

static int
taken(const struct pmci_refusal *r)
{
	if (r->attr->type == PERF_TYPE_BREAKPOINT) {
		(void)pmci_fail(r->code, PMC_CAUSE_NO_COUNTER,
		    "no debug register is left for %s", r->name);
		return pmci_remedy("watch fewer addresses, or let them be "
				   "multiplexed");
	}
	(void)pmci_fail(r->code, PMC_CAUSE_NO_COUNTER,
	    "the hardware for %s is in use", r->name);
	return pmci_remedy("stop the other profiler or tracer");
}

static int
no_controller(const struct pmci_refusal *r)
{
	(void)pmci_fail(r->code, PMC_CAUSE_TARGET,
	    "cannot measure %s: the cgroup has no perf_event controller, or is gone",
	    r->name);
	return pmci_remedy(
	    "name it under /sys/fs/cgroup/perf_event if that is "
	    "mounted; otherwise enable any controller, as with "
	    "`echo +pids >/sys/fs/cgroup/cgroup.subtree_control'");
}

static bool
lacks_branch_records(const struct pmci_refusal *r)
{
	struct perf_event_attr plain = *r->attr;

	plain.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	plain.branch_sample_type = 0;
	return plain.sample_type != r->attr->sample_type &&
	    (r->code == EOPNOTSUPP || r->code == EINVAL) &&
	    !opens_as(r, *r->attr) && opens_as(r, plain);
}

static int
no_branch_records(const struct pmci_refusal *r)
{
	(void)pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
	    "this CPU or kernel has no branch records for %s", r->name);
	return pmci_remedy("sample without them: they need Intel's LBR, AMD's "
			   "from Zen 4 on, or Arm's BRBE, which few VMs offer");
}

int
pmci_refusal_explain(const struct pmci_refusal *r)
{
	cpu_set_t online;

	if (pmci_refusal_shortage(r->code) < 0)
		return -1;
	if ((r->code == ENODEV || r->code == EINVAL) && r->cpu >= 0 &&
	    pmci_sysfs_cpus(&online, "/sys/devices/system/cpu/online") == 0 &&
	    r->cpu < CPU_SETSIZE && !CPU_ISSET((size_t)r->cpu, &online))
		return pmci_fail(r->code, PMC_CAUSE_TARGET,
		    "CPU %d is offline or absent", r->cpu);
	if (r->cgroup && r->code == EBADF) {
		(void)pmci_fail(r->code, PMC_CAUSE_TARGET,
		    "cannot measure %s: the directory is no cgroup", r->name);
		return pmci_remedy("name one under /sys/fs/cgroup");
	}
	if (r->cgroup && r->code == ENOENT &&
	    pmci_perf_try(r->attr, -1, r->cpu) == 0)
		return no_controller(r);
	if (lacks_branch_records(r))
		return no_branch_records(r);
	switch (r->code) {
	case EACCES:
	case EPERM:
		return denied(r);
	case ENOSYS:
		return pmci_perf_access(false) ? sandboxed(r) : unsupported(r);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
		return unsupported(r);
	case EINVAL:
		return invalid(r);
	case ENOSPC:
	case EBUSY:
		return taken(r);
	case ESRCH:
		return pmci_fail(r->code, PMC_CAUSE_TARGET,
		    "there is no process %d, or it is exiting", r->pid);
	case EOVERFLOW:
		(void)pmci_fail(r->code, PMC_CAUSE_USAGE,
		    "the callchains asked of %s are too deep", r->name);
		return pmci_remedy(
		    "raise the sysctl kernel.perf_event_max_stack");
	default:
		return pmci_fail(r->code, PMC_CAUSE_UNSUPPORTED,
		    "the kernel refused %s: %s", r->name, strerror(r->code));
	}
}
