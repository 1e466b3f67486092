#ifndef TOOLS_REPORT_WAITS_JSON_H
#define TOOLS_REPORT_WAITS_JSON_H

#include "common/report/waits_data.h"

int waits_put_json(const struct waits_data *data, FILE *out);

#endif
