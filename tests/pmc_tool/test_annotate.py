"""pmc annotate and pmcannotate, on a program whose page faults at each line are known."""

import json
import os
import re
import shutil
import time
from pathlib import Path

from hottest import HottestCase, width
from scripted import begun
from support import PMCANNOTATE, need

SUBJECTS = Path(__file__).parent / "subjects"
FAULTS = {"first": 600, "second": 300, "inlined": 100}


class AnnotateCase(HottestCase):
    def setUp(self):
        super().setUp()
        need("cc")
        (self.dir / "src").mkdir()
        for name in "touches.c", "touch.h":
            shutil.copy(SUBJECTS / name, self.dir / "src")
        self.source = self.dir / "src/touches.c"

    def build(self, *flags, output="app", compiler="cc"):
        self.command(compiler, "-O1", "-g", self.source, "-o", output, *flags)

    def record(self, *options, output="pmc.data"):
        self.pmc("record", "-q", "--no-call-graph", "-o", output, *(options or ["-e", "page-faults:u", "-c", "1"]), "./app")

    def prepare(self, *flags):
        self.build(*flags)
        self.record()

    def of_type(self, kind, *args, **options):
        return [row for row in self.rows("annotate", *args, **options) if row["type"] == kind]

    def faults(self, *args, key="weight", **options):
        """By the comment that marks the line."""
        return {re.search(r"/\* (\w+)", row["text"])[1]: row[key]
                for row in self.of_type("line", *args, **options) if row[key]}

    def stores(self, *args, **options):
        return [row["weight"] for row in self.of_type("instruction", *args, **options)]


