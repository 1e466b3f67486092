#include "analysis/record/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libpmc/log.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "analysis/util/outfile.h"
#include "base/io.h"

/* Stacks recur seconds apart, so a long window pays more than a high level. */
enum { ZSTD_LEVEL = 3, ZSTD_WINDOW_LOG = 23, ZSTD_BLOCK = 128 * 1024 };

struct log_file {
	char *name;
	int fd;
	int error;              /* of the first failed write */
	struct outfile pending; /* open until published */
	struct pmc_log *log;
	ZSTD_CCtx *zstd;
	uint8_t *block;
	uint64_t size;
};

/* After one failure, nothing more is written. */
static int
write_out(struct log_file *file, const uint8_t *data, size_t size)
{
	if (file->error == 0 && pmci_write_all(file->fd, data, size) < 0)
		file->error = errno;
	file->size += size;
	errno = file->error;
	return file->error == 0 ? 0 : -1;
}

static int
compress(struct log_file *file, const void *data, size_t size,
    ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { data, size, 0 };
	size_t left;

	do {
		ZSTD_outBuffer out = { file->block, ZSTD_BLOCK, 0 };

		left = ZSTD_compressStream2(file->zstd, &out, &in, directive);
		if (ZSTD_isError(left) && file->error == 0)
			file->error = ENOMEM;
		if (write_out(file, file->block, out.pos) < 0)
			return -1;
	} while (directive == ZSTD_e_continue ? in.pos < in.size : left > 0);
	return 0;
}

static int
store(void *arg, const void *data, size_t size)
{
	struct log_file *const file = arg;

	return file->zstd != NULL ?
	    compress(file, data, size, ZSTD_e_continue) :
	    write_out(file, data, size);
}

static int
write_failure(const struct log_file *file)
{
	const char *remedy = "write it elsewhere";

	if (file->error == 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (file->error == ENOSPC || file->error == EDQUOT ||
	    file->error == EFBIG)
		remedy = file->zstd != NULL ?
		    "make room, or sample less often" :
		    "make room, or compress it by naming it *.zst";
	else if (file->error == EPIPE || file->error == ECONNRESET)
		remedy = "keep its reader running to the end";
	return failure_set(FAILURE_SYSTEM,
	    "cannot write the log \"%s\": %s; %s (what was written can still be read)",
	    file->name, strerror(file->error), remedy);
}

static int
open_destination(struct log_file *file)
{
	int fd = STDOUT_FILENO;

	if (endpoint_is_network(file->name))
		return endpoint_connect(file->name);
	if (strcmp(file->name, "-") != 0) {
		if (outfile_open_private(&file->pending, file->name) < 0)
			return -1;
		fd = fileno(file->pending.stream);
	}
	if (isatty(fd))
		return failure_set(FAILURE_USAGE,
		    "a log is binary, and \"%s\" is a terminal; name a file, or redirect it",
		    file->name);
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	if (fd < 0)
		return failure_set(FAILURE_SYSTEM,
		    "cannot open the log \"%s\": %s", file->name,
		    strerror(errno));
	return fd;
}

static int
start_compressing(struct log_file *file)
{
	file->zstd = ZSTD_createCCtx();
	file->block = malloc(ZSTD_BLOCK);
	if (file->zstd == NULL || file->block == NULL)
		return failure_no_memory();
	(void)ZSTD_CCtx_setParameter(
	    file->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	(void)ZSTD_CCtx_setParameter(
	    file->zstd, ZSTD_c_windowLog, ZSTD_WINDOW_LOG);
	(void)ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_checksumFlag, 1);
	return 0;
}

static void
free_log_file(struct log_file *file)
{
	outfile_discard(&file->pending);
	if (file->fd >= 0)
		(void)close(file->fd);
	(void)ZSTD_freeCCtx(file->zstd);
	free(file->block);
	free(file->name);
	free(file);
}

static int
set_up(struct log_file *file, const char *name, bool compressed)
{
	const char *const suffix = strrchr(name, '.');
	const struct pmc_log_opts opts = { .size = sizeof(opts),
		.fd = -1,
		.write = store,
		.arg = file,
		.flags = PMC_LOG_F_ALL_FIELDS };

	file->name = strdup(name);
	if (file->name == NULL)
		return failure_no_memory();
	file->fd = open_destination(file);
	if (file->fd < 0)
		return -1;
	if ((compressed || (suffix != NULL && strcmp(suffix, ".zst") == 0)) &&
	    start_compressing(file) < 0)
		return -1;
	file->log = pmc_log_create(&opts);
	return file->log != NULL ? 0 : failure_from_pmc(FAILURE_SYSTEM);
}

struct log_file *
log_file_open(const char *name, bool compressed)
{
	struct log_file *const file = calloc(1, sizeof(*file));

	if (file == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	file->fd = -1;
	if (set_up(file, name, compressed) == 0)
		return file;
	free_log_file(file);
	return NULL;
}

int
log_file_publish(struct log_file *file)
{
	if (file->pending.stream == NULL)
		return 0;
	/* So that the name never belongs to an empty file. */
	if (log_file_flush(file) < 0)
		return -1;
	return outfile_commit(&file->pending);
}

int
log_file_add(struct log_file *file, const struct pmc_record *record)
{
	return pmc_log_write(file->log, record) == 0 ? 0 : write_failure(file);
}

int
log_file_flush(struct log_file *file)
{
	if (pmc_log_flush(file->log) < 0 ||
	    (file->zstd != NULL && compress(file, NULL, 0, ZSTD_e_flush) < 0))
		return write_failure(file);
	return 0;
}

uint64_t
log_file_size(const struct log_file *file)
{
	return file->size;
}

static int
end_stream(struct log_file *file)
{
	const int fd = file->fd;

	if (pmc_log_release(file->log) < 0 ||
	    (file->zstd != NULL && compress(file, NULL, 0, ZSTD_e_end) < 0))
		return -1;
	/* A network file system may report a full disk only now. */
	file->fd = -1;
	if (close(fd) == 0 || errno == EINTR)
		return 0;
	file->error = errno;
	return -1;
}

int
log_file_close(struct log_file *file)
{
	const int rc = end_stream(file) == 0 ? 0 : write_failure(file);

	free_log_file(file);
	return rc;
}

void
log_file_abandon(struct log_file *file)
{
	if (file == NULL)
		return;
	(void)end_stream(file);
	free_log_file(file);
}
