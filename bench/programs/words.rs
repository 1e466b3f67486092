//! usage: words ROUNDS
//! Formats, counts, sorts and indexes words, on two threads.
use std::collections::{BTreeMap, HashMap};

#[inline(never)]
fn invent(mut state: u64) -> Vec<String> {
    (0..50_000)
        .map(|_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            format!("word{:x}", state >> 50)
        })
        .collect()
}

#[inline(never)]
fn count(words: &[String]) -> Vec<(&str, usize)> {
    let mut counts = HashMap::new();
    for word in words {
        *counts.entry(word.as_str()).or_insert(0) += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    ranked
}

#[inline(never)]
fn index(ranked: &[(&str, usize)]) -> usize {
    let mut by_name = BTreeMap::new();
    for (word, count) in ranked {
        by_name.insert(word.to_uppercase(), count);
    }
    by_name.len()
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).and_then(|n| n.parse().ok()).unwrap_or(1);
    let work = move || (0..25 * rounds).map(|seed| index(&count(&invent(seed)))).sum::<usize>();
    let other = std::thread::spawn(work);
    println!("{}", work() + other.join().unwrap());
}
