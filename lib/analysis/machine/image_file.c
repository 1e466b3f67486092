#include "analysis/machine/image_file.h"

#include "analysis/elf/debug_file.h"
#include "analysis/elf/untrusted_open.h"
#include "analysis/machine/memfd.h"
#include "analysis/machine/missing_file.h"
#include "analysis/symbols/kallsyms.h"
#include "analysis/symbols/process_memory.h"
#include "base/clock.h"

enum { VDSO_BYTES_MAX = 1 << 20 };

/* A time in the future is from a wrong clock, and tells nothing. */
static bool
changed_since(const struct stat *status, uint64_t wall_ns)
{
	const uint64_t now = clock_ns(CLOCK_REALTIME);

	return (modified_ns(status) > wall_ns && modified_ns(status) <= now) ||
	    (changed_ns(status) > wall_ns && changed_ns(status) <= now);
}

/* Why a file is not the one that was mapped, or NULL. */
static const char *
mismatch(const struct image *image, const struct binary *b, bool trusted)
{
	const struct provenance *from = &image->from;

	if (from->build_id.size != 0)
		return build_id_equal(&from->build_id, &b->build_id) ?
		    NULL :
		    missing_file_text(MISSING_OTHER_BUILD);
	if (trusted)
		return NULL;
	if (from->origin == PMC_ORIGIN_FREEBSD ?
		b->header.e_ident[EI_OSABI] != ELFOSABI_FREEBSD :
		from->host == HOST_OTHER)
		return missing_file_text(MISSING_OTHER_MACHINE);
	/* Overlays renumber devices, and the upper bits of inodes. */
	if ((from->inode != 0 &&
		(uint32_t)from->inode != (uint32_t)b->status.st_ino) ||
	    (from->wall_ns != 0 && changed_since(&b->status, from->wall_ns)))
		return missing_file_text(MISSING_CHANGED);
	return NULL;
}

/* `trusted' is for a file that the user says is the right one. */
static bool
try_file(struct image *image, const char *path, bool trusted)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);

	if (b != NULL && (problem = mismatch(image, b, trusted)) == NULL) {
		image->binary = b;
		image->unchecked = !trusted &&
		    image->from.origin == PMC_ORIGIN_PERF &&
		    image->from.build_id.size == 0;
		return true;
	}
	binary_close(b);
	if (image->problem == NULL)
		image->problem = problem;
	return false;
}

static bool
try_under(struct image *image, const char *directory, const char *name)
{
	char path[PATH_MAX];

	return directory != NULL &&
	    path_format(path, "%s/%s", directory, name) &&
	    try_file(image, path, true);
}

/*
 * With no build id to tell by, the user is believed if the names agree, unless
 * the file is at the recorded path, where it can be checked as usual.
 */
static bool
try_preferred(struct image *image)
{
	const char *path = image->context->options.binary;
	char real[PATH_MAX];
	bool found;

	if (path == NULL ||
	    (image->from.build_id.size == 0 &&
		(strcmp(basename(path), basename(image->path)) != 0 ||
		    realpath(path, real) == NULL ||
		    strcmp(real, image->path) == 0)))
		return false;
	found = try_file(image, path, true);
	image->problem = NULL;
	return found;
}

static bool
try_in_root_of(struct image *image, int32_t pid)
{
	char path[PATH_MAX];

	return pid > 0 &&
	    path_format(path, "/proc/%d/root%s", pid, image->path) &&
	    try_file(image, path, false);
}

static bool
try_memfd(struct image *image)
{
	const struct provenance *from = &image->from;
	struct binary *b = memfd_open(from->pid, from->start);

	if (b != NULL && from->build_id.size != 0 &&
	    !build_id_equal(&from->build_id, &b->build_id)) {
		binary_close(b);
		return false;
	}
	image->binary = b;
	return b != NULL;
}

/*
 * The process may have another root, may have ended, in which case its parent
 * likely shares that root, or may have deleted the file.
 */
static bool
try_live(struct image *image)
{
	const struct provenance *from = &image->from;
	const bool checkable = from->build_id.size != 0 || from->inode != 0;
	const char *problem;
	char path[PATH_MAX];
	bool found;

	if (try_in_root_of(image, from->pid))
		return true;
	image->problem = NULL;
	if (try_file(image, image->path, false))
		return true;
	if (!checkable)
		return false;
	problem = image->problem;
	(void)path_format(path, "/proc/%d/map_files/%jx-%jx", from->pid,
	    (uintmax_t)from->start, (uintmax_t)from->end);
	found = try_file(image, path, false) ||
	    (path_format(path, "/proc/%d/exe", from->pid) &&
		try_file(image, path, false)) ||
	    (path_is_memfd(image->path) && try_memfd(image)) ||
	    try_in_root_of(image, from->parent_pid);
	image->problem = problem;
	return found;
}

static void
find_file(struct image *image)
{
	const struct machine_options *options = &image->context->options;
	const bool absolute = image->path[0] == '/';

	if (try_preferred(image) ||
	    try_under(image, options->root, image->path) || !absolute)
		return;
	if (options->live)
		(void)try_live(image);
	else if (options->root == NULL || image->from.build_id.size != 0 ||
	    image->from.inode != 0)
		(void)try_file(image, image->path, false);
}

