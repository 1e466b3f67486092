"""Cgroups, Prometheus and the example service."""

import json
import os
import re
import shlex
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

from counts import BETWEEN_STEPS, FAULTS, PARANOID, STEPS, CountingCase, lines, values, wait_until
from support import PMCSTAT, ROOT, SOURCE, need, need_root

UNIT = SOURCE / "examples/systemd/pmcstat@.service"


def series(text, name):
    return [float(value) for value in re.findall(rf"^{name}{{.*}} (\S+)$", text, re.M)]


def server(name):
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    path = cache / "libpmc/servers/usr/bin" / name
    if not path.exists():
        raise unittest.SkipTest(f"{name} is absent: run scripts/servers")
    return path


class Case(CountingCase):
    def cgroup(self, suffix=""):
        """A new cgroup in the hierarchy that has perf_event."""
        need_root("making a cgroup")
        mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
        roots = ([m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]] or
                 [m[1] for m in mounts if m[2] == "cgroup2"])
        try:
            path = Path(roots[0], f"{self.dir.name}{suffix}")
            path.mkdir()
        except (IndexError, OSError):
            raise unittest.SkipTest("no cgroup can be made here") from None
        self.addCleanup(lambda: path.exists() and path.rmdir())
        return path

    def inside(self, cgroup):
        process = self.ready(self.start(STEPS))
        (cgroup / "cgroup.procs").write_text(str(process.pid))
        return process

    def metrics(self, condition=lambda text: True, name="m.prom"):
        path = self.dir / name
        return wait_until(lambda: path.exists() and condition(text := path.read_text()) and text)


class Cgroups(Case):
    def test_each_cgroup_has_its_own_counts(self):
        a, b = self.cgroup("a"), self.cgroup("b")
        workers = [self.inside(a), self.inside(a), self.inside(b), self.ready(self.start(STEPS))]
        pmcstat = self.watch("--cgroup", a, "--cgroup", b.name, "-p", "{faults,task-clock}")
        for worker, pages in zip(workers, (1000, 2000, 4000, 8000)):
            self.step(worker, f"touch={pages}")
        pmcstat.terminate()
        found = lines(self.finish(pmcstat).stdout)
        self.assertEqual([line["cgroup"] for line in found], [str(a)] * 2 + [b.name] * 2)
        self.assertEqual({line["status"] for line in found}, {"exact"})
        self.assertNear(found[0]["value"], 3000, 2 * BETWEEN_STEPS)
        self.assertNear(found[2]["value"], 4000, BETWEEN_STEPS)

    def test_sampling_sees_the_cgroup_alone(self):
        cgroup = self.cgroup()
        self.pmcstat("--cgroup", cgroup, "-n", 10, "-P", "faults", "-O", "log",
                     "sh", "-c",
                     f"{STEPS} touch=5000; echo $$ >{cgroup}/cgroup.procs; exec {FAULTS} 3000")
        report = self.pmcstat("-R", "log", "--folded", "-")
        stacks, lost = report.stdout, re.search(r"at least (\d+)", report.stderr)
        self.assertNotIn("steps", stacks)
        ours = sum(map(int, re.findall(r"^faults;.*touch_pages (\d+)$", stacks, re.M)))
        # Each CPU keeps part of a period, and a lost sample may be of the start-up.
        self.assertLessEqual(ours, 301 + os.cpu_count())
        self.assertGreaterEqual(ours + (int(lost[1]) if lost else 0), 299 - os.cpu_count())

    def test_the_totals_agree_with_the_cgroups_own(self):
        cgroup = self.cgroup()
        done = self.pmcstat("--json", "--cgroup", cgroup, "-p", "task-clock", "sh", "-c",
                            f"echo $$ >{cgroup}/cgroup.procs; {FAULTS} -c 4 -s 200 10000")
        self.assertEqual((lines(done.stderr)[0]["status"], lines(done.stderr, "gap")), ("exact", []))

    def test_the_run_ends_when_the_cgroup_is_removed(self):
        cgroup = self.cgroup()
        worker = self.inside(cgroup)
        pmcstat = self.watch("--cgroup", cgroup, "-p", "faults")
        self.step(worker, "touch=1000")
        self.finish(worker)
        cgroup.rmdir()
        done = self.finish(pmcstat)
        self.assertIn("has been removed", done.stderr)
        self.assertNear(values(done.stdout)[0], 1000)

    def test_bad_cgroups(self):
        self.refused(65, "there is no cgroup", "--cgroup", "none/such", "true")
        self.refused(65, "there is no cgroup", "--cgroup", self.dir, "true")

    def test_an_ordinary_user_is_told_what_is_needed(self):
        if PARANOID <= 0:
            raise unittest.SkipTest("perf_event_paranoid lets anyone measure a cgroup")
        self.refused(71, "paranoid", "--cgroup", self.cgroup(), "true", user=True)


