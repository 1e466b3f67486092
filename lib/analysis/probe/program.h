/* An ELF file to be probed, and the places in it. */
#ifndef ANALYSIS_PROBE_PROGRAM_H
#define ANALYSIS_PROBE_PROGRAM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/elf/binary.h"

/* As many as libpmc takes for one event. */
enum { SITES_MAX = 512 };

struct program {
	char path[PATH_MAX]; /* absolute */
	struct binary *binary;
};

/* Offsets in the file, each once. */
struct sites {
	size_t count;
	struct site {
		uint64_t offset;
		uint64_t size;      /* of a function; 0 if unknown */
		uint64_t semaphore; /* of a USDT probe; 0 if it has none */
	} items[SITES_MAX];
};

/* These return 0, or -1 with the failure recorded. */

/* A name with no slash may also be on $PATH, or be a shared library. */
int program_locate(const char *name, char path[PATH_MAX]);
int program_open(struct program *program, const char *name);
void program_close(struct program *program);
/* False if the file holds no byte for that address. */
bool program_offset(
    const struct program *program, uint64_t address, uint64_t *offset);
/* Whether two writable segments map the page that holds this offset. */
bool program_maps_twice(const struct program *program, uint64_t offset);

int sites_add(struct sites *sites, struct site site, const char *name);
/* Every function of that name, mangled or not. Finding none is a failure. */
int sites_of_function(
    struct sites *sites, const struct program *program, const char *name);
/* Every site of "PROVIDER:NAME". Likewise. */
int sites_of_usdt(struct sites *sites, const struct program *program,
    const char *provider, const char *name);

#endif
