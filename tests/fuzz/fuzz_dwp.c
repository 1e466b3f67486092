/*
 * A program and its DWARF package. The seeds are two one-line functions, built
 * by clang -gsplit-dwarf for DWARF 4 and 5, linked with -nostdlib and packed by
 * llvm-dwp.
 */
#include "analysis/dwarf/dwp_specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	(void)dwp_specimen_run(data, size);
	return 0;
}
