/* Writes this CPU's pmu-events as a table in the form that libpmc reads. */
#include <ctype.h>
#include <libpmc/catalog.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/metric/imported.h"
#include "analysis/util/failure.h"
#include "analysis/util/outfile.h"
#include "analysis/util/text.h"
#include "common/catalog/catalog.h"
#include "common/catalog/encode_event.h"
#include "common/catalog/pmu_events.h"

/* libpmc reads no larger table. */
enum { TABLE_MAX = 32 << 20 };

struct event_row {
	char name[128], pmu[64], encoding[384];
	const json_t *event;
	size_t order;
};

struct event_table {
	struct event_row *rows;
	size_t count;
};

static void
make_lower(char *text)
{
	for (; *text != '\0'; text++)
		*text = (char)tolower((unsigned char)*text);
}

static int
compare_rows(const void *left, const void *right)
{
	const struct event_row *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (order == 0)
		order = strcmp(a->pmu, b->pmu);
	return order != 0 ? order : compare_u64(a->order, b->order);
}

static bool
convert(struct event_row *row, const json_t *event)
{
	const char *name = pmu_events_text(event, "EventName");

	/* Metrics have no EventName. */
	if (name[0] == '\0')
		return false;
	if (strlen(name) >= sizeof(row->name)) {
		warning("skipped %.40s...: its name is too long", name);
		return false;
	}
	if (encode_event(event, row->encoding, sizeof(row->encoding)) < 0) {
		warning("skipped an event: %s", failure_text());
		return false;
	}
	memcpy(row->name, name, strlen(name) + 1);
	encode_event_pmu(event, row->pmu, sizeof(row->pmu));
	make_lower(row->name);
	make_lower(row->pmu);
	row->event = event;
	return true;
}

static int
build_table(struct event_table *table, const json_t *events)
{
	table->rows = calloc(json_array_size(events) + 1, sizeof(*table->rows));
	if (table->rows == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);

		if (convert(&table->rows[table->count], event))
			table->rows[table->count++].order = i;
	}
	qsort(table->rows, table->count, sizeof(*table->rows), compare_rows);
	return 0;
}

static void
put_field(FILE *out, const char *text, char end)
{
	for (; *text != '\0'; text++)
		(void)fputc(iscntrl((unsigned char)*text) ? ' ' : *text, out);
	(void)fputc(end, out);
}

/* Writes the first row for each name and PMU. Returns how many those are. */
static size_t
put_rows(FILE *out, const struct event_table *table)
{
	size_t written = 0;

	for (size_t i = 0; i < table->count; i++) {
		const struct event_row *row = &table->rows[i];
		const char *brief =
		    pmu_events_text(row->event, "BriefDescription");
		const char *full =
		    pmu_events_text(row->event, "PublicDescription");

		if (i > 0 && strcmp(row->name, row[-1].name) == 0 &&
		    strcmp(row->pmu, row[-1].pmu) == 0)
			continue;
		put_field(out, row->name, '\t');
		put_field(out, row->pmu, '\t');
		put_field(out, row->encoding, '\t');
		put_field(out, pmu_events_text(row->event, "Topic"), '\t');
		put_field(out, brief[0] != '\0' ? brief : full, '\t');
		put_field(out, full, '\n');
		written++;
	}
	return written;
}

static void
make_parents(char *path)
{
	for (char *at = path; (at = strchr(at + 1, '/')) != NULL; *at = '/') {
		*at = '\0';
		(void)mkdir(path, 0777);
	}
}

static int
save_table(FILE *out, const struct event_table *table, const char *model,
    const struct pmc_catalog_cpu *cpu)
{
	char path[PATH_MAX];
	struct outfile file;
	size_t written;

	if (table->count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s holds no events; name Linux's tools/perf/pmu-events",
		    model);
	(void)snprintf(
	    path, sizeof(path), "%s/%s.tsv", cpu->imports, cpu->cpuid);
	make_parents(path);
	if (outfile_open(&file, path) < 0)
		return -1;
	(void)fputs("libpmc-events-1\t", file.stream);
	put_field(file.stream, strrchr(model, '/') + 1, '\n');
	written = put_rows(file.stream, table);
	if (ftell(file.stream) > TABLE_MAX) {
		outfile_discard(&file);
		return failure_set(
		    FAILURE_BAD_INPUT, "the table of %s exceeds 32 MiB", model);
	}
	if (outfile_commit(&file) < 0)
		return -1;
	(void)fprintf(out, "Imported %zu events from ", written);
	text_put(out, model, NULL);
	(void)fputs(" into ", out);
	text_put(out, path, NULL);
	(void)fputc('\n', out);
	return 0;
}

/* A table with none replaces those of an earlier import too. */
static int
save_metrics(FILE *out, const json_t *events, const struct pmc_catalog_cpu *cpu)
{
	char path[PATH_MAX];
	struct outfile file;
	size_t written = 0;

	(void)metric_import_path(path, cpu);
	if (outfile_open(&file, path) < 0)
		return -1;
	(void)fputc('[', file.stream);
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *entry = json_array_get(events, i);

		if (!metric_is_entry(entry))
			continue;
		(void)fputs(written++ > 0 ? ",\n" : "\n", file.stream);
		(void)json_dumpf(entry, file.stream, 0);
	}
	(void)fputs("\n]\n", file.stream);
	if (outfile_commit(&file) < 0)
		return -1;
	if (written > 0) {
		(void)fprintf(out, "Imported %zu metrics into ", written);
		text_put(out, path, NULL);
		(void)fputc('\n', out);
	}
	return 0;
}

int
catalog_import(FILE *out, const char *directory)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	char arch[PATH_MAX], model[PATH_MAX];
	struct event_table table = { 0 };
	json_t *events, *standard;
	int result = -1;

	if (pmc_catalog_cpu(&cpu) < 0)
		return failure_from_pmc(FAILURE_SYSTEM);
	if (cpu.imports[0] == '\0' || strchr(cpu.cpuid, '/') != NULL)
		return failure_set(FAILURE_CANNOT_CREATE,
		    "there is nowhere to keep the table; set HOME or LIBPMC_EVENTS");
	if (pmu_events_locate(directory, cpu.cpuid, arch, model) < 0)
		return -1;
	events = json_array();
	standard = json_array();
	if (events == NULL || standard == NULL)
		(void)failure_no_memory();
	else if (pmu_events_read(model, events) == 0 &&
	    (arch[0] == '\0' || pmu_events_read(arch, standard) == 0) &&
	    pmu_events_merge_standard(events, standard) == 0 &&
	    build_table(&table, events) == 0 &&
	    save_table(out, &table, model, &cpu) == 0)
		result = save_metrics(out, events, &cpu);
	free(table.rows);
	json_decref(events);
	json_decref(standard);
	return result;
}
