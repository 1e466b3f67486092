/* Takes any bytes through to a profile, and aborts unless that is sound. */
#ifndef TEST_THROUGH_H
#define TEST_THROUGH_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/input/input.h"
#include "analysis/profile/builder.h"
#include "analysis/profile/check_timeline.h"
#include "analysis/util/failure.h"
#include "support/must.h"

static inline int
read_bytes(const void *data, size_t size, pmc_record_fn *deliver, void *arg)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	int result;

	MUST(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	result = input_read(
	    fd, &(struct input_options) { .name = "input" }, deliver, arg);
	close(fd);
	return result;
}

static inline void
check_indexes(const struct profile *p)
{
	for (size_t i = 0; i < p->nnodes; i++) {
		MUST(p->nodes[i].caller == PROFILE_NONE ||
		    p->nodes[i].caller < i);
		MUST(p->nodes[i].location < p->nlocations);
	}
	for (size_t i = 0; i < p->nlocations; i++) {
		const struct profile_location *l = &p->locations[i];

		MUST(l->mapping == PROFILE_NONE || l->mapping < p->nmappings);
		MUST(l->nframes > 0 &&
		    l->first_frame + l->nframes <= p->nframes);
	}
	for (size_t i = 0; i < p->nframes; i++)
		MUST(p->frames[i].function < p->nfunctions);
	for (size_t i = 0; i < p->nfunctions; i++) {
		const struct profile_function *f = &p->functions[i];

		MUST(f->name != NULL && f->linkage_name != NULL);
		MUST(f->object == PROFILE_NONE || f->object < p->nobjects);
	}
	for (size_t i = 0; i < p->nmappings; i++)
		MUST(p->mappings[i].object < p->nobjects);
	for (size_t i = 0; i < p->nthreads; i++)
		MUST(strlen(p->threads[i].process) > 0 &&
		    strlen(p->threads[i].name) > 0);
}

static inline void
check_profile(const struct profile *p)
{
	const struct profile_quality *q = &p->quality;
	uint64_t by_entry = 0, by_event = 0;

	check_indexes(p);
	for (size_t i = 0; i < p->nentries; i++) {
		const struct profile_entry *e = &p->entries[i];

		MUST(e->event < p->nevents && e->thread < p->nthreads &&
		    e->leaf < p->nnodes && e->samples > 0);
		by_entry += e->samples;
	}
	for (size_t i = 0; i < p->nevents; i++)
		by_event += p->events[i].samples;
	MUST(by_entry == q->samples && by_event == q->samples);
	MUST(q->unmapped <= q->unnamed && q->unnamed <= q->samples);
	MUST(q->overflowed <= q->truncated && q->truncated <= q->samples);
	if (p->timeline != NULL)
		check_timeline(p);
}

struct tally {
	struct builder *builder;
	uint64_t samples;
};

static inline int
tally_and_build(void *arg, const struct pmc_record *record)
{
	struct tally *t = arg;

	if (builder_add(t->builder, record) < 0)
		return -1;
	t->samples += record->type == PMC_RECORD_SAMPLE;
	return 0;
}

/* Returns whether the input was accepted. No path in it is looked up here. */
static inline bool
through_to_profile(const void *data, size_t size)
{
	const struct builder_options options = { .machine.root = "/dev/null",
		.keep_time = true };
	struct tally t = { .builder = builder_create(&options) };
	const bool accepted = read_bytes(data, size, tally_and_build, &t) == 0;
	const struct profile *p;

	MUST(accepted || failure_kind() == FAILURE_BAD_INPUT);
	MUST((p = builder_profile(t.builder)) != NULL);
	check_profile(p);
	MUST(p->quality.samples + p->quality.unclaimed == t.samples);
	builder_free(t.builder);
	return accepted;
}

#endif
