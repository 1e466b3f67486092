/* Random Go tables of both layouts give what was put in them, or survive
 * damage. */
#include "support/check.h"

#include "analysis/elf/go_specimen.h"
#include "analysis/elf/in_memory_elf.h"

enum { TEXT = 0x401000, TABLE = 0x500000, MODULE = 0x600000, TREES = 0x700000 };
enum { FUNCTIONS = 6, BYTES = 32, NAME_BYTES = 3 };

struct buffer {
	uint8_t bytes[4096];
	uint32_t size;
};

/* By function, then by byte of its code. */
struct truth {
	int32_t frame[FUNCTIONS][BYTES], line[FUNCTIONS][BYTES];
	int32_t inlined[FUNCTIONS]
		       [BYTES]; /* 0 for the one inlined call, or -1 */
};

static void
put(struct buffer *b, uint64_t value, size_t size)
{
	memcpy(b->bytes + b->size, &value, size);
	b->size += (uint32_t)size;
}

static void
put_varint(struct buffer *b, uint32_t value)
{
	for (; value >= 0x80; value >>= 7)
		put(b, value | 0x80, 1);
	put(b, value, 1);
}

/* Returns its offset. */
static uint32_t
put_values(struct buffer *b, const int32_t values[BYTES])
{
	const uint32_t at = b->size;
	int32_t last = -1;

	for (uint32_t i = 0, end = 0; i < BYTES; last = values[i], i = end) {
		const int32_t step = values[i] - last;

		while (end < BYTES && values[end] == values[i])
			end++;
		put_varint(b, (uint32_t)(step < 0 ? -2 * step - 1 : 2 * step));
		put_varint(b, end - i);
	}
	put(b, 0, 1);
	return at;
}

static void
invent(struct truth *t, uint64_t *random)
{
	for (size_t f = 0; f < FUNCTIONS; f++)
		for (size_t i = 0; i < BYTES; i++) {
			const bool same = i > 0 && test_random(random) % 4 != 0;

			t->frame[f][i] = same ?
			    t->frame[f][i - 1] :
			    (int32_t)(test_random(random) % 70000);
			t->line[f][i] = same ?
			    t->line[f][i - 1] :
			    (int32_t)(test_random(random) % 5000);
			t->inlined[f][i] =
			    i > 0 && test_random(random) % 2 ? 0 : -1;
		}
}

/* Function f is "fN", and has the next one inlined at its first byte. */
static void
put_function(struct buffer *records, struct buffer *values,
    struct buffer *trees, const struct truth *t, uint32_t f, bool old)
{
	static const int32_t first_file[BYTES];

	put(records, f * BYTES, 4);
	put(records, f * NAME_BYTES, 4);
	put(records, 0, 8);
	put(records, put_values(values, t->frame[f]), 4);
	put(records, put_values(values, first_file), 4);
	put(records, put_values(values, t->line[f]), 4);
	put(records, 3, 4);
	put(records, 0, old ? 4 : 8);
	put(records, 4u << 24, 4);
	put(records, 0, 8);
	put(records, put_values(values, t->inlined[f]), 4);
	for (int i = 0; i < 3; i++)
		put(records, UINT32_MAX, 4);
	put(records, trees->size, 4);
	trees->size += old ? 12 : 4;
	put(trees, (f + 1) % FUNCTIONS * NAME_BYTES, 4);
	trees->size += old ? 4 : 8;
}

static void
put_table(
    struct buffer *table, struct buffer *trees, const struct truth *t, bool old)
{
	enum { HEADER = 72, INDEX = 8 * (FUNCTIONS + 1) };
	struct buffer parts[5] = { { "f0\0f1\0f2\0f3\0f4\0f5",
				       FUNCTIONS * NAME_BYTES },
		{ "", 4 }, { "a.go", 5 }, { "", 1 }, { "", INDEX } };
	uint32_t at = HEADER;

