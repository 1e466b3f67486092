#include "analysis/symbols/hotspot.h"

#include <stdio.h>

#include "analysis/elf/symtab.h"
#include "analysis/symbols/process_memory.h"
#include "base/array.h"
#include "base/clock.h"

enum {
	ENTRIES_MAX = 8192,
	HEAPS_MAX = 8,
	BLOB_HEADER_BYTES = 512,
	CODE_BYTES_MAX = 1 << 20,
	KEPT_BYTES_MAX = 24 << 20,
	HOPS_MAX = 4096,
	FREE_SEGMENT = 0xff
};

/* Code is freed only some time after it last ran, so this is often enough. */
#define CHECK_EVERY_NS (50 * NS_PER_MS)

enum field {
	HEAPS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_SEGMAP,
	HEAP_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOCK_USED,
	BLOB_NAME,
	BLOB_SIZE,
	BLOB_DATA_OFFSET,
	BLOB_FRAME_SIZE,
	BLOB_CODE_OFFSET,
	BLOB_CODE_BEGIN,
	NMETHOD_METHOD,
	NMETHOD_COMPILE_ID,
	METHOD_CONST,
	CONST_POOL,
	CONST_NAME_INDEX,
	CONST_SIGNATURE_INDEX,
	POOL_HOLDER,
	KLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_BODY,
	BLOCK_BYTES, /* from here on, the sizes of types */
	POOL_BYTES,
	FIELDS
};

static const struct {
	const char *type, *name;
	enum field field;
} wanted[] = {
	{ "CodeCache", "_heaps", HEAPS },
	{ "GrowableArrayBase", "_len", ARRAY_LENGTH },
	{ "GenericGrowableArray", "_len", ARRAY_LENGTH },
	{ "GrowableArray<int>", "_data", ARRAY_DATA },
	{ "CodeHeap", "_memory", HEAP_MEMORY },
	{ "CodeHeap", "_segmap", HEAP_SEGMAP },
	{ "CodeHeap", "_log2_segment_size", HEAP_SHIFT },
	{ "VirtualSpace", "_low", SPACE_LOW },
	{ "VirtualSpace", "_high", SPACE_HIGH },
	{ "HeapBlock::Header", "_used", BLOCK_USED },
	{ "CodeBlob", "_name", BLOB_NAME },
	{ "CodeBlob", "_size", BLOB_SIZE },
	{ "CodeBlob", "_data_offset", BLOB_DATA_OFFSET },
	{ "CodeBlob", "_frame_size", BLOB_FRAME_SIZE },
	{ "CodeBlob", "_code_offset", BLOB_CODE_OFFSET },
	{ "CodeBlob", "_code_begin", BLOB_CODE_BEGIN },
	{ "nmethod", "_method", NMETHOD_METHOD },
	{ "CompiledMethod", "_method", NMETHOD_METHOD },
	{ "nmethod", "_compile_id", NMETHOD_COMPILE_ID },
	{ "Method", "_constMethod", METHOD_CONST },
	{ "ConstMethod", "_constants", CONST_POOL },
	{ "ConstMethod", "_name_index", CONST_NAME_INDEX },
	{ "ConstMethod", "_signature_index", CONST_SIGNATURE_INDEX },
	{ "ConstantPool", "_pool_holder", POOL_HOLDER },
	{ "Klass", "_name", KLASS_NAME },
	{ "Symbol", "_length", SYMBOL_LENGTH },
	{ "Symbol", "_body", SYMBOL_BODY },
	{ "HeapBlock", "", BLOCK_BYTES },
	{ "ConstantPool", "", POOL_BYTES },
};

/* The variables that give the tables' places and layouts. */
enum export {
	STRUCTS,
	STRUCT_STRIDE,
	STRUCT_TYPE,
	STRUCT_FIELD,
	STRUCT_OFFSET,
	STRUCT_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	EXPORTS
};

static const char *const export_names[EXPORTS] = { "gHotSpotVMStructs",
	"gHotSpotVMStructEntryArrayStride",
	"gHotSpotVMStructEntryTypeNameOffset",
	"gHotSpotVMStructEntryFieldNameOffset",
	"gHotSpotVMStructEntryOffsetOffset",
	"gHotSpotVMStructEntryAddressOffset", "gHotSpotVMTypes",
	"gHotSpotVMTypeEntryArrayStride", "gHotSpotVMTypeEntryTypeNameOffset",
	"gHotSpotVMTypeEntrySizeOffset" };

