/* Inlined into touches.c, so that its faults are at a line of another file. */
static inline __attribute__((always_inline)) void
touch_inlined(volatile char *page)
{
	*page = 3; /* inlined */
}
