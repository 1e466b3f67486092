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
int pmuevents_locate(const char *top, const char *cpuid, char arch[PATH_MAX],
    char model[PATH_MAX]);
/* Appends to an array the events of each JSON file in the folder. */
int pmuevents_read(const char *folder, json_t *events);

/* A field's text, or "". */
const char *pmuevents_text(const json_t *event, const char *key);
/* The PMU's name as libpmc's tables have it. */
void pmuevents_pmu(const json_t *event, char *pmu, size_t size);
/* Such as "event=0x29,umask=0x7". */
int pmuevents_encode(const json_t *event, char *encoding, size_t size);

#endif
