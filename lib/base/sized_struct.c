#include "base/sized_struct.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

enum { STRUCT_MAX = 4096 };

static int
struct_size(const void *theirs, size_t *size)
{
	uint32_t stated;

	memcpy(&stated, theirs, sizeof(stated));
	*size = stated;
	if (stated >= sizeof(stated) && stated <= STRUCT_MAX)
		return 0;
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_USAGE, "a struct gives its size as %u", stated);
	return pmci_remedy("set its size field to the struct's sizeof");
}

int
pmci_struct_in(void *ours, size_t our_size, const void *theirs)
{
	size_t size;

	memset(ours, 0, our_size);
	if (theirs == NULL)
		return 0;
	if (struct_size(theirs, &size) < 0)
		return -1;
	for (size_t i = our_size; i < size; i++) {
		if (((const uint8_t *)theirs)[i] == 0)
			continue;
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a struct sets a field that this libpmc does not know");
		return pmci_remedy("zero the struct first, or upgrade libpmc");
	}
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}

void
pmci_copy_out(
    void *theirs, size_t their_size, const void *ours, size_t our_size)
{
	const size_t common = their_size < our_size ? their_size : our_size;

	memcpy(theirs, ours, common);
	memset((char *)theirs + common, 0, their_size - common);
}

int
pmci_struct_out(void *theirs, const void *ours, size_t our_size)
{
	const size_t skip = sizeof(uint32_t);
	size_t size;

	if (theirs == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if (struct_size(theirs, &size) < 0)
		return -1;
	pmci_copy_out((char *)theirs + skip, size - skip,
	    (const char *)ours + skip, our_size - skip);
	return 0;
}
