#include "analysis/format/flame_pack.h"

#include <stdlib.h>

#include "analysis/format/protobuf.h"
#include "analysis/util/gzip.h"

bool
pack_open(struct pack *pack)
{
	FILE *gzip;

	pack_free(pack);
	pack->memory = open_memstream(&pack->bytes, &pack->size);
	if (pack->memory == NULL || (gzip = gzip_open(pack->memory)) == NULL)
		return false;
	pack->writer = malloc(sizeof(*pack->writer));
	if (pack->writer == NULL) {
		(void)fclose(gzip);
		return false;
	}
	writer_start(pack->writer, gzip);
	return true;
}

void
pack_number(struct pack *pack, uint64_t number)
{
	uint8_t bytes[WRITER_SHORT] = { 0 };

	put_short(pack->writer, (const char *)bytes,
	    (size_t)(varint_store(bytes, number) - bytes));
}

bool
pack_close(struct pack *pack)
{
	bool ok = true;

	if (pack->writer != NULL)
		ok = fclose(writer_flush(pack->writer)) == 0;
	if (pack->memory != NULL) {
		ok &= ferror(pack->memory) == 0;
		ok &= fclose(pack->memory) == 0;
	}
	free(pack->writer);
	pack->writer = NULL;
	pack->memory = NULL;
	return ok;
}

void
pack_free(struct pack *pack)
{
	(void)pack_close(pack);
	free(pack->bytes);
	*pack = (struct pack) { 0 };
}

void
pack_put(const struct pack *pack, struct json *json)
{
	static const char digits[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct writer *out = json_raw(json);

	put_char(out, '"');
	for (size_t at = 0; at < pack->size; at += 3) {
		const size_t taken = min_u64(pack->size - at, 3);
		char group[4] = { '=', '=', '=', '=' };
		uint32_t bits = 0;

		for (size_t i = 0; i < taken; i++)
			bits |= (uint32_t)(uint8_t)pack->bytes[at + i]
			    << (16 - 8 * i);
		for (size_t i = 0; i <= taken; i++)
			group[i] = digits[bits >> (18 - 6 * i) & 63];
		put_bytes(out, group, sizeof(group));
	}
	put_char(out, '"');
}
