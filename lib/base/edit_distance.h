/* How far a typed name is from a known one. No locale is consulted. */
#ifndef BASE_EDIT_DISTANCE_H
#define BASE_EDIT_DISTANCE_H

#include <stddef.h>

#include "base/macros.h"

enum { EDIT_LENGTH_MAX = 128 };

static inline char
name_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Case does not matter, and blank, `.', `_' and `-' are one character. */
static inline char
name_fold(char c)
{
	if (c == ' ' || c == '.' || c == '_')
		return '-';
	return name_lower(c);
}

/* The most edits that a typo of that length is taken to have. */
static inline size_t
edits_allowed(size_t length)
{
	return 1 + length / 4;
}

/*
 * Insertions, deletions, replacements and swaps that turn a into b, or
 * EDIT_LENGTH_MAX as soon as they are known to be too many.
 */
static inline size_t
edit_distance(const char *a, size_t m, const char *b, size_t n)
{
	const size_t allowed = edits_allowed(m);
	size_t rows[3][EDIT_LENGTH_MAX];

	if (n >= EDIT_LENGTH_MAX || m > n + allowed || n > m + allowed)
		return EDIT_LENGTH_MAX;
	for (size_t j = 0; j <= n; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= m; i++) {
		const size_t *up = rows[(i - 1) % 3],
			     *older = rows[(i + 1) % 3];
		const char c = name_fold(a[i - 1]);
		size_t *row = rows[i % 3], least = i;

		row[0] = i;
		for (size_t j = 1; j <= n; j++) {
			row[j] = min_u64(min_u64(up[j], row[j - 1]) + 1,
			    up[j - 1] + (c != name_fold(b[j - 1])));
			if (i > 1 && j > 1 && c == name_fold(b[j - 2]) &&
			    name_fold(a[i - 2]) == name_fold(b[j - 1]))
				row[j] = min_u64(row[j], older[j - 2] + 1);
			least = min_u64(least, row[j]);
		}
		if (least > allowed)
			return EDIT_LENGTH_MAX;
	}
	return rows[m % 3][n];
}

#endif
