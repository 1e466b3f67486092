/* Takes the place of the other pt_*.c in a build without libipt. */
#include "analysis/trace/pt.h"
#include "analysis/util/failure.h"

const bool pt_available = false;

int
pt_decode(const struct aux_streams *aux, const struct tracers *tracers,
    struct replay *replay)
{
	(void)aux;
	(void)tracers;
	(void)replay;
	return failure_set(FAILURE_UNSUPPORTED, "this build has no libipt");
}

int
pt_print_packets(FILE *out, const struct tracer *tracer,
    const struct stream *stream, struct pt_totals *totals)
{
	(void)out;
	(void)tracer;
	(void)stream;
	(void)totals;
	return failure_set(FAILURE_UNSUPPORTED,
	    "this build cannot decode Intel PT; build with libipt-dev, on x86");
}

void
pt_print_totals(FILE *out, const struct pt_totals *totals)
{
	(void)out;
	(void)totals;
}
