/* Tracepoints' formats: this kernel's, made-up ones, and damaged ones. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/tracepoint/constant.h"
#include "analysis/tracepoint/fields.h"
#include "analysis/tracepoint/format_table.h"
#include "base/io.h"
#include "base/record.h"
#include "support/check.h"

#define HEAD                           \
	"name: made\nID: 1\nformat:\n" \
	"\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
#define FIELD(declaration, offset, size, sign)                       \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size \
	";\tsigned:" #sign ";\n"
#define PRINT(text) "\nprint fmt: " text "\n"
#define WORD FIELD("u32 x", 0, 4, 0)

/* Little-endian: 5, -2, 4 bytes at offset 12, and "a b". */
static const uint8_t data[] = { 5, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 12, 0, 4, 0,
	'a', ' ', 'b', 0 };

/* The fields as text, to be freed; or NULL if the format is refused. */
static char *
show(const char *text, size_t *nfields)
{
	const struct pmc_record_sample sample = { .raw = data,
		.raw_size = sizeof(data) };
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, 0);
	const struct tracepoint_format *format;
	struct format_table table = { 0 };
	struct writer out;
	char *shown = NULL;
	size_t size;

	record.event = 0;
	record.u.event =
	    (struct pmc_record_event) { .name = "made", .format = text };
	assert_int_equal(format_table_apply(&table, &record), 0);
	if ((format = format_table_find(&table, 0)) != NULL) {
		*nfields = format->nfields;
		writer_start(&out, open_memstream(&shown, &size));
		tracepoint_put_text(&out, format, &sample);
		assert_int_equal(fclose(writer_flush(&out)), 0);
	}
	format_table_free(&table);
	return shown;
}

static void
fields_are_shown_by_their_types(void **state)
{
	static const struct {
		const char *format, *want;
	} cases[] = {
		{ HEAD, "" },
		{ HEAD WORD FIELD("int y", 4, 4, 1), " x=5 y=-2" },
		{ HEAD FIELD("u32 y", 4, 4, 0), " y=4294967294" },
		{ HEAD FIELD("int fd", 4, 8, 0), " fd=-2" },
		{ HEAD FIELD("const char *const * p", 0, 4, 0), " p=0x5" },
		{ HEAD FIELD("char __attribute__((user)) * p", 0, 4, 0),
		    " p=0x5" },
		{ HEAD FIELD("char s[1]", 12, 1, 0), " s=a" },
		{ HEAD FIELD("char s[LENGTH + 1]", 12, 4, 0), " s=\"a b\"" },
		{ HEAD FIELD("char s[]", 14, 0, 0), " s=b" },
		{ HEAD FIELD("s16 a[3]", 0, 6, 1), " a=[5,0,-2]" },
		{ HEAD FIELD("u8 a[sizeof(struct x)]", 3, 2, 0), " a=[0,254]" },
		{ HEAD FIELD("struct odd o", 0, 3, 0), " o=[5,0,0]" },
		{ HEAD FIELD("__data_loc char[] s", 8, 4, 0), " s=\"a b\"" },
		{ HEAD FIELD("__data_loc u8[] b", 8, 4, 0), " b=[97,32,98,0]" },
		{ HEAD FIELD("__rel_loc char[] s", 0, 4, 0), " s=\"\"" },
		/* Outside the data. */
		{ HEAD FIELD("__rel_loc char[] s", 8, 4, 0), " s=?" },
		{ HEAD FIELD("__data_loc char[] s", 4, 4, 0), " s=?" },
		{ HEAD FIELD("u64 x", 9, 8, 0), " x=?" },
		/* How they are printed. */
		{ HEAD WORD PRINT("\"%% %*lx\", 8, (long)REC->x"), " x=0x5" },
		{ HEAD WORD PRINT("\"%x\", REC->x + 1"), " x=5" },
		{ HEAD WORD PRINT(
		      "\"%s\", __print_symbolic(REC->x, { A, \"a\" }, { 2 + 3, \"five\" })"),
		    " x=5(five)" },
		{ HEAD WORD PRINT(
		      "\"%s\", __print_flags(REC->x, \",\", { 4, \"four\" }, { 2, \"two\" })"),
		    " x=5(four,0x1)" },
		{ HEAD WORD PRINT(
		      "\"%s\", __print_flags(REC->x & 3, \"|\", { 4, \"four\" }, { 1, \"one\" })"),
		    " x=5(one)" },
		{ HEAD WORD PRINT(
		      "\"%s\", __print_symbolic(REC->x >> 1, { 5, \"no\" })"),
		    " x=5" },
		{ HEAD WORD FIELD("int y", 4, 4, 1) PRINT(
		      "\"%s\", REC->y ? __print_symbolic(REC->x, { 5, \"no\" }) : \"\""),
		    " x=5 y=-2" },
		{ HEAD WORD PRINT("\"%d\", 1 / (REC->x - 5)"), " x=5" },
		/* Damaged. */
		{ "", NULL },
		{ HEAD FIELD("x", 0, 4, 0), NULL },
		{ HEAD FIELD("int \"x", 0, 4, 0), NULL },
		{ HEAD FIELD("int x", -1, 4, 0), NULL },
		{ HEAD FIELD("int x", 0, 4294967296, 0), NULL },
	};

	for (size_t i = 0, n; i < nitems(cases); i++) {
		char *got = show(cases[i].format, &n);

		if (got == NULL || cases[i].want == NULL ?
			got != cases[i].want :
			strcmp(got, cases[i].want) != 0)
			fail_msg("%s gave %s", cases[i].format,
			    got != NULL ? got : "nothing");
		free(got);
	}
}

