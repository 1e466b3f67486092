#include "analysis/image/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "analysis/image/files.h"
#include "base/array.h"

enum { NESTING_MAX = 128, SPANS_MAX = 1 << 22, OVERLAPS_MAX = 16 };

/* Addresses that belong to a unit or a function. */
struct span {
	uint64_t start, end;
	Dwarf_Off die;
	size_t unit;
};

struct spans {
	struct span *items;
	size_t count, capacity;
};

struct unit {
	bool indexed;
	struct spans functions;
};

/* libdw's own search needs .debug_aranges, which clang leaves out. */
struct lines {
	Dwarf *dwarf, *shared;
	struct binary *shared_file;
	struct spans spans;
	struct unit *units;
	size_t nunits;
};

static uint64_t
unpacked_size(const struct binary *b, const struct section *s)
{
	struct cursor c = binary_contents(b, s);

	if (strncmp(s->name, ".zdebug", 7) == 0) {
		cursor_skip(&c, 4);
		c.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
		return cursor_u64(&c);
	}
	if (!(s->header.sh_flags & SHF_COMPRESSED))
		return 0;
	if (b->header.e_ident[EI_CLASS] == ELFCLASS32) {
		cursor_skip(&c, 4);
		return cursor_u32(&c);
	}
	cursor_skip(&c, 8);
	return cursor_u64(&c);
}

static bool
is_needless(const struct section *s, enum dwarf_use use)
{
	static const char *const for_lines[] = { "info", "abbrev", "str",
		"line", "line_str", "ranges", "rnglists", "addr",
		"str_offsets" };
	const char *const kind = strstr(s->name, "debug_");

	if (kind == NULL)
		return false;
	if (use == DWARF_FOR_FRAMES)
		return strcmp(kind + strlen("debug_"), "frame") != 0;
	for (size_t i = 0; i < nitems(for_lines); i++)
		if (strcmp(kind + strlen("debug_"), for_lines[i]) == 0)
			return false;
	return true;
}

/* libdw unpacks every section that it can see, which is most of its cost. */
static void
hide_needless(const struct binary *b, enum dwarf_use use, bool hide)
{
	for (size_t i = 0; i < b->nsections; i++) {
		Elf_Scn *const section = elf_getscn(b->elf, i);
		GElf_Shdr header;

		if (!is_needless(&b->sections[i], use) ||
		    gelf_getshdr(section, &header) == NULL)
			continue;
		header.sh_type =
		    hide ? SHT_NOBITS : b->sections[i].header.sh_type;
		(void)gelf_update_shdr(section, &header);
	}
}

Dwarf *
lines_begin_dwarf(const struct binary *b, enum dwarf_use use)
{
	uint64_t allowed = max_u64(128 << 20,
	    20 * min_u64(b->size, (uint64_t)b->status.st_blocks * 512));
	Dwarf *dwarf;

	for (size_t i = 0; i < b->nsections; i++) {
		const uint64_t size = is_needless(&b->sections[i], use) ?
		    0 :
		    unpacked_size(b, &b->sections[i]);

		if (size > allowed)
			return NULL;
		allowed -= size;
	}
	hide_needless(b, use, true);
	dwarf = dwarf_begin_elf(b->elf, DWARF_C_READ, NULL);
	hide_needless(b, use, false);
	return dwarf;
}

