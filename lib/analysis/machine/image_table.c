#include <stdio.h>

#include "analysis/machine/image_file.h"
#include "analysis/machine/image_table.h"
#include "analysis/symbols/kallsyms.h"
#include "analysis/util/failure.h"
#include "base/array.h"

/* File times come from a coarser clock, which lags; this covers the rest. */
#define CLOCK_SLACK_NS (2 * NS_PER_MS)

bool
map_is_anonymous(const struct pmc_record_map *map)
{
	static const char *const prefixes[] = { "//anon", "[anon", "[heap]",
		"[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:" };

	if (map->path == NULL || map->path[0] == '\0')
		return true;
	for (size_t i = 0; i < nitems(prefixes); i++)
		if (strncmp(map->path, prefixes[i], strlen(prefixes[i])) == 0)
			return map->build_id_size == 0 && map->object == 0;
	/* Its copy of a program's code, which is no ELF file. */
	return strstr(map->path, "/libhugetlbfs.tmp.") != NULL;
}

static struct image *
image_new(struct machine *m, const struct process *p, enum image_kind kind,
    const char *path)
{
	struct image *image = calloc(1, sizeof(*image));

	if (image == NULL || (image->path = strdup(path)) == NULL ||
	    !ARRAY_RESERVE(m->images, m->image_capacity, m->nimages + 1)) {
		image_free(image);
		return NULL;
	}
	image->context = &m->context;
	image->id = m->next_image_id++;
	image->kind = kind;
	image->runtime =
	    kind == IMAGE_FILE ? runtime_of_file(path) : RUNTIME_NONE;
	image->from = (struct provenance) { .origin = m->origin,
		.host = m->host,
		.pid = p->task.id,
		.parent_pid = p->parent_pid };
	image->mapped_at = image->used_at = m->now;
	return image;
}

static void
append_image(struct machine *m, struct image *image)
{
	m->images[m->nimages++] = image;
	m->path_bytes += strlen(image->path);
}

