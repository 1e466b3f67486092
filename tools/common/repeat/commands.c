#include "common/repeat/commands.h"

#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/clock.h"
#include "base/table.h"
#include "common/target/program.h"

#define BLANKS " \t"

static size_t
count_words(char *const *words)
{
	size_t count = 0;

	while (words[count] != NULL)
		count++;
	return count;
}

/* A first word that is no program may be a built-in command, or a setting. */
static bool
needs_shell(const char *line)
{
	const char *first = line + strspn(line, BLANKS);
	char name[PATH_MAX], path[PATH_MAX];

	(void)snprintf(
	    name, sizeof(name), "%.*s", (int)strcspn(first, BLANKS), first);
	return strpbrk(line, "|&;<>()$`\\\"'*?[#~!\n") != NULL ||
	    strchr(name, '=') != NULL ||
	    (strchr(name, '/') == NULL && !program_find(name, path));
}

static int
take_line(struct contender *c, const char *line, bool shell)
{
	static char sh[] = "/bin/sh", dash_c[] = "-c";
	size_t count = 0;
	char *rest;

	if (line[strspn(line, BLANKS)] == '\0')
		return failure_set(
		    FAILURE_USAGE, "a command for --compare is empty");
	c->line = strdup(line);
	c->words = strdup(line);
	c->argv = calloc(strlen(line) / 2 + 4, sizeof(*c->argv));
	if (c->line == NULL || c->words == NULL || c->argv == NULL)
		return failure_no_memory();
	if (shell) {
		c->argv[0] = sh;
		c->argv[1] = dash_c;
		c->argv[2] = c->words;
		return 0;
	}
	for (char *word = strtok_r(c->words, BLANKS, &rest); word != NULL;
	     word = strtok_r(NULL, BLANKS, &rest))
		c->argv[count++] = word;
	return 0;
}

static int
take_words(struct contender *c, char *const *words)
{
	const size_t count = count_words(words);
	size_t size = 1;
	char *end;

	for (size_t i = 0; i < count; i++)
		size += strlen(words[i]) + 1;
	c->line = end = calloc(size, 1);
	c->argv = calloc(count + 1, sizeof(*c->argv));
	if (c->line == NULL || c->argv == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < count; i++) {
		c->argv[i] = words[i];
		end = stpcpy(stpcpy(end, i > 0 ? " " : ""), words[i]);
	}
	return 0;
}

int
lineup_make(struct lineup *lineup, const struct options *options)
{
	const bool compare = options->action == ACTION_COMPARE;
	const size_t count =
	    compare ? count_words(options->command + 1) + 1 : 1;
	bool shell = false;

	lineup->items = calloc(count, sizeof(*lineup->items));
	lineup->order = calloc(count, sizeof(*lineup->order));
	if (lineup->items == NULL || lineup->order == NULL)
		return failure_no_memory();
	lineup->count = count;
	lineup->random = hash_mix(monotonic_ns(), (uint64_t)getpid());
	if (!compare)
		return take_words(&lineup->items[0], options->command);
	for (size_t i = 0; i < count; i++)
		shell |= needs_shell(options->command[i]);
	for (size_t i = 0; i < count; i++) {
		lineup->order[i] = i;
		if (take_line(&lineup->items[i], options->command[i], shell) <
		    0)
			return -1;
	}
	return 0;
}

bool
lineup_looks_unquoted(const struct lineup *lineup)
{
	for (size_t i = 0; i < lineup->count; i++)
		if (strpbrk(lineup->items[i].line, BLANKS) != NULL)
			return false;
	return lineup->count > 2;
}

void
lineup_shuffle(struct lineup *lineup)
{
	for (size_t i = lineup->count; i > 1; i--) {
		const size_t last = lineup->order[i - 1];
		size_t chosen;

		lineup->random = hash_mix(lineup->random, i);
		chosen = lineup->random % i;
		lineup->order[i - 1] = lineup->order[chosen];
		lineup->order[chosen] = last;
	}
}

void
lineup_free(struct lineup *lineup)
{
	for (size_t i = 0; i < lineup->count; i++) {
		free(lineup->items[i].line);
		free(lineup->items[i].argv);
		free(lineup->items[i].words);
	}
	free(lineup->items);
	free(lineup->order);
	*lineup = (struct lineup) { 0 };
}
