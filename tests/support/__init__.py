"""What the tests of the tools share. tests/run.py sets PMC_BUILD."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PMC_BUILD", SOURCE / "build")).resolve()
DATA = Path(os.environ.get("PMC_TEST_DATA", SOURCE.parent / "shared/data"))
PMC = BUILD / "bin/pmc"
PMCSTAT = BUILD / "bin/pmcstat"
PMCCONTROL = BUILD / "bin/pmccontrol"
PMCANNOTATE = BUILD / "bin/pmcannotate"
ROOT = os.geteuid() == 0
NOBODY = 65534


def workload(name):
    return BUILD / "tests/workloads" / name


def data(name):
    """A file of the outside test data; skips the test if that is absent."""
    if not (DATA / name).exists():
        raise unittest.SkipTest("the outside test data is absent (PMC_TEST_DATA)")
    return DATA / name


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def need_root(why):
    if not ROOT:
        raise unittest.SkipTest(f"{why} needs root")


def scratch_directory():
    """A directory that any user may write, removed at exit."""
    path = Path(tempfile.mkdtemp(prefix="libpmc-test-"))
    path.chmod(0o1777)
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


@functools.cache
def _for_anyone(path):
    return shutil.copy(path, scratch_directory())


class Case(unittest.TestCase):
    """Each test runs its commands in a fresh directory, self.dir."""

    def setUp(self):
        self.dir = scratch_directory()

    def command(self, *args, status=0, user=False, **options):
        """Runs a command and checks its status, unless that is None.

        With user, root drops to nobody, who gets copies of built files.
        """
        if user and ROOT:
            args = [
                _for_anyone(arg) if isinstance(arg, Path) and BUILD in arg.parents else arg
                for arg in args
            ]
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        options = {"cwd": self.dir, "timeout": 120, "text": True, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        if options["text"]:
            options.setdefault("errors", "surrogateescape")
        argv = [arg if isinstance(arg, bytes) else str(arg) for arg in args]
        done = subprocess.run(argv, capture_output=True, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{argv}\n{done.stderr[-4000:]}")
        return done

    def pmc(self, *args, **options):
        return self.command(PMC, *args, **options)

    def pmcstat(self, *args, **options):
        return self.command(PMCSTAT, *args, **options)
