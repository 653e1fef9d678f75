//! Checks the jobs that a script submits, with the options and arguments that it gives them.

use rustc_hash::FxHashSet;

use super::{Checked, Effect, Label, Selection};
use crate::job::model::Submission;
use crate::job::{Job, Subject, Unchecked};
use crate::text::source::Span;

/// What one submission gave.
pub struct Outcome<'a> {
    /// The word that names the job's script.
    word: Span,
    checked: Checked<'a>,
}

pub fn check<'a>(job: &Job<'a>, selection: &Selection) -> Vec<Outcome<'a>> {
    let mut outcomes = Vec::new();
    // A sweep makes the same mistake in each turn.
    let mut seen = FxHashSet::default();
    for submitted in &job.submitted {
        let (word, subject) = (job.in_script(submitted.word), job.subject_of(submitted));
        let check = |subject| super::check(job.arena, subject, &[subject], selection);
        let mut checked = check(subject).unwrap_or_else(|refusal| {
            let reason = format!("the job that this submits was not followed: {refusal}");
            Checked {
                unchecked: vec![Unchecked { span: word, reason }],
                ..Checked::default()
            }
        });
        // Its comments are judged when it is checked itself.
        checked.findings.retain(|own| {
            own.rule.group != "comments" && seen.insert((word, own.rule.name, own.span))
        });
        if !checked.findings.is_empty() {
            let plain = check(Subject {
                submission: Submission::default(),
                ..subject
            })
            .unwrap_or_default()
            .findings;
            let plain: FxHashSet<_> = plain.iter().map(|own| (own.rule.name, own.span)).collect();
            for finding in checked
                .findings
                .iter_mut()
                .filter(|own| plain.contains(&(own.rule.name, own.span)))
            {
                finding.also_found_in = Some(subject.name.into());
            }
        }
        outcomes.push(Outcome { word, checked });
    }
    outcomes
}

/// Places each finding at its call of sbatch, with labels in the job's own files.
pub fn add<'a>(whole: &mut Checked<'a>, outcomes: Vec<Outcome<'a>>) {
    for Outcome { word, checked } in outcomes {
        let first = whole.files.len() as u32;
        let moved = |label: Label| Label {
            span: Span {
                file: label.span.file + first,
                ..label.span
            },
            ..label
        };
        for mut finding in checked.findings {
            let own = Label {
                span: finding.span,
                message: std::mem::replace(&mut finding.label, "submitted here".into()),
            };
            finding.labels = std::iter::once(own)
                .chain(finding.labels)
                .map(moved)
                .collect();
            finding.span = word;
            finding.fix = None;
            // sbatch does not get this file; it is the submission inside it that fails.
            finding.effect = if finding.effect == Effect::Refused {
                Effect::Crash
            } else {
                finding.effect
            };
            whole.findings.push(finding);
        }
        let gap = checked
            .unchecked
            .into_iter()
            .next()
            .map(|gap| Unchecked { span: word, ..gap });
        whole
            .unchecked
            .extend(gap.filter(|gap| whole.unchecked.last() != Some(gap)));
        if !checked.unread.is_empty() && whole.unread.last() != Some(&word) {
            whole.unread.push(word);
        }
        whole.redactor.absorb(checked.redactor);
        whole.files.extend(checked.files);
    }
}
