#include "analysis/util/failure.h"

#include <libpmc/error.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_MAX = 2048 };

static _Thread_local struct {
	int status;
	char text[TEXT_MAX];
} last;

static void (*_Atomic warning_handler)(const char *text);

int
fail(int exit_status, const char *format, ...)
{
	/* The arguments may quote the previous failure. */
	char text[TEXT_MAX] = "";
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(last.text, text, sizeof(text));
	last.status = exit_status;
	return -1;
}

int
fail_no_memory(void)
{
	return fail(EX_SOFTWARE, "out of memory");
}

int
fail_from_pmc(int exit_status)
{
	const struct pmc_error *error = pmc_last_error();

	if (error->cause == PMC_CAUSE_MEMORY)
		exit_status = EX_SOFTWARE;
	return fail(exit_status, "%s%s%s", error->message,
	    error->remedy[0] != '\0' ? "; " : "", error->remedy);
}

const char *
failure_text(void)
{
	return last.text;
}

int
failure_status(void)
{
	return last.status;
}

void
warning(const char *format, ...)
{
	void (*const handler)(const char *) = warning_handler;
	char text[TEXT_MAX];
	va_list args;

	if (handler == NULL)
		return;
	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	handler(text);
}

void
warning_set_handler(void (*handler)(const char *text))
{
	warning_handler = handler;
}
