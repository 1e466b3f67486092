#include "common/report/report_request.h"

#include <string.h>

#include "analysis/util/failure.h"

int
report_request_add_output(struct report_request *request,
    const struct report_format *format, const char *path, const char *option)
{
	struct report_output *at = request->outputs;
	const struct report_output *end = at + request->noutputs;

	if (report_request_path(request, format) != NULL)
		return failure_set(
		    FAILURE_USAGE, "%s may be given only once", option);
	for (size_t i = 0; at < end && report_formats[i] != format; i++)
		if (at->format == report_formats[i])
			at++;
	memmove(at + 1, at, (size_t)(end - at) * sizeof(*at));
	*at = (struct report_output) { .format = format, .path = path };
	(void)snprintf(at->option, sizeof(at->option), "%s", option);
	request->noutputs++;
	return 0;
}

const char *
report_request_path(
    const struct report_request *request, const struct report_format *format)
{
	for (size_t i = 0; i < request->noutputs; i++)
		if (request->outputs[i].format == format)
			return request->outputs[i].path;
	return NULL;
}

bool
report_request_has_report(const struct report_request *request)
{
	return request->noutputs > 0 || request->gmon || request->top ||
	    request->packets || request->show != NULL;
}

bool
report_request_uses(const struct report_request *request, unsigned settings)
{
	unsigned used = request->gmon ? FORMAT_USES_DEPTH : 0;

	if (request->top)
		used |=
		    FORMAT_USES_LEAF | FORMAT_USES_FRAMES | FORMAT_USES_DEPTH;
	for (size_t i = 0; i < request->noutputs; i++)
		used |= request->outputs[i].format->settings;
	return (used & settings) != 0;
}

bool
report_request_writes_stream(const struct report_request *request)
{
	for (size_t i = 0; i < request->noutputs; i++)
		if (strcmp(request->outputs[i].path, "-") == 0)
			return true;
	return false;
}
