#include "pmc/region/histogram.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/macros.h"

enum { BUCKETS = 1 << PMCI_BUCKET_BITS };

/* Octaves 0 and 1 have a bucket for each value; then the widths double. */
static unsigned
width_bits(unsigned octave)
{
	return octave > 0 ? octave - 1 : 0;
}

static uint64_t *
buckets_of(struct pmci_histogram *h, unsigned octave)
{
	if (h->octaves[octave] == NULL &&
	    (h->octaves[octave] = calloc(BUCKETS, sizeof(uint64_t))) == NULL)
		(void)pmci_no_memory();
	return h->octaves[octave];
}

static void
extend(struct pmci_histogram *h, uint64_t count, uint64_t least, uint64_t most)
{
	h->least = h->count > 0 ? min_u64(h->least, least) : least;
	h->most = max_u64(h->most, most);
	h->count += count;
}

int
pmci_histogram_add(struct pmci_histogram *h, uint64_t value)
{
	const unsigned octave = value < BUCKETS ?
	    0 :
	    64 - PMCI_BUCKET_BITS - (unsigned)__builtin_clzll(value);
	uint64_t *const buckets = buckets_of(h, octave);

	if (buckets == NULL)
		return -1;
	buckets[(value >> width_bits(octave)) % BUCKETS]++;
	extend(h, 1, value, value);
	return 0;
}

int
pmci_histogram_merge(
    struct pmci_histogram *into, const struct pmci_histogram *from)
{
	for (unsigned octave = 0; octave < PMCI_OCTAVES; octave++) {
		uint64_t *buckets;

		if (from->octaves[octave] == NULL)
			continue;
		if ((buckets = buckets_of(into, octave)) == NULL)
			return -1;
		for (unsigned i = 0; i < BUCKETS; i++)
			buckets[i] += from->octaves[octave][i];
	}
	if (from->count > 0)
		extend(into, from->count, from->least, from->most);
	return 0;
}

static uint64_t
middle_of(unsigned octave, uint64_t bucket)
{
	const uint64_t width = UINT64_C(1) << width_bits(octave);

	return (octave > 0 ? BUCKETS + bucket : bucket) * width + width / 2;
}

uint64_t
pmci_histogram_percentile(const struct pmci_histogram *h, unsigned percent)
{
	const uint64_t rank =
	    h->count - mul_div_u64(h->count, 100 - percent, 100);
	uint64_t seen = 0;

	if (rank <= 1)
		return h->least;
	for (unsigned octave = 0; rank < h->count && octave < PMCI_OCTAVES;
	     octave++)
		for (unsigned i = 0; h->octaves[octave] != NULL && i < BUCKETS;
		     i++)
			if ((seen += h->octaves[octave][i]) >= rank)
				return min_u64(
				    max_u64(middle_of(octave, i), h->least),
				    h->most);
	return h->most;
}

void
pmci_histogram_free(struct pmci_histogram *h)
{
	for (unsigned octave = 0; octave < PMCI_OCTAVES; octave++)
		free(h->octaves[octave]);
	*h = (struct pmci_histogram) { 0 };
}
