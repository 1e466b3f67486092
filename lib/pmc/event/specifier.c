#include "pmc/event/specifier.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/event_list.h"
#include "pmc/event/name_match.h"

static int
bad(const char *what, const char *text, const char *remedy)
{
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s \"%.200s\"", what, text);
	return pmci_remedy("%s", remedy);
}

static bool
is_probe(const char *text)
{
	return name_after(text, "uprobe:") != NULL ||
	    name_after(text, "uretprobe:") != NULL ||
	    name_after(text, "usdt:") != NULL;
}

/* Commas between a PMU's slashes, or in a probe's path, are not separators. */
static char *
end_of_name(char *text)
{
	char *at = text + strcspn(text, ",/:");

	if (is_probe(text))
		at = strrchr(text, ':');
	else if (*at == '/' && strchr(at + 1, '/') != NULL)
		at = strchr(at + 1, '/');
	return at + strcspn(at, ",");
}

static bool
is_modifiers(const char *text)
{
	return text[0] != '\0' && text[strspn(text, "ukhpUKPGHIDSe")] == '\0';
}

static int
apply_modifiers(struct pmci_spec *spec, const char *letters)
{
	for (const char *at = letters; *at != '\0'; at++) {
		if (strchr("DSe", *at) != NULL)
			return bad("unsupported modifier in", letters,
			    "leave out D, S and e: pinning and grouping "
			    "are chosen for the whole group");
		spec->user |= *at == 'u' || *at == 'U';
		spec->kernel |= *at == 'k' || *at == 'K';
		spec->guest |= *at == 'G';
		spec->host |= *at == 'H';
		spec->no_idle |= *at == 'I';
		if (*at == 'p')
			spec->precise =
			    spec->precise < 0 ? 1 : spec->precise + 1;
	}
	if (spec->precise > PMCI_PRECISE_MAX)
		return bad("too many p's in", letters, "the highest is :ppp");
	if (strchr(letters, 'h') != NULL && !spec->user && !spec->kernel)
		return bad("the hypervisor alone cannot be counted, as in",
		    letters, "use :u, :k or neither");
	return 0;
}

/* Takes perf's letters off the end of "name:ukp" or "pmu/terms/ukp". */
static int
split_modifiers(struct pmci_spec *spec)
{
	char *mark = spec->name + strcspn(spec->name, ":/");

	if (*mark == '/' && (mark = strchr(mark + 1, '/')) != NULL) {
		const char *letters = pmci_trim(mark + 1 + (mark[1] == ':'));

		if (letters[0] != '\0' && !is_modifiers(letters))
			return bad("unknown modifier", letters,
			    "use u, k, or p to ppp");
		if (apply_modifiers(spec, letters) < 0)
			return -1;
		mark[1] = '\0';
		return 0;
	}
	while ((mark = strrchr(spec->name, ':')) != NULL &&
	    is_modifiers(mark + 1)) {
		if (apply_modifiers(spec, mark + 1) < 0)
			return -1;
		*mark = '\0';
	}
	return 0;
}

static int
add_term(struct pmci_spec *spec, const char *term, const char *value)
{
	const size_t used = strlen(spec->terms);
	const size_t room = sizeof(spec->terms) - used;
	uint64_t number;
	const char *end = pmci_number(value, 0, &number);

	if (end == NULL || *end != '\0')
		return bad("a qualifier needs a number, not", value,
		    "write it as in cmask=2 or umask=0x41");
	if ((size_t)snprintf(spec->terms + used, room, ",%s=0x%" PRIx64, term,
		number) >= room)
		return bad("too many qualifiers for", spec->name,
		    "give each of them once");
	return 0;
}

static int
apply_qualifier(struct pmci_spec *spec, char *text)
{
	const char *key = pmci_trim(strsep(&text, "="));
	const struct pmci_qualifier *q = pmci_qualifiers;
	bool user, kernel, branches;

	while (*q->name != '\0' && !name_among(key, q->name))
		q++;
	user = strcmp(q->term, "usr") == 0;
	kernel = strcmp(q->term, "os") == 0;
	branches = strcmp(q->term, "lbr") == 0;
	if (*q->name != '\0' && !user && !kernel && !branches)
		return add_term(
		    spec, q->term, text != NULL ? pmci_trim(text) : q->implied);
	if (*q->name != '\0' && text == NULL) {
		spec->user |= user;
		spec->kernel |= kernel;
		spec->branches |= branches;
		return 0;
	}
	return bad("unknown qualifier", key,
	    "use usr, os, cmask=N, inv, edge or umask=N; if it is another "
	    "event, give it separately, or group them as {a,b}");
}

static int
split(struct pmci_spec *spec)
{
	char *rest;

	spec->name = pmci_trim(spec->text);
	if (spec->name[0] == '{')
		return bad("one event is expected, not the group", spec->name,
		    "add its events one by one");
	rest = end_of_name(spec->name);
	(void)strsep(&rest, ",");
	spec->name = pmci_trim(spec->name);
	if (split_modifiers(spec) < 0)
		return -1;
	spec->name = pmci_trim(spec->name);
	if (spec->name[0] == '\0') {
		(void)pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "an event has no name");
		return pmci_remedy("pmc list shows the events");
	}
	while (rest != NULL)
		if (apply_qualifier(spec, strsep(&rest, ",")) < 0)
			return -1;
	return 0;
}

int
pmci_spec_parse(struct pmci_spec *spec, const char *text)
{
	*spec = (struct pmci_spec) { .precise = PMCI_PRECISE_DEFAULT };
	if (text == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the event specifier is NULL");
	if (strnlen(text, PMCI_SPEC_MAX + 1) > PMCI_SPEC_MAX)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "an event specifier is longer than %d bytes",
		    PMCI_SPEC_MAX);
	spec->text = strdup(text);
	if (spec->text == NULL)
		return pmci_no_memory();
	if (split(spec) == 0)
		return 0;
	free(spec->text);
	return -1;
}
