//! Pairs findings with labels, one to one. Pure.

use std::collections::{HashMap, HashSet};

/// For each finding, one of the labels that it agrees with, if one is left for it. As many valid
/// labels are paired as can be, whatever the order. Then the other findings get the invalid ones.
pub fn pair(agreed: &[Vec<usize>], is_valid: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut pairs = vec![None; agreed.len()];
    for validity in [true, false] {
        let choices = agreed.iter().zip(&pairs).map(|(labels, paired): (_, &Option<usize>)| {
            let is_open = |label: &usize| paired.is_none() && is_valid(*label) == validity;
            labels.iter().copied().filter(is_open).collect()
        });
        let choices: Vec<Vec<usize>> = choices.collect();
        let mut holders = HashMap::new();
        for finding in 0..choices.len() {
            claim(finding, &choices, &mut holders, &mut HashSet::new());
        }
        holders.into_iter().for_each(|(label, finding)| pairs[finding] = Some(label));
    }
    pairs
}

/// Takes a free label, or one whose holder can move on to another.
fn claim(
    finding: usize,
    choices: &[Vec<usize>],
    holders: &mut HashMap<usize, usize>,
    tried: &mut HashSet<usize>,
) -> bool {
    choices[finding].iter().any(|&label| {
        let is_won = tried.insert(label)
            && holders
                .get(&label)
                .copied()
                .is_none_or(|holder| claim(holder, choices, holders, tried));
        if is_won {
            holders.insert(label, finding);
        }
        is_won
    })
}

#[cfg(test)]
mod tests {
    use super::pair;

    #[test]
    fn a_label_counts_once_and_none_is_wasted() {
        assert_eq!(pair(&[vec![0], vec![0]], |_| true), [Some(0), None]);
        assert_eq!(pair(&[vec![0, 1], vec![0]], |_| true), [Some(1), Some(0)]);
    }

    #[test]
    fn an_invalid_label_goes_only_to_a_finding_that_has_no_valid_one() {
        assert_eq!(
            pair(&[vec![0, 1], vec![0, 1], vec![]], |label| label == 1),
            [Some(1), Some(0), None]
        );
    }
}
