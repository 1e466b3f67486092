#include "analysis/machine/jit_sample.h"

#include "analysis/machine/jit_code.h"
#include "analysis/machine/process.h"
#include "base/record.h"

static uint32_t
kernel_depth_of(const struct pmc_record_sample *s)
{
	return s->kernel_depth != PMC_SAMPLE_KERNEL_UNKNOWN ? s->kernel_depth :
							      0;
}

/* Every user frame but the first is a return address. */
static uint64_t
address_at(const struct pmc_record_sample *s, uint32_t i)
{
	return s->chain[i] - (i > kernel_depth_of(s));
}

static int
name_address(struct machine *m, const struct pmc_record *sample,
    const struct image *image, uint64_t address)
{
	const struct jit_function f =
	    jit_source_find(image->jit, address, sample->time_ns);
	struct pmc_record record = record_blank(PMC_RECORD_SYMBOL, 0);
	const struct symbol *known;
	struct jit_line line;

	if (f.symbol == NULL || (f.dump == NULL && image->jit->parent == NULL))
		return 0;
	record.pid = sample->pid;
	record.u.symbol = (struct pmc_record_symbol) { .start = f.symbol->start,
		.length = f.symbol->size,
		.name = f.symbol->name };
	known = range_map_newest(&image->logged_names, address);
	if ((known == NULL || known->start != f.symbol->start ||
		strcmp(known->name, f.symbol->name) != 0) &&
	    machine_apply(m, &record) < 0)
		return -1;
	if (!m->context.options.lines || f.dump == NULL ||
	    jit_logged_line(image, f.symbol, address, NULL) != NULL ||
	    !jitdump_line(f.dump, f.symbol, address, &line))
		return 0;
	record.type = PMC_RECORD_LINE;
	record.u.symbol = jit_line_body(f.symbol, &line);
	return machine_apply(m, &record);
}

int
jit_sample_name(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_sample *const s = &record->u.sample;
	struct process *const p =
	    m->logged ? NULL : process_find(m, record->pid);
	const struct image *const image = p != NULL ? p->jit_image : NULL;

	if (image == NULL || image->jit == NULL ||
	    (image->jit->dump == NULL && image->jit->parent == NULL))
		return 0;
	for (uint32_t i = kernel_depth_of(s); i < s->depth; i++) {
		const struct mapping *in = process_mapping(p, address_at(s, i));

		if (in != NULL && in->image == NULL &&
		    name_address(m, record, image, address_at(s, i)) < 0)
			return -1;
	}
	return 0;
}

static bool
has_python_frame(
    struct machine *m, struct process *p, const struct pmc_record_sample *s)
{
	for (uint32_t i = kernel_depth_of(s); i < s->depth; i++) {
		const uint64_t address = address_at(s, i);
		const struct mapping *in = process_mapping(p, address);
		const struct symbol *function;
		struct image *image;

		if (in != NULL && in->image == NULL &&
		    (image = process_jit_image(m, p)) != NULL &&
		    (function = jit_function(image, address)) != NULL &&
		    runtime_is_python_frame(function->name))
			return true;
	}
	return false;
}

bool
jit_sample_fold(struct machine *m, const struct pmc_record *record,
    struct pmc_record *folded, uint64_t chain[UNWIND_DEPTH_MAX])
{
	const struct pmc_record_sample s = record->u.sample;
	const uint32_t kernel = kernel_depth_of(&s);
	const struct mapping *in = NULL;
	uint32_t depth = kernel;
	struct process *p;

	if (!m->has_python || m->context.options.interpreter_frames ||
	    s.depth > UNWIND_DEPTH_MAX || s.depth <= kernel)
		return false;
	p = process_find(m, record->pid);
	if (p == NULL || !p->generates_code ||
	    !process_runs(p, RUNTIME_PYTHON) || !has_python_frame(m, p, &s))
		return false;
	memmove(chain, s.chain, kernel * sizeof(*chain));
	for (uint32_t i = kernel; i < s.depth; i++) {
		const uint64_t address = address_at(&s, i);

		if (in == NULL || address < in->start || address >= in->end)
			in = process_mapping(p, address);
		/* The root stays, as it shows that the stack is whole. */
		if (in != NULL && in->image != NULL &&
		    in->image->runtime == RUNTIME_PYTHON &&
		    (i + 1 < s.depth || !(s.flags & PMC_SAMPLE_WHOLE)))
			continue;
		chain[depth] = depth == kernel ? address : s.chain[i];
		depth++;
	}
	*folded = *record;
	folded->u.sample.chain = chain;
	folded->u.sample.depth = depth;
	return true;
}
