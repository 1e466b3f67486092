/* A flame graph with no script: the command and notes, then a panel for each
 * event. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "analysis/format/flame.h"
#include "analysis/format/flame_svg.h"
#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "analysis/view/tree.h"

/* In pixels. Positions along a row are in tenths of them. */
enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW = 16,
	HEADING = 28,
	SWATCH = 10,
	GONE_SHOWN = 5,
	CHARACTER = 7,
	NARROWEST_TENTHS = 3,
	SPAN_TENTHS = (WIDTH - 2 * MARGIN) * 10,
	NOTE_CHARACTERS = (WIDTH - 2 * MARGIN) / CHARACTER
};

struct svg_panel {
	struct writer *out;
	const struct flame_series *series;
	uint64_t total;
	struct branches branches;
	struct noise_rule rule;
	struct notes gone; /* the functions that only the baseline has */
	unsigned top;      /* of the frames */
};

struct svg_picture {
	const struct flame *flame;
	char *command;            /* escaped */
	struct svg_panel *panels; /* by series */
};

static uint64_t
tenths(const struct svg_panel *p, uint64_t amount)
{
	return mul_div_u64(amount, SPAN_TENTHS, p->total);
}

static unsigned
colour(unsigned red, unsigned green, unsigned blue)
{
	return red << 16 | green << 8 | blue;
}

/* Red for what grew and blue for what shrank; faint if its share did not. */
static unsigned
change_colour(struct tally_change change, double size)
{
	const unsigned weak = (unsigned)(205 - 95 * size);

	if (change.verdict == TALLY_NOISE)
		return colour(222, 222, 222);
	if (change.verdict == TALLY_WITH_WHOLE)
		return change.difference > 0 ? colour(239, 217, 215) :
					       colour(215, 225, 239);
	return change.difference > 0 ?
	    colour(235 + (unsigned)(20 * size), weak, weak) :
	    colour(weak, (235 + weak) / 2, 235 + (unsigned)(20 * size));
}

static unsigned
label_colour(const struct label *label)
{
	const unsigned shade =
	    (unsigned)(hash_bytes(label->text, label->length, 0) % 50);

	switch (label->kind) {
	case LABEL_USER:
		return colour(250, 155 + shade, 85 + shade / 2);
	case LABEL_KERNEL:
		return colour(115 + shade, 205, 190);
	case LABEL_PROCESS:
		return colour(190, 200, 230);
	case LABEL_MARK:
		return colour(235, 165, 215);
	default:
		return colour(205, 205, 200);
	}
}

static unsigned
branch_colour(const struct svg_panel *p, const struct branch *branch)
{
	const double now = (double)branch->now.amount;
	const double old = (double)branch->baseline.amount;

	if (p->series->baseline == NULL)
		return label_colour(branch->label);
	return change_colour(
	    noise_judge(&p->rule, &branch->baseline, &branch->now),
	    fabs(now - old) / fmax(now, old));
}

static void
put_xml(struct writer *out, const char *text)
{
	if (strpbrk(text, "<>&\"'") == NULL)
		put_string(out, text);
	else
		text_put_xml(writer_flush(out), text);
}

/* Takes up to `most' columns off the text, which is escaped already. */
static const char *
put_part(struct writer *out, const char *text, size_t most)
{
	char part[TEXT_BYTES_PER_COLUMN * NOTE_CHARACTERS + 1];
	const size_t size = text_fit(text, &most);

	memcpy(part, text, size);
	part[size] = '\0';
	put_xml(out, part);
	return text + size;
}

