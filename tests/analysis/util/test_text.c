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

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(clean_text_is_valid_and_stable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
