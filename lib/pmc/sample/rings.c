#include "pmc/sample/rings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

/* What any user may lock for each CPU, by default. */
#define USUAL_RING (512 * KIB)
#define LARGEST_RING (32 * MIB)
/* Rings are cut to fit a total, which grows for machines with many CPUs. */
#define ALL_RINGS (64 * MIB)
#define ALL_RINGS_A_CPU MIB
#define USUAL_AUX (4 * MIB)
#define TRACER_RING (64 * KIB)
#define EXITS_RING (32 * KIB)

/* A ring should hold this much of a second, and is small below the other. */
enum { WANTED_MS = 120, ENOUGH_MS = 50 };
/* Guesses, where the options do not tell. */
enum {
	SAMPLE_BYTES = 64,
	CHAIN_BYTES = 256,
	UNKNOWN_HZ = 4000,
	EVERY_EVENT_HZ = 250000
};

static uint64_t
page_bytes(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t
power_of_two_above(uint64_t bytes)
{
	uint64_t power = page_bytes();

	while (power < bytes)
		power *= 2;
	return power;
}

static uint64_t
sample_bytes(const struct pmc_sampler *s, const struct pmci_sampled *e)
{
	return SAMPLE_BYTES +
	    ((e->sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? CHAIN_BYTES : 0u) +
	    ((e->sample_type & PERF_SAMPLE_STACK_USER) != 0 ?
		    s->opts.stack_bytes :
		    0);
}

/* What the busiest CPU writes in a second, and the longest sample. */
static uint64_t
bytes_a_second(const struct pmc_sampler *s, uint64_t *longest)
{
	uint64_t system = 0, tasks = 0;

	*longest = 0;
	for (size_t i = 0; i < s->nevents; i++) {
		const struct pmci_sampled *const e = s->events[i];
		uint64_t hz = e->frequency != 0 ? e->frequency : UNKNOWN_HZ;

		if (e->exits == PMCI_EXITS_SAMPLED)
			hz = EVERY_EVENT_HZ;
		else if (!pmci_takes_samples(e))
			continue;
		if (e->event->clock)
			hz = NS_PER_SECOND / e->period;
		*longest = max_u64(*longest, sample_bytes(s, e));
		/* Events that follow a CPU come one for each, as a rule. */
		if (e->system)
			system = max_u64(system, hz * sample_bytes(s, e));
		else
			tasks += hz * sample_bytes(s, e);
	}
	return system + tasks;
}

static uint64_t
ring_for(const struct pmc_sampler *s, uint64_t bytes)
{
	const uint64_t cpus = (uint64_t)CPU_COUNT(&s->present);
	uint64_t size = power_of_two_above(
	    min_u64(max_u64(bytes, USUAL_RING), LARGEST_RING));

	while (size * cpus > ALL_RINGS + cpus * ALL_RINGS_A_CPU)
		size /= 2;
	return size;
}

struct pmci_stream *
pmci_stream_add(
    struct pmc_sampler *s, enum pmci_stream_kind kind, int fd, int cpu)
{
	struct pmci_stream *stream;

	if (!ARRAY_RESERVE(s->streams, s->streams_capacity, s->nstreams + 1) ||
	    !ARRAY_RESERVE(s->heap, s->heap_capacity, s->nstreams + 1) ||
	    (stream = malloc(sizeof(*stream))) == NULL) {
		(void)close(fd);
		(void)pmci_no_memory();
		return NULL;
	}
	*stream = (struct pmci_stream) { .kind = kind, .fd = fd, .cpu = cpu };
	return s->streams[s->nstreams++] = stream;
}

void
pmci_stream_close(struct pmc_sampler *s, struct pmci_stream *stream)
{
	const int saved = errno;
	size_t at = s->nstreams - 1;

	while (s->streams[at] != stream)
		at--;
	s->streams[at] = s->streams[--s->nstreams];
	if (stream->kind == PMCI_STREAM_CPU)
		s->cpus[stream->cpu].stream = NULL;
	/* A child that has the descriptor too would keep it in the set. */
	if (!pmci_gate_forked(&s->gate))
		(void)epoll_ctl(s->epoll_fd, EPOLL_CTL_DEL, stream->fd, NULL);
	pmci_ring_unmap(&stream->ring);
	(void)close(stream->fd);
	free(stream);
	errno = saved;
}

/*
 * Edge-triggered, because an event whose thread has exited is for ever hung
 * up, although its ring goes on filling and waking it.
 */
static int
map_and_watch(struct pmc_sampler *s, struct pmci_stream *stream, uint64_t bytes)
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	if (pmci_ring_map(&stream->ring, stream->fd, bytes) < 0)
		return -1;
	if (epoll_ctl(s->epoll_fd, EPOLL_CTL_ADD, stream->fd, &watch) == 0)
		return 0;
	return pmci_fail(errno, PMC_CAUSE_MEMORY, "cannot watch a ring: %s",
	    strerror(errno));
}

/* The ring belongs to an idle event of ours, so outlives any target. */
static struct pmci_stream *
open_stream(struct pmc_sampler *s, enum pmci_stream_kind kind, pid_t tid,
    int cpu, uint64_t bytes)
{
	struct perf_event_attr attr = pmci_dummy_attr();
	struct pmci_stream *stream;
	int fd;

	attr.disabled = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)min_u64(bytes / 4, 2 * MIB);
	fd = pmci_perf_open("a ring", &attr, tid, cpu, -1, 0);
	if (fd < 0 && errno == ESRCH)
		fd = pmci_perf_open("a ring", &attr, 0, cpu, -1, 0);
	if (fd < 0 || (stream = pmci_stream_add(s, kind, fd, cpu)) == NULL)
		return NULL;
	if (map_and_watch(s, stream, bytes) == 0)
		return stream;
	pmci_stream_close(s, stream);
	return NULL;
}

