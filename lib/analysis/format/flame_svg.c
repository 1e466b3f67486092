/* A flame graph with no script: the notes, then a panel for each event. */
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
	unsigned top; /* of the heading */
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

/* Of a sum of like weights, whose number is a Poisson count. */
static double
variance(double amount, uint64_t samples)
{
	return amount * amount / (double)max_u64(samples, 1);
}

/* Red for what grew and blue for what shrank, beyond sampling error. */
static unsigned
change_colour(const struct svg_panel *p, const struct branch *branch)
{
	const double now = (double)branch->amount;
	const double old = (double)branch->baseline;
	const double noise = event_is_weighed(p->series->series->event) ? 0 :
									  1.96 *
		sqrt(variance(now, branch->samples) +
		    variance(old, branch->baseline_samples));
	const double change = fabs(now - old) / fmax(now, old);
	const unsigned weak = (unsigned)(215 - 105 * change);

	if (fabs(now - old) <= noise)
		return colour(222, 222, 222);
	return now > old ?
	    colour(235 + (unsigned)(20 * change), weak, weak) :
	    colour(weak, (235 + weak) / 2, 235 + (unsigned)(20 * change));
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

static void
put_amount(const struct svg_panel *p, uint64_t amount)
{
	if (!p->series->weighed)
		put_format(p->out, "%" PRIu64 " samples", amount);
	else if (event_is_time(p->series->series->event))
		put_string(p->out, number_time(amount).text);
	else
		put_format(p->out, "%" PRIu64 " %s", amount,
		    event_counts(p->series->series->event));
}

static void
put_tooltip(const struct svg_panel *p, const struct branch *branch)
{
	put_string(p->out, "<title>");
	put_xml(p->out, branch->label->text);
	put_format(p->out, " (%" PRIu64 " samples, %s%%", branch->samples,
	    number_percent(branch->amount, p->total, 2).text);
	if (p->series->weighed) {
		put_string(p->out, ", ");
		put_amount(p, branch->amount);
	}
	if (p->series->baseline != NULL) {
		put_string(p->out, "; baseline ");
		put_amount(p, branch->baseline);
	}
	put_string(p->out, ")</title>");
}

static void
paint_branch(const struct svg_panel *p, const struct branch *branch)
{
	const uint64_t x = MARGIN * 10 + tenths(p, branch->offset);
	const uint64_t width = tenths(p, branch->amount);
	const unsigned y = p->top + HEADING + branch->depth * ROW;
	const size_t fits = min_u64(
	    (width - min_u64(width, 50)) / 10 / CHARACTER, NOTE_CHARACTERS);

	put_string(p->out, "<g>");
	put_tooltip(p, branch);
	put_format(p->out,
	    "<rect x=\"%u.%u\" y=\"%u\" width=\"%u.%u\" height=\"%d\" fill=\"#%06x\"/>",
	    (unsigned)(x / 10), (unsigned)(x % 10), y, (unsigned)(width / 10),
	    (unsigned)(width % 10), ROW - 1,
	    p->series->baseline != NULL ? change_colour(p, branch) :
					  label_colour(branch->label));
	if (fits >= 3) {
		const bool whole = branch->label->length <= fits;

		put_format(p->out, "<text x=\"%u\" y=\"%u\">",
		    (unsigned)(x / 10) + 3, y + ROW - 5);
		if (*put_part(p->out, branch->label->text, fits - !whole) !=
		    '\0')
			put_string(p->out, "&#8230;");
		put_string(p->out, "</text>");
	}
	put_string(p->out, "</g>\n");
}

static void
paint_heading(const struct svg_panel *p)
{
	const struct series *baseline = p->series->baseline;

	put_format(p->out, "<text class=\"head\" x=\"%d\" y=\"%u\">", MARGIN,
	    p->top + HEADING - 9);
	put_xml(p->out, p->series->series->title);
	put_string(p->out, ": ");
	put_amount(p, p->total);
	if (baseline != NULL) {
		put_string(p->out, ", against ");
		put_amount(p,
		    p->series->weighed ? baseline->weight : baseline->samples);
		put_string(
		    p->out, " in the baseline. Red grew and blue shrank.");
	}
	put_string(p->out, "</text>\n");
}

/* Finds the panel's branches, and moves *y past them. */
static int
plan_panel(
    struct svg_panel *p, const struct flame *flame, uint32_t index, unsigned *y)
{
	const struct flame_series *series = &flame->series[index];
	const struct tree_scope scope = { index, .weighed = series->weighed };
	uint64_t rows = 0;

	p->series = series;
	p->total =
	    series->weighed ? series->series->weight : series->series->samples;
	if (p->total == 0)
		return 0;
	if (tree_branches(&flame->stacks, &scope,
		mul_div_u64(p->total, NARROWEST_TENTHS, SPAN_TENTHS) + 1,
		&p->branches) < 0)
		return -1;
	for (size_t i = 0; i < p->branches.count; i++)
		rows = max_u64(rows, p->branches.items[i].depth + 1);
	p->top = *y;
	*y += HEADING + (unsigned)rows * ROW + MARGIN;
	return 0;
}

/* With no writer, only moves *y past what it would paint. */
static void
paint_notes(const struct report *report, const char *prefix, struct writer *out,
    unsigned *y)
{
	const size_t fits = NOTE_CHARACTERS - strlen(prefix);

	for (size_t i = 0; i < report->notes.count; i++) {
		const char *rest = report->notes.lines[i];

		for (size_t n = 0; n < strlen(report->notes.lines[i]);
		     n += fits) {
			*y += ROW;
			if (out == NULL)
				continue;
			put_format(out,
			    "<text class=\"note\" x=\"%d\" y=\"%u\">%s", MARGIN,
			    *y, prefix);
			rest = put_part(out, rest, fits);
			put_string(out, "</text>\n");
		}
	}
}

static unsigned
paint_head(const struct report *report, struct writer *out)
{
	unsigned y = 0;

	paint_notes(report, "", out, &y);
	if (report->baseline != NULL)
		paint_notes(report->baseline, "baseline: ", out, &y);
	return y + MARGIN;
}

static void
paint(const struct report *report, struct svg_panel *panels, unsigned height,
    struct writer *out)
{
	put_format(out,
	    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
	    "height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" "
	    "font-size=\"11.5\">\n"
	    "<style>.head{font-size:14px;font-weight:bold}.note{fill:#555}"
	    "g rect{stroke:#fff;stroke-width:.3}</style>\n"
	    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
	    WIDTH, height, WIDTH, height);
	(void)paint_head(report, out);
	for (struct svg_panel *p = panels; p < panels + report->nseries; p++) {
		p->out = out;
		if (p->total != 0)
			paint_heading(p);
		for (size_t i = 0; i < p->branches.count; i++)
			paint_branch(p, &p->branches.items[i]);
	}
	put_string(out, "</svg>\n");
}

int
flame_write_svg(const struct report *report, struct writer *out)
{
	struct svg_panel *panels = calloc(report->nseries + 1, sizeof(*panels));
	struct flame flame;
	unsigned y = paint_head(report, NULL);
	int status;

	if (panels == NULL)
		return failure_no_memory();
	status = flame_gather(&flame, report, false);
	for (uint32_t i = 0; status == 0 && i < report->nseries; i++)
		status = plan_panel(&panels[i], &flame, i, &y);
	if (status == 0)
		paint(report, panels, y, out);
	for (size_t i = 0; i < report->nseries; i++)
		free(panels[i].branches.items);
	free(panels);
	flame_free(&flame);
	return status;
}
