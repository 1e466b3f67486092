/* What to say of an option that a table lacks. */
#ifndef TOOLS_OPTIONS_UNKNOWN_OPTION_H
#define TOOLS_OPTIONS_UNKNOWN_OPTION_H

#include "common/options/option_table.h"

/*
 * Sets the failure for `letter', or if that is 0 for the long option `word'.
 * `names' are the table's long options, ended by NULL. Returns whether the
 * failure says what to type.
 */
bool option_refuse_unknown(const struct option_table *table,
    const char *const *names, char letter, const char *word);

#endif
