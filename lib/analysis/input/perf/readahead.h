/*
 * Reads a stretch of a file on a thread of its own. With stack copies, the
 * kernel's copying costs about as much as all that follows it.
 */
#ifndef ANALYSIS_INPUT_PERF_READAHEAD_H
#define ANALYSIS_INPUT_PERF_READAHEAD_H

#include "analysis/input/perf/block.h"
#include "analysis/input/source.h"

/* Left free at the start of each block, for a record that began before it. */
enum { AHEAD_MARGIN = 64 << 10 };

struct ahead;

/* NULL, which is no failure, if a thread would not pay or cannot be had. */
struct ahead *ahead_start(
    struct source *source, struct block_pool *pool, uint64_t from, uint64_t to);
/*
 * Trades an empty block for the next full one. Returns how many bytes follow
 * its margin, 0 at the end, or -1.
 */
ssize_t ahead_trade(struct ahead *ahead, struct block **block);
/* Takes NULL. */
void ahead_stop(struct ahead *ahead);

#endif
