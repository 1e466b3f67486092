/* /tmp/perf-PID.map, where a process lists its generated code as it goes. */
#ifndef ANALYSIS_SYMBOLS_PERF_MAP_H
#define ANALYSIS_SYMBOLS_PERF_MAP_H

#include <sys/types.h>

#include "analysis/symbols/range_map.h"

struct jitmap_origin {
	int32_t pid;
	const char *root; /* for a process that is not live; or NULL */
	bool live;
	uint64_t born_wall_ns; /* an older file is another process's; or 0 */
};

struct jitmap {
	struct ledger names; /* each one's rank is its line's number */
	char *path;
	int tmp;     /* the process's /tmp if that is not ours, or -1 */
	uid_t owner; /* the process's, or -1 */
	bool live, warned, refused;
	bool in_long_line; /* `offset' is within a line that was cut */
	uint32_t lines, lines_dropped;
	uint64_t born_wall_ns, inode, offset;
};

/* Learns where the process keeps its file, but reads nothing yet. */
struct jitmap *jitmap_create(const struct jitmap_origin *origin);
/* Reads about `budget' bytes of what is new. False if more is waiting. */
bool jitmap_read(struct jitmap *map, uint64_t budget);
/* Takes "START SIZE NAME" lines; returns how many bytes it is done with. */
size_t jitmap_parse(struct jitmap *map, const char *text, size_t size);
/* Frees the names. The next read begins again. */
void jitmap_rewind(struct jitmap *map);
void jitmap_free(struct jitmap *map);

#endif
