"""The product as others get it: installed, packaged, archived and cloned."""
# test-tag: plain

import json
import os
import shlex
import shutil
import tarfile
import unittest

from support import BUILD, SOURCE, Case, need, workload

CONSUMER = SOURCE / "tests/package/consumer.c"


class Packages(Case):
    def check_consumer(self, program, libraries=""):
        done = self.command(program, env={**os.environ, "LD_LIBRARY_PATH": str(libraries)})
        self.assertAlmostEqual(int(done.stdout), 1025, delta=25)

    def check_cmake_consumer(self, how, target, *options):
        project = self.dir / f"consumer-{target}"
        project.mkdir()
        shutil.copy(CONSUMER, project)
        (project / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.20)\nproject(consumer C)\n{how}\n"
            f"add_executable(consumer consumer.c)\ntarget_link_libraries(consumer pmc::{target})\n")
        self.build(project, *options)
        self.check_consumer(project / "build/consumer")

    def build(self, source, *options):
        self.command("cmake", "-S", source, "-B", source / "build", "-DCMAKE_BUILD_TYPE=None",
                     *options)
        self.command("cmake", "--build", source / "build", "-j2", timeout=500)

    def check_prefix(self, prefix):
        pmcstat = prefix / "bin/pmcstat"
        done = self.command(pmcstat, "--json", "-p", "page-faults", "true")
        total = json.loads(done.stderr.splitlines()[-1])
        self.assertEqual(total["status"], "exact")
        self.assertGreater(total["value"], 10)
        self.command(pmcstat, "--folded", "stacks", "--", workload("spin"))
        self.assertIn(";main;", (self.dir / "stacks").read_text())
        self.command(prefix / "bin/pmc", "record", workload("spin"), "50")
        self.assertIn(";main;", self.command(prefix / "bin/pmcprof", "export", "-f", "folded").stdout)
        for name in ("man/man1/pmcprof.1", "man/man1/pmc-record.1", "man/man1/pmc-stat-system.1",
                     "bash-completion/completions/pmcprof", "zsh/site-functions/_pmc"):
            self.assertTrue((prefix / "share" / name).exists(), name)

        (pc,) = prefix.rglob("libpmc.pc")
        environment = {**os.environ, "PKG_CONFIG_PATH": str(pc.parent)}
        for static in ([], ["--static"]):
            flags = self.command("pkg-config", *static, "--cflags", "--libs", "libpmc",
                                 env=environment).stdout
            self.command("cc", *static, CONSUMER, "-o", "linked", *shlex.split(flags))
            self.check_consumer("./linked", pc.parents[1])
        self.assertIn("[libpmc.so.1]",
                      self.command("readelf", "-d", pc.parents[1] / "libpmc.so").stdout)
        for target in ("pmc", "pmc_static"):
            self.check_cmake_consumer("find_package(pmc 1 REQUIRED)", target,
                                      f"-DCMAKE_PREFIX_PATH={prefix}")

    def git_url(self):
        need("git")
        if not (SOURCE / ".git").exists():
            raise unittest.SkipTest("this source tree is not a git checkout")
        return SOURCE.as_uri()

    def test_debian_packages(self):
        need("dpkg-shlibdeps", "pkg-config")
        self.command("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.dir, cwd=BUILD)
        debs = {deb.name.split("_")[0]: deb for deb in self.dir.glob("*.deb")}
        self.assertEqual(set(debs), {"libpmc1", "libpmc-dev", "pmcstat"})
        depends = {name: self.command("dpkg-deb", "-f", deb, "Depends").stdout
                   for name, deb in debs.items()}
        self.assertRegex(depends["libpmc1"], r"^libc6 [^,]*$")
        needed = self.command("readelf", "-d", BUILD / "bin/pmc").stdout
        for library in "libc", "libdw", "libipt":
            self.assertEqual(library in depends["pmcstat"], f"[{library}.so" in needed, library)
        for deb in debs.values():
            self.command("dpkg-deb", "-x", deb, "root")
        self.check_prefix(self.dir / "root/usr")
        self.assertIn(".Nm pmc_stop", (self.dir / "root/usr/share/man/man3/pmc_stop.3").read_text())

    def test_clone_build_and_install(self):
        need("pkg-config")
        self.command("git", "clone", "-q", "--depth=1", self.git_url(), "clone")
        self.build(self.dir / "clone")
        self.command("cmake", "--install", "clone/build", "--prefix", self.dir / "prefix")
        shutil.rmtree(self.dir / "clone")
        self.check_prefix(self.dir / "prefix")

    def test_fetch_content(self):
        url = self.git_url()
        commit = self.command("git", "-C", SOURCE, "rev-parse", "HEAD").stdout.strip()
        self.check_cmake_consumer(
            f"include(FetchContent)\nFetchContent_Declare(pmc GIT_REPOSITORY {url} GIT_TAG {commit})"
            "\nFetchContent_MakeAvailable(pmc)", "pmc")

    def test_source_archive_builds_the_library_alone(self):
        self.command("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", self.dir)
        (archive,) = self.dir.glob("libpmc-*.tar.xz")
        with tarfile.open(archive) as tar:
            tops = {name.split("/")[1] for name in tar.getnames() if "/" in name}
        self.assertFalse([top for top in tops if top.startswith("build") or top == ".git"])
        self.command("tar", "-xf", archive)
        source = self.dir / archive.name.removesuffix(".tar.xz")
        # With nowhere to look, any search for a library or header would fail.
        self.build(source, "-DPMC_TOOLS=OFF", f"-DCMAKE_FIND_ROOT_PATH={self.dir}/nothing",
                   *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY"
                     for kind in ("LIBRARY", "INCLUDE", "PACKAGE")))
        self.command("cc", CONSUMER, "-I", source / "include", source / "build/lib/libpmc.a",
                     "-pthread", "-lm", "-o", "linked")
        self.check_consumer("./linked")
