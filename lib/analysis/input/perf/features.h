/*
 * A perf.data's events and feature sections (host, command, build ids), from
 * its header or, in a pipe, from its first records.
 */
#ifndef ANALYSIS_INPUT_PERF_FEATURES_H
#define ANALYSIS_INPUT_PERF_FEATURES_H

#include "analysis/input/perf/attrs.h"
#include "analysis/input/perf/tracing_data.h"

struct listed_build_id;

/* Zeroed, but for `name', it is empty. */
struct features {
	const char *name; /* of the input, for messages */
	bool swap, warned;
	struct attrs attrs;
	struct tracing_data tracing;

	char *host, *cpuid, *command;
	uint32_t machine, ncpu;
	uint64_t wall_ns, clock_ns; /* one moment on two clocks, or 0 */
	uint64_t written_ns;        /* since 1970: no record is later; or 0 */

	struct listed_build_id *files;
	size_t nfiles, file_capacity, path_bytes;
	struct table file_index;
};

bool features_wants_section(uint64_t feature);
/* A damaged feature costs a warning, and whatever it would have told. */
int features_add_section(
    struct features *features, uint64_t feature, struct cursor c);
/* For the ATTR, BUILD_ID, EVENT_UPDATE and FEATURE records. */
int features_add_record(struct features *features, struct perf_record *raw);

/* Sets the map's build id, if one is listed for that path. */
void features_find_build_id(const struct features *features, const char *path,
    struct pmc_record_map *map);
struct pmc_record features_start_record(const struct features *features);
void features_free(struct features *features);

#endif
