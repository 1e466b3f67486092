/*
 * Counts the distinct ids among many. It is slow on purpose: docs/annotation.md
 * finds out why, and changes one line.
 */
#include <stdint.h>
#include <stdio.h>

enum { IDS = 50000, SLOTS = 1 << 25 };

static uint32_t ids[IDS], table[SLOTS + IDS];

static inline uint32_t
hash(uint32_t id)
{
	id = (id ^ id >> 16) * 0x9e3779b1u;
	return id ^ id >> 15;
}

__attribute__((noinline)) static size_t
count_distinct(size_t count)
{
	size_t distinct = 0;

	for (size_t i = 0; i < count; i++) {
		size_t slot = hash(ids[i]) % SLOTS;

		while (table[slot] != 0 && table[slot] != ids[i])
			slot++;
		distinct += table[slot] == 0;
		table[slot] = ids[i];
	}
	return distinct;
}

int
main(void)
{
	for (uint32_t i = 0; i < IDS; i++)
		ids[i] = 1 + i * 7919 % 40000;
	printf("%zu distinct ids\n", count_distinct(IDS));
	return 0;
}
