#include "analysis/annotate/source_file.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/util/text.h"
#include "base/array.h"

enum { TAB_COLUMNS = 8 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ELLIPSIS "\xe2\x80\xa6"

/* OLD must be whole parts of the path. An empty one begins every path. */
static bool
remap(const char *map, const char *path, char mapped[PATH_MAX])
{
	const char *new = strchr(map, '=') + 1;
	size_t length = (size_t)(new - 1 - map);
	const bool absolute = map[0] == '/';
	/* The shell does not expand a tilde that follows the "=". */
	const char *home = new[0] == '~' && (new[1] == '/' || new[1] == '\0') ?
	    getenv("HOME") :
	    NULL;

	while (length > 0 && map[length - 1] == '/')
		length--;
	if (strncmp(path, map, length) != 0 ||
	    ((length > 0 || absolute) && path[length] != '/' &&
		path[length] != '\0'))
		return false;
	path += length + strspn(path + length, "/");
	return path_format(mapped, "%s%s%s%s", home != NULL ? home : "",
	    new + (home != NULL),
	    *new == '\0' || *path == '\0' || new[strlen(new) - 1] == '/' ? "" :
									   "/",
	    path);
}

/* A path that is remapped is not looked for in its old place. */
static int
open_source(const char *compiled, const struct code_options *options,
    char path[PATH_MAX], struct stat *status)
{
	bool remapped = false;
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < options->nsource_maps; i++) {
		if (!remap(options->source_maps[i], compiled, path))
			continue;
		remapped = true;
		fd = regular_open(path, 0, status);
	}
	if (remapped ||
	    (options->root != NULL &&
		path_format(path, "%s/%s", options->root, compiled) &&
		(fd = regular_open(path, 0, status)) >= 0))
		return fd;
	(void)path_format(path, "%s", compiled);
	return regular_open(path, 0, status);
}

/* As compilers do, it ends a line at LF, CR LF or CR. */
static bool
split_lines(struct source_file *file, size_t size)
{
	char *const bytes = file->bytes;
	size_t at;

	bytes[size] = '\0';
	at = size >= 3 && memcmp(bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
	while (at < size) {
		size_t end;

		if (!ARRAY_RESERVE(
			file->starts, file->capacity, file->nlines + 1))
			return false;
		file->starts[file->nlines++] = (uint32_t)at;
		while ((at += strcspn(bytes + at, "\r\n")) < size &&
		    bytes[at] == '\0')
			bytes[at] = ' ';
		end = at;
		at += bytes[at] == '\r' && bytes[at + 1] == '\n' ? 2 : 1;
		bytes[end] = '\0';
	}
	return true;
}

static bool
read_lines(struct source_file *file, int fd, size_t size)
{
	size_t have = 0;
	ssize_t got = 0;

	if ((file->bytes = malloc(size + 1)) == NULL)
		return false;
	while (have < size &&
	    (got = read(fd, file->bytes + have, size - have)) > 0)
		have += (size_t)got;
	if (got >= 0)
		return split_lines(file, have);
	file->problem = strerror(errno);
	return true;
}

bool
source_file_read(struct source_file *file, const char *compiled_path,
    const struct code_options *options)
{
	char path[PATH_MAX];
	struct stat status;
	const int fd = open_source(compiled_path, options, path, &status);
	bool ok = true;

	*file = (struct source_file) { 0 };
	if (fd < 0) {
		file->problem =
		    errno == ENODEV ? "Not a regular file" : strerror(errno);
	} else {
		file->modified_ns = modified_ns(&status);
		if (status.st_size > SOURCE_BYTES_MAX)
			file->problem = "Larger than 64 MiB";
		else
			ok = read_lines(file, fd, (size_t)status.st_size);
		(void)close(fd);
	}
	return ok && (file->path = strdup(path)) != NULL;
}

const char *
source_file_line(const struct source_file *file, uint32_t line)
{
	return line >= 1 && line <= file->nlines ?
	    file->bytes + file->starts[line - 1] :
	    NULL;
}

void
source_file_free(struct source_file *file)
{
	free(file->path);
	free(file->bytes);
	free(file->starts);
	*file = (struct source_file) { 0 };
}

char *
source_line_shown(const char *line)
{
	char text[SOURCE_SHOWN_MAX + TAB_COLUMNS + sizeof(ELLIPSIS)];
	size_t used = 0, column = 0;

	while (*line != '\0' && used < SOURCE_SHOWN_MAX) {
		uint32_t code;
		const size_t size = max_u64(text_decode(line, &code), 1);
		const bool tab = *line == '\t';
		const size_t width =
		    tab ? TAB_COLUMNS - column % TAB_COLUMNS : 1;

		memcpy(
		    text + used, tab ? "        " : line, tab ? width : size);
		used += tab ? width : size;
		column += width;
		line += size;
	}
	while (used > 0 && text[used - 1] == ' ')
		used--;
	text[used] = '\0';
	if (*line != '\0')
		memcpy(text + used, ELLIPSIS, sizeof(ELLIPSIS));
	return text_clean(text, NULL);
}
