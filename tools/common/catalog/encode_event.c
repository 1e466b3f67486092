#include "common/catalog/encode_event.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/catalog/pmu_events.h"

struct event_encoder {
	const json_t *event;
	const char *bad_key; /* the last field that was no number */
	char *text;
	size_t size;
};

void
encode_event_pmu(const json_t *event, char *pmu, size_t size)
{
	static const char *const renamed[][2] = { { "l3pmc", "amd_l3" },
		{ "dfpmc", "amd_df" }, { "umcpmc", "amd_umc" },
		{ "cbo", "cbox" }, { "qpi ll", "qpi" }, { "upi ll", "upi" },
		{ "sbo", "sbox" }, { "imph-u", "arb" }, { "cpu", "" } };
	const char *unit = pmu_events_text(event, "Unit");

	for (size_t i = 0; i < nitems(renamed); i++)
		if (strcasecmp(unit, renamed[i][0]) == 0)
			unit = renamed[i][1];
	(void)snprintf(pmu, size, "%s", unit);
}

/* The first of the field's values, or 0. */
static uint64_t
number(struct event_encoder *e, const char *key)
{
	const json_t *field = json_object_get(e->event, key);
	const char *text = pmu_events_text(e->event, key);
	uint64_t value;
	char *end;

	if (json_is_integer(field))
		return (uint64_t)json_integer_value(field);
	text += strspn(text, " ");
	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	end += strspn(end, " ");
	if (errno != 0 || text[0] == '-' || (*end != '\0' && *end != ',') ||
	    (field != NULL && !json_is_string(field)))
		e->bad_key = key;
	return value;
}

static void
put_term(struct event_encoder *e, const char *term, uint64_t value)
{
	const size_t used = strlen(e->text);

	if (value != 0)
		(void)snprintf(e->text + used, e->size - used,
		    strcmp(term, "period") == 0 ? ",%s=%" PRIu64 :
						  ",%s=0x%" PRIx64,
		    term, value);
}

/* Intel gives its fixed counters placeholder codes. Linux wants these. */
static uint64_t
fixed_code(const char *name)
{
	if (strcasecmp(name, "inst_retired.any") == 0)
		return 0xc0;
	if (strcasecmp(name, "cpu_clk_unhalted.thread") == 0 ||
	    strcasecmp(name, "cpu_clk_unhalted.thread_any") == 0 ||
	    strcasecmp(name, "cpu_clk_unhalted.core") == 0)
		return 0x3c;
	return 0;
}

static void
put_msr_term(struct event_encoder *e)
{
	const uint64_t index = number(e, "MSRIndex");
	const uint64_t value = index != 0 ? number(e, "MSRValue") : 0;

	if (index == 0x1a6 || index == 0x1a7)
		put_term(e, "offcore_rsp", value);
	else if (index == 0x3f6)
		put_term(e, "ldlat", value);
	else if (index == 0x3f7)
		put_term(e, "frontend", value);
	else if (index != 0)
		e->bad_key = "MSRIndex";
}

int
encode_event(const json_t *event, char *encoding, size_t size)
{
	static const char *const terms[][2] = { { "CounterMask", "cmask" },
		{ "Invert", "inv" }, { "EdgeDetect", "edge" },
		{ "AnyThread", "any" }, { "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" }, { "RdWrMask", "rdwrmask" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" }, { "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" } };
	struct event_encoder e = { event, NULL, encoding, size };
	const char *name = pmu_events_text(event, "EventName");
	const char *filter = pmu_events_text(event, "Filter");
	const uint64_t fixed = fixed_code(name);

	if (json_object_get(event, "ConfigCode") != NULL)
		(void)snprintf(encoding, size, "config=0x%" PRIx64,
		    number(&e, "ConfigCode"));
	else
		(void)snprintf(encoding, size, "event=0x%" PRIx64,
		    fixed ?
			fixed :
			number(&e, "EventCode") | number(&e, "ExtSel") << 8);
	put_term(&e, "umask", fixed ? 0 : number(&e, "UMask"));
	for (size_t i = 0; i < nitems(terms); i++)
		put_term(&e, terms[i][1], number(&e, terms[i][0]));
	put_msr_term(&e);
	if (filter[0] != '\0')
		(void)snprintf(encoding + strlen(encoding),
		    size - strlen(encoding), ",%s", filter);
	put_term(&e, "period", number(&e, "SampleAfterValue"));
	if (strlen(encoding) + 1 == size)
		e.bad_key = "Filter";
	if (e.bad_key == NULL)
		return 0;
	return failure_set(FAILURE_BAD_INPUT,
	    "%.128s has a value of %s that is not understood", name, e.bad_key);
}
