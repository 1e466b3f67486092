#include "analysis/format/formats.h"

#include <string.h>
#include <strings.h>

#include "base/macros.h"

/* To add a format, define its struct in a file of this folder, and list it. */
#define EACH_FORMAT(ROW)       \
	ROW(format_callgraph)  \
	ROW(format_callgrind)  \
	ROW(format_leaves)     \
	ROW(format_chains)     \
	ROW(format_gmon)       \
	ROW(format_folded)     \
	ROW(format_flamegraph) \
	ROW(format_pprof)      \
	ROW(format_firefox)    \
	ROW(format_perfetto)   \
	ROW(format_speedscope) \
	ROW(format_perf)       \
	ROW(format_perf_map)   \
	ROW(format_autofdo)    \
	ROW(format_bolt)

#define DECLARE(format) extern const struct report_format format;
#define ADDRESS(format) &(format),

EACH_FORMAT(DECLARE)

const struct report_format *const report_formats[] = { EACH_FORMAT(ADDRESS)
	    NULL };

_Static_assert(nitems(report_formats) - 1 <= REPORT_FORMATS_MAX,
    "raise REPORT_FORMATS_MAX");

const struct report_format *
report_format_named(const char *name)
{
	const struct report_format *const *row = report_formats;

	while (*row != NULL && strcmp((*row)->name, name) != 0)
		row++;
	return *row;
}

format_write_fn *
report_format_writer(const struct report_format *format, const char *path)
{
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix != NULL && i < FORMAT_EXTENSIONS_MAX; i++) {
		const struct format_extension *known = &format->extensions[i];

		if (known->write != NULL &&
		    strcasecmp(suffix, known->suffix) == 0)
			return known->write;
	}
	return format->write;
}

bool
report_format_has_extension(
    const struct report_format *format, const char *path)
{
	const size_t length = strlen(path);

	for (size_t i = 0; i < FORMAT_EXTENSIONS_MAX; i++) {
		const char *suffix = format->extensions[i].suffix;

		if (suffix != NULL && length >= strlen(suffix) &&
		    strcasecmp(path + length - strlen(suffix), suffix) == 0)
			return true;
	}
	return false;
}
