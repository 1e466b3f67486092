/*
 * Decodes the kernel's records, from a ring or a perf.data, into plain structs.
 * Fields are named as in perf_event_open(2). Pointers lead into the record.
 */
#ifndef BASE_PERF_DECODE_H
#define BASE_PERF_DECODE_H

#include <libpmc/record.h>
#include <linux/perf_event.h>

#include "base/cursor.h"

/* Newer than the kernel headers that we may be built with. */
#define PMCI_FORMAT_LOST (UINT64_C(1) << 4)
#define PMCI_SAMPLE_WEIGHT_STRUCT (UINT64_C(1) << 24)
#define PMCI_BRANCH_HW_INDEX (UINT64_C(1) << 17)
#define PMCI_BRANCH_COUNTERS (UINT64_C(1) << 19)
#define PMCI_MISC_MMAP_BUILD_ID (1u << 14)

enum {
	PERF_HEADER_SIZE = 8,
	PERF_RECORD_SIZE_MAX = UINT16_MAX,
	PERF_BRANCH_ENTRY_WORDS = 3, /* from, to and flags */
	PERF_BRANCHES_MAX =
	    PERF_RECORD_SIZE_MAX / (PERF_BRANCH_ENTRY_WORDS * sizeof(uint64_t))
};

/* The fields of perf_event_attr that decide where a record's fields lie. */
struct perf_layout {
	uint64_t sample_type, read_format, branch_sample_type;
	uint64_t sample_regs_user, sample_regs_intr;
	bool sample_id_all;
};

/* A record's header, and a cursor over the whole record, set just past it. */
struct perf_record {
	uint32_t type;
	uint16_t misc, size;
	struct cursor body;
};

/* 64-bit words, in the record's byte order and at any alignment. */
struct perf_words {
	const uint8_t *bytes;
	uint32_t count;
	bool swap;
};

struct perf_bytes {
	const uint8_t *data;
	uint32_t size;
};

/* A record without them has -1 for pid, tid and cpu, and 0 for the rest. */
struct perf_sample_id {
	int32_t pid, tid, cpu;
	uint64_t time, id, stream_id;
};

/* A struct read_format. Get each counter with perf_read_value(). */
struct perf_read {
	uint64_t time_enabled, time_running;
	struct perf_words words;
	uint32_t nr;
	uint8_t stride, id_at, lost_at; /* in words; the last two 0 if absent */
};

struct perf_value {
	uint64_t value, id, lost;
};

struct perf_regs {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE comes with no words */
	struct perf_words words;
};

/* Fields that follow the user stack. Set only if the layout has one of them. */
struct perf_sample_tail {
	uint64_t weight; /* a union perf_sample_weight */
	uint64_t data_src, transaction, phys_addr, cgroup;
	uint64_t data_page_size, code_page_size;
	struct perf_regs regs_intr;
	struct perf_bytes aux;
};

/*
 * ip, addr and period are 0 if absent. So that a small sample is cheap, each
 * other member is set only if the layout's sample_type has its bit.
 */
struct perf_sample {
	uint64_t ip, addr, period;
	struct perf_read read;
	struct perf_words callchain;
	struct perf_bytes raw;
	struct {
		uint64_t hw_idx;
		struct perf_words entries, counters;
	} branch_stack;
	struct perf_regs regs_user;
	struct {
		const uint8_t *data;
		uint32_t size, dyn_size;
	} stack_user;
	struct perf_sample_tail tail;
};

struct perf_decoded {
	struct perf_sample_id sample_id;
	/*
	 * The task that the record is about. MMAP, MMAP2, COMM, FORK, EXIT,
	 * READ and ITRACE_START name one; otherwise it is sample_id's.
	 */
	int32_t pid, tid;
	union {
		struct perf_sample sample;
		struct pmc_record_map map; /* MMAP and MMAP2 */
		const char *comm;
		struct {
			int32_t ppid, ptid;
		} task;        /* FORK and EXIT */
		uint64_t lost; /* LOST and LOST_SAMPLES */
		struct perf_read read;
		struct {
			uint64_t offset, size, flags;
		} aux;
		uint32_t switch_flags; /* PMC_SWITCH_*; 0 for ITRACE_START */
	} u;
};

/*
 * Reads a header. Use the body only once all `size' bytes are known to be
 * there. It has failed already if the size is impossible.
 */
static inline struct perf_record
perf_record_at(const uint8_t *data, bool swap)
{
	struct cursor c = cursor_over(data, PERF_HEADER_SIZE);
	struct perf_record record;

	c.swap = swap;
	record.type = cursor_u32(&c);
	record.misc = cursor_u16(&c);
	record.size = cursor_u16(&c);
	c.failed = record.size < c.size;
	c.size = record.size;
	record.body = c;
	return record;
}

static inline uint64_t
perf_word(struct perf_words words, size_t i)
{
	uint64_t word;

	memcpy(&word, words.bytes + i * sizeof(word), sizeof(word));
	return words.swap ? __builtin_bswap64(word) : word;
}

/* i is below read->nr. */
static inline struct perf_value
perf_read_value(const struct perf_read *read, size_t i)
{
	const size_t at = i * read->stride;

	return (struct perf_value) { perf_word(read->words, at),
		read->id_at ? perf_word(read->words, at + read->id_at) : 0,
		read->lost_at ? perf_word(read->words, at + read->lost_at) :
				0 };
}

/*
 * Where a record's event id and time lie, in bytes from its start; or 0 if it
 * has none, or is too short. Only `type' and `size' of the header are needed.
 * Events that share a ring or a file must agree on where the id is.
 */
size_t pmci_perf_id_offset(
    const struct perf_layout *layout, uint32_t type, size_t size);
size_t pmci_perf_time_offset(
    const struct perf_layout *layout, uint32_t type, size_t size);

/* The word at one of those offsets; 0 for offset 0. */
static inline uint64_t
perf_record_word(const struct perf_record *record, size_t offset)
{
	const struct perf_words word = { record->body.base + offset, 1,
		record->body.swap };

	return offset != 0 ? perf_word(word, 0) : 0;
}

/*
 * False if the record is too short for its fields. Of a type that is not in the
 * union, only the sample_id is decoded.
 */
bool pmci_perf_decode(const struct perf_layout *layout,
    const struct perf_record *record, struct perf_decoded *decoded);

/*
 * Writes a sample's frames to `chain', which has room for the callchain's words
 * and one more, and sets out->chain, depth and kernel_depth. The leaf is the
 * sample's ip. out->flags must say whether it is PMC_SAMPLE_USER, and gains
 * PMC_SAMPLE_TRUNCATED if the kernel stopped early. A sample in the kernel gets
 * its user frames only with `user_frames'.
 */
void pmci_perf_callchain(const struct perf_layout *layout,
    const struct perf_sample *sample, uint32_t max_stack, bool user_frames,
    uint64_t *chain, struct pmc_record_sample *out);

/* The fields of a sample_type that pmci_perf_details() reads. */
#define PERF_DETAIL_FIELDS                                                   \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PMCI_SAMPLE_WEIGHT_STRUCT | \
	    PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_BRANCH_STACK)

/*
 * Sets out->address, latency, data_source and branches. The last are written to
 * `branches', without the entries that are empty.
 */
void pmci_perf_details(const struct perf_layout *layout,
    const struct perf_sample *sample,
    struct pmc_branch branches[PERF_BRANCHES_MAX],
    struct pmc_record_sample *out);

#endif
