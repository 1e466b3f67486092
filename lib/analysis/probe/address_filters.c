/* A tracer's address filters, from function names to the kernel's form. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/probe/probe.h"
#include "analysis/probe/program.h"
#include "analysis/util/failure.h"

#define BLANKS " \t\n"

/* "ACTION START [/ END] [@ FILE]" */
struct filter_range {
	const char *action, *start, *end, *file;
};

/* The length of the action that text starts with, or 0. */
static size_t
action_length(const char *text)
{
	static const char *const actions[] = { "filter", "start", "stop",
		"tracestop" };
	const size_t length = strcspn(text, BLANKS);
	const char next = text[length + strspn(text + length, BLANKS)];

	/* A tracepoint may have such a field: "start > 4096". */
	if (next != '\0' && strchr("=!<>&~", next) != NULL)
		return 0;
	for (size_t i = 0; i < nitems(actions); i++)
		if (strlen(actions[i]) == length &&
		    strncmp(text, actions[i], length) == 0)
			return length;
	return 0;
}

static char *
trim(char *text)
{
	size_t length;

	if (text == NULL)
		return NULL;
	text += strspn(text, BLANKS);
	for (length = strlen(text);
	     length > 0 && strchr(BLANKS, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

static int
parse(struct filter_range *range, char *text)
{
	const size_t length = action_length(text);
	char *rest = text + length + (text[length] != '\0'), *place;

	if (length == 0 || *rest == '\0' || *rest == '@' || *rest == '/') {
		(void)failure_set(FAILURE_USAGE,
		    "bad address filter \"%.200s\"; write filter, start or stop, "
		    "then FUNCTION [@ FILE]",
		    text);
		return -1;
	}
	text[length] = '\0';
	place = strsep(&rest, "@");
	range->action = strcmp(text, "tracestop") == 0 ? "stop" : text;
	range->start = trim(strsep(&place, "/"));
	range->end = trim(place);
	range->file = trim(rest);
	return 0;
}

static bool
is_number(const char *text, uint64_t *number)
{
	char *end;

	*number = strtoull(text, &end, 0);
	return text[0] >= '0' && text[0] <= '9' && *end == '\0';
}

static int
find_one(
    const struct program *program, const char *name, struct probe_point *point)
{
	struct probe_points points;

	if (program == NULL)
		return failure_set(FAILURE_USAGE,
		    "the filter on \"%.200s\" names no file; add @ FILE", name);
	if (probe_find_function(&points, program, name) < 0)
		return -1;
	if (points.count > 1)
		return failure_set(FAILURE_USAGE,
		    "%zu functions in %s are called \"%.200s\"; give a mangled "
		    "name, or OFFSET/SIZE",
		    points.count, program->path, name);
	*point = points.items[0];
	return 0;
}

static int
put_bounds(
    FILE *out, const struct filter_range *range, const struct program *program)
{
	struct probe_point first = { 0 }, last = { 0 };

	if (!is_number(range->start, &first.offset) &&
	    find_one(program, range->start, &first) < 0)
		return -1;
	if (range->end != NULL && !is_number(range->end, &first.size)) {
		if (find_one(program, range->end, &last) < 0)
			return -1;
		if (last.offset < first.offset)
			return failure_set(FAILURE_USAGE,
			    "\"%.200s\" comes before \"%.200s\"; swap them",
			    range->end, range->start);
		first.size = last.offset + last.size - first.offset;
	}
	if (first.size == 0 && strcmp(range->action, "filter") == 0)
		return failure_set(FAILURE_USAGE,
		    "the filter on \"%.200s\" has no size; add /SIZE",
		    range->start);
	(void)fprintf(out, "%s 0x%" PRIx64, range->action, first.offset);
	/* Intel PT takes no single address, so a function is always a range. */
	if (first.size != 0)
		(void)fprintf(out, "/0x%" PRIx64, first.size);
	return 0;
}

static int
put_range(FILE *out, char *text, const char *command)
{
	struct program program;
	struct filter_range range;
	uint64_t address;
	int result;

	if (parse(&range, text) < 0)
		return -1;
	/* With no file, an address in the upper half is the kernel's. */
	if (range.file == NULL &&
	    !(is_number(range.start, &address) && address > INT64_MAX))
		range.file = command;
	if (range.file == NULL)
		return put_bounds(out, &range, NULL);
	if (program_open(&program, range.file) < 0)
		return -1;
	if (strpbrk(program.path, " ,\n") != NULL)
		result = failure_set(FAILURE_USAGE,
		    "the kernel cannot filter on %s; rename it to have no "
		    "blank or comma",
		    program.path);
	else if ((result = put_bounds(out, &range, &program)) == 0)
		(void)fprintf(out, "@%s", program.path);
	program_close(&program);
	return result;
}

char *
probe_rewrite_filter(const char *filter, const char *program)
{
	char *copy = strdup(filter), *text = NULL;
	FILE *out = NULL;
	size_t size;
	int result = 0;

	if (copy != NULL && action_length(copy + strspn(copy, BLANKS)) == 0)
		return copy;
	if (copy == NULL || (out = open_memstream(&text, &size)) == NULL) {
		free(copy);
		(void)failure_no_memory();
		return NULL;
	}
	for (char *rest = copy; result == 0 && rest != NULL;) {
		result = put_range(out, trim(strsep(&rest, ",")), program);
		if (rest != NULL)
			(void)fputc(',', out);
	}
	free(copy);
	if ((ferror(out) | fclose(out)) != 0 || text == NULL)
		result = failure_no_memory();
	if (result == 0)
		return text;
	free(text);
	return NULL;
}
