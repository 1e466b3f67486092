/* The variables of the files that a process has loaded, from their symbols. */
#ifndef ANALYSIS_MACHINE_VARIABLES_H
#define ANALYSIS_MACHINE_VARIABLES_H

#include "analysis/machine/address_space.h"
#include "analysis/machine/data_space.h"
#include "analysis/machine/machine.h"

/* A variable; or, where no symbol covers the address, its whole section. */
struct data_symbol {
	struct image *image;
	const char
	    *name; /* as in the file; valid until the machine's next call */
	uint64_t start, size; /* the first is the image's own address */
	bool is_section;
};

/*
 * The code mappings on each side of an address, since a file's data lies next
 * to its code. Either may be NULL.
 */
void machine_code_around(struct machine *machine, int32_t pid, uint64_t address,
    const struct mapping *around[static 2]);
/* False if the address is in no section of a file that can be read. */
bool machine_find_variable(struct machine *machine,
    const struct data_spaces *spaces, int32_t pid, uint64_t address,
    struct data_symbol *variable);

#endif