class Annotate(AnnotateCase):
    def test_lines_and_instructions_have_their_true_counts(self):
        for flags in ["-pie", "-fPIE"], ["-no-pie"], ["-O2", "-gdwarf-4"]:
            with self.subTest(flags):
                self.prepare(*flags)
                self.assertEqual(self.faults(), FAULTS)
                self.assertEqual(self.faults(key="total"), {**FAULTS, "call": 100})
                self.assertEqual(self.stores(), [600, 300, 100])
        inlined = self.of_type("line")[-1]
        self.assertEqual([inlined["file"], inlined["inlined"], inlined["share"], inlined["low"]],
                         [str(self.dir / "src/touch.h"), "touch_inlined", 0.1, 0.1])
        self.assertRegex(self.text("annotate"), r"(?s)touches\.c\n.*\n *60\.0% +60\.0% +18 +\*at = 1;"
                         r".*touch\.h \(inlined\)\n.*10\.0%.*\*page = 3;.*Instructions.*has no skid")

    def test_instructions_are_where_objdump_has_them(self):
        need("objdump")
        self.prepare()
        listing = self.command("objdump", "--no-show-raw-insn", "--disassemble=touch_pages", "app").stdout
        theirs = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)}
        ours = self.of_type("instruction", "--all")
        self.assertEqual([int(row["address"], 16) for row in ours], list(theirs))
        jumps = [row for row in ours if row["target"]]
        self.assertGreaterEqual(len(jumps), 4)
        for row in jumps:
            self.assertIn(row["target"][2:] + " <", theirs[int(row["address"], 16)])

    def test_a_library_and_merged_recordings(self):
        self.build("-DLIBRARY", "-shared", "-fPIC", output="libtouch.so")
        self.prepare("-DCALLER", "-L.", "-ltouch", "-Wl,-rpath,$ORIGIN")
        self.record(output="again.data")
        self.assertEqual(self.faults("touch_pages", "pmc.data", "again.data"), {k: 2 * n for k, n in FAULTS.items()})
        self.assertRegex(self.command(PMCANNOTATE, "pmc.data", "libtouch.so").stdout, r"\n60\.00%\t\| +\*at = 1;")

    def test_arm64_code_on_any_host(self):
        need("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump")
        self.build("-DLIBRARY", "-shared", "-fPIC", "-Wl,--build-id=0x" + "01" * 20, output="arm.so",
                   compiler="aarch64-linux-gnu-gcc")
        listing = self.command("aarch64-linux-gnu-objdump", "--no-show-raw-insn", "--disassemble=touch_pages", "arm.so").stdout
        theirs = {int(address, 16): name for address, name in re.findall(r"^ +(\w+):\t(\S+)", listing, re.M)}
        log, code = begun(name="cycles", unit="", precise=1), (None, "/arm.so")
        for address, count in zip((address for address in theirs if theirs[address] == "strb"), (6, 3, 1)):
            log.samples(count, [code], offset=address - log.address(code) % 2**32, weight=100)
        self.log(log)
        self.assertEqual(self.faults("--root", "."), FAULTS)
        self.assertEqual({int(row["address"], 16): row["text"].split()[0] for row in self.of_type("instruction", "--all", "--root", ".")},
                         theirs)
        self.assertIn("cycles has constant skid", self.text("annotate", "--root", "."))

    def test_events_stand_side_by_side(self):
        self.build()
        self.record("-e", "page-faults:u,cpu-clock:u", "-F", "5000")
        self.assertEqual([row["skid"] for row in self.of_type("function", "touch_pages")], ["none", "timer"])
        text = self.text("annotate", "touch_pages")
        self.assertRegex(text, r"page-faults +cpu-clock +Source")
        self.assertRegex(text, r"\n {18,}>?[\d.]+% ±[\d.]+ .*/\* spin")
        self.assertIn("cpu-clock has skid", text)
        self.assertLessEqual(max(map(width, self.text("annotate", columns=80).splitlines())), 80)

    def test_names(self):
        self.prepare()
        for name in "touch_pages", "ch_pag", "touch_inlined", "h_inl":
            self.assertEqual([row["name"] for row in self.of_type("function", name)], ["touch_pages"])
        self.assertIn("touch_inlined was inlined", self.text("annotate", "touch_inlined"))
        self.assertEqual(len(self.of_type("function", "-n", "2")), 2)
        for args, said in ((["nothing"], "the hottest is touch_pages"), (["pmc.data"], "name a recording with -i"),
                           (["./app"], "is a program or library"), ([""], "is empty"),
                           (["--source-map", "src"], "give OLD=NEW"), (["--all", "--min", "5"], "cannot be used with"),
                           (["--min", "101"], "from 0 to 100")):
            self.assertIn(said, self.refused("annotate", *args))
        self.assertIn("no samples", self.refused("annotate", "--time", "900:901", status=65))

    def test_the_hottest_is_that_of_the_report_with_all_its_copies(self):
        body = "(volatile char *at) { for (int i = 0; i < %d; i++) at[i * 65536] = 1; }"
        (self.dir / "src/copy.c").write_text(f"static void work{body % 200} void (*other)(volatile char *) = work;")
        self.source.write_text(f"""static void work{body % 300} void lone{body % 400} extern void (*other)(volatile char *);
            static char room[3][400 << 16]; int main(void) {{ work(room[0]); lone(room[1]); other(room[2]); }}""")
        self.prepare("-O0", "src/copy.c")
        hottest = self.rows("report")[0]
        copies = self.of_type("function")
        self.assertEqual([{row["name"] for row in copies}, sum(row["weight"] for row in copies)], [{hottest["name"]}, hottest["self"]])
        self.assertEqual(self.text("annotate").count("one of 2 of that name"), 2 * (hottest["name"] == "work"))

    def test_what_is_left_out_is_summed(self):
        self.prepare()
        text = self.text("annotate", "--min", "50", "--context", "0", "--no-instructions")
        self.assertRegex(text, r"touches\.c\n *60\.0% .*first \*/\n *40\.0% +\(other lines\)\n")
        self.assertNotIn("Instructions", text)
        self.assertNotIn("*at", self.text("annotate", "--no-source"))

    def test_only_the_recorded_build_is_shown(self):
        for flags in [], ["-Wl,--build-id=none"]:
            with self.subTest(flags):
                self.prepare(*flags)
                kept = self.dir / "root" / self.dir.relative_to("/")
                kept.mkdir(parents=True, exist_ok=True)
                (self.dir / "app").rename(kept / "app")
                self.build("-O0", *flags)
                self.assertRegex(self.refused("annotate", status=66), "cannot show touch_pages .*--root")
                self.assertIn("not the build", self.command(PMCANNOTATE, "pmc.data", "app", status=65).stderr)
                self.assertEqual(self.faults("--root", "root"), FAULTS)
                self.assertIn("60.00%", self.command(PMCANNOTATE, "pmc.data", kept / "app").stdout)

    def test_source_that_has_changed(self):
        self.prepare()
        self.assertEqual(self.pmc("annotate").stderr, "")
        os.utime(self.source, (time.time() + 1,) * 2)
        done = self.pmc("annotate")
        self.assertIn("touches.c is newer than the build", done.stderr)
        self.assertIn("touches.c (newer than the build)", done.stdout)
        self.source.write_text("int x;\n")
        os.utime(self.source, (1, 1))
        self.assertIn("is not the file that was compiled", self.pmc("annotate").stderr)

    def test_source_that_has_moved(self):
        self.prepare()
        (self.dir / "src").rename(self.dir / "new place")
        self.assertRegex(self.text("annotate"), r"(?s)60\.0% +18\n.*touches\.c:18\n.*cannot read .*--source-map")
        for mapping in f"{self.dir}/src=new place", f"{self.dir}/src/=./new place/", f"{self.dir}/src=~/new place":
            done = self.pmc("annotate", "--source-map", f"{self.dir}/s=/", "--source-map", mapping, env={"HOME": self.dir})
            self.assertIn("*at = 1;", done.stdout)
        (self.dir / "src").mkdir()
        os.mkfifo(self.source)
        self.assertIn("Not a regular file", self.text("annotate"))

    def test_source_stays_text_however_it_is_saved(self):
        self.prepare()
        plain, clean = self.text("annotate"), self.source.read_bytes()
        for saved in b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"), clean.replace(b"\n", b"\r"), clean.rstrip():
            self.source.write_bytes(saved)
            os.utime(self.source, (1, 1))
            self.assertEqual(self.text("annotate"), plain)
        self.source.write_bytes(clean.replace(b"/* first */", b"\033[2J\xff\0</script>" + b"x" * 5000))
        for text in self.text("annotate"), self.command(PMCANNOTATE, "pmc.data", "app").stdout:
            self.assertRegex(text, r"\\x1b\[2J\\xff </script>x{900,999}…\n")
        self.assertIn("</script>", self.of_type("line")[0]["text"])

    def test_with_no_debug_information_there_are_instructions(self):
        for flag, name in ("-g0", "touch_pages"), ("-s", "0x"):
            self.prepare(flag)
            self.assertEqual([self.stores(), self.of_type("line")], [[600, 300, 100], []])
            self.assertRegex(self.text("annotate"), rf"(?s)^{name}.*Instructions\n.*60\.0% .*build it with -g")
        self.assertRegex(self.command(PMCANNOTATE, "pmc.data", "app").stdout, r"\n60\.00%\t\| +\w+:\t\w")

    def test_with_no_disassembler_there_are_lines(self):
        self.prepare()
        text = self.pmc("annotate", env={"PMC_LIBLLVM": "/no/such"}).stdout
        self.assertRegex(text, r"(?s)60\.0% .*\*at = 1;.*no instructions: PMC_LIBLLVM")

    def test_a_page_has_source_only_on_request(self):
        self.prepare()

        def page(*options):
            self.pmc("view", "-q", "-o", "page.html", *options)
            text = (self.dir / "page.html").read_text()
            return json.loads(re.search(r'id="profile".*?>(.*?)</script>', text, re.S)[1])["code"], "*at = 1" in text

        code, has_source = page()
        self.assertEqual([code["functions"][0]["name"], has_source], ["touch_pages", False])
        self.assertEqual([row[0][0][0] for row in code["functions"][0]["instructions"] if row[0]], [600, 300, 100])
        self.assertEqual([page("--source")[1], page("--no-code")], [True, (None, False)])
        self.assertIn("a picture has no code", self.refused("view", "--source", "-o", "flame.svg"))
        self.assertIn("needs --source", self.refused("view", "--source-map", "a=b", "-o", "page.html"))


