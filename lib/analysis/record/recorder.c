#include "analysis/record/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/record/log_file.h"
#include "analysis/record/rotation.h"
#include "analysis/record/symbolize_stage.h"
#include "analysis/util/failure.h"
#include "base/clock.h"
#include "base/record.h"

enum { NOTICES_MAX = 32 };

struct recorder {
	struct recorder_options options;
	struct symbolize_stage *stage;
	struct log_file *file;
	uint64_t now; /* the latest record's time */

	/* The totals at which the current log began. */
	struct pmc_record_times before;
	/* Set while the state is sent again, to open a new log. */
	bool replaying;
	char *notices[NOTICES_MAX];
	size_t nnotices;
};

static bool
rotates(const struct recorder *r)
{
	return r->options.rotate_ns > 0 || r->options.rotate_bytes > 0;
}

static uint64_t
since(uint64_t total, uint64_t before)
{
	if (total == PMC_TIME_UNKNOWN || before == PMC_TIME_UNKNOWN)
		return PMC_TIME_UNKNOWN;
	return total - min_u64(total, before);
}

/* Logs a record as if the recording had begun with the current log. */
static int
log_rebased(struct recorder *r, const struct pmc_record *record)
{
	struct pmc_record copy = *record;
	struct pmc_record_times *const times = &copy.u.times;

	if (r->replaying)
		copy.time_ns = r->now;
	if (copy.type == PMC_RECORD_START && r->replaying)
		copy.u.start.wall_ns =
		    clock_ns(CLOCK_REALTIME) - (monotonic_ns() - r->now);
	if (copy.type == PMC_RECORD_TIMES) {
		times->wall_ns = since(times->wall_ns, r->before.wall_ns);
		times->cpu_ns = since(times->cpu_ns, r->before.cpu_ns);
		times->unsampled_ns =
		    since(times->unsampled_ns, r->before.unsampled_ns);
		for (size_t i = 0; i < nitems(times->gaps); i++)
			times->gaps[i] =
			    since(times->gaps[i], r->before.gaps[i]);
	}
	return log_file_add(r->file, &copy);
}

static int
take_symbolized(void *arg, const struct pmc_record *record)
{
	struct recorder *const r = arg;

	if (r->file != NULL &&
	    (record->type == PMC_RECORD_SAMPLE ? log_file_add(r->file, record) :
						 log_rebased(r, record)) < 0)
		return -1;
	if (r->options.observe == NULL || r->replaying)
		return 0;
	return r->options.observe(r->options.observe_arg, record);
}

static struct log_file *
open_log(const struct recorder *r)
{
	struct log_file *file;
	char *name;

	if (!rotates(r))
		return log_file_open(r->options.log, r->options.compressed);
	name = rotation_name(r->options.log, clock_ns(CLOCK_REALTIME));
	file = name != NULL ? log_file_open(name, r->options.compressed) : NULL;
	free(name);
	return file;
}

static int
close_log(struct recorder *r)
{
	struct log_file *const file = r->file;
	const struct pmc_record end = record_blank(PMC_RECORD_END, r->now);

	if (log_file_add(file, &end) < 0 || log_file_publish(file) < 0)
		return -1;
	r->file = NULL;
	return log_file_close(file);
}

static int
replay_state(struct recorder *r)
{
	struct pmc_record notice = record_blank(PMC_RECORD_NOTICE, r->now);
	int rc;

	r->replaying = true;
	rc = symbolize_stage_restart(r->stage);
	r->replaying = false;
	for (size_t i = 0; i < r->nnotices && rc == 0; i++) {
		notice.u.text.text = r->notices[i];
		rc = log_file_add(r->file, &notice);
	}
	return rc;
}

/* Only at a TIMES record is it known what time belongs to which log. */
static int
rotate_if_due(struct recorder *r, const struct pmc_record_times *times)
{
	const struct recorder_options *const o = &r->options;
	/* TIMES records come about, not exactly, once a second. */
	const uint64_t age =
	    since(times->wall_ns, r->before.wall_ns) + 50 * NS_PER_MS;

	if (log_file_flush(r->file) < 0)
		return -1;
	if ((o->rotate_ns == 0 || age < o->rotate_ns) &&
	    (o->rotate_bytes == 0 || log_file_size(r->file) < o->rotate_bytes))
		return 0;
	if (symbolize_stage_flush(r->stage) < 0 || close_log(r) < 0)
		return -1;
	r->before = *times;
	return 0;
}

/* Called when the next record comes, so that no log is empty. */
static int
begin_next_log(struct recorder *r)
{
	r->file = open_log(r);
	if (r->file == NULL || replay_state(r) < 0 ||
	    log_file_publish(r->file) < 0)
		return -1;
	if (r->options.rotate_keep > 0)
		rotation_prune(r->options.log, r->options.rotate_keep);
	return 0;
}

static int
keep_notice(struct recorder *r, const char *text)
{
	if (r->nnotices == NOTICES_MAX)
		return 0;
	r->notices[r->nnotices] = strdup(text);
	if (r->notices[r->nnotices] == NULL)
		return failure_no_memory();
	r->nnotices++;
	return 0;
}

int
recorder_add(void *recorder, const struct pmc_record *record)
{
	struct recorder *const r = recorder;

	if (record->type == PMC_RECORD_END)
		return 0;
	if (r->file == NULL && rotates(r) && begin_next_log(r) < 0)
		return -1;
	r->now = max_u64(r->now, record->time_ns);
	if (symbolize_stage_add(r->stage, record) < 0)
		return -1;
	if (!rotates(r))
		return 0;
	if (record->type == PMC_RECORD_NOTICE)
		return keep_notice(r, record->u.text.text);
	if (record->type == PMC_RECORD_TIMES)
		return rotate_if_due(r, &record->u.times);
	return 0;
}

struct recorder *
recorder_create(const struct recorder_options *options)
{
	const struct machine_options here = { .live = true };
	struct recorder *const r = calloc(1, sizeof(*r));

	if (r == NULL ||
	    (r->stage = symbolize_stage_create(&here, take_symbolized, r)) ==
		NULL) {
		free(r);
		(void)failure_no_memory();
		return NULL;
	}
	r->options = *options;
	if (options->log != NULL && (r->file = open_log(r)) == NULL) {
		recorder_free(r);
		return NULL;
	}
	return r;
}

int
recorder_flush(struct recorder *r)
{
	if (r->file == NULL && rotates(r))
		return 0;
	if (symbolize_stage_tick(r->stage, monotonic_ns()) < 0)
		return -1;
	if (r->file == NULL)
		return 0;
	return log_file_publish(r->file) < 0 ? -1 : log_file_flush(r->file);
}

int
recorder_finish(struct recorder *r)
{
	const struct pmc_record end = record_blank(PMC_RECORD_END, r->now);

	if ((r->file != NULL || !rotates(r)) &&
	    symbolize_stage_flush(r->stage) < 0)
		return -1;
	if (r->file != NULL && close_log(r) < 0)
		return -1;
	if (r->options.observe == NULL)
		return 0;
	return r->options.observe(r->options.observe_arg, &end);
}

void
recorder_free(struct recorder *r)
{
	if (r == NULL)
		return;
	log_file_abandon(r->file);
	symbolize_stage_free(r->stage);
	for (size_t i = 0; i < r->nnotices; i++)
		free(r->notices[i]);
	free(r);
}
