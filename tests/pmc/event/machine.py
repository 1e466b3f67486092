"""Turns a description in machines/ into a sysfs tree."""

from pathlib import Path

from support import scratch_directory


def describe(name):
    """(CPU id, {path: contents})."""
    cpuid, *lines = (Path(__file__).parent / "machines" / name).read_text().splitlines()
    files = {}
    for line in lines:
        if line.startswith("["):
            pmu = line.strip("[]")
            continue
        path, _, text = line.partition(" ")
        files[path if path[0] == "/" else f"/sys/bus/event_source/devices/{pmu}/{path}"] = text
    return cpuid, files


def write(files):
    """A new directory that holds {path: contents}."""
    root = scratch_directory()
    for path, text in files.items():
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        (root / path[1:]).write_text(text + "\n")
    return root


def environment(name, cpuid=None, files=None):
    """The variables that make libpmc see the machine."""
    own_id, own_files = describe(name)
    root = write({**own_files, **(files or {})})
    return {"LIBPMC_SYSROOT": str(root), "LIBPMC_CPUID": cpuid or own_id,
            "LIBPMC_EVENTS": str(root / "imports")}
