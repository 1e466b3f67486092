/*
 * Unwinds and names a sample in a file, neither of which need be sound. The
 * input is 33 registers, a stack, and then the ELF file.
 */
#ifndef TEST_SPECIMEN_H
#define TEST_SPECIMEN_H

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/machine/unwind.h"
#include "base/macros.h"
#include "base/record.h"

enum {
	SPECIMEN_BASE = 0x100000,
	SPECIMEN_REGISTERS = 33,
	SPECIMEN_STACK = 248,
	SPECIMEN_HEADER = 8 * SPECIMEN_REGISTERS + SPECIMEN_STACK
};

struct specimen_result {
	uint32_t depth, flags;
	char names[256]; /* innermost first, each followed by a space */
};

static void
specimen_name(struct machine *machine, uint64_t pc, char names[256])
{
	struct source_frame frames[4];
	struct place place;
	uint64_t start, end;
	uint8_t code[16];

	if (!machine_locate(machine, 1, pc, &place))
		return;
	(void)image_read_code(place.image, place.address, code, sizeof(code));
	if (image_find_extent(place.image, place.address, &start, &end) &&
	    place.address - start >= end - start)
		abort();
	if (image_describe(place.image, place.address, frames, 4) > 0)
		(void)snprintf(names + strlen(names), 256 - strlen(names),
		    "%s ", frames[0].name);
}

static struct specimen_result
specimen_run(const uint8_t *data, size_t size)
{
	static uint64_t chain[UNWIND_DEPTH_MAX];
	const struct machine_options options = { .inlines = true,
		.lines = true };
	struct specimen_result result = { 0 };
	struct pmc_record start = record_blank(PMC_RECORD_START, 0);
	struct pmc_record map = record_blank(PMC_RECORD_MAP, 0);
	struct pmc_record sample = record_blank(PMC_RECORD_SAMPLE, 0);
	struct pmc_record_sample *s = &sample.u.sample;
	uint64_t regs[SPECIMEN_REGISTERS];
	struct machine *machine;
	uint8_t *stack;
	char path[32];
	int fd;

	if (size < SPECIMEN_HEADER + sizeof(Elf64_Ehdr))
		return result;
	memcpy(regs, data, sizeof(regs));
	stack =
	    memcpy(malloc(SPECIMEN_STACK), data + sizeof(regs), SPECIMEN_STACK);
	data += SPECIMEN_HEADER;
	size -= SPECIMEN_HEADER;
	fd = memfd_create("specimen", 0);
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	start.u.start.machine =
	    data[18] == EM_AARCH64 || data[18] == EM_386 ? data[18] : EM_X86_64;
	map.pid = sample.pid = 1;
	map.u.map = (struct pmc_record_map) {
		.start = SPECIMEN_BASE, .length = 1 << 16, .path = path
	};
	*s = (struct pmc_record_sample) { .flags = PMC_SAMPLE_USER,
		.regs_mask = (UINT64_C(1) << SPECIMEN_REGISTERS) - 1,
		.regs = regs,
		.stack = stack,
		.stack_size = SPECIMEN_STACK };
	machine = machine_create(&options);
	if (machine_apply(machine, &start) < 0 ||
	    machine_apply(machine, &map) < 0)
		abort();
	unwind_sample(machine, &sample, chain);
	if (s->depth < 1 || s->depth > UNWIND_DEPTH_MAX || s->regs != NULL ||
	    !(s->flags & PMC_SAMPLE_WHOLE) ==
		!(s->flags & PMC_SAMPLE_TRUNCATED))
		abort();
	result.depth = s->depth;
	result.flags = s->flags;
	for (uint32_t i = 0; i < s->depth && i < 16; i++)
		specimen_name(machine, s->chain[i] - (i > 0), result.names);
	machine_free(machine);
	free(stack);
	(void)close(fd);
	return result;
}

#endif
