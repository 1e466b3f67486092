#include "analysis/elf/pclntab.h"

#include "base/leb128.h"
#include "base/macros.h"

#define MAGIC_1_18 0xfffffff0u
#define MAGIC_1_20 0xfffffff1u

/* The most pairs that are read of one function's table of values. */
enum { PC_VALUES_MAX = 1 << 20 };
/* Which of a function's tables and data describe its inlined calls. */
enum { PCDATA_INLINED = 2, FUNCDATA_INLINING_TREE = 3 };
/* Words of the runtime's moduledata, which begins with the header's address. */
enum { MODULE_TEXT = 22, MODULE_FUNCDATA_1_18 = 38, MODULE_FUNCDATA = 40 };

static struct cursor
from(struct cursor c, uint64_t offset)
{
	cursor_skip(&c, offset);
	return c;
}

static uint64_t
word_size(const struct binary *b)
{
	return b->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static uint64_t
read_word(const struct binary *b, struct cursor *c)
{
	return word_size(b) == 4 ? cursor_u32(c) : cursor_u64(c);
}

/* Completes a relocation of which the place or the addend is given, not 0. */
static bool
find_relocation(const struct binary *b, uint64_t *place, uint64_t *addend)
{
	for (size_t i = 0; i < b->nsections; i++) {
		struct cursor c = binary_contents(b, &b->sections[i]);

		while (b->sections[i].header.sh_type == SHT_RELA &&
		    cursor_left(&c) >= 3 * word_size(b)) {
			const uint64_t at = read_word(b, &c);
			uint64_t value;

			cursor_skip(&c, word_size(b));
			value = read_word(b, &c);
			if (*place != 0 ? at != *place : value != *addend)
				continue;
			*place = at;
			*addend = value;
			return true;
		}
	}
	return false;
}

/* In a position-independent file, a pointer may be in its relocation alone. */
static uint64_t
read_pointer(const struct binary *b, uint64_t address)
{
	struct cursor c = binary_data(b, address);
	uint64_t value = read_word(b, &c);

	if (value == 0 && address != 0 && b->header.e_type == ET_DYN)
		(void)find_relocation(b, &address, &value);
	return value;
}

/* Its second word is the address of the names. 0 if it is not found. */
static uint64_t
find_module(const struct pclntab *t, uint64_t names_address)
{
	const struct binary *b = t->binary;
	const struct section *s = binary_section(b, ".go.module");
	uint64_t place = 0, header = t->address;
	struct cursor c;

	if (s != NULL)
		return s->header.sh_addr;
	s = binary_section(b, ".noptrdata");
	for (c = binary_contents(b, s); cursor_left(&c) > 0;) {
		const size_t at = c.off;
		struct cursor next;

		if (read_word(b, &c) != header)
			continue;
		next = c;
		if (read_word(b, &next) == names_address)
			return s->header.sh_addr + at;
	}
	return find_relocation(b, &place, &header) &&
		read_pointer(b, place + word_size(b)) == names_address ?
	    place :
	    0;
}

static uint64_t
entry_at(const struct pclntab *t, uint32_t index)
{
	struct cursor c = from(t->functions, UINT64_C(8) * index);

	return t->text_start + cursor_u32(&c);
}

/* Returns the offset of the names, or 0 if this is no header. */
static uint64_t
read_header(struct pclntab *t, const struct cursor all)
{
	const struct binary *b = t->binary;
	struct cursor *const parts[] = { &t->names, &t->units, &t->files,
		&t->pc_values, &t->functions };
	struct cursor c = all;
	const uint32_t magic = cursor_u32(&c);
	uint64_t count, offsets[nitems(parts) + 1];

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&c) != 0)
		return 0;
	t->before_1_20 = magic == MAGIC_1_18;
	t->quantum = cursor_u8(&c);
	if (t->quantum == 0 || t->quantum > 4 || cursor_u8(&c) != word_size(b))
		return 0;
	count = read_word(b, &c);
	cursor_skip(&c, 2 * word_size(b));
	for (size_t i = 0; i < nitems(parts); i++)
		offsets[i] = read_word(b, &c);
	offsets[nitems(parts)] = all.size;
	for (size_t i = nitems(parts); i-- > 0;) {
		if (c.failed || offsets[i] > offsets[i + 1])
			return 0;
		*parts[i] = cursor_over(
		    all.base + offsets[i], offsets[i + 1] - offsets[i]);
		parts[i]->swap = all.swap;
	}
	t->count = (uint32_t)count;
	return count < min_u64(t->functions.size / 8, UINT32_MAX) ? offsets[0] :
								    0;
}

