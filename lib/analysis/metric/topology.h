/* What formulas may ask about this machine's layout. NaN is "not known". */
#ifndef ANALYSIS_METRIC_TOPOLOGY_H
#define ANALYSIS_METRIC_TOPOLOGY_H

/* Any literal but core_wide, in lower case and with no "#". */
double topology_literal(const char *name);
/* The PMU of an Intel uncore event, by how its name starts; or NULL. */
const char *topology_uncore_pmu(const char *spec);
/* The number of PMUs whose counts are added up in the event's. */
double topology_source_count(const char *spec);

#endif
