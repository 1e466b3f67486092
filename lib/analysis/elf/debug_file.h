/* Finds separate debug files. Thread-safe. */
#ifndef ANALYSIS_ELF_DEBUG_FILE_H
#define ANALYSIS_ELF_DEBUG_FILE_H

#include "analysis/elf/binary.h"

struct debug_query {
	const struct build_id *build_id;
	const struct binary *binary; /* for its debuglink; may be NULL */
	const char *path;            /* as recorded */
	const char *root;            /* searched before ours; may be NULL */
	bool local, remote;          /* look on disk; ask debuginfod */
};

/* The debug file of that very build, or NULL. */
struct binary *debug_file_find(const struct debug_query *query);
/* The program itself, from perf's cache of builds or from debuginfod. */
struct binary *debug_file_find_program(const struct debug_query *query);
/* Opens the file if it is of that build. */
struct binary *debug_file_open(const char *path, const struct build_id *id);

#endif
