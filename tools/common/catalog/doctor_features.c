#include "common/catalog/doctor_features.h"

#include <inttypes.h>
#include <libpmc/catalog.h>
#include <libpmc/counters.h>
#include <libpmc/handle.h>
#include <libpmc/sampler.h>
#include <link.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/macros.h"
#include "base/procfs.h"
#include "common/catalog/topdown.h"

static void PRINTF_LIKE(3, 4) set_status(struct feature_status *status,
    enum pmc_cause cause, const char *format, ...)
{
	va_list args;

	status->works = cause == PMC_CAUSE_NONE;
	status->cause = cause;
	va_start(args, format);
	(void)vsnprintf(status->detail, sizeof(status->detail), format, args);
	va_end(args);
}

static void
set_remedy(struct feature_status *status, const char *remedy)
{
	(void)snprintf(status->remedy, sizeof(status->remedy), "%s", remedy);
}

static void
set_refused(struct feature_status *status)
{
	const struct pmc_error *error = pmc_last_error();

	set_status(status, error->cause, "%s", error->message);
	set_remedy(status, error->remedy);
}

static volatile uint64_t watched;

/* Something for a counter, a watchpoint and a probe to see. */
__attribute__((noinline)) static void
work(void)
{
	for (int i = 0; i < 16; i++)
		watched = watched + 1;
}

static const struct pmc_target this_thread = { .size = sizeof(this_thread),
	.kind = PMC_TARGET_THREAD };

static void
try_count_on(struct feature_status *status, const char *spec,
    const struct pmc_target *target, bool must_count)
{
	const struct pmc_event_opts opts = { .size = sizeof(opts),
		.flags =
		    target->kind == PMC_TARGET_CPU ? PMC_EVENT_SYSTEM : 0 };
	struct pmc_counters *set = pmc_counters_create(NULL);
	struct pmc_reading reading;
	void (*volatile const call)(void) = work;

	if (set == NULL || pmc_counters_add(set, spec, &opts) < 0 ||
	    pmc_counters_attach(set, target) < 0 ||
	    pmc_counters_start(set) < 0) {
		set_refused(status);
		pmc_counters_release(set);
		return;
	}
	call();
	if (pmc_counters_read(set, &reading, 1, sizeof(reading)) < 0)
		set_refused(status);
	else if (reading.status > PMC_STATUS_SCALED)
		set_status(status, PMC_CAUSE_NO_COUNTER, "%s", reading.reason);
	else if (must_count && reading.raw == 0)
		set_status(status, PMC_CAUSE_UNSUPPORTED,
		    "%s opens but reads 0", spec);
	else
		status->works = true;
	pmc_counters_release(set);
}

enum count_demand { MAY_BE_ZERO, MUST_COUNT };

static void
try_count(
    struct feature_status *status, const char *spec, enum count_demand demand)
{
	try_count_on(status, spec, &this_thread, demand == MUST_COUNT);
}

static void
try_cpu_count(struct feature_status *status, const char *spec, int cpu)
{
	const struct pmc_target target = { .size = sizeof(target),
		.kind = PMC_TARGET_CPU,
		.id = cpu > 0 ? cpu : 0 };

	try_count_on(status, spec, &target, false);
}

static int
ignore(void *arg, const struct pmc_record *record)
{
	(void)arg;
	(void)record;
	return 0;
}

/* On success, the detail is the event's name. */
static void
try_sample(struct feature_status *status, const char *spec, uint32_t flags,
    struct pmc_event_info *info, struct pmc_sampler_stats *stats)
{
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.deliver = ignore };
	const struct pmc_event_opts event = { .size = sizeof(event),
		.flags = flags };
	struct pmc_sampler *sampler = pmc_sampler_create(&opts);

	*info = (struct pmc_event_info) { .size = sizeof(*info) };
	*stats = (struct pmc_sampler_stats) { .size = sizeof(*stats) };
	if (sampler == NULL || pmc_sampler_add(sampler, spec, &event) < 0 ||
	    pmc_sampler_attach(sampler, -1, &this_thread) < 0 ||
	    pmc_sampler_start(sampler) < 0 ||
	    pmc_sampler_info(sampler, 0, info) < 0 ||
	    pmc_sampler_get_stats(sampler, stats) < 0)
		set_refused(status);
	else
		set_status(status, PMC_CAUSE_NONE, "%s", info->name);
	pmc_sampler_release(sampler);
}

static void
try_counting(struct feature_status *status)
{
	try_count(status, "task-clock", MUST_COUNT);
}

static void
try_switches(struct feature_status *status)
{
	try_count(status, "context-switches", MAY_BE_ZERO);
}

static void
try_profiles(struct feature_status *status)
{
	struct pmc_sampler_stats stats;
	struct pmc_event_info info;

	try_sample(status, "cpu-clock",
	    PMC_EVENT_CALLCHAIN | PMC_EVENT_STACK_COPY, &info, &stats);
	if (status->works)
		set_status(status, PMC_CAUSE_NONE, "rings of %" PRIu64 " KiB",
		    stats.ring_bytes >> 10);
}

static void
try_watchpoints(struct feature_status *status)
{
	char spec[64];

	(void)snprintf(
	    spec, sizeof(spec), "mem:%#" PRIxPTR "/8:w", (uintptr_t)&watched);
	try_count(status, spec, MUST_COUNT);
}

static void
try_hardware(struct feature_status *status)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	try_count(status, "unhalted-cycles", MUST_COUNT);
	if (!status->works || pmc_catalog_cpu(&cpu) < 0)
		return;
	set_status(status, PMC_CAUSE_NONE, "%u general and %u fixed%s",
	    cpu.general, cpu.fixed,
	    cpu.watchdog ? "; the NMI watchdog holds another" : "");
	if (cpu.watchdog)
		set_remedy(status, "run `sudo sysctl kernel.nmi_watchdog=0'");
}

