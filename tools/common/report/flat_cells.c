#include "common/report/flat_cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "analysis/util/text.h"
#include "analysis/view/labels.h"
#include "common/output/message.h"
#include "common/output/terminal.h"

#define HOT_SHARE 0.10
#define WARM_SHARE 0.025

static bool
is_time(const struct flat_run *run)
{
	return strcmp(run->unit, "ns") == 0;
}

struct number_text
flat_amount(const struct flat_run *run, double amount)
{
	const bool seconds = amount >= 999.5e6;
	const double scaled = amount / (seconds ? 1e9 : 1e6);
	struct number_text number;

	if (!is_time(run) || amount == 0)
		return number_real(amount, 0);
	(void)snprintf(number.text, sizeof(number.text), "%.*f %s",
	    scaled >= 99.95     ? 0 :
		scaled >= 9.995 ? 1 :
		scaled >= 0.1   ? 2 :
				  3,
	    scaled, seconds ? "s" : "ms");
	return number;
}

struct number_text
flat_whole(const struct flat_run *run)
{
	const struct tally *whole = &run->whole;
	const struct number_text amount =
	    flat_amount(run, (double)whole->amount);
	struct number_text text;

	if (whole->samples == 0)
		return (struct number_text) { "no samples" };
	if (is_time(run) || (run->sampled && whole->amount != whole->samples))
		(void)snprintf(text.text, sizeof(text.text),
		    "%.26s in %.22s %s%s", amount.text,
		    number_count(whole->samples).text,
		    run->model == NOISE_WAITS ? "wait" : "sample",
		    whole->samples == 1 ? "" : "s");
	else
		(void)snprintf(text.text, sizeof(text.text), "%.26s %.16s",
		    amount.text, run->unit);
	return text;
}

struct number_text
flat_percent(double fraction)
{
	struct number_text number;

	if (fraction > 0 && fraction < 0.0005)
		return (struct number_text) { "<0.1%" };
	if (fraction < 1 && fraction >= 0.9995)
		return (struct number_text) { ">99.9%" };
	(void)snprintf(
	    number.text, sizeof(number.text), "%.1f%%", 100 * fraction);
	return number;
}

struct number_text
flat_margin(const struct share *share)
{
	struct number_text number;

	(void)snprintf(number.text, sizeof(number.text), "\u00b1%.1f",
	    ceil(1000 * share_margin(share)) / 10);
	return number;
}

const char *
flat_share_colour(double fraction)
{
	if (fraction < WARM_SHARE)
		return NULL;
	return fraction >= HOT_SHARE ? COLOUR_RED : COLOUR_YELLOW;
}

void
flat_add_heading(struct grid *grid, enum grid_align align, const char *title)
{
	grid_add(grid, align, "%s", title);
	grid_colour(grid, COLOUR_BOLD);
}

void
flat_add_share_headings(
    struct grid *grid, const struct flat_run *run, const char *title)
{
	flat_add_heading(grid, GRID_RIGHT, title);
	flat_add_heading(grid, GRID_RIGHT, run->sampled ? "\u00b1" : "");
}

void
flat_add_estimate(struct grid *grid, const struct share *share, bool sampled)
{
	grid_add(grid, GRID_RIGHT, "%s", flat_percent(share->value).text);
	if (flat_share_colour(share->value) != NULL)
		grid_colour(grid, flat_share_colour(share->value));
	if (sampled)
		grid_add(grid, GRID_RIGHT, "%s", flat_margin(share).text);
	else
		grid_skip(grid);
	grid_colour(grid, COLOUR_FAINT);
}

void
flat_add_share(
    struct grid *grid, const struct flat_run *run, const struct tally *tally)
{
	const struct share share = flat_share(run, tally);

	flat_add_estimate(grid, &share, run->sampled);
}

/* A comparison's rows have no ids. */
static unsigned
keys_of(const struct flat_profile *flat)
{
	const unsigned keys = flat_groupings[flat->by].keys;

	return flat->baseline.event != NULL ?
	    keys & ~(unsigned)(KEY_PID | KEY_TID) :
	    keys;
}

static bool
shows_object(const struct grid *grid, const struct flat_profile *flat)
{
	return (keys_of(flat) & KEY_OBJECT) != 0 &&
	    grid->width >=
	    (flat->by == BY_LINE ? COLUMNS_FOR_ALL + 20 : COLUMNS_FOR_OBJECT);
}

