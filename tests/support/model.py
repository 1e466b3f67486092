"""Runs programs on a model of a machine's PMU drivers: see tests/model/README."""

import json
import os
import platform
import unittest
from pathlib import Path
from types import SimpleNamespace

from pmc.event import machine as trees
from support import BUILD

LIBRARY = BUILD / "tests/model/libpmu_model.so"
DEVICES = "/sys/bus/event_source/devices"
MIDR = "/sys/devices/system/cpu/cpu{}/regs/identification/midr_el1"

_ZEN4_IBS = {"ibs_op": "ibs_op_zen4", "ibs_fetch": "ibs_fetch_zen4"}
_ALDERLAKE = {"cpu_core": "golden_cove", "cpu_atom": "gracemont"}
# The model's driver for each PMU. Of two types of core, the faster is first.
X86 = {
    "zen3": {"cpu": "zen3", "ibs_op": "ibs_op", "ibs_fetch": "ibs_fetch"},
    "zen4": {"cpu": "zen4", **_ZEN4_IBS},
    "zen5": {"cpu": "zen5", **_ZEN4_IBS},
    "skylake": {"cpu": "skylake"},
    "sapphirerapids": {"cpu": "golden_cove"},
    "alderlake": _ALDERLAKE,
    "alderlake-p": _ALDERLAKE,
    "tremont": {"cpu": "tremont"},
}
ARM = {
    "apple-m1": {"apple_firestorm_pmu": "apple", "apple_icestorm_pmu": "apple"},
    "rk3399": {"armv8_cortex_a72": "cortex_a72", "armv8_cortex_a53": "cortex_a53"},
    "graviton3": {"armv8_pmuv3_0": "neoverse_v1"},
}
MACHINES = {**X86, **ARM}
_UNCORE = {"msr": "msr", "power": "uncore", "amd_l3": "uncore"}
# Events for each nanosecond of CPU time, or each page fault. Most others have OTHER_RATE.
RATES = {"cycles": 2, "instructions": 3, "branches": 0.5, "branch-misses": 0.01,
         "cache-references": 0.04, "cache-misses": 0.004, "ref-cycles": 1}
OTHER_RATE = 0.25
# Retiring, bad speculation, frontend bound and backend bound.
TOPDOWN = (0.4, 0.1, 0.2, 0.3)


def core_cpus():
    """The CPU that is a fast core, and the one that is a slow core."""
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        raise unittest.SkipTest("a model with two types of core needs two CPUs")
    return allowed[0], allowed[-1]


def _place_cores(drivers, files):
    """Shares out this machine's CPUs. Returns {PMU: (first, last, home)}."""
    last = os.cpu_count() - 1
    listed = {pmu: files[path] for pmu in drivers if (path := f"{DEVICES}/{pmu}/cpus") in files}
    present = [pmu for pmu, cpus in listed.items() if cpus]
    places = dict.fromkeys(drivers, (0, last, -1))
    places.update({pmu: (0, -1, -1) for pmu in listed if pmu not in present})
    if len(present) == 2:
        fast, slow = core_cpus()
        places.update(zip(present, [(0, slow - 1, fast), (slow, last, slow)]))
    midrs = {pmu: files.get(MIDR.format(listed[pmu].split("-")[0])) for pmu in present}
    for pmu in present:
        first, end, _ = places[pmu]
        files[f"{DEVICES}/{pmu}/cpus"] = f"{first}-{end}" if end > first else str(first)
        if midrs[pmu]:
            files.update({MIDR.format(cpu): midrs[pmu] for cpu in range(first, end + 1)})
    return places


def _link_real_pmus(root, types):
    for name in ("software", "tracepoint", "breakpoint", "kprobe", "uprobe"):
        real = Path(DEVICES, name)
        if real.exists() and (real / "type").read_text().strip() not in types:
            (root / DEVICES[1:] / name).symlink_to(real.resolve())


def environment(machine, *, watchdog=None, taken=0, rdpmc=True, faults=False, flat=False,
                loops=False, rates=None, wrong="", factor=1.25, wrong_code=0, files=None):
    """The whole environment for a program that is to run on the machine.

    watchdog    the NMI watchdog holds a counter; by default it does on x86
    taken       this many general counters are pinned by somebody else
    rdpmc       user space may read the counters
    faults      page faults stand in for the counts, and not CPU time
    flat        every event occurs once for each of those, as a sampled one always does
    loops       instructions and branches are those of the loops that loops.c describes
    rates       {code: events for each of those}, in place of the model's own
    wrong       what is `factor` times too great: "all" counts, those read as a "group",
                "multiplexed" ones, each "user-read", or the number of samples ("sampling")
    wrong_code  only for the event with this code
    files       {path: text} to add to the tree
    """
    if platform.machine() != "x86_64":
        raise unittest.SkipTest("the model of the PMU drivers runs on x86-64")
    assert LIBRARY.exists(), f"{LIBRARY} is not built"
    assert wrong in ("", "all", "group", "multiplexed", "user-read", "sampling"), wrong
    watchdog = machine in X86 if watchdog is None else watchdog
    cpuid, described = trees.describe(machine)
    drivers = {pmu: driver for pmu, driver in {**MACHINES[machine], **_UNCORE}.items()
               if f"{DEVICES}/{pmu}/type" in described}
    tree = {path: text for path, text in described.items()
            if not path.startswith(DEVICES) or path.split("/")[5] in drivers}
    places = _place_cores(drivers, tree)
    tree.update({path: "0" for path in tree if path.endswith("/cpumask")})
    tree.update({f"{DEVICES}/{pmu}/rdpmc": str(int(rdpmc)) for pmu in drivers if pmu[:3] == "cpu"})
    tree["/proc/sys/kernel/nmi_watchdog"] = str(int(watchdog))
    root = trees.write({**tree, **(files or {})})
    types = {pmu: tree[f"{DEVICES}/{pmu}/type"] for pmu in drivers}
    _link_real_pmus(root, types.values())
    (root / "log").touch()
    (root / "log").chmod(0o666)
    # A copy, which a test that drops to another user can still load.
    (root / LIBRARY.name).write_bytes(LIBRARY.read_bytes())
    knobs = {
        "ROOT": root, "LOG": root / "log", "WATCHDOG": int(watchdog), "TAKEN": taken,
        "RDPMC": int(rdpmc), "FAULTS": int(faults), "FLAT": int(flat), "WRONG": wrong,
        "LOOPS": int(loops), "FACTOR": factor, "WRONG_CODE": wrong_code,
        "RATES": "".join(f"{code} {rate};" for code, rate in (rates or {}).items()),
        "PMUS": "".join("{} {} {} {} {};".format(driver, types[pmu], *places[pmu])
                        for pmu, driver in drivers.items()),
    }
    return {**os.environ, **{f"PMU_MODEL_{name}": str(value) for name, value in knobs.items()},
            "LD_PRELOAD": str(root / LIBRARY.name), "LIBPMC_CPUID": cpuid,
            "LIBPMC_EVENTS": str(root / "imports"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def log(env, action="open"):
    """What the model saw so far: each "open", "evict" or event's first "rdpmc"."""
    lines = map(json.loads, Path(env["PMU_MODEL_LOG"]).read_text().splitlines())
    return [SimpleNamespace(**line) for line in lines if line["action"] == action]
