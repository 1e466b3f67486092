#include "pmc/compat/log_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"
#include "base/macros.h"
#include "pmc/kernel/library_thread.h"

struct queued_write {
	struct queued_write *next;
	char *data;
	size_t size;
};

struct pmci_log_writer {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	int fd;
	bool is_file;
	struct queued_write *first, **end;
	size_t pending;
	int error;
	bool ending;
	bool orphaned; /* the thread frees the writer */
};

static void
destroy(struct pmci_log_writer *writer)
{
	(void)close(writer->fd);
	pthread_cond_destroy(&writer->changed);
	pthread_mutex_destroy(&writer->lock);
	free(writer);
}

/* The bytes written, or -1. Signals are blocked here, SIGPIPE among them. */
static ssize_t
write_some(const struct pmci_log_writer *writer, const char *data, size_t size)
{
	/* Small pieces let a waiter see a slow reader's progress. */
	return pmci_write_some(writer->fd, data,
	    writer->is_file ? size : min_u64(size, 4 * PIPE_BUF));
}

/* Called with the lock, which it drops while it writes. */
static void
write_first(struct pmci_log_writer *writer)
{
	struct queued_write *block = writer->first;
	size_t at = 0;

	while (at < block->size && writer->error == 0) {
		ssize_t done;
		int code;

		pthread_mutex_unlock(&writer->lock);
		done = write_some(writer, block->data + at, block->size - at);
		code = errno;
		pthread_mutex_lock(&writer->lock);
		if (done < 0) {
			writer->error = code;
			break;
		}
		at += (size_t)done;
		writer->pending -= (size_t)done;
		pthread_cond_broadcast(&writer->changed);
	}
	writer->pending -= block->size - at;
	if ((writer->first = block->next) == NULL)
		writer->end = &writer->first;
	free(block->data);
	free(block);
	pthread_cond_broadcast(&writer->changed);
}

static void *
run(void *arg)
{
	struct pmci_log_writer *writer = arg;
	bool orphaned;

	pthread_mutex_lock(&writer->lock);
	while (writer->first != NULL || !writer->ending) {
		if (writer->first != NULL)
			write_first(writer);
		else
			pthread_cond_wait(&writer->changed, &writer->lock);
	}
	orphaned = writer->orphaned;
	pthread_mutex_unlock(&writer->lock);
	if (orphaned)
		destroy(writer);
	return NULL;
}

static int
duplicate(int fd)
{
	const int flags = fcntl(fd, F_GETFL);
	int copy;

	if (flags < 0 ? errno == EBADF : (flags & O_ACCMODE) == O_RDONLY)
		return pmci_fail(EBADF, PMC_CAUSE_USAGE,
		    "descriptor %d is not open for writing", fd);
	if ((copy = fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0)
		return copy;
	(void)pmci_fail(errno, PMC_CAUSE_DESCRIPTORS,
	    "the log needs a descriptor of its own: %s", strerror(errno));
	return pmci_remedy("raise the limit (ulimit -n)");
}

struct pmci_log_writer *
pmci_log_writer_create(int fd)
{
	struct pmci_log_writer *writer;
	struct stat status;

	if ((fd = duplicate(fd)) < 0)
		return NULL;
	if ((writer = calloc(1, sizeof(*writer))) == NULL) {
		(void)close(fd);
		(void)pmci_no_memory();
		return NULL;
	}
	pthread_mutex_init(&writer->lock, NULL);
	pthread_cond_init(&writer->changed, NULL);
	writer->fd = fd;
	writer->is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	writer->end = &writer->first;
	if (pmci_thread_start(&writer->thread, run, writer) < 0) {
		destroy(writer);
		return NULL;
	}
	return writer;
}

void
pmci_log_writer_put(struct pmci_log_writer *writer, void *data, size_t size)
{
	struct queued_write *block = malloc(sizeof(*block));

	if (block == NULL) {
		free(data);
		pmci_log_writer_fail(writer, ENOMEM);
		return;
	}
	*block = (struct queued_write) { NULL, data, size };
	pthread_mutex_lock(&writer->lock);
	*writer->end = block;
	writer->end = &block->next;
	writer->pending += size;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

size_t
pmci_log_writer_pending(struct pmci_log_writer *writer)
{
	size_t pending;

	pthread_mutex_lock(&writer->lock);
	pending = writer->pending;
	pthread_mutex_unlock(&writer->lock);
	return pending;
}

int
pmci_log_writer_error(struct pmci_log_writer *writer)
{
	int error;

	pthread_mutex_lock(&writer->lock);
	error = writer->error;
	pthread_mutex_unlock(&writer->lock);
	return error;
}

void
pmci_log_writer_fail(struct pmci_log_writer *writer, int code)
{
	pthread_mutex_lock(&writer->lock);
	if (writer->error == 0)
		writer->error = code;
	pthread_mutex_unlock(&writer->lock);
}

void
pmci_log_writer_wait(struct pmci_log_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	while (writer->first != NULL) {
		struct timespec limit;

		(void)clock_gettime(CLOCK_REALTIME, &limit);
		limit.tv_sec++;
		/* A thread that is only short of CPU time has not stalled. */
		if (pthread_cond_timedwait(
			&writer->changed, &writer->lock, &limit) == ETIMEDOUT &&
		    !writer->is_file &&
		    poll(&(struct pollfd) { writer->fd, POLLOUT, 0 }, 1, 0) ==
			0)
			break;
	}
	pthread_mutex_unlock(&writer->lock);
}

void
pmci_log_writer_release(struct pmci_log_writer *writer)
{
	const pthread_t thread = writer->thread;
	bool orphaned;

	pthread_mutex_lock(&writer->lock);
	writer->ending = true;
	orphaned = writer->orphaned = writer->first != NULL;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	if (orphaned) {
		pthread_detach(thread);
	} else {
		pthread_join(thread, NULL);
		destroy(writer);
	}
}

/* Its memory is left: the thread may have been changing it at the fork. */
void
pmci_log_writer_abandon(struct pmci_log_writer *writer)
{
	static struct pmci_log_writer *volatile abandoned;

	(void)close(writer->fd);
	abandoned = writer;
	(void)abandoned;
}
