#include "base/event_list.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define WORD                                                   \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" \
	"0123456789_.-"

const struct pmci_qualifier pmci_qualifiers[] = {
	{ "usr", "usr", "1" },
	{ "user", "usr", "1" },
	{ "os", "os", "1" },
	{ "kernel", "os", "1" },
	{ "cmask", "cmask", "" },
	{ "count", "cmask", "" },
	{ "inv", "inv", "1" },
	{ "invert", "inv", "1" },
	{ "edge", "edge", "1" },
	{ "umask", "umask", "" },
	{ "mask", "umask", "" },
	{ "any", "any", "1" },
	{ "anythread", "any", "1" },
	{ "rsp", "offcore_rsp", "" },
	{ "offcore_rsp", "offcore_rsp", "" },
	{ "ldlat", "ldlat", "" },
	{ "l3miss", "l3missonly", "1" },
	{ "randomize", "rand_en", "1" },
	{ "opcount", "cnt_ctl", "1" },
	{ "lbr", "lbr", "1" },
	{ "", "", "" },
};

struct list_parser {
	const char *at;
	const char *problem;
	pmci_listed_event_fn *each; /* NULL while checking */
	void *arg;
};

static int
malformed(struct list_parser *p, const char *problem)
{
	p->problem = problem;
	return -1;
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

/* No event has `=' after its first word, so that is a qualifier even if
 * unknown. */
static bool
is_qualifier(const char *at)
{
	const size_t length = strspn(at, WORD);
	const char next = *skip(at + length, BLANKS);

	if (length > 0 && next == '=')
		return true;
	if (next != '\0' && next != ',' && next != '}')
		return false;
	for (const struct pmci_qualifier *q = pmci_qualifiers; *q->name != '\0';
	     q++)
		if (*q->implied != '\0' && strlen(q->name) == length &&
		    strncasecmp(at, q->name, length) == 0)
			return true;
	return false;
}

static const char *
trim_end(const char *start, const char *end)
{
	while (end > start && strchr(BLANKS, end[-1]) != NULL)
		end--;
	return end;
}

/* Takes an event with its qualifiers, and stops at what follows them. */
static int
take_event(struct list_parser *p, struct pmci_listed_event *event)
{
	const char *const start = p->at;
	const char *const name_end = trim_end(start, piece_end(start));
	const char *end;

	if (is_qualifier(start))
		return malformed(p, "a qualifier has no event before it");
	do {
		end = piece_end(p->at);
		p->at = skip(end, "," BLANKS);
	} while (*end == ',' && is_qualifier(p->at));
	if (*end == '{')
		return malformed(p, "a comma is missing before '{'");
	*event = (struct pmci_listed_event) { .name = { start, name_end },
		.modifier = { end, end },
		.qualifiers = { name_end, trim_end(name_end, end) },
		.group_size = 1 };
	return 0;
}

static int
deliver(const struct list_parser *p, const struct pmci_listed_event *event)
{
	return p->each != NULL ? p->each(p->arg, event) : 0;
}

/* Takes the closing brace, and a modifier such as ":u" after it. */
static int
take_close(struct list_parser *p, struct pmci_span *modifier)
{
	const char *at = p->at + 1;

	*modifier = (struct pmci_span) { at, at };
	if (at[0] == ':' && strspn(at + 1, WORD) > 0)
		modifier->end = skip(at + 1, WORD);
	p->at = skip(modifier->end, BLANKS);
	if (*p->at != '\0' && *p->at != ',')
		return malformed(p, "text follows the closing '}'");
	return 0;
}

static int
take_group(struct list_parser *p)
{
	struct pmci_listed_event members[PMCI_EVENT_LIST_GROUP_MAX];
	struct pmci_span modifier;
	unsigned count = 0;

	for (p->at = skip(p->at + 1, "," BLANKS); *p->at != '}'; count++) {
		if (*p->at == '\0')
			return malformed(p, "the closing '}' is missing");
		if (*piece_end(p->at) == '{')
			return malformed(p, "groups cannot be nested");
		if (count == PMCI_EVENT_LIST_GROUP_MAX)
			return malformed(p, "a group holds at most 32 events");
		if (take_event(p, &members[count]) < 0)
			return -1;
	}
	if (count == 0)
		return malformed(p, "the group is empty");
	if (take_close(p, &modifier) < 0)
		return -1;
	for (unsigned i = 0; i < count; i++) {
		members[i].modifier = modifier;
		members[i].index = i;
		members[i].group_size = count;
		if (deliver(p, &members[i]) < 0)
			return -1;
	}
	return 0;
}

static int
take_list(struct list_parser *p)
{
	struct pmci_listed_event event;

	while (*(p->at = skip(p->at, "," BLANKS)) != '\0') {
		if (*p->at == '}')
			return malformed(p, "the opening '{' is missing");
		if (*p->at == '{') {
			if (take_group(p) < 0)
				return -1;
		} else if (take_event(p, &event) < 0 ||
		    deliver(p, &event) < 0) {
			return -1;
		}
	}
	return 0;
}

const char *
pmci_event_list_check(const char *text)
{
	struct list_parser p = { .at = text };

	(void)take_list(&p);
	return p.problem;
}

int
pmci_event_list_each(const char *text, pmci_listed_event_fn *each, void *arg)
{
	return take_list(&(struct list_parser) { text, NULL, each, arg });
}
