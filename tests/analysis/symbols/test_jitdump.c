/* Jitdumps: names by time, lines and unwind tables; cut, damaged and swapped.
 */
#include "analysis/machine/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/cfi/loose_eh_frame.h"
#include "analysis/symbols/jitdump.h"

#define V8 0xdeadbeef

static uint8_t bytes[1 << 20];
static size_t used, record_at;
static bool big_endian;

static void
put(uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[used++] =
		    (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i));
}

static void
put_bytes(const void *data, size_t size)
{
	memcpy(bytes + used, data, size);
	used += size;
}

static void
header(uint32_t padding, uint64_t flags)
{
	const uint32_t fields[] = { 0x4a695444, 1, 40, EM_X86_64, padding, 7 };

	used = 0;
	warnings = 0;
	for (size_t i = 0; i < nitems(fields); i++)
		put(fields[i], 4);
	put(0, 8);
	put(flags, 8);
}

static void
begin(uint32_t kind, uint64_t time)
{
	record_at = used;
	put(kind, 4);
	put(0, 4);
	put(time, 8);
}

static void
end(void)
{
	const size_t after = used;

	used = record_at + 4;
	put(after - record_at, 4);
	used = after;
}

/* Each byte of the code is its offset. */
static void
load(uint64_t time, uint64_t start, uint64_t size, const char *name)
{
	begin(0, time);
	put(0, 8);
	put(start, 8);
	put(start, 8);
	put(size, 8);
	put(0, 8);
	put_bytes(name, strlen(name) + 1);
	for (size_t i = 0; i < size; i++)
		put(i, 1);
	end();
}

static void
begin_lines(uint64_t start, uint64_t count)
{
	begin(2, 0);
	put(start, 8);
	put(count, 8);
}

static void
put_line(uint64_t address, uint32_t line, const char *file, size_t size)
{
	put(address, 8);
	put(line, 4);
	put(0, 4);
	put_bytes(file, size);
}

static struct jitdump *
read_first(size_t size)
{
	const char *path = test_scratch("jit-7.dump");
	struct jitdump *dump;

	test_write_file(path, bytes, size);
	dump = jitdump_create(open(path, O_RDWR), path);
	jitdump_read(dump);
	return dump;
}

static const char *
name_or_none(const struct symbol *symbol)
{
	return symbol != NULL ? symbol->name : "";
}

static void
names_go_by_time_in_either_byte_order(void **state)
{
	for (int i = 1; i >= 0; i--) {
		struct jitdump *d;
		uint8_t code[8];

		big_endian = i;
		header(0, 0);
		load(10, 0x1000, 32, "old");
		load(20, 0x1010, 32, "new");
		begin(9, 25); /* of a kind that is not known */
		end();
		begin(1, 30);
		put(0, 8);
		put(0, 8);
		put(0x1010, 8);
		put(0x5000, 8);
		end();
		d = read_first(used);
		assert_string_equal(
		    name_or_none(jitdump_find(d, 0x1010, 9)), "");
		assert_string_equal(
		    name_or_none(jitdump_find(d, 0x1010, 19)), "old");
		assert_string_equal(
		    name_or_none(jitdump_find(d, 0x1010, 20)), "new");
		assert_string_equal(
		    name_or_none(jitdump_find(d, 0x501f, 29)), "");
		assert_string_equal(
		    name_or_none(jitdump_find(d, 0x501f, 30)), "new");
		assert_string_equal(
		    name_or_none(jitdump_find_sole(d, 0x100f)), "old");
		assert_null(jitdump_find_sole(d, 0x1010));
		assert_int_equal(jitdump_code(d, jitdump_find(d, 0x5000, 30),
				     0x501d, code, 8),
		    3);
		assert_memory_equal(code, "\x1d\x1e\x1f", 3);
		assert_true(d->timed);
		assert_int_equal(warnings, 0);
		jitdump_free(d);
	}
}

static void
assert_line(const struct jitdump *d, uint64_t address, const char *expected)
{
	char text[PATH_MAX + 64] = "";
	struct jit_line line;

	if (jitdump_line(
		d, jitdump_find(d, address, UINT64_MAX), address, &line))
		snprintf(text, sizeof(text), "%s:%u %lx-%lx", line.file,
		    line.line, line.start, line.end);
	assert_string_equal(text, expected);
}

static void
lines_belong_to_the_next_load(void **state)
{
	struct jitdump *d;

	header(0, 0);
	begin_lines(0x100, 2);
	put_line(0x104, 5, "a.c", 4);
	put_line(0x110, 6, "\xff", 2);
	end();
	load(1, 0x100, 32, "f");
	load(2, 0x200, 32, "g");
	d = read_first(used);
	assert_line(d, 0x103, "");
	assert_line(d, 0x10f, "a.c:5 104-110");
	assert_line(d, 0x110, "a.c:6 110-120");
	assert_line(d, 0x210, "");
	jitdump_free(d);
}

static void
the_faults_of_v8_s_lines_are_mended_or_refused(void **state)
{
	static const char spoilt[] =
	    "\x07\xbaM!\0\0\0\0\xfc\xe4,\x9dX\xa9\xf5zme/a b.js";
	struct jitdump *d;

	header(V8, 0);
	begin_lines(0x100, 2);
	put_line(0x140, 5, spoilt, sizeof(spoilt));
	put_line(0x150, 6, spoilt, sizeof(spoilt));
	end();
	load(1, 0x100, 32, "JS:*f /home/someone/some/a b.js:4:1");
	begin_lines(0x200, 1);
	put_line(0x240, 5, spoilt, sizeof(spoilt));
	end();
	load(2, 0x200, 32, "JS:*g /home/someone/some/other.js:4:1");
	d = read_first(used);
	assert_line(d, 0x110, "/home/someone/some/a b.js:6 110-120");
	assert_line(d, 0x210, "");
	jitdump_free(d);
}

