/* Finding out whether a feature works, by using it. */
#ifndef TOOLS_CATALOG_DOCTOR_CHECKS_H
#define TOOLS_CATALOG_DOCTOR_CHECKS_H

#include <libpmc/error.h>
#include <stdbool.h>

struct verdict {
	bool works;
	enum pmc_cause cause;
	char detail[512]; /* the reason, or how well it works */
	char remedy[512];
};

struct trial {
	const char *feature;
	void (*run)(struct verdict *verdict);
};

/* From the least privilege needed to the most; a NULL feature ends them. */
extern const struct trial trials[];

#endif
