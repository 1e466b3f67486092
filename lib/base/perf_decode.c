#include "base/perf_decode.h"

#include <sys/sysmacros.h>

#include "base/macros.h"

/* Newer than the kernel headers that we may be built with. */
#define SAMPLE_CGROUP (UINT64_C(1) << 21)
#define SAMPLE_DATA_PAGE_SIZE (UINT64_C(1) << 22)
#define SAMPLE_CODE_PAGE_SIZE (UINT64_C(1) << 23)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define SAMPLE_ID_FIELDS                                       \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TAIL_FIELDS                                                         \
	(PERF_SAMPLE_WEIGHT | PMCI_SAMPLE_WEIGHT_STRUCT |                   \
	    PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |                \
	    PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | SAMPLE_CGROUP | \
	    SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)

enum { WORD = sizeof(uint64_t), MMAP_BUILD_ID_SIZE = 20 };

/* The bytes of fields that take one word each. */
static inline size_t
size_of_fields(uint64_t fields)
{
	size_t size = 0;

	for (; fields != 0; fields &= fields - 1)
		size += WORD;
	return size;
}

/* The offset of a sample's word that comes after the fields `before'. */
static size_t
offset_in_sample(uint64_t before, size_t size)
{
	const size_t offset = PERF_HEADER_SIZE + size_of_fields(before);

	return offset + WORD <= size ? offset : 0;
}

/* The offset of a word of the closing sample_id that the fields `after' follow.
 */
static size_t
offset_in_sample_id(uint64_t after, size_t size)
{
	const size_t from_end = WORD + size_of_fields(after);

	return PERF_HEADER_SIZE + from_end <= size ? size - from_end : 0;
}

size_t
pmci_perf_id_offset(
    const struct perf_layout *layout, uint32_t type, size_t size)
{
	const uint64_t fields = layout->sample_type;
	const bool fixed = (fields & PERF_SAMPLE_IDENTIFIER) != 0;
	const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (!fixed && (fields & PERF_SAMPLE_ID) == 0)
		return 0;
	if (type == PERF_RECORD_SAMPLE)
		return offset_in_sample(fixed ? 0 : fields & before, size);
	if (!layout->sample_id_all)
		return 0;
	return offset_in_sample_id(fixed ? 0 : fields & after, size);
}

size_t
pmci_perf_time_offset(
    const struct perf_layout *layout, uint32_t type, size_t size)
{
	const uint64_t fields = layout->sample_type;
	const uint64_t before =
	    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
	    PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	if ((fields & PERF_SAMPLE_TIME) == 0)
		return 0;
	if (type == PERF_RECORD_SAMPLE)
		return offset_in_sample(fields & before, size);
	if (!layout->sample_id_all)
		return 0;
	return offset_in_sample_id(fields & after, size);
}

static inline uint64_t
word_if(struct cursor *c, uint64_t present)
{
	return present != 0 ? cursor_u64(c) : 0;
}

/* No record holds this many of anything, and no product of it overflows. */
static inline uint64_t
take_count(struct cursor *c)
{
	return min_u64(cursor_u64(c), PERF_RECORD_SIZE_MAX);
}

static inline struct perf_words
take_words(struct cursor *c, uint64_t count)
{
	const uint8_t *const bytes = cursor_take(c, count * WORD);

	return (struct perf_words) { bytes, bytes != NULL ? (uint32_t)count : 0,
		c->swap };
}

static inline struct perf_bytes
take_bytes(struct cursor *c, uint64_t size)
{
	const uint8_t *const data = cursor_take(c, size);

	return (struct perf_bytes) { data, data != NULL ? (uint32_t)size : 0 };
}

