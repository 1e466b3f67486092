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
	QUEUED_RECORDS_MAX = 1 << 19,
	FILE_BLOCKS_MAX = (16 << 20) / BLOCK_BYTES,
	STREAM_BLOCKS_MAX = (80 << 20) / BLOCK_BYTES
};

struct perfdata_reader {
	struct input_source *source;
	struct file_header file;
	struct features features;

	struct block_pool blocks;
	struct framer plain, unpacked;
	struct unzstd *zstd;
	uint64_t offset; /* of the input's latest record */

	struct reorder_queue queue;
	struct rereader *rereader;
	uint64_t latest_ns, last_round_ns;
	uint64_t forced_ns; /* records up to this time were sent early, for lack
			       of room */

	struct emitter emitter;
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
damaged(const struct perfdata_reader *r, uint64_t offset,
    const struct perf_record *raw)
{
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is damaged at offset %" PRIu64 ": a record of type %" PRIu32
	    " and %u bytes is malformed, or has a name past the limit of %d bytes",
	    r->source->name, offset, raw->type, raw->size,
	    PERFDATA_NAME_MAX - 1);
}

static bool
has_long_name(uint32_t type, const struct perf_decoded *decoded)
{
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return strlen(decoded->u.map.path) >= PERFDATA_NAME_MAX;
	return type == PERF_RECORD_COMM &&
	    strlen(decoded->u.comm) >= PERFDATA_NAME_MAX;
}

/* Sends one of the kernel's records. */
static int
convert(struct perfdata_reader *r, const uint8_t *data, uint64_t offset)
{
	const struct perf_record raw = perf_record_at(data, r->features.swap);
	const uint32_t event = attrs_event_of(&r->features.attrs, &raw);
	const struct perf_layout layout =
	    attrs_layout(&r->features.attrs, event);
	struct perf_decoded decoded;

	if (!pmci_perf_decode(&layout, &raw, &decoded) ||
	    has_long_name(raw.type, &decoded))
		return damaged(r, offset, &raw);
	if (raw.type == PERF_RECORD_SAMPLE)
		return samples_convert(
		    &r->samples, &r->emitter, &raw, &decoded, event);
	if (raw.type == PERF_RECORD_AUX)
		return auxtrace_convert_gap(&r->trace, &r->emitter, &decoded);
	return sideband_convert(&r->sideband, &r->emitter, &raw, &decoded);
}

static int
convert_queued(struct perfdata_reader *r, const struct queued_record *queued)
{
	const uint8_t *data;

	if (queued->block != NULL)
		return convert(
		    r, queued->block->data + queued->start, queued->offset);
	if (r->rereader == NULL &&
	    (r->rereader = rereader_create(r->source)) == NULL)
		return failure_no_memory();
	if ((data = reread_bytes(r->rereader, queued->offset, queued->size)) ==
	    NULL)
		return -1;
	if (perf_record_at(data, r->features.swap).size != queued->size)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s changed while it was being read", r->source->name);
	return convert(r, data, queued->offset);
}

/* Returns 1 if a record was due by then and has been sent, 0, or -1. */
static int
send_earliest(struct perfdata_reader *r, uint64_t by_ns)
{
	struct queued_record queued;
	int result;

	if (!reorder_pop(&r->queue, by_ns, &queued))
		return 0;
	result = convert_queued(r, &queued);
	block_release(queued.block);
	return result < 0 ? -1 : 1;
}

static int
send_due(struct perfdata_reader *r, uint64_t by_ns)
{
	int result;

	while ((result = send_earliest(r, by_ns)) > 0)
		continue;
	return result;
}

/*
 * perf empties each CPU's ring, one after another. Whatever is older than the
 * newest record of one round has been written by the end of the next.
 */
static int
end_round(struct perfdata_reader *r)
{
	const uint64_t by_ns = r->last_round_ns;

	r->last_round_ns = r->latest_ns;
	return send_due(r, by_ns);
}

static int
make_room(struct perfdata_reader *r)
{
	while (r->queue.count >= QUEUED_RECORDS_MAX ||
	    (r->blocks.used > STREAM_BLOCKS_MAX && r->queue.count > 0)) {
		if (send_earliest(r, UINT64_MAX) < 0)
			return -1;
		r->forced_ns = r->emitter.now_ns;
	}
	return 0;
}

