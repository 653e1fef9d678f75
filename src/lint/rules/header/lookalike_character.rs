use crate::lint::rules::prelude::*;
use crate::shell::Quote;

const DASHES: [char; 6] = ['\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{2212}'];

/// What the character is, and what was meant.
fn describe(c: char) -> Option<(&'static str, &'static str)> {
    Some(match c {
        _ if DASHES.contains(&c) => ("a typographic dash", "-"),
        '\u{201c}' | '\u{201d}' => ("a typographic quote", "\""),
        '\u{2018}' | '\u{2019}' => ("a typographic quote", "'"),
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ("a no-break or wide space", " "),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => ("a zero-width space", ""),
        _ => return None,
    })
}

fn retyped(word: &str) -> String {
    let plain: String = word.chars().map(|c| describe(c).map_or(c.to_string(), |(_, meant)| meant.into())).collect();
    // Editors turn two hyphens into one long dash.
    let name = plain.trim_start_matches('-').split(['=', ' ']).next().unwrap_or("");
    if word.starts_with(DASHES) && name.len() > 2 && !plain.starts_with("--") { format!("-{plain}") } else { plain }
}

fn message(word: &str) -> Option<String> {
    let (c, (what, _)) = word.chars().filter(|c| !c.is_ascii()).find_map(|c| Some((c, describe(c)?)))?;
    Some(format!("this holds {what} (U+{:04X}), which is read as an ordinary letter", c as u32))
}

/// An option that starts with a typographic dash, and not prose that does.
fn is_option(word: &str) -> bool {
    let name = word.trim_start_matches(|c| c == '-' || DASHES.contains(&c));
    !word[..word.len() - name.len()].is_ascii()
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.split('=').next().unwrap_or("").contains(' ')
}

pub fn check(report: &mut Report) {
    let job = report.job;
    if job.subject.script.text.is_ascii() {
        return;
    }
    for directive in &job.header.directives {
        let refused = job.header.refusing(directive.line.span()).overlaps(job.releases());
        // A dash or an apostrophe inside a name that sbatch takes does no harm.
        let harms = |word: &&Arg| {
            refused || word.text().chars().filter_map(describe).any(|(_, meant)| !matches!(meant, "-" | "'"))
        };
        let words: Vec<_> = directive
            .words
            .iter()
            .filter(|word| !word.text().is_ascii())
            .filter(harms)
            .filter(|word| message(word.text()).is_some())
            .collect();
        if let Some((first, message)) = words.first().and_then(|first| Some((first, message(first.text())?))) {
            let edits = words.iter().map(|word| Edit::replace(word.word, retyped(job.text(word.word))));
            report
                .directive(first.word, (Severity::Error, Effect::Wrong), message)
                .help("retype it")
                .fix(refused, edits);
        }
    }
    let invisible =
        job.header.first_command.filter(|line| !line.as_str().is_ascii() && retyped(line.as_str()).trim().is_empty());
    if let Some(line) = invisible {
        report
            .error(
                Effect::Wrong,
                line.span(),
                "this line holds an invisible character, so it is a command and ends the header",
            )
            .help("empty the line")
            .unsafe_fix([Edit::delete(line.span())]);
    }
    for call in job.working_calls().filter(|call| invisible.is_none_or(|line| !line.span().contains(call.span()))) {
        if call.args.iter().all(|arg| arg.text().is_ascii()) {
            continue;
        }
        let unquoted =
            call.args.iter().flat_map(|arg| arg.value.parts).filter(|part| part.layers.single() == Some(Quote::Bare));
        let dashed = call.args.iter().filter_map(|arg| arg.value.parts.first()).filter(|part| is_option(part.text));
        for part in dashed.chain(unquoted.filter(|part| !part.text.contains(DASHES))) {
            if let Some(message) = message(part.text).filter(|_| job.text(part.span) == part.text) {
                report
                    .error(Effect::Wrong, part.span, message)
                    .help("retype it")
                    .unsafe_fix([Edit::replace(part.span, retyped(part.text))]);
            }
        }
    }
}
