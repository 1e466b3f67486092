#include "analysis/view/quality.h"

#include "analysis/util/json.h"
#include "analysis/view/accounting_gaps.h"

static void
put_time(struct json *json, uint64_t ns)
{
	json_u64_if(json, ns != PMC_TIME_UNKNOWN, ns);
}

static void
put_events(struct json *json, const struct report *report)
{
	json_open(json, '[');
	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		json_open(json, '{');
		json_text(json_key(json, "event"), series->title);
		json_u64(json_key(json, "samples"), series->samples);
		json_u64(json_key(json, "weight"),
		    series_weight(series, series->samples, series->weight));
		json_text(json_key(json, "unit"), series_weight_unit(series));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void
put_members(struct json *json, const struct report *report)
{
	const struct profile_quality *q = &report->profile->quality;
	const bool marked = profile_marks_cuts(report->profile);

	json_u64(json_key(json, "samples"), q->samples);
	json_u64(json_key(json, "lost"), q->lost);
	json_u64_if(json_key(json, "throttled"), marked, q->throttled);
	json_u64_if(json_key(json, "truncated"), marked, q->truncated);
	json_u64(json_key(json, "unnamed"), q->unnamed);
	json_u64(json_key(json, "unclaimed"), q->unclaimed);
	json_u64(json_key(json, "filtered"), q->filtered);
	json_u64(json_key(json, "trace_gaps"), q->trace_gaps);
	put_time(json_key(json, "wall_ns"), q->wall_ns);
	put_time(json_key(json, "cpu_ns"), q->cpu_ns);
	put_time(json_key(json, "unsampled_ns"), q->unsampled_ns);
	json_bool(json_key(json, "unfinished"), q->unfinished);
	json_open(json_key(json, "gaps"), '{');
	for (enum pmc_gap cause = 0; cause < GAP_CAUSES; cause++)
		if (q->gaps[cause] != 0)
			json_u64(
			    json_key(json, gap_name(cause)), q->gaps[cause]);
	json_close(json, '}');
	put_events(json_key(json, "events"), report);
	json_open(json_key(json, "notes"), '[');
	for (size_t i = 0; i < report->notes.count; i++)
		json_text(json, report->notes.lines[i]);
	json_close(json, ']');
}

void
quality_put_json(const struct report *report, struct writer *out)
{
	struct json json = { .out = out };

	json_open(&json, '{');
	json_text(json_key(&json, "type"), "quality");
	put_members(&json, report);
	if (report->baseline != NULL) {
		json_open(json_key(&json, "baseline"), '{');
		put_members(&json, report->baseline);
		json_close(&json, '}');
	}
	json_close(&json, '}');
	put_char(out, '\n');
}
