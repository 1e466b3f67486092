#include "analysis/profile/sample_spool.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/profile/stacks.h"
#include "analysis/tracepoint/format_table.h"
#include "analysis/util/failure.h"
#include "base/io.h"
#include "base/record.h"

/*
 * The file has this much of each sample, its own locations and its raw data;
 * and, if it has details, those and its branches.
 */
#define HEAD_BYTES offsetof(struct spooled_sample, locations)
#define DETAILS_AT offsetof(struct pmc_record_sample, address)
#define DETAIL_BYTES (offsetof(struct pmc_record_sample, branches) - DETAILS_AT)

enum { RAW_MAX = 1 << 16, BRANCHES_MAX = 4096, BUFFER_BYTES = 256 << 10 };

struct sample_spool {
	FILE *file;
	uint64_t count;
	uint32_t recordings;
	struct format_table formats;
	struct spooled_sample last;
	uint32_t locations[STACK_DEPTH_MAX]; /* the last sample's */
	uint8_t raw[RAW_MAX];
	struct pmc_branch branches[BRANCHES_MAX];
	char buffer[BUFFER_BYTES];
};

static int
file_failure(void)
{
	return failure_set(FAILURE_SYSTEM,
	    "cannot keep the samples in a temporary file in %s: %s; set TMPDIR to a folder with room",
	    pmci_temporary_folder(), strerror(errno));
}

struct sample_spool *
sample_spool_create(void)
{
	struct sample_spool *s = calloc(1, sizeof(*s));
	int fd;

	if (s == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	if ((fd = pmci_temporary_file()) >= 0 &&
	    (s->file = fdopen(fd, "w+")) != NULL) {
		(void)setvbuf(s->file, s->buffer, _IOFBF, sizeof(s->buffer));
		return s;
	}
	(void)file_failure();
	if (fd >= 0)
		(void)close(fd);
	free(s);
	return NULL;
}

int
sample_spool_follow(struct sample_spool *s, const struct pmc_record *record)
{
	s->recordings += record->type == PMC_RECORD_START;
	return format_table_apply(&s->formats, record);
}

static bool
put(struct sample_spool *s, const void *data, size_t size)
{
	return size == 0 || fwrite_unlocked(data, size, 1, s->file) == 1;
}

int
sample_spool_add(struct sample_spool *s, const struct builder_sample *from)
{
	const struct pmc_record *record = from->record;
	const struct pmc_record_sample *sample = &record->u.sample;
	const size_t most = min_u64(from->depth, s->last.depth);
	size_t shared = 0, own_bytes;

	while (shared < most && s->locations[shared] == from->locations[shared])
		shared++;
	own_bytes = (from->depth - shared) * sizeof(*s->locations);
	memcpy(s->locations + shared, from->locations + shared, own_bytes);
	s->last = (struct spooled_sample) { .time_ns = record->time_ns != 0 ?
		    from->elapsed_ns :
		    PMC_TIME_UNKNOWN,
		.weight = from->weight,
		.event = from->event,
		.thread = from->thread,
		.recording = s->recordings - (s->recordings > 0),
		.cpu = record->cpu,
		.has_details = sample_has_details(sample) &&
		    sample->nbranches <= BRANCHES_MAX,
		.depth = (uint16_t)from->depth,
		.shared = (uint16_t)shared };
	if (sample->raw_size > 0 &&
	    (s->last.format = format_table_find(&s->formats, record->event)) !=
		NULL)
		s->last.raw_size =
		    min_u64(sample->raw_size, RAW_MAX) & INT32_MAX;
	s->count++;
	return put(s, &s->last, HEAD_BYTES) &&
		put(s, s->locations + shared, own_bytes) &&
		put(s, sample->raw, s->last.raw_size) &&
		(!s->last.has_details ||
		    (put(s, (const char *)sample + DETAILS_AT, DETAIL_BYTES) &&
			put(s, sample->branches,
			    sample->nbranches * sizeof(*sample->branches)))) ?
	    0 :
	    file_failure();
}

int
sample_spool_rewind(struct sample_spool *s)
{
	format_table_warn_of_limit(&s->formats);
	s->last.locations = s->locations;
	s->last.fields.raw = s->raw;
	s->last.fields.branches = s->branches;
	return fseeko(s->file, 0, SEEK_SET) == 0 ? 0 : file_failure();
}

static bool
take(struct sample_spool *s, void *data, size_t size)
{
	return size == 0 || fread(data, size, 1, s->file) == 1;
}

static bool
take_fields(struct sample_spool *s)
{
	struct pmc_record_sample *fields = &s->last.fields;

	fields->raw_size = s->last.raw_size;
	return take(s, s->raw, fields->raw_size) &&
	    (!s->last.has_details ||
		(take(s, (char *)fields + DETAILS_AT, DETAIL_BYTES) &&
		    take(s, s->branches,
			fields->nbranches * sizeof(*s->branches))));
}

int
sample_spool_next(struct sample_spool *s, const struct spooled_sample **sample)
{
	struct spooled_sample *next = &s->last;

	if (s->count == 0)
		return 0;
	s->count--;
	*sample = next;
	return take(s, next, HEAD_BYTES) &&
		take(s, s->locations + next->shared,
		    (size_t)(next->depth - next->shared) *
			sizeof(*s->locations)) &&
		take_fields(s) ?
	    1 :
	    file_failure();
}

uint32_t
sample_spool_recordings(const struct sample_spool *s)
{
	return s->recordings;
}

void
sample_spool_free(struct sample_spool *s)
{
	if (s == NULL)
		return;
	(void)fclose(s->file);
	format_table_free(&s->formats);
	free(s);
}
