#include "analysis/machine/strings.h"

#include "analysis/elf/demangle.h"
#include "base/array.h"

static struct spelling *
intern(struct spellings *s, const char *text)
{
	const size_t length = strlen(text);
	const uint64_t key = hash_bytes(text, length, 0);
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&s->index, key, &step)) != TABLE_NONE)
		if (strcmp(s->items[at].text, text) == 0)
			return &s->items[at];
	if (!ARRAY_RESERVE(s->items, s->capacity, s->count + 1) ||
	    (text = string_store_add(&s->strings, text, length)) == NULL ||
	    !table_add(&s->index, key, (uint32_t)s->count))
		return NULL;
	s->items[s->count] = (struct spelling) { text, NULL };
	return &s->items[s->count++];
}

struct spelling
spellings_add(struct spellings *s, const char *text, bool demangle)
{
	struct spelling *known = intern(s, text);
	char plain[DEMANGLED_MAX];

	if (known == NULL)
		return (struct spelling) { NULL, NULL };
	if (!demangle)
		return (struct spelling) { known->text, known->text };
	if (known->plain == NULL && demangle_name(text, plain))
		known->plain =
		    string_store_add(&s->strings, plain, strlen(plain));
	if (known->plain == NULL)
		known->plain = known->text;
	return *known;
}

void
spellings_free(struct spellings *s)
{
	free(s->items);
	table_free(&s->index);
	string_store_free(&s->strings);
}
