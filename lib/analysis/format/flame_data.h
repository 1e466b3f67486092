/* The bulk of the page's data, with as much detail as a size allows. */
#ifndef ANALYSIS_FORMAT_FLAME_DATA_H
#define ANALYSIS_FORMAT_FLAME_DATA_H

#include "analysis/format/flame.h"
#include "analysis/profile/timeline.h"
#include "analysis/util/json.h"

/*
 * Writes an object of about `room' bytes at most, which also says what was left
 * out. The timeline may be NULL. False if out of memory.
 */
bool flame_put_data(struct json *json, const struct flame *flame,
    const struct timeline *timeline, size_t room);

#endif
