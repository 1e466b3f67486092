/* The notes of an ELF segment or section, or of sysfs for the kernel. */
#ifndef BASE_ELF_NOTES_H
#define BASE_ELF_NOTES_H

#include <elf.h>
#include <libpmc/record.h>

#include "base/cursor.h"

/*
 * Moves past the next note of that owner and type, and gives its descriptor in
 * the byte order of `notes'. False at the end, or where the notes are cut.
 */
static inline bool
elf_notes_next(struct cursor *notes, const char *owner, uint32_t type,
    struct cursor *descriptor)
{
	while (cursor_left(notes) > 0) {
		const uint64_t name_size = cursor_u32(notes);
		const uint64_t size = cursor_u32(notes);
		const uint32_t found = cursor_u32(notes);
		const uint8_t *name =
		    cursor_take(notes, (name_size + 3) / 4 * 4);
		const uint8_t *bytes = cursor_take(notes, size);

		if (name == NULL || bytes == NULL)
			return false;
		/* The last note may lack its padding. */
		if (cursor_left(notes) > 0)
			cursor_skip(notes, (4 - size % 4) % 4);
		if (found == type && name_size == strlen(owner) + 1 &&
		    memcmp(name, owner, name_size) == 0) {
			*descriptor = cursor_over(bytes, size);
			descriptor->swap = notes->swap;
			return true;
		}
	}
	return false;
}

/* Copies the GNU build id, cut to fit, and returns its size; 0 if none. */
static inline uint32_t
elf_notes_build_id(struct cursor notes, uint8_t id[PMC_BUILD_ID_MAX])
{
	struct cursor found;

	if (!elf_notes_next(&notes, "GNU", NT_GNU_BUILD_ID, &found))
		return 0;
	if (found.size > PMC_BUILD_ID_MAX)
		found.size = PMC_BUILD_ID_MAX;
	cursor_copy(&found, id, found.size);
	return (uint32_t)found.size;
}

#endif