static bool
open_at(struct pclntab *t, uint64_t address, struct cursor bytes)
{
	const struct binary *b = t->binary;
	const uint64_t word = word_size(b), names = read_header(t, bytes);
	uint64_t module;

	if (names == 0)
		return false;
	t->address = address;
	module = find_module(t, address + names);
	/* From Go 1.26 the header no longer has it. */
	t->text_start = module != 0 ?
	    read_pointer(b, module + MODULE_TEXT * word) :
	    read_pointer(b, address + 8 + 2 * word);
	if (module != 0)
		t->funcdata = read_pointer(b,
		    module +
			word *
			    (t->before_1_20 ? MODULE_FUNCDATA_1_18 :
					      MODULE_FUNCDATA));
	return binary_is_code(b, entry_at(t, 0));
}

/* An external linker merges it into another section. */
static bool
search(struct pclntab *t, const struct section *s)
{
	enum { CANDIDATES_MAX = 8 };
	const struct cursor all = binary_contents(t->binary, s);
	unsigned candidates = 0;

	for (size_t at = 0; at < all.size && candidates < CANDIDATES_MAX;
	     at += word_size(t->binary)) {
		struct cursor rest = cursor_over(all.base + at, all.size - at);

		rest.swap = all.swap;
		if (read_header(t, rest) == 0)
			continue;
		if (open_at(t, s->header.sh_addr + at, rest))
			return true;
		candidates++;
	}
	return false;
}

bool
pclntab_open(struct pclntab *t, const struct binary *b)
{
	const struct section *s = binary_section(b, ".gopclntab");

	if (s == NULL)
		s = binary_section(b, ".data.rel.ro.gopclntab");
	if (s == NULL && binary_section(b, ".go.buildinfo") != NULL)
		s = binary_section(b, ".data.rel.ro");
	*t = (struct pclntab) { .binary = b };
	if (s != NULL && search(t, s))
		return true;
	*t = (struct pclntab) { .binary = b };
	return false;
}

/* NULL if it is not there. */
static const char *
string_at(struct cursor strings, uint32_t offset)
{
	struct cursor c = from(strings, offset);
	const char *text = cursor_string(&c);

	return text[0] != '\0' ? text : NULL;
}

static uint32_t
u32_at(struct cursor c, uint64_t index)
{
	cursor_skip(&c, 4 * index);
	return cursor_u32(&c);
}

static bool
read_function(const struct pclntab *t, uint32_t index, struct go_function *f)
{
	struct cursor c =
	    from(t->functions, u32_at(t->functions, UINT64_C(2) * index + 1));
	uint32_t npcdata, nfuncdata;

	f->start = t->text_start + cursor_u32(&c);
	f->end = entry_at(t, index + 1);
	f->name = string_at(t->names, cursor_u32(&c));
	cursor_skip(&c, 8); /* the arguments' size, and where defers return */
	f->frame_sizes = cursor_u32(&c);
	f->files = cursor_u32(&c);
	f->lines = cursor_u32(&c);
	npcdata = cursor_u32(&c);
	f->unit = cursor_u32(&c);
	cursor_skip(&c, t->before_1_20 ? 1 : 5); /* its first line; its id */
	f->flags = cursor_u8(&c);
	cursor_skip(&c, 1);
	nfuncdata = cursor_u8(&c);
	f->inlined = npcdata > PCDATA_INLINED ? u32_at(c, PCDATA_INLINED) : 0;
	f->inlining_tree = nfuncdata > FUNCDATA_INLINING_TREE ?
	    u32_at(c, (uint64_t)npcdata + FUNCDATA_INLINING_TREE) :
	    UINT32_MAX;
	return !c.failed && f->name != NULL && f->start == entry_at(t, index) &&
	    f->start < f->end;
}

