#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_MAX = 512 };

static _Thread_local struct {
	struct pmc_error error;
	char message[MESSAGE_MAX];
	char remedy[MESSAGE_MAX];
} last;

const struct pmc_error *
pmc_last_error(void)
{
	last.error.message = last.message;
	last.error.remedy = last.remedy;
	return &last.error;
}

void
pmci_error_format(char *text, size_t size, const char *format, va_list args)
{
	char copy[PMCI_ERROR_TEXT_MAX] = "";

	(void)vsnprintf(copy, size, format, args);
	memcpy(text, copy, size);
}

int
pmci_fail(int code, enum pmc_cause cause, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pmci_error_format(last.message, sizeof(last.message), format, args);
	va_end(args);
	last.remedy[0] = '\0';
	last.error.code = code;
	last.error.cause = cause;
	errno = code;
	return -1;
}

int
pmci_remedy(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pmci_error_format(last.remedy, sizeof(last.remedy), format, args);
	va_end(args);
	errno = last.error.code;
	return -1;
}

int
pmci_recode(int code)
{
	last.error.code = code;
	errno = code;
	return -1;
}

int
pmci_no_memory(void)
{
	return pmci_fail(ENOMEM, PMC_CAUSE_MEMORY, "out of memory");
}
