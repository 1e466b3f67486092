#ifndef PMCSTAT_HELP_H
#define PMCSTAT_HELP_H

#include <stdio.h>

void help_print_usage(FILE *out);
void help_print(FILE *out);

#endif
