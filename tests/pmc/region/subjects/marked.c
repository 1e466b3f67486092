/*
 * marked VISITS [NAME [table|flood]]: two threads and a forked child each visit
 * NAME, within "outer". The first thread then spins in "rare-stall" and outside
 * it, and prints its regions. With "flood", the name is its first character
 * 1000 times, and the parent is stopped for the visits.
 */
#include <libpmc/region.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct pmc_regions *regions;
static const char *name = "each-visit";
static long visits;

static void *
visit(void *unused)
{
	pmc_region_begin(regions, "outer");
	for (long i = 0; i < visits; i++) {
		pmc_region_begin(regions, name);
		pmc_region_end(regions, name);
	}
	pmc_region_end(regions, NULL);
	return unused;
}

static inline __attribute__((always_inline)) void
spin(void)
{
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

__attribute__((noinline)) void
spin_inside(void)
{
	spin();
}

__attribute__((noinline)) void
spin_outside(void)
{
	spin();
	spin();
}

int
main(int argc, char **argv)
{
	const char *const mode = argc > 3 ? argv[3] : "";
	pthread_t thread;

	visits = atol(argv[1]);
	name = argc > 2 ? argv[2] : name;
	if ((regions = pmc_regions_create("page-faults")) == NULL)
		return 1;
	if (strcmp(mode, "flood") == 0) {
		static char long_name[1001];

		name = memset(long_name, name[0], sizeof(long_name) - 1);
		kill(getppid(), SIGSTOP);
	}
	if (fork() == 0)
		_exit(visit(NULL) != NULL);
	pthread_create(&thread, NULL, visit, NULL);
	visit(NULL);
	pthread_join(thread, NULL);
	wait(NULL);
	if (strcmp(mode, "flood") == 0)
		kill(getppid(), SIGCONT);
	for (int i = 0; i < 200; i++) {
		pmc_region_begin(regions, "rare-stall");
		if (i == 100)
			spin_inside();
		pmc_region_end(regions, "rare-stall");
	}
	spin_outside();
	return pmc_regions_write(regions, stdout,
		   strcmp(mode, "table") == 0 ? PMC_REGIONS_TABLE :
						PMC_REGIONS_JSON) != 0;
}
