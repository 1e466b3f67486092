/*
 * Samples and traces, delivered to the caller's own code. Calls return 0 (or a
 * count or index), or -1 with errno and pmc_last_error() set.
 */
#ifndef LIBPMC_SAMPLER_H
#define LIBPMC_SAMPLER_H

#include <stddef.h>
#include <stdint.h>

#include <libpmc/counters.h>
#include <libpmc/event.h>
#include <libpmc/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Deliver from a library thread, not from pmc_sampler_poll(). */
#define PMC_SAMPLER_THREAD 0x1u
/* Also deliver what a profile needs: events, maps, tasks and times. */
#define PMC_SAMPLER_CONTEXT 0x2u
/* Also deliver context switches. */
#define PMC_SAMPLER_SWITCHES 0x4u
/* Let traces overwrite themselves until pmc_sampler_snapshot(). */
#define PMC_SAMPLER_SNAPSHOT 0x8u
/* Without CONTEXT: deliver an EXEC as each exec begins, and batch nothing. */
#define PMC_SAMPLER_EXECS 0x10u

struct pmc_sampler_opts {
	uint32_t size;
	uint32_t flags;
	pmc_record_fn *deliver;
	void *arg;
	uint64_t ring_bytes;  /* each CPU's; a power of two, or 0 to choose */
	uint64_t aux_bytes;   /* likewise, for traces */
	uint64_t stack_bytes; /* for STACK_COPY; 0 is the kernel's limit */
};

struct pmc_sampler_stats {
	uint32_t size;
	uint32_t alive; /* attached processes and threads that still exist */
	uint64_t samples, lost, throttled;
	uint64_t aux_bytes, aux_gaps;
	uint64_t ring_bytes; /* as mapped, after any shrinking */
	uint64_t
	    dropped; /* of those lost, by the kernel while rings had room */
};

struct pmc_sampler;

/* Create, add events, attach targets, start. A record's event is its index. */
struct pmc_sampler *pmc_sampler_create(const struct pmc_sampler_opts *opts);
int pmc_sampler_add(struct pmc_sampler *sampler, const char *spec,
    const struct pmc_event_opts *opts);
int pmc_sampler_info(
    const struct pmc_sampler *sampler, int index, struct pmc_event_info *info);
/* Aims group `group', or every group if it is -1, at the target. */
int pmc_sampler_attach(
    struct pmc_sampler *sampler, int group, const struct pmc_target *target);
int pmc_sampler_detach(
    struct pmc_sampler *sampler, int group, const struct pmc_target *target);
/* A sampler that was never attached samples the calling process. */
int pmc_sampler_start(struct pmc_sampler *sampler);
/* Whatever was taken before the stop is delivered before it returns. */
int pmc_sampler_stop(struct pmc_sampler *sampler);
/* Drops what is undelivered, and zeroes the counts and statistics. */
int pmc_sampler_reset(struct pmc_sampler *sampler);

/* A descriptor that is readable when there is something to poll for. */
int pmc_sampler_fd(const struct pmc_sampler *sampler);
/* Waits up to timeout_ms (-1: for ever); returns the records delivered. */
int pmc_sampler_poll(struct pmc_sampler *sampler, int timeout_ms);
int pmc_sampler_snapshot(struct pmc_sampler *sampler);

/* The events' totals, as from pmc_counters_read(). */
int pmc_sampler_read(struct pmc_sampler *sampler, struct pmc_reading *readings,
    size_t n, size_t reading_size);
int pmc_sampler_get_stats(
    struct pmc_sampler *sampler, struct pmc_sampler_stats *stats);
/* Safe from the sampler's own callback, which is then not called again. */
void pmc_sampler_release(struct pmc_sampler *sampler);

#ifdef __cplusplus
}
#endif
#endif
