//! The counts of a run of `check`: its closing line and its statistics.

use std::collections::BTreeMap;
use std::fmt;

use crate::document::{Omission, Relevance};
use crate::lint::wording::plural;
use crate::lint::{Checked, Severity};

/// The closing line has room for the place and the reason of this many unchecked launches.
const MAX_UNCHECKED_SHOWN: usize = 3;

#[derive(Debug, Default, Clone)]
pub struct Summary {
    pub checked: usize,
    pub skipped: usize,
    pub omitted: Omitted,
    pub failed: usize,
    /// How many launches could not be worked out.
    unchecked: usize,
    /// The place and the reason of the first few.
    first_unchecked: Vec<String>,
    /// How many Python programs were not found, and the place of the first.
    unread: usize,
    first_unread: Option<String>,
    pub fixed: usize,
    /// Findings that a baseline hid.
    pub baselined: usize,
    /// Entries of a baseline that match no finding any more.
    pub stale: usize,
    /// The rule, the severity, and whether there is a fix and it is safe, for each finding.
    counts: BTreeMap<(&'static str, Severity, Option<bool>), usize>,
}

/// The files that look like jobs and were left out, by the reason.
#[derive(Debug, Default, Clone)]
pub struct Omitted(BTreeMap<Omission, Vec<String>>);

impl Omitted {
    pub fn add(&mut self, name: String, why: Omission) {
        self.0.entry(why).or_default().push(name);
    }

    pub fn lines(&self, heading: &str) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(move |(why, names)| format!("{heading} ({why}): {}", names.join(", ")))
    }
}

/// A row of `--statistics`.
#[derive(Debug, serde::Serialize)]
pub struct Statistic {
    rule: &'static str,
    severity: Severity,
    count: usize,
    fixable: usize,
}

impl fmt::Display for Statistic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:>6}  {:<7}  {}",
            self.count,
            self.severity.name(),
            self.rule
        )?;
        if self.fixable > 0 {
            write!(f, " ({} fixable)", self.fixable)
        } else {
            Ok(())
        }
    }
}

impl Summary {
    pub fn count(&mut self, checked: &Checked) {
        self.unchecked += checked.unchecked.len();
        for gap in checked
            .unchecked
            .iter()
            .take(MAX_UNCHECKED_SHOWN - self.first_unchecked.len())
        {
            let (file, reason) = (&checked.files[0], checked.redactor.mask(&gap.reason));
            self.first_unchecked.push(format!(
                "{}:{}: {reason}",
                file.name,
                file.line_of(gap.span.start as usize)
            ));
        }
        self.unread += checked.unread.len();
        if let (None, Some(span)) = (&self.first_unread, checked.unread.first()) {
            let file = &checked.files[0];
            self.first_unread = Some(format!(
                "{}:{}",
                file.name,
                file.line_of(span.start as usize)
            ));
        }
        for finding in &checked.findings {
            *self
                .counts
                .entry((
                    finding.rule.name,
                    finding.severity,
                    finding.fix.as_ref().map(|fix| fix.safe),
                ))
                .or_default() += 1;
        }
    }

    pub fn skip(&mut self, name: &str, relevance: Relevance) {
        self.skipped += 1;
        if let Relevance::Omitted(why) = relevance {
            self.omitted.add(name.into(), why);
        }
    }

    pub fn absorb(&mut self, other: Summary) {
        self.checked += other.checked;
        self.skipped += other.skipped;
        other
            .omitted
            .0
            .into_iter()
            .for_each(|(why, names)| self.omitted.0.entry(why).or_default().extend(names));
        self.failed += other.failed;
        self.unchecked += other.unchecked;
        self.first_unchecked.extend(other.first_unchecked);
        self.first_unchecked.truncate(MAX_UNCHECKED_SHOWN);
        self.unread += other.unread;
        self.first_unread = self.first_unread.take().or(other.first_unread);
        self.fixed += other.fixed;
        self.baselined += other.baselined;
        self.stale += other.stale;
        other
            .counts
            .into_iter()
            .for_each(|(key, count)| *self.counts.entry(key).or_default() += count);
    }

    fn total(&self, wanted: impl Fn(Severity, Option<bool>) -> bool) -> usize {
        self.counts
            .iter()
            .filter(|((_, severity, fix), _)| wanted(*severity, *fix))
            .map(|(_, count)| count)
            .sum()
    }

    /// A row for each rule and severity, the commonest first.
    pub fn statistics(&self) -> Vec<Statistic> {
        let mut rows = Vec::<Statistic>::new();
        for (&(rule, severity, fix), &count) in &self.counts {
            let fixable = fix.map_or(0, |_| count);
            match rows
                .last_mut()
                .filter(|row| (row.rule, row.severity) == (rule, severity))
            {
                Some(row) => (row.count, row.fixable) = (row.count + count, row.fixable + fixable),
                None => rows.push(Statistic {
                    rule,
                    severity,
                    count,
                    fixable,
                }),
            }
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.count));
        rows
    }

    pub fn has_any_from(&self, least: Severity) -> bool {
        self.total(|severity, _| severity >= least) > 0
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let some = |count: usize, text: String| (count > 0).then_some(text);
        let files = [
            some(self.skipped, format!("skipped {}", self.skipped)),
            some(self.failed, format!("failed on {}", self.failed)),
        ];
        write!(f, "Checked {}", plural(self.checked, "file"))?;
        files
            .iter()
            .flatten()
            .try_for_each(|text| write!(f, ", {text}"))?;

        let findings = [Severity::Error, Severity::Warning, Severity::Note].map(|wanted| {
            let count = self.total(|severity, _| severity == wanted);
            some(count, plural(count, wanted.name()))
        });
        let findings: Vec<_> = findings.into_iter().flatten().collect();
        write!(
            f,
            ": {}",
            if findings.is_empty() {
                "no findings".into()
            } else {
                findings.join(", ")
            }
        )?;

        let [safe, risky] = [true, false].map(|wanted| self.total(|_, fix| fix == Some(wanted)));
        let more = if self.unchecked > MAX_UNCHECKED_SHOWN {
            "; `--select unchecked-launch` lists all"
        } else {
            ""
        };
        let rest = [
            some(self.fixed, format!("{} fixed", self.fixed)),
            some(safe, format!("{safe} fixable with --fix")),
            some(risky, format!("{risky} fixable with --fix --unsafe-fixes")),
            some(
                self.baselined,
                format!("{} in the baseline", self.baselined),
            ),
            some(
                self.stale,
                format!(
                    "{} gone since the baseline (--prune-baseline forgets them)",
                    self.stale
                ),
            ),
            some(
                self.unchecked,
                format!(
                    "{} unchecked ({}{more})",
                    self.unchecked,
                    self.first_unchecked.join("; ")
                ),
            ),
            self.first_unread.as_ref().map(|place| {
                let others = if self.unread > 1 { " and others" } else { "" };
                let programs = plural(self.unread, "Python program");
                format!("{programs} not found, so not read ({place}{others})")
            }),
        ];
        rest.iter()
            .flatten()
            .try_for_each(|text| write!(f, "; {text}"))?;
        write!(f, ".")
    }
}
