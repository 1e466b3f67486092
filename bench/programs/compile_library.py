"""usage: compile_library.py ROUNDS"""

import sys
import sysconfig
from pathlib import Path

modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
for _ in range(int(sys.argv[1])):
    for module in modules:
        compile(module.read_bytes(), module.name, "exec")
