#include "pmc/log/output.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "base/io.h"

enum { BUFFER_SIZE = 2 * LOG_BLOCK_TARGET };

/* A failed write may raise a fatal signal in this thread: swallow ours. */
static int
write_quietly(int fd, const uint8_t *data, size_t size)
{
	sigset_t fatal, mask, pending;
	int error, raised;

	(void)sigemptyset(&fatal);
	(void)sigaddset(&fatal, SIGPIPE);
	(void)sigaddset(&fatal, SIGXFSZ);
	(void)pthread_sigmask(SIG_BLOCK, &fatal, &mask);
	(void)sigpending(&pending);
	error = pmci_write_all(fd, data, size) < 0 ? errno : 0;
	raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
	if ((error == EPIPE || error == EFBIG) &&
	    !sigismember(&pending, raised)) {
		(void)sigemptyset(&fatal);
		(void)sigaddset(&fatal, raised);
		(void)sigtimedwait(&fatal, NULL, &(struct timespec) { 0, 0 });
	}
	(void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return error;
}

bool
pmci_output_init(struct pmci_output *out, const struct pmc_log_opts *to)
{
	*out = (struct pmci_output) { .to = *to };
	return ARRAY_RESERVE(out->buffer, out->capacity, BUFFER_SIZE);
}

void
pmci_output_free(struct pmci_output *out)
{
	free(out->buffer);
	free(out->blocks);
}

/* Returns 0 or an errno. */
static int
store(const struct pmci_output *out, const uint8_t *data, size_t size)
{
	if (out->to.write == NULL)
		return write_quietly(out->to.fd, data, size);
	errno = 0;
	if (out->to.write(out->to.arg, data, size) >= 0)
		return 0;
	return errno != 0 ? errno : EIO;
}

static void
drain(struct pmci_output *out)
{
	const size_t size = out->used;

	out->used = 0;
	if (size == 0 || out->error != 0)
		return;
	if (out->unchecked)
		out->error = store(out, out->buffer, size);
	else if (!ARRAY_RESERVE(out->blocks, out->blocks_capacity,
		     pmci_blocks_bound(size)))
		out->error = ENOMEM;
	else
		out->error = store(out, out->blocks,
		    pmci_blocks_write(
			&out->counts, out->buffer, size, out->blocks));
}

int
pmci_log_failed(int code)
{
	(void)pmci_fail(code, code == ENOMEM ? PMC_CAUSE_MEMORY : PMC_CAUSE_IO,
	    "cannot write the log: %s",
	    code == EPIPE ? "its reader has gone" : strerror(code));
	return pmci_remedy("what was written before this can still be read");
}

int
pmci_output_check(const struct pmci_output *out)
{
	return out->error == 0 ? 0 : pmci_log_failed(out->error);
}

int
pmci_output_flush(struct pmci_output *out)
{
	drain(out);
	return pmci_output_check(out);
}

void
pmci_output_begin(struct pmci_output *out, uint32_t spare, uint64_t time)
{
	const size_t need = out->used + LOG_RECORD_MAX;

	if (out->in_extension && out->error == 0 &&
	    !ARRAY_RESERVE(out->buffer, out->capacity, need))
		out->error = ENOMEM;
	if (need > (out->in_extension ? out->capacity : BUFFER_SIZE))
		drain(out);
	out->begun = out->used;
	output_u32(out, 0);
	output_u32(out, spare);
	output_u64(out, time);
}

void
pmci_output_end(struct pmci_output *out, enum pmclog_type type)
{
	uint32_t header = PMCLOG_HEADER_MAGIC << 24 | (uint32_t)type << 16;

	while (out->used % 4 != 0)
		out->buffer[out->used++] = 0;
	header |= (uint32_t)(out->used - out->begun);
	memcpy(out->buffer + out->begun, &header, sizeof(header));
}
