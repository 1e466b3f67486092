#include "pmc/compat/log.h"

#include <libpmc/log.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/record.h"
#include "base/table.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/log_reorder.h"
#include "pmc/compat/log_writer.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/pool.h"
#include "pmc/kernel/cpu.h"
#include "pmc/log/writer.h"

/* With this much unwritten, samples are dropped; with twice, every record. */
enum { QUEUED_MAX = 8 << 20 };

static struct {
	bool configured;
	struct pmci_spool *spool; /* NULL unless it is open */
	int error;                /* of a closed log */
	struct pmc_log *encoder;
	struct pmci_backlog backlog;
	struct pmci_backlog_key key; /* of the record being encoded */
	uint64_t horizon;            /* all before it has gone to the spool */
	size_t spooled;              /* unwritten, when last looked at */
	uint64_t dropped;            /* and not yet reported */
	uint64_t sources;
	struct pmci_block_counts counts;
} logbook;

static int
keep(void *unused, const void *data, size_t size)
{
	(void)unused;
	return pmci_backlog_add(&logbook.backlog, &logbook.key, data, size) ?
	    0 :
	    -1;
}

static void
put(struct pmc_record *record, uint64_t source, uint64_t content)
{
	record->time_ns = max_u64(record->time_ns, logbook.horizon);
	logbook.key =
	    (struct pmci_backlog_key) { record->time_ns, source, content };
	if (pmc_log_write(logbook.encoder, record) < 0 ||
	    pmc_log_flush(logbook.encoder) < 0)
		pmci_spool_fail(logbook.spool, pmc_last_error()->code);
}

static bool
has_room(size_t limit)
{
	const bool room = logbook.backlog.used + logbook.spooled < limit;

	pmci_stats.pm_buffer_requests++;
	pmci_stats.pm_buffer_requests_failed += !room;
	return room;
}

static void
put_start(void)
{
	const struct pmc_cpuinfo *cpu = pmci_pool_cpuinfo();
	struct pmc_record record =
	    record_blank(PMC_RECORD_START, monotonic_ns());
	char host[256] = "";

	(void)gethostname(host, sizeof(host) - 1);
	record.u.start =
	    (struct pmc_record_start) { .origin = PMC_ORIGIN_LIBPMC,
		    .machine = PMCI_ELF_MACHINE,
		    .cputype = cpu->pm_cputype,
		    .ncpu = cpu->pm_ncpu,
		    .wall_ns = clock_ns(CLOCK_REALTIME),
		    .cpuid = pmci_cpu_id(),
		    .host = host };
	logbook.horizon = record.time_ns;
	put(&record, 0, 0);
}

static void
free_buffers(void)
{
	pmci_log_discard(logbook.encoder);
	pmci_backlog_free(&logbook.backlog);
	logbook.encoder = NULL;
	logbook.spool = NULL;
}

int
pmci_logbook_open(int fd)
{
	const struct pmc_log_opts opts = { .size = sizeof(opts),
		.write = keep };

	if ((logbook.encoder = pmc_log_create(&opts)) == NULL)
		return -1;
	/* The spool first: a descriptor of ours could take a closed fd's
	 * number. */
	if ((logbook.spool = pmci_spool_create(fd)) == NULL ||
	    pmci_drain_hold() < 0) {
		if (logbook.spool != NULL)
			pmci_spool_release(logbook.spool);
		free_buffers();
		return -1;
	}
	pmci_log_keys_are_handles(logbook.encoder);
	pmci_log_omit_checksums(logbook.encoder);
	logbook.counts = (struct pmci_block_counts) { 0 };
	logbook.configured = true;
	logbook.error = 0;
	logbook.spooled = logbook.dropped = logbook.sources = 0;
	put_start();
	return 0;
}

bool
pmci_logbook_is_open(void)
{
	return logbook.spool != NULL;
}

bool
pmci_logbook_is_configured(void)
{
	return logbook.configured;
}

static int
failure(void)
{
	return logbook.spool != NULL ? pmci_spool_error(logbook.spool) :
				       logbook.error;
}

bool
pmci_logbook_has_failed(void)
{
	return failure() != 0;
}

void
pmci_logbook_fail(int code)
{
	if (logbook.spool != NULL)
		pmci_spool_fail(logbook.spool, code);
}

static void
admit(struct pmci_unit *unit)
{
	struct pmc_record record;

	unit->source = ++logbook.sources;
	if (logbook.sources != 2)
		return;
	/* One sampler's times are not the whole log's: take them back. */
	record = record_blank(PMC_RECORD_TIMES, monotonic_ns());
	record.u.times = (struct pmc_record_times) { PMC_TIME_UNKNOWN,
		PMC_TIME_UNKNOWN, PMC_TIME_UNKNOWN, { 0 } };
	put(&record, 0, 0);
}

static uint64_t
hash_text(const char *text, uint64_t seed)
{
	return text != NULL ? hash_bytes(text, strlen(text), seed) : seed;
}

