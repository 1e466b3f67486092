/* What the tables of waits and their JSON are both made from. */
#ifndef TOOLS_REPORT_WAITS_DATA_H
#define TOOLS_REPORT_WAITS_DATA_H

#include "analysis/view/report.h"
#include "analysis/view/waits.h"

enum waits_listing { LIST_WAITS, LIST_THREADS, LIST_SUMS };

struct waits_request {
	enum waits_listing listing;
	enum wait_key key; /* of LIST_SUMS */
	struct wait_filter filter;
	uint32_t limit; /* 0 for a screenful of text, or all the JSON */
	bool json;
	bool stacks; /* in text: every frame */
};

struct waits_data {
	const struct waits_request *request;
	const struct report *report;
	const struct timeline *line;
	struct wait_list list;
	/* By the request's key; for LIST_WAITS, by likeness. */
	struct wait_sums sums;
	struct wait_sums lock_wakers; /* only by lock */
	struct thread_list threads;
};

#endif
