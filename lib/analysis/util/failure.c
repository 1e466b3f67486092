#include "analysis/util/failure.h"

#include <libpmc/error.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analysis/util/front_end.h"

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

static const struct respelling *
respelling_at(const char *text)
{
	for (const struct respelling *r = front_end->respellings;
	     r != NULL && r->library != NULL; r++)
		if (strncmp(text, r->library, strlen(r->library)) == 0)
			return r;
	return NULL;
}

/* Adds a remedy of libpmc's to the last failure, in the running tool's words.
 */
static void
append_remedy(const char *remedy)
{
	size_t used = strlen(last.text);

	while (*remedy != '\0' && used + 1 < sizeof(last.text)) {
		const struct respelling *r = respelling_at(remedy);

		used +=
		    (size_t)snprintf(last.text + used, sizeof(last.text) - used,
			"%.*s", r != NULL ? (int)strlen(r->own) : 1,
			r != NULL ? r->own : remedy);
		remedy += r != NULL ? strlen(r->library) : 1;
	}
}

int
failure_from_pmc(enum failure_kind kind)
{
	const struct pmc_error *error = pmc_last_error();

	if (error->cause == PMC_CAUSE_MEMORY)
		kind = FAILURE_INTERNAL;
	(void)failure_set(
	    kind, "%s%s", error->message, error->remedy[0] != '\0' ? "; " : "");
	append_remedy(error->remedy);
	return -1;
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
