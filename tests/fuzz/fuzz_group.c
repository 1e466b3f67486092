/* A list of events is refused before any callback, or gives whole groups. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/request/event_groups.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct seen {
	size_t events, members;
	enum group_role last;
};

static int
see(void *arg, const char *spec, enum group_role role)
{
	struct seen *seen = arg;

	seen->members = role == GROUP_MEMBER ? seen->members + 1 : 1;
	if (spec[0] == '\0' || strpbrk(spec, "{}") != NULL ||
	    seen->members > GROUP_MEMBERS_MAX ||
	    (role == GROUP_MEMBER && seen->last == GROUP_ALONE) ||
	    (role != GROUP_MEMBER && seen->last == GROUP_LEADER))
		abort();
	seen->events++;
	seen->last = role;
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct seen seen = { .last = GROUP_ALONE };

	if (group_parse(text, see, &seen) < 0 ?
		seen.events > 0 || failure_kind() != FAILURE_USAGE :
		seen.events == 0 || seen.last == GROUP_LEADER)
		abort();
	free(text);
	return 0;
}
