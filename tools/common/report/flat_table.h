/* One event's table of hot code, as text or as lines of JSON. */
#ifndef TOOLS_REPORT_FLAT_TABLE_H
#define TOOLS_REPORT_FLAT_TABLE_H

#include "analysis/view/flat_profile.h"

/* A title, the headings, options->limit rows at most, and a line for the rest.
 */
int flat_table_print(FILE *out, size_t columns, const struct flat_profile *flat,
    const struct flat_options *options);
int flat_table_put_json(struct writer *out, const struct flat_profile *flat,
    const struct flat_options *options);

#endif
