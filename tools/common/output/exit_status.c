#include "common/output/exit_status.h"

#include <sysexits.h>

#include "analysis/util/failure.h"

int
exit_status_of_failure(void)
{
	static const int statuses[] = {
		[FAILURE_NONE] = EX_SOFTWARE,
		[FAILURE_USAGE] = EX_USAGE,
		[FAILURE_BAD_INPUT] = EX_DATAERR,
		[FAILURE_NO_INPUT] = EX_NOINPUT,
		[FAILURE_UNSUPPORTED] = EX_UNAVAILABLE,
		[FAILURE_INTERNAL] = EX_SOFTWARE,
		[FAILURE_SYSTEM] = EX_OSERR,
		[FAILURE_CANNOT_CREATE] = EX_CANTCREAT,
		[FAILURE_IO] = EX_IOERR,
	};
	const struct failure *failure = failure_last();

	return failure->kind == FAILURE_COMMAND ? failure->command_status :
						  statuses[failure->kind];
}
