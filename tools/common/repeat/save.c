#include "common/repeat/save.h"

#include <libpmc/catalog.h>
#include <string.h>

#include "analysis/util/json.h"

static void
put_event(struct json *json, const struct event_results *m,
    const struct command_runs *runs)
{
	json_open(json, '{');
	json_text(json_key(json, "spec"), m->spec);
	json_text(json_key(json, "event"), m->event);
	json_text(json_key(json, "scope"), scope_name(m->scope));
	json_text(json_key(json, "unit"), m->unit);
	json_text(json_key(json, "status"), status_name(runs->status));
	if (runs->reason != NULL)
		json_text(json_key(json, "reason"), runs->reason);
	if (m->metric != NULL)
		json_bool(json_key(json, "metric"), true);
	json_double(json_key(json, "step"), runs->series.step);
	json_double(json_key(json, "error"), runs->series.error);
	json_open(json_key(json, "values"), '[');
	for (size_t i = 0;
	     runs->status <= COUNT_INCOMPLETE && i < runs->series.count; i++)
		json_double(json, runs->series.values[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static bool
is_named_earlier(const struct results *results, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(results->events[i].spec,
			results->events[index].spec) == 0)
			return true;
	return false;
}

void
save_results(FILE *stream, const struct command_list *commands,
    const struct results *results)
{
	const size_t last = commands->count - 1;
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	struct writer out;
	struct json json = { .out = &out };

	(void)pmc_catalog_cpu(&cpu);
	writer_start(&out, stream);
	json_open(&json, '{');
	json_text(json_key(&json, "format"), SAVED_FORMAT);
	json_u64(json_key(&json, "version"), SAVED_VERSION);
	json_new_line(&json);
	json_text(json_key(&json, "command"), commands->items[last].line);
	json_bool(json_key(&json, "shell"), commands->shell);
	json_text(json_key(&json, "cpuid"), cpu.cpuid);
	json_u64(json_key(&json, "memory_floor"), results->memory_floor);
	json_new_line(&json);
	json_open(json_key(&json, "events"), '[');
	for (size_t i = 0; i < results->nevents; i++) {
		if (is_named_earlier(results, i))
			continue;
		json_new_line(&json);
		put_event(&json, &results->events[i],
		    &results->events[i].by_command[last]);
	}
	json_close(&json, ']');
	json_close(&json, '}');
	put_char(&out, '\n');
	(void)writer_flush(&out);
}
