/* Names, paragraphs and grids that must fit a width. */
#include <stdlib.h>
#include <string.h>

#include "analysis/util/text.h"
#include "common/output/grid.h"
#include "common/output/terminal.h"
#include "support/check.h"

static void
names_lose_brackets_and_then_their_middle(void **state)
{
	static const struct {
		const char *text;
		size_t columns;
		const char *want;
	} cases[] = {
		{ "main", 4, "main" },
		{ "vector<int, allocator<int> >::push(int const&)", 30,
		    "vector<…>::push(int const&)" },
		{ "vector<int, allocator<int> >::push(int const&)", 20,
		    "vector<…>::push(…)" },
		{ "abcdefghijklmnopqrstuvwxyz", 10, "abc…uvwxyz" },
		{ "    abcdefghijklmnopqrstuvwxyz", 11, "    ab…wxyz" },
		{ "計算計算計算計算", 8, "計…計算" },
	};

	for (size_t i = 0; i < nitems(cases); i++) {
		char *text = strdup(cases[i].text);

		terminal_shorten(text, cases[i].columns);
		assert_string_equal(text, cases[i].want);
		free(text);
	}
}

static void
any_name_fits_and_stays_valid(void **state)
{
	static const char *const pieces[] = { "a", " ", "<", ">", "(", ")", "é",
		"計", "e\u0301", "\U0001f525" };
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		const size_t columns = 1 + test_random(&seed) % 30;
		char built[256] = "", *end = built, *text;

		for (uint64_t n = test_random(&seed) % 40; n > 0; n--)
			end = stpcpy(
			    end, pieces[test_random(&seed) % nitems(pieces)]);
		text = strdup(built);
		terminal_shorten(text, columns);
		assert_in_range(text_width(text), 0, columns);
		assert_true(text_is_plain(text, NULL));
		free(text);
	}
}

static void
a_grid_shortens_its_widest_names_and_no_number(void **state)
{
	static const char *const titles[] = { ">Self", "Function", "Object" };
	struct grid grid = { .width = 32 };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	grid_headings(&grid, titles, nitems(titles));
	grid_add(&grid, GRID_RIGHT, "100.0%%");
	grid_add(&grid, GRID_NAME, "abcdefghijklmnopqrstuvwxyz");
	grid_add(&grid, GRID_NAME, "libc.so.6");
	grid_end_row(&grid);
	grid_add(&grid, GRID_RIGHT, "1.0%%");
	grid_add(&grid, GRID_NAME, "計算");
	grid_add(&grid, GRID_NAME, "app");
	assert_int_equal(grid_print(&grid, out), 0);
	terminal_put_wrapped(out, "one two three four", 9);
	assert_int_equal(fclose(out), 0);
	assert_string_equal(text,
	    "    Self  Function     Object\n"
	    "  100.0%  abc…tuvwxyz  libc.so.6\n"
	    "    1.0%  計算         app\n"
	    "one two\n  three\n  four\n");
	free(text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_lose_brackets_and_then_their_middle),
		cmocka_unit_test(any_name_fits_and_stays_valid),
		cmocka_unit_test(
		    a_grid_shortens_its_widest_names_and_no_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
