#include "common/report/list_samples.h"

#include "common/report/outputs.h"
#include "common/report/scan_logs.h"

struct sample_lister {
	struct sample_spool *spool;
	struct each_sample_style style;
	FILE *stream;
};

static int
follow(void *lister, struct builder *builder, const struct pmc_record *record)
{
	(void)builder;
	return sample_spool_follow(
	    ((struct sample_lister *)lister)->spool, record);
}

static int
keep(void *lister, const struct builder_sample *sample)
{
	return sample_spool_add(
	    ((struct sample_lister *)lister)->spool, sample);
}

static int
print(void *lister, const struct report *report)
{
	const struct sample_lister *l = lister;
	struct writer out;

	writer_start(&out, l->stream);
	if (each_sample_write(report, l->spool, l->style, &out) < 0)
		return -1;
	return output_flush(writer_flush(&out));
}

int
list_samples(
    const struct report_request *request, struct each_sample_style style)
{
	struct sample_lister lister = { sample_spool_create(), style,
		request->stream };
	const struct log_scan scan = { .each_record = follow,
		.each_sample = keep,
		.finish = print,
		.arg = &lister,
		.keeps_partial = true };
	const int status =
	    lister.spool != NULL ? scan_logs(request, &scan) : -1;

	sample_spool_free(lister.spool);
	return status;
}
