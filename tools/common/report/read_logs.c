#include "common/report/read_logs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"
#include "common/report/follow_log.h"
#include "common/report/pipeline.h"
#include "common/report/read_log.h"
#include "common/report/top_mode.h"

static bool
is_stored(const char *name)
{
	struct stat st;

	if (endpoint_is_network(name))
		return false;
	if ((strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &st) :
				      stat(name, &st)) != 0)
		return true;
	return S_ISREG(st.st_mode);
}

static int
feed_log(struct pipeline *p, const char *name)
{
	const struct report_request *request = p->request;
	struct log_reader reader = {
		.deliver = pipeline_add, .arg = p, .progress = &p->progress
	};

	if (p->top != NULL && !is_stored(name))
		return follow_log(p, name);
	if (p->dump != NULL && request->verbosity <= 1)
		reader.native = pipeline_dump;
	if ((p->dump != NULL || request->packets || pipeline_fd(p) >= 0) &&
	    isatty(fileno(request->stream)))
		reader.progress = NULL;
	return read_log(&reader, name);
}

int
report_from_logs(const struct report_request *request)
{
	struct pipeline *p;
	int status = 0;

	p = pipeline_open(request);
	if (p == NULL)
		return -1;
	if (p->top != NULL)
		top_expect_log(p->top);
	for (size_t i = 0; status == 0 && i < request->nlogs; i++)
		status = feed_log(p, request->logs[i]);
	if (status == 0 && p->top != NULL)
		status = pipeline_drain(p) < 0 ? -1 : top_wait_for_quit(p->top);
	if (status >= 0)
		status = pipeline_finish(p);
	pipeline_free(p);
	return status;
}
