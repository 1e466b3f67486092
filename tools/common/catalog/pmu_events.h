/* Linux's pmu-events folders: a map of CPU ids, and events in JSON. */
#ifndef TOOLS_CATALOG_PMU_EVENTS_H
#define TOOLS_CATALOG_PMU_EVENTS_H

#include <jansson.h>
#include <limits.h>

/* These return 0, or -1 with the failure recorded. */

/*
 * The folder of the CPU's model. `top' is that folder itself, or anything from
 * its architecture's folder up to the root of Linux's source. `arch' is the
 * architecture's folder, or "" if there is none.
 */
int pmu_events_locate(const char *top, const char *cpuid, char arch[PATH_MAX],
    char model[PATH_MAX]);
/* Appends to an array the events of each JSON file in the folder. */
int pmu_events_read(const char *folder, json_t *events);
/*
 * Arm's models refer to the architecture's events and metrics, and override
 * some fields. Gives each such entry the rest.
 */
int pmu_events_merge_standard(const json_t *events, const json_t *standard);

/* A field's text, or "". */
const char *pmu_events_text(const json_t *event, const char *key);

#endif