/* Samples and other records have these fields in the same order. */
static inline __attribute__((always_inline)) void
take_sample_id(struct cursor *c, uint64_t fields, struct perf_sample_id *id,
    uint64_t *addr)
{
	id->pid = id->tid = id->cpu = -1;
	if ((fields & PERF_SAMPLE_TID) != 0) {
		id->pid = (int32_t)cursor_u32(c);
		id->tid = (int32_t)cursor_u32(c);
	}
	id->time = word_if(c, fields & PERF_SAMPLE_TIME);
	*addr = word_if(c, fields & PERF_SAMPLE_ADDR);
	if ((fields & PERF_SAMPLE_ID) != 0)
		id->id = cursor_u64(c);
	id->stream_id = word_if(c, fields & PERF_SAMPLE_STREAM_ID);
	if ((fields & PERF_SAMPLE_CPU) != 0) {
		id->cpu = (int32_t)cursor_u32(c);
		cursor_skip(c, sizeof(uint32_t));
	}
}

/* A group's times come before its values; a lone counter's, after its value. */
static inline __attribute__((always_inline)) void
take_read(struct cursor *c, uint64_t format, struct perf_read *read)
{
	const bool group = (format & PERF_FORMAT_GROUP) != 0;
	const uint64_t enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	const uint64_t running = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct cursor values = *c;
	const uint64_t first = cursor_u64(c);
	uint8_t stride = 1;

	read->time_enabled = word_if(c, enabled);
	read->time_running = word_if(c, running);
	if (group)
		values = *c;
	else
		stride += (uint8_t)((enabled != 0) + (running != 0));
	read->id_at = (format & PERF_FORMAT_ID) != 0 ? stride++ : 0;
	read->lost_at = (format & PMCI_FORMAT_LOST) != 0 ? stride++ : 0;
	read->stride = stride;
	read->nr = group ? (uint32_t)min_u64(first, PERF_RECORD_SIZE_MAX) : 1;
	read->words = take_words(&values, (uint64_t)read->nr * stride);
	*c = values;
}

static inline void
take_branch_stack(struct cursor *c, uint64_t type, struct perf_sample *sample)
{
	const uint64_t nr = take_count(c);

	sample->branch_stack.hw_idx = word_if(c, type & PMCI_BRANCH_HW_INDEX);
	sample->branch_stack.entries =
	    take_words(c, nr * PERF_BRANCH_ENTRY_WORDS);
	sample->branch_stack.counters =
	    take_words(c, (type & PMCI_BRANCH_COUNTERS) != 0 ? nr : 0);
}

static inline __attribute__((always_inline)) void
take_regs(struct cursor *c, uint64_t mask, struct perf_regs *regs)
{
	regs->abi = cursor_u64(c);
	regs->words = take_words(c,
	    regs->abi != PERF_SAMPLE_REGS_ABI_NONE ?
		(uint64_t)__builtin_popcountll(mask) :
		0);
}

static inline void
take_stack_user(struct cursor *c, struct perf_sample *sample)
{
	const struct perf_bytes copy = take_bytes(c, cursor_u64(c));
	const uint64_t dyn_size = word_if(c, copy.size);

	c->failed |= dyn_size > copy.size;
	sample->stack_user.data = copy.data;
	sample->stack_user.size = copy.size;
	sample->stack_user.dyn_size = (uint32_t)dyn_size;
}

static bool
decode_tail(struct cursor rest, const struct perf_layout *layout,
    struct perf_sample_tail *tail)
{
	const uint64_t fields = layout->sample_type;
	struct cursor *const c = &rest;

	*tail = (struct perf_sample_tail) { 0 };
	tail->weight = word_if(
	    c, fields & (PERF_SAMPLE_WEIGHT | PMCI_SAMPLE_WEIGHT_STRUCT));
	tail->data_src = word_if(c, fields & PERF_SAMPLE_DATA_SRC);
	tail->transaction = word_if(c, fields & PERF_SAMPLE_TRANSACTION);
	if ((fields & PERF_SAMPLE_REGS_INTR) != 0)
		take_regs(c, layout->sample_regs_intr, &tail->regs_intr);
	tail->phys_addr = word_if(c, fields & PERF_SAMPLE_PHYS_ADDR);
	tail->cgroup = word_if(c, fields & SAMPLE_CGROUP);
	tail->data_page_size = word_if(c, fields & SAMPLE_DATA_PAGE_SIZE);
	tail->code_page_size = word_if(c, fields & SAMPLE_CODE_PAGE_SIZE);
	if ((fields & PERF_SAMPLE_AUX) != 0)
		tail->aux = take_bytes(c, cursor_u64(c));
	return !c->failed;
}

