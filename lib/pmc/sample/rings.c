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
	BRANCH_BYTES = 32 * 24,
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
sample_bytes(const struct pmc_sampler *s, const struct pmci_sampler_event *e)
{
	return SAMPLE_BYTES +
	    ((e->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 ? BRANCH_BYTES :
								0u) +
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
		const struct pmci_sampler_event *const e = s->events[i];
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
ring_size_for(const struct pmc_sampler *s, uint64_t bytes)
{
	const uint64_t cpus = (uint64_t)CPU_COUNT(&s->present);
	uint64_t size = power_of_two_above(
	    min_u64(max_u64(bytes, USUAL_RING), LARGEST_RING));

	while (size * cpus > ALL_RINGS + cpus * ALL_RINGS_A_CPU)
		size /= 2;
	return size;
}

struct pmci_sampler_ring *
pmci_rings_add(struct pmc_sampler *s, enum pmci_ring_kind kind, int fd, int cpu)
{
	struct pmci_sampler_ring *ring;

	if (!ARRAY_RESERVE(s->rings, s->rings_capacity, s->nrings + 1) ||
	    !ARRAY_RESERVE(s->heap, s->heap_capacity, s->nrings + 1) ||
	    (ring = malloc(sizeof(*ring))) == NULL) {
		(void)close(fd);
		(void)pmci_no_memory();
		return NULL;
	}
	*ring =
	    (struct pmci_sampler_ring) { .kind = kind, .fd = fd, .cpu = cpu };
	return s->rings[s->nrings++] = ring;
}

void
pmci_rings_remove(struct pmc_sampler *s, struct pmci_sampler_ring *ring)
{
	const int saved = errno;
	size_t at = s->nrings - 1;

	while (s->rings[at] != ring)
		at--;
	s->rings[at] = s->rings[--s->nrings];
	if (ring->kind == PMCI_RING_CPU)
		s->cpus[ring->cpu].ring = NULL;
	/* A child that has the descriptor too would keep it in the set. */
	if (!pmci_fair_lock_forked(&s->lock))
		(void)epoll_ctl(s->epoll_fd, EPOLL_CTL_DEL, ring->fd, NULL);
	pmci_ring_unmap(&ring->buffer);
	(void)close(ring->fd);
	free(ring);
	errno = saved;
}

/*
 * Edge-triggered, because an event whose thread has exited is for ever hung
 * up, although its ring goes on filling and waking it.
 */
static int
map_and_watch(
    struct pmc_sampler *s, struct pmci_sampler_ring *ring, uint64_t bytes)
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	if (pmci_ring_map(&ring->buffer, ring->fd, bytes) < 0)
		return -1;
	if (epoll_ctl(s->epoll_fd, EPOLL_CTL_ADD, ring->fd, &watch) == 0)
		return 0;
	return pmci_fail(errno, PMC_CAUSE_MEMORY, "cannot watch a ring: %s",
	    strerror(errno));
}

/* The ring belongs to an idle event of ours, so outlives any target. */
static struct pmci_sampler_ring *
open_ring(struct pmc_sampler *s, enum pmci_ring_kind kind, pid_t tid, int cpu,
    uint64_t bytes)
{
	struct perf_event_attr attr = pmci_dummy_attr();
	struct pmci_sampler_ring *ring;
	int fd;

	attr.disabled = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = (s->opts.flags & PMC_SAMPLER_EXECS) != 0 ?
	    1 :
	    (uint32_t)min_u64(bytes / 4, 2 * MIB);
	fd = pmci_perf_open("a ring", &attr, tid, cpu, -1, 0);
	if (fd < 0 && errno == ESRCH)
		fd = pmci_perf_open("a ring", &attr, 0, cpu, -1, 0);
	if (fd < 0 || (ring = pmci_rings_add(s, kind, fd, cpu)) == NULL)
		return NULL;
	if (map_and_watch(s, ring, bytes) == 0)
		return ring;
	pmci_rings_remove(s, ring);
	return NULL;
}

static bool
lacks_memory(void)
{
	const enum pmc_cause cause = pmc_last_error()->cause;

	return cause == PMC_CAUSE_LOCKED_MEMORY || cause == PMC_CAUSE_MEMORY;
}

static void
notice_shrinking(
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
uses_shared_ring(const struct pmci_event_fd *event_fd)
{
	return event_fd->event->role != PMCI_ROLE_CALLER ||
	    pmci_takes_samples(event_fd->event) ||
	    event_fd->event->exits == PMCI_EXITS_SAMPLED;
}

static bool
is_tracer(const struct pmci_event_fd *event_fd)
{
	return (event_fd->event->flags & PMC_EVENT_TRACE) != 0;
}

static struct pmci_sampler_ring *
find_tracer(const struct pmc_sampler *s, const struct pmci_event_fd *event_fd)
{
	for (size_t i = 0; i < s->nrings; i++)
		if (s->rings[i]->event == event_fd->event &&
		    s->rings[i]->cpu == event_fd->kernel_group->cpu)
			return s->rings[i];
	return NULL;
}

/* Only the tracer's own event can be given an AUX area. */
static int
open_tracer(
    struct pmc_sampler *s, struct pmci_event_fd *event_fd, uint64_t bytes)
{
	const int fd = fcntl(event_fd->fd, F_DUPFD_CLOEXEC, 0);
	struct pmci_sampler_ring *ring;

	if (fd < 0)
		return pmci_fail(errno, PMC_CAUSE_DESCRIPTORS,
		    "no descriptor for a trace buffer: %s", strerror(errno));
	ring =
	    pmci_rings_add(s, PMCI_RING_TRACE, fd, event_fd->kernel_group->cpu);
	if (ring == NULL)
		return -1;
	ring->event = event_fd->event;
	if (map_and_watch(s, ring, power_of_two_above(TRACER_RING)) < 0)
		return -1;
	return pmci_ring_map_aux(&ring->buffer, fd, bytes,
	    (s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0);
}

/* Maps the missing rings of one kind, all of one size or none. */
static int
map_all(struct pmc_sampler *s, enum pmci_ring_kind kind, uint64_t bytes)
{
	const size_t before = s->nrings;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < s->nfds; i++) {
		struct pmci_event_fd *const event_fd = s->fds[i];
		const int cpu = event_fd->kernel_group->cpu;

		if (event_fd->ring != NULL)
			continue;
		if (kind == PMCI_RING_TRACE) {
			if (is_tracer(event_fd) &&
			    find_tracer(s, event_fd) == NULL)
				rc = open_tracer(s, event_fd, bytes);
		} else if (uses_shared_ring(event_fd) &&
		    s->cpus[cpu].ring == NULL) {
			s->cpus[cpu].ring = open_ring(s, kind, 0, cpu, bytes);
			rc = s->cpus[cpu].ring != NULL ? 0 : -1;
		}
	}
	while (rc < 0 && s->nrings > before)
		pmci_rings_remove(s, s->rings[s->nrings - 1]);
	return rc;
}

/* Returns the size that fitted, or 0. */
static uint64_t
map_shrinking(struct pmc_sampler *s, enum pmci_ring_kind kind, uint64_t bytes,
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
	const size_t before = s->nrings;
	uint64_t longest, wanted, enough, got;
	const uint64_t rate = bytes_a_second(s, &longest);
	const uint64_t least = power_of_two_above(2 * longest);

	wanted = enough = s->opts.ring_bytes;
	if (wanted == 0) {
		wanted = ring_size_for(s, rate * WANTED_MS / 1000);
		enough = ring_size_for(s, rate * ENOUGH_MS / 1000);
	} else if (wanted < least) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a ring of %" PRIu64
		    " bytes is too small for samples of %" PRIu64,
		    wanted, longest);
		return pmci_remedy("ask for %" PRIu64
				   " bytes or more, or copy less of the stack",
		    least);
	}
	if ((got = map_shrinking(s, PMCI_RING_CPU, wanted, least)) == 0)
		return -1;
	if (s->nrings == before)
		return 0;
	if (got < enough)
		notice_shrinking(s, "rings", wanted, got);
	s->stats.ring_bytes = got;
	return 0;
}

