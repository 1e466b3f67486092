/* What to try with a recording that has just been made. */
#ifndef PMC_NEXT_COMMANDS_H
#define PMC_NEXT_COMMANDS_H

#include <stdio.h>

#include "common/record/record_request.h"

/* Each can be pasted into the shell that ran pmc. */
void print_next_commands(FILE *out, const struct record_request *record);

#endif
