/* The pieces of a comparison in GitHub's Markdown. */
#ifndef TOOLS_REPEAT_MARKDOWN_H
#define TOOLS_REPEAT_MARKDOWN_H

#include <stdio.h>

/* Text that stays text, in a table's cell too. */
void markdown_put_text(FILE *out, const char *text);
/* A code span, for outside a table. */
void markdown_put_code(FILE *out, const char *text);

#endif
