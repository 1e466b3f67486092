/*
 * A trace arrives late, and each CPU's apart. So from its TRACER record to the
 * end of the recording, all records are held; they are then passed on in time
 * order with what the trace shows. At a limit, what is held is decoded, and the
 * recording goes on without its trace.
 */
#include <inttypes.h>

#include "analysis/trace/pt.h"
#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/record.h"

enum { HELD_MEGABYTES_MAX = 160 };

struct trace_decoder {
	struct machine_options options;
	pmc_record_fn *next;
	void *arg;
	struct tracers tracers;
	bool holding, told_undecoded;
	bool full;        /* this recording has reached a limit */
	uint64_t skipped; /* AUX records since then */
	struct record_list held;
	struct aux_streams aux;
	/* The START record, for a machine that is made after it was passed on.
	 */
	struct record_list start;
};

struct trace_decoder *
trace_decoder_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg)
{
	struct trace_decoder *const d = malloc(sizeof(*d));

	if (d == NULL)
		(void)failure_no_memory();
	else
		*d = (struct trace_decoder) {
			.options = *options, .next = next, .arg = arg
		};
	return d;
}

static int
decode_into(struct trace_decoder *d, struct replay *replay)
{
	const char *missing;
	char text[512];

	if ((d->start.count > 0 &&
		replay_begin(replay, d->start.records[0]) < 0) ||
	    aux_streams_seal(&d->aux) < 0 ||
	    pt_decode(&d->aux, &d->tracers, replay) < 0)
		return -1;
	if ((missing = replay_missing_file(replay)) != NULL) {
		(void)snprintf(text, sizeof(text),
		    "the trace has gaps where it runs in code that cannot be read, first in %.300s; only files with the recorded build id are used, under %s if given",
		    missing, front_end->root);
		if (replay_notice(replay, text) < 0)
			return -1;
	}
	return replay_end(replay);
}

static int
decode_held(struct trace_decoder *d)
{
	struct replay *replay;
	int rc;

	if (!d->holding)
		return 0;
	replay = replay_create(&d->options, &d->held, d->next, d->arg);
	rc = replay != NULL ? decode_into(d, replay) : -1;
	replay_free(replay);
	record_list_free(&d->held);
	aux_streams_free(&d->aux);
	d->holding = false;
	return rc;
}

int
trace_decoder_finish(struct trace_decoder *d)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, 0);
	char text[256];

	if (!d->full)
		return decode_held(d);
	(void)snprintf(text, sizeof(text),
	    "the last %" PRIu64
	    " pieces of the trace are not decoded, past the limit on its pieces, streams or other records; trace for a shorter time",
	    d->skipped);
	notice.u.text.text = text;
	d->full = false;
	d->skipped = 0;
	return d->next(d->arg, &notice);
}

static int
take_start(struct trace_decoder *d, const struct pmc_record *record)
{
	if (trace_decoder_finish(d) < 0)
		return -1;
	tracers_start(&d->tracers, &record->u.start);
	record_list_free(&d->start);
	return record_list_add(&d->start, record);
}

/* The trace's own bytes wait in `aux'. */
static int
hold(struct trace_decoder *d, const struct pmc_record *record)
{
	struct pmc_record bare = *record;

	if (bare.type == PMC_RECORD_AUX) {
		bare.u.aux.data = NULL;
		bare.u.aux.size = 0;
	}
	return record_list_add(&d->held, &bare);
}

static int
pass_on(struct trace_decoder *d, const struct pmc_record *record)
{
	return d->holding ? hold(d, record) : d->next(d->arg, record);
}

static int
take_tracer(struct trace_decoder *d, const struct pmc_record *record)
{
	const struct tracer *const tracer = tracers_add(&d->tracers, record);
	struct pmc_record notice =
	    record_blank(PMC_RECORD_NOTICE, record->time_ns);
	char text[160];

	if (tracer == NULL)
		return -1;
	d->holding |= tracer->intel_pt && pt_available && !d->full;
	if ((tracer->intel_pt && pt_available) || d->told_undecoded)
		return 0;
	d->told_undecoded = true;
	(void)snprintf(text, sizeof(text),
	    "the trace from %s is not decoded: %s", tracer->pmu,
	    tracer->intel_pt ? "this build has no libipt" : "only Intel PT is");
	notice.u.text.text = text;
	return pass_on(d, &notice);
}

int
trace_decoder_record(void *decoder, const struct pmc_record *record)
{
	struct trace_decoder *const d = decoder;
	bool traced;

	if ((record->type == PMC_RECORD_START && take_start(d, record) < 0) ||
	    (record->type == PMC_RECORD_TRACER && take_tracer(d, record) < 0))
		return -1;
	traced = record->type == PMC_RECORD_AUX &&
	    tracers_find_pt(&d->tracers, record->event) != NULL;
	if (d->holding &&
	    (d->held.bytes > (size_t)HELD_MEGABYTES_MAX << 20 ||
		(traced && !aux_streams_has_room(&d->aux, record)))) {
		d->full = true;
		if (decode_held(d) < 0)
			return -1;
	}
	if (traced && d->holding)
		return aux_streams_add(&d->aux, record);
	if (traced && d->full) {
		d->skipped++;
		return 0;
	}
	return pass_on(d, record);
}

void
trace_decoder_free(struct trace_decoder *d)
{
	if (d == NULL)
		return;
	tracers_free(&d->tracers);
	record_list_free(&d->held);
	record_list_free(&d->start);
	aux_streams_free(&d->aux);
	free(d);
}
