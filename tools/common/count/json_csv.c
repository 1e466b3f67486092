#include "common/count/json_csv.h"

struct count_line {
	const char *type;
	const struct count *count;
	uint64_t time_ns;
	const double *share; /* in place of a count, or NULL */
};

static void
put_reading(struct fields *f, const struct count *count, bool is_count)
{
	const struct pmc_reading *r = &count->reading;
	const bool exact = r->status == PMC_STATUS_EXACT;
	const enum presence bounded =
	    or_null(is_count && (exact || count_has_bounds(count)));

	field_text(f, "status", status_name(count_status(count)));
	field_u64(f, "raw",
	    or_null(is_count && r->status != PMC_STATUS_UNAVAILABLE), r->raw);
	field_u64(
	    f, "value", or_null(is_count && count_has_value(count)), r->value);
	field_u64(f, "low", bounded, exact ? r->value : r->low);
	field_u64(f, "high", bounded, exact ? r->value : r->high);
	field_u64(f, "enabled_ns", FIELD_SET, r->enabled_ns);
	field_u64(f, "running_ns", FIELD_SET, r->running_ns);
	/* JSON has a line for each gap, but CSV has only this place. */
	field_text(f, "reason",
	    f->csv && count_caveat(count) == NULL ? count->left_out :
						    count_caveat(count));
}

static void
put_count(struct fields *f, const void *item)
{
	const struct count_line *line = item;
	const struct count *count = line->count;
	const bool scaled = count_in_unit(count, 1) != 1;
	const bool thread = count->tid != 0;

	field_text(f, "type", line->type);
	field_text(f, "event", count->info.name);
	field_text(f, "spec",
	    line->share == NULL ? count->request->typed : "--topdown");
	field_u64(f, "group", FIELD_SET, count->request->group);
	field_u64(f, "cpu", or_null(count->cpu >= 0), (uint64_t)count->cpu);
	field_text(f, "scope", scope_name(count->info.scope));
	put_reading(f, count, line->share == NULL);
	field_real(f, "scale", or_absent(scaled), count->info.scale);
	field_text(
	    f, "unit", count->info.unit[0] != '\0' ? count->info.unit : NULL);
	field_flag(f, "split",
	    or_absent(count->reading.flags & PMC_READING_SPLIT), true);
	field_u64(f, "time_ns", or_absent(line->time_ns != 0), line->time_ns);
	field_text(f, "cgroup", count->cgroup);
	field_u64(f, "pid", or_absent(thread), (uint64_t)count->pid);
	field_u64(f, "tid", or_absent(thread), (uint64_t)count->tid);
	field_text(f, "thread", thread ? count->thread : NULL);
	field_real(f, "share",
	    line->share != NULL ? or_null(count_has_value(count)) :
				  FIELD_ABSENT,
	    line->share != NULL ? *line->share : 0);
}

void
lines_print(struct fields *fields, const char *type,
    const struct count_list *list, uint64_t time_ns)
{
	for (size_t i = 0; i < list->count; i++)
		fields_line(fields, put_count,
		    &(struct count_line) {
			type, &list->items[i], time_ns, NULL });
}

struct metric_line {
	const char *type;
	const struct metric_result *result;
	uint64_t time_ns;
};

static void
put_nothing(struct fields *f, const char *name)
{
	field_text(f, name, NULL);
}

static void
put_verdicts(struct fields *f, const struct metric_result *r)
{
	const struct planned_metric *m = r->plan;

	field_text(f, "pmu", m->row->pmu);
	field_flag(f, "mixed_scopes", or_absent(r->mixed_scopes), true);
	field_flag(f, "flagged", or_null(r->flag != FLAG_UNKNOWN),
	    r->flag == FLAG_RAISED);
	field_u64(f, "level", or_absent(m->row->level > 0), m->row->level);
	field_text(f, "parent", m->row->parent);
	field_flag(f, "bottleneck", or_absent(m->in_tree), r->bottleneck);
	field_flag(f, "too_close", or_absent(r->bottleneck), r->too_close);
	field_text(f, "sample", m->sample);
}

static void
put_metric(struct fields *f, const void *item)
{
	const struct metric_line *line = item;
	const struct metric_result *r = line->result;
	const bool thread = r->tid != 0;

	field_text(f, "type", line->type);
	field_text(f, f->csv ? "event" : "name", r->plan->row->name);
	field_text(f, "spec", r->plan->spec);
	put_nothing(f, "group");
	put_nothing(f, "cpu");
	field_text(f, "scope", scope_name(r->scope));
	field_text(f, "status", metric_status_name(r->v.status));
	put_nothing(f, "raw");
	field_real(f, "value", FIELD_SET, r->v.value);
	field_real(f, "low", FIELD_SET, r->v.low);
	field_real(f, "high", FIELD_SET, r->v.high);
	put_nothing(f, "enabled_ns");
	put_nothing(f, "running_ns");
	field_text(f, "reason", metric_reason(r));
	put_nothing(f, "scale");
	field_text(f, "unit", r->plan->row->unit);
	put_nothing(f, "split");
	field_u64(f, "time_ns", or_absent(line->time_ns != 0), line->time_ns);
	field_text(f, "cgroup", r->cgroup);
	field_u64(f, "pid", or_absent(thread), (uint64_t)r->pid);
	field_u64(f, "tid", or_absent(thread), (uint64_t)r->tid);
	field_text(f, "thread", thread ? r->thread : NULL);
	put_nothing(f, "share");
	if (!f->csv)
		put_verdicts(f, r);
}

void
lines_print_metrics(struct fields *fields, const char *type,
    const struct metric_results *results, uint64_t time_ns)
{
	for (size_t i = 0; i < results->count; i++)
		fields_line(fields, put_metric,
		    &(struct metric_line) {
			type, &results->items[i], time_ns });
}

struct gap_line {
	enum pmc_gap cause;
	uint64_t size;
};

static void
put_gap(struct fields *f, const void *item)
{
	const struct gap_line *line = item;
	const bool processes = line->cause == PMC_GAP_OUTLIVING;
	const bool events = line->cause == PMC_GAP_EVENTS;

	field_text(f, "type", "gap");
	field_text(f, "cause", gap_name(line->cause));
	field_u64(f, "cpu_ns", or_null(!processes && !events), line->size);
	field_u64(f, "events", or_absent(events), line->size);
	field_u64(f, "processes", or_absent(processes), line->size);
	field_text(f, "reason", gap_describe(line->cause, line->size).text);
}

void
lines_print_gap(struct fields *fields, enum pmc_gap cause, uint64_t size)
{
	fields_line(fields, put_gap, &(struct gap_line) { cause, size });
}

void
lines_print_share(
    struct fields *fields, const struct count *count, double share)
{
	fields_line(fields, put_count,
	    &(struct count_line) { "topdown", count, 0, &share });
}
