/* A gmon file for each event and sampled object: DIR/EVENT/OBJECT.gmon. */
#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "analysis/format/format.h"
#include "analysis/format/gmon_file.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/outfile.h"
#include "analysis/util/overwrite.h"
#include "analysis/util/text.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "analysis/view/report.h"
#include "base/array.h"

enum { STEM_MAX = 200, NAMESAKES_MAX = 999 };

struct gmon_counts {
	struct gmon_count *items;
	size_t count, capacity;
	struct table index;
};

static inline bool
add_count(struct gmon_counts *counts, struct gmon_count wanted)
{
	const uint64_t key = hash_mix(hash_mix(wanted.to, wanted.from),
	    (uint64_t)wanted.series << 32 | wanted.object);
	size_t step = 0;
	uint32_t index;

	while (counts->count > 0 &&
	    (index = table_next(&counts->index, key, &step)) != TABLE_NONE) {
		struct gmon_count *old = &counts->items[index];

		if (old->to == wanted.to && old->from == wanted.from &&
		    old->arc == wanted.arc && old->object == wanted.object &&
		    old->series == wanted.series) {
			old->count += wanted.count;
			return true;
		}
	}
	if (!ARRAY_RESERVE(
		counts->items, counts->capacity, counts->count + 1) ||
	    !table_add(&counts->index, key, (uint32_t)counts->count))
		return false;
	counts->items[counts->count++] = wanted;
	return true;
}

static uint32_t
object_at(const struct profile *p, const struct profile_location *at)
{
	return at->mapping != PROFILE_NONE ? p->mappings[at->mapping].object :
					     PROFILE_NONE;
}

/* What a location is to gprof. */
struct gmon_location {
	uint32_t object;
	uint64_t address, entry; /* its own, and its function's */
};

static struct gmon_location *
convert_locations(const struct profile *p)
{
	struct gmon_location *locations =
	    calloc(p->nlocations + 1, sizeof(*locations));

	for (size_t i = 0; locations != NULL && i < p->nlocations; i++) {
		const struct profile_location *at = &p->locations[i];
		const struct profile_function *function =
		    location_function(p, at);

		locations[i] =
		    (struct gmon_location) { object_at(p, at), at->address,
			    function->named ? function->start : at->address };
	}
	return locations;
}

/* Adds the amount to calls[] of each node that was called within the depth. */
static bool
count_entry(struct gmon_counts *counts, const struct report *report,
    const struct gmon_location *locations, const struct profile_entry *entry,
    uint64_t *calls)
{
	const struct profile *p = report->profile;
	const struct gmon_location *leaf =
	    &locations[p->nodes[entry->leaf].location];
	const struct gmon_count bucket = { .series =
					       report->series_of[entry->event],
		.object = leaf->object,
		.to = leaf->address - leaf->address % GMON_BUCKET_BYTES,
		.count = series_amount(series_of_event(report, entry->event),
		    entry->samples, entry->weight) };
	uint32_t node = entry->leaf;

	for (unsigned depth = 1; depth < report->options.depth &&
	     p->nodes[node].caller != PROFILE_NONE;
	     depth++, node = p->nodes[node].caller)
		calls[node] += bucket.count;
	return bucket.object == PROFILE_NONE || add_count(counts, bucket);
}

/* Takes calls[] zeroed, and leaves it so. */
static bool
count_series(struct gmon_counts *counts, const struct report *report,
    const struct gmon_location *locations, uint32_t series, uint64_t *calls)
{
	const struct profile *p = report->profile;

	for (size_t i = 0; i < p->nentries; i++)
		if (report->series_of[p->entries[i].event] == series &&
		    !count_entry(
			counts, report, locations, &p->entries[i], calls))
			return false;
	for (size_t i = 0; i < p->nnodes; i++) {
		const struct gmon_location *callee, *caller;

		if (calls[i] == 0)
			continue;
		callee = &locations[p->nodes[i].location];
		caller = &locations[p->nodes[p->nodes[i].caller].location];
		if (callee->object != PROFILE_NONE &&
		    callee->object == caller->object &&
		    !add_count(counts,
			(struct gmon_count) { series, callee->object, true,
			    callee->entry, caller->address, calls[i] }))
			return false;
		calls[i] = 0;
	}
	return true;
}

static int
compare_counts(const void *left, const void *right)
{
	const struct gmon_count *a = left, *b = right;

	if (a->object != b->object)
		return compare_u64(a->object, b->object);
	if (a->series != b->series)
		return compare_u64(a->series, b->series);
	if (a->arc != b->arc)
		return compare_u64(a->arc, b->arc);
	return a->to != b->to ? compare_u64(a->to, b->to) :
				compare_u64(a->from, b->from);
}