static int
map_tracers(struct pmc_sampler *s)
{
	const uint64_t wanted =
	    s->opts.aux_bytes != 0 ? s->opts.aux_bytes : USUAL_AUX;
	const uint64_t got =
	    map_shrinking(s, PMCI_RING_TRACE, wanted, 2 * page_bytes());

	if (got != 0 && got < wanted)
		notice_shrinking(s, "trace buffers", wanted, got);
	return got != 0 ? 0 : -1;
}

static int
set_output(struct pmci_event_fd *event_fd, struct pmci_sampler_ring *ring)
{
	uint64_t owner = 0;

	if (ring->kind == PMCI_RING_TRACE)
		(void)ioctl(ring->fd, PERF_EVENT_IOC_ID, &owner);
	if (owner != event_fd->id &&
	    ioctl(event_fd->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
		return pmci_fail(errno, PMC_CAUSE_UNSUPPORTED,
		    "cannot give %s a ring: %s", event_fd->event->info.name,
		    strerror(errno));
	event_fd->ring = ring;
	return 0;
}

/*
 * An exiting thread writes its count from whichever CPU it is on, and a ring
 * is safe for one writer at a time: so each such event fd has its own. The
 * ring's event is put on the target, where it keeps the kernel from trading the
 * event fd's own event for a child's at a context switch.
 */
static int
assign_exit_ring(struct pmc_sampler *s, struct pmci_event_fd *event_fd)
{
	const struct pmci_sampler_group *const kg = event_fd->kernel_group;
	uint64_t bytes =
	    power_of_two_above(kg->pid == kg->tid ? EXITS_RING : 0);
	struct pmci_sampler_ring *ring;

	while ((ring = open_ring(
		    s, PMCI_RING_EXITS, kg->tid, kg->cpu, bytes)) == NULL)
		if (!lacks_memory() || (bytes /= 2) < page_bytes())
			return -1;
	ring->event = event_fd->event;
	if (set_output(event_fd, ring) == 0)
		return 0;
	pmci_rings_remove(s, ring);
	return -1;
}

int
pmci_rings_assign(struct pmc_sampler *s)
{
	for (size_t i = 0; i < s->nfds; i++)
		if (s->fds[i]->ring == NULL &&
		    s->fds[i]->event->exits == PMCI_EXITS_READ &&
		    assign_exit_ring(s, s->fds[i]) < 0)
			return -1;
	/* Of all the rings, those that can shrink furthest come last. */
	if (map_shared_rings(s) < 0 || map_tracers(s) < 0)
		return -1;
	for (size_t i = 0; i < s->nfds; i++) {
		struct pmci_event_fd *const event_fd = s->fds[i];

		if (event_fd->ring != NULL)
			continue;
		if (is_tracer(event_fd) &&
		    set_output(event_fd, find_tracer(s, event_fd)) < 0)
			return -1;
		if (uses_shared_ring(event_fd) &&
		    set_output(event_fd,
			s->cpus[event_fd->kernel_group->cpu].ring) < 0)
			return -1;
	}
	return 0;
}
