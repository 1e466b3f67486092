#include "common/report/filter_logs.h"

#include <stdlib.h>

#include "analysis/profile/log_filter.h"
#include "analysis/record/log_file.h"
#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "common/output/message.h"
#include "common/report/scan_logs.h"

struct filtering {
	const char *selection;
	struct log_filter *filter;
	struct log_file *file;
	uint64_t kept, total; /* samples */
};

static int
write_record(void *file, const struct pmc_record *record)
{
	return log_file_add(file, record);
}

static int
add_record(void *arg, struct builder *builder, const struct pmc_record *record)
{
	return log_filter_add_record(
	    ((struct filtering *)arg)->filter, builder, record);
}

static int
add_sample(void *arg, const struct builder_sample *sample)
{
	return log_filter_add_sample(((struct filtering *)arg)->filter, sample);
}

static int
finish(void *arg, const struct report *report)
{
	const struct profile_quality *q = &report->profile->quality;
	struct filtering *f = arg;
	char *summary;
	int status;

	f->kept = q->samples;
	f->total = q->samples + q->filtered + q->unclaimed;
	if (asprintf(&summary, "filtered%s%s: %s of %s samples were left out%s",
		f->selection[0] != '\0' ? " by " : "", f->selection,
		number_count(f->total - f->kept).text,
		number_count(f->total).text,
		f->selection[0] != '\0' ?
		    "; the losses and the wall and CPU times are those of the whole recording" :
		    "") < 0)
		return failure_no_memory();
	status = log_filter_finish(f->filter, report->profile, summary);
	free(summary);
	return status;
}

int
filter_logs(const struct report_request *request, const char *path,
    const char *selection)
{
	struct filtering f = { .selection = selection,
		.file = log_file_open(path, true) };
	const struct log_scan scan = { .each_record = add_record,
		.each_sample = add_sample,
		.finish = finish,
		.arg = &f };
	int status = -1;

	if (f.file != NULL &&
	    (f.filter = log_filter_create(
		 &request->filter, write_record, f.file)) != NULL)
		status = scan_logs(request, &scan);
	log_filter_free(f.filter);
	if (status < 0 || log_file_publish(f.file) < 0) {
		log_file_abandon(f.file);
		return -1;
	}
	if (log_file_close(f.file) < 0)
		return -1;
	if (request->verbosity > 0)
		message_note("wrote %s of %s samples to %s",
		    number_count(f.kept).text, number_count(f.total).text,
		    strcmp(path, "-") != 0 ? path : "standard output");
	return 0;
}
