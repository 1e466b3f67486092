#include <inttypes.h>

#include "analysis/trace/pt.h"
#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

struct trace_dump {
	FILE *out;
	struct tracers tracers;
	struct aux_streams aux;
	struct pt_totals totals;
	bool printed;
	char other[sizeof(((struct tracer *)NULL)->pmu)]; /* not Intel PT */
};

struct trace_dump *
trace_dump_create(FILE *out)
{
	struct trace_dump *const d = calloc(1, sizeof(*d));

	if (d == NULL)
		(void)failure_no_memory();
	else
		d->out = out;
	return d;
}

static int
print_recording(struct trace_dump *d)
{
	if (aux_streams_seal(&d->aux) < 0)
		return -1;
	for (size_t i = 0; i < d->aux.count; i++) {
		const struct stream *const stream = &d->aux.streams[i];
		const struct tracer *const tracer =
		    tracers_find_pt(&d->tracers, stream->event);

		if (tracer == NULL)
			continue;
		d->printed = true;
		(void)fprintf(d->out, "# %s %" PRId32 ", %" PRIu64 " bytes\n",
		    stream->cpu >= 0 ? "cpu" : "thread",
		    stream->cpu >= 0 ? stream->cpu : stream->tid, stream->size);
		if (pt_print_packets(d->out, tracer, stream, &d->totals) < 0)
			return -1;
	}
	aux_streams_free(&d->aux);
	return 0;
}

int
trace_dump_record(void *dump, const struct pmc_record *record)
{
	struct trace_dump *const d = dump;
	const struct tracer *tracer;

	switch (record->type) {
	case PMC_RECORD_START:
		if (print_recording(d) < 0)
			return -1;
		tracers_start(&d->tracers, &record->u.start);
		return 0;
	case PMC_RECORD_TRACER:
		if ((tracer = tracers_add(&d->tracers, record)) == NULL)
			return -1;
		if (!tracer->intel_pt)
			memcpy(d->other, tracer->pmu, sizeof(d->other));
		return 0;
	case PMC_RECORD_AUX:
		return tracers_find_pt(&d->tracers, record->event) != NULL ?
		    aux_streams_add(&d->aux, record) :
		    0;
	default:
		return 0;
	}
}

int
trace_dump_finish(struct trace_dump *d)
{
	if (print_recording(d) < 0)
		return -1;
	if (!d->printed && d->other[0] != '\0')
		return failure_set(FAILURE_BAD_INPUT,
		    "the trace is from %s; only Intel PT's packets can be shown",
		    d->other);
	if (!d->printed)
		return failure_set(FAILURE_BAD_INPUT,
		    "the input holds no trace; record one with %s",
		    front_end->trace);
	pt_print_totals(d->out, &d->totals);
	return 0;
}

void
trace_dump_free(struct trace_dump *d)
{
	if (d == NULL)
		return;
	tracers_free(&d->tracers);
	aux_streams_free(&d->aux);
	free(d);
}
