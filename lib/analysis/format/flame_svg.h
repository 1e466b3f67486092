/* The flame graph as a picture with no script. */
#ifndef ANALYSIS_FORMAT_FLAME_SVG_H
#define ANALYSIS_FORMAT_FLAME_SVG_H

#include "analysis/format/format.h"

format_write_fn flame_write_svg;

#endif
