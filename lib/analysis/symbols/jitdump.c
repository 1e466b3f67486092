#include "analysis/symbols/jitdump.h"

#include <sys/stat.h>

#include <stdio.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/array.h"

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_UNWINDING = 4
};

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_FLAGS_ARCH_TIMESTAMP = 1,
	HEADER_BYTES = 40,
	PREFIX_BYTES = 16,
	/* As much of a record as is looked at: its fields, and a name. */
	HEAD_BYTES = PREFIX_BYTES + 48 + SYMBOL_NAME_MAX,
	NAME_BYTES_MAX = 96 << 20,
	/* V8 adds the size of an ELF header to the address of each line. */
	V8_LINE_BIAS = 64,
	/* Node 20 has freed a file's name, which overwrites this much of it. */
	V8_SPOILT_BYTES = 16
};

#define V8_PADDING 0xdeadbeefu

int32_t
jitdump_pid_of(const char *path)
{
	const char *name = strrchr(path, '/');
	size_t digits;

	if (name == NULL || strncmp(name, "/jit-", 5) != 0)
		return -1;
	name += 5;
	digits = strspn(name, "0123456789");
	if (digits == 0 || digits > 9 || strcmp(name + digits, ".dump") != 0)
		return -1;
	return (int32_t)strtol(name, NULL, 10);
}

struct jitdump *
jitdump_create(int fd, const char *path)
{
	struct jitdump *d = calloc(1, sizeof(*d));

	if (d == NULL || (d->path = strdup(path)) == NULL) {
		(void)close(fd);
		free(d);
		return NULL;
	}
	d->fd = fd;
	return d;
}

static void
stop(struct jitdump *d, const char *problem)
{
	warning("generated code may lack names: %s %s", d->path, problem);
	d->stopped = true;
}

static struct cursor
read_at(const struct jitdump *d, uint64_t offset, uint8_t *buffer, size_t size)
{
	const ssize_t got = pread(d->fd, buffer, size, (off_t)offset);
	struct cursor c = cursor_over(buffer, got > 0 ? (size_t)got : 0);

	c.swap = d->swap;
	return c;
}

static void
read_header(struct jitdump *d)
{
	uint8_t bytes[HEADER_BYTES];
	struct cursor c = read_at(d, 0, bytes, sizeof(bytes));
	uint32_t magic, version, size;

	if (c.size < sizeof(bytes))
		return;
	c.swap = false;
	magic = cursor_u32(&c);
	c.swap = d->swap = magic != JITDUMP_MAGIC;
	version = cursor_u32(&c);
	size = cursor_u32(&c);
	d->machine = cursor_u32(&c);
	d->from_v8 = cursor_u32(&c) == V8_PADDING;
	cursor_skip(&c, sizeof(uint32_t) + sizeof(uint64_t)); /* pid, time */
	d->timed = !(cursor_u64(&c) & JITDUMP_FLAGS_ARCH_TIMESTAMP);
	if ((d->swap && __builtin_bswap32(magic) != JITDUMP_MAGIC) ||
	    size < HEADER_BYTES)
		stop(d, "is not a jitdump");
	else if (version != 1)
		stop(d, "is of an unknown version");
	else
		d->offset = size;
}

static void
add_function(struct jitdump *d, uint64_t start, uint64_t size, const char *name,
    const struct jitdump_load *load)
{
	const size_t index = d->names.count;

	if (size == 0 || size > RANGE_MAP_SIZE_MAX || start + size < start ||
	    name[0] == '\0')
		return;
	if (jitdump_bytes(d) > NAME_BYTES_MAX ||
	    !ARRAY_RESERVE(d->loads, d->capacity, index + 1)) {
		stop(d, "has more than 96 MiB of names");
		return;
	}
	d->loads[index] = *load;
	(void)range_map_add(&d->names,
	    (struct symbol) { start, (uint32_t)size, (uint32_t)index, name });
}

