#include "analysis/input/perf/perfdata.h"

#include <inttypes.h>

#include "analysis/input/perf/auxtrace.h"
#include "analysis/input/perf/framer.h"
#include "analysis/input/perf/header.h"
#include "analysis/input/perf/reorder.h"
#include "analysis/input/perf/reread.h"
#include "analysis/input/perf/samples.h"
#include "analysis/input/perf/sideband.h"
#include "analysis/util/failure.h"

/*
 * How much may wait to be sorted. A plain file needs less memory, as its
 * records can be read again.
 */
enum {
	WAITING_RECORDS_MAX = 1 << 19,
	FILE_BLOCKS_MAX = (16 << 20) / BLOCK_BYTES,
	STREAM_BLOCKS_MAX = (80 << 20) / BLOCK_BYTES
};

struct reader {
	struct source *source;
	struct layout layout;
	struct about about;

	struct block_pool blocks;
	struct framer plain, unpacked;
	struct unzstd *zstd;
	uint64_t offset; /* of the input's latest record */

	struct queue queue;
	struct recall *recall;
	uint64_t latest_ns, last_round_ns;
	uint64_t hurried_ns; /* sent this far for lack of room */

	struct outlet outlet;
	struct samples samples;
	struct sideband sideband;
	struct auxtrace trace;
};

bool
perfdata_recognise(const uint8_t *head, size_t size)
{
	/* The magic is "PERFILE" and a version, in either byte order. */
	if (size >= 8)
		return memcmp(head, "PERFILE", 7) == 0 ||
		    memcmp(head + 1, "ELIFREP", 7) == 0 ||
		    memcmp(head, "PERFFILE", 8) == 0;
	return size >= 4 &&
	    (memcmp(head, "PERFILE2", size) == 0 ||
		memcmp(head, "2ELIFREP", size) == 0);
}

static int
damaged(const struct reader *r, uint64_t offset, const struct raw_record *raw)
{
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is damaged at offset %" PRIu64 ": a record of type %" PRIu32
	    " and %u bytes is malformed, or has a name past the limit of %d bytes",
	    r->source->name, offset, raw->type, raw->size,
	    PERFDATA_NAME_MAX - 1);
}

/* Sends one of the kernel's records. */
static int
convert(struct reader *r, const uint8_t *data, uint64_t offset)
{
	struct raw_record raw = raw_record_at(data, r->about.swap);
	const struct stamp stamp = attrs_stamp(&r->about.attrs, &raw);
	int result;

	if (raw.type == PERF_RECORD_SAMPLE)
		result = samples_convert(&r->samples, &r->outlet, &raw, &stamp);
	else if (raw.type == PERF_RECORD_AUX)
		result = auxtrace_convert_gap(
		    &r->trace, &r->outlet, &raw.body, &stamp);
	else
		result =
		    sideband_convert(&r->sideband, &r->outlet, &raw, &stamp);
	return result == 0 && raw.body.failed ? damaged(r, offset, &raw) :
						result;
}

static int
convert_waiting(struct reader *r, const struct waiting *waiting)
{
	const uint8_t *data;

	if (waiting->block != NULL)
		return convert(
		    r, waiting->block->data + waiting->start, waiting->offset);
	if (r->recall == NULL && (r->recall = recall_create(r->source)) == NULL)
		return failure_no_memory();
	if ((data = recall_bytes(r->recall, waiting->offset, waiting->size)) ==
	    NULL)
		return -1;
	if (raw_record_at(data, r->about.swap).size != waiting->size)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s changed while it was being read", r->source->name);
	return convert(r, data, waiting->offset);
}

/* Returns 1 if a record was due by then and has been sent, 0, or -1. */
static int
send_earliest(struct reader *r, uint64_t by_ns)
{
	struct waiting waiting;
	int result;

	if (!queue_pop(&r->queue, by_ns, &waiting))
		return 0;
	result = convert_waiting(r, &waiting);
	block_release(waiting.block);
	return result < 0 ? -1 : 1;
}

static int
send_due(struct reader *r, uint64_t by_ns)
{
	int result;

	while ((result = send_earliest(r, by_ns)) > 0)
		continue;
	return result;
}

/*
 * perf empties each CPU's ring in turn. Whatever is older than the newest
 * record of one round has been written by the end of the next.
 */
