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
    let [a, b] = [a, b].map(|name| name.to_ascii_lowercase().chars().collect::<Vec<_>>());
    // `costs[i][j]` is the distance between the first `i` letters of one and the first `j` of the other.
    let mut costs: Vec<Vec<usize>> = (0..=a.len()).map(|i| (i..=i + b.len()).collect()).collect();
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let replaced = costs[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
            costs[i][j] = replaced.min(costs[i - 1][j] + 1).min(costs[i][j - 1] + 1);
            if i > 1 && j > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
                costs[i][j] = costs[i][j].min(costs[i - 2][j - 2] + 1);
            }
        }
    }
    costs[a.len()][b.len()]
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_slip_costs_one() {
        let pairs = [("neon", "NEON"), ("neon", "noen"), ("", "ab"), ("kitten", "sitting"), ("ca", "abc"), ("é", "e")];
        assert_eq!(pairs.map(|(a, b)| super::distance(a, b)), [0, 1, 2, 3, 3, 1]);
    }
}
