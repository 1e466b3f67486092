#include "common/repeat/commands.h"

#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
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
take_line(struct repeated_command *c, const char *line, bool shell)
{
	static char sh[] = "/bin/sh", dash_c[] = "-c";
	size_t count = 0;
	char *rest;

	if (line[strspn(line, BLANKS)] == '\0')
		return failure_set(FAILURE_USAGE, "a command for %s is empty",
		    front_end->compare);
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
take_words(struct repeated_command *c, char *const *words)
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
command_list_make(struct command_list *commands,
    const struct run_request *request, const char *saved_line)
{
	const bool compare = request->repeat.compare;
	const size_t first = saved_line != NULL;
	const size_t count = first +
	    (compare ? count_words(request->target.command + 1) + 1 : 1);

	commands->items = calloc(count, sizeof(*commands->items));
	commands->order = calloc(count, sizeof(*commands->order));
	if (commands->items == NULL || commands->order == NULL)
		return failure_no_memory();
	commands->count = count;
	commands->first = first;
	commands->random = hash_mix(monotonic_ns(), (uint64_t)getpid());
	if (!compare)
		return take_words(&commands->items[0], request->target.command);
	if (first > 0 && (commands->items[0].line = strdup(saved_line)) == NULL)
		return failure_no_memory();
	for (size_t i = first; i < count; i++)
		commands->shell |=
		    needs_shell(request->target.command[i - first]);
	for (size_t i = first; i < count; i++) {
		commands->order[i] = i;
		if (take_line(&commands->items[i],
			request->target.command[i - first],
			commands->shell) < 0)
			return -1;
	}
	return 0;
}

bool
command_list_looks_unquoted(const struct command_list *commands)
{
	for (size_t i = commands->first; i < commands->count; i++)
		if (strpbrk(commands->items[i].line, BLANKS) != NULL)
			return false;
	return commands->count - commands->first > 2;
}

void
command_list_shuffle(struct command_list *commands)
{
	size_t *const order = commands->order + commands->first;

	for (size_t i = commands->count - commands->first; i > 1; i--) {
		const size_t last = order[i - 1];
		size_t chosen;

		commands->random = hash_mix(commands->random, i);
		chosen = commands->random % i;
		order[i - 1] = order[chosen];
		order[chosen] = last;
	}
}

void
command_list_free(struct command_list *commands)
{
	for (size_t i = 0; i < commands->count; i++) {
		free(commands->items[i].line);
		free(commands->items[i].argv);
		free(commands->items[i].words);
	}
	free(commands->items);
	free(commands->order);
	*commands = (struct command_list) { 0 };
}
