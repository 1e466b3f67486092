/* The counts and times that a read gives, made from those of the stand-in. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "model.h"

/* Where an event's numbers are in what a read returns; 0 for an absent time. */
struct layout {
	size_t value, enabled, running;
};

static const struct rate *
find_rate(const struct rate *list, uint64_t code)
{
	for (; list != NULL && list->code != 0; list++)
		if (list->code == code)
			return list;
	return NULL;
}

double
rate_of(const struct event *event)
{
	/* By enum perf_hw_id. */
	static const double generic[PERF_COUNT_HW_MAX] = { 2, 3, 0.04, 0.004,
		0.5, 0.01, 1, 0.2, 0.3, 1 };
	const struct rate *found;

	if (event->hw.unimplemented)
		return 0;
	/* Records come straight from the kernel, with the stand-in's periods.
	 */
	if (event->pmu == NULL || is_sampling(event))
		return 1;
	if (loops_per_iteration(event) != 0)
		return 0;
	if ((found = find_rate(settings()->rates, event->hw.code)) != NULL)
		return found->rate;
	if (settings()->flat)
		return 1;
	if ((found = find_rate(event->pmu->driver->rates, event->hw.code)) !=
	    NULL)
		return found->rate;
	for (size_t i = 0; event->hw.code != 0 && i < COUNT_OF(generic); i++)
		if (event->pmu->driver->generic[i] == event->hw.code)
			return generic[i];
	return 0.25;
}

double
wrong_factor(const struct event *event, enum wrong kind)
{
	const struct settings *s = settings();

	return event->pmu != NULL && s->wrong == kind &&
		(s->wrong_code == 0 || s->wrong_code == event->hw.code) ?
	    s->factor :
	    1;
}

static double
error_of(const struct event *event)
{
	double factor = wrong_factor(event, WRONG_ALL);

	if (event->leader->share < 1)
		factor *= wrong_factor(event, WRONG_MULTIPLEXED);
	if ((event->leader->attr.read_format & PERF_FORMAT_GROUP) != 0)
		factor *= wrong_factor(event, WRONG_GROUP);
	return factor;
}

static struct layout
layout_of(uint64_t format, size_t member)
{
	const size_t each = 1U + ((format & PERF_FORMAT_ID) != 0) +
	    ((format & PERF_FORMAT_LOST) != 0);
	struct layout at = { 0 };
	size_t next = 1;

	if ((format & PERF_FORMAT_TOTAL_TIME_ENABLED) != 0)
		at.enabled = next++;
	if ((format & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0)
		at.running = next++;
	if ((format & PERF_FORMAT_GROUP) != 0)
		at.value = next + member * each;
	return at;
}

static struct tally
tally_at(const uint64_t *words, struct layout at)
{
	return (struct tally) { words[at.value],
		at.enabled != 0 ? words[at.enabled] : 0,
		at.running != 0 ? words[at.running] : 0 };
}

static uint64_t
part(uint64_t now, uint64_t then, double factor)
{
	const uint64_t change = now > then ? now - then : 0;

	return factor == 1 ? change : (uint64_t)((double)change * factor + 0.5);
}

/* kernel/events/core.c __perf_update_times(): no time passes while evicted. */
static struct tally
modelled(const struct event *e, struct tally real)
{
	const double share = e->leader->share;

	return (struct tally) { e->mark.value +
		    part(real.value, e->real_mark.value,
			share * rate_of(e) * error_of(e)),
		e->mark.enabled +
		    part(real.enabled, e->real_mark.enabled,
			!e->leader->evicted),
		e->mark.running +
		    part(real.running, e->real_mark.running, share) };
}

static struct tally
read_real(struct event *event)
{
	uint64_t words[3 + 3 * GROUP_MAX];
	struct event *list[GROUP_MAX];
	const size_t count = group_list(event->leader, list);
	size_t member = 0;

	while (member + 1 < count && list[member] != event)
		member++;
	if (real_call(
		SYS_read, event->fd, (long)words, sizeof(words), 0, 0, 0) <= 0)
		return event->real_mark;
	return tally_at(words, layout_of(event->attr.read_format, member));
}

struct tally
counts_now(struct event *event)
{
	return modelled(event, read_real(event));
}

uint64_t
counts_value(struct event *event)
{
	return rate_of(event) == 0 ? event->mark.value :
				     counts_now(event).value;
}

void
counts_mark(struct event *leader)
{
	struct event *list[GROUP_MAX];
	const size_t count = group_list(leader, list);

	for (size_t i = 0; i < count; i++) {
		const struct tally real = read_real(list[i]);

		list[i]->mark = modelled(list[i], real);
		list[i]->real_mark = real;
	}
}

void
counts_add(struct event *event, double occurrences)
{
	event->mark.value +=
	    (uint64_t)(occurrences * event->leader->share * error_of(event));
}

void
counts_reset(struct event *event, bool whole_group)
{
	for (struct event *e = event->leader; e != NULL; e = e->next)
		if (e == event || (whole_group && e->leader == event->leader))
			e->mark.value = e->real_mark.value = 0;
}

static bool
has_exited(pid_t tid)
{
	char text[512] = "";
	const char *state;
	long fd;

	(void)snprintf(text, sizeof(text), "/proc/%d/stat", tid);
	fd = real_call(
	    SYS_openat, AT_FDCWD, (long)text, O_RDONLY | O_CLOEXEC, 0, 0, 0);
	if (fd < 0)
		return true;
	(void)real_call(SYS_read, fd, (long)text, sizeof(text) - 1, 0, 0, 0);
	(void)real_call(SYS_close, fd, 0, 0, 0, 0, 0);
	state = strrchr(text, ')');
	return state == NULL || state[2] == 'Z' || state[2] == 'X';
}

long
counts_read(struct event *event, void *buffer, size_t size)
{
	const uint64_t format = event->attr.read_format;
	struct event *list[GROUP_MAX] = { event };
	uint64_t *words = buffer;
	size_t count = 1;
	long got;

	/*
	 * kernel/events/core.c __perf_read() gives end of file in the error
	 * state, which perf_event_exit_event() replaces when the task ends.
	 */
	if (event->evicted && (event->tid < 0 || !has_exited(event->tid)))
		return 0;
	got = real_call(SYS_read, event->fd, (long)buffer, (long)size, 0, 0, 0);
	if (got <= 0)
		return got;
	if ((format & PERF_FORMAT_GROUP) != 0)
		count = group_list(event->leader, list);
	/* The first comes last, as its times replace the real ones. */
	for (size_t i = count; i-- > 0;) {
		const struct layout at = layout_of(format, i);
		struct tally tally;

		if (at.value >= (size_t)got / sizeof(*words))
			continue;
		tally = modelled(list[i], tally_at(words, at));
		words[at.value] = tally.value;
		if (i == 0 && at.enabled != 0)
			words[at.enabled] = tally.enabled;
		if (i == 0 && at.running != 0)
			words[at.running] = tally.running;
	}
	return got;
}
