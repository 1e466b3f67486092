#include "pmc/log/checksum.h"

#include <string.h>

static inline uint32_t
word_at(const uint8_t *data, bool swap)
{
	uint32_t word;

	memcpy(&word, data, sizeof(word));
	return swap ? __builtin_bswap32(word) : word;
}

static inline void
add_words(
    struct pmci_checksum *sum, const uint8_t *data, size_t size, bool swap)
{
	uint64_t a = sum->a, b = sum->b, c = sum->c;

#pragma GCC unroll 4
	for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
		a += word_at(data + at, swap);
		b += a;
		c += b;
	}
	*sum = (struct pmci_checksum) { a, b, c };
}

void
pmci_checksum_add(
    struct pmci_checksum *sum, const uint8_t *data, size_t size, bool swap)
{
	/* Two loops, so that neither tests the byte order. */
	if (swap)
		add_words(sum, data, size, true);
	else
		add_words(sum, data, size, false);
}

int
pmci_checksum_compare(
    const struct pmci_checksum *one, const struct pmci_checksum *other)
{
	return (one->a != other->a) + (one->b != other->b) +
	    (one->c != other->c);
}

/* An error e in the k-th word from the end adds e, ke and k(k+1)e/2. */
bool
pmci_checksum_repair(
    uint8_t *data, size_t size, bool swap, const struct pmci_checksum *want)
{
	struct pmci_checksum got = { 0 };
	uint64_t error, k, right;
	uint32_t word;
	bool negative;

	pmci_checksum_add(&got, data, size, swap);
	error = got.a - want->a;
	if (error == 0)
		return false;
	negative = got.a < want->a;
	k = negative ? (want->b - got.b) / -error : (got.b - want->b) / error;
	if (k == 0 || k > size / sizeof(word) || got.b - want->b != k * error ||
	    got.c - want->c != k * (k + 1) / 2 * error)
		return false;
	data += size - k * sizeof(word);
	right = word_at(data, swap) - error;
	if (right > UINT32_MAX)
		return false;
	word = swap ? __builtin_bswap32((uint32_t)right) : (uint32_t)right;
	memcpy(data, &word, sizeof(word));
	return true;
}
