/*
 * A sample is three LEB128 numbers: the time since the last, modulo 2^64; the
 * bits in which its weight differs from the last; and its entry.
 */
#include "analysis/profile/sample_track.h"

#include "base/array.h"
#include "base/leb128.h"
#include "base/macros.h"

bool
sample_track_add(struct sample_track *t, struct track_sample sample)
{
	uint8_t *end;

	if (!ARRAY_RESERVE(
		t->bytes, t->capacity, t->size + (size_t)3 * LEB128_MAX))
		return false;
	end = uleb128_store(t->bytes + t->size, sample.time_ns - t->last_ns);
	end = uleb128_store(end, sample.weight ^ t->last_weight);
	t->size = (size_t)(uleb128_store(end, sample.entry) - t->bytes);
	if (t->count == 0 || sample.time_ns < t->earliest_ns)
		t->earliest_ns = sample.time_ns;
	t->unsorted |= sample.time_ns < t->last_ns;
	t->last_ns = sample.time_ns;
	t->last_weight = sample.weight;
	t->count++;
	return true;
}

static int
compare_samples(const void *left, const void *right)
{
	const struct track_sample *const a = left, *const b = right;
	const int order = compare_u64(a->time_ns, b->time_ns);

	return order != 0 ? order : compare_u64(a->entry, b->entry);
}

void
sample_track_unpack(const struct sample_track *t, uint64_t zero_ns,
    struct track_sample *samples)
{
	struct cursor c = cursor_over(t->bytes, t->size);
	uint64_t time_ns = 0, weight = 0;

	for (size_t i = 0; i < t->count; i++) {
		time_ns += cursor_uleb128(&c);
		weight ^= cursor_uleb128(&c);
		samples[i] = (struct track_sample) { excess(time_ns, zero_ns),
			weight, (uint32_t)cursor_uleb128(&c) };
	}
	if (t->unsorted)
		qsort(samples, t->count, sizeof(*samples), compare_samples);
}
