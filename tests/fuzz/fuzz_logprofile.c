/* A pmclog, plain or compressed, through to a profile. */
#include "analysis/input/through.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	(void)through_to_profile(data, size);
	return 0;
}