/* The cursor is a local that never escapes, so that it stays in registers. */
static bool
decode_sample(const struct perf_layout *layout,
    const struct perf_record *record, struct perf_decoded *decoded)
{
	const uint64_t fields = layout->sample_type;
	struct perf_sample *const sample = &decoded->u.sample;
	struct cursor body = record->body, *const c = &body;

	decoded->sample_id.id = word_if(c, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(c, fields & PERF_SAMPLE_IP);
	take_sample_id(c, fields, &decoded->sample_id, &sample->addr);
	decoded->pid = decoded->sample_id.pid;
	decoded->tid = decoded->sample_id.tid;
	sample->period = word_if(c, fields & PERF_SAMPLE_PERIOD);
	if ((fields & PERF_SAMPLE_READ) != 0)
		take_read(c, layout->read_format, &sample->read);
	if ((fields & PERF_SAMPLE_CALLCHAIN) != 0)
		sample->callchain = take_words(c, take_count(c));
	if ((fields & PERF_SAMPLE_RAW) != 0)
		sample->raw = take_bytes(c, cursor_u32(c));
	if ((fields & PERF_SAMPLE_BRANCH_STACK) != 0)
		take_branch_stack(c, layout->branch_sample_type, sample);
	if ((fields & PERF_SAMPLE_REGS_USER) != 0)
		take_regs(c, layout->sample_regs_user, &sample->regs_user);
	if ((fields & PERF_SAMPLE_STACK_USER) != 0)
		take_stack_user(c, sample);
	if ((fields & TAIL_FIELDS) != 0)
		return decode_tail(body, layout, &sample->tail);
	return !c->failed;
}

static void
take_task(struct cursor *c, struct perf_decoded *decoded)
{
	decoded->pid = (int32_t)cursor_u32(c);
	decoded->tid = (int32_t)cursor_u32(c);
}

static void
take_file_identity(struct cursor *c, uint16_t misc, struct pmc_record_map *map)
{
	if ((misc & PMCI_MISC_MMAP_BUILD_ID) != 0) {
		map->build_id_size =
		    (uint32_t)min_u64(cursor_u8(c), MMAP_BUILD_ID_SIZE);
		cursor_skip(c, 3);
		cursor_copy(c, map->build_id, MMAP_BUILD_ID_SIZE);
	} else {
		const uint32_t maj = cursor_u32(c), min = cursor_u32(c);

		map->device = makedev(maj, min);
		map->inode = cursor_u64(c);
		cursor_skip(c, WORD); /* ino_generation */
	}
}

static void
take_mmap(struct cursor *c, const struct perf_record *record,
    struct pmc_record_map *map)
{
	memset(map, 0, sizeof(*map));
	map->start = cursor_u64(c);
	map->length = min_u64(cursor_u64(c), UINT64_MAX - map->start);
	map->offset = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP2) {
		take_file_identity(c, record->misc, map);
		cursor_skip(c, 2 * sizeof(uint32_t)); /* prot and flags */
	}
	map->path = cursor_string(c);
}

