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
enum { RANGES_MAX = 32768 };

/* Global, as a signal handler has no argument of ours. */
static struct {
	atomic_uintptr_t start, end;
} ranges[RANGES_MAX];
static struct sigaction former;
static uintptr_t page_size;

static bool
is_protected(uintptr_t address)
{
	for (size_t i = 0; i < RANGES_MAX; i++)
		if (address >= ranges[i].start && address < ranges[i].end)
			return true;
	return false;
}

static void
on_bus_error(int number, siginfo_t *info, void *context)
{
	const int saved = errno;
	const uintptr_t address = (uintptr_t)info->si_addr;

	(void)context;
	if (info->si_code != BUS_ADRERR || !is_protected(address) ||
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
sigbus_protect(const void *start, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)pthread_once(&once, install);
	for (int i = 0; i < RANGES_MAX; i++) {
		uintptr_t vacant = 0;

		if (ranges[i].start == 0 &&
		    atomic_compare_exchange_strong(
			&ranges[i].start, &vacant, (uintptr_t)start)) {
			ranges[i].end = (uintptr_t)start + size;
			return i;
		}
	}
	return -1;
}

void
sigbus_unprotect(int slot)
{
	if (slot < 0)
		return;
	ranges[slot].end = 0;
	ranges[slot].start = 0;
}
