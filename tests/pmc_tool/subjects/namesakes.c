/*
 * namesakes ROUNDS OWN LIBRARY
 *
 * Each round does OWN units of work in the program's static work(), LIBRARY
 * units in the library's, and one unit shared evenly among 100 small functions.
 * With -DLIBRARY, this is the library.
 */
#include <stdint.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#define BURN(turns, salt)                              \
	do {                                           \
		volatile uint64_t state = (turns);     \
		uint64_t x = state + (salt);           \
		for (uint64_t i = (turns); i > 0; i--) \
			x = x * x + i;                 \
		state = x;                             \
	} while (0)

void library_run(uint64_t turns);

KEPT static void
work(uint64_t turns)
{
	BURN(turns, 0);
}

#ifdef LIBRARY
void
library_run(uint64_t turns)
{
	work(turns);
}
#else
/* clang-format off */
#define TEN(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) \
	DO(n##5) DO(n##6) DO(n##7) DO(n##8) DO(n##9)
#define HUNDRED(DO) TEN(DO, 10) TEN(DO, 11) TEN(DO, 12) TEN(DO, 13) TEN(DO, 14) \
	TEN(DO, 15) TEN(DO, 16) TEN(DO, 17) TEN(DO, 18) TEN(DO, 19)
#define DEFINE(n) KEPT static void small_##n(uint64_t turns) { BURN(turns, n); }
#define CALL(n) small_##n(unit / 100);

HUNDRED(DEFINE)
/* clang-format on */

int
main(int argc, char **argv)
{
	unsigned seed = 1;

	if (argc != 4)
		return 2;
	/* Rounds vary in length, so that no sampling period keeps in step. */
	for (long left = atol(argv[1]); left > 0; left--) {
		const uint64_t unit = 100000 + rand_r(&seed) % 2000 * 100;

		work(unit * strtoul(argv[2], NULL, 10));
		library_run(unit * strtoul(argv[3], NULL, 10));
		HUNDRED(CALL)
	}
	return 0;
}
#endif
