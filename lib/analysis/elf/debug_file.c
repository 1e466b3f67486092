#include "analysis/elf/debug_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "analysis/elf/debuginfod.h"
#include "analysis/elf/untrusted_open.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
/* The most that is read to check a file that has no build id. */
#define CHECKSUM_BYTES_MAX (UINT64_C(1) << 30)

struct binary *
debug_file_open(const char *path, const struct build_id *id)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);

	if (b != NULL && build_id_equal(&b->build_id, id))
		return b;
	binary_close(b);
	return NULL;
}

/* DIRECTORY/.build-id/ab/cdef...SUFFIX */
static struct binary *
by_build_id(const char *root, const char *directory, const char *suffix,
    const struct build_id *id)
{
	char hex[BUILD_ID_HEX_SIZE], path[PATH_MAX];

	if (id->size < 2)
		return NULL;
	build_id_to_hex(id, hex);
	(void)path_format(path, "%s%s/.build-id/%.2s/%s%s", root, directory,
	    hex, hex + 2, suffix);
	return debug_file_open(path, id);
}

static struct binary *
by_checksum(const char *path, uint32_t checksum)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);

	if (b != NULL && b->size <= CHECKSUM_BYTES_MAX &&
	    crc32_z(0, b->bytes, b->size) == checksum)
		return b;
	binary_close(b);
	return NULL;
}

static struct binary *
by_link(const char *root, const struct debug_query *q)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" },
		{ DEBUG_DIRECTORY, "" } };
	struct cursor link = binary_contents(
	    q->binary, binary_section(q->binary, ".gnu_debuglink"));
	const char *name = cursor_string(&link);
	const int directory = (int)(basename(q->path) - q->path);
	struct binary *found = NULL;
	char path[PATH_MAX];
	uint32_t checksum;

	cursor_skip(&link, -link.off % 4);
	checksum = cursor_u32(&link);
	for (size_t i = 0; !link.failed && !found && i < nitems(places); i++) {
		(void)path_format(path, "%s%s%.*s%s%s", root, places[i][0],
		    directory, q->path, places[i][1], name);
		found = q->build_id->size != 0 ?
		    debug_file_open(path, q->build_id) :
		    by_checksum(path, checksum);
		/* A link may bear the name of the stripped file itself. */
		if (found != NULL &&
		    found->status.st_ino == q->binary->status.st_ino &&
		    found->status.st_dev == q->binary->status.st_dev) {
			binary_close(found);
			found = NULL;
		}
	}
	return found;
}

static struct binary *
under_root(const char *root, const struct debug_query *q)
{
	struct binary *found =
	    by_build_id(root, DEBUG_DIRECTORY, ".debug", q->build_id);

	return found == NULL && q->binary != NULL ? by_link(root, q) : found;
}

static struct binary *
from_server(enum debuginfod_artifact artifact, const struct build_id *id)
{
	char *path = debuginfod_download(artifact, id);
	struct binary *found = path != NULL ? debug_file_open(path, id) : NULL;

	free(path);
	return found;
}

struct binary *
debug_file_find(const struct debug_query *q)
{
	struct binary *found = NULL;

	if (q->local && q->root != NULL)
		found = under_root(q->root, q);
	if (q->local && found == NULL)
		found = under_root("", q);
	if (q->remote && found == NULL)
		found = from_server(DEBUGINFOD_DEBUGINFO, q->build_id);
	return found;
}

struct binary *
debug_file_find_program(const struct debug_query *q)
{
	const char *home = getenv("HOME");
	struct binary *found = NULL;

	if (q->local && home != NULL)
		found = by_build_id(home, "/.debug",
		    strcmp(q->path, "[vdso]") == 0 ? "/vdso" : "/elf",
		    q->build_id);
	if (q->remote && found == NULL)
		found = from_server(DEBUGINFOD_EXECUTABLE, q->build_id);
	return found;
}