	for (uint32_t f = 0; f <= FUNCTIONS; f++) {
		const uint32_t entry[] = { f * BYTES, parts[4].size };

		memcpy(
		    parts[4].bytes + f * sizeof(entry), entry, sizeof(entry));
		if (f < FUNCTIONS)
			put_function(&parts[4], &parts[3], trees, t, f, old);
	}
	put(table, old ? 0xfffffff0 : 0xfffffff1, 4);
	put(table, 0x08010000, 4);
	put(table, FUNCTIONS, 8);
	put(table, 1, 8);
	put(table, 0, 8);
	for (size_t i = 0; i < nitems(parts); at += parts[i++].size) {
		put(table, at, 8);
		memcpy(table->bytes + at, parts[i].bytes, parts[i].size);
	}
	table->size = at;
}

static uint8_t *
make_file(const struct truth *t, bool old, size_t *size)
{
	static const uint8_t code[FUNCTIONS * BYTES];
	uint64_t module[48] = { TABLE, TABLE + 72, [22] = TEXT };
	struct buffer table = { 0 }, trees = { 0 };
	uint8_t *file;

	module[old ? 38 : 40] = TREES;
	put_table(&table, &trees, t, old);
	file = elf_write(EM_X86_64,
	    (const struct elf_part[]) {
		{ ".text", cursor_over(code, sizeof(code)), TEXT },
		{ ".gopclntab", cursor_over(table.bytes, table.size), TABLE },
		{ ".noptrdata", cursor_over(module, sizeof(module)), MODULE },
		{ ".rodata", cursor_over(trees.bytes, trees.size), TREES } },
	    4, size);
	file[sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Shdr) +
	    offsetof(Elf64_Shdr, sh_flags)] |= SHF_EXECINSTR;
	return file;
}

static void
check_address(
    const struct pclntab *table, const struct truth *t, uint32_t f, uint32_t i)
{
	const uint64_t address = TEXT + f * BYTES + i;
	const bool inlined = t->inlined[f][i] == 0;
	struct go_function function;
	struct go_place places[4];

	assert_true(pclntab_find(table, address, &function));
	assert_int_equal(function.name[1], '0' + f);
	assert_int_equal(
	    pclntab_frame_size(table, &function, address), t->frame[f][i]);
	assert_int_equal(
	    pclntab_places(table, address, true, places, 4), 1 + inlined);
	assert_string_equal(places[0].file, "a.go");
	assert_int_equal(places[0].line, t->line[f][i]);
	if (!inlined)
		return;
	assert_int_equal(places[0].function[1], '0' + (f + 1) % FUNCTIONS);
	assert_int_equal(places[1].line, t->line[f][0]);
}

static void
tables_give_what_was_put_in_them(void **state)
{
	uint64_t random = 1;

	for (int round = 0; round < 40; round++) {
		struct go_function function;
		struct pclntab table;
		struct binary *b;
		struct truth t;
		uint8_t *file;
		size_t size;

		invent(&t, &random);
		file = make_file(&t, round % 2, &size);
		b = binary_adopt(file, size);
		assert_true(pclntab_open(&table, b));
		for (uint32_t i = 0; i < FUNCTIONS * BYTES; i++)
			check_address(&table, &t, i / BYTES, i % BYTES);
		assert_false(pclntab_find(&table, TEXT - 1, &function));
		assert_false(
		    pclntab_find(&table, TEXT + FUNCTIONS * BYTES, &function));
		binary_close(b);
	}
}

static void
damage_is_survived(void **state)
{
	uint64_t random = 2;
	int spoilt = 0;

	for (int round = 0; round < 3000; round++) {
		struct truth t;
		uint8_t *file;
		size_t size;

		invent(&t, &random);
		file = make_file(&t, round % 2, &size);
		for (uint64_t n = 1 + test_random(&random) % 24; n > 0; n--)
			file[test_random(&random) % size] =
			    (uint8_t)test_random(&random);
		spoilt += go_specimen_run(file, size) != FUNCTIONS;
		free(file);
	}
	assert_in_range(spoilt, 100, 2900);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_give_what_was_put_in_them),
		cmocka_unit_test(damage_is_survived)
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