class FreeBSD(AnnotateCase):
    def test_the_layout(self):
        self.build()
        self.pmcstat("-N", "-n", "1", "-P", "page-faults:u", "-O", "log", "./app")
        for flags, row in ([], r" +\*\w+ = \d;.*"), (["-a"], r" +\w+:\t\w.*"):
            heading, *rows, last = self.command(PMCANNOTATE, *flags, "-l", "50", "log", "app").stdout.splitlines()
            self.assertRegex(heading, r"^Profile trace for function: touch_pages\(\) \[\d\d\.\d\d%\]$")
            self.assertEqual([last, [each for each in rows if not re.match(r"([\d.]+%)?\t\| ", each)]], ["", []])
            self.assertEqual(re.findall(rf"^(.+)\t\|{row}$", "\n".join(rows), re.M), ["60.00%", "30.00%", "10.00%"])
        self.assertIn("lower -l", self.command(PMCANNOTATE, "-l", "100", "log", "app").stderr)

    def test_mistakes(self):
        self.prepare()
        self.assertIn("usage:", self.command(PMCANNOTATE, "-h").stdout)
        for args, status, said in (([], 64, "usage:"), (["-x"], 64, "unknown option -x"), (["-l"], 64, "needs an argument"),
                                   (["-l", "many", "pmc.data", "app"], 64, "illegal value"),
                                   (["app", "pmc.data"], 65, "name the log, then"), (["pmc.data", "gone"], 66, "gone"),
                                   (["gone", "app"], 71, "gone"), (["app", "app"], 65, "app"),
                                   (["pmc.data", "/bin/sh"], 65, "no samples in")):
            with self.subTest(args):
                error = self.command(PMCANNOTATE, *args, status=status).stderr
                self.assertIn(said, error)
                self.assertNotIn("(null)", error)