static bool
lacks_memory(void)
{
	const enum pmc_cause cause = pmc_last_error()->cause;

	return cause == PMC_CAUSE_LOCKED_MEMORY || cause == PMC_CAUSE_MEMORY;
}

static void
tell_of_shrinking(
    struct pmc_sampler *s, const char *what, uint64_t from, uint64_t to)
{
	pmci_notice(s,
	    "%s shrank from %" PRIu64 " to %" PRIu64 " KiB a CPU to fit %s",
	    what, from / KIB, to / KIB,
	    pmc_last_error()->cause == PMC_CAUSE_LOCKED_MEMORY ?
		"the locked-memory limit; raise it with `ulimit -l'" :
		"the free memory");
}

static bool
uses_shared_ring(const struct pmci_slot *slot)
{
	return slot->event->role != PMCI_ROLE_CALLER ||
	    pmci_takes_samples(slot->event) ||
	    slot->event->exits == PMCI_EXITS_SAMPLED;
}

static bool
is_tracer(const struct pmci_slot *slot)
{
	return (slot->event->flags & PMC_EVENT_TRACE) != 0;
}

static struct pmci_stream *
find_tracer(const struct pmc_sampler *s, const struct pmci_slot *slot)
{
	for (size_t i = 0; i < s->nstreams; i++)
		if (s->streams[i]->event == slot->event &&
		    s->streams[i]->cpu == slot->binding->cpu)
			return s->streams[i];
	return NULL;
}

/* Only the tracer's own event can be given an AUX area. */
static int
open_tracer(struct pmc_sampler *s, struct pmci_slot *slot, uint64_t bytes)
{
	const int fd = fcntl(slot->fd, F_DUPFD_CLOEXEC, 0);
	struct pmci_stream *stream;

	if (fd < 0)
		return pmci_fail(errno, PMC_CAUSE_DESCRIPTORS,
		    "no descriptor for a trace buffer: %s", strerror(errno));
	stream = pmci_stream_add(s, PMCI_STREAM_TRACE, fd, slot->binding->cpu);
	if (stream == NULL)
		return -1;
	stream->event = slot->event;
	if (map_and_watch(s, stream, power_of_two_above(TRACER_RING)) < 0)
		return -1;
	return pmci_ring_map_aux(&stream->ring, fd, bytes,
	    (s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0);
}

/* Maps the missing rings of one kind, all of one size or none. */
static int
map_all(struct pmc_sampler *s, enum pmci_stream_kind kind, uint64_t bytes)
{
	const size_t before = s->nstreams;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < s->nslots; i++) {
		struct pmci_slot *const slot = s->slots[i];
		const int cpu = slot->binding->cpu;

		if (slot->stream != NULL)
			continue;
		if (kind == PMCI_STREAM_TRACE) {
			if (is_tracer(slot) && find_tracer(s, slot) == NULL)
				rc = open_tracer(s, slot, bytes);
		} else if (uses_shared_ring(slot) &&
		    s->cpus[cpu].stream == NULL) {
			s->cpus[cpu].stream =
			    open_stream(s, kind, 0, cpu, bytes);
			rc = s->cpus[cpu].stream != NULL ? 0 : -1;
		}
	}
	while (rc < 0 && s->nstreams > before)
		pmci_stream_close(s, s->streams[s->nstreams - 1]);
	return rc;
}

