/*
 * What can be measured on this machine. Calls return 0, or -1 with the failure
 * recorded.
 */
#ifndef TOOLS_CATALOG_CATALOG_H
#define TOOLS_CATALOG_CATALOG_H

#include <stdbool.h>
#include <stdio.h>

/* Prints "\tNAME" for each event. */
int catalog_list(FILE *out);
/*
 * Prints "NAME", or "NAME:\tdescription", for each name that holds `text', in
 * any case. NULL stands for all that can be counted here.
 */
int catalog_names(FILE *out, const char *text, bool describe);

struct catalog_query {
	const char *text; /* in the name, or the name of a kind; NULL for all */
	bool json;
};

/* Prints the events by kind, with their descriptions. */
int catalog_list_by_kind(FILE *out, const struct catalog_query *query);
/* Converts a pmu-events folder to this CPU's table, and says what it wrote. */
int catalog_import(FILE *out, const char *directory);
/* Tries each feature and prints the outcome. One that fails is no failure. */
int catalog_doctor(FILE *out, bool json);

#endif
