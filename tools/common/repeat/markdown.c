#include "common/repeat/markdown.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/text.h"
#include "base/macros.h"

void
markdown_put_text(FILE *out, const char *text)
{
	char *const clean = text_clean(text, NULL);

	for (const char *at = clean != NULL ? clean : "?"; *at != '\0'; at++) {
		if (strchr("\\`*_[]<>|~&$#", *at) != NULL)
			(void)fputc('\\', out);
		(void)fputc(*at, out);
	}
	free(clean);
}

void
markdown_put_code(FILE *out, const char *text)
{
	size_t longest = 0;

	for (const char *at = text; (at = strchr(at, '`')) != NULL;
	     at += strspn(at, "`"))
		longest = max_u64(longest, strspn(at, "`"));
	for (size_t i = 0; i <= longest; i++)
		(void)fputc('`', out);
	(void)fputs(longest > 0 ? " " : "", out);
	text_put(out, text, NULL);
	(void)fputs(longest > 0 ? " " : "", out);
	for (size_t i = 0; i <= longest; i++)
		(void)fputc('`', out);
}
