/*
 * A live recording: sampled and logged events, unwound and named, on their way
 * to a log, to live reports, or to both. Failures are recorded by
 * failure_set().
 */
#ifndef TOOLS_RECORD_RECORDING_H
#define TOOLS_RECORD_RECORDING_H

#include "common/record/recording_options.h"

struct recording;

/* Opens the system events and prepares the log. The options must outlive it. */
struct recording *recording_open(const struct recording_options *options);
/* What the command is to run with, or NULL for our own environment. */
char **recording_environment(const struct recording *recording);
/* Attaches the process events to one more process; the command's comes first.
 */
int recording_attach(
    struct recording *recording, const struct pmc_target *target);
/* Starts, or resumes after recording_pause(). */
int recording_start(struct recording *recording);
/*
 * Says that the command, if any, is running. Only now, or when the recording
 * is first serviced or finished, does the log replace an older one.
 */
int recording_confirm(struct recording *recording);
int recording_pause(struct recording *recording);

/* Call recording_service() when this is readable, or the timeout has passed. */
int recording_fd(const struct recording *recording);
int recording_timeout_ms(const struct recording *recording);
int recording_service(struct recording *recording);

/* Delivers what is left, closes the log and warns of losses. */
int recording_finish(struct recording *recording);
/* What it has missed, by enum pmc_gap. */
const uint64_t *recording_missed(const struct recording *recording);
/* Without recording_finish() first, leaves the log as at its last flush. */
void recording_free(struct recording *recording);

#endif
