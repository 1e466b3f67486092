/* From the JSON fields of a pmu-events entry to a PMU and its format terms. */
#ifndef TOOLS_CATALOG_ENCODE_EVENT_H
#define TOOLS_CATALOG_ENCODE_EVENT_H

#include <jansson.h>

/* The PMU's name as libpmc's tables have it. */
void encode_event_pmu(const json_t *event, char *pmu, size_t size);
/* Such as "event=0x29,umask=0x7". Returns 0, or -1 with the failure recorded.
 */
int encode_event(const json_t *event, char *encoding, size_t size);

#endif
