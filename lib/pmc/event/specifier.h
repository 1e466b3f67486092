/* A specifier, split into the event's name and its qualifiers. */
#ifndef PMCI_EVENT_SPECIFIER_H
#define PMCI_EVENT_SPECIFIER_H

#include <stdbool.h>

enum { PMCI_SPEC_MAX = 16384, PMCI_PRECISE_DEFAULT = -1, PMCI_PRECISE_MAX = 3 };

struct pmci_spec {
	char *name; /* within `text' */
	char *text;
	bool user, kernel; /* as asked for; neither means whatever is allowed */
	bool guest, host, no_idle;
	bool branches; /* lbr */
	int precise;
	char terms[192]; /* ",cmask=0x2,inv=0x1", for the PMU's format */
};

/* On success, the caller frees spec->text. */
int pmci_spec_parse(struct pmci_spec *spec, const char *text);

#endif
