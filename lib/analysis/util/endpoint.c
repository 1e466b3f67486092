#include "analysis/util/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

bool
endpoint_is_network(const char *name)
{
	return name[0] != '/' && name[0] != '.' && strchr(name, ':') != NULL;
}

static struct addrinfo *
look_up(const char *name)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	const char *const port = strrchr(name, ':') + 1;
	const char *first = name, *end = port - 1;
	struct addrinfo *found;
	char host[NI_MAXHOST];
	int rc;

	if (end - first >= 2 && *first == '[' && end[-1] == ']') {
		first++;
		end--;
	}
	(void)snprintf(host, sizeof(host), "%.*s", (int)(end - first), first);
	rc = *port == '\0' ? EAI_SERVICE :
			     getaddrinfo(host[0] != '\0' ? host : "127.0.0.1",
				 port, &hints, &found);
	if (rc == 0)
		return found;
	(void)failure_set(FAILURE_SYSTEM,
	    "cannot use \"%s\" as HOST:PORT: %s; if it is a file, write ./%s",
	    name, gai_strerror(rc), name);
	return NULL;
}

static int
bind_and_listen(int fd, const struct addrinfo *address)
{
	const int on = 1;

	(void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (bind(fd, address->ai_addr, address->ai_addrlen) != 0)
		return -1;
	return listen(fd, 1);
}

static int
open_socket(const char *name, bool listening)
{
	struct addrinfo *const found = look_up(name);
	int fd = -1, cause = 0;

	if (found == NULL)
		return -1;
	for (const struct addrinfo *a = found; a != NULL; a = a->ai_next) {
		fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd >= 0 &&
		    (listening ? bind_and_listen(fd, a) :
				 connect(fd, a->ai_addr, a->ai_addrlen)) == 0)
			break;
		cause = errno;
		if (fd >= 0)
			(void)close(fd);
		fd = -1;
	}
	freeaddrinfo(found);
	if (fd >= 0)
		return fd;
	if (listening)
		return failure_set(FAILURE_SYSTEM,
		    "cannot listen on \"%s\": %s; choose a free port on an address of this machine",
		    name, strerror(cause));
	return failure_set(FAILURE_SYSTEM,
	    "cannot connect to \"%s\": %s; start the reader first, with %s HOST:PORT",
	    name, strerror(cause), front_end->read);
}

int
endpoint_connect(const char *name)
{
	return open_socket(name, false);
}

static int
accept_one(const char *name)
{
	const int listener = open_socket(name, true);
	int fd;

	if (listener < 0)
		return -1;
	do
		fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	while (fd < 0 && (errno == EINTR || errno == ECONNABORTED));
	if (fd < 0)
		(void)failure_set(FAILURE_SYSTEM,
		    "cannot accept a peer on \"%s\": %s", name,
		    strerror(errno));
	(void)close(listener);
	return fd;
}

int
endpoint_open_input(const char *name)
{
	int fd;

	/* A file that exists is what was meant, whatever its name. */
	if (endpoint_is_network(name) && access(name, F_OK) != 0)
		return accept_one(name);
	fd = strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) :
				      open(name, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno == EACCES)
		return failure_set(FAILURE_SYSTEM,
		    "cannot open \"%s\": %s; a log is readable only by the user who made it",
		    name, strerror(errno));
	return failure_set(FAILURE_SYSTEM,
	    "cannot open \"%s\": %s; name a log made by %s or perf record",
	    name, strerror(errno), front_end->record);
}
