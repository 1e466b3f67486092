/* What a user of the installed library might write first. */
#include <inttypes.h>
#include <pmc.h>
#include <stdio.h>
#include <sys/mman.h>

enum { PAGES = 1000, STRIDE = 65536 };

int
main(void)
{
	volatile char *memory = mmap(NULL, PAGES * STRIDE,
	    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pmc_value_t faults;
	pmc_id_t pmc;

	if (memory == MAP_FAILED || pmc_init() < 0 ||
	    pmc_allocate("PAGE_FAULT.ALL", PMC_MODE_TC, 0, PMC_CPU_ANY, &pmc) <
		0 ||
	    pmc_start(pmc) < 0)
		return 1;
	for (size_t i = 0; i < PAGES; i++)
		memory[i * STRIDE] = 1;
	if (pmc_read(pmc, &faults) < 0)
		return 1;
	printf("%" PRIu64 "\n", faults);
	return 0;
}
