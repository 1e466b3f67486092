/* One command's runs, kept in a JSON file to compare later runs with. */
#ifndef TOOLS_REPEAT_SAVED_RESULT_H
#define TOOLS_REPEAT_SAVED_RESULT_H

#include "common/repeat/commands.h"
#include "common/repeat/results.h"

#define SAVED_FORMAT "pmc-compare"
#define SAVED_VERSION 1

struct saved_result;

/* These check all of it. NULL after failure_set(). The path must outlive it. */
struct saved_result *saved_result_read(const char *path);
struct saved_result *saved_result_parse(
    const char *path, const char *text, size_t size);
const char *saved_result_command(const struct saved_result *saved);
/* Of what makes it a poor baseline for these commands. */
void saved_result_warn(
    const struct saved_result *saved, const struct command_list *commands);
/* Makes it the first command's runs, once another command has run. */
int saved_result_apply(
    const struct saved_result *saved, struct results *results);
void saved_result_free(struct saved_result *saved);

#endif
