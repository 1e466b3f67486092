"""Writes the seeds of fuzz_unwind, which test_unwind.c checks too. Run on x86-64."""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parents[1] / "fuzz/corpus/unwind"
BASE, SP = 0x100000, 0x7000_0000
SIGNATURE = 0x2A << 48


def build(prefix, *options):
    """The library's bytes, and where its labels and first stub are once it is mapped."""
    with tempfile.NamedTemporaryFile() as library:
        subprocess.run([f"{prefix}gcc", "-shared", "-nostdlib", *options, "-o", library.name,
                        "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,--build-id",
                        "-Wl,-z,noexecstack,--no-ld-generated-unwind-info" if not prefix
                        else "-Wl,-z,noexecstack", HERE / "subjects/specimen.S"], check=True)
        listing = subprocess.check_output([f"{prefix}objdump", "-d", library.name], text=True)
        labels = {name.removeprefix("at_"): BASE + int(address, 16)
                  for address, name in re.findall(r"^(\w+) <(\S+)>:", listing, re.M)}
        return Path(library.name).read_bytes(), labels


def write(name, library, registers, stack):
    words = [registers.get(i, 0) for i in range(33)] + [stack.get(i, 0) for i in range(31)]
    (CORPUS / name).write_bytes(struct.pack("<64Q", *words) + library)


def x86():
    bx, bp, sp, ip = 1, 6, 7, 8
    for suffix, options in ("", []), ("-debug-frame", ["-DDEBUG_FRAME"]):
        library, at = build("", *options)
        write(f"x86-plt{suffix}", library, {ip: at["outside@plt"], sp: SP, bx: SP + 8},
              {0: at["saver"], 2: at["entry"]})
        library, at = build("", "-DGREEDY", *options)
        write(f"x86-greedy{suffix}", library, {ip: at["greedy"], sp: SP}, {})
    library, at = build("")
    write("x86-frame-pointer", library, {ip: at["bare"], sp: SP, bp: SP}, {1: at["entry"]})
    write("x86-signal", library, {ip: at["restorer"], sp: SP},
          {5 + 11: SP + 8 * 24, 5 + 15: SP + 8 * 24, 5 + 16: at["saver"], 25: at["entry"]})


def arm64():
    fp, lr, sp, pc = 29, 30, 31, 32
    library, at = build("aarch64-linux-gnu-")
    write("arm64-plt", library, {pc: at["outside@plt"], sp: SP, fp: SP, lr: at["saver"]},
          {1: at["entry"] | SIGNATURE})
    write("arm64-frame-pointer", library, {pc: at["bare"], sp: SP, fp: SP, lr: at["saver"]},
          {0: SP + 48, 1: at["saver"], 7: at["entry"] | SIGNATURE})


if __name__ == "__main__":
    CORPUS.mkdir(parents=True, exist_ok=True)
    x86()
    arm64()
