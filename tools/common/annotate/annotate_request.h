/* Which functions to annotate, and how. The strings are the caller's. */
#ifndef TOOLS_ANNOTATE_ANNOTATE_REQUEST_H
#define TOOLS_ANNOTATE_ANNOTATE_REQUEST_H

#include "analysis/view/code_options.h"

struct annotate_request {
	const char *function; /* NULL for the hottest */
	uint32_t limit;       /* of functions; 0 for one, or all of that name */
	struct code_options code;
	bool json;
	bool quiet; /* text has no notes */
};

#endif