static uint32_t
switch_flags(uint16_t misc)
{
	uint32_t flags = 0;

	if ((misc & PERF_RECORD_MISC_SWITCH_OUT) != 0)
		flags |= PMC_SWITCH_OUT;
	if ((misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0)
		flags |= PMC_SWITCH_PREEMPTED;
	return flags;
}

static void
take_body(struct cursor *c, const struct perf_layout *layout,
    const struct perf_record *record, struct perf_decoded *decoded)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_task(c, decoded);
		take_mmap(c, record, &decoded->u.map);
		break;
	case PERF_RECORD_COMM:
		take_task(c, decoded);
		decoded->u.comm = cursor_string(c);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decoded->pid = (int32_t)cursor_u32(c);
		decoded->u.task.ppid = (int32_t)cursor_u32(c);
		decoded->tid = (int32_t)cursor_u32(c);
		decoded->u.task.ptid = (int32_t)cursor_u32(c);
		break;
	case PERF_RECORD_LOST:
		cursor_skip(c, WORD); /* id */
		decoded->u.lost = cursor_u64(c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		decoded->u.lost = cursor_u64(c);
		break;
	case PERF_RECORD_READ:
		take_task(c, decoded);
		take_read(c, layout->read_format, &decoded->u.read);
		break;
	case PERF_RECORD_AUX:
		decoded->u.aux.offset = cursor_u64(c);
		decoded->u.aux.size = cursor_u64(c);
		decoded->u.aux.flags = cursor_u64(c);
		break;
	case PERF_RECORD_ITRACE_START:
		take_task(c, decoded);
		decoded->u.switch_flags = 0;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		decoded->u.switch_flags = switch_flags(record->misc);
		break;
	default:
		break;
	}
}

static bool
decode_sideband(const struct perf_layout *layout,
    const struct perf_record *record, struct perf_decoded *decoded)
{
	const uint64_t fields =
	    layout->sample_id_all ? layout->sample_type & SAMPLE_ID_FIELDS : 0;
	struct cursor body = record->body, trailer = body;
	uint64_t no_addr;

	/* A record shorter than its sample_id makes this wrap, and fail. */
	cursor_skip(&trailer, cursor_left(&body) - size_of_fields(fields));
	body.size = trailer.off;
	decoded->sample_id.id = 0;
	take_sample_id(&trailer, fields, &decoded->sample_id, &no_addr);
	if ((fields & PERF_SAMPLE_IDENTIFIER) != 0)
		decoded->sample_id.id = cursor_u64(&trailer);
	decoded->pid = decoded->sample_id.pid;
	decoded->tid = decoded->sample_id.tid;
	take_body(&body, layout, record, decoded);
	return !body.failed && !trailer.failed;
}

bool
pmci_perf_decode(const struct perf_layout *layout,
    const struct perf_record *record, struct perf_decoded *decoded)
{
	return record->type == PERF_RECORD_SAMPLE ?
	    decode_sample(layout, record, decoded) :
	    decode_sideband(layout, record, decoded);
}

/*
 * The callchain's first word in the sample's own mode is where the interrupt
 * came, which is past the ip of a precise sample. That may even be in the other
 * mode: kernel frames above a sample in user mode are the skid's alone.
 */
static void
place_leaf(uint64_t *chain, struct pmc_record_sample *out, uint64_t ip)
{
	const bool user = (out->flags & PMC_SAMPLE_USER) != 0;

	if (ip == 0 && out->depth != 0)
		return;
	if (user && out->kernel_depth != 0) {
		out->depth -= out->kernel_depth;
		memmove(chain, chain + out->kernel_depth,
		    out->depth * sizeof(*chain));
		out->kernel_depth = 0;
	} else if (!user && out->kernel_depth == 0) {
		memmove(chain + 1, chain, out->depth * sizeof(*chain));
		out->depth++;
		out->kernel_depth = 1;
	}
	if (out->depth == 0)
		out->depth = 1;
	chain[0] = ip;
}

