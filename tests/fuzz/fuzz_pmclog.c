/* Both readers, fed whole and in pieces; and every record written again. */
#include <libpmc/log.h>
#include <stdlib.h>

#include "base/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int
digest(void *arg, const void *data, size_t size)
{
	uint64_t *hash = arg;

	*hash = hash_bytes(data, size, *hash);
	return 0;
}

static uint64_t
parse(const uint8_t *data, size_t size, size_t piece, uint32_t flags)
{
	uint64_t hash = 0;
	struct pmc_log *log = pmc_log_create(
	    &(struct pmc_log_opts) { .size = sizeof(struct pmc_log_opts),
		.write = digest,
		.arg = &hash,
		.flags = PMC_LOG_F_ALL_FIELDS });
	void *events = pmclog_open(PMCLOG_FD_NONE);
	void *records = pmclog_open(PMCLOG_FD_NONE);
	const struct pmc_record *record;
	struct pmclog_ev ev;

	(void)pmclog_configure(records, flags);
	/* The last piece is empty. */
	for (size_t at = 0, n = 1; n > 0; at += n) {
		n = piece < size - at ? piece : size - at;
		(void)pmclog_feed(events, (char *)data + at, (int)n);
		while (
		    pmclog_read(events, &ev) == 0 || ev.pl_state == PMCLOG_EOF)
			continue;
		(void)pmclog_feed(records, (char *)data + at, (int)n);
		while (pmclog_read_record(records, &record) == PMCLOG_OK)
			(void)pmc_log_write(log, record);
	}
	(void)pmc_log_release(log);
	pmclog_close(events);
	pmclog_close(records);
	return hash;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (uint32_t flags = 0; flags <= PMCLOG_F_SKIP_DAMAGE;
	     flags += PMCLOG_F_SKIP_DAMAGE)
		if (parse(data, size, size, flags) !=
		    parse(data, size, 1 + size % 61, flags))
			abort();
	return 0;
}
