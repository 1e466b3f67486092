/*
 * A perf.data in its file form, in this machine's byte order. The header gives
 * the size of the data and the output may be a pipe, so the records are made
 * twice: once to be measured.
 */
#include <elf.h>
#include <libpmc/event.h>

#include "analysis/format/format.h"
#include "analysis/format/perf_records.h"
#include "analysis/input/perf/format.h"
#include "analysis/profile/timeline.h"
#include "analysis/util/front_end.h"

#define PERFILE2 UINT64_C(0x32454c4946524550)

enum { STRING_ALIGNMENT = 64 };

struct written_section {
	uint64_t offset, size;
};

struct written_header {
	uint64_t magic, size, attr_size;
	struct written_section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64];
};

/* Each perf reads the first version of the attributes, and all we set is there.
 */
enum {
	ATTR_SIZE = PERF_ATTR_SIZE_VER0,
	FILE_ATTR_SIZE = ATTR_SIZE + sizeof(struct written_section)
};

/* perf refuses a file with no event, so there is always one. */
static size_t
count_events(const struct report *report)
{
	return max_u64(report->nseries, 1);
}

static const char *
event_name(const struct report *report, size_t index)
{
	return index < report->nseries ? report->series[index].title : "none";
}

/*
 * A log names its events but does not keep their encodings. Only a clock's
 * matters to readers, which take its periods for nanoseconds.
 */
static void
put_attr(const struct report *report, size_t index, uint64_t sample_type,
    struct writer *out)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.sample_period = 1,
		.sample_type = sample_type,
		.sample_id_all = 1,
		.mmap = index == 0,
		.mmap2 = index == 0,
		.comm = index == 0,
		.task = index == 0,
		.context_switch =
		    index == 0 && report->profile->timeline->has_switches };

	if (index < report->nseries) {
		const struct profile_event *event = report->series[index].event;

		if (event_is_time(event) && !event_is_weighed(event)) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_CPU_CLOCK;
		}
		attr.freq = event->frequency != 0;
		attr.sample_period =
		    attr.freq ? event->frequency : max_u64(event->period, 1);
		attr.exclude_kernel = event->scope == PMC_SCOPE_USER;
		attr.exclude_user = event->scope == PMC_SCOPE_KERNEL;
		attr.precise_ip = event->precise & 3;
	}
	put_bytes(out, &attr, ATTR_SIZE);
}

/* With its length before it, and its padding. */
static size_t
string_size(const char *text)
{
	return sizeof(uint32_t) +
	    (strlen(text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT;
}

static void
put_padded(struct writer *out, const char *text)
{
	const size_t size = string_size(text) - sizeof(uint32_t);

	put_u32(out, size);
	put_string(out, text);
	put_repeated(out, '\0', size - strlen(text));
}

/* As uname(2) spells it; NULL if it is unknown. */
static const char *
architecture(const struct profile *profile)
{
	switch (profile->machine) {
	case EM_X86_64:
		return "x86_64";
	case EM_386:
		return "i686";
	case EM_AARCH64:
		return "aarch64";
	default:
		return NULL;
	}
}

/* The table of sections at `offset', and then the sections. */
static void
put_features(const struct report *report, uint64_t offset, uint64_t sample_type,
    struct writer *out)
{
	const char *arch = architecture(report->profile);
	const size_t count = count_events(report);
	uint64_t size = 2 * sizeof(uint32_t);

	for (size_t i = 0; i < count; i++)
		size += ATTR_SIZE + sizeof(uint32_t) +
		    string_size(event_name(report, i)) + sizeof(uint64_t);
	offset += sizeof(struct written_section);
	if (arch != NULL) {
		offset += sizeof(struct written_section);
		put_u64(out, offset);
		put_u64(out, string_size(arch));
		offset += string_size(arch);
	}
	put_u64(out, offset);
	put_u64(out, size);
	if (arch != NULL)
		put_padded(out, arch);
	put_u32(out, count);
	put_u32(out, ATTR_SIZE);
	for (size_t i = 0; i < count; i++) {
		put_attr(report, i, sample_type, out);
		put_u32(out, 1);
		put_padded(out, event_name(report, i));
		put_u64(out, i + 1);
	}
}

static int
write_perf(const struct report *report, struct writer *out)
{
	const uint64_t sample_type = perf_records_sample_type(report->profile);
	const size_t count = count_events(report);
	struct written_header header = { PERFILE2, sizeof(header),
		FILE_ATTR_SIZE,
		.attrs = { sizeof(header) + count * sizeof(uint64_t),
		    count * FILE_ATTR_SIZE },
		.features = { 1U << FEATURE_EVENT_DESC } };

	if (architecture(report->profile) != NULL)
		header.features[0] |= 1U << FEATURE_ARCH;
	header.data.offset = header.attrs.offset + header.attrs.size;
	if (perf_records_write(report, NULL, &header.data.size) < 0)
		return -1;
	put_bytes(out, &header, sizeof(header));
	for (size_t i = 0; i < count; i++)
		put_u64(out, i + 1);
	for (size_t i = 0; i < count; i++) {
		put_attr(report, i, sample_type, out);
		put_u64(out, sizeof(header) + i * sizeof(uint64_t));
		put_u64(out, sizeof(uint64_t));
	}
	if (perf_records_write(report, out, &header.data.size) < 0)
		return -1;
	put_features(
	    report, header.data.offset + header.data.size, sample_type, out);
	return 0;
}

static void
explain_perf(const struct report *report, struct writer *out)
{
	const struct profile *p = report->profile;

	put_string(out,
	    " a perf.data holds no names: perf needs the recorded binaries and kernel\n");
	for (size_t i = 0; i < p->nobjects; i++)
		if (strcmp(p->objects[i].path, PROFILE_JIT_PATH) == 0)
			put_format(out,
			    " perf names generated code only from /tmp/perf-PID.map, which %sperf-map writes\n",
			    front_end->format_prefix);
	for (size_t i = 0; i < p->nfunctions; i++)
		if (strcmp(p->functions[i].name, "[off-cpu]") == 0)
			put_string(out,
			    " perf shows waits that have no stack at address 0\n");
	if (p->quality.truncated != 0)
		put_string(out, " perf does not mark truncated stacks\n");
	put_string(out,
	    " left out: these notes, wakers, futexes, regions, pauses and throttling\n");
}

const struct report_format format_perf = {
	.name = "perf",
	.help = "a perf.data, for perf report",
	.extensions = { { "perf.data", "perf", NULL } },
	.needs_time = true,
	.binary = true,
	.write = write_perf,
	.explain = explain_perf,
};
