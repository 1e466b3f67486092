/* The texts of pmc --help and pmc SUBCOMMAND --help. */
#ifndef PMC_HELP_H
#define PMC_HELP_H

#include <stdio.h>

#include "pmc/subcommand.h"

void help_print_overview(FILE *out);
void help_print_usage(FILE *out, const struct subcommand *subcommand);
void help_print_subcommand(FILE *out, const struct subcommand *subcommand,
    const struct option_parser *parser);

#endif
