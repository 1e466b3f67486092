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
parse(const uint8_t *data, size_t size, size_t piece)
{
	uint64_t hash = 0;
	struct pmc_log *log = pmc_log_create(
	    &(struct pmc_log_opts) { .size = sizeof(struct pmc_log_opts),
		.write = digest,
		.arg = &hash });
	void *events = pmclog_open(PMCLOG_FD_NONE);
	void *records = pmclog_open(PMCLOG_FD_NONE);
	const struct pmc_record *record;
	struct pmclog_ev ev;

	for (size_t at = 0; at < size; at += piece) {
		const int n = (int)(piece < size - at ? piece : size - at);

		(void)pmclog_feed(events, (char *)data + at, n);
		while (
		    pmclog_read(events, &ev) == 0 || ev.pl_state == PMCLOG_EOF)
			continue;
		(void)pmclog_feed(records, (char *)data + at, n);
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
	if (parse(data, size, size) != parse(data, size, 1 + size % 61))
		abort();
	return 0;
}
