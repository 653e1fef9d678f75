//! What nearly every rule needs.

pub use crate::doubt::{Doubt, Doubts};
pub use crate::job::marks::{self, Resource};
pub use crate::job::{Backend, Job, Launch, Launcher, LauncherKind, Reach, Starter, Step};
pub use crate::lint::wording::{self, brief, plural};
pub use crate::lint::{Effect, Finding, Report};
pub use crate::shell::eval::{Call, Context, Found, Handler, Read};
pub use crate::shell::options::{Mistake, Options, Setting, Trouble};
pub use crate::shell::syntax::Oddity;
pub use crate::shell::{Arg, Marks, Value};
pub use crate::slurm::{Count, FlawKind, RefusalCause, Releases, Tool, values};
pub use crate::text::edit::Edit;
pub use crate::text::source::Span;
pub use crate::tools::commands;
pub use crate::tools::launchers::Role;

/// A rule that looks through the trace for each of its findings stops after this many.
pub const MAX_FINDINGS: usize = 100;

/// This many CPUs may well be all that a node has.
pub const NODE_SIZED: u64 = 32;

/// Replaces a value where it is written, if it is written in one piece and as it is.
pub fn rewrite(job: &Job, value: Value, text: impl Into<String>) -> Option<Edit> {
    let span = value.lone()?.span;
    (job.text(span) == value.text).then(|| Edit::replace(span, text))
}

/// Gives a mistyped option the long name that was meant.
pub fn respell(job: &Job, mistake: &Mistake, meant: &str) -> Option<Edit> {
    rewrite(
        job,
        mistake.arg.value.slice(job.arena, 0..mistake.shown().len()),
        format!("--{meant}"),
    )
}

/// Makes a read take another variable.
pub fn rename(job: &Job, read: &Read, name: &str) -> Edit {
    Edit::replace(read.span, job.text(read.span).replacen(read.name, name, 1))
}

/// Adds an option after a command's name, if that is written as it is.
pub fn add_option(job: &Job, name: &Arg, option: &str) -> Option<Edit> {
    (job.text(name.word) == name.text())
        .then(|| Edit::insert_after(name.word, format!(" {option}")))
}

/// Removes a setting from the header, with its line if nothing else stands there.
pub fn remove_setting(job: &Job, setting: &Setting) -> Option<Edit> {
    job.removal(setting).map(Edit::delete)
}

/// Why a wrong value that only goes into a message is hardly a fault.
pub const ONLY_PRINTED: &str = "the message that it goes into does not matter";

/// What it costs when a tool refuses its options.
pub fn effect_of(tool: Tool) -> Effect {
    match tool {
        Tool::Sbatch => Effect::Refused,
        Tool::Srun => Effect::Crash,
    }
}

pub const SAME_AS_DEFAULT: &str = "Slurm's default, which is the same, will do";

/// Does it depend on a test of the array's index whether this runs?
pub fn tests_array_index(context: &Context) -> bool {
    context
        .conditions()
        .any(|test| test.inputs.any(marks::ARRAY_INDEX))
}
