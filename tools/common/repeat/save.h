/* Writes what saved_result.h reads. */
#ifndef TOOLS_REPEAT_SAVE_H
#define TOOLS_REPEAT_SAVE_H

#include "common/repeat/saved_result.h"

/* The last command's runs. The caller checks the stream. */
void save_results(FILE *stream, const struct command_list *commands,
    const struct results *results);

#endif
