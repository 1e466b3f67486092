"""usage: unparse_library.py MODULES

Parses modules of the standard library, prints them back and compares the two.
"""

import ast
import difflib
import sys
import sysconfig
from pathlib import Path

for module in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:int(sys.argv[1])]:
    text = module.read_text(encoding="utf-8")
    again = ast.unparse(ast.parse(text))
    difflib.SequenceMatcher(None, text.splitlines(), again.splitlines()).ratio()
