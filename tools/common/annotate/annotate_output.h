/* Chooses functions, and prints their annotations. */
#ifndef TOOLS_ANNOTATE_ANNOTATE_OUTPUT_H
#define TOOLS_ANNOTATE_ANNOTATE_OUTPUT_H

#include "common/annotate/annotate_request.h"
#include "common/report/report_request.h"

/* Its argument is a struct annotate_request. */
report_show_fn annotate_show;

#endif
