#include "analysis/elf/debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/util/failure.h"

/* A client serves one thread at a time, and keeps its connections open. */
static pthread_mutex_t client_lock = PTHREAD_MUTEX_INITIALIZER;
static void *client;
static int (*find[2])(void *, const uint8_t *, int, char **);

bool
debuginfod_has_servers(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls != NULL && urls[strspn(urls, " ")] != '\0';
}

/* The library is loaded on first use, as it brings in curl and a TLS stack. */
static void
create_client(void)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	void *(*begin)(void);

	if (library == NULL) {
		warning(
		    "DEBUGINFOD_URLS is set, but libdebuginfod is missing; install libdebuginfod1");
		return;
	}
	*(void **)&begin = dlsym(library, "debuginfod_begin");
	*(void **)&find[DEBUGINFOD_DEBUGINFO] =
	    dlsym(library, "debuginfod_find_debuginfo");
	*(void **)&find[DEBUGINFOD_EXECUTABLE] =
	    dlsym(library, "debuginfod_find_executable");
	if (begin != NULL)
		client = begin();
}

char *
debuginfod_download(
    enum debuginfod_artifact artifact, const struct build_id *id)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *path = NULL;
	int fd;

	if (id->size == 0 || !debuginfod_has_servers())
		return NULL;
	(void)pthread_once(&once, create_client);
	if (client == NULL || find[artifact] == NULL)
		return NULL;
	(void)pthread_mutex_lock(&client_lock);
	fd = find[artifact](client, id->bytes, (int)id->size, &path);
	(void)pthread_mutex_unlock(&client_lock);
	if (fd < 0)
		return NULL;
	(void)close(fd);
	return path;
}
