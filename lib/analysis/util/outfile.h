/* An output that replaces an older file only once it is complete. */
#ifndef ANALYSIS_OUTFILE_H
#define ANALYSIS_OUTFILE_H

#include <stdio.h>

struct outfile {
	FILE *stream;
	char *path, *temporary; /* a device or pipe has no temporary */
};

int outfile_open(struct outfile *file, const char *path);
/* Likewise, for a file that only its owner may read. */
int outfile_open_private(struct outfile *file, const char *path);
/* Both close the stream. A failed commit leaves the older file in place. */
int outfile_commit(struct outfile *file);
void outfile_discard(struct outfile *file);

#endif
