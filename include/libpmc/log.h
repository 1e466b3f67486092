/* Records to and from the pmclog format, with this library's additions. */
#ifndef LIBPMC_LOG_H
#define LIBPMC_LOG_H

#include <stddef.h>
#include <stdint.h>

#include <libpmc/error.h>
#include <libpmc/record.h>
#include <pmclog.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores whole records, all or none. Returns 0, or -1 with errno. */
typedef int pmc_log_write_fn(void *arg, const void *data, size_t size);

/*
 * The records were zeroed before they were filled, or come from this library.
 * Without it, the fields that 1.0 lacked may hold anything, and are not logged.
 */
#define PMC_LOG_F_ALL_FIELDS 0x1u

struct pmc_log_opts {
	uint32_t size;
	int32_t fd;              /* stays the caller's; used if write is NULL */
	pmc_log_write_fn *write; /* to compress, say */
	void *arg;
	uint64_t flags; /* PMC_LOG_F_* */
};

struct pmc_log;

struct pmc_log *pmc_log_create(const struct pmc_log_opts *opts);
/*
 * A pmc_record_fn whose argument is the log. Buffers the record. After a
 * failure to write, every later call fails in the same way.
 */
int pmc_log_write(void *log, const struct pmc_record *record);
int pmc_log_flush(struct pmc_log *log);
/* Flushes and frees; -1 if any write failed. Writes no END record itself. */
int pmc_log_release(struct pmc_log *log);

/* pmclog_read() also returns our extensions, as long USERDATA records. */
#define PMCLOG_F_EXTENSIONS 0x1u
/* A FreeBSD log's addresses have this size, whatever its records suggest. */
#define PMCLOG_F_WORD32 0x2u
#define PMCLOG_F_WORD64 0x4u
/*
 * pmclog_read_record() gives only what matches its checksum, and goes on past
 * damage with LOST and NOTICE records. Feed 0 bytes at the end of the input.
 */
#define PMCLOG_F_SKIP_DAMAGE 0x8u

int pmclog_configure(void *cookie, uint32_t flags);

/*
 * Like pmclog_read(), on a parser from pmclog_open(), for any generation of
 * log. Returns an enum pmclog_state. The record is valid until the next call.
 * PMCLOG_ERROR sets pmc_last_error(), whose message names the offset.
 * FreeBSD's logs come in file order, which is not always that of time.
 */
int pmclog_read_record(void *cookie, const struct pmc_record **record);
/* The bytes of an unfinished record that the parser holds: a cut, at EOF. */
size_t pmclog_pending(const void *cookie);

#ifdef __cplusplus
}
#endif
#endif