/*
 * Sums of periods soon pass what gprof can hold, so they are given in units of
 * 10 to this power. The mean period stays at 10 units or more.
 */
static unsigned
unit_exponent(const struct series *series)
{
	const uint64_t most = max_u64(1 << 24, 100 * series->samples);
	unsigned exponent = 0;

	if (!series_period_varies(series))
		return 0;
	for (uint64_t total = series_shown(series, series->weight);
	     total > most; total /= 10)
		exponent++;
	return exponent;
}

static uint64_t
in_gmon_units(const struct series *series, uint64_t amount)
{
	uint64_t unit = 1;

	for (unsigned i = unit_exponent(series); i > 0; i--)
		unit *= 10;
	amount = series_shown(series, amount);
	return amount / unit + (amount % unit > (unit - 1) / 2);
}

static bool
count_all(struct gmon_counts *counts, const struct report *report)
{
	struct gmon_location *locations = convert_locations(report->profile);
	uint64_t *calls = calloc(report->profile->nnodes + 1, sizeof(*calls));
	bool ok = locations != NULL && calls != NULL;

	for (uint32_t i = 0; ok && i < report->nseries; i++)
		ok = report->series[i].samples == 0 ||
		    count_series(counts, report, locations, i, calls);
	free(locations);
	free(calls);
	if (!ok)
		return false;
	for (size_t i = 0; i < counts->count; i++) {
		struct gmon_count *count = &counts->items[i];

		count->count =
		    in_gmon_units(&report->series[count->series], count->count);
	}
	if (counts->count > 0)
		qsort(counts->items, counts->count, sizeof(*counts->items),
		    compare_counts);
	return true;
}

/* A file name that is one harmless word, whatever the log held. */
static void
make_stem(char stem[STEM_MAX + 1], const char *text)
{
	size_t n = 0;

	for (; text[n] != '\0' && n < STEM_MAX; n++) {
		const char c = text[n], lower = (char)(c | 0x20);
		const bool plain = (lower >= 'a' && lower <= 'z') ||
		    (c >= '0' && c <= '9') ||
		    (n > 0 && strchr(".-+,:=@", c) != NULL);

		stem[n] = (char)(plain ? c : '_');
	}
	if (n == 0)
		stem[n++] = '_';
	stem[n] = '\0';
}

/* A name that no other in the set has; the set keeps it. */
static const char *
unique_name(struct labels *taken, const char *text)
{
	char stem[STEM_MAX + 1], name[STEM_MAX + sizeof("~999")];

	make_stem(stem, text);
	for (unsigned i = 0; i <= NAMESAKES_MAX; i++) {
		const size_t before = taken->count;

		(void)snprintf(
		    name, sizeof(name), i == 0 ? "%s" : "%s~%03u", stem, i);
		if (labels_intern(taken, name, NULL, LABEL_USER) ==
		    TABLE_NONE) {
			(void)failure_no_memory();
			return NULL;
		}
		if (taken->count > before)
			return taken->items[before].text;
	}
	(void)failure_set(FAILURE_CANNOT_CREATE,
	    "over %d gmon files would be called \"%s\"; narrow the report with "
	    "%s",
	    NAMESAKES_MAX, stem, front_end->process);
	return NULL;
}

/* The log chooses these names, so a link that has one is never followed. */
static int
check_kind(const char *path, mode_t kind)
{
	struct stat st;

	if (lstat(path, &st) != 0 || (st.st_mode & S_IFMT) == kind)
		return 0;
	return failure_set(FAILURE_CANNOT_CREATE,
	    "\"%s\" is in the way of the gmon files; remove it, or choose another "
	    "directory with %s",
	    path, front_end->gmon_dir);
}

static int
store_at(char *path, const struct gmon_file *gmon)
{
	char *slash = strrchr(path, '/');
	struct outfile file;
	struct writer out;

	*slash = '\0';
	if (check_kind(path, S_IFDIR) < 0)
		return -1;
	if (mkdir(path, 0777) != 0 && errno != EEXIST)
		return failure_set(FAILURE_SYSTEM,
		    "cannot make \"%s\": %s; choose another directory with %s",
		    path, strerror(errno), front_end->gmon_dir);
	*slash = '/';
	if (check_kind(path, S_IFREG) < 0 ||
	    overwrite_check(front_end->gmon, path) < 0 ||
	    outfile_open(&file, path) < 0)
		return -1;
	writer_start(&out, file.stream);
	gmon_write(gmon, &out);
	(void)writer_flush(&out);
	return outfile_commit(&file);
}

