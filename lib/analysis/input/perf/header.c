#include "analysis/input/perf/header.h"

#include <inttypes.h>

#include "analysis/util/failure.h"

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	BARE_HEADER_SIZE = 72, /* with no features */
	FILE_HEADER_SIZE = 104,
	HEADER_SIZE_MAX = 4096,
	SECTION_SIZE = 16
};

struct file_section {
	uint64_t offset, size;
};

struct header_reader {
	struct file_header *file;
	struct input_source *source;
	struct features *features;
};

static struct file_section
read_section(struct cursor *c)
{
	const uint64_t offset = cursor_u64(c);

	return (struct file_section) { offset, cursor_u64(c) };
}

static int
damaged(const struct input_source *source, const char *what)
{
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is a perf.data with a damaged header: %s", source->name, what);
}

/*
 * Gives a cursor over a copy, which unload() frees. Where the file ends too
 * soon the cursor has failed, and the file is marked as cut.
 */
static int
load(const struct header_reader *r, struct file_section section,
    struct cursor *c)
{
	uint8_t *copy;
	ssize_t got;

	*c = (struct cursor) { .failed = true, .swap = r->features->swap };
	if (section.size > PERFDATA_SECTION_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s has a header section of %" PRIu64
		    " bytes, above the limit of %d MiB",
		    r->source->name, section.size, PERFDATA_SECTION_MAX >> 20);
	if ((copy = malloc(section.size + 1)) == NULL)
		return failure_no_memory();
	got = source_read_at(r->source, copy, section.size, section.offset);
	if (got < 0) {
		free(copy);
		return -1;
	}
	c->base = copy;
	c->size = (size_t)got;
	c->failed = c->size < section.size;
	r->file->cut |= c->failed;
	return 0;
}

static void
unload(const struct cursor *c)
{
	free((void *)c->base);
}

static int
read_attrs(const struct header_reader *r, struct file_section section,
    uint64_t entry_size)
{
	struct cursor all, ids;
	int result;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    section.size % entry_size != 0 || section.size == 0)
		return damaged(r->source, "its list of events is malformed");
	result = load(r, section, &all);
	while (result == 0 && cursor_left(&all) > 0) {
		const struct cursor attr =
		    cursor_part(&all, entry_size - SECTION_SIZE);

		if ((result = load(r, read_section(&all), &ids)) == 0)
			result = attrs_add(
			    &r->features->attrs, attr, ids, r->source->name);
		unload(&ids);
	}
	unload(&all);
	return result;
}

/*
 * The bitmap is an array of the producer's longs, whose size only matters in
 * the other byte order. The host's name is always among the features.
 */
static void
read_feature_bits(struct cursor c, uint64_t bits[FEATURE_BITS / 64])
{
	struct cursor narrow = c;

	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = cursor_u64(&c);
	if ((bits[0] >> FEATURE_HOSTNAME & 1) != 0)
		return;
	for (size_t i = 0; i < FEATURE_BITS / 64; i++) {
		bits[i] = cursor_u32(&narrow);
		bits[i] |= (uint64_t)cursor_u32(&narrow) << 32;
	}
}

static int
read_features(const struct header_reader *r, struct cursor bitmap)
{
	struct file_section list = { r->file->data_end, 0 };
	uint64_t bits[FEATURE_BITS / 64];
	struct cursor sections, c;
	int result;

	read_feature_bits(bitmap, bits);
	for (size_t i = 0; i < nitems(bits); i++)
		list.size +=
		    (size_t)__builtin_popcountll(bits[i]) * SECTION_SIZE;
	result = load(r, list, &sections);
	for (unsigned i = 0; i < FEATURE_BITS && result == 0; i++) {
		struct file_section section;

		if ((bits[i / 64] >> i % 64 & 1) == 0)
			continue;
		section = read_section(&sections);
		if (sections.failed || !features_wants_section(i))
			continue;
		if ((result = load(r, section, &c)) == 0 && !c.failed)
			result = features_add_section(r->features, i, c);
		unload(&c);
	}
	unload(&sections);
	return result;
}

static int
read_sections(const struct header_reader *r, struct cursor header)
{
	struct file_header *file = r->file;
	struct file_section attrs, data;
	uint64_t entry_size;

	cursor_skip(&header, PIPE_HEADER_SIZE);
	entry_size = cursor_u64(&header);
	attrs = read_section(&header);
	data = read_section(&header);
	cursor_skip(&header, SECTION_SIZE); /* event types, long unused */
	if (data.offset < header.size || data.size > UINT64_MAX - data.offset)
		return damaged(r->source, "its records have no place");
	if (read_attrs(r, attrs, entry_size) < 0)
		return -1;
	if (file->cut)
		return 0;
	/* perf fills in the size, and writes the features, as it ends. */
	file->killed = data.size == 0;
	file->data_start = data.offset;
	file->data_end = file->killed ? UINT64_MAX : data.offset + data.size;
	return file->killed ? 0 : read_features(r, header);
}

static int
read_file_form(const struct header_reader *r, uint64_t header_size)
{
	struct cursor header;
	int result;

	if (header_size != BARE_HEADER_SIZE &&
	    (header_size < FILE_HEADER_SIZE || header_size > HEADER_SIZE_MAX))
		return damaged(
		    r->source, "its size is not one that perf writes");
	/* Names and build ids are needed first, and come last. */
	if (source_make_seekable(r->source) < 0)
		return -1;
	result = load(r, (struct file_section) { 0, header_size }, &header);
	if (result == 0 && !header.failed)
		result = read_sections(r, header);
	unload(&header);
	return result;
}

static int
check_version(const struct input_source *source, bool *swap)
{
	struct cursor c = cursor_over(source->head, source->head_size);
	uint64_t magic = cursor_u64(&c);
	unsigned version;

	if (memcmp(source->head, "PERFFILE", MAGIC_SIZE) == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is a perf.data of version 1, from before Linux 3.4; only version 2 can be read",
		    source->name);
	/* The magic is a number, whose lowest byte is 'P'. */
	*swap = (magic & 0xffff) != ('E' << 8 | 'P');
	version = (unsigned)((*swap ? __builtin_bswap64(magic) : magic) >> 56);
	if (version == '2')
		return 0;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is a perf.data of a future version (%c); this release reads version 2, so try a newer one",
	    source->name, version > ' ' && version < 0x7f ? (int)version : '?');
}

int
file_header_read(struct file_header *file, struct input_source *source,
    struct features *features)
{
	const struct header_reader reading = { file, source, features };
	struct cursor c = cursor_over(source->head, source->head_size);
	uint8_t header[PIPE_HEADER_SIZE];
	uint64_t size;

	*file = (struct file_header) { .cut = c.size < PIPE_HEADER_SIZE };
	if (file->cut)
		return 0;
	if (check_version(source, &features->swap) < 0)
		return -1;
	c.swap = features->swap;
	cursor_skip(&c, MAGIC_SIZE);
	if ((size = cursor_u64(&c)) != PIPE_HEADER_SIZE)
		return read_file_form(&reading, size);
	*file = (struct file_header) { .piped = true,
		.data_start = PIPE_HEADER_SIZE,
		.data_end = UINT64_MAX };
	return source_read(source, header, sizeof(header)) < 0 ? -1 : 0;
}
