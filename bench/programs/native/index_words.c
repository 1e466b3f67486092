/*
 * usage: index_words ROUNDS FILE
 * Finds a file's words with regexec(3), sorts them and formats their shares.
 * Most of its time is in the C library, whichever that is.
 */
#define _GNU_SOURCE 1
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS_MAX = 1 << 16 };

static char *words[WORDS_MAX];

static int
by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

__attribute__((noinline)) static size_t
read_words(FILE *file, const regex_t *word)
{
	char line[1024];
	size_t count = 0;
	regmatch_t match;

	rewind(file);
	while (fgets(line, sizeof(line), file) != NULL)
		for (const char *at = line;
		     count < WORDS_MAX && regexec(word, at, 1, &match, 0) == 0;
		     at += match.rm_eo)
			words[count++] = strndup(at + match.rm_so,
			    (size_t)(match.rm_eo - match.rm_so));
	return count;
}

__attribute__((noinline)) static double
format_shares(size_t count)
{
	char text[256];
	double sum = 0;

	for (size_t i = 0; i < count; i++) {
		(void)snprintf(text, sizeof(text), "%.6f %s",
		    (double)i / (double)count, words[i]);
		sum += strtod(text, NULL);
		free(words[i]);
	}
	return sum;
}

int
main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
	double sum = 0;
	regex_t word;

	if (file == NULL || regcomp(&word, "[A-Za-z_]+", REG_EXTENDED) != 0)
		return 64;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		const size_t count = read_words(file, &word);

		qsort(words, count, sizeof(*words), by_text);
		sum += format_shares(count);
	}
	regfree(&word);
	return fclose(file) != 0 || printf("%g\n", sum) < 0;
}
