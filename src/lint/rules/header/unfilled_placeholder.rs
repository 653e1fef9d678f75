use crate::job;
use crate::lint::rules::prelude::*;
use crate::shell::syntax::ParseError;

/// Where the stand-in is, in the words of a directive.
fn stand_in(words: &str) -> Option<std::ops::Range<usize>> {
    if !words.bytes().any(|byte| matches!(byte, b'{' | b'<' | b'@')) {
        return None;
    }
    let between = |open: &str, close: &str| {
        let start = words.find(open)?;
        let end = start + open.len() + words[start + open.len()..].find(close)? + close.len();
        (!words[..start].ends_with('$')).then_some(start..end)
    };
    let named = |range: &std::ops::Range<usize>| crate::shell::is_name(&words[range.start + 1..range.end - 1]);
    between("{{", "}}").or(between("<", ">")).or(between("{", "}").filter(named)).or(between("@", "@").filter(named))
}

fn is_stand_in_name(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["your_", "your-", "youraccount", "yourproject", "xxx", "???", "changeme", "change_me", "todo"]
        .iter()
        .any(|word| value.contains(word))
}

pub fn check(report: &mut Report) {
    let job = report.job;
    let help = "fill it in, or mark the file as a template";
    for directive in &job.header.directives {
        let (line, words) = (directive.line, directive.uncommented().as_str());
        let end = words.len();
        // JUBE writes its holes as `#NAME#`.
        let in_hashes = directive
            .comment
            .and_then(|comment| comment.as_str()[1..].split_once('#'))
            .filter(|(name, _)| crate::shell::is_name(name));
        let found = stand_in(words).or(in_hashes.map(|(name, _)| end..end + name.len() + 2));
        let Some(text) = found.map(|range| line.slice(range)).or_else(|| job::tag(&job.header, directive)) else {
            continue;
        };
        let message = format!("`{}` was never filled in", brief(text.as_str()));
        // Braces suggest a program that fills them before sbatch sees the file.
        if text.as_str().starts_with('<') {
            report.directive(text.span(), (Severity::Warning, Effect::Wrong), message).help(help);
        } else {
            let effect = if job.header.refusing(line.span()).is_empty() { Effect::Wrong } else { Effect::Refused };
            report.warning(effect, text.span(), message).help(help).root_of(line.span());
        }
    }
    let named = job
        .header
        .settings()
        .filter(|setting| matches!(setting.name(), "account" | "partition" | "qos" | "reservation"));
    for setting in named.filter(|setting| !job.subject.fragment && setting.known().is_some_and(is_stand_in_name)) {
        let message = format!("`{}` looks like a stand-in for the real {}", setting.value().text, setting.name());
        report.directive(setting.span(), (Severity::Warning, Effect::Wrong), message).help(help);
    }

    let broken_line = if let Some(ParseError::Syntax { at, .. }) = &job.syntax.error { job.line(at.span()) } else { 0 };
    for oddity in job.oddities() {
        if let Oddity::Placeholder(text) = oddity
            && job.line(text.span()) != broken_line
            && !job.file(text.span()).line_before(text.span().start as usize).contains("# ")
        {
            let reader = if text.layers().is_empty() { "bash" } else { "the shell that later runs this text" };
            let message = format!("`{}` was never filled in, and {reader} reads it as two redirections", text.as_str());
            report.error(Effect::Crash, text.span(), message).help(help);
        }
    }
}
