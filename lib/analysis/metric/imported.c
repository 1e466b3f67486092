#include "analysis/metric/imported.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

#define SAMPLE_LEAD "Sample with: "

enum { FILE_MAX = 32 << 20, ENTRIES_MAX = 8192 };

bool
metric_import_path(char path[PATH_MAX], const struct pmc_catalog_cpu *cpu)
{
	return cpu->imports[0] != '\0' && strchr(cpu->cpuid, '/') == NULL &&
	    snprintf(path, PATH_MAX, "%s/%s.metrics.json", cpu->imports,
		cpu->cpuid) < PATH_MAX;
}

static const char *
text_of(const json_t *entry, const char *key)
{
	const char *const text = json_string_value(json_object_get(entry, key));

	return text != NULL ? text : "";
}

bool
metric_is_entry(const json_t *entry)
{
	return text_of(entry, "MetricName")[0] != '\0' &&
	    text_of(entry, "MetricExpr")[0] != '\0';
}

/* An empty text leaves the field NULL. */
static bool
keep(struct metric_table *table, const char **field, const char *text)
{
	return text[0] == '\0' ||
	    (*field = metric_table_keep(table, text, strlen(text))) != NULL;
}

static bool
is_ungrouped(const char *constraint, struct metric_constraints c)
{
	return strcmp(constraint, "NO_GROUP_EVENTS") == 0 ||
	    (c.watchdog && strcmp(constraint, "NO_GROUP_EVENTS_NMI") == 0) ||
	    (c.smt && strcmp(constraint, "NO_GROUP_EVENTS_SMT") == 0);
}

/* "1e3per_1k_instr" is a scale and then a unit. */
static bool
keep_unit(struct metric_table *table, struct metric_row *row, const char *text)
{
	char *unit;

	row->scale = strtod(text, &unit);
	if (!isfinite(row->scale) || row->scale <= 0)
		row->scale = 1;
	return keep(table, &row->unit, unit);
}

/* Intel's descriptions name events to sample; _PS asks for precise samples. */
static bool
keep_sample(
    struct metric_table *table, struct metric_row *row, const char *description)
{
	const char *name = strstr(description, SAMPLE_LEAD);
	char spec[METRIC_NAME_MAX + 8];
	size_t length;
	bool precise;

	if (name == NULL)
		return true;
	name += strlen(SAMPLE_LEAD);
	length = min_u64(strcspn(name, "; "), METRIC_NAME_MAX);
	length -= length > 0 && name[length - 1] == '.';
	precise = length > 3 && strncmp(name + length - 3, "_PS", 3) == 0;
	(void)snprintf(spec, sizeof(spec), "%.*s%s",
	    (int)(precise ? length - 3 : length), name, precise ? ":pp" : "");
	return keep(table, &row->sample, spec);
}

static unsigned
level_of(const struct metric_row *row)
{
	for (unsigned level = 1; level <= METRIC_LEVEL_MAX; level++) {
		char intel[16], amd[16];

		(void)snprintf(intel, sizeof(intel), "TopdownL%u", level);
		(void)snprintf(amd, sizeof(amd), "PipelineL%u", level);
		if (metric_row_in_group(row, intel) ||
		    metric_row_in_group(row, amd))
			return level;
	}
	return 0;
}

static int
add_entry(struct metric_table *table, const json_t *entry,
    struct metric_constraints constraints)
{
	const char *const pmu = text_of(entry, "Unit");
	struct metric_row row = { .origin = METRIC_IMPORTED,
		.ungrouped = is_ungrouped(
		    text_of(entry, "MetricConstraint"), constraints) };

	if (!keep(table, &row.name, text_of(entry, "MetricName")) ||
	    !keep(table, &row.formula, text_of(entry, "MetricExpr")) ||
	    !keep(table, &row.groups, text_of(entry, "MetricGroup")) ||
	    !keep(
		table, &row.description, text_of(entry, "BriefDescription")) ||
	    !keep(table, &row.threshold, text_of(entry, "MetricThreshold")) ||
	    !keep(table, &row.pmu, strncmp(pmu, "cpu_", 4) == 0 ? pmu : "") ||
	    !keep_unit(table, &row, text_of(entry, "ScaleUnit")) ||
	    !keep_sample(table, &row, text_of(entry, "PublicDescription")))
		return -1;
	row.level = level_of(&row);
	row.rise_is_good = row.level == 1 &&
	    strcasestr(text_of(entry, "MetricName"), "retir") != NULL;
	return metric_table_add(table, &row);
}

/* A node is in the group PARENT_group. */
static void
find_parent(const struct metric_table *table, struct metric_row *row)
{
	static const char suffix[] = "_group";

	for (const char *at = row->groups; *at != '\0';
	     at += strcspn(at, ";"), at += *at == ';') {
		const size_t length = excess(strcspn(at, ";"), strlen(suffix));
		const struct metric_row *parent;
		char name[METRIC_NAME_MAX + 1];

		if (strncmp(at + length, suffix, strlen(suffix)) != 0)
			continue;
		(void)snprintf(name, sizeof(name), "%.*s", (int)length, at);
		parent = metric_table_find(table, name, row);
		if (parent != NULL && parent->level + 1 == row->level)
			row->parent = parent->name;
	}
}

int
metric_add_entries(struct metric_table *table, const json_t *entries,
    struct metric_constraints constraints)
{
	const size_t first = table->count;

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *const entry = json_array_get(entries, i);

		if (table->count - first == ENTRIES_MAX)
			return failure_set(FAILURE_BAD_INPUT,
			    "the table has more than %d metrics", ENTRIES_MAX);
		if (metric_is_entry(entry) &&
		    add_entry(table, entry, constraints) < 0)
			return -1;
	}
	for (size_t i = first; i < table->count; i++)
		if (table->rows[i].level > 1)
			find_parent(table, &table->rows[i]);
	return 0;
}

int
metric_add_imported(struct metric_table *table, const char *path,
    struct metric_constraints constraints)
{
	json_error_t error = { .text = "it is not a file of at most 32 MiB" };
	json_t *entries = NULL;
	struct stat status;
	int rc;

	if (stat(path, &status) < 0)
		return 0;
	if (S_ISREG(status.st_mode) && status.st_size <= FILE_MAX)
		entries = json_load_file(path, 0, &error);
	if (json_is_array(entries))
		rc = metric_add_entries(table, entries, constraints);
	else
		rc = failure_set(FAILURE_BAD_INPUT,
		    "cannot use the imported metrics in %s: %s; delete it, or run %s again",
		    path, entries != NULL ? "it is not a list" : error.text,
		    front_end->import_events);
	json_decref(entries);
	return rc;
}
