/* The events of a perf.data, and which of them each record belongs to. */
#ifndef ANALYSIS_PERF_ATTRS_H
#define ANALYSIS_PERF_ATTRS_H

#include <libpmc/record.h>

#include "analysis/input/perf/format.h"
#include "base/table.h"

/* What we use of a struct perf_event_attr. */
struct attr {
	uint32_t type;
	uint64_t config, period, frequency;
	uint64_t sample_type, read_format, branch_type, regs_mask;
	uint32_t scope, precise, max_stack;
	bool inherit, sample_id_all;
	char *name; /* NULL unless the file gives one */
};

/* A zeroed struct is empty. */
struct attrs {
	struct attr *items;
	size_t count, capacity;
	struct table by_id;
	size_t nids;
};

/* Who, when and where. Each is as in a blank record if the file lacks it. */
struct stamp {
	uint64_t time_ns, ip;
	int32_t pid, tid, cpu;
	uint32_t event; /* an index of attrs.items, or PMC_RECORD_NO_EVENT */
};

/* Adds an event from its attributes and the array of its ids. */
int attrs_add(struct attrs *attrs, struct cursor attr, struct cursor ids,
    const char *input_name);
/* Does nothing for an event that does not exist. */
int attrs_name(struct attrs *attrs, uint32_t event, const char *name);
void attrs_free(struct attrs *attrs);

/*
 * Reads the start of a sample, up to its period; or the end of any other of the
 * kernel's records, which it then takes off the body. There must be an event.
 */
struct stamp attrs_stamp(const struct attrs *attrs, struct raw_record *raw);
/* Its time alone, or 0. */
uint64_t attrs_time(const struct attrs *attrs, const struct raw_record *raw);

enum { ATTR_NAME_SIZE = 64 };

/* `buffer' holds the name if the file gives none. */
struct pmc_record_event attr_describe(
    const struct attr *attr, char buffer[ATTR_NAME_SIZE]);
/* Whether it is there only to carry maps and the like. */
bool attr_is_dummy(const struct attr *attr);

#endif
