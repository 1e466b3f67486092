/*
 * The regions of a recorded command and its descendants, which libpmc writes to
 * the rings of base/region_rings.h, as REGION records among the others.
 */
#ifndef TOOLS_RECORD_REGION_MARKS_H
#define TOOLS_RECORD_REGION_MARKS_H

#include <libpmc/record.h>
#include <stdbool.h>

struct region_marks;

/* Records go to `next', only from the calls below. */
struct region_marks *region_marks_create(
    char *const *environment, pmc_record_fn *next, void *arg);
/* That environment, with the variable that leads a program to the rings. */
char **region_marks_environment(const struct region_marks *m);
/* Leaves out the regions of every other process. Later calls do nothing. */
void region_marks_keep_only(struct region_marks *m, int32_t pid);
void region_marks_enable(struct region_marks *m, bool enabled);

/* Empties the rings. Call it again within the timeout. */
int region_marks_drain(struct region_marks *m);
int region_marks_timeout_ms(const struct region_marks *m);
/* Passes on what precedes a record of this time. */
int region_marks_before(struct region_marks *m, uint64_t time_ns);
/* Passes on a NOTICE, if visits were lost since the last. */
int region_marks_report_losses(struct region_marks *m, uint64_t time_ns);
void region_marks_free(struct region_marks *m);

#endif
