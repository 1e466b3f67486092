#include "analysis/input/perf/features.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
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
find_file(const struct features *f, const char *path, uint64_t *key)
{
	size_t step = 0;
	uint32_t at;

	*key = hash_bytes(path, strlen(path), 0);
	do
		at = table_next(&f->file_index, *key, &step);
	while (at != TABLE_NONE && strcmp(f->files[at].path, path) != 0);
	return at;
}

void
features_find_build_id(
    const struct features *f, const char *path, struct pmc_record_map *map)
{
	uint64_t key;
	const uint32_t at = find_file(f, path, &key);

	if (at == TABLE_NONE)
		return;
	map->build_id_size = f->files[at].size;
	memcpy(map->build_id, f->files[at].id, f->files[at].size);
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
add_build_id(struct features *f, uint16_t misc, struct cursor *c)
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
	    find_file(f, path, &key) != TABLE_NONE)
		return 0;
	f->path_bytes += strlen(path);
	if (f->nfiles == PERFDATA_BUILD_IDS_MAX ||
	    f->path_bytes > PERFDATA_SECTION_MAX)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s lists more build ids than the limit of %d, or %d MiB",
		    f->name, PERFDATA_BUILD_IDS_MAX,
		    PERFDATA_SECTION_MAX >> 20);
	if (!ARRAY_RESERVE(f->files, f->file_capacity, f->nfiles + 1) ||
	    (file.path = strdup(path)) == NULL)
		return failure_no_memory();
	f->files[f->nfiles++] = file;
	return table_add(&f->file_index, key, (uint32_t)f->nfiles - 1) ?
	    0 :
	    failure_no_memory();
}

static int
read_build_ids(struct features *f, struct cursor *c)
{
	while (cursor_left(c) > 0) {
		struct cursor body;
		uint16_t misc;

		cursor_skip(c, sizeof(uint32_t)); /* type */
		misc = cursor_u16(c);
		body =
		    cursor_part(c, (uint64_t)cursor_u16(c) - PERF_HEADER_SIZE);
		if (add_build_id(f, misc, &body) < 0)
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
read_host(struct features *f, struct cursor *c)
{
	return keep_text(&f->host, counted_name(c));
}

static int
read_cpuid(struct features *f, struct cursor *c)
{
	return keep_text(&f->cpuid, counted_name(c));
}

static int
read_arch(struct features *f, struct cursor *c)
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

	for (size_t i = 0; i < nitems(machines) && f->machine == 0; i++)
		if (strncmp(arch, machines[i].prefix,
			strlen(machines[i].prefix)) == 0)
			f->machine = machines[i].machine;
	return 0;
}

static int
read_cpu_count(struct features *f, struct cursor *c)
{
	f->ncpu = cursor_u32(c);
	return 0;
}

/* The command is only shown, so a long one is cut short. */
static int
read_command(struct features *f, struct cursor *c)
{
	char line[PERFDATA_NAME_MAX] = "";
	FILE *const out = fmemopen(line, sizeof(line) - 1, "w");

	if (out == NULL)
		return failure_no_memory();
	for (uint32_t i = 0, n = cursor_u32(c); i < n && !ferror(out); i++) {
		struct cursor word = cursor_part(c, cursor_u32(c));

		if (c->failed)
			break;
		if (i > 0)
			(void)fputc(' ', out);
		text_put_shell(out, cursor_string(&word));
	}
	(void)fclose(out);
	return keep_text(&f->command, line);
}

static int
read_event_names(struct features *f, struct cursor *c)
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
		if (nids > 0 && f->attrs.nids > 0)
			event = table_get(&f->attrs.by_id, cursor_u64(&ids));
		if (!c->failed && attrs_name(&f->attrs, event, name) < 0)
			return -1;
	}
	return 0;
}

static int
read_clocks(struct features *f, struct cursor *c)
{
	const uint32_t version = cursor_u32(c);

	cursor_skip(c, sizeof(uint32_t)); /* which clock */
	if (version == 1 && cursor_left(c) >= 2 * sizeof(uint64_t)) {
		f->wall_ns = cursor_u64(c);
		f->clock_ns = cursor_u64(c);
	}
	return 0;
}

static int
read_tracing_data(struct features *f, struct cursor *c)
{
	return tracing_data_read(&f->tracing, c);
}

static int
refuse_counts(struct features *f, struct cursor *c)
{
	(void)c;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s holds counts from `perf stat record', not samples; read it with `perf stat report'",
	    f->name);
}

static int
refuse_part(struct features *f, struct cursor *c)
{
	(void)c;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is one part of what `perf record --threads' writes; record without that option",
	    f->name);
}

static int (*const feature_readers[])(struct features *, struct cursor *) = {
	[FEATURE_TRACING_DATA] = read_tracing_data,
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
features_add_section(struct features *f, uint64_t feature, struct cursor c)
{
	if (!features_wants_section(feature))
		return 0;
	if (feature_readers[feature](f, &c) < 0)
		return -1;
	/* perf leaves a section empty when it has nothing to say. */
	if (c.failed && c.off > 0 && !f->warned) {
		warning("%s: header section %" PRIu64
			" is damaged; %s may be missing",
		    f->name, feature,
		    feature == FEATURE_TRACING_DATA ?
			"tracepoints' fields" :
			"event names or build ids");
		f->warned = true;
	}
	return 0;
}

static int
add_attr(struct features *f, struct cursor *c)
{
	struct cursor peek = *c, attr;
	uint32_t size;

	cursor_skip(&peek, sizeof(uint32_t));
	size = cursor_u32(&peek);
	attr = cursor_part(c, max_u64(size, PERF_ATTR_SIZE_VER0));
	return c->failed ? 0 : attrs_add(&f->attrs, attr, *c, f->name);
}

int
features_add_record(struct features *f, struct perf_record *raw)
{
	struct cursor *c = &raw->body;
	uint64_t kind, id;

	if (raw->type == PERFDATA_ATTR)
		return add_attr(f, c);
	if (raw->type == PERFDATA_BUILD_ID)
		return add_build_id(f, raw->misc, c);
	kind = cursor_u64(c);
	if (raw->type == PERFDATA_FEATURE)
		return features_add_section(
		    f, kind, cursor_part(c, cursor_left(c)));
	if (kind != UPDATE_NAME)
		return 0;
	id = cursor_u64(c);
	return attrs_name(
	    &f->attrs, table_get(&f->attrs.by_id, id), cursor_name(c));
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
features_start_record(const struct features *f)
{
	struct pmc_record record = record_blank(PMC_RECORD_START, f->clock_ns);

	record.u.start = (struct pmc_record_start) { .origin = PMC_ORIGIN_PERF,
		.machine = f->machine != 0 ? f->machine :
					     machine_by_registers(&f->attrs),
		.ncpu = f->ncpu,
		.wall_ns = f->wall_ns,
		.cpuid = f->cpuid,
		.host = f->host,
		.command = f->command };
	return record;
}

void
features_free(struct features *f)
{
	attrs_free(&f->attrs);
	tracing_data_free(&f->tracing);
	for (size_t i = 0; i < f->nfiles; i++)
		free(f->files[i].path);
	free(f->files);
	table_free(&f->file_index);
	free(f->host);
	free(f->cpuid);
	free(f->command);
}
