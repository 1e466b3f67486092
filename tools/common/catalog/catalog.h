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
/* Prints "NAME:\tdescription" for each name that holds `text', in any case. */
int catalog_describe(FILE *out, const char *text);
/* Converts a pmu-events folder to this CPU's table, and says what it wrote. */
int catalog_import(FILE *out, const char *directory);
/* Tries each feature and prints the outcome. One that fails is no failure. */
int catalog_doctor(FILE *out, bool json);

#endif
