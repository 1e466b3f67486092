/* One event's tree of callees or callers, as text or as lines of JSON. */
#ifndef TOOLS_REPORT_TREE_TABLE_H
#define TOOLS_REPORT_TREE_TABLE_H

#include "analysis/view/call_tree.h"

int tree_table_print(FILE *out, size_t columns, const struct flat_profile *flat,
    const struct call_tree *tree, const struct flat_options *options);
int tree_table_put_json(struct writer *out, const struct flat_profile *flat,
    const struct call_tree *tree, const struct flat_options *options);

#endif
