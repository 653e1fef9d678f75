use crate::lint::rules::prelude::*;

/// Does the first of these words hold an operator, or open a quote that one of them closes?
fn is_shell_syntax(words: &[Arg]) -> bool {
    let word = words[0].value.prefix();
    let start = word
        .strip_prefix("--")
        .and_then(|option| option.split_once('='))
        .map_or(0, |(name, _)| name.len() + "--=".len());
    let Some(quote) = word[start..]
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\''))
    else {
        return matches!(word, "|" | ">" | "&&" | "2>&1");
    };
    words[0].text()[start + 1..].contains(quote)
        || words[1..]
            .iter()
            .take(WORDS_IN_QUOTES)
            .any(|later| later.text().contains(quote))
}

/// A closing quote is looked for in this many words.
const WORDS_IN_QUOTES: usize = 200;

pub fn check(report: &mut Report) {
    let job = report.job;
    // ssh and its kin hand their words to another shell, which does read the quotes.
    for call in job
        .working_calls()
        .filter(|call| !matches!(call.name(), "ssh" | "pdsh" | "parallel" | "watch"))
    {
        let is_found = |&(at, arg): &(usize, &Arg)| {
            // What is written as one plain word came from no variable.
            !matches!(arg.value.parts, [part] if arg.word.contains(part.span))
                && is_shell_syntax(&call.args[at..])
                && job.is_split_from_variable(arg)
                && !arg.value.has(Marks::PICKED)
        };
        let Some((_, arg)) = call.args.iter().enumerate().find(is_found) else {
            continue;
        };
        report
            .fault(
                Effect::Wrong,
                arg.span(),
                format!(
                    "the program gets `{}`, because quotes and operators inside a variable are plain text",
                    brief(arg.text())
                ),
            )
            .also(arg.word, "split at blanks, and not parsed again")
            .assuming(Doubt::Meant)
            .help("keep the arguments in an array, and expand it as \"${NAME[@]}\"")
            .within(job, call.context);
    }
}
