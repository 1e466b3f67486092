#include "pmc/sample/synthesize.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/pmc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/record.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/maps.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/tracer_record.h"

struct synthesis {
	struct pmc_sampler *sampler;
	pid_t pid;
	uint64_t time_ns;
};

static int
synthesize_start(struct pmc_sampler *s, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_START, time_ns);
	struct utsname names;

	record.u.start =
	    (struct pmc_record_start) { .origin = PMC_ORIGIN_LIBPMC,
		    .machine = PMCI_ELF_MACHINE,
		    .cputype = pmci_core_pmu()->cputype,
		    .ncpu = (uint32_t)pmci_cpu_count(),
		    .cpuid = pmci_cpu_id(),
		    .host = uname(&names) == 0 ? names.nodename : NULL };
	record.u.start.wall_ns =
	    clock_ns(CLOCK_REALTIME) - (monotonic_ns() - time_ns);
	return pmci_deliver(s, &record);
}

static uint32_t
freebsd_flags(uint32_t flags)
{
	static const uint32_t pairs[][2] = { { PMC_EVENT_DESCENDANTS,
						 PMC_F_DESCENDANTS },
		{ PMC_EVENT_SWITCH_COUNTS, PMC_F_LOG_PROCCSW },
		{ PMC_EVENT_EXIT_COUNTS, PMC_F_LOG_PROCEXIT },
		{ PMC_EVENT_CALLCHAIN, PMC_F_CALLCHAIN },
		{ PMC_EVENT_USER_CALLCHAIN, PMC_F_USERCALLCHAIN } };
	uint32_t theirs = 0;

	for (size_t i = 0; i < nitems(pairs); i++)
		if ((flags & pairs[i][0]) != 0)
			theirs |= pairs[i][1];
	return theirs;
}

static int
synthesize_event(
    struct pmc_sampler *s, const struct pmci_sampler_event *e, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, time_ns);
	const bool counting = (e->flags & PMC_EVENT_COUNT_ONLY) != 0;

	record.event = e->index;
	record.u.event = (struct pmc_record_event) { .name = e->info.name,
		.unit = e->weighs_in_ns ? "ns" : e->info.unit,
		.period = e->period != 0 ? e->weight : 0,
		.frequency = e->frequency,
		.flags = (counting ? PMC_DECLARED_COUNTING : 0) |
		    (e->system ? PMC_DECLARED_SYSTEM : 0),
		.pmc_flags = freebsd_flags(e->flags),
		.scope = e->info.scope,
		.precise = e->info.precise,
		.format = e->format };
	if (e->format != NULL && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		record.u.event.flags |= PMC_DECLARED_RAW_BIG_ENDIAN;
	if (pmci_deliver_context(s, &record) < 0)
		return -1;
	return (e->flags & PMC_EVENT_TRACE) != 0 ?
	    pmci_tracer_deliver(s, e, time_ns) :
	    0;
}

static int
deliver_map(const struct synthesis *d, enum pmc_record_type type,
    const struct pmc_record_map *map)
{
	struct pmc_record record = record_blank(type, d->time_ns);

	record.pid = record.tid = d->pid;
	record.u.map = *map;
	return pmci_deliver(d->sampler, &record);
}

static int
synthesize_map(void *synthesis, const struct pmc_record_map *map)
{
	return deliver_map(synthesis, PMC_RECORD_MAP, map);
}

static int
synthesize_data_map(void *synthesis, const struct pmc_record_map *map)
{
	return deliver_map(synthesis, PMC_RECORD_DATA_MAP, map);
}

int
pmci_synthesize_recording(struct pmc_sampler *s, uint64_t time_ns)
{
	bool kernel = false;

	if (!s->begun && pmci_wants_context(s) &&
	    synthesize_start(s, time_ns) < 0)
		return -1;
	s->begun = true;
	s->latest = max_u64(s->latest, time_ns);
	for (size_t i = 0; i < s->nevents; i++) {
		struct pmci_sampler_event *const e = s->events[i];

		if (e->declared || e->reason != NULL)
			continue;
		e->declared = true;
		kernel |= (e->flags & PMC_EVENT_COUNT_ONLY) == 0 &&
		    e->info.scope != PMC_SCOPE_USER;
		if (synthesize_event(s, e, time_ns) < 0)
			return -1;
	}
	if (kernel && !s->kernel_maps_delivered && pmci_wants_context(s)) {
		s->kernel_maps_delivered = true;
		if (pmci_maps_of_kernel(synthesize_map,
			&(struct synthesis) { s, -1, time_ns }) < 0)
			return -1;
	}
	return pmci_deliver_notices(s);
}

static int
synthesize_thread(const struct synthesis *d, pid_t tid)
{
	struct pmc_record record = record_blank(PMC_RECORD_NAME, d->time_ns);
	struct pmci_task_state state;

	if (!pmci_task_state(tid, &state))
		return 0;
	/* A leader that has exited still names its process. */
	if (state.state != 'Z' &&
	    pmci_task_add_thread(&d->sampler->processes, d->pid, tid) == NULL)
		return pmci_deliver_no_memory(d->sampler);
	record.pid = d->pid;
	record.tid = tid;
	record.u.task.name = state.name;
	return pmci_deliver_context(d->sampler, &record);
}

