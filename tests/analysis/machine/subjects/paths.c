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
#include <sys/sendfile.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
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
	for (long i = 0; i < work / 2; i++) {
#if defined(__x86_64__) || defined(__i386__)
		/* Else the stub can retire with its call, and get no sample. */
		__asm__ volatile("lfence");
#endif
		__asm__ volatile("" : : "r"(labs(i)));
	}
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

#ifdef __GLIBC__
FRAME static void
coroutine(void)
{
	static char room[1 << 16];
	ucontext_t back, other;

	memset(room, 0, sizeof(room));
	getcontext(&other);
	other.uc_stack = (stack_t) { .ss_sp = room, .ss_size = sizeof(room) };
	other.uc_link = &back;
	makecontext(&other, outer, 0);
	swapcontext(&back, &other);
}
#else
static void
coroutine(void)
{
	check(0, "musl has no makecontext");
}
#endif

#ifdef __x86_64__
/* Its table says nothing of what it pushes. */
void careless(long count);
__asm__(".text; .type careless, @function; careless: .cfi_startproc;"
	"push $1; push $0; push $2; 1: dec %rdi; jnz 1b; add $24, %rsp; ret;"
	".cfi_endproc; .size careless, . - careless");
#endif

FRAME static void
wrong_table(void)
{
#ifdef __x86_64__
	careless(work);
#endif
	STAY();
}

/* As small coroutine libraries begin: a new stack, and 0 to return to. */
FRAME static void
bare_coroutine(void)
{
#ifdef __x86_64__
	static char room[1 << 16] __attribute__((aligned(16)));

	memset(room, 0, sizeof(room));
	__asm__ volatile("mov %0, %%rsp; push $0; jmp *%1"
			 :
			 : "r"(room + sizeof(room) - 64), "r"(last_call)
			 : "memory");
#endif
}

FRAME static void *
deep_thread_main(void *unused)
{
	recurse(100);
	return unused;
}

FRAME static void
deep_thread(void)
{
	pthread_t other;

	check(pthread_create(&other, NULL, deep_thread_main, NULL) == 0,
	    "thread");
	pthread_join(other, NULL);
}

/* The kernel's copy would stop in the unused part of printf's buffers. */
FRAME static void
touch_stack(void)
{
	char room[32768];

	memset(room, 0, sizeof(room));
	__asm__ volatile("" : : "r"(room) : "memory");
}

/* Time in the C library, at several depths below its entry points. */
FRAME static void
library(void)
{
	static char text[4096];
	void *blocks[64] = { 0 };

	touch_stack();
	for (long i = 0; i < work / 2000; i++) {
		snprintf(text, sizeof(text), "%ld %s %g %300d", i, "text",
		    (double)i / 7, 1);
		free(blocks[i % 64]);
		blocks[i % 64] = strdup(text + strlen(text) % 100);
		check(strtod(text, NULL) >= 0, "strtod");
	}
	for (int i = 0; i < 64; i++)
		free(blocks[i]);
}

typedef void plugin_fn(void (*)(void));

static plugin_fn *
load_plugin(const char *path, void **library)
{
	plugin_fn *enter = NULL;

#ifndef STATIC
	check((*library = dlopen(path, RTLD_NOW)) != NULL, path);
	*(void **)&enter = dlsym(*library, "plugin_enter");
#endif
	check(enter != NULL, "plugin_enter");
	return enter;
}

/*
 * The recorder reads a process's memory a little after it is mapped, so these
 * scenes say that they are ready, and go on until the standard input ends.
 */
static int
goes_on(void)
{
	static int said;

	if (!said++)
		check(write(STDOUT_FILENO, "ready\n", 6) == 6, "write");
	return poll(&(struct pollfd) { .events = POLLIN }, 1, 0) == 0;
}

/* With a second argument, it closes the descriptor once the plugin is loaded.
 */
FRAME static void
from_memfd(void)
{
	const int fd = memfd_create("plugin", 0);
	char path[64];
	plugin_fn *enter;
	void *library;

	check(sendfile(fd, open(arguments[0], O_RDONLY), NULL, 1 << 30) > 0,
	    arguments[0]);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	enter = load_plugin(path, &library);
	if (arguments[1] != NULL)
		close(fd);
	do
		enter(burn);
	while (goes_on());
}

/* Replaces the mapping that holds some code with an anonymous copy. */
static void
remap(void *code)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start = 0, end = 0;
	void *copy;

	do
		check(
		    fscanf(maps, "%lx-%lx%*[^\n]", &start, &end) == 2, "maps");
	while ((unsigned long)code - start >= end - start);
	copy = mmap(NULL, end - start, PROT_READ | PROT_WRITE | PROT_EXEC,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(copy, (void *)start, end - start);
	check(mremap(copy, end - start, end - start,
		  MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED &&
		mprotect((void *)start, end - start, PROT_READ | PROT_EXEC) ==
		    0,
	    "mremap");
}

FRAME static void
remapped(void)
{
	void *library;
	plugin_fn *const enter = load_plugin(arguments[0], &library);

	remap(remapped);
	remap(enter);
	do
		enter(burn);
	while (goes_on());
}

FRAME static void
unused_buffer(void)
{
	char room[40000];

	__asm__ volatile("" : : "r"(room) : "memory");
	do
		burn();
	while (goes_on());
}

/* Its frame lies below any page that starting the program has touched. */
FRAME static void
untouched(void)
{
	unused_buffer();
	STAY();
}

/* Generated code takes the very place of a plugin's function. */
FRAME static void
in_a_plugin_s_place(void)
{
	void *library;
	plugin_fn *const enter = load_plugin(arguments[0], &library);
	void *const page = (void *)((uintptr_t)enter & ~(uintptr_t)4095);

#ifndef STATIC
	dlclose(library);
#endif
	check(mmap(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page,
	    "mmap");
	memcpy(enter, code, sizeof(code));
	__builtin___clear_cache(page, (char *)page + 4096);
	do
		enter(burn);
	while (goes_on());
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
	SCENE(children), SCENE(generated), SCENE(vanish), SCENE(gap),
	SCENE(wrong_table), SCENE(untouched), SCENE(coroutine),
	SCENE(bare_coroutine), SCENE(deep_thread), SCENE(library),
	SCENE(from_memfd), SCENE(remapped), SCENE(in_a_plugin_s_place)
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
