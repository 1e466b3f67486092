#include "analysis/machine/symbol_loader.h"

#include <stdio.h>

#include "analysis/elf/functions.h"
#include "analysis/elf/pclntab.h"
#include "analysis/elf/plt.h"
#include "analysis/elf/symtab.h"
#include "analysis/elf/untrusted_open.h"
#include "analysis/machine/missing_file.h"
#include "analysis/symbols/kallsyms.h"
#include "analysis/symbols/kallsyms_cache.h"

void
symbol_load_prepare(struct symbol_load *load, struct image *image, bool remote)
{
	const struct binary *binary = image_binary(image);
	char buffer[PATH_MAX];
	const char *root = image_root(image, buffer);

	*load = (struct symbol_load) { .binary = binary,
		.path = image->path,
		.from = image->from,
		.kernel = image_is_linux_kernel(image),
		.live = image->context->options.live,
		.has_elf_addresses = image->has_elf_addresses,
		.remote = remote,
		.kallsyms = !image->logged,
		.problem = binary == NULL ? image->problem : NULL };
	(void)path_format(load->root, "%s", root != NULL ? root : "");
}

/* Why the running kernel's names are not those of the recorded one, or NULL. */
static const char *
kernel_mismatch(const struct symbol_load *load)
{
	struct build_id running;

	if (load->live)
		return NULL;
	if (load->from.build_id.size == 0 ?
		load->from.host != HOST_THIS :
		!kernel_build_id(load->path, &running) ||
		    !build_id_equal(&running, &load->from.build_id))
		return missing_file_text(MISSING_OTHER_KERNEL);
	if (!kernel_is_core(load->path) &&
	    !kernel_has_module(load->path, load->from.start))
		return "the module is no longer loaded at that address";
	return NULL;
}

/* What is cached is right for its build whether or not that is running. */
static void
add_running_kernel(struct symbol_load *load)
{
	const bool core = kernel_is_core(load->path);
	const struct kernel_text text = { &load->from.build_id,
		load->from.start, load->from.end };

	if (core && kallsyms_cache_read(&text, load->symbols)) {
		load->problem = NULL;
		load->from_kallsyms = true;
		return;
	}
	load->problem = kernel_mismatch(load);
	if (load->problem == NULL)
		load->problem = symbols_add_kallsyms(load->symbols,
		    "/proc/kallsyms", text.start, text.end,
		    core && !load->live ? text.start : 0);
	if (load->problem != NULL)
		return;
	load->from_kallsyms = true;
	symbols_sort(load->symbols);
	if (core && !load->symbols->has_modules)
		kallsyms_cache_write(&text, load->symbols);
}

static void
add_files(struct symbol_load *load)
{
	const struct binary *b = load->binary;
	struct symbols *s = load->symbols;
	const struct debug_query query = {
		.build_id = b != NULL ? &b->build_id : &load->from.build_id,
		.binary = b,
		.path = load->path,
		.root = load->root[0] != '\0' ? load->root : NULL,
		.local = true,
		.remote = load->remote
	};

	if (b != NULL && !binary_is_intact(b)) {
		load->problem = "it was overwritten while in use";
		return;
	}
	if (b == NULL ? load->has_elf_addresses && !load->kernel :
			!symtab_is_unstripped(b))
		s->debug = debug_file_find(&query);
	if (s->debug != NULL)
		symbols_add_elf(s, s->debug);
	if (b != NULL && (s->debug == NULL || !symtab_is_unstripped(s->debug)))
		symbols_add_elf(s, b);
	if (b != NULL && s->debug == NULL &&
	    binary_section(b, ".symtab") == NULL)
		symbols_add_pclntab(s, b);
	symbols_sort(s);
	if (b != NULL)
		symbols_add_plt(s, b);
	if (b != NULL || s->debug != NULL)
		load->problem = NULL;
	binary_drop_pages(b);
	binary_drop_pages(s->debug);
}

void
symbol_load_run(struct symbol_load *load)
{
	load->symbols = calloc(1, sizeof(*load->symbols));
	if (load->symbols == NULL)
		return;
	if (load->kernel && load->kallsyms)
		add_running_kernel(load);
	if (!load->from_kallsyms)
		add_files(load);
	if (load->problem == NULL && load->symbols->incomplete)
		load->problem = "its symbol table is damaged or too large";
}

void
symbol_load_finish(struct symbol_load *load, struct image *image)
{
	symbols_free(image->symbols);
	image->symbols = load->symbols;
	if (image->symbols == NULL)
		load->problem = "there is no memory for its symbols";
	else if (!load->from_kallsyms)
		image->symbols->slide = image->slide;
	/* For a logged image, the recorder has said so already. */
	if (load->problem != NULL && !image->logged)
		image_warn(image, load->problem);
}

bool
image_find_symbol(const struct image *image, uint64_t address,
    struct symbol *symbol, char name[SYMBOL_NAME_MAX + 1])
{
	const struct symbols *s = image->symbols;
	const struct symbol *found =
	    s != NULL ? symbols_find(s, address - s->slide) : NULL;

	/* The names lie in the file, which may have been written over. */
	if (found == NULL ||
	    (image->binary != NULL && !binary_is_intact(image->binary)) ||
	    (s->debug != NULL && !binary_is_intact(s->debug)))
		return false;
	symbol_copy_name(found, name);
	*symbol = (struct symbol) { found->start + s->slide, found->size,
		found->rank, name };
	return name[0] != '\0';
}
