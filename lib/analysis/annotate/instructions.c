#include "analysis/annotate/instructions.h"

#include "base/array.h"

/* A function of no more is shown whole. */
enum { FEW_INSTRUCTIONS = 24 };

/* Decodes at most `room' bytes. NULL if out of memory. */
static const struct annotated_instruction *
append(struct annotation *a, const struct disassembler *disassembler,
    uint64_t address, uint64_t room, const struct sampled_address *samples)
{
	struct annotated_instruction *insn;
	uint8_t code[INSTRUCTION_BYTES_MAX];
	size_t size;

	if (!ARRAY_RESERVE(
		a->instructions, a->instruction_capacity, a->ninstructions + 1))
		return NULL;
	insn = &a->instructions[a->ninstructions++];
	*insn = (struct annotated_instruction) { .address = address,
		.samples = samples };
	size = disassembler != NULL ? image_read_code(a->image, address, code,
					  min_u64(room, sizeof(code))) :
				      0;
	if (size != 0) {
		disassemble(disassembler, code, size, address, &insn->decoded);
		a->decoded = true;
	}
	return insn;
}

/*
 * An instruction surely starts at each sampled address, so none may run over
 * one. That puts decoding right again after data among the code.
 */
static bool
decode_function(struct annotation *a, const struct disassembler *disassembler)
{
	const bool whole =
	    disassembler != NULL && a->end - a->start <= FUNCTION_BYTES_MAX;
	uint64_t at = whole ? a->start : a->end;

	if (disassembler != NULL && !whole)
		note(&a->notes,
		    "only the sampled instructions are listed, as the function is over 1 MiB");
	for (size_t next = 0; next < a->naddresses || at < a->end;) {
		const struct sampled_address *samples = NULL;
		const struct annotated_instruction *insn;

		if (next < a->naddresses &&
		    (at >= a->end || at >= a->addresses[next].address)) {
			samples = &a->addresses[next++];
			at = samples->address;
		}
		insn = append(a, disassembler, at,
		    next < a->naddresses ? a->addresses[next].address - at :
					   UINT64_MAX,
		    samples);
		if (insn == NULL)
			return false;
		if (insn->decoded.size == 0 && samples == NULL)
			a->ninstructions--;
		at = whole && insn->decoded.size != 0 && at >= a->start &&
			at < a->end ?
		    at + min_u64(insn->decoded.size, a->end - at) :
		    a->end;
	}
	return true;
}

static int
compare_to_instruction(const void *address, const void *insn)
{
	return compare_u64(*(const uint64_t *)address,
	    ((const struct annotated_instruction *)insn)->address);
}

static void
resolve_targets(struct annotation *a)
{
	for (size_t i = 0; i < a->ninstructions; i++) {
		struct annotated_instruction *insn = &a->instructions[i], *to;

		if (!insn->decoded.has_target)
			continue;
		to = bsearch(&insn->decoded.target, a->instructions,
		    a->ninstructions, sizeof(*to), compare_to_instruction);
		if (to != NULL && insn->decoded.kind != INSTRUCTION_CALL)
			to->is_target = true;
		else if (insn->shown)
			insn->callee =
			    image_function_at(a->image, insn->decoded.target);
	}
}

static void
choose_shown(struct annotation *a)
{
	const size_t context = a->options->context;
	size_t done = 0;

	for (size_t i = 0; i < a->ninstructions; i++) {
		if (!a->options->all && a->ninstructions > FEW_INSTRUCTIONS &&
		    !annotation_is_hot(
			a, instruction_tallies(&a->instructions[i])))
			continue;
		/* One instruction takes no more room than the mark of a gap. */
		if (i > done + context + 1)
			done = i - context;
		for (; done <= i + context && done < a->ninstructions; done++)
			a->instructions[done].shown = true;
	}
}

bool
annotation_add_instructions(
    struct annotation *a, const struct disassembler *disassembler)
{
	if (!decode_function(a, disassembler))
		return false;
	choose_shown(a);
	resolve_targets(a);
	return true;
}
