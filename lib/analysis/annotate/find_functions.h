/* Which of the hot functions a name that a user typed stands for. */
#ifndef ANALYSIS_ANNOTATE_FIND_FUNCTIONS_H
#define ANALYSIS_ANNOTATE_FIND_FUNCTIONS_H

#include "analysis/annotate/hot_functions.h"

/* Each is tried only if those before it find nothing. */
enum name_match {
	MATCH_WHOLE,        /* with or without parameters, or as linked */
	MATCH_INLINED,      /* the name of a function that was inlined in it */
	MATCH_PART,         /* any part of its name */
	MATCH_INLINED_PART, /* any part of an inlined function's */
	MATCH_NONE
};

/* Sets a flag for each of hot->items. */
enum name_match find_functions(
    const struct hot_functions *hot, const char *name, bool *found);

#endif
