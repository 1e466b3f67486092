/* This is the file format: add fields only at the end of a list. */
#include "base/record_schema.h"

#include <libpmc/record.h>
#include <string.h>

#include "base/macros.h"

#define FIELD(kind, member)                                              \
	{                                                                \
		PMCI_FIELD_##kind, offsetof(struct pmc_record, u.member) \
	}
#define U32(member) FIELD(U32, member)
#define U64(member) FIELD(U64, member)
#define STRING(member) FIELD(STRING, member)
#define MAP_FIELDS                                                            \
	U64(map.start), U64(map.length), U64(map.offset), U64(map.bias),      \
	    U64(map.device), U64(map.inode), U32(map.flags), U32(map.object), \
	    FIELD(BUILD_ID, map), STRING(map.path)
#define TASK_FIELDS                                                  \
	U32(task.parent_pid), U32(task.parent_tid), U32(task.flags), \
	    U64(task.interpreter_base), U64(task.program_bias),      \
	    STRING(task.name), STRING(task.path)

enum { FIELDS_MAX = 16 };

static const struct pmci_field schemas[][FIELDS_MAX] = {
	[PMC_RECORD_START] = { U32(start.origin), U32(start.machine),
	    U32(start.cputype), U32(start.ncpu), U64(start.wall_ns),
	    STRING(start.cpuid), STRING(start.host), STRING(start.command) },
	[PMC_RECORD_EVENT] = { U64(event.period), U64(event.frequency),
	    U32(event.flags), U32(event.pmc_flags), U32(event.scope),
	    U32(event.precise), STRING(event.name), STRING(event.unit),
	    STRING(event.format) },
	[PMC_RECORD_SAMPLE] = { U64(sample.weight), U32(sample.flags),
	    U32(sample.kernel_depth), FIELD(CHAIN, sample),
	    FIELD(VALUES, sample), FIELD(RAW, sample), U64(sample.address),
	    U64(sample.data_source), U32(sample.latency),
	    FIELD(BRANCHES, sample) },
	[PMC_RECORD_MAP] = { MAP_FIELDS },
	[PMC_RECORD_UNMAP] = { U64(map.start), U64(map.length) },
	[PMC_RECORD_FORK] = { TASK_FIELDS },
	[PMC_RECORD_EXEC] = { TASK_FIELDS },
	[PMC_RECORD_NAME] = { TASK_FIELDS },
	[PMC_RECORD_EXIT] = { TASK_FIELDS },
	[PMC_RECORD_LOST] = { U32(lost.kind), U64(lost.count) },
	[PMC_RECORD_SWITCH] = { U32(switched.flags), U64(switched.futex) },
	[PMC_RECORD_COUNT] = { U64(count.value), U32(count.at_exit) },
	[PMC_RECORD_SYMBOL] = { U32(symbol.object), U64(symbol.start),
	    U64(symbol.length), STRING(symbol.name) },
	[PMC_RECORD_LINE] = { U64(symbol.start), U64(symbol.length),
	    U32(symbol.line), STRING(symbol.name), STRING(symbol.file) },
	[PMC_RECORD_TIMES] = { U64(times.wall_ns), U64(times.cpu_ns),
	    U64(times.unsampled_ns), U64(times.gaps[PMC_GAP_CHILDREN]),
	    U64(times.gaps[PMC_GAP_ESCAPED]),
	    U64(times.gaps[PMC_GAP_UNSAMPLED]), U64(times.gaps[PMC_GAP_CPUS]),
	    U64(times.gaps[PMC_GAP_EVENTS]),
	    U64(times.gaps[PMC_GAP_OUTLIVING]) },
	[PMC_RECORD_NOTICE] = { STRING(text.text) },
	[PMC_RECORD_USER] = { U32(user.value) },
	[PMC_RECORD_ATTACH] = { TASK_FIELDS },
	[PMC_RECORD_DETACH] = { TASK_FIELDS },
	[PMC_RECORD_TRACER] = { STRING(text.text) },
	[PMC_RECORD_AUX] = { U64(aux.offset), U32(aux.flags),
	    FIELD(AUX_DATA, aux) },
	[PMC_RECORD_END] = { { PMCI_FIELD_END, 0 } },
	[PMC_RECORD_WAKEUP] = { U32(sample.woken), U32(sample.flags),
	    U32(sample.kernel_depth), FIELD(CHAIN, sample) },
	[PMC_RECORD_REGION] = { U32(region.flags), STRING(region.name) },
	[PMC_RECORD_ARGUMENTS] = { U32(aux.flags), FIELD(AUX_DATA, aux) },
	[PMC_RECORD_DATA_MAP] = { U64(map.start), U64(map.length),
	    U64(map.offset), STRING(map.path) },
};

/* Never changes. The fields of a type that came later are all optional. */
static const uint8_t fields_in_1_0[] = { [PMC_RECORD_START] = 8,
	[PMC_RECORD_EVENT] = 8,
	[PMC_RECORD_SAMPLE] = 5,
	[PMC_RECORD_MAP] = 10,
	[PMC_RECORD_UNMAP] = 2,
	[PMC_RECORD_FORK] = 7,
	[PMC_RECORD_EXEC] = 7,
	[PMC_RECORD_NAME] = 7,
	[PMC_RECORD_EXIT] = 7,
	[PMC_RECORD_LOST] = 2,
	[PMC_RECORD_SWITCH] = 1,
	[PMC_RECORD_COUNT] = 2,
	[PMC_RECORD_SYMBOL] = 4,
	[PMC_RECORD_TIMES] = 3,
	[PMC_RECORD_NOTICE] = 1,
	[PMC_RECORD_USER] = 1,
	[PMC_RECORD_ATTACH] = 7,
	[PMC_RECORD_DETACH] = 7,
	[PMC_RECORD_TRACER] = 1,
	[PMC_RECORD_AUX] = 3 };

const struct pmci_field *
pmci_record_schema(uint32_t type)
{
	return type > 0 && type < nitems(schemas) ? schemas[type] : NULL;
}

void
pmci_record_clear_after_1_0(struct pmc_record *record)
{
	static const uint8_t size_in_1_0[] = {
		[PMC_RECORD_EVENT] = offsetof(struct pmc_record_event, format),
		[PMC_RECORD_SAMPLE] = offsetof(struct pmc_record_sample, raw),
		[PMC_RECORD_SWITCH] = offsetof(struct pmc_record_switch, futex),
		[PMC_RECORD_TIMES] = offsetof(struct pmc_record_times, gaps)
	};
	const size_t size =
	    record->type < nitems(size_in_1_0) ? size_in_1_0[record->type] : 0;

	if (size > 0)
		memset((char *)&record->u + size, 0, sizeof(record->u) - size);
}

uint32_t
pmci_record_required_fields(uint32_t type)
{
	return type < nitems(fields_in_1_0) ? fields_in_1_0[type] : 0;
}
