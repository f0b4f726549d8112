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
    near.map(|candidate| (distance(name.as_bytes(), candidate.as_bytes()), candidate))
        .filter(|&(distance, candidate)| distance <= allowed && distance < candidate.len().min(name.len() - 1).max(1))
        .min()
        .map(|(_, candidate)| candidate)
}

/// The insertions, deletions, replacements and swaps of neighbours that turn one into the other. Case is free.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    let mut rows = [(); 3].map(|()| (0..=b.len()).collect::<Vec<_>>());
    for i in 0..a.len() {
        rows.rotate_left(1);
        let [older, old, new] = &mut rows;
        new[0] = i + 1;
        for j in 0..b.len() {
            new[j + 1] = (old[j] + usize::from(!same(i, j))).min(old[j + 1] + 1).min(new[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                new[j + 1] = new[j + 1].min(older[j - 1] + 1);
            }
        }
    }
    rows[2][b.len()]
}
