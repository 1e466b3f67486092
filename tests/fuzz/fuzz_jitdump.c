/* A jitdump, with the lines, unwind tables and code of each function. */
#include <sys/mman.h>

#include <unistd.h>

#include "analysis/cfi/loose_eh_frame.h"
#include "analysis/cfi/x86_walk.h"
#include "analysis/symbols/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t
read_code(void *dump, uint64_t address, uint8_t *to, size_t size)
{
	const struct symbol *f = jitdump_find(dump, address, UINT64_MAX);

	return f != NULL ? jitdump_code(dump, f, address, to, size) : 0;
}

static void
look_at(struct jitdump *dump, const struct symbol *f)
{
	const uint64_t address = f->start + f->size / 2;
	struct loose_eh_frame table = { .address =
					    f->start + (f->size + 7) / 8 * 8,
		.machine = EM_X86_64 };
	uint8_t *bytes = jitdump_eh_frame(dump, f, &table.size);
	struct jit_line line;
	struct cfi_row row;

	if (jitdump_line(dump, f, address, &line) &&
	    (address < line.start || address >= line.end ||
		line.end - f->start > f->size))
		abort();
	if ((table.bytes = bytes) != NULL)
		(void)loose_eh_frame_row(&table, address, &row);
	free(bytes);
	(void)x86_walk(&(struct x86_code) { read_code, dump, f->rank % 2 * 32,
			   f->rank % 3 == 0 },
	    f->start, &row);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("jitdump", MFD_CLOEXEC);
	struct jitdump *pieces = jitdump_create(dup(fd), "pieces");
	struct jitdump *whole = jitdump_create(fd, "whole");

	if (write(fd, data, size / 2) < 0)
		abort();
	jitdump_read(pieces);
	if (write(fd, data + size / 2, size - size / 2) < 0)
		abort();
	jitdump_read(pieces);
	jitdump_read(whole);
	if (whole->names.count != pieces->names.count)
		abort();
	for (size_t i = 0; i < whole->names.count && i < 64; i++)
		look_at(whole, &whole->names.entries[i]);
	jitdump_free(whole);
	jitdump_free(pieces);
	return 0;
}
