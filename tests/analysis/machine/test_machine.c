/* Address spaces, logged names, kernels, FreeBSD's maps, and the limits. */
#include "analysis/machine/stream.h"

#include <unistd.h>

#include "analysis/machine/process.h"
#include "analysis/symbols/kallsyms.h"
#include "analysis/symbols/kallsyms_cache.h"

enum { PAGE = 4096 };

static struct machine *
machine_under(const char *root)
{
	warnings = 0;
	return machine_create(&(struct machine_options) { .root = root });
}

static struct pmc_record
symbol_record(int32_t pid, uint32_t object, uint64_t start, uint64_t length,
    const char *name)
{
	struct pmc_record r = record_blank(PMC_RECORD_SYMBOL, 0);

	r.pid = pid;
	r.u.symbol = (struct pmc_record_symbol) { object, start, length, name };
	return r;
}

enum { PIDS = 4, PAGES = 640 };

struct page {
	const char *path; /* NULL if unmapped */
	uint64_t offset;
};

static void
change_at_random(
    struct machine *m, struct page model[PIDS][PAGES], uint64_t *seed)
{
	static const char *const paths[] = { NULL, "//anon", "/none/a",
		"/none/b" };
	const int32_t pid = (int32_t)(test_random(seed) % PIDS);
	const int32_t other = (pid + 1) % PIDS;
	const uint64_t kind = test_random(seed) % 20;
	const uint64_t first = test_random(seed) % PAGES;
	const uint64_t count = 1 +
	    test_random(seed) %
		min_u64(test_random(seed) % 200 ? 3 : 400, PAGES - first);
	struct pmc_record r =
	    map_record(pid, first * PAGE, count * PAGE, paths[kind % 4]);

	if (kind == 18) {
		r = task_record(PMC_RECORD_FORK, pid, other);
		memcpy(model[pid], model[other], sizeof(model[pid]));
	} else if (kind == 19 && first < 10) {
		r = task_record(PMC_RECORD_EXEC, pid, 0);
		memset(model[pid], 0, sizeof(model[pid]));
	} else {
		r.u.map.offset = test_random(seed) % 100 * PAGE;
		if (r.u.map.path == NULL)
			r.type = PMC_RECORD_UNMAP;
		for (uint64_t i = 0; i < count; i++)
			model[pid][first + i] = (struct page) { r.u.map.path,
				r.u.map.offset + i * PAGE };
	}
	apply(m, r);
}

static void
check_page(struct machine *m, int32_t pid, uint64_t pc, struct page page)
{
	struct image_info info;
	struct place place;

	assert_int_equal(machine_locate(m, pid, pc, &place), page.path != NULL);
	if (page.path == NULL)
		return;
	image_get_info(place.image, &info);
	assert_int_equal(info.kind == IMAGE_JIT, page.path[1] == '/');
	assert_int_equal(place.address,
	    info.kind == IMAGE_JIT ? pc : page.offset + pc % PAGE);
	if (info.kind != IMAGE_JIT)
		assert_string_equal(info.path, page.path);
}

static void
spaces_follow_a_model(void **state)
{
	static struct page model[PIDS][PAGES], before[PIDS][PAGES];
	struct machine *m = machine_under(NULL);
	uint64_t seed = 7, keys[PIDS] = { 0 };

	for (int step = 0; step < 4000; step++) {
		memcpy(before, model, sizeof(model));
		change_at_random(m, model, &seed);
		for (int32_t pid = 0; pid < PIDS; pid++) {
			const uint64_t key = machine_space_key(m, pid);

			for (uint64_t i = 0;
			     (key != keys[pid] || step % 16 == 0) && i < PAGES;
			     i++)
				check_page(m, pid,
				    i * PAGE + step % 2 * (PAGE - 1),
				    model[pid][i]);
			for (uint64_t i = 0; key == keys[pid] && i < PAGES; i++)
				if (memcmp(&before[pid][i], &model[pid][i],
					sizeof(struct page)) != 0) {
					check_page(
					    m, pid, i * PAGE, before[pid][i]);
					check_page(
					    m, pid, i * PAGE, model[pid][i]);
				}
			keys[pid] = key;
		}
	}
	machine_free(m);
}

