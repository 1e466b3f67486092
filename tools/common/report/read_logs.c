/* -R: feeds logs to an analysis. */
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
read_log(struct analysis *a, const char *name)
{
	const struct analyse_options *options = a->options;
	struct reading reading = {
		.deliver = analysis_add, .arg = a, .progress = &a->progress
	};

	if (a->top != NULL && !is_stored(name))
		return follow_log(a, name);
	if (a->dump != NULL && options->verbosity <= 1)
		reading.native = analysis_dump;
	if ((a->dump != NULL || options->packets || analysis_fd(a) >= 0) &&
	    isatty(fileno(options->output)))
		reading.progress = NULL;
	return reading_run(&reading, name);
}

int
analyse_logs(
    const struct analyse_options *options, const char *const *names, size_t n)
{
	struct analysis *a;
	int status = 0;

	a = analysis_open(options);
	if (a == NULL)
		return -1;
	if (a->top != NULL)
		top_expect_log(a->top);
	for (size_t i = 0; status == 0 && i < n; i++)
		status = read_log(a, names[i]);
	if (status == 0 && a->top != NULL)
		status = analysis_drain(a) < 0 ? -1 : top_linger(a->top);
	if (status >= 0)
		status = analysis_finish(a);
	analysis_free(a);
	return status;
}
