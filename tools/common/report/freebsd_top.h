/* Top mode in FreeBSD's layout, with FreeBSD's keys. */
#ifndef TOOLS_REPORT_FREEBSD_TOP_H
#define TOOLS_REPORT_FREEBSD_TOP_H

#include "common/report/top_display.h"

extern const struct top_display freebsd_top_display;

#endif
