/* An output that replaces an older file only once it is complete. */
#ifndef ANALYSIS_OUTFILE_H
#define ANALYSIS_OUTFILE_H

#include <stdio.h>

struct outfile {
	FILE *stream;
	char *path, *temporary; /* a device or pipe has no temporary */
	char *buffer;           /* the stream's, or NULL */
};

/* Refuses what overwrite_check_contents() does, and so does the commit. */
int outfile_open(struct outfile *file, const char *path);
/* Opens a log: only its owner may read it, and it has overwrite_lock(). */
int outfile_open_private(struct outfile *file, const char *path);
/* Both close the stream. A failed commit leaves the older file in place. */
int outfile_commit(struct outfile *file);
void outfile_discard(struct outfile *file);

#endif
