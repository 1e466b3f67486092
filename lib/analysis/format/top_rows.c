#include "analysis/format/top_rows.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"

enum {
	COLUMNS_MAX = 512,
	SHARE_WIDTH = 5,
	IMAGE_WIDTH = 10,
	NAME_WIDTH = 30,
	CALLERS_MAX = 64
};

struct top_row {
	size_t size, columns;
	char text[TEXT_BYTES_PER_COLUMN * COLUMNS_MAX + 1];
};

/* Appends as much as fits in `columns'. */
static void
row_add(struct top_row *row, const char *text, size_t columns)
{
	const size_t bytes_left = sizeof(row->text) - 1 - row->size;
	size_t size;

	columns = min_u64(columns,
	    min_u64(COLUMNS_MAX - row->columns,
		bytes_left / TEXT_BYTES_PER_COLUMN));
	size = text_fit(text, &columns);
	memcpy(row->text + row->size, text, size);
	row->size += size;
	row->columns += columns;
	row->text[row->size] = '\0';
}

static void
row_pad(struct top_row *row, size_t column)
{
	while (row->columns < column)
		row_add(row, " ", 1);
}

static double
share_of(const struct top_rows *rows, uint64_t amount)
{
	return 100.0 * (double)amount / (double)rows->total;
}

static bool
is_shown(const struct top_rows *rows, uint64_t amount)
{
	return amount != 0 && share_of(rows, amount) >= rows->view->threshold;
}

static void
row_begin(struct top_row *row, const struct top_rows *rows, uint64_t amount)
{
	const struct number_text share = number_percent(amount, rows->total, 1);

	row->size = row->columns = 0;
	row_pad(row, SHARE_WIDTH - min_u64(strlen(share.text), SHARE_WIDTH));
	row_add(row, share.text, SHARE_WIDTH);
}

static void
row_end(const struct top_row *row, struct top_rows *rows, uint64_t amount)
{
	rows->take(rows->arg, row->text, share_of(rows, amount));
	rows->room--;
}

static const char *
image_of(const struct label *label)
{
	return label->object != NULL ? path_base(label->object) : "?";
}

/* A leaf's row is held until its callers are known. */
struct leaf_row {
	struct top_rows *rows;
	struct caller leaf, callers[CALLERS_MAX];
	size_t ncallers;
};

static void
add_callers(struct top_row *row, const struct leaf_row *l)
{
	const size_t width = min_u64(l->rows->view->width, COLUMNS_MAX);

	for (size_t i = 0; i < l->ncallers; i++) {
		const struct caller *caller = &l->callers[i];
		const struct number_text share =
		    number_percent(caller->amount, l->rows->total, 1);
		const size_t after =
		    (l->ncallers > 1 ? 1 + strlen(share.text) : 0) +
		    (i + 1 < l->ncallers ? strlen(" ...") : 0);
		const size_t room =
		    width - min_u64(width, row->columns + 1 + after);

		/* The first caller is worth showing even in part. */
		if (text_width(caller->label->text) > room &&
		    (i > 0 || room < 8)) {
			row_add(row, " ...", SIZE_MAX);
			return;
		}
		row_add(row, " ", 1);
		row_add(row, caller->label->text, room);
		if (l->ncallers > 1) {
			row_add(row, ":", 1);
			row_add(row, share.text, SIZE_MAX);
		}
	}
}

static void
finish_leaf(struct leaf_row *l)
{
	const size_t name_column = SHARE_WIDTH + 1 + IMAGE_WIDTH + 1;
	struct top_row row;

	if (l->leaf.label == NULL)
		return;
	row_begin(&row, l->rows, l->leaf.amount);
	row_add(&row, " ", 1);
	row_add(&row, image_of(l->leaf.label), IMAGE_WIDTH);
	row_pad(&row, name_column);
	row_add(&row, l->leaf.label->text, NAME_WIDTH);
	row_pad(&row, name_column + NAME_WIDTH);
	add_callers(&row, l);
	row_end(&row, l->rows, l->leaf.amount);
	l->leaf.label = NULL;
	l->ncallers = 0;
}

