/* Reads the kernel's union perf_mem_data_src. */
#ifndef ANALYSIS_UTIL_DATA_SOURCE_H
#define ANALYSIS_UTIL_DATA_SOURCE_H

#include <stdint.h>

/* Where an access was served; or, failing that, the level that it missed. */
enum data_level {
	DATA_LEVEL_UNKNOWN,
	DATA_LEVEL_L1,
	DATA_LEVEL_FILL_BUFFER,
	DATA_LEVEL_L2,
	DATA_LEVEL_L3,
	DATA_LEVEL_OTHER_CACHE,
	DATA_LEVEL_RAM,
	DATA_LEVEL_REMOTE_CACHE,
	DATA_LEVEL_REMOTE_RAM,
	DATA_LEVEL_PERSISTENT,
	DATA_LEVEL_CXL,
	DATA_LEVEL_IO,
	DATA_LEVEL_UNCACHED,
	DATA_LEVEL_L1_MISS,
	DATA_LEVEL_L2_MISS,
	DATA_LEVEL_L3_MISS,
	DATA_LEVEL_COUNT
};

enum data_level data_source_level(uint64_t source);
/* Each is one word, or NULL if unknown. */
const char *data_level_name(enum data_level level);
const char *data_source_operation(uint64_t source);

#endif