static void
an_ended_process_lingers_until_its_pid_is_reused(void **state)
{
	struct machine *m = machine_under(NULL);

	apply(m, map_record(5, PAGE, PAGE, "/none/a"));
	apply(m, task_record(PMC_RECORD_EXIT, 5, 0));
	assert_string_equal(name_at(m, 5, PAGE), "");
	apply(m, map_record(5, 9 * PAGE, PAGE, "/none/b"));
	assert_string_equal(name_at(m, 5, PAGE), "unmapped");
	for (int32_t pid = 10; pid < 10000; pid++) {
		apply(m, task_record(PMC_RECORD_FORK, pid, 5));
		apply(m, task_record(PMC_RECORD_EXIT, pid, 5));
	}
	assert_in_range(m->processes.count, 1, ENDED_MAX + 1);
	assert_string_equal(name_at(m, 5, 9 * PAGE), "");
	machine_free(m);
}

static void
logged_names_need_no_file(void **state)
{
	struct machine *m = machine_under(NULL);
	struct pmc_record map = map_record(1, 0x5000, PAGE, "/none/a");

	map.u.map.object = 3;
	map.u.map.flags = PMC_MAP_BIAS;
	map.u.map.bias = 0x4000;
	apply(m, map);
	apply(m, symbol_record(-1, 3, 0x1010, 4, "inner"));
	apply(m, symbol_record(-1, 3, 0x1000, 0x40, "_ZN1a1bEi"));
	apply(m, symbol_record(-1, 4, 0x1040, 0x40, "of no map"));
	assert_string_equal(name_at(m, 1, 0x503f), "a::b");
	assert_string_equal(name_at(m, 1, 0x5010), "inner");
	assert_string_equal(name_at(m, 1, 0x5040), "");
	/* In the next recording, the number means another file. */
	apply(m, record_blank(PMC_RECORD_START, 0));
	apply(m, map);
	assert_string_equal(name_at(m, 1, 0x503f), "");
	assert_int_equal(warnings, 0);
	machine_free(m);
}

static void
replaced_code_keeps_its_name_in_old_samples(void **state)
{
	enum { FUNCTIONS = 5000 };
	static struct place places[FUNCTIONS];
	struct machine *m = machine_under(NULL);
	struct source_frame frame;
	char name[16];

	apply(m, map_record(1, PAGE, PAGE, "//anon"));
	for (int i = 0; i < FUNCTIONS; i++) {
		const uint64_t key = machine_space_key(m, 1);

		snprintf(name, sizeof(name), "f%d", i);
		apply(m, symbol_record(1, 0, PAGE + i % 3, 16, name));
		assert_true(i == 0 || machine_space_key(m, 1) != key);
		assert_true(machine_locate(m, 1, PAGE + 8, &places[i]));
		if (i != 1000)
			continue;
		assert_int_equal(
		    image_describe(places[0].image, PAGE + 8, &frame, 1), 1);
		assert_string_equal(frame.name, "f0");
	}
	/* The first is found by a search, which by now gives up. */
	assert_int_equal(
	    image_describe(places[0].image, PAGE + 8, &frame, 1), 0);
	for (int i = 1; i < FUNCTIONS; i++) {
		snprintf(name, sizeof(name), "f%d", i);
		assert_int_equal(
		    image_describe(places[i].image, PAGE + 8, &frame, 1), 1);
		assert_string_equal(frame.name, name);
	}
	machine_warn_of_limits(m);
	machine_warn_of_limits(m);
	assert_int_equal(warnings, 1);
	assert_string_equal(last_warning,
	    "1 JIT addresses are unnamed, past the limit of 4096 functions in 2 KiB of code");
	machine_free(m);
}

static uint64_t
kernel_address(const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char found[512] = "";
	uintmax_t address = 0;

	while (file != NULL && strcmp(found, name) != 0 &&
	    fscanf(file, "%jx %*c %511s%*[^\n]", &address, found) == 2)
		;
	if (file != NULL)
		fclose(file);
	return strcmp(found, name) == 0 ? address : 0;
}

