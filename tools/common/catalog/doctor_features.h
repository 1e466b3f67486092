/* The features that the doctor reports on. Each is tried by using it. */
#ifndef TOOLS_CATALOG_DOCTOR_FEATURES_H
#define TOOLS_CATALOG_DOCTOR_FEATURES_H

#include <libpmc/error.h>
#include <stdbool.h>

struct feature_status {
	bool works;
	enum pmc_cause cause;
	char detail[512]; /* the reason, or how well it works */
	char remedy[512];
};

struct doctor_feature {
	const char *name;
	void (*try)(struct feature_status *status);
};

/* From the least privilege needed to the most; a NULL name ends them. */
extern const struct doctor_feature doctor_features[];

#endif