struct hotspot {
	int32_t pid;
	uint64_t exports[EXPORTS]; /* their addresses */
	uint64_t at[FIELDS]; /* offsets; for a static field, the address */
	uint32_t known;      /* a bit for each field */
	uint64_t tried_ns;
	bool failed; /* a read has, since this was last cleared */

	struct range_map names;
	struct hotspot_blob *blobs; /* in the same order */
	size_t capacity, code_bytes;
	uint32_t last_rank;
};

struct hotspot *
hotspot_create(int32_t pid, const struct binary *libjvm, uint64_t bias)
{
	struct hotspot jvm = { .pid = pid }, *copy;
	struct symtab_walk walk;
	GElf_Sym entry;

	if (libjvm->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    !symtab_begin(&walk, libjvm, ".dynsym"))
		return NULL;
	while (symtab_next(&walk, &entry)) {
		const char *name = symtab_name(&walk, &entry);

		for (size_t i = 0; name != NULL && i < EXPORTS; i++)
			if (strcmp(name, export_names[i]) == 0)
				jvm.exports[i] = entry.st_value + bias;
	}
	if (jvm.exports[STRUCTS] == 0 || (copy = malloc(sizeof(jvm))) == NULL)
		return NULL;
	*copy = jvm;
	return copy;
}

/* Both architectures are little-endian, so a short number needs no more. */
static uint64_t
read_number(struct hotspot *jvm, uint64_t address, size_t size)
{
	uint64_t value = 0;

	if (jvm->failed ||
	    process_memory_read(jvm->pid, address, &value, size) != size)
		jvm->failed = true;
	return value;
}

static uint64_t
read_word(struct hotspot *jvm, uint64_t address)
{
	return read_number(jvm, address, sizeof(uint64_t));
}

static void
read_text(const struct hotspot *jvm, uint64_t address, char *text, size_t size)
{
	text[process_memory_read(jvm->pid, address, text, size - 1)] = '\0';
}

static void
learn(struct hotspot *jvm, const char *type, const char *name, uint64_t value)
{
	for (size_t i = 0; i < nitems(wanted); i++)
		if (strcmp(wanted[i].type, type) == 0 &&
		    strcmp(wanted[i].name, name) == 0) {
			jvm->at[wanted[i].field] = value;
			jvm->known |= 1u << wanted[i].field;
		}
}

static uint64_t
number_at(struct cursor c, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	cursor_skip(&c, offset);
	cursor_copy(&c, &value, size);
	return value;
}

/* Reads the table of fields, or that of types. Each ends with a null name. */
static void
read_table(struct hotspot *jvm, const uint64_t layout[EXPORTS], bool types)
{
	const uint64_t stride = layout[types ? TYPE_STRIDE : STRUCT_STRIDE];

	for (uint64_t i = 0; i < ENTRIES_MAX; i++) {
		char type[48], name[48] = "";
		uint8_t bytes[128];
		const struct cursor c = cursor_over(bytes,
		    process_memory_read(jvm->pid,
			layout[types ? TYPES : STRUCTS] + i * stride, bytes,
			min_u64(stride, sizeof(bytes))));
		const uint64_t type_name =
		    number_at(c, layout[types ? TYPE_NAME : STRUCT_TYPE], 8);

		if (type_name == 0)
			return;
		read_text(jvm, type_name, type, sizeof(type));
		if (types) {
			learn(
			    jvm, type, "", number_at(c, layout[TYPE_SIZE], 8));
			continue;
		}
		read_text(jvm, number_at(c, layout[STRUCT_FIELD], 8), name,
		    sizeof(name));
		/* One of the two is 0. */
		learn(jvm, type, name,
		    number_at(c, layout[STRUCT_OFFSET], 8) +
			number_at(c, layout[STRUCT_ADDRESS], 8));
	}
}

static bool
knows_layout(const struct hotspot *jvm)
{
	const uint32_t either = 1u << BLOB_CODE_OFFSET | 1u << BLOB_CODE_BEGIN;

	return (jvm->known & either) != 0 &&
	    (jvm->known | either) == (1u << FIELDS) - 1;
}

