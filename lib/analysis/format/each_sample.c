#include "analysis/format/each_sample.h"

#include <inttypes.h>

#include "analysis/format/sample_details.h"
#include "analysis/tracepoint/fields.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/quality.h"
#include "base/strings.h"

enum { NAME_COLUMNS = 15 };

/* Output that depends only on one thread, event or location. */
struct rendering {
	const char *text; /* NULL until it is first needed */
	size_t size;
};

struct listing {
	const struct report *report;
	const struct profile *profile;
	struct each_sample_style style;
	struct writer *out;
	bool merged; /* the samples are from several recordings */

	struct rendering *threads, *events, *frames, *leaves;
	struct string_arena arena;
	FILE *draft; /* where a piece is composed */
	char *draft_text;
	size_t draft_size;
	bool failed; /* memory ran out */
};

typedef void compose_fn(const struct listing *l, uint32_t index);

static void
put_piece(struct listing *l, struct rendering *pieces, uint32_t index,
    compose_fn *compose)
{
	struct rendering *piece = &pieces[index];

	if (piece->text == NULL) {
		rewind(l->draft);
		compose(l, index);
		if (fflush(l->draft) != 0 || ferror(l->draft) ||
		    (piece->text = pmci_arena_copy(
			 &l->arena, l->draft_text, l->draft_size)) == NULL) {
			l->failed = true;
			return;
		}
		piece->size = l->draft_size;
	}
	put_bytes(l->out, piece->text, piece->size);
}

static const char *
object_path(const struct profile *p, const struct profile_location *location)
{
	return location->mapping != PROFILE_NONE ?
	    p->objects[p->mappings[location->mapping].object].path :
	    NULL;
}

/* The samples of a log that has no weights count as one each. */
static uint64_t
weight_of(const struct listing *l, const struct spooled_sample *sample)
{
	return series_weight(
	    series_of_event(l->report, sample->event), 1, sample->weight);
}

static void
compose_json_id(FILE *out, const char *key, int32_t id)
{
	if (id >= 0)
		(void)fprintf(out, ",\"%s\":%" PRId32, key, id);
	else
		(void)fprintf(out, ",\"%s\":null", key);
}

static void
compose_json_thread(const struct listing *l, uint32_t index)
{
	const struct profile_thread *thread = &l->profile->threads[index];

	compose_json_id(l->draft, "pid", thread->pid);
	compose_json_id(l->draft, "tid", thread->tid);
	(void)fputs(",\"process\":", l->draft);
	text_put_json(l->draft, thread->process);
	(void)fputs(",\"thread\":", l->draft);
	text_put_json(l->draft, thread->name);
}

static void
compose_json_event(const struct listing *l, uint32_t index)
{
	(void)fputs(",\"event\":", l->draft);
	text_put_json(l->draft, series_of_event(l->report, index)->title);
}

/* Outermost first. */
static void
compose_json_frames(const struct listing *l, uint32_t index)
{
	const struct profile *p = l->profile;
	const struct profile_location *location = &p->locations[index];

	for (uint32_t i = l->style.leaf_only ? 1 : location->nframes;
	     i-- > 0;) {
		const struct profile_frame *frame =
		    &p->frames[location->first_frame + i];

		text_put_json(l->draft, p->functions[frame->function].name);
		if (i > 0)
			(void)fputc(',', l->draft);
	}
}

static void
compose_json_leaf(const struct listing *l, uint32_t index)
{
	const struct profile_location *leaf = &l->profile->locations[index];
	const struct profile_frame *frame =
	    &l->profile->frames[leaf->first_frame];

	if (leaf->pc != 0)
		(void)fprintf(
		    l->draft, ",\"address\":\"0x%" PRIx64 "\"", leaf->pc);
	else
		(void)fputs(",\"address\":null", l->draft);
	(void)fputs(",\"object\":", l->draft);
	text_put_json(l->draft, object_path(l->profile, leaf));
	if (!l->report->options.lines)
		return;
	(void)fputs(",\"file\":", l->draft);
	text_put_json(l->draft, frame->file);
	compose_json_id(
	    l->draft, "line", frame->line != 0 ? (int32_t)frame->line : -1);
}