int
pmci_synthesize_process(struct pmc_sampler *s, pid_t pid, uint64_t time_ns)
{
	struct synthesis d = { s, pid, time_ns };
	struct pmci_task *tasks;
	size_t ntasks;
	int rc = 0;

	if (pmci_process_find(&s->processes, pid) != NULL ||
	    pmci_tasks_list(pid, false, &tasks, &ntasks) < 0)
		return 0;
	for (size_t i = 0; rc == 0 && i < ntasks; i++)
		rc = synthesize_thread(&d, tasks[i].tid);
	/* The maps of a process whose leader has exited are its threads'. */
	if (rc == 0 && pmci_wants_context(s))
		rc = pmci_maps_of_task(
		    pid, tasks[ntasks - 1].tid, synthesize_map, &d);
	if (rc == 0 && pmci_wants_context(s) && s->data_maps)
		rc = pmci_data_maps_of_task(
		    pid, tasks[ntasks - 1].tid, synthesize_data_map, &d);
	free(tasks);
	return rc;
}

static int
synthesize_named(void *synthesis, const char *name)
{
	const struct synthesis *const d = synthesis;
	const pid_t pid = (pid_t)strtol(name, NULL, 10);

	return pid > 0 ? pmci_synthesize_process(d->sampler, pid, d->time_ns) :
			 0;
}

static int
synthesize_everything(struct pmc_sampler *s, uint64_t time_ns)
{
	struct pmc_record idle = record_blank(PMC_RECORD_NAME, time_ns);

	idle.pid = idle.tid = 0;
	idle.u.task.name = "swapper";
	if (pmci_deliver_context(s, &idle) == 0)
		(void)pmci_each_name_at(AT_FDCWD, "/proc", synthesize_named,
		    &(struct synthesis) { s, -1, time_ns });
	return pmci_halted(s) ? -1 : 0;
}

struct cgroup_walk {
	struct synthesis synthesis;
	int dir;
};

/* Synthesizes the processes of the cgroup `name' and of those below it. */
static int
synthesize_cgroup(void *parent, const char *name)
{
	struct cgroup_walk walk = *(struct cgroup_walk *)parent;
	struct pmc_sampler *const s = walk.synthesis.sampler;
	char line[32];
	FILE *procs;
	int fd;

	walk.dir = openat(walk.dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (walk.dir < 0)
		return 0;
	fd = openat(walk.dir, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && (procs = fdopen(fd, "r")) != NULL) {
		while (fgets(line, sizeof(line), procs) != NULL &&
		    synthesize_named(&walk.synthesis, line) == 0)
			continue;
		(void)fclose(procs);
		(void)pmci_each_name_at(
		    walk.dir, ".", synthesize_cgroup, &walk);
	} else if (fd >= 0) {
		(void)close(fd);
	}
	(void)close(walk.dir);
	return pmci_halted(s) ? -1 : 0;
}

static int
synthesize_tree(
    struct pmc_sampler *s, const struct pmci_attachment *a, uint64_t time_ns)
{
	struct pmci_task *tasks;
	size_t ntasks;
	int rc = 0;

	/* What it has mapped now is about to go. */
	if (a->target.on_exec)
		return pmci_task_add_thread(
			   &s->processes, a->target.pid, a->target.id) != NULL ?
		    0 :
		    pmci_deliver_no_memory(s);
	if (!a->descendants)
		return pmci_synthesize_process(s, a->target.pid, time_ns);
	if (pmci_tasks_list(a->target.pid, true, &tasks, &ntasks) < 0)
		return 0;
	for (size_t i = 0; rc == 0 && i < ntasks; i++)
		rc = pmci_synthesize_process(s, tasks[i].pid, time_ns);
	free(tasks);
	return rc;
}

int
pmci_synthesize_attachment(struct pmc_sampler *s,
    const struct pmci_attachment *a, enum pmc_record_type type,
    uint64_t time_ns)
{
	struct pmc_record record = record_blank(type, time_ns);
	char link[32], path[PATH_MAX];
	ssize_t length;

	if (a->group == PMCI_SIDEBAND_GROUP || pmci_is_system(a) ||
	    !pmci_wants_context(s))
		return 0;
	record.pid = a->target.pid;
	record.tid = a->target.id;
	(void)snprintf(link, sizeof(link), "/proc/%d/exe", a->target.pid);
	/* Before the exec, only the caller knows the program. */
	if (type == PMC_RECORD_ATTACH && a->target.on_exec)
		record.u.task.path = a->target.path;
	if (type == PMC_RECORD_ATTACH && !a->target.on_exec &&
	    (length = readlink(link, path, sizeof(path) - 1)) > 0) {
		path[length] = '\0';
		record.u.task.path = path;
	}
	for (size_t i = 0; i < s->groups[a->group].count; i++) {
		record.event = (uint32_t)(s->groups[a->group].first + i);
		if (s->events[record.event]->declared &&
		    pmci_deliver(s, &record) < 0)
			return -1;
	}
	return 0;
}

int
pmci_synthesize_targets(
    struct pmc_sampler *s, const struct pmci_attachment *end, uint64_t time_ns)
{
	bool everything = false;
	int rc = 0;

	for (struct pmci_attachment *a = s->attachments; rc == 0 && a != end;
	     a = a->next) {
		if (!a->announced)
			rc = pmci_synthesize_attachment(
			    s, a, PMC_RECORD_ATTACH, time_ns);
		a->announced = true;
		if (rc < 0 || a->group != PMCI_SIDEBAND_GROUP)
			continue;
		if (a->target.kind == PMC_TARGET_CPU)
			everything = pmci_wants_context(s);
		else if (a->target.kind != PMC_TARGET_CGROUP)
			rc = synthesize_tree(s, a, time_ns);
		else if (pmci_wants_context(s))
			rc = synthesize_cgroup(
			    &(struct cgroup_walk) {
				{ s, -1, time_ns }, a->target.fd },
			    ".");
	}
	return rc == 0 && everything ? synthesize_everything(s, time_ns) : rc;
}
