/*
 * Counts one thread's allocations and system calls, and makes a chosen one
 * fail. It replaces malloc(), so is for builds with no sanitizer.
 */
#ifndef TEST_INJECT_H
#define TEST_INJECT_H

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct injection {
	atomic_long seen;
	long victim; /* counts from 1 */
};

static struct injection allocations, system_calls;
static atomic_long live_blocks;
static atomic_int watched_thread;
/* Receives the number of the system call that was made to fail. */
static atomic_int *_Atomic victim_call;
static _Thread_local bool watching;

static void
watch(bool on)
{
	watched_thread = on ? gettid() : 0;
	watching = on;
}

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t n, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static bool
is_refused(void)
{
	if (!watching || ++allocations.seen != allocations.victim)
		return false;
	errno = ENOMEM;
	return true;
}

static void *
counted(void *block)
{
	live_blocks += block != NULL;
	return block;
}

void *
malloc(size_t size)
{
	return is_refused() ? NULL : counted(__libc_malloc(size));
}

void *
calloc(size_t nmemb, size_t size)
{
	return is_refused() ? NULL : counted(__libc_calloc(nmemb, size));
}

void *
aligned_alloc(size_t alignment, size_t size)
{
	return is_refused() ? NULL : counted(__libc_memalign(alignment, size));
}

void *
realloc(void *ptr, size_t size)
{
	if (ptr == NULL)
		return malloc(size);
	live_blocks -= size == 0;
	return is_refused() ? NULL : __libc_realloc(ptr, size);
}

void
free(void *ptr)
{
	live_blocks -= ptr != NULL;
	__libc_free(ptr);
}

static int
errno_for(int call)
{
	switch (call) {
	case SYS_openat:
	case SYS_perf_event_open:
	case SYS_epoll_create1:
	case SYS_eventfd2:
	case SYS_timerfd_create:
		return EMFILE;
	case SYS_read:
	case SYS_ioctl:
	case SYS_getdents64:
		return EIO;
	default:
		return ENOMEM;
	}
}

static atomic_int listener = -1;

static void *
supervise(void *unused)
{
	while (listener < 0)
		sched_yield();
	for (;;) {
		struct seccomp_notif call = { 0 };
		struct seccomp_notif_resp reply = {
			.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE
		};

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
			continue;
		reply.id = call.id;
		if ((pid_t)call.pid == watched_thread &&
		    ++system_calls.seen == system_calls.victim) {
			*victim_call = call.data.nr;
			reply.error = -errno_for(call.data.nr);
			reply.flags = 0;
		}
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
	}
	return unused;
}

#define LET_PASS(call)                                   \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
	    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* For the rest of this thread's life. Calls that cannot fail are left out. */
static bool
intercept_system_calls(void)
{
	static struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		LET_PASS(SYS_brk),
		LET_PASS(SYS_close),
		LET_PASS(SYS_munmap),
		LET_PASS(SYS_madvise),
		LET_PASS(SYS_futex),
		LET_PASS(SYS_getpid),
		LET_PASS(SYS_gettid),
		LET_PASS(SYS_geteuid),
		LET_PASS(SYS_clock_gettime),
		LET_PASS(SYS_rt_sigprocmask),
		LET_PASS(SYS_rt_sigaction),
		LET_PASS(SYS_exit),
		LET_PASS(SYS_exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};
	const struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]),
		filter };
	pthread_t supervisor;

	if (pthread_create(&supervisor, NULL, supervise, NULL) != 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return false;
	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	    SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	return listener >= 0;
}

#endif
