/* pmccontrol: lists the counters, their events and the library's statistics. */
#include <errno.h>
#include <getopt.h>
#include <libpmc/catalog.h>
#include <pmc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "common/output/exit_status.h"

static const char usage[] =
    "usage: pmccontrol -l | -L | -s\n"
    "  -l  list each CPU's counters\n"
    "  -L  list the events that they can count\n"
    "  -s  print the library's statistics\n"
    "pmcstat --doctor shows what this user can measure.\n";

static int
print_rows(int cpu, uint32_t rows)
{
	struct pmc_pmcinfo *info;

	if (pmc_pmcinfo(cpu, &info) < 0)
		return errno == ENXIO ? 0 : failure_from_pmc(FAILURE_SYSTEM);
	printf(
	    "#CPU %d:\n#N  NAME             CLASS  STATE    ROW-DISP\n", cpu);
	for (uint32_t n = 0; n < rows; n++) {
		const struct pmc_info *row = &info->pm_pmcs[n];

		printf(" %-2u %-16s %-6s %-8s %-10s\n", n, row->pm_name,
		    pmc_name_of_class(row->pm_class),
		    row->pm_enabled ? "ENABLED" : "DISABLED",
		    pmc_name_of_disposition(row->pm_rowdisp));
	}
	free(info);
	return 0;
}

static int
list_counters(const struct pmc_cpuinfo *cpus)
{
	printf("%u %s CPUs present, with %u PMCs per CPU\n", cpus->pm_ncpu,
	    pmc_name_of_cputype(cpus->pm_cputype), cpus->pm_npmc);
	for (uint32_t cpu = 0; cpu < cpus->pm_ncpu; cpu++)
		if (print_rows((int)cpu, cpus->pm_npmc) < 0)
			return -1;
	return 0;
}

static int
print_entry(void *arg, const struct pmc_catalog_entry *entry)
{
	(void)arg;
	putchar('\t');
	text_put(stdout, entry->name, NULL);
	putchar('\n');
	return 0;
}

static int list_class(enum pmc_class class)
{
	uint32_t kinds = PMC_CATALOG_GENERIC;

	puts(pmc_name_of_class(class));
	if (class == PMC_CLASS_TSC) {
		puts("\tTSC");
		return 0;
	}
	if (class == PMC_CLASS_SOFT)
		kinds = PMC_CATALOG_SOFT | PMC_CATALOG_TRACEPOINT;
	return pmc_catalog_list(kinds, print_entry, NULL);
}

static int
list_events(const struct pmc_cpuinfo *cpus)
{
	int result = 0;

	if (cpus->pm_cputype != PMC_CPU_GENERIC && pmc_pmu_enabled())
		result = pmc_catalog_list(PMC_CATALOG_ALL, print_entry, NULL);
	else
		for (uint32_t i = 0; result == 0 && i < cpus->pm_nclass; i++)
			result = list_class(cpus->pm_classes[i].pm_class);
	return result < 0 ? failure_from_pmc(FAILURE_SYSTEM) : 0;
}

static void
print_statistic(const char *name, unsigned int value)
{
	printf("%-40s %u\n", name, value);
}

static int
print_statistics(void)
{
	struct pmc_driverstats s;

	if (pmc_get_driver_stats(&s) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	print_statistic("interrupts processed:", s.pm_intr_processed);
	print_statistic("non-PMC interrupts:", s.pm_intr_ignored);
	print_statistic(
	    "sampling stalls due to space shortages:", s.pm_intr_bufferfull);
	print_statistic("system calls:", s.pm_syscalls);
	print_statistic("system calls with errors:", s.pm_syscall_errors);
	print_statistic("buffer requests:", s.pm_buffer_requests);
	print_statistic("buffer requests failed:", s.pm_buffer_requests_failed);
	print_statistic("sampling log sweeps:", s.pm_log_sweeps);
	(void)fputs("pmccontrol: Linux keeps no such totals for the machine; "
		    "these are this process's own\n",
	    stderr);
	return 0;
}

/* The letter of the one mode asked for, or -1. */
static int
parse(int argc, char **argv)
{
	static const struct option options[] = { { "help", 0, NULL, 'h' },
		{ "version", 0, NULL, 'V' }, { 0 } };
	int mode = 0, option;

	while ((option = getopt_long(
		    argc, argv, ":lLsc:d:e:h", options, NULL)) != -1) {
		if (option == '?' && optopt != 0)
			return failure_set(
			    FAILURE_USAGE, "unknown option -%c", optopt);
		if (option == '?')
			return failure_set(FAILURE_USAGE, "unknown option %s",
			    argv[optind - 1]);
		if (strchr("cde:", option) != NULL)
			return failure_set(FAILURE_UNSUPPORTED,
			    "Linux cannot withdraw or restore a counter; "
			    "pmcstat --counters N uses fewer of them");
		if (mode != 0 && mode != option)
			return failure_set(
			    FAILURE_USAGE, "give only one of -l, -L and -s");
		mode = option;
	}
	if (optind < argc)
		return failure_set(
		    FAILURE_USAGE, "unexpected argument \"%s\"", argv[optind]);
	return mode != 0 ?
	    mode :
	    failure_set(FAILURE_USAGE, "give one of -l, -L and -s");
}

static int
run(int mode)
{
	const struct pmc_cpuinfo *cpus;

	if (mode == 'h' || mode == 'V') {
		(void)fputs(mode == 'h' ? usage :
					  "pmccontrol (libpmc) " LIBPMC_RELEASE
					  "\n",
		    stdout);
		return 0;
	}
	if (pmc_init() < 0 || pmc_cpuinfo(&cpus) < 0)
		return failure_from_pmc(FAILURE_UNSUPPORTED);
	if (mode == 's')
		return print_statistics();
	return mode == 'l' ? list_counters(cpus) : list_events(cpus);
}

int
main(int argc, char **argv)
{
	const int mode = parse(argc, argv);

	if (mode >= 0 && run(mode) == 0) {
		if (fflush(stdout) == 0 && !ferror(stdout))
			return 0;
		(void)failure_set(FAILURE_SYSTEM, "cannot write the output: %s",
		    strerror(errno));
	}
	(void)fputs("pmccontrol: ", stderr);
	text_put(stderr, failure_text(), NULL);
	(void)fprintf(
	    stderr, "\n%s", failure_kind() == FAILURE_USAGE ? usage : "");
	return exit_status_of_failure();
}
