#include "analysis/trace/aux_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/io.h"

enum { STREAMS_MAX = 4096, RECORDS_MAX = 2 << 20 };
/* perf pads each piece of a trace to a multiple of this. */
enum { PERF_PADDING = 8 };
/* Two snapshots that share this many bytes, from a PSB on, overlap there. */
enum { OVERLAP_BYTES = 64 };

static int
cannot_store(void)
{
	return failure_set(FAILURE_IO,
	    "cannot keep the trace in a temporary file: %s; set TMPDIR to a folder with room",
	    strerror(errno));
}

static FILE *
open_temporary(void)
{
	const int fd = pmci_temporary_file();
	FILE *const file = fd >= 0 ? fdopen(fd, "w") : NULL;

	if (fd >= 0 && file == NULL)
		(void)close(fd);
	return file;
}

static uint64_t
source_of(const struct pmc_record *record)
{
	return (uint64_t)record->event << 32 |
	    (record->cpu >= 0 ? (uint32_t)record->cpu :
				(uint32_t)record->tid | UINT32_C(1) << 31);
}

bool
aux_streams_has_room(
    const struct aux_streams *aux, const struct pmc_record *record)
{
	return aux->records < RECORDS_MAX &&
	    (aux->count < STREAMS_MAX ||
		table_get(&aux->by_source, source_of(record)) != TABLE_NONE);
}

static struct stream *
stream_for(struct aux_streams *aux, const struct pmc_record *record)
{
	const int32_t cpu = record->cpu >= 0 ? record->cpu : -1;
	const int32_t tid = cpu >= 0 ? -1 : record->tid;
	const uint64_t key = source_of(record);
	const uint32_t index = table_get(&aux->by_source, key);
	FILE *file;

	if (index != TABLE_NONE)
		return &aux->streams[index];
	if (aux->count == STREAMS_MAX) {
		(void)failure_set(FAILURE_BAD_INPUT,
		    "the trace is of more than %d CPUs or separate threads",
		    STREAMS_MAX);
		return NULL;
	}
	if ((file = open_temporary()) == NULL) {
		(void)cannot_store();
		return NULL;
	}
	if (!ARRAY_RESERVE(aux->streams, aux->capacity, aux->count + 1) ||
	    !table_add(&aux->by_source, key, (uint32_t)aux->count)) {
		(void)fclose(file);
		(void)failure_no_memory();
		return NULL;
	}
	aux->streams[aux->count] = (struct stream) {
		.event = record->event, .cpu = cpu, .tid = tid, .file = file
	};
	return &aux->streams[aux->count++];
}

int
aux_streams_add(struct aux_streams *aux, const struct pmc_record *record)
{
	const struct pmc_record_aux *const piece = &record->u.aux;
	struct stream *s;

	if (++aux->records > RECORDS_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "the trace is in more than %d pieces; trace for a shorter time",
		    RECORDS_MAX);
	if ((s = stream_for(aux, record)) == NULL)
		return -1;
	if (!ARRAY_RESERVE(s->chunks, s->chunks_capacity, s->nchunks + 1) ||
	    !ARRAY_RESERVE(s->cuts, s->cuts_capacity, s->ncuts + 1))
		return failure_no_memory();
	/* In perf's files a loss is told apart from the data, before or after.
	 */
	if ((piece->flags & (PMC_AUX_TRUNCATED | PMC_AUX_PARTIAL)) != 0)
		s->cuts[s->ncuts++] = piece->offset + piece->size;
	/* Nothing says where the holes are. */
	if (piece->size == 0 || (piece->flags & PMC_AUX_PARTIAL) != 0)
		return 0;
	if (fwrite(piece->data, piece->size, 1, s->file) != 1)
		return cannot_store();
	s->chunks[s->nchunks++] = (struct chunk) { .position = s->size,
		.size = piece->size,
		.offset = piece->offset,
		.time_ns = record->time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.flags = piece->flags };
	s->size += piece->size;
	return 0;
}

static struct segment *
begin_segment(struct stream *s, uint64_t position)
{
	if (!ARRAY_RESERVE(s->segments, s->segments_capacity, s->nsegments + 1))
		return NULL;
	s->segments[s->nsegments] =
	    (struct segment) { .begin = position, .end = position };
	return &s->segments[s->nsegments++];
}

