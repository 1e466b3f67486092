/* An assertion for code that fuzz targets share with tests. */
#ifndef TEST_MUST_H
#define TEST_MUST_H

#include <stdio.h>
#include <stdlib.h>

#define MUST(holds)                                              \
	do {                                                     \
		if (!(holds)) {                                  \
			fprintf(stderr, "broken: %s\n", #holds); \
			abort();                                 \
		}                                                \
	} while (0)

#endif
