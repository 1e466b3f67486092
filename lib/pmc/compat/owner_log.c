#include "pmc/compat/owner_log.h"

#include <libpmc/log.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/record.h"
#include "base/table.h"
#include "pmc/compat/log_reorder.h"
#include "pmc/compat/log_writer.h"
#include "pmc/compat/owner_state.h"
#include "pmc/compat/pool.h"
#include "pmc/kernel/cpu.h"
#include "pmc/log/writer.h"

/* With this much unwritten, samples are dropped; with twice, every record. */
enum { QUEUED_MAX = 8 << 20 };

static struct {
	bool configured;
	struct pmci_log_writer *writer; /* NULL unless it is open */
	int error;                      /* of a closed log */
	struct pmc_log *encoder;
	struct pmci_reorder reorder;
	struct pmci_reorder_key key; /* of the record being encoded */
	uint64_t horizon;            /* all before it has gone to the writer */
	size_t unwritten;            /* in the writer, at the last check */
	uint64_t dropped;            /* and not yet reported */
	uint64_t sources;
	struct pmci_block_counts counts;
} owner_log;

static int
queue_encoded(void *unused, const void *data, size_t size)
{
	(void)unused;
	return pmci_reorder_add(
		   &owner_log.reorder, &owner_log.key, data, size) ?
	    0 :
	    -1;
}

static void
encode(struct pmc_record *record, uint64_t source, uint64_t content)
{
	record->time_ns = max_u64(record->time_ns, owner_log.horizon);
	owner_log.key =
	    (struct pmci_reorder_key) { record->time_ns, source, content };
	if (pmc_log_write(owner_log.encoder, record) < 0 ||
	    pmc_log_flush(owner_log.encoder) < 0)
		pmci_log_writer_fail(owner_log.writer, pmc_last_error()->code);
}

static bool
has_room(size_t limit)
{
	const bool room = owner_log.reorder.used + owner_log.unwritten < limit;

	pmci_stats.pm_buffer_requests++;
	pmci_stats.pm_buffer_requests_failed += !room;
	return room;
}

static void
encode_start(void)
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
	owner_log.horizon = record.time_ns;
	encode(&record, 0, 0);
}

static void
free_buffers(void)
{
	pmci_log_discard(owner_log.encoder);
	pmci_reorder_free(&owner_log.reorder);
	owner_log.encoder = NULL;
	owner_log.writer = NULL;
}

int
pmci_owner_log_open(int fd)
{
	const struct pmc_log_opts opts = { .size = sizeof(opts),
		.write = queue_encoded,
		.flags = PMC_LOG_F_ALL_FIELDS };

	if ((owner_log.encoder = pmc_log_create(&opts)) == NULL)
		return -1;
	if ((owner_log.writer = pmci_log_writer_create(fd)) == NULL) {
		free_buffers();
		return -1;
	}
	return 0;
}

void
pmci_owner_log_cancel(void)
{
	pmci_log_writer_release(owner_log.writer);
	free_buffers();
}

void
pmci_owner_log_begin(void)
{
	pmci_log_keys_are_handles(owner_log.encoder);
	pmci_log_omit_checksums(owner_log.encoder);
	owner_log.counts = (struct pmci_block_counts) { 0 };
	owner_log.configured = true;
	owner_log.error = 0;
	owner_log.unwritten = owner_log.dropped = owner_log.sources = 0;
	encode_start();
}

bool
pmci_owner_log_is_open(void)
{
	return owner_log.writer != NULL;
}

bool
pmci_owner_log_is_configured(void)
{
	return owner_log.configured;
}

static int
failure(void)
{
	return owner_log.writer != NULL ?
	    pmci_log_writer_error(owner_log.writer) :
	    owner_log.error;
}

bool
pmci_owner_log_has_failed(void)
{
	return failure() != 0;
}

void
pmci_owner_log_fail(int code)
{
	if (owner_log.writer != NULL)
		pmci_log_writer_fail(owner_log.writer, code);
}

static void
add_source(struct pmci_pmc_group *group)
{
	struct pmc_record record;

	group->source = ++owner_log.sources;
	if (owner_log.sources != 2)
		return;
	/* One sampler's times are not the whole log's: mark them unknown. */
	record = record_blank(PMC_RECORD_TIMES, monotonic_ns());
	record.u.times = (struct pmc_record_times) { PMC_TIME_UNKNOWN,
		PMC_TIME_UNKNOWN, PMC_TIME_UNKNOWN, { 0 } };
	encode(&record, 0, 0);
}

/* A hash of a task record, which every sampler of its target delivers; else 0.
 */