/* Returns the size that fitted, or 0. */
static uint64_t
map_shrinking(struct pmc_sampler *s, enum pmci_stream_kind kind, uint64_t bytes,
    uint64_t least)
{
	while (map_all(s, kind, bytes) < 0) {
		if (!lacks_memory() || bytes / 2 < least)
			return 0;
		bytes /= 2;
	}
	return bytes;
}

static int
map_shared_rings(struct pmc_sampler *s)
{
	const size_t before = s->nstreams;
	uint64_t longest, wanted, enough, got;
	const uint64_t rate = bytes_a_second(s, &longest);
	const uint64_t least = power_of_two_above(2 * longest);

	wanted = enough = s->opts.ring_bytes;
	if (wanted == 0) {
		wanted = ring_for(s, rate * WANTED_MS / 1000);
		enough = ring_for(s, rate * ENOUGH_MS / 1000);
	} else if (wanted < least) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a ring of %" PRIu64
		    " bytes is too small for samples of %" PRIu64,
		    wanted, longest);
		return pmci_remedy("ask for %" PRIu64
				   " bytes or more, or copy less of the stack",
		    least);
	}
	if ((got = map_shrinking(s, PMCI_STREAM_CPU, wanted, least)) == 0)
		return -1;
	if (s->nstreams == before)
		return 0;
	if (got < enough)
		tell_of_shrinking(s, "rings", wanted, got);
	s->stats.ring_bytes = got;
	return 0;
}

static int
map_tracers(struct pmc_sampler *s)
{
	const uint64_t wanted =
	    s->opts.aux_bytes != 0 ? s->opts.aux_bytes : USUAL_AUX;
	const uint64_t got =
	    map_shrinking(s, PMCI_STREAM_TRACE, wanted, 2 * page_bytes());

	if (got != 0 && got < wanted)
		tell_of_shrinking(s, "trace buffers", wanted, got);
	return got != 0 ? 0 : -1;
}

static int
redirect(struct pmci_slot *slot, struct pmci_stream *stream)
{
	uint64_t owner = 0;

	if (stream->kind == PMCI_STREAM_TRACE)
		(void)ioctl(stream->fd, PERF_EVENT_IOC_ID, &owner);
	if (owner != slot->id &&
	    ioctl(slot->fd, PERF_EVENT_IOC_SET_OUTPUT, stream->fd) < 0)
		return pmci_fail(errno, PMC_CAUSE_UNSUPPORTED,
		    "cannot give %s a ring: %s", slot->event->info.name,
		    strerror(errno));
	slot->stream = stream;
	return 0;
}

/*
 * An exiting thread writes its count from whichever CPU it is on, and a ring
 * is safe for one writer at a time: so each such slot has its own. The ring's
 * event is put on the target, where it keeps the kernel from trading the
 * slot's own event for a child's at a context switch.
 */
static int
route_exits(struct pmc_sampler *s, struct pmci_slot *slot)
{
	const struct pmci_binding *const b = slot->binding;
	uint64_t bytes = power_of_two_above(b->pid == b->tid ? EXITS_RING : 0);
	struct pmci_stream *stream;

	while ((stream = open_stream(
		    s, PMCI_STREAM_EXITS, b->tid, b->cpu, bytes)) == NULL)
		if (!lacks_memory() || (bytes /= 2) < page_bytes())
			return -1;
	stream->event = slot->event;
	if (redirect(slot, stream) == 0)
		return 0;
	pmci_stream_close(s, stream);
	return -1;
}

int
pmci_streams_route(struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nslots; i++)
		if (s->slots[i]->stream == NULL &&
		    s->slots[i]->event->exits == PMCI_EXITS_READ &&
		    route_exits(s, s->slots[i]) < 0)
			return -1;
	/* Of all the rings, those that can shrink furthest come last. */
	if (map_shared_rings(s) < 0 || map_tracers(s) < 0)
		return -1;
	for (size_t i = 0; i < s->nslots; i++) {
		struct pmci_slot *const slot = s->slots[i];

		if (slot->stream != NULL)
			continue;
		if (is_tracer(slot) && redirect(slot, find_tracer(s, slot)) < 0)
			return -1;
		if (uses_shared_ring(slot) &&
		    redirect(slot, s->cpus[slot->binding->cpu].stream) < 0)
			return -1;
	}
	return 0;
}
