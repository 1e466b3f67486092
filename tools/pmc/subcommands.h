/* The table of subcommands. */
#ifndef PMC_SUBCOMMANDS_H
#define PMC_SUBCOMMANDS_H

#include "pmc/subcommand.h"

/* In the order of the help. NULL ends them. */
extern const struct subcommand *const subcommands[];

/* NULL if there is none. */
const struct subcommand *subcommand_named(const char *name);

#endif
