// Known call paths: main > left > left_leaf, and main > right > by_key > right_leaf.
// by_key is called by a built-in. The argument is the CPU time to use, in seconds.
"use strict";

function left_leaf(n) {
  return (n * n) % 7;
}

function right_leaf(n) {
  return (n * 3) % 5;
}

function left() {
  let total = 0;
  for (let i = 0; i < 20000; i++) total += left_leaf(i);
  return total;
}

function by_key(a, b) {
  return right_leaf(a) - right_leaf(b);
}

function right() {
  return Array.from({ length: 2000 }, (_, i) => i).sort(by_key);
}

function main() {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 1e6 * Number(process.argv[2])) {
    left();
    right();
  }
}

main();
