//! Keeps true what the script prints about its launch.

use super::Draft;
use super::comments::{with_new_name, words};
use crate::convert::plan::Plan;
use crate::convert::workload::Style;
use crate::lint::wording::brief;
use crate::shell::syntax::ast::{self, Command, Link};
use crate::text::edit::Edit;
use crate::text::source::Span;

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
    ast::walk(draft.job.syntax.body, &mut |statement| {
        let Command::Simple {
            words: [name, ..], ..
        } = statement.command
        else {
            return;
        };
        let (span, text) = (statement.text.span(), statement.text.as_str());
        let is_message = name.plain() == Some("echo")
            && statement.redirects.is_empty()
            && statement.link != Link::Pipe
            && words(text).len() > MIN_WORDS
            && !text.contains('`')
            && !text.contains("$(");
        if !is_message || !is_false(text) || draft.replaces(span) {
            return;
        }
        let sentence = text.trim_end_matches(['"', '\'']);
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
                        brief(&format!("{new}{}", &text[sentence.len()..]))
                    ),
                );
                draft.edit(Edit::replace(span, new));
            }
            None => draft.tell(span, MAY_NOT_HOLD),
        }
    });
}
