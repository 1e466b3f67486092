#include "analysis/dwarf/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>

#include "analysis/dwarf/line_table.h"
#include "analysis/dwarf/package.h"
#include "analysis/dwarf/sections.h"
#include "analysis/elf/untrusted_open.h"
#include "base/array.h"

enum { NESTING_MAX = 128, SPANS_MAX = 1 << 22, OVERLAPS_MAX = 16 };
enum { AT_GNU_DISCRIMINATOR = 0x2136 }; /* <dwarf.h> lacks it */

/* Addresses that belong to a unit or a function. */
struct die_range {
	uint64_t start, end;
	Dwarf_Off die;
	size_t unit;
};

struct die_ranges {
	struct die_range *items;
	size_t count, capacity;
};

struct compile_unit {
	bool indexed, table_read;
	struct line_table table;
	Dwarf *dwarf; /* that holds its functions */
	struct package_unit packaged;
	struct die_ranges functions;
};

/* libdw's own search needs .debug_aranges, which clang leaves out. */
struct source_lines {
	const struct binary *binary;
	char problem[PATH_MAX];
	Dwarf *dwarf, *shared;
	struct binary *shared_file, *package;
	struct die_ranges ranges;
	struct compile_unit *units;
	size_t nunits;
};

static void
note_problem(struct source_lines *s, const char *cause, const char *file)
{
	if (s->problem[0] == '\0')
		(void)snprintf(
		    s->problem, sizeof(s->problem), "%s%.2048s", cause, file);
}

const char *
lines_problem(const struct source_lines *s)
{
	return s->problem[0] != '\0' ? s->problem : NULL;
}

static void
add_ranges(const struct source_lines *s, struct die_ranges *ranges,
    Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; ranges->count < SPANS_MAX &&
	     (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (binary_is_code(s->binary, start) && start < end &&
		    ARRAY_RESERVE(
			ranges->items, ranges->capacity, ranges->count + 1))
			ranges->items[ranges->count++] =
			    (struct die_range) { start, end,
				    dwarf_dieoffset(die), unit };
}

static int
by_start(const void *a, const void *b)
{
	return compare_u64(((const struct die_range *)a)->start,
	    ((const struct die_range *)b)->start);
}

static void
sort_ranges(struct die_ranges *ranges)
{
	if (ranges->count > 1)
		qsort(ranges->items, ranges->count, sizeof(struct die_range),
		    by_start);
}

static const struct die_range *
find_range(const struct die_ranges *ranges, uint64_t address)
{
	size_t after = 0;

	for (size_t left = ranges->count; left > 0; left /= 2)
		if (ranges->items[after + left / 2].start <= address) {
			after += left / 2 + 1;
			left--;
		}
	for (size_t back = 1; back <= min_u64(after, OVERLAPS_MAX); back++)
		if (address < ranges->items[after - back].end)
			return &ranges->items[after - back];
	return NULL;
}

/* Left to itself, libdw would open the path in the file, whatever it is. */
static bool
attach_shared(struct source_lines *s, const struct debug_query *query)
{
	struct build_id id = { 0 };
	struct debug_query shared = *query;
	char path[PATH_MAX];
	const char *name;
	const void *bytes;
	const ssize_t size =
	    dwelf_dwarf_gnu_debugaltlink(s->dwarf, &name, &bytes);

	if (size <= 0)
		return size == 0;

	id.size = (uint32_t)min_u64((uint64_t)size, sizeof(id.bytes));
	memcpy(id.bytes, bytes, id.size);
	(void)path_format(path, "%s%.*s%s", query->root ? query->root : "",
	    name[0] == '/' ? 0 : (int)(basename(query->path) - query->path),
	    query->path, name);
	shared.build_id = &id;
	shared.binary = NULL;
	if ((s->shared_file = debug_file_open(path, &id)) == NULL &&
	    (s->shared_file = debug_file_open(name, &id)) == NULL &&
	    (s->shared_file = debug_file_find(&shared)) == NULL) {
		note_problem(s,
		    "the file to which dwz moved a part of its debug information is missing, or of another build: ",
		    name);
		return false;
	}
	s->shared = sections_begin_dwarf(s->shared_file, DWARF_FOR_LINES);
	dwarf_setalt(s->dwarf, s->shared);
	return s->shared != NULL;
}

/* NULL if it is absent, or would unpack to an absurd size. */
static struct binary *
open_split_file(const char *path)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);

	if (b != NULL && sections_are_within_limit(b))
		return b;
	binary_close(b);
	return NULL;
}

/* It is PROGRAM.dwp, beside the program or where its debug file would be. */
static struct binary *
open_package(const struct debug_query *query)
{
	static const char *const directories[] = { "", "/usr/lib/debug" };
	const char *const roots[] = { query->root, "" };
	struct binary *b = NULL;
	char path[PATH_MAX];

	for (size_t r = query->root == NULL; r < nitems(roots); r++)
		for (size_t d = 0; b == NULL && d < nitems(directories); d++)
			if (path_format(path, "%s%s%s.dwp", roots[r],
				directories[d], query->path))
				b = open_split_file(path);
	return b;
}

