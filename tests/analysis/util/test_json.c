#include <math.h>
#include <stdlib.h>

#include "analysis/util/json.h"
#include "support/check.h"

static void
commas_and_escapes_are_supplied(void **state)
{
	struct writer out;
	struct json json = { .out = &out };
	char *text = NULL;
	size_t size;

	writer_start(&out, open_memstream(&text, &size));
	json_open(&json, '{');
	json_open(json_key(&json, "empty"), '[');
	json_close(&json, ']');
	json_new_line(&json);
	json_open(json_key(&json, "list"), '[');
	json_new_line(&json);
	json_u64(&json, UINT64_MAX);
	json_i64(&json, -1);
	json_double(&json, 0.25);
	json_double(&json, NAN);
	json_bool(&json, true);
	json_text(&json, "plain");
	json_text(&json, "<\"\n");
	json_text(&json, NULL);
	json_close(&json, ']');
	json_close(&json, '}');
	fclose(writer_flush(&out));
	assert_string_equal(text,
	    "{\"empty\":[],\n\"list\":[18446744073709551615,-1,0.25,null,true,"
	    "\"plain\",\"\\u003c\\\"\\u000a\",null]}");
	free(text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commas_and_escapes_are_supplied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