/* For: push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret. */
static void
put_unwinding(void)
{
	static const char table[] =
	    "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
	    "\x1c\0\0\0\x1c\0\0\0\xd8\xff\xff\xff\x08\0\0\0\0"
	    "\x41\x0e\x10\x86\2\x43\x0d\6\x43\x0c\7\x08\0\0\0";

	begin(4, 0);
	put(sizeof(table) - 1 + 20, 8);
	put(20, 8);
	put(0, 8);
	put_bytes(table, sizeof(table) - 1);
	put_bytes((uint8_t[20]) { 1 }, 20);
	end();
}

static void
unwind_tables_give_rows(void **state)
{
	static const int cfa[8][2] = { { X86_SP, 8 }, { X86_SP, 16 },
		{ X86_SP, 16 }, { X86_SP, 16 }, { X86_FP, 16 }, { X86_FP, 16 },
		{ X86_FP, 16 }, { X86_SP, 8 } };
	struct loose_eh_frame table = { .address = 0x7f0000001008,
		.machine = EM_X86_64 };
	struct cfi_row row;
	struct jitdump *d;

	header(0, 0);
	put_unwinding();
	load(1, 0x7f0000001000, 8, "f");
	load(1, 0x7f0000002000, 8, "g");
	d = read_first(used);
	assert_null(jitdump_eh_frame(d, &d->names.entries[1], &table.size));
	table.bytes = jitdump_eh_frame(d, &d->names.entries[0], &table.size);
	for (size_t i = 0; i < nitems(cfa); i++) {
		assert_true(
		    loose_eh_frame_row(&table, 0x7f0000001000 + i, &row));
		assert_int_equal(row.cfa.source, cfa[i][0]);
		assert_int_equal(row.cfa.offset, cfa[i][1]);
	}
	assert_false(loose_eh_frame_row(&table, 0x7f0000001008, &row));
	free((void *)table.bytes);
	jitdump_free(d);
}

static void
a_record_counts_once_it_is_whole(void **state)
{
	size_t ends[2];
	struct jitdump *d;

	header(0, 0);
	load(1, 0x100, 9, "first");
	ends[0] = used;
	put_unwinding();
	load(2, 0x200, 8, "second");
	ends[1] = used;
	d = read_first(0);
	for (size_t size = 1; size <= used; size++) {
		assert_int_equal(write(d->fd, bytes + size - 1, 1), 1);
		jitdump_read(d);
		assert_int_equal(
		    d->names.count, (size >= ends[0]) + (size >= ends[1]));
	}
	assert_int_equal(warnings, 0);
	jitdump_free(d);
}

static void
long_names_and_code_hide_nothing_after_them(void **state)
{
	static char name[100000];
	uint64_t seed = 1;
	struct jitdump *d;

	header(0, 1);
	memset(name, 'n', sizeof(name) - 1);
	load(1, 0x100, 8, name);
	for (uint64_t i = 1; i <= 100; i++)
		load(1, i << 20,
		    1 + test_random(&seed) % (i % 20 ? 2000 : 100000), "f");
	d = read_first(used);
	assert_int_equal(d->names.count, 101);
	assert_int_equal(strlen(d->names.entries[0].name), SYMBOL_NAME_MAX);
	assert_false(d->timed);
	jitdump_free(d);
}

static void
damage_costs_one_warning_and_no_earlier_name(void **state)
{
	uint64_t seed = 1;
	struct jitdump *d;
	size_t sound;

	for (int round = 0; round < 500; round++) {
		header(round % 2 ? V8 : 0, 0);
		load(1, 0x100, 8, "first");
		sound = used;
		begin_lines(0x200, 1);
		put_line(0x200, 5, "a.c", 4);
		end();
		put_unwinding();
		load(2, 0x200, 8, "second a.c:1:1");
		for (int i = 0; i < 3; i++)
			bytes[sound + test_random(&seed) % (used - sound)] =
			    (uint8_t)test_random(&seed);
		d = read_first(used);
		assert_string_equal(d->names.entries[0].name, "first");
		for (size_t i = 0; i < d->names.count; i++)
			(void)jitdump_line(d, &d->names.entries[i],
			    d->names.entries[i].start,
			    &(struct jit_line) { 0 });
		jitdump_read(d);
		assert_int_equal(warnings, d->stopped);
		jitdump_free(d);
	}
	header(0, 0);
	bytes[0] = 'x';
	jitdump_free(read_first(used));
	assert_int_equal(warnings, 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_go_by_time_in_either_byte_order),
		cmocka_unit_test(lines_belong_to_the_next_load),
		cmocka_unit_test(
		    the_faults_of_v8_s_lines_are_mended_or_refused),
		cmocka_unit_test(unwind_tables_give_rows),
		cmocka_unit_test(a_record_counts_once_it_is_whole),
		cmocka_unit_test(long_names_and_code_hide_nothing_after_them),
		cmocka_unit_test(damage_costs_one_warning_and_no_earlier_name),
	};

	warning_set_handler(keep_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
