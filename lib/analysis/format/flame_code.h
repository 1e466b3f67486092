/* The hottest functions' lines and instructions, as page/code.js reads them. */
#ifndef ANALYSIS_FORMAT_FLAME_CODE_H
#define ANALYSIS_FORMAT_FLAME_CODE_H

#include "analysis/util/json.h"
#include "analysis/view/report.h"

/* Writes null unless the report's options ask for code. False if out of memory.
 */
bool flame_put_code(struct json *json, const struct report *report);

#endif
