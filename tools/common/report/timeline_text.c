#include "common/report/timeline_text.h"

#include <inttypes.h>
#include <time.h>

#include "base/macros.h"
#include "common/output/terminal.h"

struct number_text
time_since_start(uint64_t ns)
{
	struct number_text time;

	(void)snprintf(time.text, sizeof(time.text),
	    "%" PRIu64 ".%03" PRIu64 " s", ns / NS_PER_SECOND,
	    ns % NS_PER_SECOND / NS_PER_MS);
	return time;
}

void
timeline_print_notes(const struct report *report, FILE *out)
{
	const uint64_t wall_ns = report->profile->start_wall_ns;
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	const size_t columns = terminal_columns(out);
	struct tm local;
	char text[64];

	(void)fputc('\n', out);
	if (wall_ns != 0 && localtime_r(&seconds, &local) != NULL &&
	    strftime(text, sizeof(text), "%F %T", &local) > 0)
		(void)fprintf(out, "times count from %s.%03" PRIu64 "\n", text,
		    wall_ns % NS_PER_SECOND / NS_PER_MS);
	for (size_t i = 0; i < report->notes.count; i++)
		terminal_put_wrapped(out, report->notes.lines[i], columns);
}
