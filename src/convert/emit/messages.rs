//! Keeps true what the script prints about its launch.

use super::Draft;
use super::comments::words;
use super::outdated::with_new_name;
use crate::convert::plan::Plan;
use crate::convert::workload::Style;
use crate::lint::wording::brief;
use crate::shell::syntax::ast::{self, Block, Command, Link, Statement};
use crate::text::edit::Edit;
use crate::text::source::Span;
use crate::tools::commands;

pub const MAY_NOT_HOLD: &str = "see whether this message still holds";
/// Fewer words than this are a value, which something may read.
const MIN_WORDS: usize = 2;

pub fn after_relaunch(draft: &mut Draft, plan: &Plan) {
    let route = &plan.launches[0].route;
    // srun goes on starting the job, and accelerate and DeepSpeed are libraries too.
    if route.from != Style::Torchrun || !plan.left.is_empty() {
        return;
    }
    let (old, new) = (route.old_name(), route.to.name());
    for call in draft
        .job
        .trace
        .calls
        .iter()
        .filter(|call| commands::looks_up_program(call))
    {
        let names = call.args.iter().filter(|arg| arg.word.in_script());
        for name in
            names.filter(|arg| draft.job.text(arg.word) == old && !call.context.in_substitution)
        {
            draft.tell(name.word, format!("this now looks for {new}"));
            draft.edit(Edit::replace(name.word, new));
        }
    }
    let is_like_for_like = plan.launches.iter().all(|own| own.route.keeps_tasks());
    let reworded = |text: &str| {
        let is_command = text.contains(".py")
            || text
                .split(" --")
                .skip(1)
                .any(|rest| rest.starts_with(char::is_alphabetic));
        with_new_name(text, old, new, is_like_for_like).filter(|_| !is_command)
    };
    mend(
        draft,
        |text| words(text).iter().any(|word| word == old),
        reworded,
    );
}

/// Rewords each message that `is_false`, or else points to it.
pub fn mend(
    draft: &mut Draft,
    is_false: impl Fn(&str) -> bool,
    reworded: impl Fn(&str) -> Option<String>,
) {
    let job = draft.job;
    let mut visit = |statement: &Statement| {
        let Command::Simple {
            words: [name, ..], ..
        } = statement.command
        else {
            return;
        };
        let span = statement.text.span();
        // What a command prints into it cannot be reworded.
        let start = job.text(span).rfind([')', '`']).filter(|_| {
            statement.text.as_str().contains("$(") || statement.text.as_str().contains('`')
        });
        let kept = &job.text(span)[..start.map_or(0, |at| at + 1)];
        let span = Span {
            start: span.start + kept.len() as u32,
            ..span
        };
        let text = job.text(span);
        let is_message = name.plain() == Some("echo")
            && statement.redirects.is_empty()
            && statement.link != Link::Pipe
            && words(statement.text.as_str()).len() > MIN_WORDS
            && span.in_script();
        if !is_message || !is_false(text) || draft.replaces(span) {
            return;
        }
        let sentence = text.trim_end_matches(['"', '\'', '\\']);
        let span = Span {
            end: span.start + sentence.len() as u32,
            ..span
        };
        match reworded(sentence).filter(|_| !draft.touches(span)) {
            Some(new) => {
                draft.tell(
                    span,
                    format!(
                        "this message is now `{}`",
                        brief(&format!("{kept}{new}{}", &text[sentence.len()..]))
                    ),
                );
                draft.edit(Edit::replace(span, new));
            }
            None => draft.tell(span, MAY_NOT_HOLD),
        }
    };
    let mut blocks = Vec::from_iter(
        [job.syntax.body]
            .into_iter()
            .chain(job.trace.scripts.iter().copied()),
    );
    // A loop meets the same script many times.
    let start = |block: &Block| block.first().map(|own| own.text.span());
    blocks.sort_by_key(start);
    blocks.dedup_by_key(|block| start(block));
    blocks
        .into_iter()
        .for_each(|block| ast::walk(block, &mut visit));
}
