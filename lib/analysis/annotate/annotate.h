/* Annotates a function. */
#ifndef ANALYSIS_ANNOTATE_ANNOTATE_H
#define ANALYSIS_ANNOTATE_ANNOTATE_H

#include "analysis/annotate/annotation.h"

/* Needs annotation_free(), even if it fails. */
int annotation_make(struct annotation *a, const struct hot_functions *hot,
    const struct hot_function *function, const struct code_options *options);
void annotation_free(struct annotation *a);

#endif
