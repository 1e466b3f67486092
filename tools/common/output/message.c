#include "common/output/message.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/front_end.h"
#include "analysis/util/text.h"

bool
stream_is_terminal(FILE *stream)
{
	const char *term = getenv("TERM");

	return term != NULL && strcmp(term, "dumb") != 0 &&
	    isatty(fileno(stream));
}

bool
stream_takes_colour(FILE *stream)
{
	const char *no_color = getenv("NO_COLOR");

	return (no_color == NULL || no_color[0] == '\0') &&
	    stream_is_terminal(stream);
}

static void
say(const char *level, const char *colour, const char *text)
{
	const bool coloured = colour != NULL && stream_takes_colour(stderr);

	flockfile(stderr);
	(void)fprintf(stderr, "%s: %s%s:%s ", front_end->name,
	    coloured ? colour : "", level, coloured ? COLOUR_OFF : "");
	text_put(stderr, text, NULL);
	(void)fputc('\n', stderr);
	funlockfile(stderr);
}

void
message_error(const char *text)
{
	say("ERROR", COLOUR_RED, text);
}

void
message_warning(const char *text)
{
	say("WARNING", COLOUR_YELLOW, text);
}

void
message_note(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	say("NOTE", NULL, text);
}