/* 0 if the record has no time. */
static uint64_t
time_of(const struct attrs *attrs, const struct perf_record *raw)
{
	const struct attr *attr = attrs_get(attrs, attrs_event_of(attrs, raw));

	return perf_record_word(
	    raw, pmci_perf_time_offset(&attr->layout, raw->type, raw->size));
}

static int
take_kernel_record(struct perfdata_reader *r, const struct framer *from,
    const struct perf_record *raw)
{
	struct queued_record queued = { .offset = r->offset,
		.block = from->block,
		.start = (uint32_t)(raw->body.base - from->block->data),
		.size = raw->size };

	if (r->features.attrs.count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is damaged at offset %" PRIu64
		    ": a record comes before any event",
		    r->source->name, r->offset);
	queued.time_ns = time_of(&r->features.attrs, raw);
	/* Unless maps have times too, the file's order is the only one. */
	if (queued.time_ns == 0 || queued.time_ns == UINT64_MAX ||
	    !r->features.attrs.items[0].layout.sample_id_all)
		return convert(r, raw->body.base, r->offset);
	if (queued.time_ns < r->forced_ns &&
	    emitter_notice(&r->emitter, PERF_NOTICE_DISORDER) < 0)
		return -1;
	if (from == &r->plain && r->source->seekable &&
	    r->blocks.used > FILE_BLOCKS_MAX)
		queued.block = NULL;
	r->latest_ns = max_u64(r->latest_ns, queued.time_ns);
	return reorder_push(&r->queue, &queued) ? make_room(r) :
						  failure_no_memory();
}

static ssize_t
fill_unpacked(void *arg, void *buffer, size_t size, uint64_t offset)
{
	(void)offset;
	return unzstd_read(((struct perfdata_reader *)arg)->zstd, buffer, size);
}

