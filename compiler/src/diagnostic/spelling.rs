//! "Did you mean".

/// Longer names get no suggestion, since comparing two takes the product of their lengths.
const LONGEST: usize = 64;

/// The candidate that `name` is most likely a slip for. Ties go to the first in the alphabet, so order does not matter.
pub(crate) fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST {
        return None;
    }
    let allowed = (name.len() + 1) / 3;
    let near = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed);
    near.map(|candidate| (distance(name, candidate), candidate))
        .filter(|&(distance, candidate)| distance <= allowed && distance < candidate.len().min(name.len() - 1).max(1))
        .min()
        .map(|(_, candidate)| candidate)
}

/// The insertions, deletions, replacements and swaps of neighbours that turn one into the other. Case is free.
fn distance(a: &str, b: &str) -> usize {
    strsim::osa_distance(&a.to_ascii_lowercase(), &b.to_ascii_lowercase())
}
