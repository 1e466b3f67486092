/* Numbers for the page in few bytes: LEB128, then gzip, then base64. */
#ifndef ANALYSIS_FORMAT_FLAME_PACK_H
#define ANALYSIS_FORMAT_FLAME_PACK_H

#include "analysis/util/json.h"

/* A zeroed struct is empty. */
struct pack {
	char *bytes; /* compressed; whole after pack_close() */
	size_t size;
	FILE *memory;
	struct writer *writer;
};

/* Drops what it held. False if out of memory; needs pack_free() either way. */
bool pack_open(struct pack *pack);
void pack_number(struct pack *pack, uint64_t number);
/* False if out of memory. */
bool pack_close(struct pack *pack);
void pack_free(struct pack *pack);

/* An index or PROFILE_NONE, as one more than the index or 0. */
static inline void
pack_index(struct pack *pack, uint32_t index)
{
	pack_number(pack, (uint32_t)(index + 1));
}

/* The size of the string that pack_put() writes. */
static inline size_t
pack_text_size(const struct pack *pack)
{
	return (pack->size + 2) / 3 * 4;
}

void pack_put(const struct pack *pack, struct json *json);

#endif
