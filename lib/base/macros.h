#ifndef BASE_MACROS_H
#define BASE_MACROS_H

#include <stdint.h>

#define nitems(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t
min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t
max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* By how much `a' exceeds `b', or 0. */
static inline uint64_t
excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* For qsort(): -1, 0 or 1. */
static inline int
compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* a * b / c through 128 bits, saturating. c is not 0. */
static inline uint64_t
mul_div_u64(uint64_t a, uint64_t b, uint64_t c)
{
	__extension__ const unsigned __int128 q = (unsigned __int128)a * b / c;

	return q > UINT64_MAX ? UINT64_MAX : (uint64_t)q;
}

#endif
