/* The known words that a mistyped one is nearest to. */
#ifndef TOOLS_OPTIONS_SUGGESTION_H
#define TOOLS_OPTIONS_SUGGESTION_H

#include <stdbool.h>
#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *prefix; /* to show before each word */
	size_t distance;
	char text[256]; /* "a or b"; empty if none is near */
};

void suggestion_consider(struct suggestion *suggestion, const char *word);

/* Whether the word is one of `words', which are split by blanks. */
bool words_include(const char *words, const char *word);

#endif
