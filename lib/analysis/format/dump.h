/* The plain dump: a line for each record, and one for each frame. */
#ifndef ANALYSIS_FORMAT_DUMP_H
#define ANALYSIS_FORMAT_DUMP_H

#include <libpmc/record.h>
#include <pmclog.h>
#include <stdbool.h>

#include "analysis/util/writer.h"

/* A log's record as FreeBSD prints it. */
void dump_pmclog(struct writer *out, const struct pmclog_ev *ev);
/*
 * Any other record, in the same layout where FreeBSD has one for it. Symbols
 * and other details are shown only if `verbose'.
 */
void dump_record(
    struct writer *out, const struct pmc_record *record, bool verbose);

#endif