void
pmci_perf_callchain(const struct perf_layout *layout,
    const struct perf_sample *sample, uint32_t max_stack, bool user_frames,
    uint64_t *chain, struct pmc_record_sample *out)
{
	const bool user = (out->flags & PMC_SAMPLE_USER) != 0;
	uint64_t context = user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	struct perf_words words = { 0 };
	uint32_t depth = 0, kernel = 0;

	if ((layout->sample_type & PERF_SAMPLE_CALLCHAIN) != 0)
		words = sample->callchain;
	/* A marker precedes each mode's frames; the kernel's come first. */
	for (size_t i = 0; i < words.count; i++) {
		const uint64_t word = perf_word(words, i);

		if (word >= PERF_CONTEXT_MAX) {
			context = word;
		} else if (context == PERF_CONTEXT_USER) {
			if (user || user_frames)
				chain[depth++] = word;
		} else if (context == PERF_CONTEXT_KERNEL && kernel == depth) {
			chain[depth++] = word;
			kernel++;
		}
	}
	/* The kernel stops at its limit without a sign. */
	if (depth != 0 && depth == max_stack)
		out->flags |= PMC_SAMPLE_TRUNCATED | PMC_SAMPLE_MAX_STACK;
	if (context == CONTEXT_USER_DEFERRED)
		out->flags |= PMC_SAMPLE_TRUNCATED;
	out->chain = chain;
	out->depth = depth;
	out->kernel_depth = kernel;
	place_leaf(chain, out, sample->ip);
}

/* A big-endian machine fills a word's bit fields from its top. */
static struct pmc_branch
branch_at(struct perf_words entries, size_t at)
{
	const bool big =
	    (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != entries.swap;
	const uint64_t bits = perf_word(entries, at + 2);
	struct pmc_branch branch = { perf_word(entries, at),
		perf_word(entries, at + 1),
		.cycles = (uint16_t)(bits >> (big ? 44 : 4)) };

	if ((bits >> (big ? 63 : 0) & 1) != 0)
		branch.flags = PMC_BRANCH_MISPREDICTED;
	else if ((bits >> (big ? 62 : 1) & 1) != 0)
		branch.flags = PMC_BRANCH_PREDICTED;
	return branch;
}

/* The kernel has several ways to say that it knows nothing. */
static uint64_t
known_source(uint64_t source)
{
	const uint64_t operation = source & 0x1f & ~(uint64_t)PERF_MEM_OP_NA;
	const uint64_t level =
	    source >> PERF_MEM_LVL_SHIFT & 0x3fff & ~(uint64_t)PERF_MEM_LVL_NA;

	return operation != 0 || level != 0 ? source : 0;
}

void
pmci_perf_details(const struct perf_layout *layout,
    const struct perf_sample *sample,
    struct pmc_branch branches[PERF_BRANCHES_MAX],
    struct pmc_record_sample *out)
{
	const uint64_t fields = layout->sample_type;
	const uint64_t kinds = layout->branch_sample_type;

	out->address = sample->addr;
	if ((fields & PMCI_SAMPLE_WEIGHT_STRUCT) != 0)
		out->latency = (uint32_t)sample->tail.weight;
	else if ((fields & PERF_SAMPLE_WEIGHT) != 0)
		out->latency =
		    (uint32_t)min_u64(sample->tail.weight, UINT32_MAX);
	if ((fields & PERF_SAMPLE_DATA_SRC) != 0)
		out->data_source = known_source(sample->tail.data_src);
	/* A call stack has the calls that are open, not the latest branches. */
	if ((fields & PERF_SAMPLE_BRANCH_STACK) == 0 ||
	    (kinds & PERF_SAMPLE_BRANCH_CALL_STACK) != 0)
		return;
	for (size_t at = 0; at < sample->branch_stack.entries.count;
	     at += PERF_BRANCH_ENTRY_WORDS) {
		const struct pmc_branch branch =
		    branch_at(sample->branch_stack.entries, at);

		if (branch.from != 0 || branch.to != 0)
			branches[out->nbranches++] = branch;
	}
	if (out->nbranches == 0)
		return;
	out->branches = branches;
	if ((kinds & PERF_SAMPLE_BRANCH_ANY) == 0)
		out->flags |= PMC_SAMPLE_SOME_BRANCHES;
}
