/* What to say of a first argument that is no subcommand. */
#ifndef PMC_UNKNOWN_SUBCOMMAND_H
#define PMC_UNKNOWN_SUBCOMMAND_H

/* Sets the failure, and returns -1. */
int refuse_subcommand(const char *word);

#endif
