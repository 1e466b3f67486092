#include "common/catalog/pmu_events.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/util/failure.h"

enum { JSON_MAX = 64 << 20, PATTERN_MAX = 200 };

const char *
pmu_events_text(const json_t *event, const char *key)
{
	const char *text = json_string_value(json_object_get(event, key));

	return text != NULL ? text : "";
}

static bool
join(char path[PATH_MAX], const char *folder, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool
has_mapfile(const char *folder)
{
	char path[PATH_MAX];
	struct stat status;

	return join(path, folder, "mapfile.csv") && stat(path, &status) == 0 &&
	    S_ISREG(status.st_mode);
}

static bool
is_arm(const char *cpuid)
{
	return strncmp(cpuid, "0x", 2) == 0;
}

static bool
matches(const char *pattern, const char *cpuid)
{
	const unsigned long long part = 0xff0ffff0;
	char whole[PATTERN_MAX + 32];
	regex_t regex;
	bool found;

	if (is_arm(cpuid))
		return (strtoull(pattern, NULL, 16) & part) ==
		    (strtoull(cpuid, NULL, 16) & part);
	/* No map has counted repeats, whose cost to compile has no bound. */
	if (strlen(pattern) > PATTERN_MAX || strpbrk(pattern, "{\\") != NULL)
		return false;
	(void)snprintf(whole, sizeof(whole), "^(%s)(-[0-9A-F])?$", pattern);
	if (regcomp(&regex, whole, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	found = regexec(&regex, cpuid, 0, NULL, 0) == 0;
	regfree(&regex);
	return found;
}

/* Linux 6.12's map gives Zen 5 all of family 26, which has Zen 6 too. */
static const char *
narrowed(const char *pattern)
{
	return strcmp(pattern, "AuthenticAMD-26-[[:xdigit:]]+") == 0 ?
	    "AuthenticAMD-26-[12467]?[[:xdigit:]]" :
	    pattern;
}

/* Each line is "PATTERN,VERSION,FOLDER,TYPE". */
static int
look_up(const char *arch, const char *cpuid, char model[PATH_MAX])
{
	char path[PATH_MAX], line[1024];
	bool found = false;
	FILE *map;

	if (!join(path, arch, "mapfile.csv") ||
	    (map = fopen(path, "re")) == NULL)
		return failure_set(FAILURE_NO_INPUT, "cannot read %s: %s", path,
		    strerror(errno));
	while (!found && fgets(line, sizeof(line), map) != NULL) {
		char *rest = line;
		const char *pattern = strsep(&rest, ",");

		(void)strsep(&rest, ",");
		found = rest != NULL && pattern[0] != '#' &&
		    matches(narrowed(pattern), cpuid) &&
		    join(model, arch, strsep(&rest, ",\r\n"));
	}
	(void)fclose(map);
	if (found)
		return 0;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s does not list this CPU, %s; use a newer one, or name the "
	    "folder of a model",
	    path, cpuid);
}

int
pmu_events_locate(const char *top, const char *cpuid, char arch[PATH_MAX],
    char model[PATH_MAX])
{
	static const char *const below[] = { ".", "arch", "pmu-events/arch",
		"tools/perf/pmu-events/arch" };
	char real[PATH_MAX];

	if (realpath(top, real) == NULL)
		return failure_set(FAILURE_NO_INPUT, "cannot read %s: %s", top,
		    strerror(errno));
	memcpy(arch, real, strlen(real) + 1);
	if (has_mapfile(arch))
		return look_up(arch, cpuid, model);
	for (size_t i = 0; i < nitems(below); i++)
		if (snprintf(arch, PATH_MAX, "%s/%s/%s", real, below[i],
			is_arm(cpuid) ? "arm64" : "x86") < PATH_MAX &&
		    has_mapfile(arch))
			return look_up(arch, cpuid, model);
	memcpy(model, real, strlen(real) + 1);
	/* Arm's models are a level deeper, under their maker. */
	if (!(join(arch, real, "..") && has_mapfile(arch)) &&
	    !(join(arch, real, "../..") && has_mapfile(arch)))
		arch[0] = '\0';
	return 0;
}

/* A file's name is the topic of its events. */
static int
append_events(json_t *events, json_t *content, const char *file)
{
	const size_t stem = strlen(file) - strlen(".json");

	for (size_t i = 0; i < json_array_size(content); i++) {
		json_t *event = json_array_get(content, i);

		if (json_is_object(event) &&
		    (json_object_set_new(event, "Topic",
			 json_stringn_nocheck(file, stem)) < 0 ||
			json_array_append(events, event) < 0))
			return failure_no_memory();
	}
	return 0;
}

static int
read_file(const char *folder, const char *name, json_t *events)
{
	char path[PATH_MAX];
	struct stat status;
	json_error_t error;
	json_t *content;
	int result;

	if (!join(path, folder, name) || stat(path, &status) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_size > JSON_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is not a file of at most 64 MiB", path);
	if ((content = json_load_file(path, 0, &error)) == NULL)
		return failure_set(FAILURE_BAD_INPUT, "%s, line %d: %s", path,
		    error.line > 0 ? error.line : 1, error.text);
	result = append_events(events, content, name);
	json_decref(content);
	return result;
}

static int
is_json(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot != NULL &&
	    strcmp(dot, ".json") == 0;
}

static int
by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int
pmu_events_read(const char *folder, json_t *events)
{
	struct dirent **entries;
	const int count = scandir(folder, &entries, is_json, by_name);
	int result = 0;

	if (count < 0)
		return failure_set(FAILURE_NO_INPUT, "cannot read %s: %s",
		    folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		if (result == 0)
			result = read_file(folder, entries[i]->d_name, events);
		free(entries[i]);
	}
	free((void *)entries);
	return result;
}

static json_t *
find_standard(const json_t *standard, const char *name)
{
	for (size_t i = 0; name[0] != '\0' && i < json_array_size(standard);
	     i++) {
		json_t *base = json_array_get(standard, i);

		if (strcasecmp(pmu_events_text(base, "EventName"), name) == 0 ||
		    strcasecmp(pmu_events_text(base, "MetricName"), name) == 0)
			return base;
	}
	return NULL;
}

int
pmu_events_merge_standard(const json_t *events, const json_t *standard)
{
	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);
		json_t *base = find_standard(
		    standard, pmu_events_text(event, "ArchStdEvent"));

		if (base != NULL && json_object_update_missing(event, base) < 0)
			return failure_no_memory();
	}
	return 0;
}
