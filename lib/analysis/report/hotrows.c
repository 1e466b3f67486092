#include "analysis/report/hotrows.h"

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "base/array.h"

enum {
	COLUMNS_MAX = 512,
	SHARE_WIDTH = 5,
	IMAGE_WIDTH = 10,
	NAME_WIDTH = 30,
	CALLERS_MAX = 64
};

struct row {
	size_t size, columns;
	char text[4 * COLUMNS_MAX + 1];
};

static size_t
count_columns(const char *text)
{
	size_t count = 0;

	for (; *text != '\0'; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

/* Appends at most `most' characters. */
static void
row_add(struct row *row, const char *text, size_t most)
{
	for (; *text != '\0' && most > 0 && row->columns < COLUMNS_MAX;
	     most--) {
		uint32_t code;
		const size_t length = max_u64(text_decode(text, &code), 1);

		memcpy(row->text + row->size, text, length);
		row->size += length;
		row->columns++;
		text += length;
	}
	row->text[row->size] = '\0';
}

static void
row_pad(struct row *row, size_t column)
{
	while (row->columns < column)
		row_add(row, " ", 1);
}

static double
share_of(const struct hotrows *rows, uint64_t amount)
{
	return 100.0 * (double)amount / (double)rows->total;
}

static bool
is_shown(const struct hotrows *rows, uint64_t amount)
{
	return amount != 0 && share_of(rows, amount) >= rows->view->threshold;
}

static void
row_begin(struct row *row, const struct hotrows *rows, uint64_t amount)
{
	const struct figure share = figure_percent(amount, rows->total, 1);

	row->size = row->columns = 0;
	row_pad(row, SHARE_WIDTH - min_u64(strlen(share.text), SHARE_WIDTH));
	row_add(row, share.text, SHARE_WIDTH);
}

static void
row_end(const struct row *row, struct hotrows *rows, uint64_t amount)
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
struct leaves {
	struct hotrows *rows;
	struct branch leaf, callers[CALLERS_MAX];
	size_t ncallers;
};

static void
add_callers(struct row *row, const struct leaves *l)
{
	const size_t width = min_u64(l->rows->view->width, COLUMNS_MAX);

	for (size_t i = 0; i < l->ncallers; i++) {
		const struct branch *caller = &l->callers[i];
		const struct figure share =
		    figure_percent(caller->amount, l->rows->total, 1);
		const size_t after =
		    (l->ncallers > 1 ? 1 + strlen(share.text) : 0) +
		    (i + 1 < l->ncallers ? strlen(" ...") : 0);
		const size_t room =
		    width - min_u64(width, row->columns + 1 + after);

		/* The first caller is worth showing even in part. */
		if (count_columns(caller->label->text) > room &&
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
finish_leaf(struct leaves *l)
{
	const size_t name_column = SHARE_WIDTH + 1 + IMAGE_WIDTH + 1;
	struct row row;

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
visit_leaf(void *arg, const struct branch *branch)
{
	struct leaves *l = arg;

	if (branch->depth > 0) {
		if (is_shown(l->rows, branch->amount) &&
		    l->ncallers < CALLERS_MAX)
			l->callers[l->ncallers++] = *branch;
		return false;
	}
	finish_leaf(l);
	if (l->rows->room == 0 || !is_shown(l->rows, branch->amount))
		return false;
	l->leaf = *branch;
	return true;
}

int
hotrows_leaves(
    struct hotrows *rows, const struct folds *stacks, struct tree_walk walk)
{
	struct leaves leaves = { .rows = rows };

	walk.inverted = true;
	walk.visit = visit_leaf;
	walk.arg = &leaves;
	if (tree_walk(stacks, &walk) < 0)
		return -1;
	finish_leaf(&leaves);
	return 0;
}

/* A branch above the threshold. */
struct step {
	const struct label *label;
	uint32_t parent, depth;
	uint64_t amount;
	uint64_t self;    /* in no callee */
	uint64_t unshown; /* in no callee that is above the threshold */
};

struct paths {
	struct hotrows *rows;
	struct step *steps;
	size_t count, capacity;
	bool failed;
};

static bool
visit_step(void *arg, const struct branch *branch)
{
	struct paths *p = arg;
	uint32_t parent = (uint32_t)p->count - 1;

	while (parent != TABLE_NONE && p->steps[parent].depth >= branch->depth)
		parent = p->steps[parent].parent;
	if (parent != TABLE_NONE)
		p->steps[parent].self -= branch->amount;
	if (!is_shown(p->rows, branch->amount))
		return false;
	if (!ARRAY_RESERVE(p->steps, p->capacity, p->count + 1)) {
		p->failed = true;
		return false;
	}
	if (parent != TABLE_NONE)
		p->steps[parent].unshown -= branch->amount;
	p->steps[p->count++] = (struct step) { branch->label, parent,
		branch->depth, branch->amount, branch->amount, branch->amount };
	return true;
}

static void
describe_step(struct row *part, const struct paths *p, const struct step *step,
    bool innermost)
{
	const bool costly = is_shown(p->rows, step->self);

	part->size = part->columns = 0;
	if (p->rows->view->skip_links && !costly && !innermost) {
		row_add(part, " .", SIZE_MAX);
		return;
	}
	row_add(part, " ", 1);
	row_add(part, step->label->text, NAME_WIDTH + NAME_WIDTH / 3);
	if (step->label->object != NULL &&
	    (innermost || step->parent == TABLE_NONE ||
		p->steps[step->parent].label->object != step->label->object)) {
		row_add(part, "@", 1);
		row_add(part, image_of(step->label), NAME_WIDTH);
	}
	if (costly) {
		row_add(part, "(", 1);
		row_add(part,
		    figure_percent(step->self, p->rows->total, 1).text,
		    SIZE_MAX);
		row_add(part, "%)", SIZE_MAX);
	}
}

/* Where a path is too long for the screen, its outer end gives way. */
static void
draw_path(const struct paths *p, const struct step *end)
{
	const size_t width = min_u64(p->rows->view->width, COLUMNS_MAX);
	const struct step *shown[COLUMNS_MAX], *step = end;
	size_t count = 0, columns = SHARE_WIDTH + strlen(" ...");
	struct row row, part;

	for (; step != NULL; step = step->parent != TABLE_NONE ?
		 &p->steps[step->parent] :
		 NULL) {
		describe_step(&part, p, step, step == end);
		columns += part.columns;
		if (columns > width && step != end)
			break;
		shown[count++] = step;
	}
	row_begin(&row, p->rows, end->unshown);
	if (step != NULL)
		row_add(&row, " ...", SIZE_MAX);
	while (count-- > 0) {
		describe_step(&part, p, shown[count], count == 0);
		row_add(&row, part.text, SIZE_MAX);
	}
	row_end(&row, p->rows, end->unshown);
}

static int
heavier_first(const void *left, const void *right, void *arg)
{
	const struct step *steps = arg;
	const uint32_t a = *(const uint32_t *)left,
		       b = *(const uint32_t *)right;

	return steps[a].unshown != steps[b].unshown ?
	    compare_u64(steps[b].unshown, steps[a].unshown) :
	    compare_u64(a, b);
}

static int
draw_paths(const struct paths *p)
{
	uint32_t *order = calloc(p->count + 1, sizeof(*order));
	size_t count = 0;

	if (order == NULL)
		return fail_no_memory();
	for (uint32_t i = 0; i < p->count; i++)
		if (is_shown(p->rows, p->steps[i].unshown))
			order[count++] = i;
	qsort_r(order, count, sizeof(*order), heavier_first, p->steps);
	for (size_t i = 0; i < count && p->rows->room > 0; i++)
		draw_path(p, &p->steps[order[i]]);
	free(order);
	return 0;
}

int
hotrows_paths(
    struct hotrows *rows, const struct folds *stacks, struct tree_walk walk)
{
	struct paths paths = { .rows = rows };
	int status;

	walk.visit = visit_step;
	walk.arg = &paths;
	status = tree_walk(stacks, &walk);
	if (status == 0)
		status = paths.failed ? fail_no_memory() : draw_paths(&paths);
	free(paths.steps);
	return status;
}
