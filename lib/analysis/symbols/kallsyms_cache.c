#include "analysis/symbols/kallsyms_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/symbols/kallsyms.h"
#include "base/array.h"
#include "base/table.h"

#define MAGIC UINT64_C(0x31736d79736b6d70)

enum { FILE_BYTES_MAX = 64 << 20 };

/* The file is a header, the entries, and their names, each ending in NUL. */
struct kallsyms_cache_header {
	uint64_t magic, count, checksum;
};

struct kallsyms_cache_entry {
	uint32_t offset, size, name;
};

/* Under sudo, HOME may be another user's, who must not feed us names. */
static bool
is_ours(const char *directory, bool create)
{
	struct stat status;

	if (create)
		(void)mkdir(directory, 0700);
	return stat(directory, &status) == 0 && status.st_uid == geteuid();
}

static bool
find_path(const struct kernel_text *text, bool create, char path[PATH_MAX])
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	char base[PATH_MAX], hex[BUILD_ID_HEX_SIZE];

	if (text->build_id->size == 0 || text->end - text->start > UINT32_MAX)
		return false;
	if (cache != NULL && cache[0] == '/')
		(void)path_format(base, "%s", cache);
	else if (home != NULL && home[0] == '/' && is_ours(home, false))
		(void)path_format(base, "%s/.cache", home);
	else
		return false;
	build_id_to_hex(text->build_id, hex);
	/* Recorders differ in the symbols that they take for the text's ends.
	 */
	return is_ours(base, create) && path_format(path, "%s/libpmc", base) &&
	    is_ours(path, create) &&
	    path_format(path, "%s/libpmc/kernel-%s-%jx-%jx", base, hex,
		(uintmax_t)(text->start % KERNEL_ALIGNMENT),
		(uintmax_t)(text->end - text->start));
}

static bool
parse(struct symbols *s, struct cursor c, uint64_t start)
{
	struct kallsyms_cache_header header;
	struct cursor entries;

	cursor_copy(&c, &header, sizeof(header));
	if (c.failed || header.magic != MAGIC || header.count > SYMBOLS_MAX ||
	    header.checksum != hash_bytes(c.base + c.off, cursor_left(&c), 0))
		return false;
	entries = c;
	cursor_skip(&c, header.count * sizeof(struct kallsyms_cache_entry));
	if (cursor_left(&c) == 0 || c.base[c.size - 1] != '\0' ||
	    !ARRAY_RESERVE(s->items, s->capacity, header.count))
		return false;
	for (; s->count < header.count; s->count++) {
		struct kallsyms_cache_entry entry;

		cursor_copy(&entries, &entry, sizeof(entry));
		if (entry.name >= cursor_left(&c))
			return false;
		s->items[s->count] =
		    (struct symbol) { start + entry.offset, entry.size, 1,
			    (const char *)c.base + c.off + entry.name };
	}
	return true;
}

bool
kallsyms_cache_read(const struct kernel_text *text, struct symbols *s)
{
	char path[PATH_MAX];
	struct stat status;
	const int fd = find_path(text, false, path) ?
	    regular_open(path, O_NOFOLLOW, &status) :
	    -1;
	size_t size;
	bool sound;

	if (fd < 0)
		return false;
	size = (size_t)status.st_size;
	sound = status.st_uid == geteuid() && size > 0 &&
	    size <= FILE_BYTES_MAX && (s->cached = malloc(size)) != NULL &&
	    read(fd, s->cached, size) == (ssize_t)size &&
	    parse(s, cursor_over(s->cached, size), text->start);
	(void)close(fd);
	if (sound) {
		s->cached_size = size;
		return true;
	}
	free(s->cached);
	s->cached = NULL;
	s->count = 0;
	return false;
}

static uint8_t *
encode(const struct symbols *s, uint64_t start, size_t *size)
{
	struct kallsyms_cache_header header = { MAGIC, s->count, 0 };
	const size_t names =
	    sizeof(header) + s->count * sizeof(struct kallsyms_cache_entry);
	uint8_t *bytes = malloc(names + s->strings.bytes + s->count);

	if (bytes == NULL)
		return NULL;
	*size = names;
	for (size_t i = 0; i < s->count; i++) {
		const struct symbol *symbol = &s->items[i];
		const struct kallsyms_cache_entry entry = {
			(uint32_t)(symbol->start - start), symbol->size,
			(uint32_t)(*size - names)
		};
		const size_t length = strlen(symbol->name) + 1;

		memcpy(bytes + sizeof(header) + i * sizeof(entry), &entry,
		    sizeof(entry));
		memcpy(bytes + *size, symbol->name, length);
		*size += length;
	}
	header.checksum =
	    hash_bytes(bytes + sizeof(header), *size - sizeof(header), 0);
	return memcpy(bytes, &header, sizeof(header));
}

/* Writing past the limit would raise SIGXFSZ. */
static bool
may_write(size_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}

void
kallsyms_cache_write(const struct kernel_text *text, const struct symbols *s)
{
	char path[PATH_MAX], temporary[PATH_MAX];
	uint8_t *bytes;
	size_t size;
	int fd;

	if (s->count == 0 || s->incomplete || !find_path(text, true, path) ||
	    !path_format(temporary, "%s.XXXXXX", path) ||
	    (bytes = encode(s, text->start, &size)) == NULL)
		return;
	if (may_write(size) && (fd = mkostemp(temporary, O_CLOEXEC)) >= 0) {
		const bool written = write(fd, bytes, size) == (ssize_t)size;

		if (close(fd) != 0 || !written || rename(temporary, path) != 0)
			(void)unlink(temporary);
	}
	free(bytes);
}
