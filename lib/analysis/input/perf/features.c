#include "analysis/input/perf/features.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "base/record.h"

enum {
	BUILD_ID_SIZE = 20,
	MISC_BUILD_ID_SIZE = 1 << 15, /* the size follows the id */
	UPDATE_NAME = 2
};

struct listed_build_id {
	char *path;
	uint8_t size, id[BUILD_ID_SIZE];
};

static uint32_t
find_file(const struct features *a, const char *path, uint64_t *key)
{
	size_t step = 0;
	uint32_t at;

	*key = hash_bytes(path, strlen(path), 0);
	do
		at = table_next(&a->file_index, *key, &step);
	while (at != TABLE_NONE && strcmp(a->files[at].path, path) != 0);
	return at;
}

void
features_find_build_id(
    const struct features *a, const char *path, struct pmc_record_map *map)
{
	uint64_t key;
	const uint32_t at = find_file(a, path, &key);

	if (at == TABLE_NONE)
		return;
	map->build_id_size = a->files[at].size;
	memcpy(map->build_id, a->files[at].id, a->files[at].size);
}

/* Before Linux 5.11 a shorter id was padded with zeros. */
static uint8_t
unpadded_size(const uint8_t *id)
{
	static const uint8_t zeros[BUILD_ID_SIZE], sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < nitems(sizes); i++)
		if (memcmp(id + sizes[i], zeros, BUILD_ID_SIZE - sizes[i]) == 0)
			return sizes[i];
	return BUILD_ID_SIZE;
}

static int
add_build_id(struct features *a, uint16_t misc, struct cursor *c)
{
	const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct listed_build_id file;
	const char *path;
	uint64_t key;

	cursor_skip(c, sizeof(uint32_t)); /* pid */
	cursor_copy(c, file.id, sizeof(file.id));
	file.size = cursor_u8(c);
	cursor_skip(c, 3);
	path = cursor_name(c);
	if ((misc & MISC_BUILD_ID_SIZE) == 0 || file.size > BUILD_ID_SIZE)
		file.size = unpadded_size(file.id);
	if (c->failed || mode >= PERF_RECORD_MISC_GUEST_KERNEL ||
	    find_file(a, path, &key) != TABLE_NONE)
		return 0;
	a->path_bytes += strlen(path);
	if (a->nfiles == PERFDATA_BUILD_IDS_MAX ||
	    a->path_bytes > PERFDATA_SECTION_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s lists more build ids than the limit of %d, or %d MiB",
		    a->name, PERFDATA_BUILD_IDS_MAX,
		    PERFDATA_SECTION_MAX >> 20);
	if (!ARRAY_RESERVE(a->files, a->file_capacity, a->nfiles + 1) ||
	    (file.path = strdup(path)) == NULL)
		return failure_no_memory();
	a->files[a->nfiles++] = file;
	return table_add(&a->file_index, key, (uint32_t)a->nfiles - 1) ?
	    0 :
	    failure_no_memory();
}

static int
read_build_ids(struct features *a, struct cursor *c)
{
	while (cursor_left(c) > 0) {
		struct cursor body;
		uint16_t misc;

		cursor_skip(c, sizeof(uint32_t)); /* type */
		misc = cursor_u16(c);
		body =
		    cursor_part(c, (uint64_t)cursor_u16(c) - PERF_HEADER_SIZE);
		if (add_build_id(a, misc, &body) < 0)
			return -1;
	}
	return 0;
}

static const char *
counted_name(struct cursor *c)
{
	struct cursor text = cursor_part(c, cursor_u32(c));
	const char *name = cursor_name(&text);

	c->failed |= text.failed;
	return name;
}

static int
keep_text(char **kept, const char *text)
{
	free(*kept);
	*kept = NULL;
	return text[0] == '\0' || (*kept = strdup(text)) != NULL ?
	    0 :
	    failure_no_memory();
}

static int
read_host(struct features *a, struct cursor *c)
{
	return keep_text(&a->host, counted_name(c));
}

static int
read_cpuid(struct features *a, struct cursor *c)
{
	return keep_text(&a->cpuid, counted_name(c));
}

static int
read_arch(struct features *a, struct cursor *c)
{
	static const struct {
		const char *prefix;
		uint32_t machine;
	} machines[] = { { "x86_64", EM_X86_64 }, { "i386", EM_386 },
		{ "i486", EM_386 }, { "i586", EM_386 }, { "i686", EM_386 },
		{ "aarch64", EM_AARCH64 }, { "arm64", EM_AARCH64 },
		{ "arm", EM_ARM }, { "ppc64", EM_PPC64 }, { "ppc", EM_PPC },
		{ "s390", EM_S390 }, { "riscv", EM_RISCV },
		{ "mips", EM_MIPS } };
	const char *arch = counted_name(c);

	for (size_t i = 0; i < nitems(machines) && a->machine == 0; i++)
		if (strncmp(arch, machines[i].prefix,
			strlen(machines[i].prefix)) == 0)
			a->machine = machines[i].machine;
	return 0;
}

static int
read_cpu_count(struct features *a, struct cursor *c)
{
	a->ncpu = cursor_u32(c);
	return 0;
}

/* The command is only shown, so a long one is cut short. */
static int
read_command(struct features *a, struct cursor *c)
{
	char line[PERFDATA_NAME_MAX] = "";
	size_t used = 0;

	for (uint32_t n = cursor_u32(c);
	     n > 0 && !c->failed && used < sizeof(line); n--) {
		struct cursor word = cursor_part(c, cursor_u32(c));

		used += (size_t)snprintf(line + used, sizeof(line) - used,
		    "%s%s", used > 0 ? " " : "", cursor_string(&word));
	}
	return keep_text(&a->command, line);
}

