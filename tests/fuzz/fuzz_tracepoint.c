/* A tracepoint's format, a NUL and raw data, through to text and to JSON. */
#include <stdlib.h>

#include "analysis/tracepoint/fields.h"
#include "analysis/tracepoint/format_table.h"
#include "base/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever they hold, neither may have a control code. */
static void
show(const struct tracepoint_format *format,
    const struct pmc_record_sample *sample)
{
	static struct writer out;
	struct json json = { .out = &out };
	char *text;
	size_t size;

	writer_start(&out, open_memstream(&text, &size));
	tracepoint_put_text(&out, format, sample);
	json_open(&json, '{');
	tracepoint_put_json(&json, format, sample);
	json_close(&json, '}');
	fclose(writer_flush(&out));
	for (size_t i = 0; i < size; i++)
		if ((uint8_t)text[i] < ' ')
			abort();
	free(text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *const text = strndup((const char *)data, size);
	const size_t used = min_u64(strlen(text) + 1, size);
	const struct pmc_record_sample sample = { .raw = data + used,
		.raw_size = (uint32_t)(size - used) };
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, 0);
	const struct tracepoint_format *format;
	struct format_table table = { 0 };

	record.event = 0;
	record.u.event = (struct pmc_record_event) { .name = "fuzz:event",
		.flags = size % 2 ? PMC_DECLARED_RAW_BIG_ENDIAN : 0,
		.format = text };
	if (format_table_apply(&table, &record) < 0)
		abort();
	if ((format = format_table_find(&table, 0)) != NULL)
		show(format, &sample);
	format_table_free(&table);
	free(text);
	return 0;
}
