#include "analysis/input/input.h"

#include <stdio.h>
#include <string.h>

#include "analysis/input/perf/perfdata.h"
#include "analysis/input/pmclog.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

static bool
head_is_text(const struct input_source *source)
{
	for (size_t i = 0; i < source->head_size; i++) {
		const uint8_t byte = source->head[i];

		if (byte < ' ' && strchr("\t\n\f\r\033", byte) == NULL)
			return false;
		if (byte == '\0' || byte > 0xf4)
			return false;
	}
	return true;
}

static int
refuse(const struct input_source *source)
{
	static const struct {
		const char *magic, *what, *remedy;
	} others[] = {
		{ "\177ELF", "an ELF file", NULL },
		{ "\x1f\x8b", "a gzip file", "unpack it with `gzip -d'" },
		{ "\3757zXZ", "an xz file", "unpack it with `xz -d'" },
		{ "BZh", "a bzip2 file", "unpack it with `bzip2 -d'" },
		{ "PK\3\4", "a zip archive", "unpack it with `unzip'" },
	};
	const char *what =
	    head_is_text(source) ? "a text file" : "a file of an unknown kind";
	const char *remedy = NULL;
	char record[128];

	for (size_t i = 0; i < nitems(others); i++) {
		const size_t length = strlen(others[i].magic);

		if (source->head_size >= length &&
		    memcmp(source->head, others[i].magic, length) == 0) {
			what = others[i].what;
			remedy = others[i].remedy;
		}
	}
	(void)snprintf(record, sizeof(record),
	    "make one with `%s' or `perf record'", front_end->record);
	return failure_set(FAILURE_BAD_INPUT,
	    "%s %s %s, not a pmclog or perf.data; %s", source->name,
	    source->zstd != NULL ? "unpacks to" : "is", what,
	    remedy != NULL ? remedy : record);
}

static int
read_by_content(struct input_source *source, pmc_record_fn *deliver, void *arg)
{
	/* A compressed log that was cut before its first flush is still one. */
	if (source->head_size == 0 && source_was_cut(source))
		return pmclog_input_read(source, deliver, arg);
	if (source->head_size == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is empty; nothing has been recorded in it",
		    source->name);
	if (perfdata_recognise(source->head, source->head_size))
		return perfdata_read(source, deliver, arg);
	if (pmclog_input_recognise(source->head, source->head_size))
		return pmclog_input_read(source, deliver, arg);
	return refuse(source);
}

int
input_read(int fd, const struct input_options *options, pmc_record_fn *deliver,
    void *arg)
{
	struct input_source source;
	int result = source_open(&source, fd, options);

	if (result == 0)
		result = read_by_content(&source, deliver, arg);
	source_close(&source);
	return result;
}