static void
limits_are_as_stated(void **state)
{
	static char text[TRACEPOINT_FORMAT_MAX + 2];
	char *end = stpcpy(text, HEAD), *shown;
	size_t n = 0;

	for (int i = 0; i < TRACEPOINT_FIELDS_MAX; i++)
		end = stpcpy(end, WORD);
	free(show(text, &n));
	assert_int_equal(n, TRACEPOINT_FIELDS_MAX);
	(void)stpcpy(end, WORD);
	assert_null(show(text, &n));

	end = stpcpy(
	    text, HEAD WORD "\nprint fmt: \"%s\", __print_symbolic(REC->x, { ");
	memset(end, '(', (size_t)(text + TRACEPOINT_FORMAT_MAX - end));
	assert_string_equal(shown = show(text, &n), " x=5");
	free(shown);
	text[TRACEPOINT_FORMAT_MAX] = '(';
	assert_null(show(text, &n));
}

/* Writes a random expression, in parentheses, and returns its value. */
static uint64_t
write_expression(
    FILE *out, uint64_t *seed, int depth) /* NOLINT(misc-no-recursion) */
{
	const uint64_t a = test_random(seed) % 1000, b = test_random(seed) % 9;
	uint64_t left, right;

	if (depth == 0) {
		(void)fprintf(out, "(( u64)%#jxUL + 2 * 3 << %ju)",
		    (uintmax_t)a, (uintmax_t)b);
		return (a + 6) << b;
	}
	(void)fputs("(~", out);
	left = ~write_expression(out, seed, depth - 1);
	(void)fprintf(out, " %c ", "|&^-"[a % 4]);
	right = write_expression(out, seed, depth - 1);
	(void)fputc(')', out);
	return (uint64_t[]) { left | right, left & right, left ^ right,
		left - right }[a % 4];
}

static void
constants_are_evaluated_as_in_c(void **state)
{
	static const char *const bad[] = { "", "NAME", "(NAME) - 1", "1 |",
		"(1", "1 || 2" };
	uint64_t seed = 1, got;

	for (int i = 0; i < 500; i++) {
		char *text;
		size_t size;
		FILE *out = open_memstream(&text, &size);
		const uint64_t want = write_expression(out, &seed, i % 5);
		const char *at;

		assert_int_equal(fclose(out), 0);
		at = text;
		assert_true(constant_evaluate(&at, &got));
		assert_int_equal(got, want);
		assert_string_equal(at, "");
		free(text);
	}
	for (size_t i = 0; i < nitems(bad); i++)
		assert_false(
		    constant_evaluate(&(const char *) { bad[i] }, &got));
}

static void
damage_gives_one_line_or_a_refusal(void **state)
{
	static const char sound[] = HEAD WORD FIELD(
	    "__data_loc char[] s", 8, 4, 0) FIELD("s16 a[3]", 0, 6, 1)
	    PRINT(
		"\"%s\", __print_flags(REC->x & 7, \"|\", { (1 << 2), \"four\" })");
	uint64_t seed = 2;
	size_t accepted = 0, n;

	for (int i = 0; i < 3000; i++) {
		char text[sizeof(sound)], *shown;

		memcpy(text, sound, sizeof(sound));
		for (int edits = 1 + i % 3; edits > 0; edits--)
			text[test_random(&seed) % (sizeof(text) - 1)] =
			    sound[test_random(&seed) % sizeof(text)];
		if ((shown = show(text, &n)) != NULL) {
			accepted++;
			assert_null(strpbrk(shown, "\n\t"));
		}
		free(shown);
	}
	assert_in_range(accepted, 100, 2900);
}

static void
every_format_of_this_kernel_is_read(void **state)
{
	static char text[TRACEPOINT_FORMAT_MAX];
	glob_t found;

	if (glob("/sys/kernel/tracing/events/*/*/format", 0, NULL, &found) != 0)
		skip_because("tracefs is not mounted, or may not be read");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t want = 0, got = 0;
		char *shown;

		if (pmci_read_start(found.gl_pathv[i], text, sizeof(text)) <= 0)
			continue;
		for (const char *at = strstr(text, "\n\n");
		     (at = strstr(at + 1, "\tfield:")) != NULL;)
			want++;
		if ((shown = show(text, &got)) == NULL || got != want)
			fail_msg("%s has %zu fields, not %zu",
			    found.gl_pathv[i], want, got);
		free(shown);
	}
	globfree(&found);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_are_shown_by_their_types),
		cmocka_unit_test(limits_are_as_stated),
		cmocka_unit_test(constants_are_evaluated_as_in_c),
		cmocka_unit_test(damage_gives_one_line_or_a_refusal),
		cmocka_unit_test(every_format_of_this_kernel_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
