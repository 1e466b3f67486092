/* MAP records that need no file to be understood. */
#ifndef ANALYSIS_RECORD_MAP_RECORD_H
#define ANALYSIS_RECORD_MAP_RECORD_H

#include <libpmc/record.h>

#include "analysis/machine/address_space.h"

/* Adds the build id, object number and bias of a mapping that has an image. */
void map_record_complete(
    struct pmc_record_map *map, const struct mapping *mapping);
/* It points to the path in the mapping's image. */
struct pmc_record map_record_of(
    int32_t pid, const struct mapping *mapping, uint64_t time_ns);

#endif
