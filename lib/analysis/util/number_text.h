/* Numbers for people. They read the same in every locale. */
#ifndef ANALYSIS_UTIL_NUMBER_TEXT_H
#define ANALYSIS_UTIL_NUMBER_TEXT_H

#include <stdint.h>

struct number_text {
	char text[64];
};

/* 1,234,567 */
struct number_text number_count(uint64_t count);
/* -1,234.50 */
struct number_text number_real(double value, int decimals);
/* 12.3 k */
struct number_text number_short(double value);
/*
 * An amount of an event's unit, with the unit: nanoseconds become "12.345 ms".
 * A plain count gets `decimals' places.
 */
struct number_text number_amount(double value, const char *unit, int decimals);
/* part / whole as a percentage, with one or two decimals and no sign. */
struct number_text number_percent(uint64_t part, uint64_t whole, int decimals);
/* "1.234 s" or "12.345 ms". */
struct number_text number_time(uint64_t ns);

#endif
