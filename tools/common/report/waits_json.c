#include "common/report/waits_json.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/quality.h"
#include "base/array.h"

struct waits_printer {
	const struct waits_data *data;
	struct json json;
	const char **names; /* of the stack in hand */
	size_t capacity;
	bool failed;
};

static struct json *
member(struct waits_printer *p, const char *name)
{
	return json_key(&p->json, name);
}

static void
begin_line(struct waits_printer *p, const char *type)
{
	p->json = (struct json) { .out = p->json.out };
	json_open(&p->json, '{');
	json_text(member(p, "type"), type);
}

static void
end_line(struct waits_printer *p)
{
	json_close(&p->json, '}');
	put_char(p->json.out, '\n');
}

static void
put_stack(struct waits_printer *p, const char *name, uint32_t leaf)
{
	const struct profile *const profile = p->data->report->profile;
	struct frame_iter frames = { profile, leaf, 0 };
	struct frame_ref at;
	size_t depth = 0;

	if (leaf == PROFILE_NONE) {
		json_none(member(p, name));
		return;
	}
	while (frame_iter_next(&frames, &at) &&
	    !(p->failed |= !ARRAY_RESERVE(p->names, p->capacity, depth + 1)))
		p->names[depth++] =
		    profile->functions[profile->frames[at.frame].function].name;
	json_open(member(p, name), '[');
	while (depth > 0)
		json_text(&p->json, p->names[--depth]);
	json_close(&p->json, ']');
}

static void
put_task(struct waits_printer *p, const struct timeline_task *task)
{
	json_i64(member(p, "pid"), task->pid);
	json_i64(member(p, "tid"), task->tid);
	json_text(member(p, "thread"), task->name);
}

static void
put_waker(struct waits_printer *p, const struct timeline_interval *at)
{
	if (at->waker != PROFILE_NONE) {
		const struct timeline_task *const waker =
		    &p->data->line->tasks[at->waker];

		json_text(member(p, "woken_by"), "thread");
		json_i64(member(p, "waker_tid"), waker->tid);
		json_text(member(p, "waker_thread"), waker->name);
	} else {
		json_text(member(p, "woken_by"),
		    (at->flags & TIMELINE_WOKEN_BY_INTERRUPT) != 0 ?
			"interrupt" :
			NULL);
		json_none(member(p, "waker_tid"));
		json_none(member(p, "waker_thread"));
	}
	put_stack(p, "waker_stack", at->waker_stack);
}

static void
put_lock(struct waits_printer *p, uint64_t address)
{
	char text[32];

	(void)snprintf(text, sizeof(text), "0x%" PRIx64, address);
	json_text(member(p, "lock"), address != 0 ? text : NULL);
}

static void
put_wait(struct waits_printer *p, const struct wait *wait)
{
	const struct timeline_interval *const at = wait->interval;

	begin_line(p, "wait");
	put_task(p, &p->data->line->tasks[at->task]);
	json_u64(member(p, "start_ns"), at->start_ns);
	json_u64(member(p, "duration_ns"), wait->duration_ns);
	json_text(member(p, "state"), task_state_name(at->state));
	json_bool(member(p, "cut"), interval_is_cut(at));
	json_bool(member(p, "idle"), wait->idle);
	put_stack(p, "stack", at->stack);
	put_waker(p, at);
	put_lock(p, at->lock);
	end_line(p);
}

static void
put_thread(struct waits_printer *p, const struct thread_waits *thread)
{
	const struct timeline_task *const task = thread->task;

	begin_line(p, "thread");
	put_task(p, task);
	json_u64(member(p, "start_ns"), task->start_ns);
	json_u64(member(p, "end_ns"), task->end_ns);
	json_u64(member(p, "running_ns"), task->state_ns[TASK_RUNNING]);
	json_u64(member(p, "runnable_ns"), task->state_ns[TASK_RUNNABLE]);
	json_u64(member(p, "blocked_ns"), task->state_ns[TASK_BLOCKED]);
	json_u64(member(p, "unknown_ns"), task->state_ns[TASK_UNKNOWN]);
	json_u64(member(p, "waits"), thread->waits.count);
	json_bool(member(p, "idle"), thread->idle);
	end_line(p);
}

static void
put_totals(struct waits_printer *p, const struct wait_sum *sum)
{
	json_u64(member(p, "waits"), sum->count);
	json_u64(member(p, "total_ns"), sum->total_ns);
	json_u64(member(p, "longest_ns"),
	    sum->count > 0 ? sum->longest->duration_ns : 0);
}

static void
put_lock_wakers(struct waits_printer *p, const struct wait_sum *lock)
{
	const struct wait_sums *const wakers = &p->data->lock_wakers;

	json_open(member(p, "wakers"), '[');
	for (const struct wait_sum *sum = wait_sums_first_waker(wakers, lock);
	     sum != NULL; sum = sum->next_of_lock) {
		json_open(&p->json, '{');
		put_totals(p, sum);
		put_waker(p, sum->longest->interval);
		json_close(&p->json, '}');
	}
	json_close(&p->json, ']');
}

static void
put_sum(struct waits_printer *p, const struct wait_sum *sum)
{
	const struct timeline_interval *const at = sum->longest->interval;
	const enum wait_key key = p->data->request->key;

	if (key == WAITS_BY_STACK) {
		begin_line(p, "stack");
		json_text(member(p, "state"), task_state_name(at->state));
		put_stack(p, "stack", at->stack);
	} else if (key == WAITS_BY_WAKER) {
		begin_line(p, "waker");
		put_waker(p, at);
	} else {
		begin_line(p, "lock");
		json_i64(member(p, "pid"), p->data->line->tasks[at->task].pid);
		put_lock(p, at->lock);
		put_stack(p, "stack", at->stack);
		put_lock_wakers(p, sum);
	}
	put_totals(p, sum);
	json_bool(member(p, "idle"), sum->longest->idle);
	end_line(p);
}

static void
put_lines(struct waits_printer *p)
{
	const struct waits_data *const d = p->data;
	const enum waits_listing listing = d->request->listing;
	const size_t most =
	    d->request->limit != 0 ? d->request->limit : SIZE_MAX;

	if (listing == LIST_SUMS) {
		for (size_t i = 0; i < min_u64(d->sums.count, most); i++)
			put_sum(p, &d->sums.sums[i]);
		begin_line(p, "other");
		put_totals(p, &d->sums.keyless);
		end_line(p);
		return;
	}
	for (size_t i = 0;
	     listing == LIST_WAITS && i < min_u64(d->list.count, most); i++)
		put_wait(p, &d->list.waits[i]);
	for (size_t i = 0; i < min_u64(d->threads.count, most); i++)
		put_thread(p, &d->threads.threads[i]);
}

int
waits_put_json(const struct waits_data *data, FILE *out)
{
	struct writer writer;
	struct waits_printer p = { .data = data, .json.out = &writer };

	writer_start(&writer, out);
	put_lines(&p);
	quality_put_json(data->report, &writer);
	(void)writer_flush(&writer);
	free(p.names);
	return p.failed ? failure_no_memory() : 0;
}
