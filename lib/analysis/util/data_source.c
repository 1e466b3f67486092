#include "analysis/util/data_source.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* Values of mem_lvl_num that are newer than the headers we may be built with.
 */
enum { NUMBER_L2_BUFFER = 5, NUMBER_UNCACHED = 8, NUMBER_CXL, NUMBER_IO };

static enum data_level
level_by_number(uint64_t source)
{
	static const uint8_t levels[16] = {
		[PERF_MEM_LVLNUM_L1] = DATA_LEVEL_L1,
		[PERF_MEM_LVLNUM_L2] = DATA_LEVEL_L2,
		[PERF_MEM_LVLNUM_L3] = DATA_LEVEL_L3,
		[PERF_MEM_LVLNUM_L4] = DATA_LEVEL_OTHER_CACHE,
		[NUMBER_L2_BUFFER] = DATA_LEVEL_FILL_BUFFER,
		[NUMBER_UNCACHED] = DATA_LEVEL_UNCACHED,
		[NUMBER_CXL] = DATA_LEVEL_CXL,
		[NUMBER_IO] = DATA_LEVEL_IO,
		[PERF_MEM_LVLNUM_ANY_CACHE] = DATA_LEVEL_OTHER_CACHE,
		[PERF_MEM_LVLNUM_LFB] = DATA_LEVEL_FILL_BUFFER,
		[PERF_MEM_LVLNUM_RAM] = DATA_LEVEL_RAM,
		[PERF_MEM_LVLNUM_PMEM] = DATA_LEVEL_PERSISTENT,
	};

	return levels[source >> PERF_MEM_LVLNUM_SHIFT & 15];
}

/* Older drivers set only these bits. */
static enum data_level
level_by_bits(uint64_t bits)
{
	static const uint16_t levels[][2] = { { PERF_MEM_LVL_L1,
						  DATA_LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, DATA_LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVL_L2, DATA_LEVEL_L2 },
		{ PERF_MEM_LVL_L3, DATA_LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM, DATA_LEVEL_RAM },
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		    DATA_LEVEL_REMOTE_RAM },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
		    DATA_LEVEL_REMOTE_CACHE },
		{ PERF_MEM_LVL_IO, DATA_LEVEL_IO },
		{ PERF_MEM_LVL_UNC, DATA_LEVEL_UNCACHED } };

	for (size_t i = 0; i < nitems(levels); i++)
		if ((bits & levels[i][0]) != 0)
			return levels[i][1];
	return DATA_LEVEL_UNKNOWN;
}

enum data_level
data_source_level(uint64_t source)
{
	static const uint8_t missed[DATA_LEVEL_COUNT] = {
		[DATA_LEVEL_L1] = DATA_LEVEL_L1_MISS,
		[DATA_LEVEL_L2] = DATA_LEVEL_L2_MISS,
		[DATA_LEVEL_L3] = DATA_LEVEL_L3_MISS,
	};
	const uint64_t bits = source >> PERF_MEM_LVL_SHIFT;
	const bool remote = (source & PERF_MEM_S(REMOTE, REMOTE)) != 0;
	enum data_level level = level_by_number(source);

	if (level == DATA_LEVEL_UNKNOWN)
		level = level_by_bits(bits);
	if ((bits & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) ==
	    PERF_MEM_LVL_MISS)
		return missed[level];
	if (remote && level == DATA_LEVEL_RAM)
		return DATA_LEVEL_REMOTE_RAM;
	return remote && level >= DATA_LEVEL_L1 &&
		level <= DATA_LEVEL_OTHER_CACHE ?
	    DATA_LEVEL_REMOTE_CACHE :
	    level;
}

const char *
data_level_name(enum data_level level)
{
	static const char *const names[DATA_LEVEL_COUNT] = { NULL, "L1",
		"fill-buffer", "L2", "L3", "cache", "RAM", "remote-cache",
		"remote-RAM", "PMEM", "CXL", "I/O", "uncached", "L1-miss",
		"L2-miss", "L3-miss" };

	return names[level];
}

const char *
data_source_operation(uint64_t source)
{
	if ((source & PERF_MEM_OP_LOAD) != 0)
		return "load";
	if ((source & PERF_MEM_OP_STORE) != 0)
		return "store";
	if ((source & PERF_MEM_OP_PFETCH) != 0)
		return "prefetch";
	return (source & PERF_MEM_OP_EXEC) != 0 ? "fetch" : NULL;
}
