"""Which function can stand under which, from the disassembly of a static x86 program."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

# The kernel, or Go's signal handler, makes these seem to have been called from anywhere.
INJECTED = re.compile(r"runtime\.(asyncPreempt|sigreturn.*|sigtramp)|__restore(_rt)?")


def plain(name: str) -> str:
    """Go's own table does not tell an assembly function from its wrapper."""
    return re.sub(r"\.abi0$|\[.*\]", "", name)


class CallGraph:
    """Functions go by their addresses, since one may have several names."""

    def __init__(self, program: Path) -> None:
        self.addresses: dict[str, set[int]] = defaultdict(set)
        self.calls: dict[int, set[int]] = defaultdict(set)
        self.jumps: dict[int, set[int]] = defaultdict(set)
        self.stubs: set[int] = set()  # they come before the code that uses them
        self.calls_any: set[int] = set()
        self.jumps_any: set[int] = set()
        for digits, name in re.findall(r"^(\w+) [tTwWi] (.*)$", self._run("nm", program), re.M):
            for alias in plain(name), hex(int(digits, 16)):
                self.addresses[alias].add(int(digits, 16))
        function, in_stubs = 0, False
        for line in self._run("objdump", "-d", "--no-show-raw-insn", program).splitlines():
            if line.startswith("Disassembly of section"):
                in_stubs = "plt" in line
            elif in_stubs and (found := re.match(r" *(\w+):", line)):
                self.stubs.add(int(found[1], 16))
            elif found := re.match(r"(\w+) <[^.].*>:$", line):
                function = int(found[1], 16)
            elif found := re.search(r"\t(?:\w+ )?(call|j\w+) +(?:\*|(\w+) <.*?(?:\+(0x\w+))?>$)", line):
                self._add(function, found[1] == "call", found[2], found[3])

    @staticmethod
    def _run(*command: str | Path) -> str:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout

    def _add(self, function: int, is_call: bool, target: str | None, offset: str | None) -> None:
        if target is None or int(target, 16) in self.stubs:
            (self.calls_any if is_call else self.jumps_any).add(function)
        else:
            (self.calls if is_call else self.jumps)[function].add(int(target, 16) - int(offset or "0", 16))

    def can_call(self, caller: str, callee: str) -> bool:
        """True too if either is unknown, or if the call may go through a pointer."""
        callers, callees = self.addresses.get(plain(caller)), self.addresses.get(plain(callee))
        if not callers or not callees or callers & self.calls_any or INJECTED.fullmatch(plain(callee)):
            return True
        reached: set[int] = set()
        waiting = [target for function in callers for target in self.calls[function]]
        while waiting:
            if (function := waiting.pop()) not in reached:
                reached.add(function)
                waiting += self.jumps[function]
        return bool(reached & (callees | self.jumps_any))
