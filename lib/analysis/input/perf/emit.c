#include "analysis/input/perf/emit.h"

#include "analysis/input/types.h"

static int
pass(struct emitter *e, const struct pmc_record *record)
{
	e->refused = e->refused || e->deliver(e->arg, record) < 0;
	return e->refused ? -1 : 0;
}

static int
start(struct emitter *e)
{
	struct pmc_record record;

	if (e->started)
		return 0;
	e->started = true;
	record = features_start_record(e->features);
	if (pass(e, &record) < 0)
		return -1;
	record.type = RECORD_FILE_DATE;
	record.u.start =
	    (struct pmc_record_start) { .wall_ns = e->features->written_ns };
	if (pass(e, &record) < 0)
		return -1;
	record.type = RECORD_MONOTONIC;
	if (e->features->attrs.count > 0 &&
	    e->features->attrs.items[0].monotonic && pass(e, &record) < 0)
		return -1;
	/* No record names the idle task. */
	record = record_blank(PMC_RECORD_NAME, record.time_ns);
	record.pid = record.tid = 0;
	record.u.task.name = "swapper";
	return pass(e, &record);
}

int
emitter_declare(struct emitter *e)
{
	const struct attrs *attrs = &e->features->attrs;

	if (start(e) < 0)
		return -1;
	for (; e->declared < attrs->count; e->declared++) {
		const struct attr *attr = &attrs->items[e->declared];
		struct pmc_record record =
		    emitter_record(e, PMC_RECORD_EVENT, NULL);
		char name[ATTR_NAME_SIZE];

		record.event = (uint32_t)e->declared;
		record.u.event = attr_describe(attr, name);
		if (attr->type == PERF_TYPE_TRACEPOINT)
			tracing_data_describe(
			    &e->features->tracing, attr, &record.u.event);
		if (!attr_is_dummy(attr) && pass(e, &record) < 0)
			return -1;
	}
	return 0;
}

int
emitter_send(struct emitter *e, const struct pmc_record *record)
{
	/* In a pipe the events' names come late, so they wait for their use. */
	if ((record->event != PMC_RECORD_NO_EVENT ? emitter_declare(e) :
						    start(e)) < 0)
		return -1;
	return pass(e, record);
}

int
emitter_notice(struct emitter *e, enum perf_notice notice)
{
	static const char *const texts[] = {
		[PERF_NOTICE_GUEST] =
		    "samples in a virtual machine or hypervisor are counted at address 0",
		[PERF_NOTICE_BRANCH_STACKS] =
		    "call stacks from branch records (--call-graph lbr) are not read; record with fp or dwarf",
		[PERF_NOTICE_FOREIGN_STACKS] =
		    "stack copies in the other byte order are not unwound",
		[PERF_NOTICE_DISORDER] =
		    "the recording was too far out of order to sort in memory, so some samples may be wrongly named; read it from an uncompressed file",
		[PERF_NOTICE_LOST_MAPS] =
		    "perf lost records, and maps may be among them, so names after the first loss may be wrong; record with a larger buffer (perf record -m)",
		[PERF_NOTICE_NO_BUILD_IDS] = NOTICE_NO_BUILD_IDS,
	};
	struct pmc_record record;

	if ((e->notices_sent >> notice & 1) != 0)
		return 0;
	e->notices_sent |= 1u << notice;
	record = emitter_record(e, PMC_RECORD_NOTICE, NULL);
	record.u.text.text = texts[notice];
	return emitter_send(e, &record);
}
