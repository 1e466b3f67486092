#include "analysis/elf/binary.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/elf/sigbus.h"
#include "analysis/elf/untrusted_open.h"
#include "base/elf_notes.h"
#include "base/macros.h"

enum { SEGMENTS_MAX = 1024, NOTES_MAX = 65536, PERF_BUILD_ID_SIZE = 20 };

static const bool host_is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static struct cursor
slice(const struct binary *b, uint64_t offset, uint64_t size)
{
	struct cursor c = cursor_over(b->bytes, 0);

	if (offset <= b->size && size <= b->size - offset)
		c = cursor_over(b->bytes + offset, size);
	c.swap = (b->header.e_ident[EI_DATA] == ELFDATA2MSB) != host_is_big;
	return c;
}

bool
build_id_from_notes(struct cursor notes, struct build_id *id)
{
	notes.size = min_u64(notes.size, NOTES_MAX);
	id->size = elf_notes_build_id(notes, id->bytes);
	return id->size != 0;
}

void
build_id_to_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE])
{
	for (size_t i = 0; i < id->size; i++) {
		*hex++ = "0123456789abcdef"[id->bytes[i] >> 4];
		*hex++ = "0123456789abcdef"[id->bytes[i] & 15];
	}
	*hex = '\0';
}

bool
build_id_equal(const struct build_id *a, const struct build_id *b)
{
	uint8_t first[PMC_BUILD_ID_MAX] = { 0 },
		second[PMC_BUILD_ID_MAX] = { 0 };

	memcpy(first, a->bytes, a->size);
	memcpy(second, b->bytes, b->size);
	return a->size != 0 && b->size != 0 &&
	    memcmp(first, second,
		a->size == b->size ? a->size : PERF_BUILD_ID_SIZE) == 0;
}

static void
widen_text(struct binary *b, uint64_t start, uint64_t size)
{
	if (b->text_start == b->text_end)
		b->text_start = b->text_end = start;
	b->text_start = min_u64(b->text_start, start);
	b->text_end = max_u64(b->text_end, start + size);
}

static bool
read_sections(struct binary *b)
{
	size_t count;

	if (elf_getshdrnum(b->elf, &count) != 0)
		return false;
	b->sections = calloc(count + 1, sizeof(*b->sections));
	if (b->sections == NULL)
		return false;
	b->nsections = count;
	for (size_t i = 0; i < count; i++)
		if (!gelf_getshdr(
			elf_getscn(b->elf, i), &b->sections[i].header))
			return false;
	for (struct section *s = b->sections; s < b->sections + count; s++) {
		s->name =
		    binary_string(b, b->header.e_shstrndx, s->header.sh_name);
		if (s->name == NULL)
			s->name = "";
		if (s->header.sh_flags & SHF_EXECINSTR)
			widen_text(b, s->header.sh_addr, s->header.sh_size);
		if (s->header.sh_type == SHT_NOTE && b->build_id.size == 0)
			(void)build_id_from_notes(
			    binary_contents(b, s), &b->build_id);
	}
	return true;
}

static bool
read_segments(struct binary *b)
{
	const bool have_text = b->text_start != b->text_end;
	size_t count;

	if (elf_getphdrnum(b->elf, &count) != 0 || count > SEGMENTS_MAX)
		return false;
	b->code = calloc(count + 1, sizeof(*b->code));
	if (b->code == NULL)
		return false;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr p;

		if (gelf_getphdr(b->elf, (int)i, &p) == NULL)
			return false;
		if (p.p_type == PT_NOTE && b->build_id.size == 0)
			(void)build_id_from_notes(
			    slice(b, p.p_offset, p.p_filesz), &b->build_id);
		if (p.p_type == PT_DYNAMIC)
			b->dynamic = p;
		if (p.p_type == PT_LOAD && b->first_load.p_type == PT_NULL)
			b->first_load = p;
		if (p.p_type != PT_LOAD || !(p.p_flags & PF_X))
			continue;
		b->code[b->ncode++] = p;
		if (!have_text)
			widen_text(b, p.p_vaddr, p.p_memsz);
	}
	return true;
}