static void
put_if_known(struct writer *out, bool known, uint64_t value)
{
	if (known)
		put_decimal(out, value);
	else
		put_string(out, "null");
}

static void
put_json_sample(struct listing *l, const struct spooled_sample *sample)
{
	struct writer *const out = l->out;
	const uint32_t leaf = sample->locations[sample->depth - 1];

	put_string(out, "{\"type\":\"sample\",\"time_ns\":");
	put_if_known(out, sample->time_ns != PMC_TIME_UNKNOWN, sample->time_ns);
	if (l->merged) {
		put_string(out, ",\"recording\":");
		put_decimal(out, sample->recording);
	}
	put_piece(l, l->threads, sample->thread, compose_json_thread);
	put_string(out, ",\"cpu\":");
	put_if_known(out, sample->cpu >= 0, (uint64_t)sample->cpu);
	put_piece(l, l->events, sample->event, compose_json_event);
	put_string(out, ",\"weight\":");
	put_decimal(out, weight_of(l, sample));
	if (sample->format != NULL)
		tracepoint_put_json(
		    &(struct json) { .out = out, .after_value = true },
		    sample->format, &sample->fields);
	if (sample->has_details)
		sample_details_put_json(
		    &(struct json) { .out = out, .after_value = true },
		    &sample->fields);
	put_piece(l, l->leaves, leaf, compose_json_leaf);
	put_string(out, ",\"stack\":[");
	for (size_t i = 0; !l->style.leaf_only && i + 1 < sample->depth; i++) {
		put_piece(
		    l, l->frames, sample->locations[i], compose_json_frames);
		put_char(out, ',');
	}
	put_piece(l, l->frames, leaf, compose_json_frames);
	put_string(out, "]}\n");
}

/* No line but a note starts with "#", and none but a frame with a blank. */
static void
compose_text_thread(const struct listing *l, uint32_t index)
{
	const struct profile_thread *thread = &l->profile->threads[index];
	const char first = thread->name[0];
	const size_t width = text_width(thread->name);

	text_put(l->draft, first != '\0' ? thread->name : "-",
	    first == '#'     ? "#" :
		first == ' ' ? " " :
			       NULL);
	(void)fprintf(l->draft, "%*s %7" PRId32 "/%-7" PRId32,
	    (int)excess(NAME_COLUMNS, width), "", thread->pid, thread->tid);
}

static void
compose_text_event(const struct listing *l, uint32_t index)
{
	(void)fprintf(
	    l->draft, " %s:", series_of_event(l->report, index)->title);
}

/* Frame `inner' of a location, 0 being the innermost. */
static void
compose_text_frame(const struct listing *l,
    const struct profile_location *location, uint32_t inner)
{
	const struct profile *p = l->profile;
	const struct profile_frame *frame =
	    &p->frames[location->first_frame + inner];
	const struct profile_function *function =
	    &p->functions[frame->function];
	const bool inlined = inner + 1 < location->nframes;
	const char *path = inlined ? "inlined" : object_path(p, location);

	(void)fprintf(l->draft, "%16" PRIx64 " ", location->pc);
	text_put(l->draft, function->name, NULL);
	if (function->named && !inlined && function->end != 0 &&
	    location->address >= function->start)
		(void)fprintf(l->draft, "+0x%" PRIx64,
		    location->address - function->start);
	(void)fputs(" (", l->draft);
	text_put(l->draft, path != NULL ? path : "[unknown]", NULL);
	(void)fputc(')', l->draft);
	if (l->report->options.lines && frame->file != NULL) {
		(void)fputc(' ', l->draft);
		text_put(l->draft, frame->file, NULL);
		(void)fprintf(l->draft, ":%" PRIu32, frame->line);
	}
}

