"""Running a build in an emulated guest with Debian's kernel.

The arm64 guest has a real PMU driver. The amd64 guest has no PMU, but many CPUs,
and runs the host's own build.
"""

import os
import platform
import subprocess
import unittest

from . import BUILD as HOST_BUILD, SOURCE, need, scratch_directory

BUILD = SOURCE / "build-arm64"


def build_for(arch):
    """The build that a guest runs; skips the test if it cannot run."""
    need({"arm64": "qemu-system-aarch64", "amd64": "qemu-system-x86_64"}[arch], "cpio", "apt-get")
    if arch == "amd64" and platform.machine() != "x86_64":
        raise unittest.SkipTest("the amd64 guest runs the host's build, which is not for x86-64")
    if arch == "arm64" and not BUILD.exists():
        raise unittest.SkipTest("there is no arm64 build: run scripts/cross-build")
    return BUILD if arch == "arm64" else HOST_BUILD


def launch(files, *command, arch="arm64", cpus=1, cpu=""):
    """Runs a command as root among the given files of the build."""
    build = build_for(arch)
    # Fetched first, so that what is said of fetching is not taken for the guest's output.
    subprocess.run([SOURCE / "scripts/guest-files", arch], stdout=subprocess.DEVNULL, check=True)
    top = scratch_directory()
    for name in files:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).symlink_to(build / name)
    return subprocess.run(
        [SOURCE / "scripts/guest", arch, top, *command],
        env={**os.environ, "PMU_GUEST_CPUS": str(cpus), "PMU_GUEST_CPU": cpu},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


def built(pattern, arch):
    build = build_for(arch)
    return [path.relative_to(build) for path in build.glob(pattern) if path.is_file()]


def workloads(arch="arm64"):
    return built("tests/workloads/*", arch)


def run(commands, arch="arm64", files=(), **machine):
    """Runs shell commands in turn, in one boot; best done in setUpClass.

    Takes {name: command} and returns {name: CompletedProcess}. The commands run
    in /tmp, with the tools and workloads on PATH; `as_user 'COMMAND'` drops to
    nobody. perf_event_paranoid starts at 3. Further files of the build are under /dir.
    """
    script = ['PATH=/dir/tests/workloads:$PATH; cd /tmp',
              'as_user() { su nobody -c "PATH=$PATH; $1"; }']
    for command in commands.values():
        script.append(f"(\n{command}\n) >/out 2>/err; s=$?\n"
                      "cat /out; printf @@next@@; cat /err; printf @@next@@$s@@next@@")
    done = launch([*built("bin/*", arch), *workloads(arch), *files], "sh", "-c", "\n".join(script),
                  arch=arch, **machine)
    parts = done.stdout.split("@@next@@")
    if len(parts) != 3 * len(commands) + 1:
        raise AssertionError(f"the guest ended with status {done.returncode}:\n{done.stdout}")
    return {
        name: subprocess.CompletedProcess(command, int(parts[3 * i + 2]), *parts[3 * i:3 * i + 2])
        for i, (name, command) in enumerate(commands.items())
    }
