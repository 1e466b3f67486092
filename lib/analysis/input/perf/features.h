/* What a perf.data says about itself, in its header or its first records. */
#ifndef ANALYSIS_INPUT_PERF_FEATURES_H
#define ANALYSIS_INPUT_PERF_FEATURES_H

#include "analysis/input/perf/attrs.h"

struct known_file;

/* Zeroed, but for `name', it is empty. */
struct about {
	const char *name; /* of the input, for messages */
	bool swap, warned;
	struct attrs attrs;

	char *host, *cpuid, *command;
	uint32_t machine, ncpu;
	uint64_t wall_ns, clock_ns; /* one moment on two clocks, or 0 */
	uint64_t written_ns;        /* since 1970: no record is later; or 0 */

	struct known_file *files;
	size_t nfiles, file_capacity, path_bytes;
	struct table file_index;
};

bool about_wants_feature(uint64_t feature);
/* A damaged feature costs a warning, and whatever it would have told. */
int about_add_feature(struct about *about, uint64_t feature, struct cursor c);
/* For the ATTR, BUILD_ID, EVENT_UPDATE and FEATURE records. */
int about_add_record(struct about *about, struct raw_record *raw);

/* Sets the map's build id, if one is listed for that path. */
void about_find_build_id(
    const struct about *about, const char *path, struct pmc_record_map *map);
struct pmc_record about_start_record(const struct about *about);
void about_free(struct about *about);

#endif
