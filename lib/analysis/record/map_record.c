#include "analysis/record/map_record.h"

#include "analysis/record/symbol_emitter.h"
#include "base/record.h"

void
map_record_complete(struct pmc_record_map *map, const struct mapping *mapping)
{
	const struct image *image = mapping->image;

	map->build_id_size = image->from.build_id.size;
	memcpy(
	    map->build_id, image->from.build_id.bytes, sizeof(map->build_id));
	map->object = image_object_number(image);
	if (image->binary != NULL || image->kind == IMAGE_KERNEL) {
		map->flags |= PMC_MAP_BIAS;
		map->bias = mapping->bias;
	}
}

struct pmc_record
map_record_of(int32_t pid, const struct mapping *mapping, uint64_t time_ns)
{
	const struct image *image = mapping->image;
	struct pmc_record record = record_blank(PMC_RECORD_MAP, time_ns);

	record.pid = record.tid = pid;
	record.u.map = (struct pmc_record_map) { .start = mapping->start,
		.length = mapping->end - mapping->start,
		.offset = mapping->offset,
		.path = image != NULL ? image->path : "//anon" };
	if (image != NULL) {
		record.u.map.device = image->from.device;
		record.u.map.inode = image->from.inode;
		map_record_complete(&record.u.map, mapping);
	}
	return record;
}
