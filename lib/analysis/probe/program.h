/* An ELF file to be probed, and the probe points in it. */
#ifndef ANALYSIS_PROBE_PROGRAM_H
#define ANALYSIS_PROBE_PROGRAM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/elf/binary.h"

/* As many as libpmc takes for one event. */
enum { PROBE_POINTS_MAX = 512 };

struct program {
	char path[PATH_MAX]; /* absolute */
	struct binary *binary;
};

/* Offsets in the file, each once. */
struct probe_points {
	size_t count;
	struct probe_point {
		uint64_t offset;
		uint64_t size;      /* of a function; 0 if unknown */
		uint64_t semaphore; /* of a USDT probe; 0 if it has none */
	} items[PROBE_POINTS_MAX];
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

int probe_points_add(
    struct probe_points *points, struct probe_point point, const char *name);
/* Every function of that name, mangled or not. Finding none is a failure. */
int probe_find_function(struct probe_points *points,
    const struct program *program, const char *name);
/* Every point of "PROVIDER:NAME". Finding none is a failure. */
int probe_find_usdt(struct probe_points *points, const struct program *program,
    const char *provider, const char *name);

#endif
