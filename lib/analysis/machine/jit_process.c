#include "analysis/machine/jit_process.h"

#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/machine/jit_code.h"
#include "analysis/machine/process.h"

static void
open_dump(
    struct machine *m, struct process *p, const struct pmc_record_map *map)
{
	struct jit_source *const source = process_jit_source(m, p);
	char buffer[PATH_MAX], path[PATH_MAX];
	const char *root;

	if (source == NULL)
		return;
	root = image_root(p->jit_image, buffer);
	/* A process that has ended no longer has a root. */
	if (!path_format(path, "%s%s", root != NULL ? root : "", map->path) ||
	    (source->live && access(path, F_OK) != 0))
		(void)path_format(path, "%s", map->path);
	jit_source_open_dump(source, path,
	    m->context.options.root != NULL || source->live ? 0 : map->inode);
}

/* libjvm.so is mapped well before the JVM makes room for code. */
static void
find_jvm(struct machine *m, struct process *p)
{
	struct jit_source *const source = process_jit_source(m, p);

	for (const struct mapping *at = space_next(p->space, 0);
	     at != NULL && source != NULL && source->jvm == NULL;
	     at = space_next(p->space, at->end))
		if (at->image != NULL && at->image->runtime == RUNTIME_JVM &&
		    process_mapping(p, at->start) != NULL &&
		    at->image->binary != NULL)
			source->jvm = hotspot_create(
			    p->task.id, at->image->binary, at->bias);
}

bool
jit_note_map(
    struct machine *m, struct process *p, const struct pmc_record_map *map)
{
	if (map->path == NULL || p->task.id < 0)
		return false;
	if (m->context.options.live && !m->logged &&
	    process_runs(p, RUNTIME_JVM))
		find_jvm(m, p);
	p->runtimes |= 1u << runtime_of_file(map->path);
	p->generates_code |= map_is_anonymous(map);
	m->has_python |= p->generates_code && process_runs(p, RUNTIME_PYTHON);
	if (jitdump_pid_of(map->path) < 0)
		return false;
	if (!m->logged)
		open_dump(m, p, map);
	return true;
}

/* A child of Python returns through trampolines that only its parent listed. */
void
jit_note_fork(struct machine *m, struct process *parent, struct process *child)
{
	child->runtimes = parent->runtimes;
	child->generates_code = parent->generates_code;
	if (!m->logged && parent->generates_code &&
	    process_runs(parent, RUNTIME_PYTHON))
		child->parent_jit =
		    jit_source_share(process_jit_source(m, parent));
}

bool
jit_is_assembly(const struct process *p, const struct pmc_record_map *map)
{
	const char *const suffix = strrchr(map->path, '.');

	return process_runs(p, RUNTIME_DOTNET) && suffix != NULL &&
	    strcmp(suffix, ".dll") == 0;
}
