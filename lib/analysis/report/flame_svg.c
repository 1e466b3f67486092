/* A flame graph with no script: a panel for each event, then the notes. */
#include <inttypes.h>
#include <math.h>

#include "analysis/report/flame.h"
#include "analysis/report/tree.h"
#include "analysis/util/text.h"

/* In pixels. Positions along a row are in tenths of them. */
enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW = 16,
	HEADING = 28,
	CHARACTER = 7,
	SPAN_TENTHS = (WIDTH - 2 * MARGIN) * 10,
	NOTE_CHARACTERS = (WIDTH - 2 * MARGIN) / CHARACTER
};

struct painter {
	struct writer *out;
	const struct flame_series *series;
	uint64_t total;
	uint32_t rows;
	unsigned floor; /* the lower edge of the roots */
};

static uint64_t
tenths(const struct painter *p, uint64_t amount)
{
	return mul_div_u64(amount, SPAN_TENTHS, p->total);
}

static bool
is_visible(const struct painter *p, const struct branch *branch)
{
	return tenths(p, branch->amount) >= 3;
}

static bool
measure_branch(void *arg, const struct branch *branch)
{
	struct painter *p = arg;

	if (!is_visible(p, branch))
		return false;
	p->rows = (uint32_t)max_u64(p->rows, branch->depth + 1);
	return true;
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
change_colour(const struct painter *p, const struct branch *branch)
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

/* Takes up to `most' characters off the text, which is inert already. */
static const char *
put_part(struct writer *out, const char *text, size_t most)
{
	char part[4 * NOTE_CHARACTERS + 1];
	size_t size = 0;
	uint32_t code;

	for (; text[size] != '\0' && most > 0; most--)
		size += max_u64(text_decode(text + size, &code), 1);
	memcpy(part, text, size);
	part[size] = '\0';
	put_xml(out, part);
	return text + size;
}

static void
put_amount(const struct painter *p, uint64_t amount)
{
	if (!p->series->weighed)
		put_format(p->out, "%" PRIu64 " samples", amount);
	else if (event_is_time(p->series->series->event))
		put_string(p->out, figure_time(amount).text);
	else
		put_format(p->out, "%" PRIu64 " %s", amount,
		    event_counts(p->series->series->event));
}

static void
put_tooltip(const struct painter *p, const struct branch *branch)
{
	put_string(p->out, "<title>");
	put_xml(p->out, branch->label->text);
	put_format(p->out, " (%" PRIu64 " samples, %s%%", branch->samples,
	    figure_percent(branch->amount, p->total, 2).text);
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

static bool
paint_branch(void *arg, const struct branch *branch)
{
	const struct painter *p = arg;
	const uint64_t x = MARGIN * 10 + tenths(p, branch->offset);
	const uint64_t width = tenths(p, branch->amount);
	const unsigned y = p->floor - (branch->depth + 1) * ROW;
	const size_t fits = min_u64(
	    (width - min_u64(width, 50)) / 10 / CHARACTER, NOTE_CHARACTERS);

	if (!is_visible(p, branch))
		return false;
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
	return true;
}

static void
paint_heading(const struct painter *p, unsigned y)
{
	const struct series *baseline = p->series->baseline;

	put_format(p->out, "<text class=\"head\" x=\"%d\" y=\"%u\">", MARGIN,
	    y + HEADING - 9);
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

/* With no writer, each of these only moves *y past what it would paint. */
static int
paint_panel(
    const struct flame *flame, uint32_t index, struct writer *out, unsigned *y)
{
	const struct flame_series *series = &flame->series[index];
	struct painter p = { out, series,
		.total = series->weighed ? series->series->weight :
					   series->series->samples };
	struct tree_walk walk = { .group = index,
		.weighed = series->weighed,
		.alphabetical = true,
		.visit = measure_branch,
		.arg = &p };

	if (p.total == 0)
		return 0;
	if (tree_walk(&flame->stacks, &walk) < 0)
		return -1;
	p.floor = *y + HEADING + p.rows * ROW;
	if (out != NULL)
		paint_heading(&p, *y);
	*y = p.floor + MARGIN;
	walk.visit = paint_branch;
	return out != NULL ? tree_walk(&flame->stacks, &walk) : 0;
}

static void
paint_notes(const struct report *report, const char *prefix, struct writer *out,
    unsigned *y)
{
	const size_t fits = NOTE_CHARACTERS - strlen(prefix);

	for (size_t i = 0; i < report->nnotes; i++) {
		const char *rest = report->notes[i];

		for (size_t n = 0; n < strlen(report->notes[i]); n += fits) {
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

static int
paint(const struct flame *flame, const struct report *report,
    struct writer *out, unsigned *y)
{
	*y = 0;
	for (uint32_t i = 0; i < report->nseries; i++)
		if (paint_panel(flame, i, out, y) < 0)
			return -1;
	paint_notes(report, "", out, y);
	if (report->baseline != NULL)
		paint_notes(report->baseline, "baseline: ", out, y);
	*y += MARGIN;
	return 0;
}

int
report_flame_svg(const struct report *report, struct writer *out)
{
	struct flame flame;
	unsigned height;
	int status = flame_gather(&flame, report, false);

	if (status == 0)
		status = paint(&flame, report, NULL, &height);
	if (status == 0) {
		put_format(out,
		    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
		    "height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" "
		    "font-size=\"11.5\">\n"
		    "<style>.head{font-size:14px;font-weight:bold}.note{fill:#555}"
		    "g rect{stroke:#fff;stroke-width:.3}</style>\n"
		    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		    WIDTH, height, WIDTH, height);
		status = paint(&flame, report, out, &height);
		put_string(out, "</svg>\n");
	}
	flame_free(&flame);
	return status;
}
