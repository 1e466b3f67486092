/* What every report says about the profile's losses, times and events. */
#ifndef ANALYSIS_NOTES_H
#define ANALYSIS_NOTES_H

#include "analysis/report/report.h"

/* The notes that always come first. */
enum { NOTE_LOSSES, NOTE_TIMES };

/* Fills in report->notes. False if out of memory. */
bool notes_compose(struct report *report);

#endif
