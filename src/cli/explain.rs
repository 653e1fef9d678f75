//! `sbatchlint explain`.

use std::path::Path;

use super::{Exit, Failure, files, print};
use crate::job::secrets::Redactor;
use crate::lint::{self, Match, Rule};
use crate::report::printable;
use crate::text::suggest;

const MAX_LOG_MIB: usize = 64;
/// How much of a log's line is shown.
const SHOWN_CHARACTERS: usize = 240;

pub fn run(words: &[String]) -> Result<Exit, Failure> {
    let text = words.join(" ");
    let names = || lint::rules().flat_map(|rule| [rule.name, rule.group]);
    if words.is_empty() {
        list(lint::rules())
    } else if text == "-" {
        look_up(&read_log()?)
    } else if lint::rules().any(|rule| rule.group == text) {
        list(lint::rules().filter(|rule| rule.group == text))
    } else if text.contains(char::is_whitespace) {
        // Words such as `syntax error` are an error's text first, and only then a slip for a rule's name.
        look_up(&text).map_err(|failure| match failure {
            Failure::Message(message) => {
                Failure::Message(message + &suggest::did_you_mean(&text, names()))
            }
            other => other,
        })
    } else if suggest::nearest(&text, names()).is_some() {
        print(lint::rule(&text).map_err(Failure::Message)?.page)
    } else {
        look_up(&text)
    }
}

fn list(rules: impl Iterator<Item = &'static Rule>) -> Result<Exit, Failure> {
    let rules: Vec<_> = rules.collect();
    let groups = rules.chunk_by(|a, b| a.group == b.group).map(|group| {
        let rows: String = group
            .iter()
            .map(|rule| format!("  {:<28} {}\n", rule.name, rule.summary()))
            .collect();
        format!("{}\n{rows}", group[0].group)
    });
    print(groups.collect::<Vec<_>>().join("\n"))
}

fn read_log() -> Result<String, Failure> {
    let limit = MAX_LOG_MIB << 20;
    let bytes = files::read_some(Path::new("-"), limit + 1)?;
    if bytes.len() > limit {
        return Err(Failure::Message(format!(
            "the log is over {MAX_LOG_MIB} MiB; give a part of it, as with `tail`"
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn look_up(text: &str) -> Result<Exit, Failure> {
    let matches = lint::rules_leading_to(text);
    let usual = lint::usual_cause(text).map_or(String::new(), |cause| format!("{cause}\n\n"));
    if matches.is_empty() && !usual.is_empty() {
        return print(format!("{}\n", usual.trim_end()));
    }
    if matches.is_empty() {
        let message =
            "no rule has this name or leads to this error (`sbatchlint explain` lists the rules)";
        return Err(Failure::Message(message.into()));
    }
    let is_log = text.trim().contains('\n');
    let entries: String = matches.iter().map(|found| entry(found, is_log)).collect();
    print(
        usual
            + &entries
            + "`sbatchlint check` tells which of these a script has, and `sbatchlint explain RULE` tells more.\n",
    )
}

fn entry(
    &Match {
        rule,
        message,
        line,
        number,
    }: &Match,
    is_log: bool,
) -> String {
    let mut entry = format!("{}: {}\n  gives: {message}\n", rule.name, rule.summary());
    if is_log {
        // It is masked before it is cut, since half of a key would not be known for one.
        let line = Redactor::of_text(line).mask(line.trim());
        let shown: String = line.chars().take(SHOWN_CHARACTERS).collect();
        let cut = if shown.len() < line.len() { "…" } else { "" };
        entry += &format!("  line {number}: {}{cut}\n", printable(&shown));
    }
    entry + "\n"
}
