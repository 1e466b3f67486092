/* From names to file offsets, checked against this program's own memory. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/probe/probe.h"
#include "analysis/util/failure.h"
#include "support/check.h"

/* Functions of known sizes, as a compiler might split and clone them. */
#define FUNCTION(name, size)                                               \
	".text\n.type \"" name "\", %function\n\"" name "\": .skip " #size \
	"\n.size \"" name "\", " #size "\n"
__asm__(".text\n.balign 16\n" FUNCTION("first", 16) FUNCTION("second", 32)
	FUNCTION("_ZN2ns3hotEv", 16) FUNCTION("_ZN2ns3hotEv.cold", 16) FUNCTION(
	    "cloned.constprop.0", 16) FUNCTION("cloned.isra.0", 16)
	    FUNCTION("cloned.isra.0.cold", 16) FUNCTION("cloned.part.0", 16));
extern const char first[] __attribute__((visibility("hidden")));

static char self[PATH_MAX];
static uint64_t base; /* the file offset of first() */

static int
find_self(void **state)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	uint64_t start, end, offset;

	while (fscanf(maps, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 "%*[^\n]",
		   &start, &end, &offset) == 3)
		if ((uintptr_t)first - start < end - start)
			base = (uintptr_t)first - start + offset;
	fclose(maps);
	return realpath("/proc/self/exe", self) == NULL;
}

static void PRINTF_LIKE(2, 3) check(char *text, const char *format, ...)
{
	char wanted[3 * PATH_MAX];
	va_list args;

	if (text == NULL)
		fail_msg("%s", failure_text());
	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);
	assert_string_equal(text, wanted);
	free(text);
}

#define SELF "/proc/self/exe"
#define HEX "0x%" PRIx64

static void
specifiers(void **state)
{
	check(probe_rewrite_specifier("sched:sched_switch"),
	    "sched:sched_switch");
	check(probe_rewrite_specifier("uprobe:" SELF ":first"),
	    "uprobe:%s:" HEX, self, base);
	check(probe_rewrite_specifier("URETPROBE:" SELF ":second:u"),
	    "uretprobe:%s:" HEX, self, base + 16);
	check(probe_rewrite_specifier("uprobe:" SELF ":second+0x8,usr"),
	    "uprobe:%s:" HEX ",usr", self, base + 24);
	check(probe_rewrite_specifier("uprobe:" SELF ":0x40"), "uprobe:%s:0x40",
	    self);
}

/* A clone takes whole calls. A part or a cold block follows one. */
static void
each_call_passes_one_site(void **state)
{
	char *text = probe_rewrite_specifier("uprobe:" SELF ":cloned");
	uint64_t a, b;
	int end = 0;

	assert_non_null(text);
	sscanf(strrchr(text, ':'), ":%" SCNx64 "+%" SCNx64 "%n", &a, &b, &end);
	assert_int_equal(end, strlen(strrchr(text, ':')));
	assert_int_equal(min_u64(a, b), base + 80);
	assert_int_equal(max_u64(a, b), base + 96);
	free(text);
	check(probe_rewrite_specifier("uprobe:" SELF ":ns::hot"),
	    "uprobe:%s:" HEX, self, base + 48);
}

static void
filters(void **state)
{
	check(probe_rewrite_filter("start > 4096", NULL), "start > 4096");
	check(probe_rewrite_filter("filter second", SELF),
	    "filter " HEX "/0x20@%s", base + 16, self);
	check(probe_rewrite_filter("filter first / second @ " SELF, NULL),
	    "filter " HEX "/0x30@%s", base, self);
	check(probe_rewrite_filter(" filter 0x10/64, tracestop first", SELF),
	    "filter 0x10/0x40@%s,stop " HEX "/0x10@%s", self, base, self);
	check(probe_rewrite_filter("filter 0xffffffff81000000/0x10", SELF),
	    "filter 0xffffffff81000000/0x10");
}

static void
check_failed(const char *input, const char *output, const char *text)
{
	if (output != NULL || strstr(failure_text(), text) == NULL)
		fail_msg("%s: wanted \"%s\", not %s", input, text,
		    output != NULL ? output : failure_text());
}

static void
mistakes(void **state)
{
	static const char *const specs[][2] = {
		{ "uprobe:main", "PATH:FUNCTION" },
		{ "usdt:" SELF ":x", "PROVIDER:NAME" },
		{ "uprobe:no-such-program:f", "no program or library" },
		{ "uprobe:/dev/null:f", "not a regular file" },
		{ "uprobe:/etc/passwd:f", "name an ELF program" },
		{ "uprobe:" SELF ":secon", "did you mean" },
		{ "uprobe:" SELF ":zzzz", "inlined" },
		{ "uprobe:" SELF ":_cmocka_run_group_tests", "only imports" },
		{ "uprobe:" SELF ":self", "not a function" },
		{ "uprobe:" SELF ":first+16", "past the end" },
		{ "uprobe:" SELF ":cloned+4", "ambiguous" },
		{ "uretprobe:" SELF ":first+4", "no offset" },
		{ "usdt:" SELF ":app:hit", "none at all" },
	};
	static const char *const ranges[][2] = {
		{ "filter", "bad address filter" },
		{ "filter first", "names no file" },
		{ "filter 0x10 @" SELF, "no size" },
		{ "filter zzzz @" SELF, "\"zzzz\"" },
		{ "filter cloned @" SELF, "2 functions" },
		{ "filter second/first @" SELF, "comes before" },
		{ "filter first @" SELF ", second", "bad address filter" },
	};

	for (size_t i = 0; i < nitems(specs); i++)
		check_failed(specs[i][0], probe_rewrite_specifier(specs[i][0]),
		    specs[i][1]);
	for (size_t i = 0; i < nitems(ranges); i++)
		check_failed(ranges[i][0],
		    probe_rewrite_filter(ranges[i][0], NULL), ranges[i][1]);
}

static void
a_damaged_program_gives_sites_or_a_reason(void **state)
{
	size_t size;
	uint8_t *bytes = test_read_file(test_workload("probed"), &size);
	uint64_t seed = 1;
	char spec[PATH_MAX];
	int found = 0;

	for (int i = 0; i < 200; i++) {
		uint8_t *copy = memcpy(malloc(size), bytes, size);
		char *text;

		for (int n = 0; n < 2 * i; n++)
			copy[test_random(&seed) % size] =
			    (uint8_t)test_random(&seed);
		test_write_file(test_scratch("damaged"), copy, size);
		free(copy);
		snprintf(spec, sizeof(spec),
		    i % 2 ? "usdt:%s:probed:call" : "uprobe:%s:counted",
		    test_scratch("damaged"));
		text = probe_rewrite_specifier(spec);
		assert_true(text != NULL ?
			strstr(text, ":0x") != NULL :
			strstr(failure_text(), "damaged") != NULL);
		found += text != NULL;
		free(text);
	}
	assert_in_range(found, 1, 199);
	free(bytes);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(specifiers),
		cmocka_unit_test(each_call_passes_one_site),
		cmocka_unit_test(filters), cmocka_unit_test(mistakes),
		cmocka_unit_test(a_damaged_program_gives_sites_or_a_reason) };

	return cmocka_run_group_tests(tests, find_self, NULL);
}