/* Each of these takes the start of a record's body. False if it is damaged. */
static bool
take_load(struct jitdump *d, struct cursor *c, uint32_t size, uint64_t time_ns)
{
	struct jitdump_load load = d->next;
	char name[SYMBOL_NAME_MAX + 1] = "";
	uint64_t start, code_size;
	size_t length;

	cursor_skip(c, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* to vma */
	start = cursor_u64(c);
	code_size = cursor_u64(c);
	cursor_skip(c, sizeof(uint64_t)); /* index */
	if (c->failed)
		return false;
	length = strnlen((const char *)c->base + c->off, cursor_left(c));
	if (c->off + length >= size && c->size == size)
		return false;
	cursor_copy(c, name, min_u64(length, SYMBOL_NAME_MAX));
	load.time_ns = time_ns;
	/* Some writers leave the code out, and some pad it. */
	load.code_offset = 0;
	if (length <= SYMBOL_NAME_MAX && code_size < size - c->off)
		load.code_offset = d->offset + c->off + 1;
	if (load.lines_base != start)
		load.lines.size = 0;
	d->next = (struct jitdump_load) { 0 };
	add_function(d, start, code_size, name, &load);
	return true;
}

static bool
take_move(struct jitdump *d, struct cursor *c, uint64_t time_ns)
{
	const struct symbol *old;
	struct jitdump_load load;
	uint64_t from, to;

	cursor_skip(c, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* to vma */
	from = cursor_u64(c);
	to = cursor_u64(c);
	old = range_map_newest(&d->names, from);
	if (c->failed || old == NULL || old->start != from)
		return !c->failed;
	load = d->loads[old->rank];
	load.time_ns = time_ns;
	add_function(d, to, old->size, old->name, &load);
	return true;
}

static bool
take_lines(struct jitdump *d, struct cursor *c, uint32_t size)
{
	d->next.lines_base = cursor_u64(c);
	d->next.lines = (struct jitdump_extent) { d->offset + c->off,
		size - (uint32_t)c->off };
	return !c->failed;
}

/* The table comes first and its header last, though the format says not. */
static bool
take_unwinding(struct jitdump *d, struct cursor *c, uint32_t size)
{
	const uint64_t whole = cursor_u64(c), header = cursor_u64(c);

	cursor_skip(c, sizeof(uint64_t)); /* mapped size */
	if (c->failed || whole > size - c->off || header > whole)
		return false;
	d->next.eh_frame = (struct jitdump_extent) { d->offset + c->off,
		(uint32_t)(whole - header) };
	return true;
}

/* `c' begins with the record. False if not all of it has been written. */
static bool
take_record(struct jitdump *d, struct cursor c, uint64_t left)
{
	const uint32_t kind = cursor_u32(&c), size = cursor_u32(&c);
	const uint64_t time_ns = cursor_u64(&c);
	bool sound = size >= PREFIX_BYTES;

	if (c.failed || size > left)
		return false;
	c.size = min_u64(c.size, min_u64(size, HEAD_BYTES));
	if (sound && kind == JIT_CODE_LOAD)
		sound = take_load(d, &c, size, time_ns);
	else if (sound && kind == JIT_CODE_MOVE)
		sound = take_move(d, &c, time_ns);
	else if (sound && kind == JIT_CODE_DEBUG_INFO)
		sound = take_lines(d, &c, size);
	else if (sound && kind == JIT_CODE_UNWINDING)
		sound = take_unwinding(d, &c, size);
	if (!sound)
		stop(d, "is damaged");
	d->offset += size;
	return true;
}

void
jitdump_read(struct jitdump *d)
{
	uint8_t buffer[65536];
	struct cursor held = cursor_over(buffer, 0);
	uint64_t held_at = 0;
	struct stat status;

	if (d->offset == 0 && !d->stopped)
		read_header(d);
	if (d->offset == 0 || fstat(d->fd, &status) != 0)
		return;
	while (!d->stopped && d->offset < (uint64_t)status.st_size) {
		const uint64_t left = (uint64_t)status.st_size - d->offset;
		struct cursor record;

		if (d->offset + min_u64(left, HEAD_BYTES) >
		    held_at + held.size) {
			held_at = d->offset;
			held = read_at(d, held_at, buffer, sizeof(buffer));
		}
		record = held;
		record.base += d->offset - held_at;
		record.size -= d->offset - held_at;
		if (!take_record(d, record, left))
			break;
	}
}

void
jitdump_rewind(struct jitdump *d)
{
	range_map_free(&d->names);
	free(d->loads);
	*d = (struct jitdump) { .path = d->path, .fd = d->fd };
}

void
jitdump_free(struct jitdump *d)
{
	if (d == NULL)
		return;
	jitdump_rewind(d);
	(void)close(d->fd);
	free(d->path);
	free(d);
}

size_t
jitdump_bytes(const struct jitdump *d)
{
	return d == NULL ?
	    0 :
	    range_map_bytes(&d->names) + d->capacity * sizeof(*d->loads);
}

const struct symbol *
jitdump_find(const struct jitdump *d, uint64_t address, uint64_t time_ns)
{
	struct range_search search = range_map_search(&d->names, address, 1);
	const struct symbol *found;

	while ((found = range_search_next(&search)) != NULL &&
	    d->loads[found->rank].time_ns > time_ns)
		continue;
	return found;
}

const struct symbol *
jitdump_find_sole(const struct jitdump *d, uint64_t address)
{
	struct range_search search = range_map_search(&d->names, address, 1);
	const struct symbol *const found = range_search_next(&search), *other;

	while (found != NULL && (other = range_search_next(&search)) != NULL)
		if (strcmp(other->name, found->name) != 0)
			return NULL;
	return range_search_gave_up(&search) ? NULL : found;
}

size_t
jitdump_code(const struct jitdump *d, const struct symbol *function,
    uint64_t address, uint8_t *buffer, size_t size)
{
	const uint64_t code = d->loads[function->rank].code_offset;
	const uint64_t within = address - function->start;

	if (code == 0 || within >= function->size)
		return 0;
	return read_at(
	    d, code + within, buffer, min_u64(size, function->size - within))
	    .size;
}

static uint8_t *
read_extent(const struct jitdump *d, struct jitdump_extent extent)
{
	uint8_t *bytes;

	if (extent.size == 0 || extent.size > JITDUMP_TABLE_BYTES_MAX ||
	    (bytes = malloc(extent.size)) == NULL)
		return NULL;
	if (read_at(d, extent.offset, bytes, extent.size).size == extent.size)
		return bytes;
	free(bytes);
	return NULL;
}

uint8_t *
jitdump_eh_frame(
    const struct jitdump *d, const struct symbol *function, size_t *size)
{
	*size = d->loads[function->rank].eh_frame.size;
	return read_extent(d, d->loads[function->rank].eh_frame);
}

/* The FILE of a name that ends in " FILE:LINE:COLUMN"; or empty. */
static struct cursor
v8_script_of(const char *name)
{
	const char *start = strstr(name, " /"), *end = name + strlen(name);

	if (start == NULL)
		start = strrchr(name, ' ');
	for (int i = 0; i < 2 && start != NULL && end != NULL; i++)
		end = memrchr(start, ':', (size_t)(end - start));
	return start == NULL || end == NULL ?
	    cursor_over(name, 0) :
	    cursor_over(start + 1, (size_t)(end - start - 1));
}

/* Takes an entry's file name. Empty if it is not text. */
static struct cursor
take_file(struct cursor *c, struct cursor script, struct cursor previous)
{
	const uint8_t *const at = c->base + c->off;
	const size_t spoilt = min_u64(script.size, V8_SPOILT_BYTES);
	const char *text;

	if (script.size > 0 && cursor_left(c) > script.size &&
	    at[script.size] == '\0' &&
	    (script.size > spoilt || memchr(at, '\0', spoilt) != NULL) &&
	    memcmp(at + spoilt, script.base + spoilt, script.size - spoilt) ==
		0) {
		cursor_skip(c, script.size + 1);
		return script;
	}
	text = cursor_string(c);
	if (strcmp(text, "\xff") == 0)
		return previous;
	for (const char *p = text; *p != '\0'; p++)
		if ((unsigned char)*p < ' ')
			return cursor_over(text, 0);
	return cursor_over(text, strlen(text));
}

static bool
find_line(struct cursor c, uint64_t base, struct cursor script,
    const struct symbol *function, uint64_t within, struct jit_line *line)
{
	struct cursor file = cursor_over("", 0), found = file;
	uint64_t start = 0, end = function->size;

	for (uint64_t left = cursor_u64(&c); left > 0; left--) {
		const uint64_t at = cursor_u64(&c) - base;
		const uint32_t number = cursor_u32(&c);

		cursor_skip(&c, sizeof(uint32_t)); /* discriminator */
		file = take_file(&c, script, file);
		if (c.failed || file.size == 0 || at > function->size)
			return false;
		if (at > within) {
			end = min_u64(end, at);
		} else if (at >= start) {
			start = at;
			found = file;
			line->line = number;
		}
	}
	line->start = function->start + start;
	line->end = function->start + end;
	(void)snprintf(line->file, sizeof(line->file), "%.*s", (int)found.size,
	    (const char *)found.base);
	return found.size > 0 && line->line > 0 && line->line <= INT32_MAX;
}

bool
jitdump_line(const struct jitdump *d, const struct symbol *function,
    uint64_t address, struct jit_line *line)
{
	const struct jitdump_load *load = &d->loads[function->rank];
	uint8_t *const bytes = read_extent(d, load->lines);
	struct cursor c = cursor_over(bytes, load->lines.size);
	bool found;

	c.swap = d->swap;
	found = bytes != NULL &&
	    find_line(c, load->lines_base + (d->from_v8 ? V8_LINE_BIAS : 0),
		v8_script_of(d->from_v8 ? function->name : ""), function,
		address - function->start, line);
	free(bytes);
	return found;
}
