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
#include "base/macros.h"
#include "pmc/kernel/library_thread.h"

struct block {
	struct block *next;
	char *data;
	size_t size;
};

struct pmci_spool {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	int fd;
	bool is_file;
	struct block *first, **end;
	size_t pending;
	int error;
	bool ending;
	bool orphaned; /* the thread frees the spool */
};

static void
destroy(struct pmci_spool *spool)
{
	(void)close(spool->fd);
	pthread_cond_destroy(&spool->changed);
	pthread_mutex_destroy(&spool->lock);
	free(spool);
}

/* The bytes written, or -1. Signals are blocked here, SIGPIPE among them. */
static ssize_t
write_some(const struct pmci_spool *spool, const char *data, size_t size)
{
	for (;;) {
		/* Small pieces let a waiter see a slow reader's progress. */
		const ssize_t done = write(spool->fd, data,
		    spool->is_file ? size : min_u64(size, 4 * PIPE_BUF));

		if (done == 0)
			errno = EIO;
		if (done > 0 || (errno != EAGAIN && errno != EINTR))
			return done > 0 ? done : -1;
		(void)poll(&(struct pollfd) { spool->fd, POLLOUT, 0 }, 1, -1);
	}
}

/* Called with the lock, which it lets go of while it writes. */
static void
write_first(struct pmci_spool *spool)
{
	struct block *block = spool->first;
	size_t at = 0;

	while (at < block->size && spool->error == 0) {
		ssize_t done;
		int code;

		pthread_mutex_unlock(&spool->lock);
		done = write_some(spool, block->data + at, block->size - at);
		code = errno;
		pthread_mutex_lock(&spool->lock);
		if (done < 0) {
			spool->error = code;
			break;
		}
		at += (size_t)done;
		spool->pending -= (size_t)done;
		pthread_cond_broadcast(&spool->changed);
	}
	spool->pending -= block->size - at;
	if ((spool->first = block->next) == NULL)
		spool->end = &spool->first;
	free(block->data);
	free(block);
	pthread_cond_broadcast(&spool->changed);
}

static void *
run(void *arg)
{
	struct pmci_spool *spool = arg;
	bool orphaned;

	pthread_mutex_lock(&spool->lock);
	while (spool->first != NULL || !spool->ending) {
		if (spool->first != NULL)
			write_first(spool);
		else
			pthread_cond_wait(&spool->changed, &spool->lock);
	}
	orphaned = spool->orphaned;
	pthread_mutex_unlock(&spool->lock);
	if (orphaned)
		destroy(spool);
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

struct pmci_spool *
pmci_spool_create(int fd)
{
	struct pmci_spool *spool;
	struct stat status;

	if ((fd = duplicate(fd)) < 0)
		return NULL;
	if ((spool = calloc(1, sizeof(*spool))) == NULL) {
		(void)close(fd);
		(void)pmci_no_memory();
		return NULL;
	}
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	spool->fd = fd;
	spool->is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	spool->end = &spool->first;
	if (pmci_thread_start(&spool->thread, run, spool) < 0) {
		destroy(spool);
		return NULL;
	}
	return spool;
}

void
pmci_spool_put(struct pmci_spool *spool, void *data, size_t size)
{
	struct block *block = malloc(sizeof(*block));

	if (block == NULL) {
		free(data);
		pmci_spool_fail(spool, ENOMEM);
		return;
	}
	*block = (struct block) { NULL, data, size };
	pthread_mutex_lock(&spool->lock);
	*spool->end = block;
	spool->end = &block->next;
	spool->pending += size;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
}

size_t
pmci_spool_pending(struct pmci_spool *spool)
{
	size_t pending;

	pthread_mutex_lock(&spool->lock);
	pending = spool->pending;
	pthread_mutex_unlock(&spool->lock);
	return pending;
}

int
pmci_spool_error(struct pmci_spool *spool)
{
	int error;

	pthread_mutex_lock(&spool->lock);
	error = spool->error;
	pthread_mutex_unlock(&spool->lock);
	return error;
}

void
pmci_spool_fail(struct pmci_spool *spool, int code)
{
	pthread_mutex_lock(&spool->lock);
	if (spool->error == 0)
		spool->error = code;
	pthread_mutex_unlock(&spool->lock);
}

void
pmci_spool_wait(struct pmci_spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	while (spool->first != NULL) {
		struct timespec limit;

		(void)clock_gettime(CLOCK_REALTIME, &limit);
		limit.tv_sec++;
		/* A thread that is only short of CPU time has not stalled. */
		if (pthread_cond_timedwait(
			&spool->changed, &spool->lock, &limit) == ETIMEDOUT &&
		    !spool->is_file &&
		    poll(&(struct pollfd) { spool->fd, POLLOUT, 0 }, 1, 0) == 0)
			break;
	}
	pthread_mutex_unlock(&spool->lock);
}

void
pmci_spool_release(struct pmci_spool *spool)
{
	const pthread_t thread = spool->thread;
	bool orphaned;

	pthread_mutex_lock(&spool->lock);
	spool->ending = true;
	orphaned = spool->orphaned = spool->first != NULL;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	if (orphaned) {
		pthread_detach(thread);
	} else {
		pthread_join(thread, NULL);
		destroy(spool);
	}
}

/* Its memory is left: the thread may have been changing it at the fork. */
void
pmci_spool_abandon(struct pmci_spool *spool)
{
	static struct pmci_spool *volatile abandoned;

	(void)close(spool->fd);
	abandoned = spool;
	(void)abandoned;
}
