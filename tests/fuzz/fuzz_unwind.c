/* Registers, a stack and an ELF file. analysis/cfi/specimens.py makes seeds.
 */
#include "analysis/cfi/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	(void)unsetenv("DEBUGINFOD_URLS");
	(void)specimen_run(data, size);
	return 0;
}
