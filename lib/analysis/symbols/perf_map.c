#include "analysis/symbols/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/util/failure.h"
#include "base/procfs.h"

enum {
	LINE_MAX_BYTES = SYMBOL_NAME_MAX + 40,
	FILE_BYTES_MAX = 256 << 20,
	LIVE_BYTES_MAX = 24 << 20,
	NAME_BYTES_MAX = 96 << 20
};

static void
warn_once(struct perf_map *map, const char *problem)
{
	if (!map->warned)
		warning(
		    "generated code may lack names: %s %s", map->path, problem);
	map->warned = true;
}

/* The process's /tmp if that is not ours, held open to outlast it. */
static int
open_private_tmp(int32_t pid)
{
	char path[PATH_MAX];
	struct stat ours, theirs;

	(void)path_format(path, "/proc/%d/root/tmp", pid);
	if (stat(path, &theirs) != 0 ||
	    (stat("/tmp", &ours) == 0 && ours.st_dev == theirs.st_dev &&
		ours.st_ino == theirs.st_ino))
		return -1;
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct perf_map *
perf_map_create(const struct perf_map_origin *origin)
{
	struct perf_map *map = calloc(1, sizeof(*map));
	struct pmci_proc_status status;
	long pid = origin->pid;

	if (map == NULL)
		return NULL;
	map->tmp = -1;
	map->owner = (uid_t)-1;
	map->live = origin->live;
	map->born_wall_ns = origin->born_wall_ns;
	if (origin->live && pmci_proc_status(origin->pid, 0, &status)) {
		pid = status.ns_pid;
		map->owner = status.euid;
		map->tmp = open_private_tmp(origin->pid);
	}
	if (asprintf(&map->path, "%s/tmp/perf-%ld.map",
		origin->root != NULL && !origin->live ? origin->root : "",
		pid) >= 0)
		return map;
	map->path = NULL;
	perf_map_free(map);
	return NULL;
}

static bool
parse_hex(const char **at, const char *end, uint64_t *value)
{
	const char *p = *at, *digits;

	if (end - p > 2 && p[0] == '0' && p[1] == 'x')
		p += 2;
	*value = 0;
	for (digits = p; p < end && *p != ' '; p++) {
		const unsigned digit = (unsigned)(*p - '0');
		const unsigned letter = (unsigned)((*p | 0x20) - 'a');

		if (digit > 9 && letter > 5)
			return false;
		*value = *value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	*at = p + (p < end);
	return p < end && p > digits && p - digits <= 16;
}

static void
parse_line(struct perf_map *map, const char *at, const char *end)
{
	char name[SYMBOL_NAME_MAX + 1];
	uint64_t start, size;
	size_t length;

	if (at == end)
		return;
	if (!parse_hex(&at, end, &start) || !parse_hex(&at, end, &size) ||
	    size > RANGE_MAP_SIZE_MAX) {
		warn_once(map, "has lines that are not START SIZE NAME");
		return;
	}
	/* Newer lines replace older ones, so it is the older that must go. */
	if (range_map_bytes(&map->names) >
	    (map->live ? LIVE_BYTES_MAX : NAME_BYTES_MAX)) {
		warn_once(map, "is so long that its older lines are dropped");
		range_map_free(&map->names);
		/* So few lines fill it only if their sizes are absurd. */
		map->refused = map->lines - map->lines_dropped < 2000;
		map->lines_dropped = map->lines;
	}
	length = min_u64((size_t)(end - at), SYMBOL_NAME_MAX);
	memcpy(name, at, length);
	name[length] = '\0';
	if (name[0] != '\0' && !map->refused)
		(void)range_map_add(&map->names,
		    (struct symbol) {
			start, (uint32_t)size, ++map->lines, name });
}

size_t
perf_map_parse(struct perf_map *map, const char *text, size_t size)
{
	const char *at = text, *const end = text + size;

	while (at < end) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));

		/* A short line with no end is still being written. */
		if (newline == NULL && end - at < LINE_MAX_BYTES)
			break;
		if (!map->in_long_line)
			parse_line(map, at, newline != NULL ? newline : end);
		map->in_long_line = newline == NULL;
		at = newline != NULL ? newline + 1 : end;
	}
	return (size_t)(at - text);
}

/* Anyone may write to /tmp, and files outlast their pids there. */
static int
open_map(struct perf_map *map, struct stat *status)
{
	const char *problem = NULL;
	char path[PATH_MAX];
	int fd;

	if (map->tmp >= 0)
		(void)path_format(
		    path, "/proc/self/fd/%d/%s", map->tmp, basename(map->path));
	fd = regular_open(map->tmp >= 0 ? path : map->path, O_NOFOLLOW, status);
	if (fd < 0) {
		if (errno != ENOENT)
			warn_once(map,
			    errno == ENODEV ? "is not a regular file" :
					      "cannot be read");
		return -1;
	}
	if (map->owner != (uid_t)-1 && status->st_uid != map->owner &&
	    status->st_uid != 0)
		problem = "belongs to another user than the process";
	else if ((uint64_t)status->st_size > map->offset + FILE_BYTES_MAX)
		problem = "is larger than 256 MiB";
	else if (modified_ns(status) + NS_PER_SECOND >= map->born_wall_ns)
		return fd;
	if (problem != NULL)
		warn_once(map, problem);
	(void)close(fd);
	return -1;
}

bool
perf_map_read(struct perf_map *map, uint64_t budget)
{
	struct stat status;
	const int fd = map->refused ? -1 : open_map(map, &status);
	char text[65536];
	uint64_t spent = 0;

	if (fd < 0)
		return true;
	if (status.st_ino != map->inode ||
	    (uint64_t)status.st_size < map->offset)
		perf_map_rewind(map);
	map->inode = status.st_ino;
	while (map->offset < (uint64_t)status.st_size && spent < budget &&
	    !map->refused) {
		const ssize_t got =
		    pread(fd, text, sizeof(text), (off_t)map->offset);
		const size_t used =
		    got > 0 ? perf_map_parse(map, text, (size_t)got) : 0;

		if (used == 0)
			break;
		map->offset += used;
		spent += used;
	}
	(void)close(fd);
	return spent < budget;
}

void
perf_map_rewind(struct perf_map *map)
{
	range_map_free(&map->names);
	map->offset = 0;
	map->in_long_line = false;
}

void
perf_map_free(struct perf_map *map)
{
	if (map == NULL)
		return;
	if (map->tmp >= 0)
		(void)close(map->tmp);
	range_map_free(&map->names);
	free(map->path);
	free(map);
}
