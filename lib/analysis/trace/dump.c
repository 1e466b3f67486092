#include "analysis/trace/trace.h"
#include "analysis/util/failure.h"

struct trace_dump *
trace_dump_create(FILE *out)
{
	(void)out;
	(void)fail(EX_UNAVAILABLE, "this build cannot decode traces");
	return NULL;
}

int
trace_dump_record(void *dump, const struct pmc_record *record)
{
	(void)dump;
	(void)record;
	return 0;
}

int
trace_dump_finish(struct trace_dump *dump)
{
	(void)dump;
	return 0;
}

void
trace_dump_free(struct trace_dump *dump)
{
	(void)dump;
}
