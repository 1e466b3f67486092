/* Top mode: the hottest functions of each interval, on a screen or as text. */
#ifndef TOOLS_REPORT_TOP_MODE_H
#define TOOLS_REPORT_TOP_MODE_H

#include "analysis/profile/builder.h"
#include "analysis/view/report.h"
#include "common/report/report_request.h"

struct top;

/* Leaves the terminal alone until the first top_service(). */
struct top *top_create(const struct report_request *request,
    const struct builder_options *building,
    const struct report_options *reporting);
int top_add(struct top *top, const struct pmc_record *record);
/* Says that the records are not live, so that our clock is not theirs. */
void top_expect_log(struct top *top);
/* These two are as pipeline_fd() and pipeline_service(). */
int top_fd(const struct top *top);
int top_service(struct top *top);
/* After the last record: shows it all until the user quits, if there is one. */
int top_wait_for_quit(struct top *top);
/* Gives the terminal back and, unless the user quit, prints the last frame. */
int top_finish(struct top *top);
void top_free(struct top *top);

#endif
