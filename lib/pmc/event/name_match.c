#include "pmc/event/name_match.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/pmc.h>

char *
pmci_trim(char *text)
{
	size_t length;

	text += strspn(text, " \t");
	length = strlen(text);
	while (length > 0 && strchr(" \t\r\n", text[length - 1]) != NULL)
		text[--length] = '\0';
	return text;
}

const char *
pmci_number(const char *text, int base, uint64_t *number)
{
	char *end;

	if (strspn(text, "0123456789abcdefABCDEF") == 0)
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, base);
	return end == text || errno != 0 ? NULL : end;
}

/* Names past the last slot share one code, which has no name. */
enum {
	SLOTS = 1024,
	SOFT_BASE = PMC_EV_SOFT_FIRST + 0x100,
	HARD_BASE = PMC_EV_SOFT_LAST + 1
};

/* Slots are set once and without a lock, so fork() is safe at any moment. */
static _Atomic(char *) interned[SLOTS];

uint32_t
pmci_code_intern(const char *name, bool software)
{
	const uint32_t base = software ? SOFT_BASE : HARD_BASE;
	char *copy = NULL;
	uint32_t slot;

	for (slot = 0; slot < SLOTS; slot++) {
		char *held = atomic_load(&interned[slot]);

		if (held == NULL && copy == NULL &&
		    (copy = strdup(name)) == NULL)
			return base + SLOTS;
		if (held == NULL &&
		    atomic_compare_exchange_strong(
			&interned[slot], &held, copy))
			return base + slot;
		if (strcmp(held, name) == 0)
			break;
	}
	free(copy);
	return base + slot;
}

const char *
pmci_code_name(uint32_t code)
{
	const uint32_t slot =
	    code - (code >= HARD_BASE ? HARD_BASE : SOFT_BASE);

	return slot < SLOTS ? atomic_load(&interned[slot]) : NULL;
}
