#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/probe/probe.h"
#include "analysis/probe/program.h"
#include "analysis/util/failure.h"

enum kind { ENTRY, RETURN, USDT, NO_PROBE };

static const char *const prefixes[] = { "uprobe:", "uretprobe:", "usdt:" };

/* The parts of a specifier, within a copy of it. */
struct probe_specifier {
	enum kind kind;
	char *path, *provider, *name;
	const char *qualifiers;
};

static enum kind
kind_of(const char *spec)
{
	enum kind kind = ENTRY;

	while (kind < NO_PROBE &&
	    strncasecmp(spec, prefixes[kind], strlen(prefixes[kind])) != 0)
		kind++;
	return kind;
}

bool
probe_is_specifier(const char *spec)
{
	return kind_of(spec + strspn(spec, " \t")) != NO_PROBE;
}

/* Cuts at the last colon that is not half of "::"; returns what follows. */
static char *
cut_field(char *text)
{
	for (size_t i = strlen(text); i-- > 1;) {
		if (text[i] == ':' && text[i - 1] != ':' &&
		    text[i + 1] != ':') {
			text[i] = '\0';
			return text + i + 1;
		}
	}
	return NULL;
}

/* Commas within a C++ name's brackets are its own. */
static const char *
cut_qualifiers(char *name)
{
	int depth = 0;

	for (; *name != '\0'; name++) {
		depth += (*name == '(' || *name == '<') -
		    (*name == ')' || *name == '>');
		if (*name == ',' && depth <= 0) {
			*name = '\0';
			return name + 1;
		}
	}
	return "";
}

static bool
split(struct probe_specifier *r)
{
	if ((r->name = cut_field(r->path)) == NULL)
		return false;
	r->qualifiers = cut_qualifiers(r->name);
	/* ":u" asks for what every probe does. */
	if (strcmp(r->name, "u") == 0) {
		char *before = cut_field(r->path);

		r->name = before != NULL ? before : r->name;
	}
	if (r->kind == USDT && (r->provider = cut_field(r->path)) == NULL)
		return false;
	return r->name[0] != '\0';
}

/* Cuts "+OFFSET" off a name; the plus of "operator+" stays. */
static uint64_t
cut_offset(char *name)
{
	char *plus = strrchr(name, '+'), *end;
	uint64_t offset;

	if (plus == NULL || plus[1] < '0' || plus[1] > '9')
		return 0;
	offset = strtoull(plus + 1, &end, 0);
	if (*end != '\0')
		return 0;
	*plus = '\0';
	return offset;
}

/*
 * As a file is loaded, the kernel raises a semaphore in the first writable
 * mapping of its page. lld often ends the RELRO segment in that page.
 */
static int
find_usdt_points(struct probe_points *points, const struct program *program,
    const struct probe_specifier *r)
{
	if (probe_find_usdt(points, program, r->provider, r->name) < 0)
		return -1;
	if (points->items[0].semaphore != 0 &&
	    program_maps_twice(program, points->items[0].semaphore))
		warning(
		    "%.100s:%.100s may count too little or nothing: the kernel "
		    "cannot raise its semaphore in a process that starts "
		    "later; link with -z separate-loadable-segments",
		    r->provider, r->name);
	return 0;
}

static int
find_points(struct probe_points *points, const struct program *program,
    const struct probe_specifier *r)
{
	uint64_t offset;

	if (r->kind == USDT)
		return find_usdt_points(points, program, r);
	offset = cut_offset(r->name);
	if (offset != 0 && r->kind == RETURN)
		return failure_set(FAILURE_USAGE,
		    "a uretprobe takes a function with no offset; leave it out");
	if (probe_find_function(points, program, r->name) < 0)
		return -1;
	if (offset == 0 && points->count > 1)
		warning(
		    "%zu functions are called \"%.200s\"; their calls are added",
		    points->count, r->name);
	if (offset == 0)
		return 0;
	if (points->count > 1)
		return failure_set(FAILURE_USAGE,
		    "%zu functions are called \"%.200s\", so an offset is "
		    "ambiguous; give a file offset",
		    points->count, r->name);
	if (offset >= points->items[0].size)
		return failure_set(FAILURE_USAGE,
		    "the offset %#" PRIx64 " is past the end of \"%.200s\", "
		    "which has %" PRIu64 " bytes",
		    offset, r->name, points->items[0].size);
	points->items[0].offset += offset;
	return 0;
}

static int
put_points(
    FILE *out, const struct program *program, const struct probe_specifier *r)
{
	struct probe_points points;

	if (r->kind != USDT && strncasecmp(r->name, "0x", 2) == 0) {
		(void)fputs(r->name, out);
		return 0;
	}
	if (find_points(&points, program, r) < 0)
		return -1;
	for (size_t i = 0; i < points.count; i++) {
		(void)fprintf(out, "%s0x%" PRIx64, i > 0 ? "+" : "",
		    points.items[i].offset);
		if (points.items[i].semaphore != 0)
			(void)fprintf(
			    out, "(0x%" PRIx64 ")", points.items[i].semaphore);
	}
	return 0;
}

static char *
rewrite(const struct program *program, const struct probe_specifier *r)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int result;

	if (out == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	(void)fprintf(out,
	    "%s%s:", prefixes[r->kind == RETURN ? RETURN : ENTRY],
	    program->path);
	result = put_points(out, program, r);
	if (r->qualifiers[0] != '\0')
		(void)fprintf(out, ",%s", r->qualifiers);
	if ((ferror(out) | fclose(out)) != 0 || text == NULL)
		result = failure_no_memory();
	if (result == 0)
		return text;
	free(text);
	return NULL;
}

char *
probe_rewrite_specifier(const char *spec)
{
	const char *start = spec + strspn(spec, " \t");
	struct probe_specifier r = { .kind = kind_of(start) };
	char *copy = strdup(spec), *text = NULL;
	struct program program;

	if (copy == NULL)
		(void)failure_no_memory();
	if (copy == NULL || r.kind == NO_PROBE)
		return copy;
	r.path = copy + (start - spec) + strlen(prefixes[r.kind]);
	if (!split(&r)) {
		(void)failure_set(FAILURE_USAGE,
		    "bad probe \"%.200s\"; write %sPATH:%s", spec,
		    prefixes[r.kind],
		    r.kind == USDT ? "PROVIDER:NAME" : "FUNCTION");
	} else if (program_open(&program, r.path) == 0) {
		text = rewrite(&program, &r);
		program_close(&program);
	}
	free(copy);
	return text;
}
