#include "common/request/event_groups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/util/failure.h"

#define BLANKS " \t\r\n"
#define WORD                                                   \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" \
	"0123456789_.-"

struct span {
	const char *start, *end;
};

struct parser {
	const char *text, *at;
	group_event_fn *each; /* NULL while checking */
	void *arg;
};

static int
malformed(const struct parser *p, const char *why)
{
	return failure_set(FAILURE_USAGE,
	    "Bad group spec \"%.200s\": %s; write a group as '{first,second}'",
	    p->text, why);
}

static const char *
skip(const char *at, const char *set)
{
	return at + strspn(at, set);
}

/* The comma or brace that ends a piece, past pmu/terms/ and C++ signatures. */
static const char *
piece_end(const char *at)
{
	const char *word_end = skip(at, WORD);
	size_t depth = 0;

	if (word_end > at && *word_end == '/') {
		const char *close = word_end + 1 + strcspn(word_end + 1, "/{}");

		if (*close == '/')
			at = close;
	}
	for (; *at != '\0' && *at != '{' && *at != '}'; at++) {
		if (*at == '(' || *at == '<')
			depth++;
		else if ((*at == ')' || *at == '>') && depth > 0)
			depth--;
		else if (*at == ',' && depth == 0)
			break;
	}
	return at;
}

static bool
is_qualifier(const char *at)
{
	static const char *const words[] = { "usr", "user", "os", "kernel",
		"inv", "invert", "edge", "any", "anythread", "l3miss",
		"randomize", "opcount" };
	const size_t length = strspn(at, WORD);
	const char next = *skip(at + length, BLANKS);

	if (length > 0 && next == '=')
		return true;
	if (next != '\0' && next != ',' && next != '}')
		return false;
	for (size_t i = 0; i < nitems(words); i++)
		if (strlen(words[i]) == length &&
		    strncasecmp(at, words[i], length) == 0)
			return true;
	return false;
}

static struct span
trimmed_piece(const char *start)
{
	const char *end = piece_end(start);

	while (end > start && strchr(BLANKS, end[-1]) != NULL)
		end--;
	return (struct span) { start, end };
}

/* Takes an event with its qualifiers, and stops at what follows them. */
static int
take_event(struct parser *p, struct span *event)
{
	if (is_qualifier(p->at))
		return malformed(p, "a qualifier has no event before it");
	event->start = p->at;
	do {
		event->end = piece_end(p->at);
		p->at = skip(event->end, "," BLANKS);
	} while (*event->end == ',' && is_qualifier(p->at));
	if (*event->end == '{')
		return malformed(p, "a comma is missing before '{'");
	return 0;
}

static int
deliver(const struct parser *p, struct span event, struct span modifier,
    enum group_role role)
{
	const size_t modifier_size = (size_t)(modifier.end - modifier.start);
	char *spec, *out;
	int rc;

	if (p->each == NULL)
		return 0;
	spec = out =
	    malloc((size_t)(event.end - event.start) + modifier_size + 1);
	if (spec == NULL)
		return failure_no_memory();
	for (const char *at = event.start; at < event.end;
	     at = skip(piece_end(at), "," BLANKS)) {
		const struct span piece = trimmed_piece(at);

		if (at != event.start)
			*out++ = ',';
		out = mempcpy(out, at, (size_t)(piece.end - at));
		if (at == event.start)
			out = mempcpy(out, modifier.start, modifier_size);
	}
	*out = '\0';
	rc = p->each(p->arg, spec, role);
	free(spec);
	return rc;
}

/* Takes the closing brace, and a modifier such as ":u" after it. */
static int
take_close(struct parser *p, struct span *modifier)
{
	const char *at = p->at + 1;

	*modifier = (struct span) { at, at };
	if (at[0] == ':' && strspn(at + 1, WORD) > 0)
		modifier->end = skip(at + 1, WORD);
	p->at = skip(modifier->end, BLANKS);
	if (*p->at != '\0' && *p->at != ',')
		return malformed(p, "text follows the closing '}'");
	return 0;
}

static int
take_group(struct parser *p)
{
	struct span members[GROUP_MEMBERS_MAX], modifier;
	size_t count = 0;

	for (p->at = skip(p->at + 1, "," BLANKS); *p->at != '}'; count++) {
		if (*p->at == '\0')
			return malformed(p, "the closing '}' is missing");
		if (*piece_end(p->at) == '{')
			return malformed(p, "groups cannot be nested");
		if (count == GROUP_MEMBERS_MAX)
			return malformed(p, "a group holds at most 32 events");
		if (take_event(p, &members[count]) < 0)
			return -1;
	}
	if (count == 0)
		return malformed(p, "the group is empty");
	if (take_close(p, &modifier) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		const enum group_role first =
		    count > 1 ? GROUP_LEADER : GROUP_ALONE;

		if (deliver(p, members[i], modifier,
			i == 0 ? first : GROUP_MEMBER) < 0)
			return -1;
	}
	return 0;
}

static int
take_list(struct parser *p)
{
	const struct span none = { p->text, p->text };
	struct span event = none;

	p->at = skip(p->text, "," BLANKS);
	if (*p->at == '\0')
		return failure_set(FAILURE_USAGE,
		    "the event name is empty; pmcstat -L lists the events");
	for (; *p->at != '\0'; p->at = skip(p->at, "," BLANKS)) {
		if (*p->at == '}')
			return malformed(p, "the opening '{' is missing");
		if (*p->at == '{') {
			if (take_group(p) < 0)
				return -1;
		} else if (take_event(p, &event) < 0 ||
		    deliver(p, event, none, GROUP_ALONE) < 0) {
			return -1;
		}
	}
	return 0;
}

int
group_parse(const char *text, group_event_fn *each, void *arg)
{
	struct parser p = { .text = text, .arg = arg };

	if (strnlen(text, GROUP_TEXT_MAX + 1) > GROUP_TEXT_MAX)
		return malformed(&p, "it is longer than 65536 bytes");
	if (take_list(&p) < 0)
		return -1;
	p.each = each;
	return take_list(&p);
}