static bool
read_headers(struct binary *b)
{
	memcpy(b->head, b->bytes, min_u64(b->size, sizeof(b->head)));
	return elf_kind(b->elf) == ELF_K_ELF &&
	    gelf_getehdr(b->elf, &b->header) != NULL && read_sections(b) &&
	    read_segments(b);
}

/*
 * libelf allocates for every section at once, so the extended count, which
 * may run to billions and which no program needs, is refused beforehand.
 */
static bool
is_plausible(const void *start, size_t size)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;

	if (size < sizeof(wide) || memcmp(start, ELFMAG, SELFMAG) != 0)
		return false;
	memcpy(&wide, start, sizeof(wide));
	memcpy(&narrow, start, sizeof(narrow));
	if (wide.e_ident[EI_CLASS] == ELFCLASS32)
		return narrow.e_shnum != 0 || narrow.e_shoff == 0;
	return wide.e_shnum != 0 || wide.e_shoff == 0;
}

static void
start_libelf(void)
{
	(void)elf_version(EV_CURRENT);
}

static struct binary *
binary_new(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct binary *b = calloc(1, sizeof(*b));

	(void)pthread_once(&once, start_libelf);
	if (b != NULL)
		b->sigbus_slot = b->fd = -1;
	return b;
}

/* Returns what is wrong, or NULL. */
static const char *
map_file(struct binary *b, int fd)
{
	uint8_t start[sizeof(Elf64_Ehdr)];

	if (pread(fd, start, sizeof(start), 0) != sizeof(start) ||
	    !is_plausible(start, sizeof(start)))
		return "it is not an ELF program or library";
	b->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (b->elf == NULL || elf_cntl(b->elf, ELF_C_FDDONE) != 0)
		return "its ELF headers are damaged";
	b->bytes = (const uint8_t *)elf_rawfile(b->elf, &b->size);
	if (b->bytes == NULL)
		return "it cannot be mapped";
	b->sigbus_slot = sigbus_protect(b->bytes, b->size);
	if (b->sigbus_slot < 0)
		return "too many files are in use";
	return read_headers(b) ? NULL : "its ELF headers are damaged";
}

/* Half of the descriptors are left for events, logs and reports. */
static bool
can_keep_fd(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    (rlim_t)fd < limit.rlim_cur / 2;
}

struct binary *
binary_open(const char *path, const char **problem)
{
	struct binary *b = binary_new();
	const int fd = b != NULL ? regular_open(path, 0, &b->status) : -1;

	if (fd >= 0) {
		*problem = map_file(b, fd);
		if (b->build_id.size == 0 && can_keep_fd(fd))
			b->fd = fd;
		else
			(void)close(fd);
		if (*problem == NULL)
			return b;
	} else if (errno == ENOENT || errno == ENOTDIR) {
		*problem = NULL;
	} else {
		*problem = errno == ENODEV ? "it is not a regular file" :
		    errno == EACCES        ? "permission to read it is denied" :
					     "it cannot be opened";
	}
	binary_close(b);
	return NULL;
}

struct binary *
binary_adopt(void *bytes, size_t size)
{
	struct binary *b = binary_new();

	if (b == NULL) {
		free(bytes);
		return NULL;
	}
	b->bytes = b->copy = bytes;
	b->size = size;
	if (is_plausible(bytes, size) &&
	    (b->elf = elf_memory(bytes, size)) != NULL && read_headers(b))
		return b;
	binary_close(b);
	return NULL;
}

void
binary_close(struct binary *b)
{
	if (b == NULL)
		return;
	sigbus_unprotect(b->sigbus_slot);
	(void)elf_end(b->elf);
	if (b->fd >= 0)
		(void)close(b->fd);
	free(b->copy);
	free(b->code);
	for (size_t i = 0; i < b->nsections; i++)
		free(b->sections[i].replacement);
	free(b->sections);
	free(b);
}

bool
binary_looks_intact(const struct binary *b)
{
	return b->copy != NULL ||
	    memcmp(b->head, b->bytes, min_u64(b->size, sizeof(b->head))) == 0;
}

