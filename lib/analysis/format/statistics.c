#include <inttypes.h>

#include "analysis/format/statistics.h"

void
statistics_write(const struct report *report, struct writer *out, bool verbose)
{
	const struct profile_quality *q = &report->profile->quality;
	/* Programs are not opened at exec, so all of them count as ELF. */
	const struct {
		const char *name;
		uint64_t value;
	} lines[] = {
		{ "#exec/a.out", 0 },
		{ "#exec/elf", q->execs },
		{ "#exec/unknown", 0 },
		{ "#exec handling errors", 0 },
		{ "#samples/total", q->samples + q->unclaimed + q->filtered },
		{ "#samples/unclaimed", q->unclaimed },
		{ "#samples/unknown-object", q->unmapped },
		{ "#samples/unknown-function", q->unnamed - q->unmapped },
		{ "#callchain/dubious-frames", q->dubious_frames },
	};

	put_string(out, "CONVERSION STATISTICS:\n");
	for (size_t i = 0; i < nitems(lines); i++)
		if (verbose || lines[i].value != 0)
			put_format(out, " %-40s %" PRIu64 "\n", lines[i].name,
			    lines[i].value);
	put_string(out, "PROFILE QUALITY:\n");
	report_put_notes(report, out, " ");
}
