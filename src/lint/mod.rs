//! Runs the rules over a job, and turns what they say into findings.

pub mod certainty;
mod finding;
pub mod fix;
mod registry;
mod rules;
mod selection;
mod submitted;
mod suppress;
mod symptoms;
pub mod wording;

use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use crate::job::{self, Job, Subject, Unchecked};
use crate::shell::Input;
use crate::text::source::{SourceFile, Span, Unreadable};
pub use finding::{Effect, Finding, Fix, Label, Report, Severity};
pub use registry::{Rule, rule, rules};
pub use selection::{Selection, Selector};
pub use suppress::suppression_for;
pub use symptoms::{Match, rules_leading_to, usual_cause};

/// What checking one file gave.
#[derive(Default)]
pub struct Checked<'a> {
    /// The file, then those that were followed from it. A span's file number points into this.
    pub files: Vec<SourceFile<'a>>,
    /// In the order of their places.
    pub findings: Vec<Finding>,
    /// What could not be worked out, so that the lack of a finding says nothing about it.
    pub unchecked: Vec<Unchecked>,
    /// The places of the Python programs that were not found, and so not read.
    pub unread: Vec<Span>,
    /// It knows the secrets once there is something to show.
    pub redactor: job::secrets::LazyRedactor<'a>,
    /// The file's last job, which for a script is the script itself.
    pub job: Option<Rc<Job<'a>>>,
}

/// Checks `subjects`, the scripts that the file `whole` holds, and the jobs that they write in here-documents.
pub fn check<'a>(
    arena: &'a Bump,
    whole: Subject<'a>,
    subjects: &[Subject<'a>],
    selection: &Selection,
) -> Result<Checked<'a>, Unreadable> {
    let mut checked = Checked {
        files: vec![SourceFile::new(whole.name, whole.file)],
        ..Checked::default()
    };
    let (mut suppressions, mut spent, file) = (Vec::new(), 0, checked.files[0].clone());
    let mut analyse = |subject| {
        let mut job = Job::analyse(arena, Subject { spent, ..subject })?;
        // All the scripts of a file share one budget, and one index of its lines.
        (spent, job.files[0]) = (spent + job.trace.spent, file.clone());
        Ok(job)
    };
    for &subject in subjects {
        let job = analyse(subject)?;
        suppressions.extend(suppress::read(&job));
        // A suppression may be there for a note, and must not look needless when notes are hidden.
        let pass = Pass {
            selection,
            with_notes: !suppressions.is_empty(),
        };
        for script in written_jobs(&job) {
            let first = checked.findings.len();
            checked.add(
                analyse(Subject {
                    script,
                    repository: None,
                    ..subject
                })?,
                &pass,
            );
            for finding in &mut checked.findings[first..] {
                // An edit would have to be quoted for the here-document, and may land on text that a variable supplied.
                finding.fix = None;
                // sbatch takes the file itself; it is the submission inside it that fails.
                finding.effect = if finding.effect == Effect::Refused {
                    Effect::Crash
                } else {
                    finding.effect
                };
            }
        }
        let submitted = submitted::check(&job, selection);
        checked.add(job, &pass);
        submitted::add(&mut checked, submitted);
    }
    suppress::apply(&suppressions, &mut checked, selection);
    checked
        .findings
        .retain_mut(|finding| selection.admit(finding));
    checked
        .findings
        .sort_by_key(|finding| (finding.span.start, finding.rule.name));
    Ok(checked)
}

/// A job's errors and warnings, with no regard to selection or suppression.
pub fn findings(job: &Job) -> Vec<Finding> {
    let mut findings = run_rules(
        job,
        &Pass {
            selection: &Selection::default(),
            with_notes: false,
        },
    );
    findings.retain(|finding| finding.severity > Severity::Note);
    findings
}

fn run_rules(
    job: &Job,
    &Pass {
        selection,
        with_notes,
    }: &Pass,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in rules().filter(|rule| rule.applies_to(job) && selection.may_report(rule)) {
        rule.run(&mut Report::new(
            job,
            rule,
            &mut findings,
            with_notes || selection.wants_notes(rule),
        ));
    }
    // A command that holds a stand-in is not written yet.
    let is_unwritten =
        |span: Span| job.unfilled.has_command_in(span) && !job.text(span).contains('\n');
    findings.retain(|finding| {
        finding.rule.name == "unfilled-placeholder" || !is_unwritten(finding.span)
    });
    findings.retain_mut(|finding| certainty::settle(job, finding));
    drop_repeats(&mut findings);
    findings
}

/// The job scripts in here-documents, once each however often a loop writes them.
fn written_jobs<'a>(job: &Job<'a>) -> Vec<&'a Input<'a>> {
    let mut seen = FxHashSet::default();
    let documents = job.trace.documents.iter().filter(|(span, text)| {
        span.in_script() && job::has_header(text.text) && seen.insert(*span)
    });
    // A piece without a first line is part of a script that is put together in several steps.
    let whole = documents.filter(|(_, text)| text.text.trim_start().starts_with("#!"));
    // Holes in it are for whatever program the file is written for.
    whole
        .map(|(_, text)| job::with_holes(job.arena, Input::new(job.arena, *text)))
        .collect()
}

struct Pass<'s> {
    selection: &'s Selection,
    with_notes: bool,
}

impl<'a> Checked<'a> {
    fn add(&mut self, job: Job<'a>, pass: &Pass) {
        let mut findings = run_rules(&job, pass);
        let renumbered = self.files.len() as u32 - 1;
        for finding in &mut findings {
            finding.anchor(&job);
            finding
                .labels
                .iter_mut()
                .filter(|label| !label.span.in_script())
                .for_each(|label| label.span.file += renumbered);
        }
        self.findings.append(&mut findings);
        self.unchecked.extend(job.unchecked());
        self.unread
            .extend(job.unread_programs().map(|word| job.in_script(word.word)));
        self.files.extend(job.files.iter().skip(1).cloned());
        let job = self.job.insert(Rc::new(job));
        if !self.findings.is_empty() || !self.unchecked.is_empty() || !job.submitted.is_empty() {
            self.redactor.learn_job(job.clone());
        }
    }
}

/// One mistake gives one finding: not one for each turn of a loop, nor one for each rule that notices it.
fn drop_repeats(findings: &mut Vec<Finding>) {
    findings.sort_by_key(|finding| {
        std::cmp::Reverse((
            finding.is_root,
            finding.effect == Effect::Refused,
            finding.severity,
        ))
    });
    let (mut places, mut causes) = (FxHashSet::default(), FxHashSet::<Span>::default());
    findings.retain(|finding| {
        places.insert((finding.rule.name, finding.span))
            && finding.cause.is_none_or(|cause| causes.insert(cause))
    });
}