/* Samplers with one target all hear of its tasks. 0 for the rest. */
static uint64_t
content_of(const struct pmc_record *r)
{
	const uint64_t task =
	    (uint64_t)(uint32_t)r->pid << 32 | (uint32_t)r->tid;

	switch (r->type) {
	case PMC_RECORD_FORK:
	case PMC_RECORD_EXIT:
		return hash_mix(hash_mix(task, r->type), r->u.task.flags);
	case PMC_RECORD_EXEC:
	case PMC_RECORD_NAME:
		return hash_text(r->u.task.name, hash_mix(task, r->type));
	default:
		return 0;
	}
}

static bool
is_wanted(const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
	case PMC_RECORD_END:
		return false;
	case PMC_RECORD_TIMES:
		return logbook.sources == 1;
	case PMC_RECORD_EVENT:
		return true;
	default:
		if (has_room(record->type == PMC_RECORD_SAMPLE ?
			    QUEUED_MAX :
			    2 * QUEUED_MAX))
			return true;
		logbook.dropped += record->type == PMC_RECORD_LOST &&
			record->u.lost.kind == PMC_LOSS_RECORDS ?
		    record->u.lost.count :
		    1;
		return false;
	}
}

int
pmci_logbook_deliver(void *arg, const struct pmc_record *record)
{
	struct pmci_unit *unit = arg;
	struct pmci_pmc *pmc = record->event < unit->nmembers ?
	    unit->members[record->event] :
	    NULL;
	struct pmc_record copy;

	if (record->type == PMC_RECORD_SAMPLE && pmc != NULL) {
		pmc->samples++;
		pmci_stats.pm_intr_processed++;
	}
	if (record->type == PMC_RECORD_LOST &&
	    record->u.lost.kind == PMC_LOSS_RECORDS)
		pmci_stats.pm_intr_bufferfull += (unsigned)record->u.lost.count;
	unit->unheard |= logbook.spool == NULL;
	if (unit->unheard)
		return 0;
	if (unit->source == 0)
		admit(unit);
	if (!is_wanted(record))
		return 0;
	copy = *record;
	if (pmc != NULL) {
		copy.event = pmc->id;
		if (copy.type == PMC_RECORD_EVENT)
			copy.u.event.pmc_flags = pmc->flags;
	}
	put(&copy, unit->source, content_of(record));
	return 0;
}

static int
check(void)
{
	const int code = failure();

	return code == 0 ? 0 : pmci_log_failed(code);
}

int
pmci_logbook_write_user(uint32_t value)
{
	struct pmc_record record =
	    record_blank(PMC_RECORD_USER, monotonic_ns());

	if (check() < 0)
		return -1;
	if (logbook.backlog.used > QUEUED_MAX / 8)
		pmci_drain_sweep(monotonic_ns());
	logbook.spooled = pmci_spool_pending(logbook.spool);
	if (!has_room(QUEUED_MAX))
		return pmci_fail(ENOMEM, PMC_CAUSE_IO,
		    "the log's queue is full: its reader is not keeping up");
	record.pid = getpid();
	record.tid = gettid();
	record.u.user.value = value;
	put(&record, 0, 0);
	return check();
}

static void
report_dropped(void)
{
	struct pmc_record record =
	    record_blank(PMC_RECORD_LOST, logbook.horizon);

	if (logbook.dropped == 0)
		return;
	record.u.lost =
	    (struct pmc_record_lost) { PMC_LOSS_RECORDS, logbook.dropped };
	logbook.dropped = 0;
	put(&record, 0, 0);
}

/* Frees `records'. Checksums come last, as records are sorted once encoded. */
static void
write_in_blocks(uint8_t *records, size_t size)
{
	uint8_t *blocks = malloc(pmci_blocks_bound(size));

	if (blocks == NULL)
		pmci_spool_fail(logbook.spool, ENOMEM);
	else
		pmci_spool_put(logbook.spool, blocks,
		    pmci_blocks_write(&logbook.counts, records, size, blocks));
	free(records);
}

void
pmci_logbook_advance(uint64_t time)
{
	size_t size;
	void *data;

	if (logbook.spool == NULL)
		return;
	if (logbook.spooled < 2 * QUEUED_MAX || time == UINT64_MAX)
		report_dropped();
	if (!pmci_backlog_take(&logbook.backlog, time, &data, &size))
		pmci_spool_fail(logbook.spool, ENOMEM);
	else if (data != NULL)
		write_in_blocks(data, size);
	logbook.horizon =
	    max_u64(logbook.horizon, min_u64(time, monotonic_ns()));
	logbook.spooled = pmci_spool_pending(logbook.spool);
}

int
pmci_logbook_flush(void)
{
	if (logbook.spool != NULL) {
		pmci_logbook_advance(UINT64_MAX);
		pmci_spool_wait(logbook.spool);
	}
	return check();
}

int
pmci_logbook_close(void)
{
	struct pmc_record end = record_blank(PMC_RECORD_END, monotonic_ns());

	put(&end, 0, 0);
	(void)pmci_logbook_flush();
	logbook.error = failure();
	pmci_spool_release(logbook.spool);
	pmci_drain_let_go();
	free_buffers();
	return check();
}

void
pmci_logbook_remove(void)
{
	logbook.configured = false;
	logbook.error = 0;
}

void
pmci_logbook_abandon(void)
{
	if (logbook.spool != NULL)
		pmci_spool_abandon(logbook.spool);
	free_buffers();
	pmci_logbook_remove();
}
