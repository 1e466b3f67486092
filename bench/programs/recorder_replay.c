/*
 * usage: recorder_replay PERF.DATA LOG
 * Prints how many samples a second the recorder unwinds, names, compresses and
 * writes. They are those of a perf.data with stack copies, which holds what the
 * kernel wrote to its rings. They are read into memory first, and then given to
 * the recorder as fast as it takes them, several times over.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "analysis/input/input.h"
#include "analysis/record/recorder.h"
#include "analysis/util/failure.h"
#include "analysis/util/record_list.h"
#include "base/clock.h"
#include "base/record_schema.h"

enum { ROUNDS = 5 };

static int
keep(void *list, const struct pmc_record *record)
{
	/* A perf.data also gives records that no log can hold. */
	return pmci_record_schema(record->type) != NULL ?
	    record_list_add(list, record) :
	    0;
}

/* Processes stay as they were mapped, so that their samples can come again. */
static uint64_t
replay(struct recorder *recorder, const struct record_list *list, bool first)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct pmc_record *record = list->records[i];
		const bool is_sample = record->type == PMC_RECORD_SAMPLE;

		if (record->type == PMC_RECORD_EXIT ||
		    record->type == PMC_RECORD_END || !(first || is_sample))
			continue;
		if (recorder_add(recorder, record) < 0)
			errx(1, "%s", failure_text());
		samples += is_sample;
	}
	if (recorder_flush(recorder) < 0)
		errx(1, "%s", failure_text());
	return samples;
}

int
main(int argc, char **argv)
{
	struct record_list list = { 0 };
	struct recorder *recorder;
	uint64_t samples = 0, began;
	int fd;

	if (argc != 3)
		errx(64, "usage: recorder_replay PERF.DATA LOG");
	if ((fd = open(argv[1], O_RDONLY | O_CLOEXEC)) < 0)
		err(1, "%s", argv[1]);
	recorder = recorder_create(
	    &(struct recorder_options) { .log = argv[2], .compressed = true });
	if (recorder == NULL ||
	    input_read(fd, &(struct input_options) { .name = argv[1] }, keep,
		&list) < 0)
		errx(1, "%s", failure_text());
	/* The first round loads symbols and unwind tables. */
	(void)replay(recorder, &list, true);
	began = monotonic_ns();
	for (int round = 0; round < ROUNDS; round++)
		samples += replay(recorder, &list, false);
	(void)printf(
	    "%.0f\n", (double)samples * 1e9 / (double)(monotonic_ns() - began));
	if (recorder_finish(recorder) < 0)
		errx(1, "%s", failure_text());
	recorder_free(recorder);
	record_list_free(&list);
	return 0;
}
