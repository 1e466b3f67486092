/* The -o stream of a live run, which is written as the run goes on. */
#ifndef TOOLS_OUTPUT_OUTPUT_H
#define TOOLS_OUTPUT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *stream;
	const char *path; /* NULL for a standard stream */
	bool created;     /* by us, and not yet begun */
	bool stale;       /* it holds older text */
};

/* `path' may be "-" for stdout, or NULL for stderr. Truncates nothing. */
int output_open(struct output *output, const char *path);
/* Set-up has succeeded: older contents go. */
int output_begin(struct output *output);
int output_sync(struct output *output);
/* Before output_begin(), leaves no trace. */
void output_close(struct output *output);

#endif