static int
read_event_names(struct features *a, struct cursor *c)
{
	const uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);

	for (uint32_t i = 0; i < count && !c->failed; i++) {
		uint32_t nids, event = i;
		struct cursor ids;
		const char *name;

		cursor_skip(c, attr_size);
		nids = cursor_u32(c);
		name = counted_name(c);
		ids = cursor_part(c, nids * (uint64_t)sizeof(uint64_t));
		if (nids > 0 && a->attrs.nids > 0)
			event = table_get(&a->attrs.by_id, cursor_u64(&ids));
		if (!c->failed && attrs_name(&a->attrs, event, name) < 0)
			return -1;
	}
	return 0;
}

static int
read_clocks(struct features *a, struct cursor *c)
{
	const uint32_t version = cursor_u32(c);

	cursor_skip(c, sizeof(uint32_t)); /* which clock */
	if (version == 1 && cursor_left(c) >= 2 * sizeof(uint64_t)) {
		a->wall_ns = cursor_u64(c);
		a->clock_ns = cursor_u64(c);
	}
	return 0;
}

static int
refuse_counts(struct features *a, struct cursor *c)
{
	(void)c;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s holds counts from `perf stat record', not samples; read it with `perf stat report'",
	    a->name);
}

static int
refuse_part(struct features *a, struct cursor *c)
{
	(void)c;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is one part of what `perf record --threads' writes; record without that option",
	    a->name);
}

static int (*const feature_readers[])(struct features *, struct cursor *) = {
	[FEATURE_BUILD_ID] = read_build_ids,
	[FEATURE_HOSTNAME] = read_host,
	[FEATURE_ARCH] = read_arch,
	[FEATURE_NRCPUS] = read_cpu_count,
	[FEATURE_CPUID] = read_cpuid,
	[FEATURE_CMDLINE] = read_command,
	[FEATURE_EVENT_DESC] = read_event_names,
	[FEATURE_STAT] = refuse_counts,
	[FEATURE_DIR_FORMAT] = refuse_part,
	[FEATURE_CLOCK_DATA] = read_clocks,
};

bool
features_wants_section(uint64_t feature)
{
	return feature < nitems(feature_readers) &&
	    feature_readers[feature] != NULL;
}

int
features_add_section(struct features *a, uint64_t feature, struct cursor c)
{
	if (!features_wants_section(feature))
		return 0;
	if (feature_readers[feature](a, &c) < 0)
		return -1;
	/* perf leaves a section empty when it has nothing to say. */
	if (c.failed && c.off > 0 && !a->warned) {
		warning("%s: header section %" PRIu64
			" is damaged; event names or build ids may be missing",
		    a->name, feature);
		a->warned = true;
	}
	return 0;
}

static int
add_attr(struct features *a, struct cursor *c)
{
	struct cursor peek = *c, attr;
	uint32_t size;

	cursor_skip(&peek, sizeof(uint32_t));
	size = cursor_u32(&peek);
	attr = cursor_part(c, max_u64(size, PERF_ATTR_SIZE_VER0));
	return c->failed ? 0 : attrs_add(&a->attrs, attr, *c, a->name);
}

int
features_add_record(struct features *a, struct perf_record *raw)
{
	struct cursor *c = &raw->body;
	uint64_t kind, id;

	if (raw->type == PERFDATA_ATTR)
		return add_attr(a, c);
	if (raw->type == PERFDATA_BUILD_ID)
		return add_build_id(a, raw->misc, c);
	kind = cursor_u64(c);
	if (raw->type == PERFDATA_FEATURE)
		return features_add_section(
		    a, kind, cursor_part(c, cursor_left(c)));
	if (kind != UPDATE_NAME)
		return 0;
	id = cursor_u64(c);
	return attrs_name(
	    &a->attrs, table_get(&a->attrs.by_id, id), cursor_name(c));
}

/*
 * A recorder that was killed has not named its architecture, but the registers
 * that it copied for unwinding tell.
 */
static uint32_t
machine_by_registers(const struct attrs *attrs)
{
	const uint64_t x86_64 = 0xff0fff, arm64 = (UINT64_C(1) << 33) - 1;
	const uint64_t arm64_vg = UINT64_C(1) << 46;

	for (size_t i = 0; i < attrs->count; i++) {
		if (attrs->items[i].layout.sample_regs_user == x86_64)
			return EM_X86_64;
		if ((attrs->items[i].layout.sample_regs_user & ~arm64_vg) ==
		    arm64)
			return EM_AARCH64;
	}
	return 0;
}

struct pmc_record
features_start_record(const struct features *a)
{
	struct pmc_record record = record_blank(PMC_RECORD_START, a->clock_ns);

	record.u.start = (struct pmc_record_start) { .origin = PMC_ORIGIN_PERF,
		.machine = a->machine != 0 ? a->machine :
					     machine_by_registers(&a->attrs),
		.ncpu = a->ncpu,
		.wall_ns = a->wall_ns,
		.cpuid = a->cpuid,
		.host = a->host,
		.command = a->command };
	return record;
}

void
features_free(struct features *a)
{
	attrs_free(&a->attrs);
	for (size_t i = 0; i < a->nfiles; i++)
		free(a->files[i].path);
	free(a->files);
	table_free(&a->file_index);
	free(a->host);
	free(a->cpuid);
	free(a->command);
}
