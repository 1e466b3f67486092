#include "common/options/suggestion.h"

#include <stdio.h>
#include <string.h>

#include "base/edit_distance.h"

void
suggestion_consider(struct suggestion *s, const char *word)
{
	const size_t length = strlen(s->typed);
	/* A word's start is as near as can be. */
	const size_t distance = strncmp(word, s->typed, length) == 0 ?
	    0 :
	    edit_distance(s->typed, length, word, strlen(word));
	size_t used = strlen(s->text);

	if (length == 0 || distance > edits_allowed(length) ||
	    (used > 0 && distance > s->distance))
		return;
	if (distance < s->distance)
		used = 0;
	s->distance = distance;
	(void)snprintf(s->text + used, sizeof(s->text) - used, "%s%s%s",
	    used > 0 ? " or " : "", s->prefix, word);
}

bool
words_include(const char *words, const char *word)
{
	while (*words != '\0') {
		const size_t length = strcspn(words, " ");

		if (length == strlen(word) && memcmp(words, word, length) == 0)
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}
