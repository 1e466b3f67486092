/* The commands of --repeat or --compare, ready to run. */
#ifndef TOOLS_REPEAT_COMMANDS_H
#define TOOLS_REPEAT_COMMANDS_H

#include "common/request/requests.h"

struct repeated_command {
	char *line;  /* to show */
	char **argv; /* ends with NULL */
	char *words; /* what argv points into, or NULL */
};

struct command_list {
	struct repeated_command *items;
	size_t count;
	size_t first; /* 1 if items[0] is a saved result's, and is not run */
	bool shell;
	size_t *order; /* in which the next round runs them, from `first' on */
	uint64_t random;
};

/*
 * Under --compare, lines of plain words are run directly. If any line needs a
 * shell, all get one, so that its cost is no difference between them.
 * `saved_line' is the command of a saved result, or NULL.
 */
int command_list_make(struct command_list *commands,
    const struct run_request *request, const char *saved_line);
/* Whether its lines may be the words of commands that wanted quotes. */
bool command_list_looks_unquoted(const struct command_list *commands);
void command_list_shuffle(struct command_list *commands);
void command_list_free(struct command_list *commands);

#endif
