/* Tells the scripts in completions/ which options there are. */
#ifndef TOOLS_OPTIONS_COMPLETION_H
#define TOOLS_OPTIONS_COMPLETION_H

#include <stdio.h>

#include "common/options/parser.h"

/* A tool that is run with this set to a shell, and no options, prints them. */
#define COMPLETION_VARIABLE "PMC_COMPLETE"

/*
 * Prints a line for each spelling of each option. For "zsh" it is a spec for
 * _arguments. For "bash" it is the option, and if that takes an argument, the
 * kind of argument and any choices.
 */
int options_print_completions(
    FILE *out, const struct option_parser *parser, const char *shell);

#endif
