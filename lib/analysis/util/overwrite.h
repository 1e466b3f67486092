/*
 * What an output may not replace: an input, another output, a log that any
 * run is writing, or a program. Files are compared by identity, not by
 * name, and need not exist yet. Only regular files are protected.
 */
#ifndef ANALYSIS_OVERWRITE_H
#define ANALYSIS_OVERWRITE_H

#include <stdbool.h>

enum file_use {
	FILE_INPUT,  /* "-" is standard input */
	FILE_OUTPUT, /* "-" is standard output, which such outputs may share */
	FILE_LOG     /* an output that shares nothing */
};

/*
 * Declares a file of this process, unless it clashes with one declared before.
 * `owner' names it in messages, as "-G" does. Both strings are copied; a NULL
 * name is no file. Not for use once another thread has started.
 */
int overwrite_declare(const char *owner, const char *name, enum file_use use);
/* Fails, with FAILURE_USAGE, unless `owner' may now replace or remove the file.
 */
int overwrite_check(const char *owner, const char *name);
/* The part of overwrite_check() that holds for whoever writes the file. */
int overwrite_check_contents(const char *path);
/* Marks a log as being written, until the last copy of `fd' is closed. */
void overwrite_lock(int fd);

/* True for a name of an open descriptor, whose file is only appended to. */
bool names_descriptor(const char *path);

#endif
