#include "common/accounting/cpu_usage.h"

#include <dirent.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/procfs.h"

/* A running thread's time is brought up to date at each tick, 100 Hz or more.
 */
#define TICK_MAX_NS (10 * NS_PER_MS)

enum { TREE_DEPTH_MAX = 256 };

static uint64_t
ticks_ns(uint64_t ticks)
{
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static uint64_t
online_cpus(void)
{
	return (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static void
add_children_of_thread(struct pid_list *list, pid_t parent, const char *tid)
{
	char path[PATH_MAX];
	FILE *file;
	pid_t child;

	if (!path_format(path, "/proc/%d/task/%s/children", parent, tid) ||
	    (file = fopen(path, "re")) == NULL)
		return;
	while (fscanf(file, "%d", &child) == 1 &&
	    ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		list->items[list->count++] = child;
	(void)fclose(file);
}

void
pid_list_add_children(struct pid_list *list, pid_t parent)
{
	char path[32];
	DIR *threads;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", parent);
	if ((threads = opendir(path)) == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(threads)) != NULL;)
		if (entry->d_name[0] != '.')
			add_children_of_thread(list, parent, entry->d_name);
	(void)closedir(threads);
}

bool
pid_list_has(const struct pid_list *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == pid)
			return true;
	return false;
}

uint64_t
cpu_usage_process_ns(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
}

/* Adds a process, with the children that it has reaped. */
static bool
add_process(struct cpu_usage *usage, pid_t pid, bool is_target)
{
	const uint64_t own_ns = cpu_usage_process_ns(pid);
	struct pmci_proc_stat stat;

	if (!pmci_proc_stat(pid, 0, &stat))
		return false;
	*(is_target ? &usage->own_ns : &usage->descendants_ns) += own_ns;
	usage->descendants_ns += ticks_ns(stat.cutime + stat.cstime);
	usage->user_ns += ticks_ns(stat.utime + stat.cutime);
	usage->system_ns += ticks_ns(stat.stime + stat.cstime);
	usage->faults +=
	    stat.minflt + stat.cminflt + stat.majflt + stat.cmajflt;
	usage->error_ns += (stat.cminflt > 0 ? ticks_ns(2) : 0) +
	    TICK_MAX_NS * min_u64(stat.num_threads, online_cpus());
	return true;
}

struct process_walk {
	struct cpu_usage *usage;
	const struct pid_list *others;
	enum cpu_usage_bound bound;
};

static bool
add_tree(
    const struct process_walk *w, pid_t pid, bool is_target, unsigned depth)
{
	struct pid_list children = { 0 };

	if (w->bound == CPU_USAGE_AT_LEAST &&
	    !add_process(w->usage, pid, is_target))
		return false;
	if (depth < TREE_DEPTH_MAX)
		pid_list_add_children(&children, pid);
	for (size_t i = 0; i < children.count; i++)
		if (children.items[i] != getpid() &&
		    !pid_list_has(w->others, children.items[i]))
			(void)add_tree(w, children.items[i], false, depth + 1);
	free(children.items);
	return w->bound == CPU_USAGE_AT_LEAST ||
	    add_process(w->usage, pid, is_target);
}

bool
cpu_usage_add_tree(struct cpu_usage *usage, pid_t pid, bool is_target,
    const struct pid_list *others, enum cpu_usage_bound bound)
{
	return add_tree(
	    &(struct process_walk) { usage, others, bound }, pid, is_target, 0);
}

static uint64_t
timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND +
	    (uint64_t)time.tv_usec * NS_PER_US;
}

void
cpu_usage_add_reaped(
    struct cpu_usage *usage, const struct rusage *reaped, uint64_t own_ns)
{
	const uint64_t user_ns = timeval_ns(reaped->ru_utime);
	const uint64_t system_ns = timeval_ns(reaped->ru_stime);

	usage->own_ns += own_ns;
	usage->descendants_ns += excess(user_ns + system_ns, own_ns);
	usage->user_ns += user_ns;
	usage->system_ns += system_ns;
	usage->switches += (uint64_t)(reaped->ru_nvcsw + reaped->ru_nivcsw);
	usage->faults += (uint64_t)(reaped->ru_minflt + reaped->ru_majflt);
	usage->peak_bytes =
	    max_u64(usage->peak_bytes, (uint64_t)reaped->ru_maxrss * 1024);
}

bool
cpu_usage_add_cgroup(struct cpu_usage *usage, const char *path)
{
	char name[PATH_MAX], text[256];
	uint64_t all, user, system;

	if (!path_format(name, "%s/cpu.stat", path) ||
	    pmci_read_start(name, text, sizeof(text)) < 0 ||
	    sscanf(text,
		"usage_usec %" SCNu64 " user_usec %" SCNu64
		" system_usec %" SCNu64,
		&all, &user, &system) != 3)
		return false;
	usage->own_ns += all * NS_PER_US;
	usage->user_ns += user * NS_PER_US;
	usage->system_ns += system * NS_PER_US;
	usage->error_ns += TICK_MAX_NS * online_cpus();
	return true;
}

/* From a line of /proc/stat. Guest time, after these, is part of user time. */
static void
parse_cpu_line(const char *line, uint64_t *cpu_ns)
{
	enum { USER_TO_STEAL = 8 };
	char *at;
	const unsigned long cpu = strtoul(line + strlen("cpu"), &at, 10);

	for (int i = 0; cpu < CPU_SETSIZE && i < USER_TO_STEAL; i++)
		cpu_ns[cpu] += ticks_ns(strtoull(at, &at, 10));
}

uint64_t
cpu_usage_read_machine(uint64_t *cpu_ns)
{
	FILE *const file = fopen("/proc/stat", "re");
	uint64_t switches = 0;
	char *line = NULL;
	size_t size = 0;

	if (cpu_ns != NULL)
		memset(cpu_ns, 0, CPU_SETSIZE * sizeof(*cpu_ns));
	if (file == NULL)
		return 0;
	while (getline(&line, &size, file) > 0 &&
	    sscanf(line, "ctxt %" SCNu64, &switches) != 1)
		if (cpu_ns != NULL && strncmp(line, "cpu", 3) == 0 &&
		    line[3] != ' ')
			parse_cpu_line(line, cpu_ns);
	free(line);
	(void)fclose(file);
	return switches;
}

void
cpu_usage_add_between(struct cpu_usage *sum, const struct cpu_usage *from,
    const struct cpu_usage *to)
{
	/* A target reaped by another moves from own_ns to descendants_ns. */
	const uint64_t all_ns = excess(to->own_ns + to->descendants_ns,
	    from->own_ns + from->descendants_ns);
	const uint64_t own_ns =
	    min_u64(all_ns, excess(to->own_ns, from->own_ns));

	sum->own_ns += own_ns;
	sum->descendants_ns += all_ns - own_ns;
	sum->user_ns += excess(to->user_ns, from->user_ns);
	sum->system_ns += excess(to->system_ns, from->system_ns);
	sum->switches += excess(to->switches, from->switches);
	sum->faults += excess(to->faults, from->faults);
	sum->peak_bytes = max_u64(sum->peak_bytes, to->peak_bytes);
	/* Only a low first reading can make the difference too large. */
	sum->error_ns += from->error_ns;
}
