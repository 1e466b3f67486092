/* The text of --help. */
#ifndef TOOLS_OPTIONS_HELP_H
#define TOOLS_OPTIONS_HELP_H

#include <stdio.h>

#include "common/options/parser.h"

void options_print_help(FILE *out, const struct option_parser *parser);

#endif
