/*
 * usage: paths SCENE [ARGUMENT...]
 * Burns CPU time at the end of known call paths. PATHS_WORK scales the time.
 */
#define _GNU_SOURCE 1
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
/* After a call, it keeps that from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)))

static long work = 40000000;
static char **arguments;

static void
check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

FRAME static void
burn(void)
{
#ifdef FRAMED
	/* gcc gives a function like this no frame, whatever it is told. */
	KEEP_FRAME();
#endif
	for (long i = 0, n = work; i < n; i++)
		__asm__ volatile("" : "+r"(i));
}

/* Its frame has a size and an alignment that are known only as it runs. */
FRAME static void
middle(size_t size)
{
	char aligned[64] __attribute__((aligned(64))) = { 0 };
	char *more = memset(alloca(size), 0, size);

	burn();
	__asm__ volatile("" : : "r"(aligned), "r"(more) : "memory");
}

FRAME static void
outer(void)
{
	middle(1000);
	STAY();
}

/* The call is its last instruction, so the return address is not its own. */
FRAME __attribute__((noreturn)) static void
never_returns(void)
{
	burn();
	exit(0);
}

FRAME static void
last_call(void)
{
	never_returns();
}

static inline __attribute__((always_inline)) void
folded_in(void)
{
	burn(); /* the line of the inlined call */
	STAY();
}

FRAME static void
inlines(void)
{
	folded_in();
	STAY();
}

FRAME static void *
thread_main(void *unused)
{
	outer();
	return unused;
}

FRAME static void
thread(void)
{
	pthread_t other;

	check(pthread_create(&other, NULL, thread_main, NULL) == 0, "thread");
	pthread_join(other, NULL);
}

static volatile sig_atomic_t waiting, handled;

FRAME static void
handler(int number)
{
	if (waiting && !handled) {
		burn();
		handled = number;
	}
}

FRAME static void
interrupted(void)
{
#ifdef FRAMED
	KEEP_FRAME();
#endif
	for (waiting = 1; !handled;)
		;
}

FRAME static void
signals(void)
{
	const struct sigaction action = { .sa_handler = handler,
		.sa_flags = SA_ONSTACK };
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	interrupted();
	signal(SIGALRM, SIG_IGN);
	STAY();
}

FRAME static void
other_stack(void)
{
	static char room[1 << 16];

	memset(room, 0, sizeof(room));
	sigaltstack(
	    &(stack_t) { .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	signals();
	STAY();
}

FRAME static void
vdso(void)
{
	struct timespec now;

	for (long i = 0; i < work / 50; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* With -fno-builtin, most of its time is spent getting to labs() and back. */
FRAME static void
plt(void)
{
	for (long i = 0; i < work / 2; i++)
		__asm__ volatile("" : : "r"(labs(i)));
}

FRAME static int
compare(const void *a, const void *b)
{
	burn();
	return *(const int *)a - *(const int *)b;
}

FRAME static void
callback(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare);
	STAY();
}

FRAME static void
kernel(void)
{
	static char zeros[1 << 20];
	const int fd = open("/dev/zero", O_RDONLY);

	for (long i = 0; i < work / 100000; i++)
		check(read(fd, zeros, sizeof(zeros)) > 0, "read");
}

#ifdef FRAMED
enum { ROOM = 1000 }; /* a hundred frames are more than the kernel copies */
#else
enum { ROOM = 200 };
#endif

FRAME static void
recurse(int depth)
{
	char room[ROOM];

	__asm__ volatile("" : : "r"(room) : "memory");
	if (depth > 1)
		recurse(depth - 1);
	else
		burn();
	STAY();
}

FRAME static void
deep(void)
{
	recurse(atoi(arguments[0]));
	STAY();
}

/* The kernel's walk goes from its callee to its caller, and seems sound. */
FRAME __attribute__((optimize("omit-frame-pointer"))) static void
frameless(void)
{
	recurse(100);
	STAY();
}

FRAME static void
gap(void)
{
	frameless();
	STAY();
}

/* Each library is likely to take the place of the last. */
FRAME static void
plugins(void)
{
#ifndef STATIC
	for (char **path = arguments; *path != NULL; path++) {
		void *library = dlopen(*path, RTLD_NOW);
		void (*enter)(void (*)(void));

		check(library != NULL, *path);
		*(void **)&enter = dlsym(library, "plugin_enter");
		enter(burn);
		dlclose(library);
	}
#endif
}

FRAME static void
children(void)
{
	for (int i = 0; i < 10; i++) {
		if (fork() == 0) {
			char less[32];

			/*
			 * On arm64 the kernel may be unable to copy a page
			 * until the child has touched it. The arguments lie
			 * just above the outermost frames.
			 */
			__asm__ volatile("" : : "r"(arguments[0]));
			work /= 10;
			outer();
			snprintf(less, sizeof(less), "%ld", work);
			setenv("PATHS_WORK", less, 1);
			execv(arguments[0], arguments);
			_exit(1);
		}
		wait(NULL);
	}
}

/* Keeps a frame pointer, as V8 does, and calls its argument. */
#ifdef __aarch64__
static const uint32_t code[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd,
	0xd65f03c0 };
#else
static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d,
	0xc3 };
#endif

/*
 * Runs generated code once for each name, always at one address. The map gets
 * each name before the code runs, or after if it begins with "late". The
 * name "lasting" runs until the standard input ends.
 */
FRAME static void
generated(void)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

#ifdef __aarch64__
	/* There, only its own frame record tells where this frame lies. */
	KEEP_FRAME();
#endif
	check(page != MAP_FAILED, "mmap");
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);
	check((map = fopen(path, "w")) != NULL, path);
	puts(path);
	for (char **name = arguments; *name != NULL; name++) {
		const int late = strncmp(*name, "late", 4) == 0;

		fprintf(map, "%lx %zx %s\n", (long)page, sizeof(code), *name);
		if (!late)
			fflush(map);
		do
			((void (*)(void (*)(void)))page)(burn);
		while (strcmp(*name, "lasting") == 0 &&
		    poll(&(struct pollfd) { .events = POLLIN }, 1, 0) == 0);
		fflush(map);
	}
}

/* Deletes the file that it is given, its own, and runs until it is killed. */
FRAME static void
vanish(void)
{
	check(unlink(arguments[0]) == 0, arguments[0]);
	printf("gone\n");
	fflush(stdout);
	for (;;)
		outer();
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
#define SCENE(name)         \
	{                   \
#name, name \
	}
	SCENE(outer), SCENE(last_call), SCENE(inlines), SCENE(thread),
	SCENE(signals), SCENE(other_stack), SCENE(vdso), SCENE(plt),
	SCENE(callback), SCENE(kernel), SCENE(deep), SCENE(plugins),
	SCENE(children), SCENE(generated), SCENE(vanish), SCENE(gap)
};

int
main(int argc, char **argv)
{
	if (getenv("PATHS_WORK") != NULL)
		work = atol(getenv("PATHS_WORK"));
	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes);
	     i++)
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	return 64;
}
