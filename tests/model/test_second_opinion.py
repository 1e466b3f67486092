"""Every built-in name, on every model, asks the kernel for what perf 6.12 does."""

import json
import os
import re
from pathlib import Path

from support import BUILD, Case, model, need_root

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "libpmc/perf-6.12"
PERF = CACHE / "usr/bin/perf"
SOFTWARE, DUMMY = 1, 9
FIELDS = ("type", "config", "config1", "config2", "precise_ip", "exclude_user", "exclude_kernel",
          "exclude_hv", "exclude_idle", "exclude_host", "exclude_guest")
# Names to a run of perf, which keeps two or three descriptors open for each.
BATCH = 250
# What perf takes although `perf list` may not show it.
UNLISTED = re.compile(r"cpu-cycles|branches|branch-instructions|(stalled|idle)-cycles-.*"
                      r"|(L1-.cache|LLC|.TLB|branch|node)-(load|store|prefetch)(e?s|-misses)")
FREEBSD = re.compile(r"unhalted-.*|branch-.*-retired|branch-mispredicts|interrupts|[di]c-misses"
                     r"|[A-Z_-]+|ibs-.*|rapl-.*")

# The intended differences in a field: (field, ours, perf's, the reason).
DIFFERENCES = [
    ("exclude_hv", 1, 0, "a hypervisor's time is not the program's, with or without :u"),
    ("config", 0x13c, 0x300, "cpu_clk_unhalted.ref: we keep Tremont's code, which any counter "
                             "takes; perf puts the fixed counter's in its place"),
]
# The names that perf lacks: (a test of the machine and the name, the reason).
OURS_ALONE = [
    (lambda machine, name: FREEBSD.fullmatch(name), "FreeBSD's name for an event"),
    (lambda machine, name: machine in model.ARM and "/" not in name,
     "perf for x86-64 is built without Arm's tables"),
    (lambda machine, name: machine == "zen5" and re.match(
        r"fp_ops_retired_by_type|fp_pack_ops_retired|packed_int_op_type|sse_avx_ops_retired", name),
     "unit masks that our table has and this perf's lacks"),
    (lambda machine, name: machine.startswith("zen") and re.search(r"\.all(_no_prefetch)?$", name),
     "a union of unit masks, which perf has as a metric or not at all"),
]


def attributes(opens):
    """What was asked of each hardware PMU in the end, after any retries."""
    last = {}
    for line in opens:
        if line["type"] != SOFTWARE:
            last[line["type"], line["config"]] = {name: line[name] for name in FIELDS} | {
                "pmu": line["pmu"], "code": line["code"], "errno": line["errno"]}
    return sorted(last.values(), key=lambda attr: (attr["pmu"], attr["type"], attr["config"]))


def take_log(env):
    path = Path(env["PMU_MODEL_LOG"])
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("")
    return lines


class SecondOpinion(Case):
    def ours(self, env):
        """{name: its attributes}, and {name: the error} for those that did not open."""
        self.command(BUILD / "tests/model/open_names", env=env)
        found, errors, opens = {}, {}, []
        for line in take_log(env):
            if line["action"] == "name":
                name, opens = line["name"], []
            elif line["action"] == "open":
                opens.append(line)
            elif line["error"]:
                errors[name] = line["error"]
            else:
                found[name] = attributes(opens)
        return found, errors

    def perf(self, env, *args):
        system = Path(env["PMU_MODEL_ROOT"], "sys/devices/system/cpu")
        system.mkdir(parents=True, exist_ok=True)
        for name in ("online", "possible", "present"):
            (system / name).write_text(Path("/sys/devices/system/cpu", name).read_text())
        return self.command(PERF, *args, status=None, env={
            **env, "SYSFS_PATH": f"{env['PMU_MODEL_ROOT']}/sys", "PERF_CPUID": env["LIBPMC_CPUID"],
            "PERF_CONFIG": "/dev/null", "LD_LIBRARY_PATH": str(CACHE / "usr/lib/x86_64-linux-gnu")})

    def perfs(self, env, names, *options):
        """{name: its attributes}, for those that perf takes. A dummy event follows each."""
        found, names = {}, list(names)
        while names:
            batch = names[:BATCH]
            done = self.perf(env, "stat", "--delay=-1", *options,
                             *(f"-e{e}" for name in batch for e in (name, "dummy")),
                             "true")
            lines = take_log(env)
            self.assertEqual(done.returncode, 0, done.stderr[:2000])
            opens = []
            for line in lines:
                if (line["type"], line["config"], line["errno"]) == (SOFTWARE, DUMMY, 0):
                    found[batch.pop(0)], opens = attributes(opens), []
                else:
                    opens.append(line)
            names = names[BATCH:]
        return found

    def compare(self, machine):
        if not PERF.exists():
            self.skipTest("perf 6.12 is absent: run scripts/perf-6.12")
        need_root("opening every event, those of a whole package too,")
        env = model.environment(machine)
        ours, errors = self.ours(env)
        # The trees leave out most uncore PMUs, IBS only samples, and a top-down metric needs
        # `slots` to lead it. Any other listed name must open.
        self.assertEqual({name: error for name, error in errors.items()
                          if "which this machine does not show" not in error
                          and "can be sampled but" not in error
                          and not ("/topdown-" in name and "slots" in error)}, {})
        listed = self.perf(env, "list", "--raw-dump", "--deprecated", "hw", "cache", "pmu")
        known = set(listed.stdout.split())
        take_log(env)
        shared = [name for name in ours
                  if name in known or "/" in name or UNLISTED.fullmatch(name)]
        self.assertEqual([name for name in ours if name not in shared
                          and not any(test(machine, name) for test, _ in OURS_ALONE)], [])
        of_package = [name for name in shared if ours[name][0]["pmu"] == "uncore"]
        perfs = self.perfs(env, (name for name in shared if name not in of_package))
        perfs |= self.perfs(env, of_package, "--cpu=0")
        self.assertGreater(len(shared), 200 if machine in model.X86 else 5)
        intended = {row[:3] for row in DIFFERENCES}
        unexplained = []
        for name in shared:
            # Where a type of core lacks the event, perf asks all the same.
            theirs = [attr for attr in perfs[name] if not attr["errno"]]
            mine = [attr for attr in ours[name] if not attr["errno"]]
            if machine == "alderlake-p":  # And it asks a PMU that has no CPUs.
                theirs = [attr for attr in theirs if attr["pmu"] != "gracemont"]
            if len(mine) != len(theirs):
                unexplained.append((name, [a["pmu"] for a in mine], [a["pmu"] for a in theirs]))
                continue
            for one, other in zip(mine, theirs):
                # A generic event and its raw code are the same event, if the driver says so.
                same_event = (one["pmu"], one["code"]) == (other["pmu"], other["code"])
                generic = {one["type"], other["type"]} & {0, 3}
                unexplained += [
                    (name, field, one[field], other[field]) for field in FIELDS
                    if one[field] != other[field]
                    and (field, one[field], other[field]) not in intended
                    and not (field in ("type", "config") and same_event and generic)]
        self.assertFalse(unexplained, f"{len(unexplained)} differences")


for _machine in model.MACHINES:
    setattr(SecondOpinion, f"test_{_machine.replace('-', '_')}",
            lambda self, machine=_machine: self.compare(machine))
