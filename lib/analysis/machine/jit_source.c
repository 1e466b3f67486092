#include "analysis/machine/jit_source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/util/failure.h"
#include "base/clock.h"

/* While samples flow, a map is read at least this often, this much at a time.
 */
#define READ_EVERY_NS (10 * NS_PER_MS)
#define READ_BYTES (UINT64_C(256) << 10)

enum { RECENT = 512, ANCESTORS_MAX = 8 };
/* The top bits of a function's id. */
enum origin { OF_MAP = 1, OF_DUMP, OF_JVM, OF_PARENT };

/* A look-up in the files, which holds while the source is at that version. */
struct jit_recent {
	uint64_t address, version;
	struct jit_function function;
};

struct jit_source *
jit_source_create(const struct perf_map_origin *origin)
{
	struct jit_source *s = calloc(1, sizeof(*s));

	if (s == NULL || (s->map = perf_map_create(origin)) == NULL) {
		free(s);
		return NULL;
	}
	s->users = 1;
	s->live = origin->live;
	return s;
}

struct jit_source *
jit_source_share(struct jit_source *s)
{
	if (s != NULL)
		s->users++;
	return s;
}

static void
forget_recent(struct jit_source *s)
{
	free(s->recent);
	s->recent = NULL;
}

void
jit_source_open_dump(struct jit_source *s, const char *path, uint64_t inode)
{
	const uid_t owner = s->map->owner;
	const char *problem = NULL;
	struct stat status;
	const int fd = regular_open(path, O_NOFOLLOW, &status);

	if (fd < 0)
		problem = errno == ENOENT ? "is missing" : "cannot be read";
	else if (owner != (uid_t)-1 && status.st_uid != owner &&
	    status.st_uid != 0)
		problem = "belongs to another user than the process";
	else if (inode != 0 && status.st_ino != inode)
		problem = "is not the file that the process wrote";
	if (problem != NULL) {
		warning("generated code may lack names: %s %s", path, problem);
		if (fd >= 0)
			(void)close(fd);
		return;
	}
	jit_source_unload(s);
	jitdump_free(s->dump);
	s->dump = jitdump_create(fd, path);
	s->loaded = 0;
}

static void
read_files(struct jit_source *s, uint64_t budget)
{
	s->read_at_ns = monotonic_ns();
	s->loading = !perf_map_read(s->map, budget);
	if (s->dump != NULL)
		jitdump_read(s->dump);
	s->complete = !s->live;
}

void
jit_source_read(struct jit_source *s)
{
	if (!s->complete)
		read_files(s, UINT64_MAX);
}

static void
advance(struct jit_source *s, uint64_t time_ns)
{
	const struct jitdump *const d = s->dump;

	if (!s->live) {
		jit_source_read(s);
	} else if (time_ns > s->read_at_ns ||
	    excess(time_ns, s->read_for_ns) >= READ_EVERY_NS) {
		s->read_for_ns = time_ns;
		read_files(s, READ_BYTES);
	}
	while (d != NULL && s->loaded < d->names.count &&
	    d->loads[s->loaded].time_ns <= time_ns)
		s->loaded++;
}

bool
jit_source_lags(const struct jit_source *s, uint64_t time_ns)
{
	const struct jitdump *const d = s->dump;

	/* V8 writes its dump 2 MiB at a time. */
	return d != NULL && s->live && !d->stopped &&
	    (d->offset == 0 || d->from_v8) &&
	    (d->names.count == 0 ||
		d->loads[d->names.count - 1].time_ns < time_ns);
}

static struct jit_function
function_of(const struct symbol *symbol, enum origin origin)
{
	return (struct jit_function) { .symbol = symbol,
		.id = symbol != NULL ? (uint64_t)origin << 32 | symbol->rank :
				       0 };
}

