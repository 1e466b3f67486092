/* Annotations in the layout of FreeBSD's pmcannotate(8). */
#ifndef PMCANNOTATE_LISTING_H
#define PMCANNOTATE_LISTING_H

#include <sys/stat.h>

#include "common/report/report_request.h"

struct listing_request {
	const char *binary; /* only its functions are listed */
	struct stat status; /* of that */
	double least;       /* a fraction of all samples */
	bool instructions;  /* and not source */
};

/* Its argument is a struct listing_request. */
report_show_fn listing_show;

#endif
