/* A forked child that runs below stack pages which only its parent touched. */
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void
burn(void)
{
	for (unsigned long i = 0; i < 3000000; i++)
		sink += i;
}

static __attribute__((noinline)) void
child(void)
{
	if (fork() != 0)
		return;
	burn();
	_exit(0);
}

static __attribute__((noinline)) int
large_frame(void)
{
	volatile char room[3 * 4096];

	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 0;
	child();
	return room[0];
}

int
main(void)
{
	return large_frame() != 0 || wait(NULL) < 0;
}
