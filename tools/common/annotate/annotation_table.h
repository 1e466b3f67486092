/* An annotation as text, with the events side by side. */
#ifndef TOOLS_ANNOTATE_ANNOTATION_TABLE_H
#define TOOLS_ANNOTATE_ANNOTATION_TABLE_H

#include "analysis/annotate/annotation.h"

/* Lines file by file, then instructions, then its notes unless `quiet'. */
int annotation_print(const struct annotation *a, bool quiet, FILE *out);

#endif
