/* An annotation's files and lines, and which of the lines are shown. */
#ifndef ANALYSIS_ANNOTATE_LINES_H
#define ANALYSIS_ANNOTATE_LINES_H

#include "analysis/annotate/annotation.h"

/* After its instructions, whose lines it sets. False if out of memory. */
bool annotation_add_lines(struct annotation *a);

#endif
