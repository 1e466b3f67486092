/* /tmp/perf-PID.map, where a process lists its generated code as it goes. */
#ifndef ANALYSIS_SYMBOLS_PERF_MAP_H
#define ANALYSIS_SYMBOLS_PERF_MAP_H

#include <sys/types.h>

#include "analysis/symbols/range_map.h"

struct perf_map_origin {
	int32_t pid;
	const char *root; /* for a process that is not live; or NULL */
	bool live;
	uint64_t born_wall_ns; /* an older file is another process's; or 0 */
};

struct perf_map {
	struct range_map names; /* each one's rank is its line's number */
	char *path;
	int tmp;     /* the process's /tmp if that is not ours, or -1 */
	uid_t owner; /* the process's, or -1 */
	bool live, warned, refused;
	bool in_long_line; /* `offset' is within a line that was cut */
	uint32_t lines, lines_dropped;
	uint64_t born_wall_ns, inode, offset;
};

/* Learns where the process keeps its file, but reads nothing yet. */
struct perf_map *perf_map_create(const struct perf_map_origin *origin);
/* Reads about `budget' bytes of what is new. False if more is waiting. */
bool perf_map_read(struct perf_map *map, uint64_t budget);
/* Takes "START SIZE NAME" lines; returns how many bytes it is done with. */
size_t perf_map_parse(struct perf_map *map, const char *text, size_t size);
/* Frees the names. The next read begins again. */
void perf_map_rewind(struct perf_map *map);
void perf_map_free(struct perf_map *map);

#endif