struct image *
image_table_add_jit(struct machine *m, const struct process *p)
{
	struct image *image;
	char path[32];

	if (m->nimages >= IMAGES_MAX) {
		m->excess.images++;
		return NULL;
	}
	(void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", p->task.id);
	if ((image = image_new(m, p, IMAGE_JIT, path)) == NULL)
		return NULL;
	image->from.wall_ns =
	    max_u64(p->born_wall_ns, m->logged ? m->start_wall_ns : 0);
	image->ended = p->ended != 0;
	image->logged = m->logged;
	image->first = p->jit_image != NULL ? p->jit_image : image;
	append_image(m, image);
	return image;
}

struct image *
process_jit_image(struct machine *m, struct process *p)
{
	if (p->jit_image == NULL)
		p->jit_image = image_table_add_jit(m, p);
	return p->jit_image;
}

static uint64_t
identity_of(const struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;
	const bool built = map->build_id_size != 0;
	const bool kernel = record->pid == -1;
	const uint64_t facts[] = { kernel, kernel ? map->start : 0,
		map->object != 0, built ? 0 : map->object,
		built ? 0 : m->recording, built ? 0 : map->device,
		built ? 0 : map->inode,
		/* A 32-bit process has a vDSO of its own. */
		map->path[0] == '[' && map->start <= UINT32_MAX,
		hash_bytes(map->build_id,
		    min_u64(map->build_id_size, PMC_BUILD_ID_MAX), 0) };

	return hash_bytes(
	    map->path, strlen(map->path), hash_bytes(facts, sizeof(facts), 0));
}

static void
note_mapping(const struct machine *m, struct image *image,
    const struct process *p, const struct pmc_record *record)
{
	image->from.pid = p->task.id;
	image->from.parent_pid = p->parent_pid;
	image->from.start = record->u.map.start;
	image->from.end = record->u.map.start + record->u.map.length;
	image->mapped_at = m->now;
}

static struct image *
image_of_map(
    struct machine *m, const struct process *p, const struct pmc_record *record)
{
	const struct pmc_record_map *map = &record->u.map;
	struct image *image = image_new(m, p,
	    record->pid == -1                    ? IMAGE_KERNEL :
		strcmp(map->path, "[vdso]") == 0 ? IMAGE_VDSO :
						   IMAGE_FILE,
	    map->path);
	struct provenance *from;

	if (image == NULL)
		return NULL;
	note_mapping(m, image, p, record);
	from = &image->from;
	from->build_id.size =
	    (uint32_t)min_u64(map->build_id_size, PMC_BUILD_ID_MAX);
	memcpy(from->build_id.bytes, map->build_id, from->build_id.size);
	from->device = map->device;
	from->inode = map->inode;
	if (m->file_date_ns != 0)
		from->wall_ns = m->file_date_ns;
	else if (m->wall_offset_ns != 0)
		from->wall_ns =
		    record->time_ns + m->wall_offset_ns + CLOCK_SLACK_NS;
	image->logged = map->object != 0;
	if (image_is_linux_kernel(image)) {
		image->text_start = from->start;
		image->text_end = from->end;
		if (m->context.options.live && from->build_id.size == 0)
			(void)kernel_build_id(image->path, &from->build_id);
	} else if (image->logged && (map->flags & PMC_MAP_BIAS)) {
		image->text_start = from->start - map->bias;
		image->text_end = from->end - map->bias;
	}
	return image;
}

/* While recording, a file may be written over, or become readable. */
static bool
is_outdated(const struct machine *m, const struct image *image)
{
	return m->context.options.live && image->kind == IMAGE_FILE &&
	    image->opened &&
	    (image->binary == NULL || !binary_is_current(image->binary));
}

int
image_table_get(struct machine *m, const struct process *p,
    const struct pmc_record *record, struct image **image)
{
	const uint64_t identity = identity_of(m, record);
	const uint32_t at = table_get(&m->image_by_identity, identity);
	struct image *const known = at != TABLE_NONE &&
		strcmp(m->images[at]->path, record->u.map.path) == 0 ?
	    m->images[at] :
	    NULL;
	struct image *fresh;

	*image = known;
	if (known != NULL)
		note_mapping(m, known, p, record);
	if (known != NULL && (known->logged || !is_outdated(m, known)))
		return 0;
	*image = NULL;
	if (m->nimages >= IMAGES_MAX) {
		m->excess.images++;
		return 0;
	}
	if (m->path_bytes > PATH_BYTES_MAX) {
		m->excess.path_bytes++;
		return 0;
	}
	if ((fresh = image_of_map(m, p, record)) == NULL)
		return failure_no_memory();
	if (known != NULL && known->binary == NULL &&
	    image_binary(fresh) == NULL) {
		image_free(fresh);
		*image = known;
		return 0;
	}
	if (!table_set(&m->image_by_identity, identity, (uint32_t)m->nimages)) {
		image_free(fresh);
		return failure_no_memory();
	}
	if (known != NULL)
		known->identity = 0;
	fresh->identity = identity;
	append_image(m, fresh);
	*image = fresh;
	return 0;
}

const char *
machine_next_unchecked(const struct machine *m, size_t *at)
{
	while (*at < m->nimages) {
		const struct image *image = m->images[(*at)++];

		if (image->unchecked)
			return image->path;
	}
	return NULL;
}

void
image_table_reindex(struct machine *m)
{
	const size_t count = m->nimages;

	table_free(&m->image_by_identity);
	table_free(&m->image_by_object);
	m->nimages = m->path_bytes = 0;
	for (size_t i = 0; i < count; i++) {
		struct image *image = m->images[i];

		if (image == NULL)
			continue;
		/* One that is left out is merely opened a second time. */
		if (image->identity != 0)
			(void)table_add(&m->image_by_identity, image->identity,
			    (uint32_t)m->nimages);
		append_image(m, image);
	}
}
