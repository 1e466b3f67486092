/* Recording a failure for pmc_last_error(). */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <libpmc/error.h>
#include <stdarg.h>
#include <stddef.h>

enum { PMCI_ERROR_TEXT_MAX = 2048 };

/* Replaces `text', which the arguments may quote. `size' is within the limit.
 */
void pmci_error_format(char *text, size_t size, const char *format,
    va_list args) __attribute__((format(printf, 3, 0)));

/* Stores the cause, with no remedy yet. Sets errno and returns -1. */
int pmci_fail(int code, enum pmc_cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Adds a remedy to the last failure. Keeps errno and returns -1. */
int pmci_remedy(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Gives the last failure another errno, and keeps its texts. Returns -1. */
int pmci_recode(int code);
int pmci_no_memory(void);

#endif