static void
check_kernel(
    const struct build_id *id, uint64_t start, uint64_t pc, const char *name)
{
	struct machine *m = machine_under(NULL);
	struct pmc_record map =
	    map_record(-1, start, 64 << 20, "[kernel.kallsyms]");

	map.u.map.build_id_size = id->size;
	memcpy(map.u.map.build_id, id->bytes, id->size);
	apply(m, map);
	assert_string_equal(name_at(m, -1, pc), name);
	assert_int_equal(warnings, name[0] == '\0');
	machine_free(m);
}

static void
only_the_recorded_kernel_gives_names(void **state)
{
	const uint64_t text = kernel_address("_stext");
	const uint64_t pc = kernel_address("vfs_read");
	struct build_id id = { 0 };

	if (text == 0 || !kernel_build_id("[kernel]", &id))
		skip_because("the kernel's addresses or build id are hidden");
	check_kernel(&id, text + KERNEL_ALIGNMENT, pc + KERNEL_ALIGNMENT, "");
	check_kernel(&id, text, pc, "vfs_read");
	check_kernel(&(struct build_id) { 0 }, text, pc, "");
	id.bytes[0] ^= 1;
	check_kernel(&id, text, pc, "");
}

/* An ordinary program stands for the vmlinux of a kernel that has been moved.
 */
static void
another_kernel_is_named_by_its_file(void **state)
{
	const uint64_t slide = 0xffffffff80000000;
	const uint64_t pc =
	    slide + landmark(test_workload("paths-fixed"), "burn").address;
	const char *problem;
	struct binary *b = binary_open(test_workload("paths-fixed"), &problem);
	struct pmc_record map =
	    map_record(-1, slide + b->text_start, 1 << 20, "[kernel.kallsyms]");

	copy_workload("paths-fixed", test_scratch("vmlinux"));
	map.u.map.build_id_size = b->build_id.size;
	memcpy(map.u.map.build_id, b->build_id.bytes, b->build_id.size);
	for (int other_build = 0; other_build <= 1; other_build++) {
		struct machine *m = machine_create(&(struct machine_options) {
		    .kernel_dir = test_scratch("") });

		map.u.map.build_id[0] ^= other_build;
		apply(m, map);
		assert_string_equal(
		    name_at(m, -1, pc), other_build ? "" : "burn");
		machine_free(m);
	}
	binary_close(b);
}

static void
the_kernel_cache_moves_with_the_kernel(void **state)
{
	const struct build_id id = { 2, { 0xab, 0xcd } };
	struct symbol items[] = { { 0x200010, 16, 0, "one" },
		{ 0x200020, 8, 0, "two" } };
	const struct symbols written = {
		.items = items, .count = 2, .strings.bytes = 8
	};
	const struct kernel_text moved = { &id, 0x600000, 0x601000 };
	struct symbols *read = calloc(1, sizeof(*read));
	const char *path;
	char *bytes;
	size_t size;

	assert_false(kallsyms_cache_read(&moved, read));
	kallsyms_cache_write(
	    &(struct kernel_text) { &id, 0x200000, 0x201000 }, &written);
	assert_true(kallsyms_cache_read(&moved, read));
	assert_string_equal(symbols_find(read, 0x600027)->name, "two");
	assert_null(symbols_find(read, 0x600028));
	symbols_free(read);
	read = calloc(1, sizeof(*read));
	bytes = test_read_file(
	    path = test_scratch("cache/libpmc/kernel-abcd-0-1000"), &size);
	for (size_t i = 0; i < size; i++) {
		bytes[i] ^= 1;
		test_write_file(path, bytes, size);
		assert_false(kallsyms_cache_read(&moved, read));
		bytes[i] ^= 1;
	}
	free(bytes);
	symbols_free(read);
}