/* Where the last part of a qualified name starts, outside any brackets. */
static const char *
unqualified(const char *name)
{
	const char *tail = name;
	int nesting = 0;

	for (const char *at = name; *at != '\0'; at++) {
		nesting +=
		    (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
		if (nesting == 0 && at[0] == ':' && at[1] == ':' &&
		    (isalnum((unsigned char)at[2]) || at[2] == '_'))
			tail = at + 2;
	}
	return tail;
}

/* A name that does not fit loses its scopes first, as in page/format.js. */
static void
put_shortened(struct writer *out, const char *name, size_t room)
{
	const size_t width = text_width(name);
	size_t dropped = width + 1 - room;

	if (width <= room) {
		put_xml(out, name);
	} else if (text_width(unqualified(name)) < room) {
		put_string(out, "&#8230;");
		put_xml(out, name + text_fit(name, &dropped));
	} else {
		(void)put_part(out, unqualified(name), room - 1);
		put_string(out, "&#8230;");
	}
}

static struct number_text
amount_text(const struct svg_panel *p, uint64_t amount)
{
	const struct profile_event *event = p->series->series->event;
	struct number_text text;

	if (p->series->weighed && event_is_time(event))
		return number_time(amount);
	(void)snprintf(text.text, sizeof(text.text), "%" PRIu64 " %s", amount,
	    p->series->weighed ? event_counts(event) : "samples");
	return text;
}

static void
put_amount(const struct svg_panel *p, uint64_t amount)
{
	put_string(p->out, amount_text(p, amount).text);
}

static void
put_tooltip(const struct svg_panel *p, const struct branch *branch)
{
	put_string(p->out, "<title>");
	put_xml(p->out, branch->label->text);
	put_format(p->out, " (%" PRIu64 " samples, %s%%", branch->now.samples,
	    number_percent(branch->now.amount, p->total, 2).text);
	if (p->series->weighed) {
		put_string(p->out, ", ");
		put_amount(p, branch->now.amount);
	}
	if (p->series->baseline != NULL) {
		put_string(p->out, "; baseline ");
		put_amount(p, branch->baseline.amount);
	}
	put_string(p->out, ")</title>");
}

static void
paint_branch(const struct svg_panel *p, const struct branch *branch)
{
	const uint64_t x = MARGIN * 10 + tenths(p, branch->offset);
	const uint64_t width = tenths(p, branch->now.amount);
	const unsigned y = p->top + branch->depth * ROW;
	const size_t fits = min_u64(
	    (width - min_u64(width, 50)) / 10 / CHARACTER, NOTE_CHARACTERS);

	put_string(p->out, "<g>");
	put_tooltip(p, branch);
	put_format(p->out,
	    "<rect x=\"%u.%u\" y=\"%u\" width=\"%u.%u\" height=\"%d\" fill=\"#%06x\"/>",
	    (unsigned)(x / 10), (unsigned)(x % 10), y, (unsigned)(width / 10),
	    (unsigned)(width % 10), ROW - 1, branch_colour(p, branch));
	if (fits >= 3) {
		put_format(p->out, "<text x=\"%u\" y=\"%u\">",
		    (unsigned)(x / 10) + 3, y + ROW - 5);
		put_shortened(p->out, branch->label->text, fits);
		put_string(p->out, "</text>");
	}
	put_string(p->out, "</g>\n");
}

/*
 * Each of the functions below moves *y past what it paints. With no writer, it
 * does only that, which measures the picture.
 */
static void
paint_text(struct writer *out, const char *style, const char *prefix,
    const char *text, unsigned *y)
{
	const size_t fits = NOTE_CHARACTERS - strlen(prefix);

	for (size_t columns = fits; *text != '\0'; columns = fits) {
		const size_t size = text_fit(text, &columns);

		*y += ROW;
		if (out != NULL) {
			put_format(out,
			    "<text class=\"%s\" x=\"%d\" y=\"%u\">%s", style,
			    MARGIN, *y, prefix);
			(void)put_part(out, text, fits);
			put_string(out, "</text>\n");
		}
		text += size;
	}
}

/* Entries go from right to left; this moves *x past one. */
static void
paint_legend_entry(struct writer *out, const char *name, unsigned fill,
    unsigned *x, unsigned y)
{
	*x -= (unsigned)strlen(name) * CHARACTER + 2 * SWATCH + 4;
	put_format(out,
	    "<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>"
	    "<text class=\"note\" x=\"%u\" y=\"%u\">%s</text>\n",
	    *x, y - SWATCH + 1, SWATCH, SWATCH, fill, *x + SWATCH + 4, y, name);
}

static void
paint_legend(const struct svg_panel *p, unsigned y)
{
	static const char *const kinds[] = { [LABEL_USER] = "user",
		[LABEL_KERNEL] = "kernel",
		[LABEL_UNNAMED] = "unnamed",
		[LABEL_PROCESS] = "process",
		[LABEL_MARK] = "not code" };
	static const struct {
		const char *name;
		struct tally_change change;
	} changes[] = { { "noise", { TALLY_NOISE, 0, 0 } },
		{ "less, same share", { TALLY_WITH_WHOLE, -1, 0 } },
		{ "more, same share", { TALLY_WITH_WHOLE, 1, 0 } },
		{ "shrank", { TALLY_SHRANK, -1, 0 } },
		{ "grew", { TALLY_GREW, 1, 0 } } };
	unsigned x = WIDTH, present = 0;

	if (p->series->baseline != NULL) {
		for (size_t i = 0; i < nitems(changes); i++)
			paint_legend_entry(p->out, changes[i].name,
			    change_colour(changes[i].change, 0.6), &x, y);
		return;
	}
	for (size_t i = 0; i < p->branches.count; i++)
		present |= 1U << p->branches.items[i].label->kind;
	for (size_t kind = nitems(kinds); kind-- > 0;)
		if ((present >> kind & 1) != 0)
			paint_legend_entry(p->out, kinds[kind],
			    label_colour(&(struct label) {
				.text = "", .kind = (enum label_kind)kind }),
			    &x, y);
}

static void
paint_panel(struct svg_panel *p, struct writer *out, unsigned *y)
{
	unsigned rows = 0;

	p->out = out;
	*y += HEADING;
	if (out != NULL) {
		put_format(
		    out, "<text class=\"head\" x=\"%d\" y=\"%u\">", MARGIN, *y);
		put_xml(out, p->series->series->title);
		put_format(out, ": %s", amount_text(p, p->total).text);
		if (p->series->baseline != NULL)
			put_format(out, ", against %s in the baseline",
			    amount_text(p, p->rule.before.amount).text);
		put_string(out, "</text>\n");
		paint_legend(p, *y);
	}
	for (size_t i = 0; i < p->gone.count; i++)
		paint_text(out, "gone", "gone: ", p->gone.lines[i], y);
	p->top = *y + ROW / 2;
	for (size_t i = 0; i < p->branches.count; i++) {
		if (p->branches.items[i].depth >= rows)
			rows = p->branches.items[i].depth + 1;
		if (out != NULL)
			paint_branch(p, &p->branches.items[i]);
	}
	*y = p->top + rows * ROW;
}

static void
paint_notes(const struct report *report, const char *prefix, struct writer *out,
    unsigned *y)
{
	for (size_t i = 0; i < report->notes.count; i++)
		paint_text(out, flame_note_is_flaw(report, i) ? "flaw" : "note",
		    prefix, report->notes.lines[i], y);
}

static void
paint_body(const struct svg_picture *picture, struct writer *out, unsigned *y)
{
	const struct flame *flame = picture->flame;
	const struct report *report = flame->report;
	bool empty = true;

	paint_text(out, "command", "", picture->command, y);
	for (size_t i = 0; i < flame->warnings.count; i++)
		paint_text(
		    out, "flaw", "warning: ", flame->warnings.lines[i], y);
	paint_notes(report, "", out, y);
	if (report->baseline != NULL)
		paint_notes(report->baseline, "baseline: ", out, y);
	for (size_t i = 0; i < report->nseries; i++) {
		struct svg_panel *p = &picture->panels[i];

		if (p->total == 0 && p->rule.before.amount == 0)
			continue;
		paint_panel(p, out, y);
		empty = false;
	}
	if (empty) {
		*y += ROW;
		paint_text(out, "head", "", "There are no samples to show.", y);
	}
	*y += MARGIN;
}

static void
paint(const struct svg_picture *picture, struct writer *out)
{
	unsigned height = 0, y = 0;

	paint_body(picture, NULL, &height);
	put_format(out,
	    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
	    "height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" "
	    "font-size=\"11.5\">\n"
	    "<style>.head{font-size:14px}.head,.command,.flaw{font-weight:bold}"
	    ".note{fill:#555}.flaw{fill:#a34d00}.gone{fill:#1a5fb4}"
	    "g rect{stroke:#fff;stroke-width:.3}</style>\n"
	    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
	    WIDTH, height, WIDTH, height);
	paint_body(picture, out, &y);
	put_string(out, "</svg>\n");
}

/* By label, the baseline's own cost in functions that this run lacks. */
static void
tally_gone(
    const struct flame *flame, uint32_t group, bool *seen, struct tally *gone)
{
	const struct named_stacks *stacks = &flame->stacks;
	bool *const label_seen = seen + stacks->nnodes;

	for (size_t i = 0; i < stacks->count; i++)
		if (stacks->items[i].group == group &&
		    !stacks->items[i].baseline)
			for (uint32_t at = stacks->items[i].leaf;
			     at != PROFILE_NONE && !seen[at];
			     at = stacks->nodes[at].caller)
				seen[at] =
				    label_seen[stacks->nodes[at].location] =
					true;
	for (size_t i = 0; i < stacks->count; i++) {
		const struct named_stack *stack = &stacks->items[i];
		const uint32_t label = stacks->nodes[stack->leaf].location;
		const struct tally tally = flame_tally(flame, stack);

		if (stack->group == group && !label_seen[label])
			tally_add(&gone[label], &tally);
	}
}

/* A frame of no width cannot be drawn, so the largest of them are named. */
static int
list_gone(struct svg_panel *p, const struct flame *flame, uint32_t group)
{
	const struct labels *labels = &flame->stacks.labels;
	bool *seen =
	    calloc(flame->stacks.nnodes + labels->count + 1, sizeof(*seen));
	struct tally *gone = calloc(labels->count + 1, sizeof(*gone));
	const bool ok = seen != NULL && gone != NULL;

	if (ok)
		tally_gone(flame, group, seen, gone);
	for (size_t n = 0; ok && n < GONE_SHOWN; n++) {
		size_t most = 0;

		for (size_t i = 1; i < labels->count; i++)
			if (gone[i].amount > gone[most].amount)
				most = i;
		if (noise_judge(&p->rule, &gone[most], &(struct tally) { 0 })
			.verdict == TALLY_NOISE)
			break;
		note(&p->gone, "%s, %s in the baseline",
		    labels->items[most].text,
		    amount_text(p, gone[most].amount).text);
		gone[most] = (struct tally) { 0 };
	}
	free(seen);
	free(gone);
	return ok && !p->gone.failed ? 0 : failure_no_memory();
}

static int
plan_panel(struct svg_panel *p, const struct flame *flame, uint32_t group)
{
	const struct flame_series *series = &flame->series[group];
	const struct tree_scope scope = { group, .weighed = series->weighed };
	size_t comparisons = 0;

	p->series = series;
	p->rule.model = series_noise_model(series->series);
	for (size_t i = 0; i < flame->stacks.count; i++) {
		const struct named_stack *stack = &flame->stacks.items[i];
		const struct tally tally = flame_tally(flame, stack);

		if (stack->group == group)
			tally_add(
			    stack->baseline ? &p->rule.before : &p->rule.after,
			    &tally);
	}
	p->total = p->rule.after.amount;
	if (p->total != 0 &&
	    tree_branches(&flame->stacks, &scope,
		mul_div_u64(p->total, NARROWEST_TENTHS, SPAN_TENTHS) + 1,
		&p->branches) < 0)
		return -1;
	for (size_t i = 0; i < p->branches.count; i++)
		comparisons += noise_can_be_exceeded(
		    &p->branches.items[i].baseline, &p->branches.items[i].now);
	p->rule.critical = noise_critical(comparisons);
	return series->baseline != NULL ? list_gone(p, flame, group) : 0;
}

static int
plan_and_paint(
    struct svg_picture *picture, struct flame *flame, struct writer *out)
{
	size_t columns = 2 * (size_t)NOTE_CHARACTERS, size;

	if (picture->panels == NULL || picture->command == NULL)
		return failure_no_memory();
	size = text_fit(picture->command, &columns);
	if (strlen(picture->command + size) > strlen("..."))
		memcpy(picture->command + size, "...", sizeof("..."));
	if (named_stacks_sort(&flame->stacks) < 0)
		return -1;
	for (uint32_t i = 0; i < flame->report->nseries; i++)
		if (plan_panel(&picture->panels[i], flame, i) < 0)
			return -1;
	paint(picture, out);
	return 0;
}

int
flame_write_svg(const struct report *report, struct writer *out)
{
	const char *command = report_command(report);
	struct flame flame;
	struct svg_picture picture = { &flame,
		text_clean(command != NULL ? command : "", NULL),
		calloc(report->nseries + 1, sizeof(struct svg_panel)) };
	int status = flame_gather(&flame, report, false);

	if (status == 0)
		status = plan_and_paint(&picture, &flame, out);
	for (size_t i = 0; picture.panels != NULL && i < report->nseries; i++) {
		free(picture.panels[i].branches.items);
		notes_free(&picture.panels[i].gone);
	}
	free(picture.panels);
	free(picture.command);
	flame_free(&flame);
	return status;
}
