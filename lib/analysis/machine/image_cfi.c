#include "analysis/machine/image_cfi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool
has_cfi(struct image *image)
{
	return image_binary(image) != NULL &&
	    (image->cfi != NULL ||
		(image->cfi = calloc(1, sizeof(*image->cfi))) != NULL);
}

bool
image_cfi_source(
    struct image *image, struct cfi_source *source, char root[PATH_MAX])
{
	if (!has_cfi(image))
		return false;
	*source = (struct cfi_source) { .binary = image->binary,
		.path = image->path,
		.is_vdso = image->kind == IMAGE_VDSO };
	source->root = image_root(image, root);
	return true;
}

const struct cfi_row *
image_read_row(struct image *image, uint64_t address, bool exact)
{
	const struct cfi_row *row;
	struct cfi_source source;
	char root[PATH_MAX];

	if (!image_cfi_source(image, &source, root))
		return NULL;
	row = cfi_read_row(image->cfi, &source, address, exact);
	if (image->cfi->damaged)
		image_warn(image, "its unwinding tables are damaged");
	return row;
}

bool
image_cfi_extent(struct image *image, uint64_t address, struct extent *extent)
{
	return image->kind != IMAGE_KERNEL && has_cfi(image) &&
	    cfi_find_extent(image->cfi, image->binary, address, extent);
}

struct symbol
symbol_nameless(const struct extent *extent, char name[SYMBOL_NAME_MAX + 1])
{
	(void)snprintf(name, SYMBOL_NAME_MAX + 1, "0x%" PRIx64, extent->start);
	return (
	    struct symbol) { extent->start, (uint32_t)extent->size, 0, name };
}

bool
symbol_is_nameless(const struct symbol *symbol)
{
	char *end;

	return symbol->name[0] == '0' && symbol->name[1] == 'x' &&
	    strtoull(symbol->name, &end, 16) == symbol->start && *end == '\0';
}
