#include "analysis/format/gmon_file.h"

enum {
	BSD_VERSION = 0x51879,
	BSD_TEXT_MAX = 64 << 20,
	GNU_VERSION = 1,
	GNU_HISTOGRAM = 0,
	GNU_ARC = 1,
	GNU_UNIT_BYTES = 15,
	GNU_RANGE_BYTES = 512
};

static void
put_long(const struct gmon_file *file, struct writer *out, uint64_t value)
{
	if (file->narrow_addresses)
		put_u32(out, value);
	else
		put_bytes(out, &value, sizeof(value));
}

/* All from `low' to `high', each less what earlier repeats have held of it. */
static void
put_buckets(struct writer *out, const struct gmon_count *bucket,
    const struct gmon_count *end, uint64_t low, uint64_t high, uint64_t held)
{
	for (; bucket < end; bucket++) {
		put_repeated(out, 0,
		    (bucket->to - low) / GMON_BUCKET_BYTES * sizeof(uint16_t));
		put_u16(out,
		    min_u64(bucket->count - min_u64(bucket->count, held),
			UINT16_MAX));
		low = bucket->to + GMON_BUCKET_BYTES;
	}
	put_repeated(
	    out, 0, (high - low) / GMON_BUCKET_BYTES * sizeof(uint16_t));
}

static uint64_t
greatest(const struct gmon_count *bucket, const struct gmon_count *end)
{
	uint64_t most = 0;

	for (; bucket < end; bucket++)
		most = max_u64(most, bucket->count);
	return most;
}

static void
write_bsd(const struct gmon_file *file, struct writer *out, uint64_t low,
    uint64_t high)
{
	const size_t header =
	    (file->narrow_addresses ? 2U * 4 : 2U * 8) + 6 * sizeof(uint32_t);

	put_long(file, out, low);
	put_long(file, out, high);
	put_u32(
	    out, header + (high - low) / GMON_BUCKET_BYTES * sizeof(uint16_t));
	put_u32(out, BSD_VERSION);
	/* The rate is 0, as on FreeBSD; gprof then supposes 100 Hz. */
	put_repeated(out, 0, 4 * sizeof(uint32_t));
	put_buckets(
	    out, file->buckets, file->buckets + file->nbuckets, low, high, 0);
	for (size_t i = 0; i < file->narcs; i++) {
		put_long(file, out, file->arcs[i].from);
		put_long(file, out, file->arcs[i].to);
		put_long(file, out, file->arcs[i].count);
	}
}

static void
put_gnu_range(const struct gmon_file *file, struct writer *out,
    const struct gmon_count *first, const struct gmon_count *end, uint64_t low)
{
	const uint64_t most = min_u64(greatest(first, end), GMON_COUNT_MAX);
	const size_t unit = min_u64(strlen(file->unit), GNU_UNIT_BYTES - 1);
	uint64_t held = 0;

	do {
		put_char(out, GNU_HISTOGRAM);
		put_long(file, out, low);
		put_long(file, out, low + GNU_RANGE_BYTES);
		put_u32(out, GNU_RANGE_BYTES / GMON_BUCKET_BYTES);
		put_u32(out, 1);
		put_bytes(out, file->unit, unit);
		put_repeated(out, 0, GNU_UNIT_BYTES - unit);
		put_char(out, file->unit[0]);
		put_buckets(out, first, end, low, low + GNU_RANGE_BYTES, held);
		held += UINT16_MAX;
	} while (held < most);
}

static void
write_gnu(const struct gmon_file *file, struct writer *out)
{
	const struct gmon_count *last = file->buckets + file->nbuckets, *end;

	put_string(out, "gmon");
	put_u32(out, GNU_VERSION);
	put_repeated(out, 0, 3 * sizeof(uint32_t));
	for (const struct gmon_count *first = file->buckets; first < last;
	     first = end) {
		const uint64_t low = first->to - first->to % GNU_RANGE_BYTES;

		for (end = first;
		     end < last && end->to - low < GNU_RANGE_BYTES;)
			end++;
		put_gnu_range(file, out, first, end, low);
	}
	for (size_t i = 0; i < file->narcs; i++) {
		put_char(out, GNU_ARC);
		put_long(file, out, file->arcs[i].from);
		put_long(file, out, file->arcs[i].to);
		put_u32(out, min_u64(file->arcs[i].count, UINT32_MAX));
	}
}

void
gmon_write(const struct gmon_file *file, struct writer *out)
{
	const struct gmon_count *end = file->buckets + file->nbuckets;
	uint64_t low = file->buckets[0].to, last = end[-1].to;

	if (file->text_start < file->text_end) {
		low = min_u64(low, file->text_start);
		last = max_u64(last, file->text_end - 1);
	}
	low -= low % GMON_BUCKET_BYTES;
	last -= last % GMON_BUCKET_BYTES;
	if (file->wide || last - low >= BSD_TEXT_MAX ||
	    greatest(file->buckets, end) > UINT16_MAX)
		write_gnu(file, out);
	else
		write_bsd(file, out, low, last + GMON_BUCKET_BYTES);
}
