#include "common/report/curses_screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "analysis/util/text.h"
#include "base/macros.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP,
	SIGABRT, SIGBUS, SIGFPE, SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM,
	SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS };

struct screen {
	SCREEN *curses;
	FILE *keyboard; /* /dev/null if there is none */
	int output_fd, keyboard_fd;
	struct winsize size;
	bool coloured;
	bool caught[nitems(fatal_signals)];
	/* For the signal handler, which cannot call ncurses. */
	struct termios modes;
	char restore_sequence[256];
};

static struct screen *volatile open_screen;

static void
restore_and_die(int signal)
{
	const struct screen *screen = open_screen;

	if (screen != NULL) {
		const ssize_t ignored = write(screen->output_fd,
		    screen->restore_sequence, strlen(screen->restore_sequence));

		(void)ignored;
		(void)tcsetattr(screen->output_fd, TCSANOW, &screen->modes);
	}
	(void)raise(signal);
}

/* Before newterm(), which would take SIGINT and SIGTERM and exit with 1. */
static void
catch_signals(struct screen *screen)
{
	const struct sigaction action = { .sa_handler = restore_and_die,
		.sa_flags = (int)SA_RESETHAND };

	for (size_t i = 0; i < nitems(fatal_signals); i++) {
		struct sigaction old;

		screen->caught[i] =
		    sigaction(fatal_signals[i], NULL, &old) == 0 &&
		    old.sa_handler == SIG_DFL &&
		    sigaction(fatal_signals[i], &action, NULL) == 0;
	}
}

static const char *
capability(const char *name)
{
	const char *text = tigetstr(name);

	return text != NULL && (intptr_t)text != -1 ? text : "";
}

/* Standard input may be the log, or belong to a pipeline. */
static bool
open_keyboard(struct screen *screen)
{
	int fd = isatty(STDIN_FILENO) ?
	    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
	    open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);

	screen->keyboard_fd = fd;
	if (fd < 0)
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	screen->keyboard = fd >= 0 ? fdopen(fd, "r") : NULL;
	if (screen->keyboard == NULL && fd >= 0)
		(void)close(fd);
	return screen->keyboard != NULL;
}

static void
choose_colours(struct screen *screen)
{
	const char *no_color = getenv("NO_COLOR");

	screen->coloured = (no_color == NULL || no_color[0] == '\0') &&
	    has_colors() && start_color() == OK && use_default_colors() == OK;
	if (!screen->coloured)
		return;
	(void)init_pair(SCREEN_COLOUR_RED, COLOR_RED, -1);
	(void)init_pair(SCREEN_COLOUR_YELLOW, COLOR_YELLOW, -1);
	(void)init_pair(SCREEN_COLOUR_GREEN, COLOR_GREEN, -1);
}

static bool
start_curses(struct screen *screen, FILE *output)
{
	(void)setlocale(LC_CTYPE, "");
	(void)fflush(output);
	catch_signals(screen);
	screen->curses = newterm(NULL, output, screen->keyboard);
	if (screen->curses == NULL || capability("cup")[0] == '\0')
		return false;
	(void)snprintf(screen->restore_sequence,
	    sizeof(screen->restore_sequence), "%s%s%s%s", capability("sgr0"),
	    capability("cnorm"), capability("rmkx"), capability("rmcup"));
	open_screen = screen;
	(void)cbreak();
	(void)noecho();
	(void)nodelay(stdscr, true);
	/* An arrow key must not read as `A'. */
	(void)keypad(stdscr, true);
	(void)set_escdelay(25);
	(void)typeahead(-1);
	(void)curs_set(0);
	choose_colours(screen);
	(void)ioctl(screen->output_fd, TIOCGWINSZ, &screen->size);
	return true;
}

struct screen *
screen_open(FILE *output)
{
	struct screen *screen = calloc(1, sizeof(*screen));

	if (screen == NULL)
		return NULL;
	screen->output_fd = fileno(output);
	if (tcgetattr(screen->output_fd, &screen->modes) == 0 &&
	    open_keyboard(screen) && start_curses(screen, output))
		return screen;
	screen_close(screen);
	return NULL;
}

void
screen_close(struct screen *screen)
{
	if (screen == NULL)
		return;
	if (screen->curses != NULL) {
		(void)endwin();
		delscreen(screen->curses);
	}
	open_screen = NULL;
	for (size_t i = 0; i < nitems(fatal_signals); i++)
		if (screen->caught[i])
			(void)signal(fatal_signals[i], SIG_DFL);
	if (screen->keyboard != NULL)
		(void)fclose(screen->keyboard);
	free(screen);
}

int
screen_fd(const struct screen *screen)
{
	return screen->keyboard_fd;
}

/* Asked of the terminal, since SIGWINCH may be the caller's, or blocked. */
static bool
follow_size(struct screen *screen)
{
	struct winsize size;

	if (ioctl(screen->output_fd, TIOCGWINSZ, &size) != 0 ||
	    size.ws_row == 0 || size.ws_col == 0 ||
	    (size.ws_row == screen->size.ws_row &&
		size.ws_col == screen->size.ws_col))
		return false;
	screen->size = size;
	(void)resizeterm(size.ws_row, size.ws_col);
	return true;
}

int
screen_key(struct screen *screen)
{
	struct pollfd keyboard = { .fd = screen->keyboard_fd,
		.events = POLLIN };
	int key;

	if (follow_size(screen))
		return SCREEN_RESIZED;
	if (keyboard.fd < 0)
		return SCREEN_NO_KEY;
	if (poll(&keyboard, 1, 0) > 0 && (keyboard.revents & POLLHUP) != 0)
		return SCREEN_HUNG_UP;
	key = getch();
	return key == ERR ? SCREEN_NO_KEY : key;
}

void
screen_clear(struct screen *screen, unsigned *width, unsigned *height)
{
	(void)screen;
	/* Not erase(): the command may have written over the last picture. */
	(void)clear();
	*width = (unsigned)COLS;
	*height = (unsigned)LINES;
}

/* Outside UTF-8, a tilde stands for our own plus-minus sign and ellipsis. */
static wchar_t
printable(uint32_t code)
{
	if (wcwidth((wchar_t)code) >= 0)
		return (wchar_t)code;
	return code == 0xb1 || code == 0x2026 ? L'~' : L'?';
}

void
screen_put(struct screen *screen, unsigned row, const char *text,
    enum screen_colour colour)
{
	int room = COLS;

	if (move((int)row, 0) == ERR)
		return;
	if (colour == SCREEN_COLOUR_HEADING)
		(void)attr_set(A_REVERSE, 0, NULL);
	else
		(void)attr_set(
		    A_NORMAL, (short)(screen->coloured ? colour : 0), NULL);
	while (*text != '\0' || colour == SCREEN_COLOUR_HEADING) {
		uint32_t code = ' ';
		wchar_t wide;

		if (*text != '\0')
			text += max_u64(text_decode(text, &code), 1);
		wide = printable(code);
		room -= wcwidth(wide);
		if (room < 0)
			break;
		(void)addnwstr(&wide, 1);
	}
	(void)attr_set(A_NORMAL, 0, NULL);
}

void
screen_show(struct screen *screen)
{
	(void)screen;
	(void)refresh();
}