static void
modules_end_at_their_next_symbol(void **state)
{
	static const char text[] = "ffff000000001000 T _text\n"
				   "ffff000000009040 t second\t[mod]\n"
				   "ffff000000009080 d table\t[mod]\n"
				   "ffff000000009000 t first\t[mod]\n";
	const uint64_t base = 0xffff000000009000;
	struct symbols *s = calloc(1, sizeof(*s));

	test_write_file(test_scratch("kallsyms"), text, strlen(text));
	assert_null(symbols_add_kallsyms(
	    s, test_scratch("kallsyms"), base, base + PAGE, 0));
	symbols_sort(s);
	assert_string_equal(symbols_find(s, base + 0x3f)->name, "first");
	assert_string_equal(symbols_find(s, base + 0x7f)->name, "second");
	assert_null(symbols_find(s, base + 0x80));
	symbols_free(s);
}

static struct machine *
freebsd_machine(const char *root, const char *program, uint64_t start)
{
	struct machine *m = machine_under(root);
	struct pmc_record r = record_blank(PMC_RECORD_START, 0);

	r.u.start.origin = PMC_ORIGIN_FREEBSD;
	apply(m, r);
	r = task_record(PMC_RECORD_EXEC, 1, 0);
	r.u.task.path = program;
	apply(m, r);
	r = map_record(1, start, 0, "/library");
	r.u.map.flags = PMC_MAP_TEXT_START;
	apply(m, r);
	r.pid = -1;
	r.u.map.path = "module.ko";
	apply(m, r);
	return m;
}

static void
freebsd_s_maps_are_sized_by_their_files(void **state)
{
	const uint64_t start = 0x800000000;
	const uint64_t burn =
	    landmark(test_workload("paths-fixed"), "burn").address;
	const struct landmark first =
	    landmark(test_workload("plugin-first.so"), "first");
	const uint64_t pc = start + first.address - first.text_base;
	struct machine *m;

	mkdir(test_scratch("boot"), 0700);
	mkdir(test_scratch("boot/kernel"), 0700);
	copy_workload("paths-fixed", test_scratch("program"));
	copy_workload("plugin-first.so", test_scratch("library"));
	copy_workload("plugin-first.so", test_scratch("boot/kernel/module.ko"));
	m = freebsd_machine(test_scratch(""), "/program", start);
	assert_string_equal(name_at(m, 1, burn), "burn");
	assert_string_equal(name_at(m, 1, pc), "first");
	assert_string_equal(name_at(m, -1, pc), "first");
	assert_string_equal(name_at(m, 1, start + (1 << 20)), "unmapped");
	machine_free(m);
	/* A Linux file that merely has the same path gives no names. */
	m = freebsd_machine(NULL, test_scratch("program"), start);
	assert_string_equal(name_at(m, 1, burn), "unmapped");
	assert_string_equal(name_at(m, 1, pc), "");
	machine_free(m);
}

static struct pmc_record
one_more_mapping(int32_t i)
{
	return map_record(
	    1, (UINT64_C(1) << 40) - (uint64_t)i * 2 * PAGE, PAGE, "/none/a");
}

static struct pmc_record
one_more_copy(int32_t i)
{
	if (i < 1000)
		return one_more_mapping(i);
	return i % 2 == 0 ? task_record(PMC_RECORD_FORK, i, 1) :
			    map_record(i - 1, PAGE, PAGE, "/none/a");
}

static struct pmc_record
one_more_process(int32_t i)
{
	return task_record(PMC_RECORD_FORK, i + 2, 1);
}

static struct pmc_record
one_more_file(int32_t i)
{
	struct pmc_record r = map_record(1, PAGE, PAGE, "/none/a");

	r.u.map.inode = i;
	return r;
}

static struct pmc_record
one_more_name(int32_t i)
{
	return i == 0 ? map_record(1, 0, UINT64_MAX, "//anon") :
			symbol_record(1, 0, (uint64_t)i << 26, 1 << 26, "vast");
}

