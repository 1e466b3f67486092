/*
 * Opens a program's split units in a package, which need not be sound. The
 * input is the program's size in four bytes, the program, and then the package.
 */
#ifndef TEST_DWP_SPECIMEN_H
#define TEST_DWP_SPECIMEN_H

#include <stdlib.h>

#include "analysis/dwarf/package.h"
#include "analysis/dwarf/sections.h"

static struct binary *
dwp_specimen_file(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_take(c, size);

	return bytes != NULL ?
	    binary_adopt(memcpy(malloc(size + 1), bytes, size), size) :
	    NULL;
}

/* Returns how many units begin with a function that has a name and an address.
 */
static unsigned
dwp_specimen_run(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size);
	struct binary *program = dwp_specimen_file(&c, cursor_u32(&c));
	struct binary *package = dwp_specimen_file(&c, cursor_left(&c));
	Dwarf *dwarf = program != NULL && package != NULL &&
		sections_are_within_limit(package) ?
	    sections_begin_dwarf(program, DWARF_FOR_LINES_ALONE) :
	    NULL;
	unsigned count = 0;
	Dwarf_Off next;
	size_t header;

	for (Dwarf_Off at = 0; dwarf != NULL &&
	     dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
	     at = next) {
		struct package_unit unit = { 0 };
		Dwarf_Die skeleton, die;
		Dwarf_Addr address;

		count += dwarf_offdie(dwarf, at + header, &skeleton) != NULL &&
		    package_open_unit(
			package, program, &skeleton, &unit, &die) &&
		    dwarf_child(&die, &die) == 0 &&
		    dwarf_diename(&die) != NULL &&
		    dwarf_lowpc(&die, &address) == 0 &&
		    binary_is_code(program, address);
		package_close_unit(&unit);
	}
	(void)dwarf_end(dwarf);
	binary_close(program);
	binary_close(package);
	return count;
}

#endif
