/*
 * The arguments of recorded processes. The kernel's records do not hold them,
 * so a thread reads them from procfs as each process execs. One that has exited
 * by then has none.
 */
#ifndef TOOLS_RECORD_ARGUMENTS_H
#define TOOLS_RECORD_ARGUMENTS_H

#include <libpmc/sampler.h>

#include "common/record/recording_options.h"

struct arguments;

/* ARGUMENTS records go to `next', only from the calls below. */
struct arguments *arguments_create(
    const struct recording_options *options, pmc_record_fn *next, void *arg);
/*
 * Follows a process too. If the kernel refuses to follow anything, a NOTICE
 * says so, and the recording goes on.
 */
void arguments_attach(struct arguments *a, const struct pmc_target *target);
int arguments_start(struct arguments *a);
void arguments_pause(struct arguments *a);

/* Call these before and after each record of the recording is passed on. */
int arguments_before(struct arguments *a, const struct pmc_record *record);
/* With `existing', a NAME record is of a thread that is older than the start.
 */
int arguments_after(
    struct arguments *a, const struct pmc_record *record, bool existing);
void arguments_free(struct arguments *a);

#endif
