// usage: node documents.js ROUNDS
// Builds, serialises, searches and sorts trees: generated code, V8's runtime and its collector.
"use strict";

function build(depth, seed) {
  const children = [];
  for (let i = 0; depth > 0 && i < 4; i++) children.push(build(depth - 1, seed * 4 + i));
  return { name: "node-" + ((seed * 7919) % 10007), weight: seed % 97, children };
}

function collect(tree, names) {
  names.push(tree.name);
  for (const child of tree.children) collect(child, names);
  return names;
}

function checksum(text) {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) | 0;
  return sum;
}

let total = 0;
for (let round = 0; round < 60 * Number(process.argv[2]); round++) {
  const text = JSON.stringify(build(6, round));
  const names = collect(JSON.parse(text), []).sort((a, b) => (a < b ? -1 : a > b ? 1 : 0));
  total += checksum(text) + names.length + text.match(/node-\d*7"/g).length;
}
console.log(total);