static struct jit_function
find_in_files(const struct jit_source *s, uint64_t address, uint64_t time_ns)
{
	/* A later line may yet replace any that has been read. */
	const struct symbol *const listed =
	    s->loading ? NULL : range_map_newest(&s->map->names, address);
	const struct symbol *dumped = NULL;
	struct jit_function f;

	if (s->dump != NULL)
		dumped = s->untimed || !s->dump->timed ?
		    jitdump_find_sole(s->dump, address) :
		    jitdump_find(s->dump, address, time_ns);
	if (dumped == NULL ||
	    (listed != NULL && jit_source_lags(s, time_ns) &&
		(listed->start != dumped->start ||
		    strcmp(listed->name, dumped->name) != 0)))
		return function_of(listed, OF_MAP);
	f = function_of(dumped, OF_DUMP);
	f.dump = s->dump;
	return f;
}

static struct jit_function
find_own(struct jit_source *s, uint64_t address, uint64_t time_ns)
{
	const struct range_map *const listed = &s->map->names;
	struct jit_recent *recent;
	uint64_t version;

	advance(s, time_ns);
	if (listed->count == 0 && s->dump == NULL)
		return (struct jit_function) { 0 };
	if (s->recent == NULL)
		s->recent = calloc(RECENT, sizeof(*s->recent));
	/* A question about the past has an answer of its own. */
	if (s->recent == NULL || s->loading ||
	    (s->loaded > 0 && s->dump->loads[s->loaded - 1].time_ns > time_ns))
		return find_in_files(s, address, time_ns);
	version = hash_mix((uint64_t)s->map->lines << 32 | listed->count,
	    s->dump != NULL ? s->dump->names.count << 32 | s->loaded : 0);
	recent = &s->recent[hash_mix(address, 0) % RECENT];
	if (recent->address != address || recent->version != version)
		*recent = (struct jit_recent) { address, version,
			find_in_files(s, address, time_ns) };
	return recent->function;
}

struct jit_function
jit_source_find(struct jit_source *s, uint64_t address, uint64_t time_ns)
{
	const struct hotspot_blob *blob;
	struct jit_function f;

	if (s->jvm != NULL) {
		f = function_of(
		    hotspot_find(s->jvm, address, time_ns, &blob), OF_JVM);
		f.blob = blob;
		if (f.symbol != NULL)
			return f;
	}
	f = find_own(s, address, time_ns);
	for (uint64_t up = 1; f.symbol == NULL && !s->loading &&
	     s->parent != NULL && up <= ANCESTORS_MAX;
	     up++) {
		s = s->parent;
		f = find_own(s, address, time_ns);
		f.id += f.symbol != NULL ? up * OF_PARENT << 32 : 0;
	}
	return f;
}

size_t
jit_source_bytes(const struct jit_source *s)
{
	if (s == NULL)
		return 0;
	return range_map_bytes(&s->map->names) + jitdump_bytes(s->dump) +
	    hotspot_bytes(s->jvm) +
	    s->rows.set.capacity * sizeof(*s->rows.set.items) +
	    s->rows.by_address.mask * sizeof(struct table_slot);
}

void
jit_rows_clear(struct jit_rows *rows)
{
	table_free(&rows->by_address);
	cfi_row_set_clear(&rows->set);
	*rows = (struct jit_rows) { 0 };
}

void
jit_source_unload(struct jit_source *s)
{
	if (s == NULL)
		return;
	perf_map_rewind(s->map);
	if (s->dump != NULL && !s->dump->stopped) {
		jitdump_rewind(s->dump);
		s->loaded = 0;
	}
	hotspot_forget(s->jvm);
	jit_rows_clear(&s->rows);
	forget_recent(s);
	s->complete = false;
	s->read_at_ns = 0;
}

void
jit_source_release(struct jit_source *s)
{
	while (s != NULL && --s->users == 0) {
		struct jit_source *const parent = s->parent;

		jit_source_unload(s);
		perf_map_free(s->map);
		jitdump_free(s->dump);
		hotspot_free(s->jvm);
		free(s);
		s = parent;
	}
}