/* The tables are filled in as the library starts, so this may be too early. */
static bool
read_layout(struct hotspot *jvm)
{
	uint64_t layout[EXPORTS];

	if (jvm->known != 0 || monotonic_ns() - jvm->tried_ns < CHECK_EVERY_NS)
		return knows_layout(jvm);
	jvm->tried_ns = monotonic_ns();
	for (size_t i = 0; i < EXPORTS; i++)
		layout[i] = read_word(jvm, jvm->exports[i]);
	if (jvm->failed)
		return false;
	read_table(jvm, layout, false);
	read_table(jvm, layout, true);
	return knows_layout(jvm);
}

/* A heap's segment map has, for each segment, a step back to its block. */
static uint64_t
blob_in_heap(struct hotspot *jvm, uint64_t heap, uint64_t address)
{
	const uint64_t *const at = jvm->at, space = heap + at[HEAP_MEMORY];
	const uint64_t low = read_word(jvm, space + at[SPACE_LOW]);
	uint64_t map, shift, segment, back = 0, block;

	if (address < low || address >= read_word(jvm, space + at[SPACE_HIGH]))
		return 0;
	map = read_word(jvm, heap + at[HEAP_SEGMAP] + at[SPACE_LOW]);
	shift = read_number(jvm, heap + at[HEAP_SHIFT], 4) % 32;
	segment = (address - low) >> shift;
	for (unsigned hops = 0; hops == 0 || back != 0; hops++) {
		back = read_number(jvm, map + segment, 1);
		if (back == FREE_SEGMENT || back > segment || hops == HOPS_MAX)
			return 0;
		segment -= back;
	}
	block = low + (segment << shift);
	return read_number(jvm, block + at[BLOCK_USED], 1) != 0 ?
	    block + at[BLOCK_BYTES] :
	    0;
}

static uint64_t
blob_at(struct hotspot *jvm, uint64_t address)
{
	const uint64_t heaps = read_word(jvm, jvm->at[HEAPS]);
	const uint64_t count =
	    read_number(jvm, heaps + jvm->at[ARRAY_LENGTH], 4);
	const uint64_t data = read_word(jvm, heaps + jvm->at[ARRAY_DATA]);
	uint64_t blob = 0;

	for (uint64_t i = 0; blob == 0 && i < min_u64(count, HEAPS_MAX); i++)
		blob = blob_in_heap(jvm, read_word(jvm, data + 8 * i), address);
	return jvm->failed ? 0 : blob;
}

static void
read_symbol(struct hotspot *jvm, uint64_t symbol, char *text, size_t size)
{
	const uint64_t length =
	    read_number(jvm, symbol + jvm->at[SYMBOL_LENGTH], 2);

	read_text(jvm, symbol + jvm->at[SYMBOL_BODY], text,
	    min_u64(length + 1, size));
	jvm->failed |= text[0] == '\0';
}

/* A hidden class, such as a lambda's, has '+' before its address. */
static void
put_class(FILE *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] == '+' && strncmp(name + i, "+0x", 3) == 0)
			(void)fputc('/', out);
		else
			(void)fputc(name[i] == '/' ? '.' : name[i], out);
}

/* Spells one type of a descriptor. Returns what follows it. */
static const char *
put_type(FILE *out, const char *at)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const words[] = { "byte", "char", "double", "float",
		"int", "long", "short", "boolean", "void" };
	size_t dimensions = strspn(at, "["), length = 0;
	const char *letter;

	at += dimensions;
	if (*at == 'L') {
		length = strcspn(at, ";");
		put_class(out, at + 1, length - 1);
	} else if (*at != '\0' && (letter = strchr(letters, *at)) != NULL) {
		(void)fputs(words[letter - letters], out);
	}
	while (dimensions-- > 0)
		(void)fputs("[]", out);
	return at + length + (at[length] != '\0');
}