static int
end_round(struct reader *r)
{
	const uint64_t by_ns = r->last_round_ns;

	r->last_round_ns = r->latest_ns;
	return send_due(r, by_ns);
}

static int
make_room(struct reader *r)
{
	while (r->queue.count >= WAITING_RECORDS_MAX ||
	    (r->blocks.used > STREAM_BLOCKS_MAX && r->queue.count > 0)) {
		if (send_earliest(r, UINT64_MAX) < 0)
			return -1;
		r->hurried_ns = r->outlet.now_ns;
	}
	return 0;
}

static int
take_kernel_record(
    struct reader *r, const struct framer *from, const struct raw_record *raw)
{
	struct waiting waiting = { .offset = r->offset,
		.block = from->block,
		.start = (uint32_t)(raw->body.base - from->block->data),
		.size = raw->size };

	if (r->about.attrs.count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is damaged at offset %" PRIu64
		    ": a record comes before any event",
		    r->source->name, r->offset);
	waiting.time_ns = attrs_time(&r->about.attrs, raw);
	/* Unless maps have times too, the file's order is the only one. */
	if (waiting.time_ns == 0 || waiting.time_ns == UINT64_MAX ||
	    !r->about.attrs.items[0].sample_id_all)
		return convert(r, raw->body.base, r->offset);
	if (waiting.time_ns < r->hurried_ns &&
	    outlet_remark(&r->outlet, REMARK_DISORDER) < 0)
		return -1;
	if (from == &r->plain && r->source->seekable &&
	    r->blocks.used > FILE_BLOCKS_MAX)
		waiting.block = NULL;
	r->latest_ns = max_u64(r->latest_ns, waiting.time_ns);
	return queue_push(&r->queue, &waiting) ? make_room(r) :
						 failure_no_memory();
}

static ssize_t
fill_unpacked(void *arg, void *buffer, size_t size, uint64_t offset)
{
	(void)offset;
	return unzstd_read(((struct reader *)arg)->zstd, buffer, size);
}

/* The packs are one zstd stream, which records may straddle. */
static int
take_pack(struct reader *r, struct raw_record *pack)
{
	struct cursor *c = &pack->body;
	const uint64_t size =
	    pack->type == PERFDATA_COMPRESSED2 ? cursor_u64(c) : cursor_left(c);
	const uint8_t *data = cursor_take(c, size);
	struct raw_record raw;
	int result;

	if (c->failed)
		return 0;
	if (r->zstd == NULL &&
	    (r->zstd = unzstd_create(r->source->name)) == NULL)
		return -1;
	unzstd_feed(r->zstd, data, size);
	while ((result = framer_record(&r->unpacked, &raw)) > 0) {
		if (raw.body.failed)
			return damaged(r, r->offset, &raw);
		if (raw.type < PERFDATA_ATTR)
			result = take_kernel_record(r, &r->unpacked, &raw);
		else if (raw.type == PERFDATA_FINISHED_ROUND)
			result = end_round(r);
		if (result < 0)
			break;
	}
	return result;
}

/* Reads what trails a record; `aux', if not NULL, is sent for each piece. */
static int
take_trailing(struct reader *r, uint64_t left, struct pmc_record *aux)
{
	while (left > 0) {
		const uint8_t *data;
		uint64_t size = left;
		const int result = framer_bytes(&r->plain, &data, &size);

		r->layout.cut |= result == 0;
		if (result <= 0)
			return result;
		left -= size;
		if (aux == NULL)
			continue;
		aux->u.aux.data = data;
		aux->u.aux.size = size;
		if (auxtrace_send(&r->trace, &r->outlet, aux) < 0)
			return -1;
		aux->u.aux.offset += size;
		aux->u.aux.flags = 0;
	}
	return 0;
}

static int
take_trace(struct reader *r, struct cursor *body)
{
	struct pmc_record aux = auxtrace_begin(&r->trace, &r->outlet, body);

	if (aux.tid != -1)
		aux.pid = sideband_pid(&r->sideband, aux.tid);
	return body->failed ? 0 : take_trailing(r, aux.u.aux.size, &aux);
}