/* Ends the last segment at a loss, and begins the next there. */
static bool
cut_segment(struct stream *s, uint64_t position)
{
	struct segment *const last = &s->segments[s->nsegments - 1];

	/* One loss may show in both a flag and the offsets. */
	if (last->begin == position && s->nsegments > 1 && last[-1].lost_after)
		return true;
	last->end = position;
	last->lost_after = true;
	return begin_segment(s, position) != NULL;
}

static bool
follows(const struct chunk *before, const struct chunk *chunk)
{
	return before->offset + before->size - chunk->offset < PERF_PADDING;
}

static bool
add_chunk(struct stream *s, const struct chunk *chunk, size_t *next_cut)
{
	if ((chunk->flags & PMC_AUX_SNAPSHOT) != 0) {
		if (begin_segment(s, chunk->position) == NULL)
			return false;
		s->segments[s->nsegments - 1].snapshot = true;
	} else if (chunk != s->chunks && !follows(chunk - 1, chunk) &&
	    !cut_segment(s, chunk->position)) {
		return false;
	}
	for (; *next_cut < s->ncuts &&
	     s->cuts[*next_cut] < chunk->offset + chunk->size;
	     ++*next_cut) {
		const uint64_t cut = max_u64(s->cuts[*next_cut], chunk->offset);
		const uint64_t position =
		    chunk->position + (cut - chunk->offset);

		/* Leave padding with the data before it. */
		if (chunk->offset + chunk->size - cut < PERF_PADDING &&
		    s->bytes[position] == 0)
			break;
		if (!cut_segment(s, position))
			return false;
	}
	s->segments[s->nsegments - 1].end = chunk->position + chunk->size;
	return true;
}

/* perf's snapshots each hold the whole buffer, so may repeat one another. */
static void
trim_overlap(const struct stream *s, struct segment *earlier,
    const struct segment *later)
{
	static const uint8_t psb[] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2,
		0x82, 2, 0x82, 2, 0x82, 2, 0x82 };
	const uint8_t *const end = s->bytes + earlier->end;
	const uint8_t *const sync = memmem(s->bytes + later->begin,
	    later->end - later->begin, psb, sizeof(psb));
	const size_t left =
	    sync != NULL ? (size_t)(s->bytes + later->end - sync) : 0;
	const uint8_t *same;

	if (left < OVERLAP_BYTES)
		return;
	same = memmem(s->bytes + earlier->begin, earlier->end - earlier->begin,
	    sync, OVERLAP_BYTES);
	if (same != NULL &&
	    memcmp(same, sync,
		min_u64((size_t)(end - same) - PERF_PADDING, left)) == 0)
		earlier->end = (uint64_t)(same - s->bytes);
}

static int
by_offset(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int
seal(struct stream *s)
{
	size_t next_cut = 0;
	void *bytes;

	if (fflush(s->file) != 0)
		return cannot_store();
	if (s->size > 0) {
		bytes = mmap(
		    NULL, s->size, PROT_READ, MAP_PRIVATE, fileno(s->file), 0);
		if (bytes == MAP_FAILED)
			return cannot_store();
		s->bytes = bytes;
	}
	if (s->ncuts > 0)
		qsort(s->cuts, s->ncuts, sizeof(*s->cuts), by_offset);
	if (begin_segment(s, 0) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < s->nchunks; i++)
		if (!add_chunk(s, &s->chunks[i], &next_cut))
			return failure_no_memory();
	if (next_cut < s->ncuts && !cut_segment(s, s->size))
		return failure_no_memory();
	for (size_t i = 1; i < s->nsegments; i++)
		if (s->segments[i].snapshot)
			trim_overlap(s, &s->segments[i - 1], &s->segments[i]);
	return 0;
}

int
aux_streams_seal(struct aux_streams *aux)
{
	for (size_t i = 0; i < aux->count; i++)
		if (seal(&aux->streams[i]) < 0)
			return -1;
	return 0;
}

void
aux_streams_free(struct aux_streams *aux)
{
	for (size_t i = 0; i < aux->count; i++) {
		const struct stream *const s = &aux->streams[i];

		if (s->bytes != NULL)
			(void)munmap(s->bytes, s->size);
		(void)fclose(s->file);
		free(s->chunks);
		free(s->cuts);
		free(s->segments);
	}
	free(aux->streams);
	table_free(&aux->by_source);
	*aux = (struct aux_streams) { 0 };
}

const struct chunk *
stream_chunk(const struct stream *stream, uint64_t position)
{
	size_t low = 0, high = stream->nchunks;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		*(stream->chunks[middle].position <= position ? &low : &high) =
		    middle;
	}
	return &stream->chunks[low];
}
