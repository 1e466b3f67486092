#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/text.h"
#include "support/check.h"

static void
put_plain(FILE *out, const char *text)
{
	text_put(out, text, ";");
}

static char *
written(void (*put)(FILE *, const char *), const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	put(out, text);
	fclose(out);
	return result;
}

static void
text_stays_text(void **state)
{
	static const struct {
		void (*put)(FILE *, const char *);
		const char *text, *want;
	} cases[] = {
		{ put_plain, "caf\xc3\xa9", "caf\xc3\xa9" },
		{ put_plain, "a;b\n\033[2J", "a\\x3bb\\x0a\\x1b[2J" },
		{ put_plain, "\xc2\x9b\xff\xc0\x80",
		    "\\xc2\\x9b\\xff\\xc0\\x80" },
		{ text_put_json, "</script>\"\n",
		    "\"\\u003c/script>\\\"\\u000a\"" },
		{ text_put_json, "\xff", "\"\\\\xff\"" },
		{ text_put_json, NULL, "null" },
		{ text_put_xml, "<a&'>\x01", "&#60;a&#38;&#39;&#62;\\x01" },
		{ text_put_csv, "page-faults", "page-faults" },
		{ text_put_csv, "a,\"b\"", "\"a,\"\"b\"\"\"" },
		{ text_put_csv, " =1+1", "\"' =1+1\"" },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		char *got = written(cases[i].put, cases[i].text);

		assert_string_equal(got, cases[i].want);
		free(got);
	}
}

static void
clean_text_is_valid_and_stable(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		char text[16] = "", *clean, *again;
		uint32_t code;

		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = (char)test_random(&seed);
		clean = text_clean(text, ";");
		for (const char *at = clean; *at != '\0';) {
			const size_t length = text_decode(at, &code);

			assert_true(length > 0 && code >= ' ' && code != ';');
			at += length;
		}
		again = text_clean(clean, ";");
		assert_string_equal(again, clean);
		free(again);
		free(clean);
	}
}

static void
text_is_measured_in_columns(void **state)
{
	static const struct {
		const char *text;
		size_t width, room, size, columns;
	} cases[] = {
		{ "plain", 5, 3, 3, 3 },
		{ "plain", 5, 0, 0, 0 },
		{ "caf\u00e9", 4, 9, 5, 4 },
		{ "\u6f22\u5b57", 4, 3, 3, 2 },
		{ "e\u0301x", 2, 1, 3, 1 },
		{ "e\u0301\u0301\u0301", 1, 1, 3, 1 },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		size_t columns = cases[i].room;

		assert_int_equal(text_width(cases[i].text), cases[i].width);
		assert_int_equal(
		    text_fit(cases[i].text, &columns), cases[i].size);
		assert_int_equal(columns, cases[i].columns);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(text_is_measured_in_columns),
		cmocka_unit_test(clean_text_is_valid_and_stable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