/* Skips the types that it does not know. If damaged, the body fails. */
static int
take_record(struct reader *r, struct raw_record *raw)
{
	if (raw->type < PERFDATA_ATTR)
		return take_kernel_record(r, &r->plain, raw);
	switch (raw->type) {
	case PERFDATA_FINISHED_ROUND:
		return end_round(r);
	case PERFDATA_COMPRESSED:
	case PERFDATA_COMPRESSED2:
		return take_pack(r, raw);
	case PERFDATA_ATTR:
	case PERFDATA_BUILD_ID:
	case PERFDATA_EVENT_UPDATE:
	case PERFDATA_FEATURE:
		return about_add_record(&r->about, raw);
	case PERFDATA_TRACING_DATA:
		return take_trailing(r, cursor_u32(&raw->body), NULL);
	case PERFDATA_AUXTRACE_INFO:
		auxtrace_describe(&r->trace, &r->about, &raw->body);
		return auxtrace_foretell(&r->trace, &r->outlet);
	case PERFDATA_AUXTRACE:
		return take_trace(r, &raw->body);
	default:
		return 0;
	}
}

static ssize_t
fill_plain(void *arg, void *buffer, size_t size, uint64_t offset)
{
	struct reader *r = arg;

	if (r->layout.piped)
		return source_read(r->source, buffer, size);
	return source_read_at(r->source, buffer,
	    min_u64(size, r->layout.data_end - offset), offset);
}

static int
take_records(struct reader *r)
{
	struct raw_record raw;
	int result;

	r->plain = (struct framer) { .pool = &r->blocks,
		.swap = r->about.swap,
		.fill = fill_plain,
		.arg = r };
	r->unpacked = r->plain;
	r->unpacked.fill = fill_unpacked;
	r->plain.offset = r->layout.data_start;
	while ((result = framer_record(&r->plain, &raw)) > 0) {
		r->offset = r->plain.offset - raw.size;
		/* It was killed as it began the sections that follow them. */
		if (r->layout.killed && raw.size == 0)
			return 0;
		if (!raw.body.failed && take_record(r, &raw) < 0)
			return -1;
		if (raw.body.failed)
			return damaged(r, r->offset, &raw);
	}
	return result;
}

/* Returns whether the recording is whole. */
static bool
check_ending(const struct reader *r)
{
	const struct layout *layout = &r->layout;
	const char *name = r->source->name;
	const bool short_of_records = framer_is_midway(&r->plain) ||
	    framer_is_midway(&r->unpacked) || r->about.attrs.count == 0 ||
	    (layout->piped ? layout->cut || source_was_cut(r->source) :
			     r->plain.offset < layout->data_end ||
			layout->data_end == 0);

	if (layout->killed)
		warning(
		    "%s is truncated: perf was killed, or is still recording; using its whole records",
		    name);
	else if (short_of_records)
		warning("%s is truncated; using its whole records", name);
	else if (layout->cut)
		warning(
		    "%s is truncated after its records; event names or build ids may be missing",
		    name);
	return !short_of_records;
}

static int
read_all(struct reader *r)
{
	struct pmc_record end;
	int result;

	if (layout_read(&r->layout, r->source, &r->about) < 0)
		return -1;
	result = take_records(r);
	/* What came before any damage is still good. */
	if (send_due(r, UINT64_MAX) < 0 || result < 0)
		return -1;
	if (outlet_declare(&r->outlet) < 0 ||
	    sideband_finish(&r->sideband, &r->outlet) < 0)
		return -1;
	end = outlet_record(&r->outlet, PMC_RECORD_END, NULL);
	return check_ending(r) ? outlet_send(&r->outlet, &end) : 0;
}

int
perfdata_read(struct source *source, pmc_record_fn *deliver, void *arg)
{
	struct reader *r = calloc(1, sizeof(*r));
	int result;

	if (r == NULL)
		return failure_no_memory();
	r->source = source;
	r->about.name = source->name;
	r->about.written_ns = source->written_ns;
	r->outlet = (struct outlet) {
		.about = &r->about, .deliver = deliver, .arg = arg
	};
	result = read_all(r);
	queue_free(&r->queue);
	free(r->recall);
	framer_free(&r->plain);
	framer_free(&r->unpacked);
	block_pool_free(&r->blocks);
	unzstd_free(r->zstd);
	samples_free(&r->samples);
	sideband_free(&r->sideband);
	about_free(&r->about);
	free(r);
	return result;
}
