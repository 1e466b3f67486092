"""Known call paths: main > left > left_leaf, and main > right > by_key > right_leaf.

by_key is called from C, by sorted(). The argument is the CPU time to use, in seconds.
"""

import sys
import time


def left_leaf(n):
    return n * n % 7


def right_leaf(n):
    return n * 3 % 5


def left():
    total = 0
    for i in range(2000):
        total += left_leaf(i)
    return total


def by_key(n):
    return right_leaf(n)


def right():
    return sorted(range(2000), key=by_key)


def main():
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end:
        left()
        right()


main()
