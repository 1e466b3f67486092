/*
 * FreeBSD's multipart samples, whose addresses follow four (type, length) pairs
 * and their payloads: AMD's IBS registers, or its last branch records. The bits
 * are those of AMD's Processor Programming Reference.
 */
#include <linux/perf_event.h>

#include "pmc/log/parser.h"

#define BIT(n) (UINT64_C(1) << (n))
#define LEVEL(number) ((uint64_t)(number) << PERF_MEM_LVLNUM_SHIFT)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

#define OP_TAKEN BIT(35)
#define OP_MISPREDICTED BIT(36)
#define OP_BRANCH BIT(37)
#define OP_RIP_INVALID BIT(38)
#define DATA2_REMOTE_NODE BIT(4)
#define DATA3_LOAD BIT(0)
#define DATA3_STORE BIT(1)
#define DATA3_L1_MISS BIT(7)
#define DATA3_ADDRESS_VALID BIT(17)
#define DATA3_L2_MISS BIT(20)
#define LBR_FROM_MISPREDICTED BIT(63)
#define LBR_TO_VALID BIT(63)

enum { HEADER_BYTES = 8, LBR_ADDRESS_BITS = 58 };
enum { PART_CALLCHAIN = 1, PART_IBS_OP = 3, PART_BRANCHES = 4 };
enum {
	OP_RIP = 1,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	OP_LINEAR_ADDRESS,
	OP_TARGET = 7
};

/* Where a load that missed L2 was served; 0 if unknown. */
static uint64_t
level_beyond_l2(uint64_t data2)
{
	switch ((data2 & 7) | (data2 >> 6 & 3) << 3) {
	case 1:
		return LEVEL(PERF_MEM_LVLNUM_L3);
	case 2: /* this core's L3 before Zen 4, and a neighbour's since */
		return LEVEL(PERF_MEM_LVLNUM_ANY_CACHE);
	case 3:
		return LEVEL(PERF_MEM_LVLNUM_RAM) |
		    ((data2 & DATA2_REMOTE_NODE) != 0 ? REMOTE : 0);
	case 4:
	case 5:
		return LEVEL(PERF_MEM_LVLNUM_ANY_CACHE) | REMOTE;
	default:
		return 0;
	}
}

static uint64_t
data_source(uint64_t data2, uint64_t data3)
{
	const bool load = (data3 & DATA3_LOAD) != 0;
	const uint64_t operation = load ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE;
	const uint64_t hit = operation | PERF_MEM_S(LVL, HIT);
	const uint64_t miss = operation | PERF_MEM_S(LVL, MISS);

	if ((data3 & DATA3_L1_MISS) == 0)
		return hit | LEVEL(PERF_MEM_LVLNUM_L1);
	if (load && level_beyond_l2(data2) != 0)
		return hit | level_beyond_l2(data2);
	/* A load that joins an earlier miss has neither bit, so L2 is unsure.
	 */
	return miss |
	    ((data3 & DATA3_L2_MISS) != 0 ? LEVEL(PERF_MEM_LVLNUM_L2) :
					    LEVEL(PERF_MEM_LVLNUM_L1));
}

static void
take_op(struct pmci_parser *p, const uint64_t *op, uint32_t words)
{
	struct pmc_record_sample *const s = &p->record.u.sample;
	const uint64_t taken = OP_BRANCH | OP_TAKEN;

	if (words <= OP_LINEAR_ADDRESS)
		return;
	if ((op[OP_DATA3] & (DATA3_LOAD | DATA3_STORE)) != 0)
		s->data_source = data_source(op[OP_DATA2], op[OP_DATA3]);
	if ((op[OP_DATA3] & DATA3_ADDRESS_VALID) != 0)
		s->address = op[OP_LINEAR_ADDRESS];
	if ((op[OP_DATA3] & DATA3_LOAD) != 0 &&
	    (op[OP_DATA3] & DATA3_L1_MISS) != 0)
		s->latency = (uint16_t)(op[OP_DATA3] >> 32);
	if (words <= OP_TARGET || s->nbranches != 0 ||
	    (op[OP_DATA] & (taken | OP_RIP_INVALID)) != taken)
		return;
	p->branches[s->nbranches++] =
	    (struct pmc_branch) { op[OP_RIP], op[OP_TARGET],
		    .flags = (op[OP_DATA] & OP_MISPREDICTED) != 0 ?
			PMC_BRANCH_MISPREDICTED :
			PMC_BRANCH_PREDICTED };
}

static uint64_t
lbr_address(uint64_t word)
{
	const uint64_t sign = BIT(LBR_ADDRESS_BITS - 1);

	return (word & sign) != 0 ? word | ~(sign - 1) : word & (sign - 1);
}

static void
take_branches(struct pmci_parser *p, const uint64_t *pairs, uint32_t words)
{
	struct pmc_record_sample *const s = &p->record.u.sample;

	s->nbranches = 0;
	for (uint32_t i = 0; i + 1 < words; i += 2)
		if ((pairs[i + 1] & LBR_TO_VALID) != 0)
			p->branches[s->nbranches++] =
			    (struct pmc_branch) { lbr_address(pairs[i]),
				    lbr_address(pairs[i + 1]),
				    .flags = (pairs[i] &
						 LBR_FROM_MISPREDICTED) != 0 ?
					PMC_BRANCH_MISPREDICTED :
					PMC_BRANCH_PREDICTED };
}

static void
skip_words(struct pmc_record_sample *s, uint32_t words)
{
	words = (uint32_t)min_u64(words, s->depth);
	s->chain += words;
	s->depth -= words;
}

void
pmci_multipart_take(struct pmci_parser *p, const struct pmci_frame *f)
{
	struct pmc_record_sample *const s = &p->record.u.sample;
	struct cursor c = f->body;
	uint8_t type;

	cursor_skip(&c, 4 * sizeof(uint32_t));
	skip_words(s, HEADER_BYTES / p->layout.word);
	for (int i = 0;
	     i < HEADER_BYTES / 2 && (type = cursor_u8(&c)) > PART_CALLCHAIN;
	     i++) {
		const uint32_t words = cursor_u8(&c);
		const bool readable =
		    words <= s->depth && p->layout.word == sizeof(uint64_t);

		if (readable && type == PART_IBS_OP)
			take_op(p, s->chain, words);
		else if (readable && type == PART_BRANCHES)
			take_branches(p, s->chain, words);
		skip_words(s, words);
	}
	if (s->nbranches != 0)
		s->branches = p->branches;
}
