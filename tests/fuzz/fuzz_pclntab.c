/* An ELF file with Go's table. The seeds are two of test_pclntab.c's. */
#include "analysis/elf/go_specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	(void)go_specimen_run(data, size);
	return 0;
}
