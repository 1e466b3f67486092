#include "analysis/util/limit.h"

#include <inttypes.h>

#include "analysis/util/failure.h"

void
limit_warn(uint64_t *excess, const char *loss, size_t max, const char *unit)
{
	if (*excess > 0)
		warning("%" PRIu64 " %s, past the limit of %zu %s", *excess,
		    loss, max, unit);
	*excess = 0;
}