static bool
is_unwritten(const struct binary *b, struct stat *now)
{
	return fstat(b->fd, now) == 0 && now->st_size == b->status.st_size &&
	    modified_ns(now) == modified_ns(&b->status);
}

bool
binary_is_intact(const struct binary *b)
{
	struct stat now;

	return binary_looks_intact(b) && (b->fd < 0 || is_unwritten(b, &now));
}

bool
binary_is_current(const struct binary *b)
{
	struct stat now;

	if (!binary_looks_intact(b))
		return false;
	if (b->build_id.size != 0 || b->copy != NULL)
		return true;
	return b->fd >= 0 && is_unwritten(b, &now) &&
	    changed_ns(&now) <= changed_ns(&b->status);
}

void
binary_drop_pages(const struct binary *b)
{
	if (b != NULL && b->copy == NULL)
		(void)madvise((void *)b->bytes, b->size, MADV_DONTNEED);
}

const struct section *
binary_section(const struct binary *b, const char *name)
{
	for (size_t i = 0; i < b->nsections; i++)
		if (b->sections[i].header.sh_type != SHT_NOBITS &&
		    strcmp(b->sections[i].name, name) == 0)
			return &b->sections[i];
	return NULL;
}

struct cursor
binary_contents(const struct binary *b, const struct section *s)
{
	if (s == NULL || s->header.sh_type == SHT_NOBITS)
		return slice(b, 0, 0);
	return slice(b, s->header.sh_offset, s->header.sh_size);
}

bool
binary_replace_contents(
    const struct binary *b, const struct section *s, void *bytes, size_t size)
{
	const size_t index = (size_t)(s - b->sections);
	Elf_Scn *const section = elf_getscn(b->elf, index);
	Elf_Data *const data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (data == NULL || gelf_getshdr(section, &header) == NULL) {
		free(bytes);
		return false;
	}
	free(s->replacement);
	data->d_buf = b->sections[index].replacement = bytes;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return gelf_update_shdr(section, &header) != 0;
}

bool
binary_is_code(const struct binary *b, uint64_t address)
{
	return address != 0 && address >= b->text_start &&
	    address < b->text_end;
}

const char *
binary_string(const struct binary *b, size_t table, uint64_t offset)
{
	const struct cursor c = binary_contents(
	    b, table < b->nsections ? &b->sections[table] : NULL);

	if (offset >= c.size || c.base[c.size - 1] != '\0')
		return NULL;
	return (const char *)c.base + offset;
}

struct cursor
binary_code(const struct binary *b, uint64_t address)
{
	for (const GElf_Phdr *p = b->code; p < b->code + b->ncode; p++) {
		const uint64_t into = address - p->p_vaddr;

		if (into < p->p_filesz)
			return slice(b, p->p_offset + into, p->p_filesz - into);
	}
	return slice(b, 0, 0);
}

struct cursor
binary_data(const struct binary *b, uint64_t address)
{
	for (size_t i = 0; i < b->nsections; i++) {
		const GElf_Shdr *h = &b->sections[i].header;
		const uint64_t into = address - h->sh_addr;

		if ((h->sh_flags & SHF_ALLOC) && h->sh_type != SHT_NOBITS &&
		    into < h->sh_size)
			return slice(b, h->sh_offset + into, h->sh_size - into);
	}
	return slice(b, 0, 0);
}

bool
binary_code_is(
    const struct binary *b, uint64_t address, const char *bytes, size_t size)
{
	const struct cursor code = binary_code(b, address);

	return code.size >= size && memcmp(code.base, bytes, size) == 0;
}

bool
binary_displacement(const struct binary *b, uint64_t offset, uint64_t length,
    uint64_t *displacement)
{
	uint64_t best = 0;

	/* lld's segments share pages, so a mapping may touch two. */
	for (const GElf_Phdr *p = b->code; p < b->code + b->ncode; p++) {
		const uint64_t from = max_u64(offset, p->p_offset);
		const uint64_t to =
		    min_u64(offset + length, p->p_offset + p->p_filesz);

		if (from < to && to - from > best) {
			best = to - from;
			*displacement = p->p_vaddr - p->p_offset;
		}
	}
	return best > 0;
}
