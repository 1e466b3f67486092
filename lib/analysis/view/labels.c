#include "analysis/view/labels.h"

#include "analysis/util/text.h"
#include "base/array.h"

/* Equal texts give the same pointer. */
static const char *
intern_string(struct labels *labels, const char *text)
{
	const char *interned;
	char *clean;

	if (text_is_plain(text, labels->also))
		return pmci_strings_intern(&labels->strings, text);
	if ((clean = text_clean(text, labels->also)) == NULL)
		return NULL;
	interned = pmci_strings_intern(&labels->strings, clean);
	free(clean);
	return interned;
}

uint32_t
labels_intern(struct labels *labels, const char *text, const char *object,
    enum label_kind kind)
{
	struct label label = { .kind = kind };
	size_t step = 0;
	uint64_t key;
	uint32_t index;

	label.text =
	    intern_string(labels, text[0] != '\0' ? text : "[unknown]");
	if (object != NULL)
		label.object = intern_string(labels, object);
	if (label.text == NULL || (object != NULL && label.object == NULL))
		return TABLE_NONE;
	key = hash_mix((uintptr_t)label.text,
	    labels->by_name ? 0 : (uintptr_t)label.object);
	while ((index = table_next(&labels->index, key, &step)) != TABLE_NONE) {
		const struct label *old = &labels->items[index];

		if (old->text == label.text &&
		    (labels->by_name || old->object == label.object) &&
		    (old->kind == LABEL_PROCESS) == (kind == LABEL_PROCESS))
			return index;
	}
	index = (uint32_t)labels->count;
	if (!ARRAY_RESERVE(
		labels->items, labels->capacity, labels->count + 1) ||
	    !table_add(&labels->index, key, index))
		return TABLE_NONE;
	label.length = (uint32_t)strlen(label.text);
	labels->items[labels->count++] = label;
	return index;
}

struct indexed_label {
	struct label label;
	uint32_t index;
};

static int
compare_labels(const void *left, const void *right)
{
	const struct label *a = &((const struct indexed_label *)left)->label;
	const struct label *b = &((const struct indexed_label *)right)->label;

	if (a->text != b->text)
		return strcmp(a->text, b->text);
	return strcmp(a->object != NULL ? a->object : "",
	    b->object != NULL ? b->object : "");
}

uint32_t *
labels_sort(struct labels *labels)
{
	struct indexed_label *sorted =
	    calloc(labels->count + 1, sizeof(*sorted));
	uint32_t *moved = calloc(labels->count + 1, sizeof(*moved));

	if (sorted == NULL || moved == NULL) {
		free(sorted);
		free(moved);
		return NULL;
	}
	for (uint32_t i = 0; i < labels->count; i++)
		sorted[i] = (struct indexed_label) { labels->items[i], i };
	qsort(sorted, labels->count, sizeof(*sorted), compare_labels);
	for (uint32_t i = 0; i < labels->count; i++) {
		labels->items[i] = sorted[i].label;
		moved[sorted[i].index] = i;
	}
	free(sorted);
	table_free(&labels->index);
	return moved;
}

void
labels_free(struct labels *labels)
{
	free(labels->items);
	table_free(&labels->index);
	pmci_strings_free(&labels->strings);
	*labels = (struct labels) { 0 };
}
