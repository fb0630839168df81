//! Every target over its seeds and some mutations of them, so that none rots between runs of the fuzzer.

use std::panic::catch_unwind;

use fastrand::Rng;
use reeve_fuzz::{TARGETS, Target};

const MUTATIONS: usize = 300;

#[test]
fn what_each_target_checks_holds_for_its_seeds_and_their_mutations() {
    for target in TARGETS {
        let (seeds, mut random) = ((target.seeds)(), Rng::with_seed(1));
        let accepted: Vec<&Vec<u8>> = seeds.iter().filter(|seed| check(target, seed)).collect();
        assert!(!accepted.is_empty(), "{} makes nothing of any of its seeds", target.name);
        for _ in 0..MUTATIONS {
            let [one, other] = [(); 2].map(|()| accepted[random.usize(..accepted.len())]);
            check(target, &spliced(one, other, &mut random));
        }
    }
}

fn check(target: &Target, input: &[u8]) -> bool {
    catch_unwind(|| (target.check)(input))
        .unwrap_or_else(|_| panic!("{} fails on b\"{}\"", target.name, input.escape_ascii()))
}

/// A short stretch of `one` gives way to one of `other`.
fn spliced(one: &[u8], other: &[u8], random: &mut Rng) -> Vec<u8> {
    let [gone, come] = [one, other].map(|bytes| {
        let start = random.usize(..=bytes.len());
        start..bytes.len().min(start + random.usize(..16))
    });
    [&one[..gone.start], &other[come], &one[gone.end..]].concat()
}