class Prometheus(Case):
    def test_the_file_is_always_whole_and_its_counters_never_fall(self):
        pmcstat = self.start(PMCSTAT, "--prometheus", "m.prom", "-w", "1ms", "--counters", 1,
                             "-p", "faults,minor-faults", FAULTS, "-n", 30, 2000)
        seen = {}
        while True:
            ended = pmcstat.poll() is not None
            text = self.metrics()
            self.assertRegex(text, r"\npmc_update_timestamp_seconds.* [\d.]+\n$")
            for name, value in re.findall(r"^(\w+_total{.*}) (\S+)$", text, re.M):
                self.assertGreaterEqual(float(value), seen.get(name, 0), name)
                seen[name] = float(value)
            if ended:
                break
        # Whoever may not count the kernel is told so; nothing else is said.
        said = self.finish(pmcstat).stderr.splitlines()
        self.assertEqual([line for line in said if ROOT or not re.search("NOTE: .*user", line)], [])
        self.assertEqual(len(seen), 8)
        self.assertEqual(text.count('status="scaled"} 1'), 2)
        self.assertEqual(series(text, "pmc_counting"), [0])
        self.assertEqual([path.name for path in self.dir.iterdir()], ["m.prom"])

    def test_promtool_accepts_awkward_labels_and_twin_events(self):
        name = 'a"b\\c\n.prom'
        self.pmcstat("--prometheus", name, "-p", "{faults,faults},faults,task-clock", FAULTS, 1000)
        text = self.metrics(name=name)
        self.command(server("promtool"), "check", "metrics", input=text)
        names = [line.rpartition(" ")[0] for line in text.splitlines() if line[0] != "#"]
        self.assertEqual(len(names), len(set(names)))

    def test_standard_output_gets_the_metrics_once_and_nothing_else(self):
        text = self.pmcstat("--prometheus", "-", "-w", "1ms", "-p", "faults", "echo", "noise").stdout
        self.assertEqual(len(series(text, "pmc_events_total")), 1)
        self.assertNotIn("noise", text)

    def test_standard_output_keeps_its_place_in_a_file(self):
        self.command("sh", "-c", '(echo before; "$0" --prometheus - -p faults true; echo after) >out', PMCSTAT)
        self.assertRegex((self.dir / "out").read_text(), r"(?s)\Abefore\n# HELP .*\d\nafter\n\Z")

    def test_a_directory_that_goes_away_is_outlived(self):
        (self.dir / "d").mkdir()
        pmcstat = self.ready(self.start(PMCSTAT, "--prometheus", "d/m.prom", "-w", "2ms",
                                        "-p", "faults:u", STEPS))
        self.metrics(name="d/m.prom")
        (self.dir / "d").rename(self.dir / "gone")
        self.assertIn("WARNING: cannot write", pmcstat.stderr.readline())
        (self.dir / "d").mkdir()
        self.metrics(name="d/m.prom")
        self.finish(pmcstat)

    def serve(self, name, *args):
        """Starts a server on a loopback port of its choice, and gives the address."""
        log = self.dir / f"{name}.log"
        with log.open("w") as out:
            self.start(server(name), "--web.listen-address=127.0.0.1:0", *args,
                       stdout=out, stderr=out)
        return wait_until(lambda: re.search(r"Listening on.*(127\.0\.0\.1:[1-9]\d*)",
                                            log.read_text()))[1]

    def test_a_query_returns_the_known_count(self):
        worker = self.ready(self.start(STEPS))
        self.start(PMCSTAT, "--prometheus", "m.prom", "-w", "0.05", "-p", "page-faults",
                   "-t", worker.pid)
        self.metrics()
        self.step(worker, "touch=5000")
        self.metrics(lambda text: sum(series(text, "pmc_events_total")) >= 5000)
        exporter = self.serve("prometheus-node-exporter", "--collector.disable-defaults",
                              "--collector.textfile", f"--collector.textfile.directory={self.dir}")
        (self.dir / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "1s",
            "static_configs": [{"targets": [exporter]}]}]}))
        address = self.serve("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=db")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def query(text):
            url = f"http://{address}/api/v1/query?query={urllib.parse.quote(text)}"
            try:
                with direct.open(url) as reply:
                    return [float(item["value"][1]) for item in json.load(reply)["data"]["result"]]
            except urllib.error.HTTPError:
                return []

        [count] = wait_until(lambda: query('pmc_events_total{event="page-faults"}'), every=0.2)
        self.assertNear(count, 5000, BETWEEN_STEPS)
        self.assertEqual(query('pmc_event_status{status="exact"}'), [1])
        self.assertEqual(query("node_textfile_scrape_error"), [0])


class Service(Case):
    def test_systemd_accepts_the_unit(self):
        need("systemd-analyze")
        (self.dir / UNIT.name).write_text(UNIT.read_text().replace("/usr/bin/pmcstat", str(PMCSTAT)))
        (self.dir / "app.service").write_text("[Service]\nExecStart=/bin/true\n")
        done = self.command("systemd-analyze", "verify", "--man=no", "./pmcstat@app.service")
        self.assertNotIn("pmcstat", done.stderr)

    def test_its_command_line_works_with_its_capabilities(self):
        need("setpriv")
        cgroup = self.cgroup()
        text = UNIT.read_text().replace("\\\n", "").replace("system.slice/%i.service", cgroup.name)
        settings = dict(re.findall(r"^(\w+)=(.*)", text.replace("%i", "app"), re.M))
        args = shlex.split(re.sub(r"/var/\S*/", "", settings["ExecStart"]))[1:]
        capabilities = settings["CapabilityBoundingSet"].lower().replace("cap_", ",+").replace(" ", "")
        worker = self.inside(cgroup)
        pmcstat = self.start("setpriv", f"--bounding-set=-all{capabilities}", "--no-new-privs",
                             PMCSTAT, *args)
        self.metrics(name="pmcstat-app.prom")
        self.step(worker, "touch=3000", "loop=1000000000")
        pmcstat.terminate()
        self.assertEqual(self.finish(pmcstat).stderr, "")
        self.assertNear(series(self.metrics(name="pmcstat-app.prom"), "pmc_events_total")[2], 3000)
        [log] = self.dir.glob("app-*")
        self.assertRegex(log.name, r"^app-\d{8}T\d{6}\.\d{3}Z\.pmc\.zst$")
        self.assertRegex(self.pmcstat("-R", log, "--folded", "-").stdout, "steps;.*main;take_step")
