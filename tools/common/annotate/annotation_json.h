/* An annotation as JSON lines. */
#ifndef TOOLS_ANNOTATE_ANNOTATION_JSON_H
#define TOOLS_ANNOTATE_ANNOTATION_JSON_H

#include "analysis/annotate/annotation.h"

/* For each event: the function, then its shown lines and instructions. */
void annotation_put_json(const struct annotation *a, FILE *stream);

#endif