struct gmon_writer {
	const struct report *report;
	struct writer *map;
	struct labels folders; /* one for each series, in order */
	struct labels files;
	uint32_t object; /* of the map's unfinished line */
	const char *name;
};

static int
begin_object(struct gmon_writer *p, uint32_t object)
{
	const char *path = p->report->profile->objects[object].path;

	p->object = object;
	p->name = unique_name(&p->files, path_base(path));
	if (p->name == NULL)
		return -1;
	put_string(p->map, "\n \"");
	text_put(writer_flush(p->map), path, "\"");
	put_format(p->map, "\" => \"%s.gmon\"", p->name);
	return 0;
}

static void
warn_if_clipped(const char *path, const struct gmon_count *counts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (counts[i].count > GMON_COUNT_MAX) {
			warning(
			    "\"%s\" has counts too large for gprof, which are clipped; use %s or %s",
			    path, front_end->callgrind, front_end->pprof);
			return;
		}
}

/* The counts are those of one object and series. */
static int
write_file(struct gmon_writer *p, const struct gmon_count *first, size_t count)
{
	const struct report *report = p->report;
	const struct profile_object *object =
	    &report->profile->objects[first->object];
	const char *folder = p->folders.items[first->series].text;
	const struct series *series = &report->series[first->series];
	char unit[32];
	struct gmon_file gmon = { .buckets = first,
		.text_start = object->text_start,
		.text_end = object->text_end,
		.unit = series_unit(series),
		.narrow_addresses = report->profile->machine == EM_386 ||
		    report->profile->machine == EM_ARM,
		/* Only that layout can say that it does not count samples. */
		.wide =
		    report->options.gmon_wide || series_period_varies(series) };
	uint64_t total = 0;
	char *path;
	int status;

	for (; gmon.nbuckets < count && !first[gmon.nbuckets].arc;
	     gmon.nbuckets++)
		total += first[gmon.nbuckets].count;
	if (gmon.nbuckets == 0)
		return 0;
	if (unit_exponent(series) != 0) {
		(void)snprintf(unit, sizeof(unit), "1e%u %s",
		    unit_exponent(series),
		    series_amount_is_ns(series) ? "us" : gmon.unit);
		gmon.unit = unit;
	}
	gmon.arcs = first + gmon.nbuckets;
	gmon.narcs = count - gmon.nbuckets;
	if (first->object != p->object && begin_object(p, first->object) < 0)
		return -1;
	put_format(p->map, " %s/%" PRIu64, folder, total);
	if (asprintf(&path, "%s/%s/%s.gmon", report->options.gmon_dir, folder,
		p->name) < 0)
		return failure_no_memory();
	warn_if_clipped(path, first, count);
	status = store_at(path, &gmon);
	free(path);
	return status;
}

static int
write_files(struct gmon_writer *p, const struct gmon_counts *counts)
{
	size_t end;

	for (size_t i = 0; i < p->report->nseries; i++)
		if (unique_name(
			&p->folders, p->report->series[i].event->name) == NULL)
			return -1;
	for (size_t i = 0; i < counts->count; i = end) {
		const struct gmon_count *first = &counts->items[i];

		for (end = i; end < counts->count &&
		     counts->items[end].object == first->object &&
		     counts->items[end].series == first->series;)
			end++;
		if (write_file(p, first, end - i) < 0)
			return -1;
	}
	return 0;
}

static void
explain_gmon(const struct report *report, struct writer *out)
{
	if (report->options.gmon_dir != NULL)
		put_string(out,
		    " gprof's seconds are not time: divide them by what it says each sample counts as\n");
}

static int
write_gmon(const struct report *report, struct writer *out)
{
	struct gmon_writer files = { report, out, .object = PROFILE_NONE };
	struct gmon_counts counts = { 0 };
	int status = 0;

	put_string(out, "MAP:");
	if (report->options.gmon_dir != NULL)
		status = count_all(&counts, report) ?
		    write_files(&files, &counts) :
		    failure_no_memory();
	put_char(out, '\n');
	free(counts.items);
	table_free(&counts.index);
	labels_free(&files.folders);
	labels_free(&files.files);
	return status;
}

const struct report_format format_gmon = {
	.name = "gmon",
	.letter = 'M',
	.help = "the map of gmon files",
	.prose = true,
	.write = write_gmon,
	.explain = explain_gmon,
};
