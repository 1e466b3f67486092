#include "common/record/region_marks.h"

#include <errno.h>
#include <inttypes.h>
#include <libpmc/region.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/region_rings.h"
#include "base/table.h"

enum {
	UNUSED_TIMEOUT_MS = 50,
	USED_TIMEOUT_MS = 10,
	PENDING_BYTES_MAX = 64 << 20
};

#define OWNER_CHECK_PERIOD_NS (100 * NS_PER_MS)

struct pending_mark {
	uint64_t time_ns, sequence;
	char *name;
	int32_t pid, tid;
	uint32_t flags;
	uint32_t bytes; /* with the name */
};

struct region_marks {
	pmc_record_fn *next;
	void *arg;
	int fd;
	struct region_rings *header; /* NULL if a limit left no room for it */
	char **environment;
	char variable[96];
	int32_t only_pid; /* or 0 */
	/* A heap of those that wait for the sampler's records to catch up. */
	struct pending_mark *pending;
	size_t npending, capacity, pending_bytes;
	uint64_t sequence, drained_at, owners_checked_at, passed_until;
	uint64_t damaged, reported; /* visits */
	char *copy;                 /* of one ring's new bytes */
};

static bool
precedes(const struct pending_mark *a, const struct pending_mark *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns :
					  a->sequence < b->sequence;
}

HEAP_DEFINE(marks, struct pending_mark, precedes)

/* The file is sparse, but its size is held to RLIMIT_FSIZE. */
static void
create_rings(struct region_marks *m)
{
	struct rlimit limit;
	struct stat st;
	uint32_t count;
	void *at;

	if (getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
	    limit.rlim_cur < REGION_HEADER_BYTES)
		return;
	count = (uint32_t)min_u64(REGION_RINGS_MAX,
	    (limit.rlim_cur - REGION_HEADER_BYTES) / REGION_RING_BYTES);
	m->fd = memfd_create("pmc-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (m->fd < 0 || ftruncate(m->fd, region_ring_offset(count)) != 0 ||
	    fcntl(m->fd, F_ADD_SEALS, REGION_RINGS_SEALS) != 0 ||
	    (at = mmap(NULL, REGION_HEADER_BYTES, PROT_READ | PROT_WRITE,
		 MAP_SHARED, m->fd, 0)) == MAP_FAILED) {
		warning("the command's regions are not recorded: %s",
		    strerror(errno));
		return;
	}
	m->header = at;
	m->header->magic = REGION_RINGS_MAGIC;
	m->header->cookie = hash_mix(monotonic_ns(), (uint64_t)getpid());
	m->header->count = count;
	if (stat("/proc/self/ns/pid", &st) == 0)
		m->header->pid_namespace = st.st_ino;
	(void)snprintf(m->variable, sizeof(m->variable),
	    REGION_RINGS_VARIABLE "=%d:%d:%" PRIu64, getpid(), m->fd,
	    m->header->cookie);
}

struct region_marks *
region_marks_create(char *const *environment, pmc_record_fn *next, void *arg)
{
	static const char prefix[] = REGION_RINGS_VARIABLE "=";
	struct region_marks *const m = calloc(1, sizeof(*m));
	size_t count = 0, kept = 0;

	while (environment[count] != NULL)
		count++;
	if (m == NULL ||
	    (m->environment = calloc(count + 2, sizeof(*m->environment))) ==
		NULL) {
		free(m);
		(void)failure_no_memory();
		return NULL;
	}
	m->next = next;
	m->arg = arg;
	m->fd = -1;
	create_rings(m);
	for (size_t i = 0; i < count; i++)
		if (strncmp(environment[i], prefix, strlen(prefix)) != 0)
			m->environment[kept++] = environment[i];
	if (m->header != NULL)
		m->environment[kept] = m->variable;
	return m;
}

char **
region_marks_environment(const struct region_marks *m)
{
	return m->environment;
}

void
region_marks_keep_only(struct region_marks *m, int32_t pid)
{
	if (m->only_pid == 0)
		m->only_pid = pid;
}

void
region_marks_enable(struct region_marks *m, bool enabled)
{
	if (m->header != NULL)
		m->header->enabled = enabled;
}

/* The program can write anything here, so nothing is taken on trust. */
static int
queue_marks(struct region_marks *m, uint64_t owner, size_t size)
{
	const uint64_t now = monotonic_ns();
	struct region_mark mark;
	size_t at = 0;

	while (size - at >= sizeof(mark)) {
		struct pending_mark pending = { .sequence = m->sequence++,
			.pid = (int32_t)(owner >> 32),
			.tid = (int32_t)owner };

		memcpy(&mark, m->copy + at, sizeof(mark));
		if (mark.name_length > min_u64(PMC_REGION_NAME_MAX,
					   size - at - sizeof(mark)) ||
		    mark.time_ns > now)
			break;
		at += sizeof(mark);
		pending.time_ns = mark.time_ns;
		pending.flags = mark.flags & PMC_REGION_RECORD_END;
		if (!ARRAY_RESERVE(m->pending, m->capacity, m->npending + 1) ||
		    (pending.name = strndup(m->copy + at, mark.name_length)) ==
			NULL)
			return failure_no_memory();
		at += mark.name_length;
		pending.bytes = (uint32_t)sizeof(pending) + mark.name_length;
		m->pending_bytes += pending.bytes;
		marks_push(m->pending, m->npending++, pending);
	}
	m->damaged += at < size;
	return 0;
}