struct source_lines *
lines_open(const struct binary *b, const struct debug_query *query)
{
	struct source_lines *s = calloc(1, sizeof(*s));
	Dwarf_Off at = 0, next;
	size_t header, count = 0;
	Dwarf_Die die;

	if (s == NULL ||
	    (s->dwarf = sections_begin_dwarf(b, DWARF_FOR_LINES)) == NULL) {
		lines_close(s);
		return NULL;
	}
	s->binary = b;
	s->package = open_package(query);
	if (!attach_shared(s, query)) {
		note_problem(s, "the file that dwz made for it is damaged", "");
		(void)dwarf_end(s->dwarf);
		s->dwarf = sections_begin_dwarf(b, DWARF_FOR_LINES_ALONE);
	}
	for (;
	     dwarf_nextcu(s->dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
	     at = next)
		if (dwarf_offdie(s->dwarf, at + header, &die) != NULL)
			add_ranges(s, &s->ranges, &die, count++);
	sort_ranges(&s->ranges);
	s->units = calloc(count + 1, sizeof(*s->units));
	if (s->units == NULL) {
		lines_close(s);
		return NULL;
	}
	s->nunits = count;
	return s;
}

/* Functions may lie in namespaces, types and other functions. */
static void
index_functions(const struct source_lines *s, struct die_ranges *ranges,
    Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth > NESTING_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_ranges(s, ranges, &die, 0);
		if (tag != DW_TAG_inlined_subroutine)
			index_functions(s, ranges, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* Moves to the block or inlined call in `scope' that holds the address. */
static bool
descend(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die) != 0)
		return false;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram &&
		    dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static const char *
text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &value));
}

static bool
read_packaged(struct source_lines *s, const struct binary *package,
    struct compile_unit *unit, Dwarf_Die *root, Dwarf_Die *split)
{
	package_close_unit(&unit->packaged);
	return package != NULL &&
	    package_open_unit(package, s->binary, root, &unit->packaged, split);
}

/* The DIE that has a unit's functions: that of its split unit, if it has one.
 */
static Dwarf_Die
full_unit(struct source_lines *s, struct compile_unit *unit, Dwarf_Die *root)
{
	const char *name = text_of(root, DW_AT_dwo_name);
	const char *directory = text_of(root, DW_AT_comp_dir);
	struct binary *dwo = NULL;
	char path[PATH_MAX];
	Dwarf_Die split;
	bool join, found;

	if (name == NULL && (name = text_of(root, DW_AT_GNU_dwo_name)) == NULL)
		return *root;
	if (read_packaged(s, s->package, unit, root, &split))
		return split;
	join = name[0] != '/' && directory != NULL;
	/* libdw would open a .dwo file whatever it is, and knows no zstd. */
	found = path_format(path, "%s%s%s", join ? directory : "",
		    join ? "/" : "", name) &&
	    (dwo = open_split_file(path)) != NULL &&
	    ((dwarf_cu_info(
		  root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
		 split.cu != NULL) ||
		read_packaged(s, dwo, unit, root, &split));
	binary_close(dwo);
	if (found)
		return split;
	note_problem(s,
	    "its split debug information is missing, of another build or unreadable, and is in no .dwp file beside it: ",
	    path);
	return *root;
}

/* gold can leave a discarded function over a live one; the symbol decides. */
static const struct die_range *
find_function(const struct die_ranges *ranges, uint64_t address, uint64_t entry)
{
	const struct die_range *range = find_range(ranges, entry);

	return range != NULL && range->start == entry && address < range->end ?
	    range :
	    find_range(ranges, address);
}

static bool
find_subprogram(struct source_lines *s, struct compile_unit *unit,
    Dwarf_Die *root, uint64_t address, uint64_t entry, Dwarf_Die *die)
{
	const struct die_range *function;

	if (!unit->indexed) {
		*die = full_unit(s, unit, root);
		unit->dwarf = dwarf_cu_getdwarf(die->cu);
		index_functions(s, &unit->functions, die, 0);
		sort_ranges(&unit->functions);
		unit->indexed = true;
	}
	function = find_function(&unit->functions, address, entry);
	return function != NULL &&
	    dwarf_offdie(unit->dwarf, function->die, die) != NULL;
}

/* Outermost first. */
static size_t
find_inlined(Dwarf_Die scope, uint64_t address, Dwarf_Die calls[NESTING_MAX])
{
	size_t count = 0;

	while (count < NESTING_MAX && descend(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	return count;
}

static const char *
function_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	if (name == NULL)
		name = text_of(die, DW_AT_MIPS_linkage_name);
	return name != NULL ? name : text_of(die, DW_AT_name);
}

static void
read_call_site(Dwarf_Die *root, Dwarf_Die *call, struct lines_place *place)
{
	Dwarf_Attribute value;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (!dwarf_formudata(
		dwarf_attr(call, DW_AT_call_line, &value), &number))
		place->line = (uint32_t)number;
	if (!dwarf_formudata(
		dwarf_attr(call, DW_AT_call_file, &value), &number) &&
	    dwarf_getsrcfiles(root, &files, NULL) == 0)
		place->file = dwarf_filesrc(files, number, NULL, NULL);
}

static bool
read_table(const struct binary *b, Dwarf_Die *root, struct line_table *table)
{
	struct cursor c = sections_read(b, ".debug_line");
	Dwarf_Attribute value;
	Dwarf_Word offset;

	if (c.size == 0 ||
	    dwarf_formudata(
		dwarf_attr(root, DW_AT_stmt_list, &value), &offset) != 0)
		return false;
	cursor_skip(&c, offset);
	return line_table_read(table, b, c);
}

static void
read_line(struct source_lines *s, struct compile_unit *unit, Dwarf_Die *root,
    uint64_t address, struct lines_place *place)
{
	static const char damaged[] = "its line table is missing or damaged";
	const struct line_row *row;
	Dwarf_Files *files;

	if (!unit->table_read && !read_table(s->binary, root, &unit->table))
		note_problem(s, damaged, "");
	unit->table_read = true;
	if ((row = line_table_find(&unit->table, address)) == NULL)
		return;
	if (dwarf_getsrcfiles(root, &files, NULL) == 0 &&
	    (place->file = dwarf_filesrc(files, row->file, NULL, NULL)) != NULL)
		place->line = row->line;
	else
		note_problem(s, damaged, "");
}

size_t
lines_find(struct source_lines *s, uint64_t address, uint64_t entry,
    bool inlines, struct lines_place *places, size_t max)
{
	const struct die_range *range = find_range(&s->ranges, address);
	Dwarf_Die root, function, calls[NESTING_MAX];
	size_t ncalls = 0, count = 0;
	struct lines_place place = { 0 };

	if (range == NULL || dwarf_offdie(s->dwarf, range->die, &root) == NULL)
		return 0;
	place.directory = text_of(&root, DW_AT_comp_dir);
	read_line(s, &s->units[range->unit], &root, address, &place);
	if (inlines &&
	    find_subprogram(
		s, &s->units[range->unit], &root, address, entry, &function))
		ncalls = find_inlined(function, address, calls);
	while (ncalls-- > 0) {
		place.function = function_name(&calls[ncalls]);
		if (place.function == NULL)
			note_problem(s,
			    "the names of its inlined functions cannot be read",
			    "");
		else if (count + 1 < max)
			places[count++] = place;
		place = (struct lines_place) { .directory = place.directory };
		read_call_site(&root, &calls[ncalls], &place);
	}
	places[count++] = place;
	return count;
}

/* 0 if the attribute is absent. */
static uint32_t
number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute value;
	Dwarf_Word number;

	return dwarf_formudata(
		   dwarf_attr_integrate(die, name, &value), &number) == 0 ?
	    (uint32_t)number :
	    0;
}

static bool
is_from_gcc(Dwarf_Die *die)
{
	Dwarf_Die root;
	const char *producer = dwarf_diecu(die, &root, NULL, NULL) != NULL ?
	    text_of(&root, DW_AT_producer) :
	    NULL;

	return producer != NULL &&
	    strncmp(producer, "GNU ", strlen("GNU ")) == 0;
}

size_t
lines_find_scopes(struct source_lines *s, uint64_t address, uint64_t entry,
    struct lines_scope *scopes, size_t max)
{
	const struct die_range *range = find_range(&s->ranges, address);
	Dwarf_Die root, dies[1 + NESTING_MAX];
	struct lines_place unused = { 0 };
	const struct line_row *row;
	struct compile_unit *unit;
	size_t count;
	bool gcc;

	if (range == NULL || dwarf_offdie(s->dwarf, range->die, &root) == NULL)
		return 0;
	unit = &s->units[range->unit];
	read_line(s, unit, &root, address, &unused);
	if ((row = line_table_find(&unit->table, address)) == NULL ||
	    !find_subprogram(s, unit, &root, address, entry, &dies[0]) ||
	    (count = 1 + find_inlined(dies[0], address, dies + 1)) > max)
		return 0;
	gcc = is_from_gcc(&dies[0]);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Die *die = &dies[count - 1 - i];

		scopes[i] = (struct lines_scope) { function_name(die),
			number_of(die, DW_AT_decl_line),
			i == 0 ? row->line :
				 number_of(die + 1, DW_AT_call_line),
			i == 0 ? row->discriminator :
				 number_of(die + 1, AT_GNU_DISCRIMINATOR) };
		if (scopes[i].function == NULL)
			return 0;
		if (gcc)
			scopes[i].discriminator = 0;
	}
	return count;
}

void
lines_close(struct source_lines *s)
{
	if (s == NULL)
		return;
	for (size_t i = 0; s->units != NULL && i < s->nunits; i++) {
		free(s->units[i].functions.items);
		free(s->units[i].table.rows);
		package_close_unit(&s->units[i].packaged);
	}
	free(s->units);
	free(s->ranges.items);
	(void)dwarf_end(s->dwarf);
	(void)dwarf_end(s->shared);
	binary_close(s->shared_file);
	binary_close(s->package);
	free(s);
}
