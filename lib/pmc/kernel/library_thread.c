/*
 * A new thread inherits its creator's events. So an idle thread, the spawner,
 * is started before any such event is opened, and starts all the later ones.
 */
#include "pmc/kernel/library_thread.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"

/* How long a thread may stay in procfs once its function has returned. */
#define LINGER_NS NS_PER_SECOND

struct request {
	pthread_t *thread;
	void *(*run)(void *);
	void *arg;
	int error;
	pid_t tid;
	sem_t answered; /* by the creator, and by the new thread */
};

struct own_thread {
	pid_t tid;
	uint64_t ended; /* or 0 */
};

static struct {
	pthread_mutex_t lock;
	struct own_thread *threads;
	size_t count, capacity;
	pid_t spawner_pid; /* 0 if there is no spawner */
	pthread_t spawner;
	sem_t asked;
	struct request *request; /* NULL ends the spawner */
} own = { .lock = PTHREAD_MUTEX_INITIALIZER };

unsigned pmci_forks;

static void
lock_own(void)
{
	pthread_mutex_lock(&own.lock);
}

static void
unlock_own(void)
{
	pthread_mutex_unlock(&own.lock);
}

static void
forget_threads(void)
{
	pmci_forks++;
	own.count = 0;
	own.spawner_pid = 0;
	unlock_own();
}

static void
register_fork_handlers(void)
{
	(void)pthread_atfork(lock_own, unlock_own, forget_threads);
}

void
pmci_watch_forks(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_fork_handlers);
}

static void
await(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0 && errno == EINTR)
		continue;
}

static void *
thread_main(void *arg)
{
	struct request *request = arg;
	void *(*const run)(void *) = request->run;
	void *result = request->arg;
	const pid_t tid = gettid();

	(void)prctl(PR_SET_NAME, "libpmc");
	request->tid = tid;
	sem_post(&request->answered);
	result = run(result);
	lock_own();
	for (size_t i = 0; i < own.count; i++)
		if (own.threads[i].tid == tid && own.threads[i].ended == 0)
			own.threads[i].ended = monotonic_ns();
	unlock_own();
	return result;
}

static void
create(struct request *request)
{
	sigset_t all, saved;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	request->error =
	    pthread_create(request->thread, NULL, thread_main, request);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (request->error != 0)
		sem_post(&request->answered);
	sem_post(&request->answered);
}

static void *
spawner_main(void *unused)
{
	for (await(&own.asked); own.request != NULL; await(&own.asked))
		create(own.request);
	return unused;
}

static void
drop_ended(void)
{
	for (size_t i = own.count; i-- > 0;)
		if (own.threads[i].ended != 0 &&
		    monotonic_ns() - own.threads[i].ended > LINGER_NS)
			own.threads[i] = own.threads[--own.count];
}

static int
start_locked(pthread_t *thread, void *(*run)(void *), void *arg)
{
	struct request request = { .thread = thread, .run = run, .arg = arg };
	int cancel;

	drop_ended();
	if (!ARRAY_RESERVE(own.threads, own.capacity, own.count + 1))
		return pmci_no_memory();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	sem_init(&request.answered, 0, 0);
	if (own.spawner_pid != 0) {
		own.request = &request;
		sem_post(&own.asked);
	} else {
		create(&request);
	}
	await(&request.answered);
	await(&request.answered);
	own.request = NULL;
	sem_destroy(&request.answered);
	pthread_setcancelstate(cancel, NULL);
	if (request.error != 0) {
		(void)pmci_fail(request.error, PMC_CAUSE_MEMORY,
		    "cannot start a thread: %s", strerror(request.error));
		return pmci_remedy("raise the limit on processes (ulimit -u)");
	}
	own.threads[own.count++] = (struct own_thread) { request.tid, 0 };
	return 0;
}

int
pmci_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
	int rc;

	pmci_watch_forks();
	lock_own();
	rc = start_locked(thread, run, arg);
	unlock_own();
	return rc;
}

int
pmci_thread_prepare(void)
{
	int rc = 0;

	pmci_watch_forks();
	lock_own();
	if (own.spawner_pid == 0) {
		sem_init(&own.asked, 0, 0);
		rc = start_locked(&own.spawner, spawner_main, NULL);
		if (rc == 0)
			own.spawner_pid = getpid();
	}
	unlock_own();
	return rc;
}

bool
pmci_thread_is_ours(pid_t tid)
{
	bool found = false;

	pmci_watch_forks();
	lock_own();
	drop_ended();
	for (size_t i = 0; i < own.count && !found; i++)
		found = own.threads[i].tid == tid;
	unlock_own();
	return found;
}

/* The spawner must not outlive its code, which dlclose(3) unmaps. */
__attribute__((destructor)) static void
end_spawner(void)
{
	bool running;

	if (pthread_mutex_trylock(&own.lock) != 0)
		return;
	running = own.spawner_pid != 0 && own.spawner_pid == getpid();
	own.spawner_pid = 0;
	unlock_own();
	if (running) {
		sem_post(&own.asked);
		pthread_join(own.spawner, NULL);
	}
}
