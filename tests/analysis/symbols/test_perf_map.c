/* JIT maps: growing, malformed, huge, stale, and not files at all. */
#include "analysis/machine/stream.h"

#include <unistd.h>

#include "analysis/symbols/perf_map.h"
#include "base/clock.h"

static char path[4096];

static struct perf_map *
begin(const char *text, uint64_t born_wall_ns)
{
	mkdir(test_scratch("tmp"), 0700);
	snprintf(path, sizeof(path), "%s", test_scratch("tmp/perf-7.map"));
	remove(path);
	if (text != NULL)
		test_write_file(path, text, strlen(text));
	warnings = 0;
	return perf_map_create(&(struct perf_map_origin) {
	    .pid = 7, .root = test_scratch(""), .born_wall_ns = born_wall_ns });
}

static const char *
read_name(struct perf_map *map, uint64_t address)
{
	const struct symbol *symbol;

	perf_map_read(map, UINT64_MAX);
	symbol = range_map_newest(&map->names, address);
	return symbol != NULL ? symbol->name : "";
}

static void
a_line_counts_once_it_is_whole(void **state)
{
	struct perf_map *map = begin("0x1000 0x20 JS:*f a.js:1\n1010 8 ne", 0);
	FILE *file = fopen(path, "a");

	assert_string_equal(read_name(map, 0x1010), "JS:*f a.js:1");
	fputs("wer\n", file);
	fclose(file);
	assert_string_equal(read_name(map, 0x1010), "newer");
	assert_string_equal(read_name(map, 0x101f), "JS:*f a.js:1");
	assert_string_equal(read_name(map, 0x1020), "");
	assert_int_equal(warnings, 0);
	perf_map_free(map);
}

static void
bad_lines_cost_one_warning(void **state)
{
	struct perf_map *map = begin("junk\n10 zz a\n10 ffffffffff b\n"
				     "ffffffffffffffff 8 wraps\n\n20 8 good\n",
	    0);

	assert_string_equal(read_name(map, 0x20), "good");
	assert_string_equal(read_name(map, 0x10), "");
	assert_int_equal(warnings, 1);
	perf_map_free(map);
}

static void
a_long_name_is_cut(void **state)
{
	static char text[200000];
	struct perf_map *map;

	snprintf(text, sizeof(text), "10 8 %0150000d\n20 8 next\n", 1);
	map = begin(text, 0);
	assert_int_equal(strlen(read_name(map, 0x10)), SYMBOL_NAME_MAX);
	assert_string_equal(read_name(map, 0x20), "next");
	perf_map_free(map);
}

static void
check_refused(struct perf_map *map, const char *why)
{
	assert_string_equal(read_name(map, 0x10), "");
	assert_string_equal(read_name(map, 0x10), "");
	assert_int_equal(warnings, 1);
	assert_non_null(strstr(last_warning, why));
	perf_map_free(map);
}

static void
only_a_modest_regular_file_is_read(void **state)
{
	struct perf_map *map = begin(NULL, 0);

	assert_int_equal(mkfifo(path, 0600), 0);
	check_refused(map, "not a regular file");
	test_write_file(test_scratch("target"), "10 8 a\n", 7);
	map = begin(NULL, 0);
	assert_int_equal(symlink(test_scratch("target"), path), 0);
	check_refused(map, "not a regular file");
	map = begin("10 8 a\n", 0);
	assert_int_equal(truncate(path, 1 << 30), 0);
	check_refused(map, "larger than");
	map = begin("10 8 a\n", 0);
	map->owner = geteuid() + 1;
	if (geteuid() == 0)
		assert_int_equal(chown(path, 2, 2), 0);
	check_refused(map, "another user");
}

static void
a_file_older_than_its_process_is_not_its_own(void **state)
{
	struct perf_map *map =
	    begin("10 8 a\n", clock_ns(CLOCK_REALTIME) + 3600 * NS_PER_SECOND);

	assert_string_equal(read_name(map, 0x10), "");
	perf_map_free(map);
}

static void
the_newest_line_wins_however_it_is_fed(void **state)
{
	static char text[40000];
	static int owner[20000];
	struct perf_map *map = begin(NULL, 0);
	uint64_t seed = 3;
	size_t size = 0, used = 0;

	for (int line = 1; line <= 1000; line++) {
		const unsigned start = test_random(&seed) % 15000;
		const unsigned length =
		    1 + test_random(&seed) % (line % 50 ? 40 : 5000);

		size += sprintf(text + size, "%x %x %d\n", start, length, line);
		for (unsigned i = 0; i < length; i++)
			owner[start + i] = line;
	}
	for (size_t fed = 0; fed < size;) {
		fed = min_u64(size, fed + test_random(&seed) % 30);
		used += perf_map_parse(map, text + used, fed - used);
	}
	for (size_t i = 0; i < nitems(owner); i++) {
		const struct symbol *symbol = range_map_newest(&map->names, i);

		assert_int_equal(
		    symbol != NULL ? atoi(symbol->name) : 0, owner[i]);
	}
	perf_map_free(map);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_counts_once_it_is_whole),
		cmocka_unit_test(bad_lines_cost_one_warning),
		cmocka_unit_test(a_long_name_is_cut),
		cmocka_unit_test(only_a_modest_regular_file_is_read),
		cmocka_unit_test(a_file_older_than_its_process_is_not_its_own),
		cmocka_unit_test(the_newest_line_wins_however_it_is_fed),
	};

	warning_set_handler(keep_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