static bool
copy_out(
    const struct region_marks *m, uint32_t index, uint64_t tail, size_t size)
{
	const size_t at = tail % REGION_RING_BYTES;
	const size_t first = min_u64(size, REGION_RING_BYTES - at);
	const off_t start = region_ring_offset(index);

	return size <= REGION_RING_BYTES &&
	    pread(m->fd, m->copy, first, start + (off_t)at) == (ssize_t)first &&
	    (first == size ||
		pread(m->fd, m->copy + first, size - first, start) ==
		    (ssize_t)(size - first));
}

static int
drain_ring(struct region_marks *m, uint32_t index, bool check_owner)
{
	struct region_ring *const ring = &m->header->rings[index];
	const uint64_t owner = ring->owner;
	const int32_t pid = (int32_t)(owner >> 32);
	/* Before the head is read, so that no last mark is missed. */
	const bool ended = owner != 0 &&
	    (ring->closed ||
		(check_owner && tgkill(pid, (int32_t)owner, 0) != 0 &&
		    errno == ESRCH));
	const uint64_t head = ring->head, tail = ring->tail;

	if (owner == 0)
		return 0;
	if (head != tail && (m->only_pid == 0 || m->only_pid == pid)) {
		if (m->copy == NULL &&
		    (m->copy = malloc(REGION_RING_BYTES)) == NULL)
			return failure_no_memory();
		if (!copy_out(m, index, tail, head - tail))
			m->damaged++;
		else if (queue_marks(m, owner, head - tail) < 0)
			return -1;
	}
	ring->tail = head;
	if (ended) {
		ring->closed = 0;
		ring->owner = 0;
	}
	return 0;
}

/* While too much is pending the rings fill, and their writers count the loss.
 */
int
region_marks_drain(struct region_marks *m)
{
	const uint64_t used =
	    m->header != NULL ? min_u64(m->header->used, REGION_RINGS_MAX) : 0;
	const uint64_t now = monotonic_ns();
	const bool check_owners =
	    now - m->owners_checked_at > OWNER_CHECK_PERIOD_NS;

	if (check_owners)
		m->owners_checked_at = now;
	for (uint32_t i = 0; i < used; i++) {
		if (m->pending_bytes > PENDING_BYTES_MAX)
			return 0;
		if (drain_ring(m, i, check_owners) < 0)
			return -1;
	}
	m->drained_at = now;
	return 0;
}

int
region_marks_timeout_ms(const struct region_marks *m)
{
	return m->header != NULL && m->header->used > 0 ? USED_TIMEOUT_MS :
							  UNUSED_TIMEOUT_MS;
}

static int
pass_first(struct region_marks *m)
{
	const struct pending_mark mark = m->pending[0];
	/* A thread can be preempted between reading the clock and writing. */
	struct pmc_record record = record_blank(
	    PMC_RECORD_REGION, max_u64(mark.time_ns, m->passed_until));
	int rc;

	m->npending--;
	marks_replace_first(m->pending, m->npending, m->pending[m->npending]);
	m->pending_bytes -= mark.bytes;
	record.pid = mark.pid;
	record.tid = mark.tid;
	record.u.region.name = mark.name;
	record.u.region.flags = mark.flags;
	rc = m->next(m->arg, &record);
	/* The analyzer does not see that the heap has let go of it. */
	free(mark.name); /* NOLINT(clang-analyzer-unix.Malloc) */
	return rc;
}

int
region_marks_before(struct region_marks *m, uint64_t time_ns)
{
	if (time_ns >= m->drained_at && region_marks_drain(m) < 0)
		return -1;
	while (m->npending > 0 && m->pending[0].time_ns <= time_ns)
		if (pass_first(m) < 0)
			return -1;
	m->passed_until = max_u64(m->passed_until, time_ns);
	return 0;
}

int
region_marks_report_losses(struct region_marks *m, uint64_t time_ns)
{
	const uint64_t lost =
	    m->header != NULL ? m->header->lost + m->damaged : 0;
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, time_ns);
	char text[256];

	if (lost <= m->reported)
		return 0;
	(void)snprintf(text, sizeof(text),
	    "visits to regions that were not recorded: %" PRIu64
	    "; they came too fast, began during a pause, or were in a thread that got no ring; see pmc_regions_create(3)",
	    lost - m->reported);
	m->reported = lost;
	notice.u.text.text = text;
	return m->next(m->arg, &notice);
}

void
region_marks_free(struct region_marks *m)
{
	if (m == NULL)
		return;
	region_marks_enable(m, false);
	if (m->header != NULL)
		(void)munmap(m->header, REGION_HEADER_BYTES);
	if (m->fd >= 0)
		(void)close(m->fd);
	for (size_t i = 0; i < m->npending; i++)
		free(m->pending[i].name);
	free(m->pending);
	free(m->copy);
	free(m->environment);
	free(m);
}