/* As the JVM's perf map spells it: "int a.B.c(long, java.lang.String)". */
static void
name_method(struct hotspot *jvm, uint64_t method, char *name, size_t size)
{
	const uint64_t *const at = jvm->at;
	const uint64_t fixed = read_word(jvm, method + at[METHOD_CONST]);
	const uint64_t pool = read_word(jvm, fixed + at[CONST_POOL]);
	const uint64_t holder = read_word(jvm, pool + at[POOL_HOLDER]);
	char class[1024], own[512], descriptor[2048];
	const char *next = descriptor + 1, *result;
	FILE *out;

	read_symbol(
	    jvm, read_word(jvm, holder + at[KLASS_NAME]), class, sizeof(class));
	for (int i = 0; i < 2; i++) {
		const uint64_t index = read_number(jvm,
		    fixed + at[i ? CONST_SIGNATURE_INDEX : CONST_NAME_INDEX],
		    2);

		read_symbol(jvm,
		    read_word(jvm, pool + at[POOL_BYTES] + 8 * index),
		    i ? descriptor : own, i ? sizeof(descriptor) : sizeof(own));
	}
	if (jvm->failed || descriptor[0] != '(' ||
	    (result = strchr(descriptor, ')')) == NULL ||
	    (out = fmemopen(name, size - 1, "w")) == NULL) {
		jvm->failed = true;
		return;
	}
	(void)put_type(out, result + 1);
	(void)fputc(' ', out);
	put_class(out, class, strlen(class));
	(void)fprintf(out, ".%s(", own);
	while (next < result)
		if ((next = put_type(out, next)) < result)
			(void)fputs(", ", out);
	(void)fputc(')', out);
	(void)fclose(out);
}

static struct cursor
read_header(
    const struct hotspot *jvm, uint64_t blob, uint8_t bytes[BLOB_HEADER_BYTES])
{
	return cursor_over(bytes,
	    process_memory_read(jvm->pid, blob, bytes, BLOB_HEADER_BYTES));
}

/* In a stub, the place of the compilation's number holds code, as constant. */
static uint64_t
identity_of(const struct hotspot *jvm, const struct hotspot_blob *blob,
    struct cursor header)
{
	if (blob->is_method)
		return number_at(header, jvm->at[METHOD_CONST], 8);
	return hash_mix(number_at(header, jvm->at[BLOB_NAME], 8),
	    number_at(header, jvm->at[BLOB_SIZE], 4) << 32 |
		number_at(header, jvm->at[NMETHOD_COMPILE_ID], 4));
}

static void
copy_code(
    struct hotspot *jvm, const struct symbol *symbol, struct hotspot_blob *blob)
{
	if (symbol->size > CODE_BYTES_MAX ||
	    (blob->code = calloc(1, symbol->size)) == NULL)
		return;
	(void)process_memory_read(
	    jvm->pid, symbol->start, blob->code, symbol->size);
	jvm->code_bytes += symbol->size;
}

static bool
keep(struct hotspot *jvm, struct symbol symbol, const struct hotspot_blob *blob)
{
	if (hotspot_bytes(jvm) > KEPT_BYTES_MAX)
		hotspot_forget(jvm);
	if (jvm->failed || symbol.name[0] == '\0' ||
	    !ARRAY_RESERVE(jvm->blobs, jvm->capacity, jvm->names.count + 1))
		return false;
	jvm->blobs[jvm->names.count] = *blob;
	return range_map_add(&jvm->names, symbol);
}

static const struct symbol *
add_blob(struct hotspot *jvm, uint64_t address)
{
	const uint64_t *const at = jvm->at;
	struct hotspot_blob blob = { .address = blob_at(jvm, address) };
	uint8_t bytes[BLOB_HEADER_BYTES];
	const struct cursor header = read_header(jvm, blob.address, bytes);
	const int32_t words =
	    (int32_t)number_at(header, at[BLOB_FRAME_SIZE], 4);
	char name[SYMBOL_NAME_MAX + 1] = "";
	struct symbol symbol = { .name = name, .rank = ++jvm->last_rank };
	bool compiled;

	symbol.start = jvm->known & 1u << BLOB_CODE_OFFSET ?
	    blob.address + number_at(header, at[BLOB_CODE_OFFSET], 4) :
	    number_at(header, at[BLOB_CODE_BEGIN], 8);
	symbol.size = (uint32_t)(blob.address - symbol.start +
	    number_at(header, at[BLOB_DATA_OFFSET], 4));
	if (blob.address == 0 || address - symbol.start >= symbol.size)
		return NULL;
	read_text(jvm, number_at(header, at[BLOB_NAME], 8), name, 128);
	blob.is_interpreter = strcmp(name, "Interpreter") == 0;
	compiled =
	    strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0;
	if (compiled)
		name_method(jvm, number_at(header, at[NMETHOD_METHOD], 8), name,
		    sizeof(name));
	blob.identity = identity_of(jvm, &blob, header);
	blob.checked_ns = monotonic_ns();
	blob.frame_size =
	    words >= 2 && words < 1 << 20 ? (uint32_t)words * 8 : 0;
	if (!keep(jvm, symbol, &blob))
		return NULL;
	/* Stubs go on being added to the other blobs. */
	if (compiled || blob.is_interpreter)
		copy_code(jvm, &symbol, &jvm->blobs[jvm->names.count - 1]);
	return &jvm->names.entries[jvm->names.count - 1];
}

