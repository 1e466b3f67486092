/* What a table of the hottest code is to show. Zero is each default. */
#ifndef ANALYSIS_VIEW_FLAT_OPTIONS_H
#define ANALYSIS_VIEW_FLAT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a row stands for. flat_rows.c has a line for each. */
enum flat_by {
	BY_FUNCTION,
	BY_OBJECT,
	BY_LINE,
	BY_PROCESS,
	BY_THREAD,
	BY_COUNT
};

enum flat_shape { SHAPE_FLAT, SHAPE_TREE, SHAPE_CALLERS, SHAPE_CALLEES };

struct flat_options {
	enum flat_by by;
	enum flat_shape shape;
	const char *focus; /* whose callers or callees */
	bool by_total;     /* order and compare by total, not by self */
	bool by_shares;    /* as in struct noise_rule */
	uint32_t limit;    /* of rows for each event; 0 for none */
	double least;      /* the share, as a fraction, that a row must have */
	const char *const *metrics; /* each as metric_table_choose() takes it */
	size_t nmetrics;
	bool json;
	bool brief; /* only rows with a self, and no hints about options */
	bool quiet; /* text has no notes */
};

#endif
