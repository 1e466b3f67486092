#include "analysis/machine/image.h"

#include "analysis/cfi/rows.h"
#include "analysis/dwarf/source_lines.h"
#include "analysis/elf/untrusted_open.h"
#include "analysis/util/failure.h"

enum { WARNINGS_MAX = 20 };

static void
warn_of_lack(const struct image *image, unsigned *count, const char *what,
    const char *problem)
{
	if (*count < WARNINGS_MAX)
		warning("%s may lack %s: %s", image->path, what, problem);
	else if (*count == WARNINGS_MAX)
		warning("more files lack %s; they are not listed", what);
	++*count;
}

void
image_warn(struct image *image, const char *problem)
{
	if (!image->warned)
		warn_of_lack(
		    image, &image->context->warnings, "names", problem);
	image->warned = true;
}

void
image_warn_of_lines(struct image *image, const char *problem)
{
	image->lines_problem =
	    pmci_strings_intern(&image->context->strings, problem);
	/* No one can rebuild the vDSO. */
	if (!image->warned && !image->warned_of_lines &&
	    image->kind != IMAGE_VDSO)
		warn_of_lack(image, &image->context->lines_warnings,
		    "source lines or inlined frames", problem);
	image->warned_of_lines = true;
}

const char *
image_lines_problem(const struct image *image)
{
	return image->lines_problem;
}

bool
image_is_linux_kernel(const struct image *image)
{
	return image->kind == IMAGE_KERNEL &&
	    image->from.origin != PMC_ORIGIN_FREEBSD;
}

const char *
image_root(const struct image *image, char buffer[PATH_MAX])
{
	const struct machine_options *options = &image->context->options;

	if (options->root != NULL || !options->live || image->from.pid <= 0)
		return options->root;
	(void)path_format(buffer, "/proc/%d/root", image->from.pid);
	return buffer;
}

size_t
image_bytes(const struct image *image)
{
	return symbols_bytes(image->symbols) + cfi_bytes(image->cfi) +
	    jit_source_bytes(image->jit);
}

void
image_unload(struct image *image)
{
	symbols_free(image->symbols);
	symbols_free(image->variables);
	image->symbols = image->variables = NULL;
	cfi_clear(image->cfi);
	free(image->cfi);
	image->cfi = NULL;
	jit_source_unload(image->jit);
}

void
image_free(struct image *image)
{
	if (image == NULL)
		return;
	lines_close(image->lines);
	binary_close(image->lines_file);
	image_unload(image);
	jit_source_release(image->jit);
	range_map_free(&image->logged_lines);
	range_map_free(&image->logged_names);
	free(image->generations.images);
	table_free(&image->generations.latest_by_address);
	table_free(&image->name_by_address);
	binary_close(image->binary);
	free(image->path);
	free(image);
}
