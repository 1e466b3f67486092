/* What a tool says on standard error. Any thread may call these. */
#ifndef TOOLS_OUTPUT_MESSAGE_H
#define TOOLS_OUTPUT_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"

void message_error(const char *text);
void message_warning(const char *text);
void message_note(const char *format, ...) PRINTF_LIKE(1, 2);

/* Whether it is a terminal that takes escape codes. */
bool stream_is_terminal(FILE *stream);
/* Whether it is such a terminal, and NO_COLOR does not forbid colour. */
bool stream_takes_colour(FILE *stream);

#define COLOUR_RED "\033[1;31m"
#define COLOUR_GREEN "\033[1;32m"
#define COLOUR_YELLOW "\033[1;33m"
#define COLOUR_BOLD "\033[1m"
#define COLOUR_FAINT "\033[2m"
#define COLOUR_OFF "\033[0m"

#endif