static void
try_hardware_samples(struct feature_status *status)
{
	struct pmc_sampler_stats stats;
	struct pmc_event_info info;

	try_sample(status, "unhalted-cycles", 0, &info, &stats);
	if (status->works)
		set_status(
		    status, PMC_CAUSE_NONE, "precision %u of 3", info.precise);
}

#ifdef __aarch64__
static const char allow_user_reads[] =
    "run `sudo sysctl kernel.perf_user_access=1'";
#else
static const char allow_user_reads[] =
    "as root, write 1 to /sys/bus/event_source/devices/cpu*/rdpmc";
#endif

static void
try_user_reads(struct feature_status *status)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	pmc_id_t pmc;
	uint32_t number;

	if (pmc_init() < 0 ||
	    pmc_allocate("unhalted-cycles", PMC_MODE_TC, PMC_F_THREAD,
		PMC_CPU_ANY, &pmc, 0) < 0) {
		set_refused(status);
		return;
	}
	status->works = pmc_start(pmc) == 0 && pmc_get_msr(pmc, &number) == 0;
	if (!status->works)
		set_refused(status);
	if (!status->works && pmc_last_error()->code == ENOSYS) {
		status->cause = PMC_CAUSE_PRIVILEGE;
		set_remedy(status, allow_user_reads);
		/* No setting helps: each core type has a counter of its own. */
		if (pmc_catalog_cpu(&cpu) == 0 && cpu.core_types > 1)
			set_status(status, PMC_CAUSE_UNSUPPORTED,
			    "on a hybrid CPU, counters are read by the kernel");
	}
	(void)pmc_release(pmc);
}

static void
try_topdown(struct feature_status *status)
{
	struct topdown plan;

	if (topdown_plan(&plan) == 0)
		try_count(status, plan.inputs[0].spec, MAY_BE_ZERO);
	else
		set_status(status, PMC_CAUSE_UNSUPPORTED,
		    "this machine shows no events for it");
}

static void
try_tracer(struct feature_status *status)
{
	struct pmc_sampler_stats stats;
	struct pmc_event_info info;

	try_sample(status, "auto", PMC_EVENT_TRACE, &info, &stats);
}

static void
try_kernel(struct feature_status *status)
{
	try_count(status, "page-faults,os", MAY_BE_ZERO);
}

/* To a user who may not see them, every address is 0. */
static void
try_kernel_names(struct feature_status *status)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	struct pmci_kallsyms_line symbol;
	char line[600];

	for (int i = 0; file != NULL && !status->works && i < 4096 &&
	     fgets(line, sizeof(line), file) != NULL;
	     i++)
		status->works =
		    pmci_kallsyms_parse(line, &symbol) && symbol.address != 0;
	if (file != NULL)
		(void)fclose(file);
	if (status->works)
		return;
	set_status(
	    status, PMC_CAUSE_PRIVILEGE, "/proc/kallsyms shows no addresses");
	set_remedy(status,
	    "run `sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0', "
	    "or run with CAP_SYSLOG");
}

static void
try_whole_cpus(struct feature_status *status)
{
	try_cpu_count(status, "cpu-clock", sched_getcpu());
}

static int
copy_energy_name(void *name, const struct pmc_catalog_entry *entry)
{
	if (strncmp(entry->name, "power/energy", 12) != 0)
		return 0;
	(void)snprintf(name, 64, "%s", entry->name);
	return 1;
}

/* The power PMU counts only through the CPUs in its cpumask. */
static int
first_power_cpu(void)
{
	char text[16];

	if (pmci_read_start("/sys/bus/event_source/devices/power/cpumask", text,
		sizeof(text)) < 0)
		return 0;
	return (int)strtol(text, NULL, 10);
}

static void
try_energy(struct feature_status *status)
{
	char name[64];

	if (pmc_catalog_list(PMC_CATALOG_SYSFS, copy_energy_name, name) > 0)
		try_cpu_count(status, name, first_power_cpu());
	else
		set_status(status, PMC_CAUSE_UNSUPPORTED,
		    "this machine has no power PMU");
}

static void
try_tracepoints(struct feature_status *status)
{
	try_count(status, "sched:sched_switch", MAY_BE_ZERO);
}

/* The first object is the program itself. */
static int
find_work(struct dl_phdr_info *object, size_t size, void *offset)
{
	const uintptr_t address = (uintptr_t)work - object->dlpi_addr;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - segment->p_vaddr < segment->p_filesz)
			*(uint64_t *)offset =
			    address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static void
try_probes(struct feature_status *status)
{
	uint64_t offset = 0;
	char spec[64];

	(void)dl_iterate_phdr(find_work, &offset);
	(void)snprintf(
	    spec, sizeof(spec), "uprobe:/proc/self/exe:0x%" PRIx64, offset);
	try_count(status, spec, MUST_COUNT);
}

const struct doctor_feature doctor_features[] = {
	{ "Count your programs", try_counting },
	{ "Context switches", try_switches },
	{ "Profiles with stacks", try_profiles },
	{ "Watchpoints", try_watchpoints },
	{ "Kernel mode", try_kernel },
	{ "Kernel function names", try_kernel_names },
	{ "Whole CPUs and cgroups", try_whole_cpus },
	{ "Tracepoints", try_tracepoints },
	{ "Uprobes and USDT", try_probes },
	{ "Hardware counters", try_hardware },
	{ "Hardware samples", try_hardware_samples },
	{ "Reads in user space", try_user_reads },
	{ "Top-down", try_topdown },
	{ "Hardware traces", try_tracer },
	{ "Energy", try_energy },
	{ NULL, NULL },
};
