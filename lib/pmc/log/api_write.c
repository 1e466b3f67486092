/* pmc_log: chooses each record's forms, and gives events their pmcids. */
#include "pmc/log/writer.h"

#include <errno.h>

#include "base/error.h"
#include "base/record_schema.h"
#include "base/sized_struct.h"
#include "base/table.h"

/* So a caller's record of any release is as large as ours. */
_Static_assert(sizeof(struct pmc_record) == 160, "the record's size is fixed");

struct pmc_log {
	bool begun, all_fields;
	bool keys_are_handles;
	struct table pmcids;  /* by event key */
	struct table numbers; /* FreeBSD's event numbers, by hash of name */
	struct pmci_output out;
};

struct pmc_log *
pmc_log_create(const struct pmc_log_opts *opts)
{
	struct pmc_log_opts to;
	struct pmc_log *log;

	if (pmci_struct_in(&to, sizeof(to), opts) < 0)
		return NULL;
	if (opts == NULL || (to.write == NULL && to.fd < 0)) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a log needs a descriptor or a write function");
		return NULL;
	}
	if ((to.flags & ~(uint64_t)PMC_LOG_F_ALL_FIELDS) != 0) {
		(void)pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "a log's flags are unknown");
		return NULL;
	}
	if ((log = calloc(1, sizeof(*log))) == NULL ||
	    !pmci_output_init(&log->out, &to)) {
		free(log);
		(void)pmci_no_memory();
		return NULL;
	}
	log->all_fields = (to.flags & PMC_LOG_F_ALL_FIELDS) != 0;
	return log;
}

void
pmci_log_keys_are_handles(struct pmc_log *log)
{
	log->keys_are_handles = true;
}

void
pmci_log_omit_checksums(struct pmc_log *log)
{
	log->out.unchecked = true;
}

/* The row counts events; past 256 the count carries into the CPU field. */
static pmc_id_t
make_pmcid(uint32_t serial, uint32_t flags)
{
	const bool counting = flags & PMC_DECLARED_COUNTING;

	if (flags & PMC_DECLARED_SYSTEM)
		return PMC_ID_MAKE_ID(serial >> 8,
		    counting ? PMC_MODE_SC : PMC_MODE_SS, PMC_CLASS_SOFT,
		    serial);
	return PMC_ID_MAKE_ID(~(serial >> 8),
	    counting ? PMC_MODE_TC : PMC_MODE_TS, PMC_CLASS_SOFT, serial);
}

static int
declare(struct pmc_log *log, const struct pmc_record *record)
{
	const char *name = record->u.event.name ? record->u.event.name : "";
	const uint64_t hash = hash_bytes(name, strlen(name), 0);
	pmc_id_t pmcid = table_get(&log->pmcids, record->event);
	uint32_t number = table_get(&log->numbers, hash);

	if (pmcid == TABLE_NONE && log->pmcids.count == LOG_EVENTS_MAX)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "a log holds at most %d events", LOG_EVENTS_MAX);
	if (log->keys_are_handles)
		pmcid = record->event;
	else if (pmcid == TABLE_NONE)
		pmcid = make_pmcid(
		    (uint32_t)log->pmcids.count, record->u.event.flags);
	if (number == TABLE_NONE)
		number = PMC_EV_SOFT_FIRST + (uint32_t)log->numbers.count;
	if (!table_set(&log->numbers, hash, number) ||
	    !table_set(&log->pmcids, record->event, pmcid)) {
		log->out.error = ENOMEM;
		return pmci_no_memory();
	}
	pmci_extension_write(&log->out, record, pmcid);
	pmci_freebsd_declare(&log->out, record, pmcid, number);
	return 0;
}

/* What came before belongs to the first part, and what follows to the last. */
static void
write_aux(struct pmc_log *log, const struct pmc_record *record, pmc_id_t pmcid)
{
	struct pmc_record_aux rest = record->u.aux;
	struct pmc_record part = *record;

	while (rest.size > LOG_AUX_MAX) {
		part.u.aux = rest;
		part.u.aux.size = LOG_AUX_MAX;
		part.u.aux.flags &= ~PMC_AUX_TRUNCATED;
		pmci_extension_write(&log->out, &part, pmcid);
		rest.offset += LOG_AUX_MAX;
		rest.data += LOG_AUX_MAX;
		rest.size -= LOG_AUX_MAX;
		rest.flags &= ~PMC_AUX_SNAPSHOT;
	}
	part.u.aux = rest;
	pmci_extension_write(&log->out, &part, pmcid);
}

