/* The commands of --repeat or --compare, ready to run. */
#ifndef TOOLS_REPEAT_COMMANDS_H
#define TOOLS_REPEAT_COMMANDS_H

#include "common/request/requests.h"

struct contender {
	char *line;  /* to show */
	char **argv; /* ends with NULL */
	char *words; /* what argv points into, or NULL */
};

struct lineup {
	struct contender *items;
	size_t count;
	size_t *order; /* in which the next round runs them */
	uint64_t random;
};

/*
 * Under --compare, lines of plain words are run directly. If any line needs a
 * shell, all get one, so that its cost is no difference between them.
 */
int lineup_make(struct lineup *lineup, const struct options *options);
/* Whether its lines may be the words of commands that wanted quotes. */
bool lineup_looks_unquoted(const struct lineup *lineup);
void lineup_shuffle(struct lineup *lineup);
void lineup_free(struct lineup *lineup);

#endif
