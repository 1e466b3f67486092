/* The reader blocks, so it has a thread; this one keeps the screen alive. */
#include "common/report/follow_log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "analysis/util/worker.h"
#include "common/report/read_log.h"

enum { POLL_MS = 50 };

struct follower {
	struct pipeline *pipeline;
	const char *name;
	int fd;
	pthread_mutex_t lock; /* over the pipeline */
	atomic_bool stop, done;
	struct failure failure; /* the reader's */
};

static int
deliver(void *arg, const struct pmc_record *record)
{
	struct follower *f = arg;
	int status;

	if (f->stop) {
		errno = ECANCELED;
		return -1;
	}
	(void)pthread_mutex_lock(&f->lock);
	status = pipeline_add(f->pipeline, record);
	(void)pthread_mutex_unlock(&f->lock);
	return status;
}

static void *
read_all(void *arg)
{
	struct follower *f = arg;
	const struct log_reader reader = {
		.deliver = deliver, .arg = f, .watched = true
	};
	sigset_t interrupt;

	/* stop_reader() sends it. */
	(void)sigemptyset(&interrupt);
	(void)sigaddset(&interrupt, SIGURG);
	(void)pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
	if (read_log_fd(&reader, f->name, f->fd) < 0)
		f->failure = *failure_last();
	f->done = true;
	return NULL;
}

static void
only_interrupt(int signal)
{
	(void)signal;
}

/* Interrupts the reader's read(2), and puts an empty file under its retry. */
static void
stop_reader(struct follower *f, pthread_t reader)
{
	const struct sigaction action = { .sa_handler = only_interrupt };
	const int empty = open("/dev/null", O_RDONLY | O_CLOEXEC);

	f->stop = true;
	if (empty < 0)
		return;
	(void)dup3(empty, f->fd, O_CLOEXEC);
	(void)close(empty);
	(void)sigaction(SIGURG, &action, NULL);
	(void)pthread_kill(reader, SIGURG);
}

static int
serve(struct follower *f)
{
	int status = 0;

	while (status == 0 && !f->done) {
		struct pollfd keyboard = { .events = POLLIN };

		(void)pthread_mutex_lock(&f->lock);
		status = pipeline_service(f->pipeline);
		keyboard.fd = pipeline_fd(f->pipeline);
		(void)pthread_mutex_unlock(&f->lock);
		if (status == 0)
			(void)poll(&keyboard, 1, POLL_MS);
	}
	return status;
}

int
follow_log(struct pipeline *pipeline, const char *name)
{
	struct follower f = { .pipeline = pipeline,
		.name = name,
		.fd = endpoint_open_input(name),
		.lock = PTHREAD_MUTEX_INITIALIZER };
	pthread_t reader;
	int status;

	if (f.fd < 0)
		return -1;
	status = worker_start(&reader, read_all, &f);
	if (status != 0) {
		(void)close(f.fd);
		return failure_set(FAILURE_SYSTEM,
		    "cannot start a thread to read the log: %s",
		    strerror(status));
	}
	status = serve(&f);
	if (status != 0)
		stop_reader(&f, reader);
	(void)pthread_join(reader, NULL);
	(void)close(f.fd);
	if (status == 0 && f.failure.kind != FAILURE_NONE)
		status = failure_restore(&f.failure);
	return status;
}
