#include "analysis/elf/sigbus.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Half of the kernel's default limit on a process's mappings. */
enum { GUARDS_MAX = 32768 };

/* Global, as a signal handler has no argument of ours. */
static struct {
	atomic_uintptr_t start, end;
} guards[GUARDS_MAX];
static struct sigaction former;
static uintptr_t page_size;

static bool
is_guarded(uintptr_t address)
{
	for (size_t i = 0; i < GUARDS_MAX; i++)
		if (address >= guards[i].start && address < guards[i].end)
			return true;
	return false;
}

static void
on_bus_error(int number, siginfo_t *info, void *context)
{
	const int saved = errno;
	const uintptr_t address = (uintptr_t)info->si_addr;

	(void)context;
	if (info->si_code != BUS_ADRERR || !is_guarded(address) ||
	    mmap((char *)info->si_addr - address % page_size, page_size,
		PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		0) == MAP_FAILED) {
		(void)sigaction(number, &former, NULL);
		(void)raise(number);
	}
	errno = saved;
}

static void
install(void)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error,
		.sa_flags = SA_SIGINFO };

	page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	(void)sigaction(SIGBUS, &action, &former);
}

int
guard_mapping(const void *start, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)pthread_once(&once, install);
	for (int i = 0; i < GUARDS_MAX; i++) {
		uintptr_t vacant = 0;

		if (guards[i].start == 0 &&
		    atomic_compare_exchange_strong(
			&guards[i].start, &vacant, (uintptr_t)start)) {
			guards[i].end = (uintptr_t)start + size;
			return i;
		}
	}
	return -1;
}

void
guard_release(int ticket)
{
	if (ticket < 0)
		return;
	guards[ticket].end = 0;
	guards[ticket].start = 0;
}
