//! Writes a launch in each style.

mod accelerate;
mod address;
mod carried;
mod deepspeed;
mod describe;
mod mpirun;
mod srun;
mod starter;
mod threads;
mod torchrun;
mod worker;

use std::fmt::Display;

use super::count::Spelling;
use super::draft::Draft;
use super::header::Change;
use super::words::{Line, Piece, Place, Word, line};
use super::work::{Form, Work};
use super::{Outcome, Style, adapter, preparation, signal, splice};
use crate::convert::Note;
use address::Address;
pub use carried::option_behind;
pub use deepspeed::{HOSTFILE, HOSTFILE_WRITER};
pub use srun::{STEP_COUNTS, add_options};

const NODES: &str = "$SLURM_JOB_NUM_NODES";

/// What a style needs to know to write its launcher.
struct Order<'w> {
    work: &'w Work<'w, 'w>,
    address: Address,
    form: Form,
    /// The launcher must put `--local_rank` first.
    adds_rank_argument: bool,
    /// An interpreter that was named by its path, and should run the launcher too.
    interpreter: Option<Word>,
}

/// A launcher's words: its name, then its options.
#[derive(Default)]
struct Written {
    name: Line,
    options: Vec<Line>,
    /// A paragraph that must run before.
    preparation: Option<String>,
}

impl Written {
    /// What only a task can expand goes into a shell of the task's, unless the words are in one already.
    /// So does the ignoring of a signal.
    fn lines(self, ignored_signal: Option<&str>, in_task_shell: bool) -> Vec<Line> {
        let Written { name, options, .. } = self;
        let needs_task = |line: &Line| line.iter().any(Word::needs_task);
        if ignored_signal.is_none() && (in_task_shell || !options.iter().chain([&name]).any(needs_task)) {
            return [name].into_iter().filter(|name| !name.is_empty()).chain(options).collect();
        }
        let (inside, outside): (Vec<Line>, Vec<Line>) = options.into_iter().partition(needs_task);
        // An interpreter that the batch shell must spell travels as `$0`.
        let interpreter = name.iter().find(|word| !word.is_text() && !word.needs_task());
        let spell = |word: &Word| if Some(word) == interpreter { "\"$0\"".into() } else { word.plain() };
        let trap = ignored_signal.map_or(String::new(), |signal| format!("{}{signal}; ", adapter::IGNORE));
        let script = format!(
            "{trap}exec {} \"$@\"",
            name.iter().chain(inside.iter().flatten()).map(spell).collect::<Vec<_>>().join(" ")
        );
        let shell =
            [line("bash -c"), vec![Word::text(script), interpreter.cloned().unwrap_or(Word::text("bash"))]].concat();
        [shell].into_iter().chain(outside).collect()
    }
}

impl Order<'_> {
    fn name(&self, program: &str, module: &str) -> Line {
        self.interpreter
            .clone()
            .map_or_else(|| line(program), |python| [vec![python], line(&format!("-m {module}"))].concat())
    }

    fn nodes(&self) -> Word {
        if self.work.one_node { Word::text(1) } else { Word::batch(NODES) }
    }

    fn workers(&self) -> Word {
        match &self.work.spelling {
            Spelling::Expansion(count) => Word(vec![count.clone()]),
            _ => Word::text(self.work.workers),
        }
    }

    fn all_workers(&self) -> Word {
        match &self.work.spelling {
            _ if self.work.one_node => self.workers(),
            Spelling::Expansion(Piece::Batch(count)) => Word::batch(on_all_nodes(count)),
            Spelling::Expansion(Piece::Task(count)) => Word::task(&on_all_nodes(count)),
            _ => total(false, self.work.workers),
        }
    }

    fn form_option(&self) -> Option<Line> {
        match self.form {
            Form::Command => Some(line("--no_python")),
            Form::Module => Some(line("--module")),
            Form::Script => None,
        }
    }
}

fn on_all_nodes(count: impl Display) -> String {
    format!("$((SLURM_JOB_NUM_NODES * {count}))")
}

/// `count` for each node, in all.
pub fn total(one_node: bool, count: u64) -> Word {
    match (one_node, count) {
        (true, _) => Word::text(count),
        (_, 1) => Word::batch(NODES),
        _ => Word::batch(on_all_nodes(count)),
    }
}

/// Makes all the edits for one launch.
pub fn write(draft: &mut Draft, work: &Work, change: &Change) -> Outcome<()> {
    let job = draft.job;
    let adapter = adapter::definition(work, change);
    let is_adapted = adapter.is_some();
    let mut worker = worker::write(job, work, is_adapted)?;
    let start = work.call.args.len() - work.worker.len() - work.old.len();
    let old = &work.call.args[start..start + work.old.len() + worker.absorbed];
    let site = splice::site(draft, work.call, &work.call.args[start])?;

    let mut paragraphs = Vec::new();
    let order = Order {
        work,
        address: address::choose(job, work, &mut paragraphs)?,
        form: worker.form,
        adds_rank_argument: work.contract.rank_argument.is_some() && !is_adapted,
        interpreter: worker.interpreter,
    };
    let mut launcher = match work.to {
        Style::Torchrun => torchrun::write(&order),
        Style::Accelerate => accelerate::write(job, &order)?,
        Style::Deepspeed => deepspeed::write(&order),
        Style::Srun | Style::Mpirun => Written { preparation: order.address.exports(work), ..Written::default() },
    };
    launcher.options.extend(carried::options(draft, work)?);
    paragraphs.extend([launcher.preparation.take(), threads::keep(draft, work), adapter].into_iter().flatten());

    let ignored = signal::to_ignore(job, work)?;
    if let Some(signal) = ignored {
        draft.note(Note::General(format!("{} ignores {signal}, which --signal sends for the workers", work.to.name())));
    }
    let mut lines = launcher.lines(ignored, work.call.context.realm > 0 && matches!(site.place, Place::Script(_)));
    if work.to == Style::Torchrun {
        torchrun::end_options(work, &mut worker.lines);
    }
    lines.extend(worker.lines);
    let earliest = starter::write(draft, work, change, site, &mut lines, &mut paragraphs)?;
    splice::splice(draft, work.call, old, Some((site, &lines)), work.environment())?;
    preparation::insert(draft, earliest.span.min(site.span), &paragraphs);
    describe::tell(draft, work, is_adapted, order.interpreter.is_some());
    Ok(())
}