static void
find_freebsd_module(struct image *image)
{
	const struct machine_options *options = &image->context->options;
	const char *root = options->root != NULL ? options->root : "";
	const char *const name = basename(image->path);
	char directory[PATH_MAX];

	if (try_preferred(image))
		return;
	if (options->kernel_dir != NULL &&
	    (try_under(image, options->kernel_dir, name) ||
		(path_format(directory, "%s/%s", root, options->kernel_dir) &&
		    try_under(image, directory, name))))
		return;
	if (name != image->path) {
		find_file(image);
	} else if (options->root != NULL) {
		(void)path_format(directory, "%s/boot/kernel", root);
		if (!try_under(image, directory, name) &&
		    path_format(directory, "%s/boot/modules", root))
			(void)try_under(image, directory, name);
	}
}

static void
find_linux_module(struct image *image, const struct debug_query *query)
{
	const struct machine_options *options = &image->context->options;
	const bool core = kernel_is_core(image->path);
	const char *name = core ? "vmlinux" : basename(image->path);

	if (image->from.build_id.size == 0)
		return;
	if (!try_preferred(image) &&
	    !try_under(image, options->kernel_dir, name) &&
	    !try_under(image, options->root, core ? "boot/vmlinux" : name) &&
	    (image->binary = debug_file_find(query)) == NULL)
		find_file(image);
	if (image->binary == NULL)
		return;
	image->slide =
	    image->from.start - (core ? image->binary->text_start : 0);
	if (core && image->slide % KERNEL_ALIGNMENT != 0) {
		binary_close(image->binary);
		image->binary = NULL;
		image->problem =
		    "the recording does not tell where it was loaded";
	}
}

/* A 32-bit process's vDSO is to be had only from the memory of one. */
static struct binary *
read_vdso(const struct provenance *from)
{
	const size_t size = min_u64(from->end - from->start, VDSO_BYTES_MAX);
	void *bytes = malloc(size);

	if (bytes != NULL &&
	    process_memory_read(from->pid, from->start, bytes, size) == size)
		return binary_adopt(bytes, size);
	free(bytes);
	return NULL;
}

/* Ours is that of every 64-bit process under the same kernel. */
static void
find_vdso(struct image *image)
{
	const struct provenance *from = &image->from;
	const bool live = image->context->options.live;
	struct binary *ours = kernel_vdso();

	if (ours != NULL &&
	    (from->build_id.size != 0 ?
		    build_id_equal(&from->build_id, &ours->build_id) :
		    from->host == HOST_THIS && from->start > UINT32_MAX)) {
		image->binary = ours;
		return;
	}
	binary_close(ours);
	if (live && from->start <= UINT32_MAX)
		image->binary = read_vdso(from);
	image->problem = live ?
	    "that of a 32-bit process is read from its memory, which could not be done" :
	    "it is that of another kernel, or of a 32-bit process";
}

struct binary *
image_binary(struct image *image)
{
	const struct machine_options *options = &image->context->options;
	struct debug_query query;

	if (image->opened || image->kind == IMAGE_JIT)
		return image->binary;
	image->opened = true;
	/* A recording never waits for the network. */
	query = (struct debug_query) { .build_id = &image->from.build_id,
		.path = image->path,
		.root = options->root,
		.local = true,
		.remote = !options->live &&
		    (!image->logged || options->lines || options->inlines) };
	if (image->kind == IMAGE_VDSO)
		find_vdso(image);
	else if (image_is_linux_kernel(image))
		find_linux_module(image, &query);
	else if (image->kind == IMAGE_KERNEL)
		find_freebsd_module(image);
	else
		find_file(image);
	if (image->binary == NULL && image->kind != IMAGE_KERNEL)
		image->binary = debug_file_find_program(&query);
	if (image->binary != NULL && options->live)
		image->from.build_id = image->binary->build_id;
	if (image->binary == NULL && image->problem == NULL)
		image->problem = options->live ?
		    "the file was gone before it could be read" :
		    missing_file_text(MISSING_NOT_HERE);
	return image->binary;
}

void
image_get_info(struct image *image, struct image_info *info)
{
	const struct binary *b = image->logged || image_is_linux_kernel(image) ?
	    NULL :
	    image_binary(image);

	*info = (struct image_info) { .id = image->id,
		.kind = image->kind,
		.path = image->path,
		.build_id = image->from.build_id.bytes,
		.build_id_size = image->from.build_id.size,
		.text_start = b != NULL ? b->text_start : image->text_start,
		.text_end = b != NULL ? b->text_end : image->text_end };
}

const char *
image_open_code(struct image *image, uint32_t *machine)
{
	struct machine_options *options = &image->context->options;
	const bool lines = options->lines;
	const struct binary *b;

	if (image->kind == IMAGE_JIT)
		return "generated code is not kept in a recording";
	/* Code, like lines, is worth asking a server for. */
	options->lines = true;
	b = image_binary(image);
	options->lines = lines;
	if (b == NULL)
		return image_is_linux_kernel(image) ?
		    missing_file_text(MISSING_NO_KERNEL_DEBUG) :
		    image->problem;
	if (!binary_is_intact(b))
		return "it was overwritten while in use";
	*machine = b->header.e_machine;
	return NULL;
}

const struct stat *
image_file_status(const struct image *image)
{
	return image->binary != NULL && image->binary->copy == NULL ?
	    &image->binary->status :
	    NULL;
}

size_t
image_read_code(
    struct image *image, uint64_t address, uint8_t *buffer, size_t size)
{
	const struct binary *b = image_binary(image);
	struct cursor code;

	if (b == NULL || !binary_looks_intact(b))
		return 0;
	code = binary_code(b, address - image->slide);
	size = min_u64(size, code.size);
	cursor_copy(&code, buffer, size);
	return size;
}