static bool
is_array(const void *items, uint64_t n, uint64_t most)
{
	return n <= most && (n == 0 || items != NULL);
}

static bool
well_formed(const struct pmc_record *r)
{
	if (r == NULL || r->size < sizeof(*r) || !pmci_record_schema(r->type))
		return false;
	switch (r->type) {
	case PMC_RECORD_EVENT:
		return r->event != PMC_RECORD_NO_EVENT;
	case PMC_RECORD_SAMPLE:
	case PMC_RECORD_WAKEUP:
		return is_array(r->u.sample.chain, r->u.sample.depth,
			   LOG_WORDS_MAX) &&
		    is_array(r->u.sample.values, r->u.sample.nvalues,
			LOG_WORDS_MAX) &&
		    is_array(r->u.sample.branches, r->u.sample.nbranches,
			LOG_BRANCHES_MAX) &&
		    is_array(
			r->u.sample.raw, r->u.sample.raw_size, LOG_RAW_MAX);
	case PMC_RECORD_MAP:
		return r->u.map.build_id_size <= PMC_BUILD_ID_MAX;
	case PMC_RECORD_AUX:
		return is_array(r->u.aux.data, r->u.aux.size, UINT64_MAX);
	case PMC_RECORD_ARGUMENTS:
		return is_array(r->u.aux.data, r->u.aux.size, LOG_AUX_MAX);
	default:
		return true;
	}
}

static void
begin(struct pmc_log *log, const struct pmc_record *first)
{
	static const struct pmc_record_start unknown = { .cputype =
							     PMC_CPU_GENERIC };

	pmci_freebsd_initialize(&log->out, first->time_ns,
	    first->type == PMC_RECORD_START ? &first->u.start : &unknown);
	pmci_extension_write_format(&log->out, first->time_ns);
	log->begun = true;
}

static int
no_log(void)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the log is NULL");
}

static int
write_record(struct pmc_log *log, const struct pmc_record *record)
{
	pmc_id_t pmcid;

	if (!well_formed(record))
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a record with a bad size, type, event or length cannot be logged");
	if (!log->begun)
		begin(log, record);
	/* TABLE_NONE is PMC_ID_INVALID. */
	pmcid = table_get(&log->pmcids, record->event);
	if (record->type == PMC_RECORD_SAMPLE) {
		const bool shadow_bit = !pmci_callchain_suffices(record, pmcid);

		if (shadow_bit)
			pmci_extension_write(&log->out, record, pmcid);
		pmci_callchain_write(&log->out, record, pmcid, shadow_bit);
	} else if (record->type == PMC_RECORD_EVENT) {
		if (declare(log, record) < 0)
			return -1;
	} else if (record->type == PMC_RECORD_AUX) {
		write_aux(log, record, pmcid);
	} else {
		pmci_extension_write(&log->out, record, pmcid);
		pmci_freebsd_write(&log->out, record, pmcid);
	}
	return pmci_output_check(&log->out);
}

int
pmc_log_write(void *log, const struct pmc_record *record)
{
	const struct pmc_log *const to = log;
	struct pmc_record cleared;

	if (to == NULL)
		return no_log();
	if (to->all_fields || record == NULL || record->size != sizeof(*record))
		return write_record(log, record);
	cleared = *record;
	pmci_record_clear_after_1_0(&cleared);
	return write_record(log, &cleared);
}

int
pmc_log_flush(struct pmc_log *log)
{
	return log != NULL ? pmci_output_flush(&log->out) : no_log();
}

void
pmci_log_discard(struct pmc_log *log)
{
	if (log == NULL)
		return;
	table_free(&log->pmcids);
	table_free(&log->numbers);
	pmci_output_free(&log->out);
	free(log);
}

int
pmc_log_release(struct pmc_log *log)
{
	const int rc = log != NULL ? pmci_output_flush(&log->out) : 0;

	pmci_log_discard(log);
	return rc;
}
