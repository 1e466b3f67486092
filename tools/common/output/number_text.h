/* Numbers for people. They read the same in every locale. */
#ifndef TOOLS_OUTPUT_NUMBER_TEXT_H
#define TOOLS_OUTPUT_NUMBER_TEXT_H

#include <stdint.h>

struct figure {
	char text[64];
};

/* 1,234,567 */
struct figure figure_count(uint64_t count);
/* -1,234.50 */
struct figure figure_real(double value, int decimals);
/* 12.3 k */
struct figure figure_short(double value);
/*
 * An amount of an event's unit, with the unit: nanoseconds become "12.345 ms".
 * A plain count gets `decimals' places.
 */
struct figure figure_amount(double value, const char *unit, int decimals);

#endif
