/* Reads a run's counters, and sends them to the outputs that were chosen. */
#ifndef TOOLS_COUNT_DISPLAY_H
#define TOOLS_COUNT_DISPLAY_H

#include "common/count/completeness.h"
#include "common/count/counter_sets.h"
#include "common/count/freebsd_table.h"
#include "common/count/prometheus.h"
#include "common/output/fields.h"
#include "common/output/output.h"

struct display {
	const struct run_request *request;
	struct counting *counting;
	struct output *output;
	bool prints;    /* to the output stream */
	bool intervals; /* and does so at each tick */
	struct count_table table;
	struct fields fields;
	struct prometheus prometheus;
	bool prometheus_failing;
	struct metric_results metrics;
	struct count_list sums;
	struct completeness completeness;
	uint64_t recording_gaps[GAP_CAUSES];
	bool recording_reported; /* a live report has stated those */
	uint64_t measured_ns;    /* at the last tick */
};

struct moment {
	uint64_t time_ns;     /* since the run began */
	uint64_t measured_ns; /* the part of it that was not paused */
	bool measuring;
};

/* Whatever the result, it is to be closed. */
int display_open(struct display *display, struct counting *counting,
    const struct accounting *accounting, struct output *output);
/* How often display_tick() is wanted; 0 for never. */
uint64_t display_period_ns(const struct display *display);
int display_begin(struct display *display, struct moment now);
int display_tick(struct display *display, struct moment now);
/* Gives it a recording's gaps, to state with its own at the end. */
void display_add_recording(
    struct display *display, const uint64_t *gaps, bool reported);
int display_end(struct display *display, struct moment now);
void display_close(struct display *display);

#endif