static bool
visit_leaf(void *arg, const struct caller *caller)
{
	struct leaf_row *l = arg;

	if (caller->depth > 0) {
		if (is_shown(l->rows, caller->amount) &&
		    l->ncallers < CALLERS_MAX)
			l->callers[l->ncallers++] = *caller;
		return false;
	}
	finish_leaf(l);
	if (l->rows->room == 0 || !is_shown(l->rows, caller->amount))
		return false;
	l->leaf = *caller;
	return l->rows->view->callers;
}

int
top_rows_leaves(struct top_rows *rows, const struct named_stacks *stacks,
    const struct tree_scope *scope)
{
	struct leaf_row leaves = { .rows = rows };

	if (tree_callers(stacks, scope, visit_leaf, &leaves) < 0)
		return -1;
	finish_leaf(&leaves);
	return 0;
}

/* A path's last branch, and its amount in no callee that is shown. */
struct path_end {
	uint32_t branch;
	uint64_t amount;
};

static void
describe_branch(struct top_row *part, const struct top_rows *rows,
    const struct branch *all, uint32_t index, bool innermost)
{
	const struct branch *step = &all[index];
	const bool costly = is_shown(rows, step->self);

	part->size = part->columns = 0;
	if (rows->view->skip_links && !costly && !innermost) {
		row_add(part, " .", SIZE_MAX);
		return;
	}
	row_add(part, " ", 1);
	row_add(part, step->label->text, NAME_WIDTH + NAME_WIDTH / 3);
	if (step->label->object != NULL &&
	    (innermost || step->parent == TABLE_NONE ||
		all[step->parent].label->object != step->label->object)) {
		row_add(part, "@", 1);
		row_add(part, image_of(step->label), NAME_WIDTH);
	}
	if (costly) {
		row_add(part, "(", 1);
		row_add(part, number_percent(step->self, rows->total, 1).text,
		    SIZE_MAX);
		row_add(part, "%)", SIZE_MAX);
	}
}

/* Where a path is too long for the screen, its outer end gives way. */
static void
draw_path(struct top_rows *rows, const struct branch *all, struct path_end end)
{
	const size_t width = min_u64(rows->view->width, COLUMNS_MAX);
	size_t count = 0, columns = SHARE_WIDTH + strlen(" ...");
	uint32_t shown[COLUMNS_MAX], step = end.branch;
	struct top_row row, part;

	for (; step != TABLE_NONE; step = all[step].parent) {
		describe_branch(&part, rows, all, step, count == 0);
		columns += part.columns;
		if (columns > width && count > 0)
			break;
		shown[count++] = step;
	}
	row_begin(&row, rows, end.amount);
	if (step != TABLE_NONE)
		row_add(&row, " ...", SIZE_MAX);
	while (count-- > 0) {
		describe_branch(&part, rows, all, shown[count], count == 0);
		row_add(&row, part.text, SIZE_MAX);
	}
	row_end(&row, rows, end.amount);
}

static int
heavier_first(const void *left, const void *right)
{
	const struct path_end *a = left, *b = right;

	return a->amount != b->amount ? compare_u64(b->amount, a->amount) :
					compare_u64(a->branch, b->branch);
}

static int
draw_paths(struct top_rows *rows, const struct branches *branches)
{
	struct path_end *ends = calloc(branches->count + 1, sizeof(*ends));

	if (ends == NULL)
		return failure_no_memory();
	for (uint32_t i = 0; i < branches->count; i++) {
		const struct branch *branch = &branches->items[i];

		ends[i] = (struct path_end) { i, branch->now.amount };
		if (branch->parent != TABLE_NONE)
			ends[branch->parent].amount -= branch->now.amount;
	}
	qsort(ends, branches->count, sizeof(*ends), heavier_first);
	for (size_t i = 0; rows->room > 0 && is_shown(rows, ends[i].amount);
	     i++)
		draw_path(rows, branches->items, ends[i]);
	free(ends);
	return 0;
}

int
top_rows_paths(struct top_rows *rows, const struct named_stacks *stacks,
    const struct tree_scope *scope)
{
	const double least =
	    ceil((double)rows->total * rows->view->threshold / 100);
	struct branches branches;
	int status = tree_branches(stacks, scope,
	    least < (double)rows->total ? (uint64_t)least : rows->total,
	    &branches);

	if (status == 0)
		status = draw_paths(rows, &branches);
	free(branches.items);
	return status;
}
