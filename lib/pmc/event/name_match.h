/* Names and numbers as people type them. No locale is consulted. */
#ifndef PMCI_EVENT_NAME_MATCH_H
#define PMCI_EVENT_NAME_MATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/edit_distance.h"

/* What follows the first `length' bytes of prefix in name, or NULL. */
static inline const char *
name_after_n(const char *name, const char *prefix, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] == '\0' ||
		    name_fold(name[i]) != name_fold(prefix[i]))
			return NULL;
	return name + length;
}

static inline const char *
name_after(const char *name, const char *prefix)
{
	return name_after_n(name, prefix, strlen(prefix));
}

static inline bool
name_is_n(const char *name, const char *other, size_t length)
{
	const char *rest = name_after_n(name, other, length);

	return rest != NULL && *rest == '\0';
}

static inline bool
name_is(const char *name, const char *other)
{
	return name_is_n(name, other, strlen(other));
}

/* Whether name is in a list with `|' between its names. */
static inline bool
name_among(const char *name, const char *list)
{
	while (*list != '\0') {
		const size_t length = strcspn(list, "|");

		if (name_is_n(name, list, length))
			return true;
		list += length + (list[length] == '|');
	}
	return false;
}

/* Cuts the blanks off both ends, in place. */
char *pmci_trim(char *text);
/* A number in a base, or with 0 in C's syntax. Returns its end, or NULL. */
const char *pmci_number(const char *text, int base, uint64_t *number);

/*
 * A number for a name that no table numbers, the same for the life of the
 * process: a SOFT code for a software event. pmci_code_name() is the reverse.
 */
uint32_t pmci_code_intern(const char *name, bool software);
const char *pmci_code_name(uint32_t code);

#endif
