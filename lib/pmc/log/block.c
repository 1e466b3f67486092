#include "pmc/log/block.h"

#include <pmclog.h>

#include "base/cursor.h"

/* The BLOCK extension ends with a checksum of all that comes before in it. */
enum { SUMS_SIZE = 24, CHECKED_SIZE = LOG_BLOCK_HEADER - SUMS_SIZE };

static uint8_t *
put(uint8_t *out, const void *data, size_t size)
{
	memcpy(out, data, size);
	return out + size;
}

static void
encode(const struct pmci_block *block, uint8_t *start)
{
	const uint32_t head[] = { LOG_BLOCK_FIRST_WORD, PMC_ID_INVALID };
	const uint32_t tag = LOG_TAG;
	const uint16_t payload = LOG_BLOCK_HEADER - LOG_PIECE_HEADER;
	const uint8_t kind[] = { LOG_EXTENSION_BLOCK, 0 };
	const uint32_t fields[] = { block->length, block->before.samples,
		block->before.naming, block->held.samples, block->held.naming };
	struct pmci_checksum own = { 0 };
	uint8_t *out = put(start, head, sizeof(head));

	out = put(out, &block->time, sizeof(block->time));
	out = put(out, &tag, sizeof(tag));
	out = put(out, &payload, sizeof(payload));
	out = put(out, kind, sizeof(kind));
	out = put(out, fields, sizeof(fields));
	out = put(out, &block->sum, SUMS_SIZE);
	pmci_checksum_add(&own, start, CHECKED_SIZE, false);
	(void)put(out, &own, SUMS_SIZE);
}

static struct pmci_checksum
take_sums(struct cursor *c)
{
	struct pmci_checksum sum;

	sum.a = cursor_u64(c);
	sum.b = cursor_u64(c);
	sum.c = cursor_u64(c);
	return sum;
}

int
pmci_block_decode(const uint8_t *data, bool swap, struct pmci_block *block)
{
	uint8_t copy[LOG_BLOCK_HEADER];
	struct cursor c = { .base = memcpy(copy, data, sizeof(copy)),
		.size = sizeof(copy),
		.off = CHECKED_SIZE,
		.swap = swap };
	const struct pmci_checksum want = take_sums(&c);
	struct pmci_checksum got = { 0 };
	int differing;

	pmci_checksum_add(&got, copy, CHECKED_SIZE, swap);
	differing = pmci_checksum_compare(&got, &want);
	/* If one sum alone differs, that sum is what was damaged. */
	if (differing > 1 &&
	    !pmci_checksum_repair(copy, CHECKED_SIZE, swap, &want))
		return -1;
	c.off = 0;
	if (cursor_u32(&c) != LOG_BLOCK_FIRST_WORD)
		return -1;
	cursor_skip(&c, sizeof(uint32_t));
	block->time = cursor_u64(&c);
	if (cursor_u32(&c) != LOG_TAG)
		return -1;
	cursor_skip(&c, sizeof(uint32_t));
	block->length = cursor_u32(&c);
	block->before.samples = cursor_u32(&c);
	block->before.naming = cursor_u32(&c);
	block->held.samples = cursor_u32(&c);
	block->held.naming = cursor_u32(&c);
	block->sum = take_sums(&c);
	if (block->length > LOG_BLOCK_MAX || block->length % 4 != 0)
		return -1;
	return differing > 0;
}

/* What the writer needs to know of a record that it has just encoded. */
struct encoded {
	uint32_t size, type;
	int kind; /* of extension, or -1 */
	uint8_t flags;
};

static struct encoded
encoded_at(const uint8_t *record)
{
	struct encoded e = { .kind = -1 };
	uint32_t word;

	memcpy(&word, record, sizeof(word));
	e.size = PMCLOG_HEADER_TO_LENGTH(word);
	e.type = PMCLOG_HEADER_TO_TYPE(word);
	if (e.type == PMCLOG_TYPE_USERDATA && e.size > LOG_PIECE_HEADER) {
		e.kind = record[LOG_PIECE_KIND];
		e.flags = record[LOG_PIECE_KIND + 1];
	}
	return e;
}

static bool
is_naming(int kind)
{
	return kind == PMC_RECORD_EVENT || kind == PMC_RECORD_MAP ||
	    kind == PMC_RECORD_UNMAP || kind == PMC_RECORD_FORK ||
	    kind == PMC_RECORD_EXEC || kind == PMC_RECORD_NAME ||
	    kind == PMC_RECORD_SYMBOL || kind == PMC_RECORD_LINE ||
	    kind == PMC_RECORD_DATA_MAP;
}

/* The block that starts at `records'. It never ends inside an extension. */
static struct pmci_block
measure(const uint8_t *records, size_t size)
{
	struct pmci_block block = { 0 };
	struct encoded e;

	memcpy(&block.time, records + 8, sizeof(block.time));
	do {
		e = encoded_at(records + block.length);
		block.length += e.size;
		block.held.samples += e.type == PMCLOG_TYPE_CALLCHAIN;
		block.held.naming +=
		    is_naming(e.kind) && !(e.flags & LOG_PIECE_MORE);
	} while (block.length < size &&
	    (block.length < LOG_BLOCK_TARGET || (e.flags & LOG_PIECE_MORE)));
	pmci_checksum_add(&block.sum, records, block.length, false);
	return block;
}

size_t
pmci_blocks_write(struct pmci_block_counts *counts, const uint8_t *records,
    size_t size, uint8_t *out)
{
	const uint8_t *const start = out;

	for (size_t at = 0, length; at < size; at += length) {
		const struct encoded first = encoded_at(records + at);

		length = first.size;
		/* Readers expect these two first, so they are in no block. */
		if (first.type != PMCLOG_TYPE_INITIALIZE &&
		    first.kind != LOG_EXTENSION_FORMAT) {
			struct pmci_block block =
			    measure(records + at, size - at);

			block.before = *counts;
			counts->samples += block.held.samples;
			counts->naming += block.held.naming;
			encode(&block, out);
			out += LOG_BLOCK_HEADER;
			length = block.length;
		}
		out = put(out, records + at, length);
	}
	return (size_t)(out - start);
}
