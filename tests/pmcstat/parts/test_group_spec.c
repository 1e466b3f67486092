/* The parser of event lists and brace groups. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

#include "analysis/util/failure.h"
#include "common/request/event_groups.h"

enum { TEXT_SIZE = 16384 };

static void
append(char *text, const char *more)
{
	const size_t length = strlen(text);

	(void)snprintf(text + length, TEXT_SIZE - length, "%s", more);
}

/* An event alone follows '|', a leader '[' and a member '+'. */
static int
describe(void *text, const char *spec, enum group_role role)
{
	static const char *const marks[] = {
		[GROUP_ALONE] = "|", [GROUP_LEADER] = "[", [GROUP_MEMBER] = "+"
	};

	append(text, marks[role]);
	append(text, spec);
	return 0;
}

static void
assert_parses(const char *text, const char *want)
{
	char got[TEXT_SIZE] = "";

	if (group_parse(text, describe, got) < 0)
		fail_msg("%s", failure_text());
	assert_string_equal(got, want);
}

static void
assert_refused(const char *text, const char *why)
{
	char got[TEXT_SIZE] = "";

	assert_int_equal(group_parse(text, describe, got), -1);
	assert_int_equal(failure_kind(), FAILURE_USAGE);
	assert_string_equal(got, "");
	if (strstr(failure_text(), why) == NULL)
		fail_msg("%.80s gave: %s", text, failure_text());
}

static void
lists_as_people_type_them(void **state)
{
	static const char *const cases[][2] = {
		{ "a", "|a" },
		{ "a, b", "|a|b" },
		{ "{a,b}", "[a+b" },
		{ " { a , b } ", "[a+b" },
		{ "{,a,,b,}", "[a+b" },
		{ "{a}", "|a" },
		{ "{a,usr,b}", "[a,usr+b" },
		{ "{a, OS , cmask=2, inv,b,edge}", "[a,OS,cmask=2,inv+b,edge" },
		{ "{a:k,b:u}", "[a:k+b:u" },
		{ "{a,edge,b}:u", "[a:u,edge+b:u" },
		{ "a,{b,c},{d,e},f", "|a[b+c[d+e|f" },
		{ "{cpu/event=1,inv,name/k,b}", "[cpu/event=1,inv,name/k+b" },
		{ "mem:0x10/8:w,mem:0x20/8:w", "|mem:0x10/8:w|mem:0x20/8:w" },
		{ "uprobe:/x:f<a, b>(c, d),e", "|uprobe:/x:f<a, b>(c, d)|e" },
		{ "user_events:x,osnoise:y", "|user_events:x|osnoise:y" },
	};

	for (size_t i = 0; i < nitems(cases); i++)
		assert_parses(cases[i][0], cases[i][1]);
}

static void
malformed_groups_say_what_is_wrong(void **state)
{
	static const char *const cases[][2] = {
		{ "{a,b", "closing '}' is missing" },
		{ "a,b}", "opening '{' is missing" },
		{ "{}", "empty" },
		{ "{ , }", "empty" },
		{ "{a,{b,c}}", "nested" },
		{ "{a,b}xyz", "text follows" },
		{ "{a,b}{c,d}", "text follows" },
		{ "a{b,c}", "comma is missing" },
		{ "{usr,a}", "no event before it" },
		{ "{a,b},usr", "no event before it" },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		assert_refused(cases[i][0], cases[i][1]);
		assert_refused(cases[i][0], "Bad group spec");
	}
	assert_refused(" ,", "name is empty");
}

static void
limits_are_where_they_are_stated(void **state)
{
	char text[TEXT_SIZE] = "{a", want[TEXT_SIZE] = "[a";
	char *huge = calloc(GROUP_TEXT_MAX + 2, 1);

	for (int i = 1; i < GROUP_MEMBERS_MAX; i++) {
		append(text, ",a,usr");
		append(want, "+a,usr");
	}
	append(text, "}");
	assert_parses(text, want);
	text[strlen(text) - 1] = '\0';
	append(text, ",a}");
	assert_refused(text, "at most 32");

	memset(huge, ' ', GROUP_TEXT_MAX);
	huge[0] = 'a';
	assert_parses(huge, "|a");
	huge[GROUP_TEXT_MAX] = ' ';
	assert_refused(huge, "longer than 65536");
	free(huge);
}

#define PICK(array, seed) (array)[test_random(seed) % nitems(array)]

static void
add_event(char *text, char *want, const char *mark, uint64_t *seed)
{
	static const char *const names[] = { "cycles", "PAGE_FAULT.ALL", "cs:u",
		"cpu/event=0x76,umask=1/", "mem:0x1000/4:rw", "users",
		"sched:sched_switch", "uprobe:/bin/x:f(int, char)" };
	static const char *const qualifiers[] = { "usr", "OS", "cmask=3" };
	static const char *const commas[] = { ",", " ,", ", ", ",\t,", ",\n" };
	const char *word = PICK(names, seed);

	append(want, mark);
	for (;;) {
		append(want, word);
		append(text, word);
		append(text, PICK(commas, seed));
		if (test_random(seed) % 3 != 0)
			return;
		append(want, ",");
		word = PICK(qualifiers, seed);
	}
}

static void
any_list_is_read_back_however_it_is_spaced(void **state)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < 2000; trial++) {
		char text[TEXT_SIZE] = "", want[TEXT_SIZE] = "";

		for (uint64_t n = 1 + test_random(&seed) % 4; n > 0; n--) {
			const uint64_t members = test_random(&seed) % 6;

			append(text, members > 0 ? "{ " : "");
			add_event(text, want, members > 1 ? "[" : "|", &seed);
			for (uint64_t m = 1; m < members; m++)
				add_event(text, want, "+", &seed);
			append(text, members > 0 ? "} ," : "");
		}
		assert_parses(text, want);
	}
}

static void
any_text_is_refused_whole_or_loses_no_letter(void **state)
{
	static const char alphabet[] = "aaab{{}},,, /=(<>)";
	uint64_t seed = 2;
	int accepted = 0;

	for (int trial = 0; trial < 50000; trial++) {
		char text[12] = "", got[TEXT_SIZE];
		int letters = 0;

		got[0] = '\0';
		for (uint64_t n = test_random(&seed) % 12; n-- > 0;)
			text[n] =
			    alphabet[test_random(&seed) % strlen(alphabet)];
		if (group_parse(text, describe, got) < 0) {
			assert_string_equal(got, "");
			continue;
		}
		for (const char *at = text; *at != '\0'; at++)
			letters += *at == 'a';
		for (const char *at = got; *at != '\0'; at++)
			letters -= *at == 'a';
		assert_int_equal(letters, 0);
		accepted++;
	}
	assert_in_range(accepted, 1000, 49000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_as_people_type_them),
		cmocka_unit_test(malformed_groups_say_what_is_wrong),
		cmocka_unit_test(limits_are_where_they_are_stated),
		cmocka_unit_test(any_list_is_read_back_however_it_is_spaced),
		cmocka_unit_test(any_text_is_refused_whole_or_loses_no_letter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
