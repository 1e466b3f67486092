/* What every report says about the profile's losses, times and events. */
#ifndef ANALYSIS_VIEW_NOTES_H
#define ANALYSIS_VIEW_NOTES_H

#include "analysis/view/report.h"

/* Fills in report->notes, the losses first. False if out of memory. */
bool notes_compose(struct report *report);

#endif