static uint64_t
task_record_hash(const struct pmc_record *r)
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
		return owner_log.sources == 1;
	case PMC_RECORD_EVENT:
		return true;
	default:
		if (has_room(record->type == PMC_RECORD_SAMPLE ?
			    QUEUED_MAX :
			    2 * QUEUED_MAX))
			return true;
		owner_log.dropped += record->type == PMC_RECORD_LOST &&
			record->u.lost.kind == PMC_LOSS_RECORDS ?
		    record->u.lost.count :
		    1;
		return false;
	}
}

int
pmci_owner_log_deliver(void *arg, const struct pmc_record *record)
{
	struct pmci_pmc_group *group = arg;
	struct pmci_pmc *pmc = record->event < group->nmembers ?
	    group->members[record->event] :
	    NULL;
	struct pmc_record copy;

	if (record->type == PMC_RECORD_SAMPLE && pmc != NULL) {
		pmc->samples++;
		pmci_stats.pm_intr_processed++;
	}
	if (record->type == PMC_RECORD_LOST &&
	    record->u.lost.kind == PMC_LOSS_RECORDS)
		pmci_stats.pm_intr_bufferfull += (unsigned)record->u.lost.count;
	group->needs_declaring |= owner_log.writer == NULL;
	if (group->needs_declaring)
		return 0;
	if (group->source == 0)
		add_source(group);
	if (!is_wanted(record))
		return 0;
	copy = *record;
	if (pmc != NULL) {
		copy.event = pmc->id;
		if (copy.type == PMC_RECORD_EVENT)
			copy.u.event.pmc_flags = pmc->flags;
	}
	encode(&copy, group->source, task_record_hash(record));
	return 0;
}

static int
check(void)
{
	const int code = failure();

	return code == 0 ? 0 : pmci_log_failed(code);
}

bool
pmci_owner_log_needs_sweep(void)
{
	return owner_log.reorder.used > QUEUED_MAX / 8 && failure() == 0;
}

int
pmci_owner_log_write_user(uint32_t value)
{
	struct pmc_record record =
	    record_blank(PMC_RECORD_USER, monotonic_ns());

	if (check() < 0)
		return -1;
	owner_log.unwritten = pmci_log_writer_pending(owner_log.writer);
	if (!has_room(QUEUED_MAX))
		return pmci_fail(ENOMEM, PMC_CAUSE_IO,
		    "the log's queue is full: its reader is not keeping up");
	record.pid = getpid();
	record.tid = gettid();
	record.u.user.value = value;
	encode(&record, 0, 0);
	return check();
}

static void
report_dropped(void)
{
	struct pmc_record record =
	    record_blank(PMC_RECORD_LOST, owner_log.horizon);

	if (owner_log.dropped == 0)
		return;
	record.u.lost =
	    (struct pmc_record_lost) { PMC_LOSS_RECORDS, owner_log.dropped };
	owner_log.dropped = 0;
	encode(&record, 0, 0);
}

/* Frees `records'. Checksums come last, as records are sorted once encoded. */
static void
write_in_blocks(uint8_t *records, size_t size)
{
	uint8_t *blocks = malloc(pmci_blocks_bound(size));

	if (blocks == NULL)
		pmci_log_writer_fail(owner_log.writer, ENOMEM);
	else
		pmci_log_writer_put(owner_log.writer, blocks,
		    pmci_blocks_write(
			&owner_log.counts, records, size, blocks));
	free(records);
}

void
pmci_owner_log_advance(uint64_t time)
{
	size_t size;
	void *data;

	if (owner_log.writer == NULL)
		return;
	if (owner_log.unwritten < 2 * QUEUED_MAX || time == UINT64_MAX)
		report_dropped();
	if (!pmci_reorder_take(&owner_log.reorder, time, &data, &size))
		pmci_log_writer_fail(owner_log.writer, ENOMEM);
	else if (data != NULL)
		write_in_blocks(data, size);
	owner_log.horizon =
	    max_u64(owner_log.horizon, min_u64(time, monotonic_ns()));
	owner_log.unwritten = pmci_log_writer_pending(owner_log.writer);
}

int
pmci_owner_log_flush(void)
{
	if (owner_log.writer != NULL) {
		pmci_owner_log_advance(UINT64_MAX);
		pmci_log_writer_wait(owner_log.writer);
	}
	return check();
}

int
pmci_owner_log_close(void)
{
	struct pmc_record end = record_blank(PMC_RECORD_END, monotonic_ns());

	encode(&end, 0, 0);
	(void)pmci_owner_log_flush();
	owner_log.error = failure();
	pmci_log_writer_release(owner_log.writer);
	free_buffers();
	return check();
}

void
pmci_owner_log_remove(void)
{
	owner_log.configured = false;
	owner_log.error = 0;
}

void
pmci_owner_log_abandon(void)
{
	if (owner_log.writer != NULL)
		pmci_log_writer_abandon(owner_log.writer);
	free_buffers();
	pmci_owner_log_remove();
}