static void
compose_text_frames(const struct listing *l, uint32_t index)
{
	const struct profile_location *location = &l->profile->locations[index];

	for (uint32_t i = 0; i < location->nframes; i++) {
		(void)fputs("\n\t", l->draft);
		compose_text_frame(l, location, i);
	}
}

static void
compose_text_leaf(const struct listing *l, uint32_t index)
{
	(void)fputc(' ', l->draft);
	compose_text_frame(l, &l->profile->locations[index], 0);
}

static void
put_text_sample(struct listing *l, const struct spooled_sample *sample)
{
	struct writer *const out = l->out;

	put_piece(l, l->threads, sample->thread, compose_text_thread);
	if (sample->cpu >= 0)
		put_format(out, " [%03" PRId32 "]", sample->cpu);
	if (sample->time_ns != PMC_TIME_UNKNOWN)
		put_format(out, " %4" PRIu64 ".%06" PRIu64 ":",
		    sample->time_ns / NS_PER_SECOND,
		    sample->time_ns % NS_PER_SECOND / NS_PER_US);
	put_format(out, " %10" PRIu64, weight_of(l, sample));
	put_piece(l, l->events, sample->event, compose_text_event);
	if (sample->format != NULL)
		tracepoint_put_text(out, sample->format, &sample->fields);
	if (sample->has_details)
		sample_details_put_text(out, &sample->fields);
	if (l->style.leaf_only) {
		put_piece(l, l->leaves, sample->locations[sample->depth - 1],
		    compose_text_leaf);
	} else {
		for (size_t i = sample->depth; i-- > 0;)
			put_piece(l, l->frames, sample->locations[i],
			    compose_text_frames);
		put_char(out, '\n');
	}
	put_char(out, '\n');
}

static int
put_samples(struct listing *l, struct sample_spool *spool)
{
	const struct spooled_sample *sample;
	uint32_t recording = UINT32_MAX;
	int more = 0;

	while (!l->failed && !ferror_unlocked(l->out->stream) &&
	    (more = sample_spool_next(spool, &sample)) > 0) {
		if (l->style.json) {
			put_json_sample(l, sample);
			continue;
		}
		if (l->merged && sample->recording != recording)
			put_format(l->out, "# recording %" PRIu32 "\n",
			    recording = sample->recording);
		put_text_sample(l, sample);
	}
	if (l->failed)
		return failure_no_memory();
	return more < 0 ? -1 : 0;
}

int
each_sample_write(const struct report *report, struct sample_spool *spool,
    struct each_sample_style style, struct writer *out)
{
	const struct profile *p = report->profile;
	struct listing l = { .report = report,
		.profile = p,
		.style = style,
		.out = out,
		.merged = sample_spool_recordings(spool) > 1,
		.threads = calloc(p->nthreads + 1, sizeof(struct rendering)),
		.events = calloc(p->nevents + 1, sizeof(struct rendering)),
		.frames = calloc(p->nlocations + 1, sizeof(struct rendering)),
		.leaves = calloc(p->nlocations + 1, sizeof(struct rendering)) };
	int status;

	l.draft = open_memstream(&l.draft_text, &l.draft_size);
	l.failed = l.threads == NULL || l.events == NULL || l.frames == NULL ||
	    l.leaves == NULL || l.draft == NULL;
	status = sample_spool_rewind(spool) < 0 ? -1 : put_samples(&l, spool);
	if (status == 0 && style.json)
		quality_put_json(report, out);
	else if (status == 0)
		report_put_notes(report, out, "# ");
	if (l.draft != NULL)
		(void)fclose(l.draft);
	free(l.draft_text);
	pmci_arena_free(&l.arena);
	free(l.threads);
	free(l.events);
	free(l.frames);
	free(l.leaves);
	return status;
}
