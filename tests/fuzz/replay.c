/* Runs a fuzz target on the files named, where there is no libFuzzer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		size_t size;
		void *data = test_read_file(argv[i], &size);

		(void)LLVMFuzzerTestOneInput(data, size);
		free(data);
	}
	printf("replayed %d\n", argc - 1);
	return 0;
}
