/* What the tables of hot code share, in text and in JSON. */
#ifndef TOOLS_REPORT_FLAT_CELLS_H
#define TOOLS_REPORT_FLAT_CELLS_H

#include "analysis/util/json.h"
#include "analysis/util/number_text.h"
#include "analysis/view/flat_profile.h"
#include "common/output/grid.h"

/* Below these widths a table leaves out its lesser columns. */
enum { COLUMNS_FOR_ALL = 76, COLUMNS_FOR_MOST = 56, COLUMNS_FOR_OBJECT = 44 };

/* A format for flat_put_paragraph(). */
#define FLAT_MARGIN_NOTE \
	"\u00b1 is the sampling error at 95%% confidence, in percentage points"

/* With its unit, where that is time. */
struct number_text flat_amount(const struct flat_run *run, double amount);
/* As "1.204 s in 1,204 samples". */
struct number_text flat_whole(const struct flat_run *run);
/* Only nothing reads as 0%, and only the whole as 100%. */
struct number_text flat_percent(double fraction);
/* With its sign, and rounded up so that it never reads as none. */
struct number_text flat_margin(const struct share *share);
/* NULL for a share that is not even warm. */
const char *flat_share_colour(double fraction);

void flat_add_heading(
    struct grid *grid, enum grid_align align, const char *title);
/* Each of these is two cells: a share, and its margin if it has one. */
void flat_add_share_headings(
    struct grid *grid, const struct flat_run *run, const char *title);
void flat_add_share(
    struct grid *grid, const struct flat_run *run, const struct tally *tally);
void flat_add_estimate(
    struct grid *grid, const struct share *share, bool sampled);
/* These end the row. grid->width must be set. The prefix precedes the name. */
void flat_add_key_headings(struct grid *grid, const struct flat_profile *flat);
void flat_add_key(struct grid *grid, const struct flat_profile *flat,
    uint32_t row, const char *prefix);

void flat_put_paragraph(FILE *out, size_t columns, const char *format, ...)
    PRINTF_LIKE(3, 4);
void flat_put_notes(
    FILE *out, size_t columns, const struct notes *notes, const char *prefix);

/* Opens a line with the row's `type', key, event and unit. */
void flat_open_json(struct json *json, const struct flat_profile *flat,
    uint32_t row, const char *type);
/* The members `self' and `total', each with its samples, share and interval. */
void flat_put_cost_json(struct json *json, const struct flat_run *run,
    const struct tally *self, const struct tally *total);
void flat_close_json(struct json *json);

#endif
