/* The distinct names in a picture of stacks, each escaped once. */
#ifndef ANALYSIS_VIEW_LABELS_H
#define ANALYSIS_VIEW_LABELS_H

#include "base/strings.h"

enum label_kind {
	LABEL_USER,
	LABEL_KERNEL,
	LABEL_UNNAMED,
	LABEL_PROCESS,
	LABEL_MARK /* not code: "[truncated]" */
};

struct label {
	const char *text;
	const char *object; /* its path, escaped too; or NULL */
	uint32_t length;
	enum label_kind kind;
};

/* A zeroed struct is an empty set. */
struct labels {
	struct label *items;
	size_t count, capacity;
	struct table index;
	struct string_set strings;
	const char *also; /* more characters to escape, or NULL */
	bool by_name;     /* namesakes from different objects are one label */
};

/* The label's index; TABLE_NONE if out of memory. */
uint32_t labels_intern(struct labels *labels, const char *text,
    const char *object, enum label_kind kind);
/*
 * Puts them in alphabetical order, after which none may be added. Returns each
 * one's new index, for the caller to free; NULL if out of memory.
 */
uint32_t *labels_sort(struct labels *labels);
void labels_free(struct labels *labels);

/* The last part of a path. */
static inline const char *
path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

#endif
