/* Built twice, with another NAME and frame size at the same addresses. */
__attribute__((noinline)) static void
NAME(void (*call)(void))
{
	char room[ROOM];

	__asm__ volatile("" : : "r"(room) : "memory");
	call();
	__asm__ volatile("" ::: "memory");
}

void
plugin_enter(void (*call)(void))
{
	NAME(call);
	__asm__ volatile("" ::: "memory");
}
