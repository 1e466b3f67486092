#include <stdlib.h>

#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"
#include "base/record.h"

struct trace_decoder {
	pmc_record_fn *next;
	void *arg;
};

struct trace_decoder *
trace_decoder_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg)
{
	struct trace_decoder *const d = malloc(sizeof(*d));

	(void)options;
	if (d == NULL)
		(void)fail_no_memory();
	else
		*d = (struct trace_decoder) { next, arg };
	return d;
}

int
trace_decoder_record(void *decoder, const struct pmc_record *record)
{
	const struct trace_decoder *const d = decoder;
	struct pmc_record notice;

	if (record->type != PMC_RECORD_TRACER)
		return d->next(d->arg, record);
	notice = record_blank(PMC_RECORD_NOTICE, record->time_ns);
	notice.u.text.text = "this build cannot decode the trace";
	return d->next(d->arg, record) < 0 ? -1 : d->next(d->arg, &notice);
}

int
trace_decoder_finish(struct trace_decoder *d)
{
	(void)d;
	return 0;
}

void
trace_decoder_free(struct trace_decoder *d)
{
	free(d);
}