void
flat_add_key_headings(struct grid *grid, const struct flat_profile *flat)
{
	const unsigned keys = keys_of(flat);

	if ((keys & (KEY_PID | KEY_TID)) != 0)
		flat_add_heading(
		    grid, GRID_RIGHT, (keys & KEY_TID) != 0 ? "TID" : "PID");
	flat_add_heading(grid, GRID_NAME, flat_groupings[flat->by].heading);
	if ((keys & KEY_LINE) != 0)
		flat_add_heading(grid, GRID_NAME, "Line");
	if (shows_object(grid, flat))
		flat_add_heading(grid, GRID_LESSER_NAME, "Object");
	if (flat->by == BY_THREAD)
		flat_add_heading(grid, GRID_NAME, "Process");
	grid_end_row(grid);
}

void
flat_add_key(struct grid *grid, const struct flat_profile *flat, uint32_t row,
    const char *prefix)
{
	const struct flat_key *key = &flat->rows.keys[row];
	const unsigned keys = keys_of(flat);

	if ((keys & (KEY_PID | KEY_TID)) != 0)
		grid_add(grid, GRID_RIGHT, "%" PRId32,
		    (keys & KEY_TID) != 0 ? key->tid : key->pid);
	grid_add(grid, GRID_NAME, "%s%s", prefix, key->name);
	if (key->file != NULL)
		grid_add(grid, GRID_NAME, "%s:%" PRIu32, path_base(key->file),
		    key->line);
	else if ((keys & KEY_LINE) != 0)
		grid_add(grid, GRID_NAME, "?");
	if (shows_object(grid, flat)) {
		grid_add(grid, GRID_LESSER_NAME, "%s",
		    key->object != NULL ? path_base(key->object) : "");
		grid_colour(grid, COLOUR_FAINT);
	}
	if ((keys & KEY_TID) != 0)
		grid_add(
		    grid, GRID_NAME, "%s %" PRId32, key->process, key->pid);
	else if (key->process != NULL)
		grid_add(grid, GRID_NAME, "%s", key->process);
	grid_end_row(grid);
}

void
flat_put_paragraph(FILE *out, size_t columns, const char *format, ...)
{
	char text[8192];
	va_list args;
	char *clean;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if ((clean = text_clean(text, NULL)) != NULL)
		terminal_put_wrapped(out, clean, columns);
	free(clean);
}

void
flat_put_notes(
    FILE *out, size_t columns, const struct notes *notes, const char *prefix)
{
	for (size_t i = 0; i < notes->count; i++)
		flat_put_paragraph(
		    out, columns, "%s%s", prefix, notes->lines[i]);
}

void
flat_open_json(struct json *json, const struct flat_profile *flat, uint32_t row,
    const char *type)
{
	const struct flat_key *key = &flat->rows.keys[row];
	const unsigned keys = keys_of(flat);

	json_open(json, '{');
	json_text(json_key(json, "type"), type);
	json_text(json_key(json, "name"), key->name);
	if ((keys & KEY_OBJECT) != 0)
		json_text(json_key(json, "object"), key->object);
	if ((keys & KEY_LINE) != 0) {
		json_text(json_key(json, "file"), key->file);
		json_double(json_key(json, "line"),
		    key->line != 0 ? (double)key->line : (double)NAN);
	}
	if (key->process != NULL)
		json_text(json_key(json, "process"), key->process);
	if ((keys & KEY_PID) != 0)
		json_i64(json_key(json, "pid"), key->pid);
	if ((keys & KEY_TID) != 0)
		json_i64(json_key(json, "tid"), key->tid);
	json_text(json_key(json, "event"), flat->run.event);
	json_text(json_key(json, "unit"), flat->run.unit);
}

static void
put_tally_json(struct json *json, const struct flat_run *run,
    const struct tally *tally, const char *const names[static 5])
{
	const struct share share = flat_share(run, tally);

	json_u64(json_key(json, names[0]), tally->amount);
	json_u64(json_key(json, names[1]), tally->samples);
	json_double(json_key(json, names[2]), share.value);
	json_double(json_key(json, names[3]), share.low);
	json_double(json_key(json, names[4]), share.high);
}

void
flat_put_cost_json(struct json *json, const struct flat_run *run,
    const struct tally *self, const struct tally *total)
{
	put_tally_json(json, run, self,
	    (const char *const[]) { "self", "self_samples", "self_share",
		"self_low", "self_high" });
	put_tally_json(json, run, total,
	    (const char *const[]) { "total", "total_samples", "total_share",
		"total_low", "total_high" });
}

void
flat_close_json(struct json *json)
{
	json_close(json, '}');
	put_char(json->out, '\n');
	json->after_value = false;
}