static void
input_past_a_limit_is_counted_and_the_rest_is_named(void **state)
{
	static const struct {
		struct pmc_record (*make)(int32_t);
		const char *text;
	} floods[] = {
		{ one_more_mapping,
		    "37856 mappings are unnamed, past the limit of 262144" },
		{ one_more_copy, "96 MiB of address spaces" },
		{ one_more_process, "37857 records of processes" },
		{ one_more_file, "234465 mappings or JIT addresses" },
		{ one_more_name, "MiB of function names" }
	};

	for (size_t f = 0; f < nitems(floods); f++) {
		struct machine *m = machine_under(NULL);

		apply(m, map_record(0, PAGE, PAGE, "//anon"));
		apply(m, symbol_record(0, 0, PAGE, 16, "early"));
		for (int32_t i = 0; i < 300000; i++)
			apply(m, floods[f].make(i));
		assert_string_equal(name_at(m, 0, PAGE), "early");
		assert_in_range(m->space_bytes, 1, SPACE_BYTES_MAX / 4 * 5);
		machine_warn_of_limits(m);
		machine_warn_of_limits(m);
		assert_int_equal(warnings, 1);
		if (strstr(last_warning, floods[f].text) == NULL)
			fail_msg("%s", last_warning);
		machine_free(m);
	}
}

static void
what_replaces_code_past_a_limit_does_not_take_its_name(void **state)
{
	struct machine *m = machine_under(NULL);
	struct source_frame frame;
	struct place old;

	apply(m, map_record(0, PAGE, PAGE, "//anon"));
	apply(m, symbol_record(0, 0, PAGE, 16, "old"));
	assert_true(machine_locate(m, 0, PAGE, &old));
	for (int32_t i = 0; m->excess.name_bytes == 0; i++)
		apply(m, one_more_name(i));
	apply(m, symbol_record(0, 0, PAGE, 16, "new"));
	assert_string_equal(name_at(m, 0, PAGE), "");
	assert_int_equal(image_describe(old.image, PAGE, &frame, 1), 1);
	assert_string_equal(frame.name, "old");
	for (int32_t i = 0; m->excess.space_bytes == 0; i++)
		apply(m, one_more_copy(i));
	apply(m, map_record(0, PAGE, PAGE, "/none/b"));
	assert_string_equal(name_at(m, 0, PAGE), "unmapped");
	machine_free(m);
}

static void
forked_workers_share_their_mappings(void **state)
{
	struct machine *m = machine_under(NULL);

	for (int32_t i = 0; i < 20000; i++)
		apply(m, one_more_mapping(i));
	for (int32_t pid = 2; pid < 2002; pid++) {
		apply(m, task_record(PMC_RECORD_FORK, pid, 1));
		apply(m, map_record(pid, PAGE, PAGE, "//anon"));
		apply(m, symbol_record(pid, 0, PAGE, 16, "work"));
		assert_string_equal(name_at(m, pid, PAGE), "work");
		assert_string_equal(
		    name_at(m, pid, one_more_mapping(pid).u.map.start), "");
	}
	assert_string_equal(name_at(m, 1, PAGE), "unmapped");
	assert_in_range(m->space_bytes, 1, 20 << 20);
	apply(m, record_blank(PMC_RECORD_START, 0));
	assert_int_equal(m->space_bytes, 0);
	machine_free(m);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spaces_follow_a_model),
		cmocka_unit_test(
		    an_ended_process_lingers_until_its_pid_is_reused),
		cmocka_unit_test(logged_names_need_no_file),
		cmocka_unit_test(replaced_code_keeps_its_name_in_old_samples),
		cmocka_unit_test(only_the_recorded_kernel_gives_names),
		cmocka_unit_test(another_kernel_is_named_by_its_file),
		cmocka_unit_test(the_kernel_cache_moves_with_the_kernel),
		cmocka_unit_test(modules_end_at_their_next_symbol),
		cmocka_unit_test(freebsd_s_maps_are_sized_by_their_files),
		cmocka_unit_test(
		    input_past_a_limit_is_counted_and_the_rest_is_named),
		cmocka_unit_test(
		    what_replaces_code_past_a_limit_does_not_take_its_name),
		cmocka_unit_test(forked_workers_share_their_mappings),
	};

	setenv("XDG_CACHE_HOME", test_scratch("cache"), 1);
	unsetenv("DEBUGINFOD_URLS");
	warning_set_handler(keep_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
