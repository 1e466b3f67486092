/* What to show of a function's code, and where its source lies. */
#ifndef ANALYSIS_VIEW_CODE_OPTIONS_H
#define ANALYSIS_VIEW_CODE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed struct asks for no code at all. */
struct code_options {
	bool instructions; /* they are decoded */
	bool source;       /* source files are read */

	/* Without `all', only the rows near one that has the least share. */
	bool all;
	double least; /* a fraction of the function's samples */
	uint32_t context;

	const char *root;
	const char *const *source_maps; /* each OLD=NEW, tried in turn */
	size_t nsource_maps;
};

#define CODE_OPTIONS_USUAL       \
	((struct code_options) { \
	    .instructions = true, .least = 0.01, .context = 3 })

#endif
