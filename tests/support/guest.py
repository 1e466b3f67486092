"""Running the arm64 build in the emulated guest, which has a real PMU driver."""

import os
import subprocess
import unittest

from . import SOURCE, need, scratch_directory

BUILD = SOURCE / "build-arm64"


def launch(files, *command, cpus=1, cpu="cortex-a53"):
    """Runs a command as root among the given files of the arm64 build."""
    need("qemu-system-aarch64", "cpio")
    if not BUILD.exists():
        raise unittest.SkipTest("there is no arm64 build: run scripts/cross-build")
    top = scratch_directory()
    for name in files:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).symlink_to(BUILD / name)
    return subprocess.run(
        [SOURCE / "scripts/pmu-guest", top, *command],
        env={**os.environ, "PMU_GUEST_CPUS": str(cpus), "PMU_GUEST_CPU": cpu},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


def workloads():
    return [path.relative_to(BUILD) for path in BUILD.glob("tests/workloads/*") if path.is_file()]


def run(commands, **machine):
    """Runs shell commands in turn, in one boot; best done in setUpClass.

    Takes {name: command} and returns {name: CompletedProcess}. The commands run
    in /tmp, with the tools and workloads on PATH; `as_user 'COMMAND'` drops to
    nobody. perf_event_paranoid starts at 3.
    """
    script = ['PATH=/dir/tests/workloads:$PATH; cd /tmp',
              'as_user() { su nobody -c "PATH=$PATH; $1"; }']
    for command in commands.values():
        script.append(f"(\n{command}\n) >/out 2>/err; s=$?\n"
                      "cat /out; printf @@next@@; cat /err; printf @@next@@$s@@next@@")
    tools = [path.relative_to(BUILD) for path in BUILD.glob("bin/*")]
    done = launch(tools + workloads(), "sh", "-c", "\n".join(script), **machine)
    parts = done.stdout.split("@@next@@")
    if len(parts) != 3 * len(commands) + 1:
        raise AssertionError(f"the guest ended with status {done.returncode}:\n{done.stdout}")
    return {
        name: subprocess.CompletedProcess(command, int(parts[3 * i + 2]), *parts[3 * i:3 * i + 2])
        for i, (name, command) in enumerate(commands.items())
    }
