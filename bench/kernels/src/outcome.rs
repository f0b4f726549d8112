//! Comparing two builds' outcomes, which are text.

/// How far two floats may differ. Everything else must be equal.
#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    Exact,
    /// For `exp` and its like, which each library rounds in its own way.
    LastBits,
    /// For peers that fuse or reorder arithmetic, or have rougher maths functions.
    Reordered,
}

impl Tolerance {
    fn share(self) -> f64 {
        match self {
            Self::Exact => 0.0,
            Self::LastBits => 2e-6,
            Self::Reordered => 2e-4,
        }
    }
}

/// Describes the first difference that is not tolerated.
pub fn difference(found: &str, expected: &str, tolerance: Tolerance) -> Option<String> {
    if found == expected {
        return None;
    }
    let (found, expected) = (arrays(found), arrays(expected));
    if found.len() != expected.len() {
        return Some("their results differ in shape".into());
    }
    let mut unequal = found.into_iter().zip(expected).filter(|(found, expected)| found != expected);
    unequal.find_map(|(found, expected)| difference_in_array(&words(found), &words(expected), tolerance))
}

fn difference_in_array(found: &[&str], expected: &[&str], tolerance: Tolerance) -> Option<String> {
    if found.len() != expected.len() {
        return Some(format!("a length of {} in place of {}", found.len(), expected.len()));
    }
    // A sum that cancels keeps the error of its terms, so a float is also measured against the mean of its array.
    let sizes: Vec<f64> = expected.iter().filter_map(|word| Some(float(word)?.abs())).collect();
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    let is_near = |found: &str, expected: &str| match (float(found), float(expected)) {
        (Some(found), Some(expected)) => (found - expected).abs() < tolerance.share() * expected.abs().max(mean),
        _ => false,
    };
    let at = found.iter().zip(expected).position(|(found, expected)| found != expected && !is_near(found, expected))?;
    Some(format!("{} in place of {}, at index {at}", found[at], expected[at]))
}

/// The insides of the arrays, and the text between them.
fn arrays(outcome: &str) -> Vec<&str> {
    outcome.split(['[', ']']).collect()
}

fn words(text: &str) -> Vec<&str> {
    text.split([' ', ',', '(', ')', '\n']).filter(|word| !word.is_empty()).collect()
}

/// `Debug` writes every finite float with a point or an exponent, and no integer.
fn float(word: &str) -> Option<f64> {
    word.contains(['.', 'e']).then(|| word.parse().ok())?
}

#[test]
fn only_floats_may_differ_and_only_a_little() {
    let near = |found, expected| difference(found, expected, Tolerance::LastBits);
    assert_eq!(near("[1.0000001, 1e-9]", "[1.0, 0.0]"), None);
    assert_eq!(near("[1.0, 2.001]", "[1.0, 2.0]").unwrap(), "2.001 in place of 2.0, at index 1");
    assert_eq!(near("[1e9] [2.001]", "[1e9] [2.0]").unwrap(), "2.001 in place of 2.0, at index 0");
    assert_eq!(near("[100000001]", "[100000000]").unwrap(), "100000001 in place of 100000000, at index 0");
    assert_eq!(near("[NaN]", "[1.0]").unwrap(), "NaN in place of 1.0, at index 0");
    assert_eq!(near("[1.0]", "[1.0, 2.0]").unwrap(), "a length of 1 in place of 2");
    assert!(difference("[1.0000001]", "[1.0]", Tolerance::Exact).is_some());
    assert!(difference("[-0.0]", "[0.0]", Tolerance::Exact).is_some());
}