static void
add_spans(struct spans *spans, Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; spans->count < SPANS_MAX &&
	     (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		/* Linkers leave the code that they discard at 0. */
		if (start != 0 && start < end &&
		    ARRAY_RESERVE(
			spans->items, spans->capacity, spans->count + 1))
			spans->items[spans->count++] = (struct span) { start,
				end, dwarf_dieoffset(die), unit };
}

static int
by_start(const void *a, const void *b)
{
	return compare_u64(
	    ((const struct span *)a)->start, ((const struct span *)b)->start);
}

static void
sort_spans(struct spans *spans)
{
	if (spans->count > 1)
		qsort(
		    spans->items, spans->count, sizeof(struct span), by_start);
}

static const struct span *
find_span(const struct spans *spans, uint64_t address)
{
	size_t after = 0;

	for (size_t left = spans->count; left > 0; left /= 2)
		if (spans->items[after + left / 2].start <= address) {
			after += left / 2 + 1;
			left--;
		}
	for (size_t back = 1; back <= min_u64(after, OVERLAPS_MAX); back++)
		if (address < spans->items[after - back].end)
			return &spans->items[after - back];
	return NULL;
}

/* Left to itself, libdw would open the path in the file, whatever it is. */
static bool
attach_shared(struct lines *s, const struct debug_query *query)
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
	if ((s->shared_file = debugfile_open(path, &id)) == NULL &&
	    (s->shared_file = debugfile_open(name, &id)) == NULL &&
	    (s->shared_file = debugfile_find(&shared)) == NULL)
		return false;
	s->shared = lines_begin_dwarf(s->shared_file, DWARF_FOR_LINES);
	dwarf_setalt(s->dwarf, s->shared);
	return s->shared != NULL;
}

struct lines *
lines_open(const struct binary *b, const struct debug_query *query)
{
	struct lines *s = calloc(1, sizeof(*s));
	Dwarf_Off at = 0, next;
	size_t header, count = 0;
	Dwarf_Die die;

	if (s == NULL ||
	    (s->dwarf = lines_begin_dwarf(b, DWARF_FOR_LINES)) == NULL ||
	    !attach_shared(s, query)) {
		lines_close(s);
		return NULL;
	}
	for (;
	     dwarf_nextcu(s->dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
	     at = next)
		if (dwarf_offdie(s->dwarf, at + header, &die) != NULL)
			add_spans(&s->spans, &die, count++);
	sort_spans(&s->spans);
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
index_functions(struct spans *spans, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth > NESTING_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_spans(spans, &die, 0);
		if (tag != DW_TAG_inlined_subroutine)
			index_functions(spans, &die, depth + 1);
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

/* Outermost first. */
static size_t
find_inlined(struct lines *s, struct unit *unit, Dwarf_Die *root,
    uint64_t address, Dwarf_Die calls[NESTING_MAX])
{
	const struct span *function;
	Dwarf_Die scope;
	size_t count = 0;

	if (!unit->indexed) {
		index_functions(&unit->functions, root, 0);
		sort_spans(&unit->functions);
		unit->indexed = true;
	}
	function = find_span(&unit->functions, address);
	if (function == NULL || !dwarf_offdie(s->dwarf, function->die, &scope))
		return 0;
	while (count < NESTING_MAX && descend(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	return count;
}

static const char *
text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &value));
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

size_t
lines_find(struct lines *s, uint64_t address, bool inlines,
    struct lines_place *places, size_t max)
{
	const struct span *span = find_span(&s->spans, address);
	Dwarf_Die root, calls[NESTING_MAX];
	size_t ncalls = 0, count = 0;
	struct lines_place place = { 0 };
	Dwarf_Line *line;
	int number;

	if (span == NULL || dwarf_offdie(s->dwarf, span->die, &root) == NULL)
		return 0;
	place.directory = text_of(&root, DW_AT_comp_dir);
	line = dwarf_getsrc_die(&root, address);
	if (line != NULL && dwarf_lineno(line, &number) == 0) {
		place.file = dwarf_linesrc(line, NULL, NULL);
		place.line = (uint32_t)number;
	}
	if (inlines)
		ncalls = find_inlined(
		    s, &s->units[span->unit], &root, address, calls);
	while (ncalls-- > 0) {
		place.function = function_name(&calls[ncalls]);
		if (place.function != NULL && count + 1 < max)
			places[count++] = place;
		place = (struct lines_place) { .directory = place.directory };
		read_call_site(&root, &calls[ncalls], &place);
	}
	places[count++] = place;
	return count;
}

void
lines_close(struct lines *s)
{
	if (s == NULL)
		return;
	for (size_t i = 0; i < s->nunits; i++)
		free(s->units[i].functions.items);
	free(s->units);
	free(s->spans.items);
	(void)dwarf_end(s->dwarf);
	(void)dwarf_end(s->shared);
	binary_close(s->shared_file);
	free(s);
}
