/* A table of regions as JSON lines. It is the same in every locale. */
#ifndef PMCI_REGION_JSON_LINES_H
#define PMCI_REGION_JSON_LINES_H

#include "pmc/region/region.h"

void pmci_region_put_json(const struct pmci_region_table *table, FILE *out);

#endif
