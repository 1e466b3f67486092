"""What the stacks of subjects/paths.c must be, on any machine."""

import re
from collections import Counter

# The C library's own frames, which have names only if its debug file is installed.
LIBC = r"(?:[^;]+;)"
MAIN = rf"_start;{LIBC}{{1,3}}main;"
OUTER = "outer;middle;burn"

# name: (command, the frame that marks the stacks to check, what those must be)
SCENES = {
    "plain": ("paths outer", "burn", MAIN + OUTER),
    "not_pie": ("paths-fixed outer", "burn", MAIN + OUTER),
    "static": ("paths-static outer", "burn", MAIN + OUTER),
    "debug_frame": ("paths-debug outer", "burn", MAIN + OUTER),
    "frame_pointers": ("paths-fp outer", "burn", MAIN + OUTER),
    "last_call": ("paths last_call", "burn", MAIN + "last_call;never_returns;burn"),
    "thread": ("paths thread", "burn", rf"(?!\[truncated){LIBC}{{2}}thread_main;{OUTER}"),
    "signal": ("paths signals", "burn", MAIN + f"signals;interrupted;{LIBC}handler;burn"),
    "static_signal": ("paths-static signals", "burn",
                      MAIN + "signals;interrupted;__(restore_rt|kernel_rt_sigreturn);handler;burn"),
    "other_stack": ("paths other_stack", "burn", rf"\[truncated\];(signals;)?interrupted;{LIBC}handler;burn"),
    "vdso": ("paths vdso", "vdso", MAIN + "vdso(;.*)?"),
    "plt": ("paths plt", "plt", MAIN + "plt(;.*)?"),
    "callback": ("paths callback", "burn", MAIN + f"callback;{LIBC}+compare;burn"),
    "deep": ("paths deep 200", "burn", MAIN + "deep;(recurse;){200}burn"),
    "too_deep": ("paths deep 1000", "burn", r"\[truncated\];(recurse;){250,320}burn"),
    "past_the_copy": ("paths-framed deep 100", "burn", rf"(?!\[truncated){LIBC}+main;deep;(recurse;){{100}}burn"),
    "framed_other_stack": ("paths-framed other_stack", "burn",
                           rf"(?!\[truncated){LIBC}+main;other_stack;signals;interrupted;{LIBC}handler;burn"),
    "record_skipped": ("paths-framed gap", "burn", r"\[truncated\];frameless;(recurse;){100}burn"),
    "thread_past_the_copy": ("paths-framed deep_thread", "burn",
                             rf"(?!\[truncated){LIBC}+deep_thread_main;(recurse;){{100}}burn"),
    "wrong_table": ("paths wrong_table", "careless", MAIN + "wrong_table;careless"),
    "coroutine": ("paths coroutine", "burn", rf"(?!\[truncated){LIBC}{OUTER}"),
    "bare_coroutine": ("paths bare_coroutine", "burn", "last_call;never_returns;burn"),
    "plugins": ("paths plugins {dir}/plugin-first.so {dir}/plugin-second.so", "burn",
                MAIN + "plugins;plugin_enter;(first|second);burn"),
    "children": ("paths children {dir}/paths-fixed outer", "burn",
                 MAIN + f"(children;)?{OUTER}"),
    "generated": ("paths generated made_up", "burn", MAIN + "generated;made_up;burn"),
}
X86_ONLY = {"past_the_copy", "thread_past_the_copy", "framed_other_stack", "record_skipped", "coroutine",
            "bare_coroutine", "wrong_table"}
# name: frames that some stack must hold
MUST_SHOW = {
    "vdso": [r"clock_gettime;(\[?vdso|__vdso_|__kernel_)"],
    "plt": [r"plt;labs@plt$"],
    "plugins": [";first;", ";second;"],
    "children": ["children;outer", "main;outer"],
}


def parse(folded):
    """{stack without its process: samples}"""
    stacks = Counter()
    for line in folded.splitlines():
        if found := re.fullmatch(r"[^;]*;(.*) (\d+)", line):
            stacks[found[1]] += int(found[2])
    return stacks


def holding(stacks, frame):
    return Counter({stack: n for stack, n in stacks.items() if frame in stack.split(";")})


def check(case, stacks, frame, pattern):
    """Every stack with the frame matches; an interrupt may lie on top of it."""
    marked = holding(stacks, frame)
    case.assertTrue(marked, f"no stack holds {frame}: {list(stacks)[:5]}")
    for stack in marked:
        case.assertRegex(stack, f"^{pattern}(;.*)?$")


def check_scene(case, name, folded):
    stacks = parse(folded)
    check(case, stacks, *SCENES[name][1:])
    for pattern in MUST_SHOW.get(name, []):
        case.assertTrue(any(re.search(pattern, stack) for stack in stacks),
                        f"no stack shows {pattern}: {list(stacks)}")
    if name in ("vdso", "plt"):
        for stack in stacks:
            case.assertNotRegex(stack, r"^\[truncated\].*(labs@plt|clock_gettime)")
