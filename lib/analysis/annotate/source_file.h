/* The text of a source file that debug information names. */
#ifndef ANALYSIS_ANNOTATE_SOURCE_FILE_H
#define ANALYSIS_ANNOTATE_SOURCE_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "analysis/view/code_options.h"

enum { SOURCE_BYTES_MAX = 64 << 20 };

/* A zeroed struct has no lines. */
struct source_file {
	char *path;          /* where it was found, or last looked for */
	const char *problem; /* why it has no lines, or NULL */
	uint64_t modified_ns;
	char *bytes;
	uint32_t *starts;
	size_t nlines, capacity;
};

/* Sets `problem' if it cannot be read. False if out of memory. */
bool source_file_read(struct source_file *file, const char *compiled_path,
    const struct code_options *options);
/* A line as it stands, without its ending; NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, uint32_t line);
void source_file_free(struct source_file *file);

/*
 * A line as people are shown it: escaped, with blanks for tabs, and cut at
 * SOURCE_SHOWN_MAX bytes. For the caller to free; NULL if out of memory.
 */
enum { SOURCE_SHOWN_MAX = 1000 };
char *source_line_shown(const char *line);

#endif
