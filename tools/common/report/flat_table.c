#include "common/report/flat_table.h"

#include "common/report/flat_cells.h"

/* How many of the ordered rows are to be shown. */
static size_t
count_shown(const struct flat_profile *flat, const uint32_t *order,
    const struct flat_options *options)
{
	const size_t most = options->limit != 0 ?
	    min_u64(options->limit, flat->rows.count) :
	    flat->rows.count;
	size_t count = 0;

	for (; count < most; count++) {
		const struct tally *tally =
		    flat_tally(&flat->run, order[count], options->by_total);

		if ((options->brief && tally->samples == 0) ||
		    flat_share(&flat->run, tally).value < options->least)
			break;
	}
	return count;
}

static void
add_rows(struct grid *grid, const struct flat_profile *flat,
    const uint32_t *order, size_t count, bool by_total)
{
	const struct flat_run *run = &flat->run;
	const bool both = flat_groupings[flat->by].of_frame != NULL &&
	    grid->width >= COLUMNS_FOR_MOST;
	const bool amounts = grid->width >= COLUMNS_FOR_ALL;

	flat_add_share_headings(grid, run, by_total ? "Total" : "Self");
	if (amounts)
		flat_add_heading(grid, GRID_RIGHT,
		    strcmp(run->unit, "ns") == 0 ? "Time" : "Count");
	if (both)
		flat_add_share_headings(grid, run, by_total ? "Self" : "Total");
	flat_add_key_headings(grid, flat);
	for (size_t i = 0; i < count; i++) {
		const struct tally *first = flat_tally(run, order[i], by_total);

		flat_add_share(grid, run, first);
		if (amounts)
			grid_add(grid, GRID_RIGHT, "%s",
			    flat_amount(run, (double)first->amount).text);
		if (both)
			flat_add_share(
			    grid, run, flat_tally(run, order[i], !by_total));
		flat_add_key(grid, flat, order[i], "");
	}
}

static void
print_rest(FILE *out, size_t columns, const struct flat_profile *flat,
    const uint32_t *order, size_t shown, const struct flat_options *options)
{
	struct tally rest = { 0 };
	size_t count = 0;

	for (size_t i = shown; i < flat->rows.count; i++) {
		const struct tally *self =
		    flat_tally(&flat->run, order[i], false);

		tally_add(&rest, self);
		count += !options->brief || self->samples != 0;
	}
	if (count != 0)
		flat_put_paragraph(out, columns,
		    "  and %s more, with %s self%s", number_count(count).text,
		    flat_percent(flat_share(&flat->run, &rest).value).text,
		    options->brief || shown != options->limit ?
			"" :
			"; --limit 0 lists all");
}

int
flat_table_print(FILE *out, size_t columns, const struct flat_profile *flat,
    const struct flat_options *options)
{
	uint32_t *order = flat_profile_order(flat, options->by_total);
	struct grid grid = { .width = columns };
	size_t shown;
	int status;

	if (order == NULL)
		return -1;
	shown = count_shown(flat, order, options);
	flat_put_paragraph(out, columns, "%s: %s", flat->run.event,
	    flat_whole(&flat->run).text);
	if (shown != 0)
		add_rows(&grid, flat, order, shown, options->by_total);
	status = grid_print(&grid, out);
	print_rest(out, columns, flat, order, shown, options);
	free(order);
	return status;
}

int
flat_table_put_json(struct writer *out, const struct flat_profile *flat,
    const struct flat_options *options)
{
	uint32_t *order = flat_profile_order(flat, options->by_total);
	struct json json = { .out = out };

	if (order == NULL)
		return -1;
	for (size_t i = 0, shown = count_shown(flat, order, options); i < shown;
	     i++) {
		flat_open_json(
		    &json, flat, order[i], flat_groupings[flat->by].name);
		flat_put_cost_json(&json, &flat->run,
		    flat_tally(&flat->run, order[i], false),
		    flat_tally(&flat->run, order[i], true));
		flat_close_json(&json);
	}
	free(order);
	return 0;
}
