#include "pmc/log/checksum.h"

#include <string.h>

static inline uint32_t
word_at(const uint8_t *data, bool swap)
{
	uint32_t word;

	memcpy(&word, data, sizeof(word));
	return swap ? __builtin_bswap32(word) : word;
}

typedef uint64_t pair __attribute__((vector_size(16)));

/*
 * Adds n words, a multiple of 4, with vector instructions: every fourth word
 * goes to the same three sums, and the twelve are combined at the end.
 */
static void
add_by_fours(struct pmci_checksum *sum, const uint8_t *data, uint64_t n)
{
	const bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	pair a[2] = { 0 }, b[2] = { 0 }, c[2] = { 0 };

#pragma GCC unroll 2
	for (uint64_t i = 0; i < n; i += 4) {
		pair words;

		memcpy(&words, data + i * sizeof(uint32_t), sizeof(words));
		a[0] += little ? words & UINT32_MAX : words >> 32;
		a[1] += little ? words >> 32 : words & UINT32_MAX;
		b[0] += a[0];
		b[1] += a[1];
		c[0] += b[0];
		c[1] += b[1];
	}
	sum->c += n * sum->b + n * (n + 1) / 2 * sum->a;
	sum->b += n * sum->a;
	for (uint64_t i = 0; i < 4; i++) {
		const uint64_t ai = a[i % 2][i / 2], bi = b[i % 2][i / 2];

		sum->a += ai;
		sum->b += 4 * bi - i * ai;
		sum->c += 16 * c[i % 2][i / 2] - (6 + 4 * i) * bi +
		    i * (i - 1) / 2 * ai;
	}
}

void
pmci_checksum_add(
    struct pmci_checksum *sum, const uint8_t *data, size_t size, bool swap)
{
	size_t at = swap ? 0 : size - size % sizeof(pair);

	add_by_fours(sum, data, at / sizeof(uint32_t));
	for (; at < size; at += sizeof(uint32_t)) {
		sum->a += word_at(data + at, swap);
		sum->b += sum->a;
		sum->c += sum->b;
	}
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
