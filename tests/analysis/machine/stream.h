/* Records for a machine or a symbolize stage, and their results. */
#ifndef TEST_STREAM_H
#define TEST_STREAM_H

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/elf/functions.h"
#include "analysis/machine/machine.h"
#include "analysis/util/failure.h"
#include "base/record.h"

static int warnings;
static char last_warning[2048];

static inline void
keep_warning(const char *text)
{
	warnings++;
	snprintf(last_warning, sizeof(last_warning), "%s", text);
}

static inline struct pmc_record
task_record(enum pmc_record_type type, int32_t pid, int32_t parent)
{
	struct pmc_record r = record_blank(type, 0);

	r.pid = r.tid = pid;
	r.u.task.parent_pid = r.u.task.parent_tid = parent;
	r.u.task.flags = type == PMC_RECORD_EXIT ? PMC_TASK_PROCESS : 0;
	return r;
}

static inline struct pmc_record
map_record(int32_t pid, uint64_t start, uint64_t length, const char *path)
{
	struct pmc_record r = record_blank(PMC_RECORD_MAP, 0);

	r.pid = r.tid = pid;
	r.u.map = (struct pmc_record_map) {
		.start = start, .length = length, .path = path
	};
	return r;
}

static inline void
apply(struct machine *machine, struct pmc_record record)
{
	if (machine_apply(machine, &record) < 0)
		fail_msg("%s", failure_text());
}

/* "" if the address has no name, and "unmapped" if it has no image. */
static inline const char *
name_at(struct machine *machine, int32_t pid, uint64_t pc)
{
	struct source_frame frame;
	struct place place;

	if (!machine_locate(machine, pid, pc, &place))
		return "unmapped";
	return image_describe(place.image, place.address, &frame, 1) ?
	    frame.name :
	    "";
}

struct landmark {
	uint64_t address;   /* of a function, in its file's terms */
	uint64_t text_base; /* of the first page of code */
};

static inline struct landmark
landmark(const char *path, const char *name)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);
	struct symbols *symbols = calloc(1, sizeof(*symbols));
	struct landmark found = { 0 };

	assert_non_null(b);
	symbols_add_elf(symbols, b);
	for (size_t i = 0; i < symbols->count; i++)
		if (strcmp(symbols->items[i].name, name) == 0)
			found.address = symbols->items[i].start;
	assert_true(found.address != 0);
	found.text_base = b->code[0].p_vaddr & -b->code[0].p_align;
	symbols_free(symbols);
	binary_close(b);
	return found;
}

/* Writes over whatever is there, in place. */
static inline void
copy_workload(const char *name, const char *to)
{
	size_t size;
	void *bytes = test_read_file(test_workload(name), &size);

	test_write_file(to, bytes, size);
	free(bytes);
}

#endif
