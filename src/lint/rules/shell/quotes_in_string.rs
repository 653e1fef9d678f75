use crate::lint::rules::prelude::*;

fn is_shell_syntax(word: &str) -> bool {
    let value = word.strip_prefix("--").and_then(|option| option.split_once('=')).map_or(word, |(_, value)| value);
    value.starts_with(['"', '\'']) || matches!(word, "|" | ">" | "&&" | "2>&1")
}

pub fn check(report: &mut Report) {
    let job = report.job;
    // ssh and its kin hand their words to another shell, which does read the quotes.
    for call in job.working_calls().filter(|call| !matches!(call.name(), "ssh" | "pdsh" | "parallel" | "watch")) {
        let from_variable = |arg: &&Arg| arg.value.parts.first().is_some_and(|part| !arg.word.contains(part.span));
        let is_split = |arg: &&Arg| !job.text(arg.word).contains(['"', '[']) && !arg.value.has(Marks::PICKED);
        if let Some(arg) =
            call.args.iter().filter(from_variable).filter(|arg| is_shell_syntax(arg.value.prefix())).find(is_split)
        {
            report
                .warning(
                    Effect::Wrong,
                    arg.span(),
                    format!(
                        "the program gets `{}`, because quotes and operators inside a variable are plain text",
                        brief(arg.text())
                    ),
                )
                .also(arg.word, "split at blanks, and not parsed again")
                .help("keep the arguments in an array, and expand it as \"${NAME[@]}\"")
                .within(job, call.context);
        }
    }
}
