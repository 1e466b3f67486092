/*
 * A program as it would be written for FreeBSD, in the common part of C and
 * C++. It counts and samples page faults, and prints what it found. An argument
 * names a file to keep the log in.
 */
#include <sys/mman.h>
#include <sys/pmc.h>
#include <sys/pmclog.h>
#include <sys/types.h>

#include <err.h>
#include <errno.h>
#include <pmc.h>
#include <pmclog.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#define PAGES 1000
#define STRIDE 65536
#define CHECK(call) ((call) < 0 ? err(EX_OSERR, #call) : (void)0)

static void
work(void)
{
	volatile char *memory = (char *)mmap(NULL, PAGES * STRIDE,
	    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	for (size_t i = 0; i < PAGES; i++)
		memory[i * STRIDE] = 1;
}

static void
describe(void)
{
	const struct pmc_cpuinfo *cpu;
	struct pmc_pmcinfo *rows;
	const char **names;
	int n;

	CHECK(pmc_cpuinfo(&cpu));
	CHECK(pmc_pmcinfo(0, &rows));
	CHECK(pmc_event_names_of_class(PMC_CLASS_SOFT, &names, &n));
	printf("class %s\nrow %s\nevent %s\n",
	    pmc_name_of_class(cpu->pm_classes[0].pm_class),
	    rows->pm_pmcs[0].pm_name, names[0]);
	free(rows);
	free((void *)names);
}

static int
count_samples(int fd)
{
	void *parser = pmclog_open(fd);
	struct pmclog_ev ev;
	int samples = 0;

	lseek(fd, 0, SEEK_SET);
	while (pmclog_read(parser, &ev) == 0)
		samples += ev.pl_type == PMCLOG_TYPE_CALLCHAIN &&
		    PMC_CALLCHAIN_CPUFLAGS_TO_USERMODE(
			ev.pl_u.pl_cc.pl_cpuflags);
	pmclog_close(parser);
	return samples;
}

int
main(int argc, char **argv)
{
	int (*const allocate)(const char *, enum pmc_mode, uint32_t, int,
	    pmc_id_t *, uint64_t) = pmc_allocate;
	struct pmc_group_member members[PMC_GROUP_MAX_MEMBERS];
	uint32_t group, n = PMC_GROUP_MAX_MEMBERS;
	pmc_id_t five, six, sampler, leader, sibling;
	const int log = fileno(argc > 1 ? fopen(argv[1], "w+") : tmpfile());
	struct pmc_group_times times;
	pmc_value_t value;

	if (pmc_init() < 0)
		err(errno == EPROGMISMATCH ? EX_SOFTWARE : EX_UNAVAILABLE,
		    "pmc_init");
	describe();
	CHECK(pmc_allocate(
	    "SOFT-PAGE_FAULT.ALL", PMC_MODE_TC, 0, PMC_CPU_ANY, &five));
	CHECK(pmc_allocate(
	    "page_fault.all,usr", PMC_MODE_TC, 0, PMC_CPU_ANY, &six, 65536));
	CHECK(allocate("PAGE_FAULT.ALL", PMC_MODE_TS, PMC_F_CALLCHAIN,
	    PMC_CPU_ANY, &sampler, 1));
	CHECK(pmc_allocate_group("CLOCK.HARD", PMC_MODE_TC, PMC_F_GROUP_MUX,
	    PMC_CPU_ANY, &leader, 0));
	CHECK(pmc_allocate_group(
	    "PAGE_FAULT.ALL", PMC_MODE_TC, 0, PMC_CPU_ANY, &sibling, 0));
	CHECK(pmc_group_create(&group));
	CHECK(pmc_group_add(group, leader, PMC_GROUP_F_LEADER));
	CHECK(pmc_group_add(group, sibling, 0));
	CHECK(pmc_group_commit(group));
	CHECK(pmc_configure_logfile(log));
	if (pmc_start(sampler) < 0)
		err(errno == EDOOFUS ? EX_USAGE : EX_OSERR, "pmc_start");
	CHECK(pmc_attach(five, getpid()));
	CHECK(pmc_start(five));
	CHECK(pmc_start(six));
	CHECK(pmc_start(leader));
	work();
	CHECK(pmc_read(five, &value));
	printf("five %ju\n", (uintmax_t)value);
	CHECK(pmc_read(six, &value));
	printf("six %ju\n", (uintmax_t)value);
	CHECK(pmc_group_read(leader, &n, members, &times));
	printf("group %ju\n", (uintmax_t)members[1].pm_value);
	CHECK(pmc_stop(sampler));
	CHECK(pmc_close_logfile());
	printf("samples %d\n", count_samples(log));
	return EX_OK;
}
