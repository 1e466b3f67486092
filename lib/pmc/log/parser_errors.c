/* Failures that end the parsing of a log. */
#include "pmc/log/parser.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

int
pmci_parser_repeat_error(const struct pmci_parser *p)
{
	(void)pmci_fail(EBADMSG, PMC_CAUSE_FORMAT, "%s", p->damage);
	return pmci_remedy("%s", p->remedy);
}

int
pmci_parser_damaged(struct pmci_parser *p, const char *format, ...)
{
	char what[120] = "";
	va_list args;

	va_start(args, format);
	(void)vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	(void)snprintf(p->damage, sizeof(p->damage),
	    "the log is damaged at offset %ju: %s", (uintmax_t)p->framer.offset,
	    what);
	p->recoverable = true;
	return pmci_parser_repeat_error(p);
}

int
pmci_parser_too_new(struct pmci_parser *p, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)vsnprintf(p->damage, sizeof(p->damage), format, args);
	va_end(args);
	(void)snprintf(
	    p->remedy, sizeof(p->remedy), "read it with a newer release");
	return pmci_parser_repeat_error(p);
}

int
pmci_parser_no_memory(struct pmci_parser *p)
{
	(void)snprintf(p->damage, sizeof(p->damage),
	    "memory ran out at offset %ju of the log",
	    (uintmax_t)p->framer.offset);
	return pmci_no_memory();
}
