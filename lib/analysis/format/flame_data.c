#include "analysis/format/flame_data.h"

#include "analysis/format/flame_samples.h"
#include "analysis/format/flame_tracks.h"
#include "analysis/util/number_text.h"

enum {
	/* Beyond these, the page is slow however well they compress. */
	NODES_MAX = 3000000,
	ROWS_MAX = 2000000,
	/* Steps in the recording, once times must be rounded and at worst. */
	TICKS_FIRST = 1 << 14,
	TICKS_FEWEST = 1 << 8
};

struct flame_data {
	const struct flame *flame;
	const struct timeline *timeline;
	uint64_t tick_ns, rarest;
	const bool *wanted;
	struct flame_stacks stacks;
	struct flame_samples samples;
	struct flame_tracks tracks;
};

static bool
pack_samples(struct flame_data *d, size_t most_rows)
{
	/* Past both, it is known that they do not fit, and weigh the most. */
	const struct flame_samples_limit limit = { most_rows,
		d->stacks.nodes <= NODES_MAX ? d->stacks.pack.size : 0 };

	return flame_samples_pack(
	    &d->samples, d->flame, d->timeline, &d->stacks, d->tick_ns, limit);
}

static bool
pack_all(struct flame_data *d, bool stacks_too)
{
	if (stacks_too &&
	    (!flame_stacks_pack(&d->stacks, d->flame, d->wanted, d->rarest) ||
		(d->timeline != NULL &&
		    !flame_tracks_pack(&d->tracks, &d->stacks))))
		return false;
	return pack_samples(d, ROWS_MAX);
}

static bool
fits(const struct flame_data *d, size_t room)
{
	return d->stacks.nodes <= NODES_MAX && d->samples.rows <= ROWS_MAX &&
	    pack_text_size(&d->stacks.pack) + pack_text_size(&d->samples.pack) +
		pack_text_size(&d->tracks.states) +
		pack_text_size(&d->tracks.marks) <=
	    room;
}

/* False if times are as coarse as is of any use. */
static bool
round_times_more(struct flame_data *d)
{
	const uint64_t length_ns = d->timeline != NULL ?
	    d->timeline->end_ns - d->timeline->start_ns :
	    0;

	if (d->tick_ns >= length_ns / TICKS_FEWEST)
		return false;
	do
		d->tick_ns *= 10;
	while (d->tick_ns < length_ns / TICKS_FIRST);
	return true;
}

/* Takes detail from the larger of the stacks and the samples, until they fit.
 */
static bool
pack_to_fit(struct flame_data *d, size_t room)
{
	const struct report *report = d->flame->report;
	const uint64_t samples = report->profile->quality.samples +
	    (report->baseline != NULL ?
		    report->baseline->profile->quality.samples :
		    0);
	bool ok = pack_all(d, true);

	while (ok && !fits(d, room)) {
		const bool can_shorten = d->rarest < samples / 1000;
		const bool samples_weigh = d->stacks.nodes <= NODES_MAX &&
		    d->samples.pack.size > d->stacks.pack.size;

		if ((samples_weigh || !can_shorten) && round_times_more(d)) {
			ok = pack_all(d, false);
		} else if (can_shorten) {
			d->rarest *= d->rarest < 4 ? 2 : 4;
			ok = pack_all(d, true);
		} else {
			return d->samples.rows <= ROWS_MAX ||
			    pack_samples(d, SIZE_MAX);
		}
	}
	return ok;
}

static void
note_left_out(struct notes *notes, const struct flame_data *d)
{
	const struct flame_tracks *tracks = &d->tracks;

	if (d->tick_ns > NS_PER_US)
		note(notes, "the times of samples are rounded down to %s",
		    number_time(d->tick_ns).text);
	if (d->stacks.shortened != 0)
		note(notes,
		    "calls with fewer than %s samples are shown as " FLAME_LEFT_OUT
		    ", in the stacks of %s samples: Self is exact, and Total "
		    "may be too low",
		    number_count(d->rarest).text,
		    number_count(d->stacks.shortened).text);
	if (tracks->shortest_state_ns != 0)
		note(notes,
		    "states shorter than %s are summed, without their stacks "
		    "and wakers",
		    number_time(tracks->shortest_state_ns).text);
	if (tracks->regions_left_out != 0)
		note(notes, "%s regions shorter than %s are left out",
		    number_count(tracks->regions_left_out).text,
		    number_time(tracks->shortest_region_ns).text);
}

static void
put_pack(struct json *json, const char *name, const struct pack *pack)
{
	json_new_line(json);
	pack_put(pack, json_key(json, name));
}

static bool
put_data(struct json *json, const struct flame_data *d)
{
	struct notes notes = { 0 };

	note_left_out(&notes, d);
	json_open(json, '{');
	json_open(json_key(json, "leftOut"), '[');
	for (size_t i = 0; i < notes.count; i++)
		json_text(json, notes.lines[i]);
	json_close(json, ']');
	notes_free(&notes);
	json_text(json_key(json, "rareLabel"), FLAME_LEFT_OUT);
	json_u64(json_key(json, "tick"), d->tick_ns);
	json_u64(json_key(json, "stackCount"), d->stacks.count);
	json_u64(json_key(json, "nodeCount"), d->stacks.nodes);
	json_u64(json_key(json, "rowCount"), d->samples.rows);
	json_open(json_key(json, "regionNames"), '[');
	for (size_t i = 0; i < d->tracks.names.count; i++)
		json_text(json, d->tracks.names.items[i].text);
	json_close(json, ']');
	put_pack(json, "stacks", &d->stacks.pack);
	put_pack(json, "samples", &d->samples.pack);
	put_pack(json, "states", &d->tracks.states);
	put_pack(json, "marks", &d->tracks.marks);
	json_close(json, '}');
	return !notes.failed;
}

bool
flame_put_data(struct json *json, const struct flame *flame,
    const struct timeline *timeline, size_t room)
{
	bool *wanted = calloc(flame->stacks.nnodes + 1, sizeof(*wanted));
	struct flame_data d = { flame, timeline, NS_PER_US, .rarest = 1,
		.wanted = wanted,
		.tracks = { .flame = flame, .timeline = timeline } };
	bool ok = wanted != NULL;

	if (ok && timeline != NULL)
		flame_tracks_plan(&d.tracks, wanted);
	ok = ok && pack_to_fit(&d, room) && put_data(json, &d);
	flame_tracks_free(&d.tracks);
	pack_free(&d.samples.pack);
	flame_stacks_free(&d.stacks);
	free(wanted);
	return ok;
}