/* All COMPRESSED records make one zstd stream; a record may span two. */
static int
take_compressed(struct perfdata_reader *r, struct perf_record *compressed)
{
	struct cursor *c = &compressed->body;
	const uint64_t size = compressed->type == PERFDATA_COMPRESSED2 ?
	    cursor_u64(c) :
	    cursor_left(c);
	const uint8_t *data = cursor_take(c, size);
	struct perf_record raw;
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
take_trailing(struct perfdata_reader *r, uint64_t left, struct pmc_record *aux)
{
	while (left > 0) {
		const uint8_t *data;
		uint64_t size = left;
		const int result = framer_bytes(&r->plain, &data, &size);

		r->file.cut |= result == 0;
		if (result <= 0)
			return result;
		left -= size;
		if (aux == NULL)
			continue;
		aux->u.aux.data = data;
		aux->u.aux.size = size;
		if (auxtrace_send(&r->trace, &r->emitter, aux) < 0)
			return -1;
		aux->u.aux.offset += size;
		aux->u.aux.flags = 0;
	}
	return 0;
}

/* In a pipe, the section trails a record that gives its size. */
static int
take_tracing_data(struct perfdata_reader *r, uint32_t total)
{
	uint8_t *section;
	size_t have = 0;
	int result = 1;

	if (total > PERFDATA_SECTION_MAX)
		return take_trailing(r, total, NULL);
	if ((section = malloc((size_t)total + 1)) == NULL)
		return failure_no_memory();
	while (have < total && result > 0) {
		const uint8_t *data;
		uint64_t size = total - have;

		if ((result = framer_bytes(&r->plain, &data, &size)) > 0) {
			memcpy(section + have, data, size);
			have += size;
		}
	}
	r->file.cut |= result == 0;
	if (result > 0)
		result = features_add_section(&r->features,
		    FEATURE_TRACING_DATA, cursor_over(section, have));
	free(section);
	return result;
}

static int
take_trace(struct perfdata_reader *r, struct cursor *body)
{
	struct pmc_record aux = auxtrace_begin(&r->trace, &r->emitter, body);

	if (aux.tid != -1)
		aux.pid = task_table_pid(&r->sideband.tasks, aux.tid);
	return body->failed ? 0 : take_trailing(r, aux.u.aux.size, &aux);
}

/* Skips the types that it does not know. If damaged, the body fails. */
static int
take_record(struct perfdata_reader *r, struct perf_record *raw)
{
	if (raw->type < PERFDATA_ATTR)
		return take_kernel_record(r, &r->plain, raw);
	switch (raw->type) {
	case PERFDATA_FINISHED_ROUND:
		return end_round(r);
	case PERFDATA_COMPRESSED:
	case PERFDATA_COMPRESSED2:
		return take_compressed(r, raw);
	case PERFDATA_ATTR:
	case PERFDATA_BUILD_ID:
	case PERFDATA_EVENT_UPDATE:
	case PERFDATA_FEATURE:
		return features_add_record(&r->features, raw);
	case PERFDATA_TRACING_DATA:
		return take_tracing_data(r, cursor_u32(&raw->body));
	case PERFDATA_AUXTRACE_INFO:
		auxtrace_describe(&r->trace, &r->features, &raw->body);
		return auxtrace_send_early_tracer(&r->trace, &r->emitter);
	case PERFDATA_AUXTRACE:
		return take_trace(r, &raw->body);
	default:
		return 0;
	}
}

static ssize_t
fill_plain(void *arg, void *buffer, size_t size, uint64_t offset)
{
	struct perfdata_reader *r = arg;

	if (r->file.piped)
		return source_read(r->source, buffer, size);
	return source_read_at(r->source, buffer,
	    min_u64(size, r->file.data_end - offset), offset);
}

static int
take_records(struct perfdata_reader *r)
{
	struct perf_record raw;
	int result;

	r->plain = (struct framer) { .pool = &r->blocks,
		.swap = r->features.swap,
		.fill = fill_plain,
		.arg = r };
	r->unpacked = r->plain;
	r->unpacked.fill = fill_unpacked;
	r->plain.offset = r->file.data_start;
	while ((result = framer_record(&r->plain, &raw)) > 0) {
		r->offset = r->plain.offset - raw.size;
		/* It was killed as it began the sections that follow them. */
		if (r->file.killed && raw.size == 0)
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
check_ending(const struct perfdata_reader *r)
{
	const struct file_header *file = &r->file;
	const char *name = r->source->name;
	const bool short_of_records = framer_is_midway(&r->plain) ||
	    framer_is_midway(&r->unpacked) || r->features.attrs.count == 0 ||
	    (file->piped ?
		    file->cut || source_was_cut(r->source) :
		    r->plain.offset < file->data_end || file->data_end == 0);

	if (file->killed)
		warning(
		    "%s is truncated: perf was killed, or is still recording; using its whole records",
		    name);
	else if (short_of_records)
		warning("%s is truncated; using its whole records", name);
	else if (file->cut)
		warning(
		    "%s is truncated after its records; event names or build ids may be missing",
		    name);
	return !short_of_records;
}

static int
read_all(struct perfdata_reader *r)
{
	struct pmc_record end;
	int result;

	if (file_header_read(&r->file, r->source, &r->features) < 0)
		return -1;
	result = take_records(r);
	/* What came before any damage is still good. */
	if (send_due(r, UINT64_MAX) < 0 || result < 0)
		return -1;
	attrs_warn_of_limits(&r->features.attrs);
	samples_warn_of_limits(&r->samples);
	if (emitter_declare(&r->emitter) < 0 ||
	    sideband_finish(&r->sideband, &r->emitter) < 0)
		return -1;
	end = emitter_record(&r->emitter, PMC_RECORD_END, NULL);
	return check_ending(r) ? emitter_send(&r->emitter, &end) : 0;
}

int
perfdata_read(struct input_source *source, pmc_record_fn *deliver, void *arg)
{
	struct perfdata_reader *r = calloc(1, sizeof(*r));
	int result;

	if (r == NULL)
		return failure_no_memory();
	r->source = source;
	r->features.name = source->name;
	r->features.written_ns = source->written_ns;
	r->emitter = (struct emitter) {
		.features = &r->features, .deliver = deliver, .arg = arg
	};
	result = read_all(r);
	reorder_free(&r->queue);
	free(r->rereader);
	framer_free(&r->plain);
	framer_free(&r->unpacked);
	block_pool_free(&r->blocks);
	unzstd_free(r->zstd);
	samples_free(&r->samples);
	sideband_free(&r->sideband);
	features_free(&r->features);
	free(r);
	return result;
}