bool
pclntab_find(const struct pclntab *t, uint64_t address, struct go_function *f)
{
	uint32_t low = 0, high = t->count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (entry_at(t, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && read_function(t, low - 1, f) && address >= f->start &&
	    address < f->end;
}

/* Pairs of a change of the value, which starts at -1, and how far it holds. */
static int32_t
value_at(const struct pclntab *t, const struct go_function *f, uint32_t table,
    uint64_t address)
{
	struct cursor c = from(t->pc_values, table);
	uint32_t value = UINT32_MAX;
	uint64_t end = f->start;

	for (unsigned n = 0; table != 0 && n < PC_VALUES_MAX; n++) {
		const uint32_t zigzag = (uint32_t)cursor_uleb128(&c);

		if (zigzag == 0 && n > 0)
			break;
		value += zigzag >> 1 ^ -(zigzag & 1);
		end += cursor_uleb128(&c) * t->quantum;
		if (address < end && !c.failed)
			return value <= INT32_MAX ? (int32_t)value : -1;
	}
	return -1;
}

int32_t
pclntab_frame_size(
    const struct pclntab *t, const struct go_function *f, uint64_t address)
{
	return value_at(t, f, f->frame_sizes, address);
}

static struct go_place
place_at(const struct pclntab *t, const struct go_function *f, uint64_t address)
{
	const int32_t file = value_at(t, f, f->files, address);
	const int32_t line = value_at(t, f, f->lines, address);
	struct cursor c =
	    from(t->units, 4 * ((uint64_t)f->unit + (uint32_t)file));
	const uint32_t name = cursor_u32(&c);

	if (file < 0 || line < 0 || c.failed)
		return (struct go_place) { 0 };
	return (struct go_place) { .file = string_at(t->files, name),
		.line = (uint32_t)line };
}

/* The function inlined at *address, which moves to the call; or NULL. */
static const char *
leave_inlined(
    const struct pclntab *t, const struct go_function *f, uint64_t *address)
{
	const int32_t index = value_at(t, f, f->inlined, *address);
	struct cursor c;
	const char *name;

	if (index < 0 || t->funcdata == 0 || f->inlining_tree == UINT32_MAX)
		return NULL;
	c = binary_data(t->binary, t->funcdata + f->inlining_tree);
	cursor_skip(&c,
	    t->before_1_20 ? UINT64_C(20) * (uint32_t)index + 12 :
			     UINT64_C(16) * (uint32_t)index + 4);
	name = string_at(t->names, cursor_u32(&c));
	*address = f->start + cursor_u32(&c);
	return !c.failed && *address < f->end ? name : NULL;
}

size_t
pclntab_places(const struct pclntab *t, uint64_t address, bool inlines,
    struct go_place *places, size_t max)
{
	enum { NESTING_MAX = 128 };
	struct go_function f;
	size_t count = 0;

	if (max == 0 || !pclntab_find(t, address, &f))
		return 0;
	for (unsigned depth = 0; depth < NESTING_MAX; depth++) {
		places[count] = place_at(t, &f, address);
		if (inlines)
			places[count].function = leave_inlined(t, &f, &address);
		if (places[count].function == NULL)
			return count + 1;
		count += count + 1 < max;
	}
	return 0;
}

void
symbols_add_pclntab(struct symbols *s, const struct binary *b)
{
	struct go_function f;
	struct pclntab t;

	if (!pclntab_open(&t, b))
		return;
	for (uint32_t i = 0; i < min_u64(t.count, SYMBOLS_MAX + 1); i++)
		if (read_function(&t, i, &f))
			symbols_add(s,
			    (struct symbol) { f.start,
				(uint32_t)(f.end - f.start), 1, f.name });
		else if (f.start != f.end)
			s->incomplete = true;
}