static const struct symbol *
add_method(struct hotspot *jvm, uint64_t address)
{
	struct hotspot_blob blob = { .is_method = true,
		.address = (address - HOTSPOT_METHODS_START) / 8 * 8,
		.checked_ns = monotonic_ns() };
	uint8_t bytes[BLOB_HEADER_BYTES];
	char name[SYMBOL_NAME_MAX + 1] = "";
	const struct symbol symbol = { address / 8 * 8, 8, ++jvm->last_rank,
		name };

	blob.identity =
	    identity_of(jvm, &blob, read_header(jvm, blob.address, bytes));
	name_method(jvm, blob.address, name, sizeof(name));
	return keep(jvm, symbol, &blob) ?
	    &jvm->names.entries[jvm->names.count - 1] :
	    NULL;
}

/* Once the process has gone, what was last seen stands. */
static bool
is_current(
    const struct hotspot *jvm, struct hotspot_blob *blob, uint64_t time_ns)
{
	uint8_t bytes[BLOB_HEADER_BYTES];
	struct cursor header;

	if (time_ns <= blob->checked_ns + CHECK_EVERY_NS)
		return true;
	header = read_header(jvm, blob->address, bytes);
	if (header.size > 0 && identity_of(jvm, blob, header) != blob->identity)
		return false;
	blob->checked_ns = monotonic_ns();
	return true;
}

const struct symbol *
hotspot_find(struct hotspot *jvm, uint64_t address, uint64_t time_ns,
    const struct hotspot_blob **blob)
{
	const struct symbol *found = range_map_newest(&jvm->names, address);

	jvm->failed = false;
	if (found == NULL ||
	    !is_current(jvm, &jvm->blobs[found - jvm->names.entries], time_ns))
		found = !read_layout(jvm) ? NULL :
		    address >= HOTSPOT_METHODS_START ?
					    add_method(jvm, address) :
					    add_blob(jvm, address);
	*blob = found != NULL ? &jvm->blobs[found - jvm->names.entries] : NULL;
	return found;
}

uint64_t
hotspot_method(struct hotspot *jvm, uint64_t method, uint64_t time_ns)
{
	/* In the middle, as readers look one byte before a return address. */
	const uint64_t address = HOTSPOT_METHODS_START + method + 4;
	const struct hotspot_blob *blob;

	return method % 8 == 0 && method < HOTSPOT_METHODS_SIZE &&
		hotspot_find(jvm, address, time_ns, &blob) != NULL ?
	    address :
	    0;
}

size_t
hotspot_bytes(const struct hotspot *jvm)
{
	if (jvm == NULL)
		return 0;
	return range_map_bytes(&jvm->names) + jvm->code_bytes +
	    jvm->capacity * sizeof(*jvm->blobs);
}

void
hotspot_forget(struct hotspot *jvm)
{
	if (jvm == NULL)
		return;
	for (size_t i = 0; i < jvm->names.count; i++)
		free(jvm->blobs[i].code);
	free(jvm->blobs);
	range_map_free(&jvm->names);
	jvm->blobs = NULL;
	jvm->capacity = jvm->code_bytes = 0;
}

void
hotspot_free(struct hotspot *jvm)
{
	hotspot_forget(jvm);
	free(jvm);
}
