#include "analysis/util/failure.h"

#include <libpmc/error.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct failure last;
static void (*_Atomic warning_handler)(const char *text);

int
failure_set(enum failure_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pmci_error_format(last.text, sizeof(last.text), format, args);
	va_end(args);
	last.kind = kind;
	return -1;
}

int
failure_of_command(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pmci_error_format(last.text, sizeof(last.text), format, args);
	va_end(args);
	last.kind = FAILURE_COMMAND;
	last.command_status = status;
	return -1;
}

int
failure_restore(const struct failure *copy)
{
	last = *copy;
	return -1;
}

const struct failure *
failure_last(void)
{
	return &last;
}

int
failure_no_memory(void)
{
	return failure_set(FAILURE_INTERNAL, "out of memory");
}

int
failure_from_pmc(enum failure_kind kind)
{
	const struct pmc_error *error = pmc_last_error();

	if (error->cause == PMC_CAUSE_MEMORY)
		kind = FAILURE_INTERNAL;
	return failure_set(kind, "%s%s%s", error->message,
	    error->remedy[0] != '\0' ? "; " : "", error->remedy);
}

const char *
failure_text(void)
{
	return last.text;
}

enum failure_kind
failure_kind(void)
{
	return last.kind;
}

void
warning(const char *format, ...)
{
	void (*const handler)(const char *) = warning_handler;
	char text[PMCI_ERROR_TEXT_MAX];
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
