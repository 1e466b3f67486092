/* What the user left unsaid. The parser's values are a pmcstat_options. */
#ifndef PMCSTAT_OPTIONS_DEFAULTS_H
#define PMCSTAT_OPTIONS_DEFAULTS_H

#include "pmcstat/options/table.h"

enum action choose_action(const struct option_parser *parser);
/* Once the action is set: the format, and the events if none was named. */
int fill_defaults(const struct option_parser *parser);

#endif
