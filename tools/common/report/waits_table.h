#ifndef TOOLS_REPORT_WAITS_TABLE_H
#define TOOLS_REPORT_WAITS_TABLE_H

#include "common/report/waits_data.h"

int waits_print(const struct waits_data *data, FILE *out);

#endif
