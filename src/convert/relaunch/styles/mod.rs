//! Writes a launch in each style.

mod accelerate;
mod deepspeed;
mod meeting;
mod mpirun;
mod srun;
mod starting;
mod torchrun;

use meeting::{address, exported_address};
use starting::{carried_options, starter, with_node_rank};

use super::draft::Draft;
use super::layout::Change;
use super::splice::{self};
use super::words::{Line, Piece, Place, Word, line};
use super::work::{Form, Work};
use super::{Outcome, Style, adapter};
use crate::edit::Edit;
use crate::job::{Job, WrapperKind, programs};
use crate::lint::wording::plural;
use crate::shell::{Arg, Value, quote};

pub const NODES: &str = "$SLURM_JOB_NUM_NODES";
pub use deepspeed::{HOSTFILE, HOSTFILE_WRITER};

impl Style {
    pub const ALL: [Style; 5] = [Style::Torchrun, Style::Srun, Style::Accelerate, Style::Deepspeed, Style::Mpirun];

    pub fn name(self) -> &'static str {
        ["torchrun", "srun", "accelerate", "deepspeed", "mpirun"][self as usize]
    }

    /// It runs once on each node, and starts that node's workers.
    pub fn starts_workers(self) -> bool {
        !matches!(self, Style::Srun | Style::Mpirun)
    }

    /// It listens on the meeting's port itself.
    pub fn holds_port(self) -> bool {
        matches!(self, Style::Torchrun | Style::Accelerate)
    }

    /// Its names for a worker's rank, its rank on the node, the number of workers, that on the node, and the node's rank.
    pub fn rank_variables(self) -> [&'static str; 5] {
        match self {
            Style::Torchrun | Style::Accelerate => {
                ["RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_RANK"]
            }
            Style::Deepspeed => ["RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_SIZE", "CROSS_RANK"],
            Style::Srun => ["SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS", "SLURM_NTASKS_PER_NODE", "SLURM_NODEID"],
            Style::Mpirun => [
                "OMPI_COMM_WORLD_RANK",
                "OMPI_COMM_WORLD_LOCAL_RANK",
                "OMPI_COMM_WORLD_SIZE",
                "OMPI_COMM_WORLD_LOCAL_SIZE",
                "",
            ],
        }
    }
}

/// What a style needs to know to write its launcher.
struct Order<'w> {
    work: &'w Work<'w, 'w>,
    /// Absent on one node, where a launcher's defaults do.
    host: Option<Word>,
    port: Option<Word>,
    /// The launchers draw their ranks, so none needs to be told its own.
    drawn: bool,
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
    /// Paragraphs that must run before.
    preparation: Vec<String>,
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
        self.work.overridable_workers.as_ref().map_or(Word::text(self.work.workers), Word::batch)
    }

    fn all_workers(&self) -> Word {
        match &self.work.overridable_workers {
            Some(count) if !self.work.one_node => Word::batch(format!("$((SLURM_JOB_NUM_NODES * {count}))")),
            Some(_) => self.workers(),
            None => total(self.work.one_node, self.work.workers),
        }
    }

    fn form_option(&self, module: &str) -> Option<Line> {
        [(Form::Command, "--no_python"), (Form::Module, module)]
            .into_iter()
            .find(|form| form.0 == self.form)
            .map(|form| line(form.1))
    }
}

/// `count` for each node, in all.
pub fn total(one_node: bool, count: u64) -> Word {
    match (one_node, count) {
        (true, _) => Word::text(count),
        (_, 1) => Word::batch(NODES),
        _ => Word::batch(format!("$((SLURM_JOB_NUM_NODES * {count}))")),
    }
}

/// Makes all the edits for one launch.
pub fn write(draft: &mut Draft, work: &Work, change: &Change) -> Outcome<()> {
    let job = draft.job;
    let mut preparation = Vec::new();
    let leading = if work.form == Form::Command {
        work.worker
            .iter()
            .position(|arg| !arg.text().starts_with('-') && !arg.program().is_some_and(programs::is_python))
            .map_or(1, |at| at + 1)
    } else {
        3 + usize::from(work.form == Form::Module)
    };
    let definition = adapter::definition(work, change.binds_gpus(work), change.multiplies_cpus(work), leading);
    let (python, mut worker) = (interpreter(job, work)?, Vec::new());
    let (mut form, mut old_length) = (work.form, work.old.len());
    if definition.is_some() || !work.to.starts_workers() {
        worker.extend(
            definition
                .is_some()
                .then(|| [line("bash -c"), vec![Word::exported(adapter::VARIABLE)], line("bash")].concat()),
        );
        if form != Form::Command {
            worker.push(
                [
                    vec![python.clone().unwrap_or(Word::text("python3"))],
                    line(if form == Form::Module { "-u -m" } else { "-u" }),
                ]
                .concat(),
            );
        }
        form = Form::Command;
    } else if let Some((length, plain)) = plain_python(work.worker).filter(|_| form == Form::Command) {
        (form, old_length) = (plain, old_length + length);
    }
    let start = work.call.args.len() - work.worker.len() - work.old.len();
    let (old, first) = (&work.call.args[start..start + old_length], &work.call.args[start]);
    let site = splice::site(draft, work.call, first)?;

    let (host, port, drawn) = address(job, work, &mut preparation)?;
    let adds_rank_argument = work.contract.rank_argument.is_some() && definition.is_none();
    let order = Order {
        work,
        host,
        port,
        drawn,
        form,
        adds_rank_argument,
        interpreter: python.filter(|python| !is_bare(python)),
    };
    let mut launcher = match work.to {
        Style::Torchrun => torchrun::write(&order),
        Style::Accelerate => accelerate::write(job, &order)?,
        Style::Deepspeed => deepspeed::write(&order),
        Style::Srun | Style::Mpirun => {
            Written { preparation: Vec::from_iter(exported_address(&order)), ..Written::default() }
        }
    };
    launcher.options.extend(carried_options(draft, work)?);
    preparation.append(&mut launcher.preparation);
    if let Some(setting) = threads(job, work) {
        // Later programs keep their own thread count.
        let outer = job.call(work.launch.call);
        let mut later = job.launches.iter().filter(|other| {
            other.call > outer.index
                && job.call(other.call).span() != outer.span()
                && !programs::is_housekeeping(other.program_name())
        });
        match later.any(|other| other.context.can_meet(&outer.context)) && outer.context.process == 0 {
            true => draft.edit(Edit::insert_before(outer.span(), setting + " ")),
            false => preparation
                .push(format!("# Launchers differ in how many threads they leave each worker.\nexport {setting}")),
        }
    }
    preparation.extend(definition.clone());

    let mut lines = with_node_rank(launcher, work.call.context.realm > 0 && matches!(site.place, Place::Script(_)));
    if work.to == Style::Torchrun
        && let Some(first) = worker.first_mut()
    {
        first.insert(0, Word::text("--"));
    } else if work.to == Style::Torchrun && work.worker.iter().any(|arg| arg.text().starts_with("--") || arg.is_loose())
    {
        lines.push(line("--"));
    }
    lines.extend(worker);
    let earliest = starter(draft, work, change, site, &mut lines, &mut preparation)?;
    splice::splice(draft, work.call, old, Some((site, &lines)), work.environment())?;
    draft.prepare(earliest.span.min(site.span), &preparation);
    describe(draft, work, definition.is_some(), order.interpreter.is_some());
    Ok(())
}

fn is_bare(python: &Word) -> bool {
    matches!(&python.0[..], [Piece::Text(name)] if !name.contains('/'))
}

/// The interpreter that the script names, itself or by the folder of its launcher.
fn interpreter(job: &Job, work: &Work) -> Outcome<Option<Word>> {
    let named = |arg: &Arg| arg.program().is_none_or(programs::is_python);
    let spell = |value: Value| {
        value
            .certain()
            .filter(|text| !text.contains('/'))
            .map_or_else(|| work.spell(job, value), |name| Ok(Word::text(name)))
    };
    match &work.launch.launcher {
        _ if work.form == Form::Command => {
            work.worker[0].program().is_some_and(programs::is_python).then(|| spell(work.worker[0].value)).transpose()
        }
        Some(launcher) if named(&launcher.words[0]) => spell(launcher.words[0].value).map(Some),
        Some(launcher) if let Some(slash) = launcher.words[0].text().rfind('/') => Ok(Some(
            work.spell(job, launcher.words[0].value.slice(job.arena, 0..slash + 1))?.then(Word::text("python3")),
        )),
        _ => Ok(None),
    }
}

/// How many words of `python [-u] [-m]` a launcher can stand in for, and what is then left.
fn plain_python(worker: &[Arg]) -> Option<(usize, Form)> {
    let length = 1 + usize::from(worker.get(1)?.text() == "-u");
    let next = worker.get(length).filter(|_| worker[0].program().is_some_and(programs::is_python))?.text();
    if next == "-m" {
        worker.get(length + 1).map(|_| (length + 1, Form::Module))
    } else {
        (!next.starts_with('-')).then_some((length, Form::Script))
    }
}

/// accelerate, and torchrun with several workers, turn an unset thread count into 1. The others leave it unset.
fn threads(job: &Job, work: &Work) -> Option<String> {
    let limits = |style: Style| style == Style::Accelerate || style == Style::Torchrun && work.workers > 1;
    let environment = work.environment();
    let is_set = environment.get("OMP_NUM_THREADS").is_some_and(|variable| variable.exported && !variable.doubtful);
    let each = work.launch.layout.cpus_per_node.filter(|cpus| cpus.sure).map(|cpus| (cpus.n / work.workers).max(1));
    let count = match (limits(work.from), limits(work.to), each.or(job.request.cpus_per_gpu.count().map(|cpus| cpus.n)))
    {
        (true, false, _) => "1".into(),
        (false, true, Some(each @ 2..)) => each.to_string(),
        (false, true, None) if job.request.exclusive => format!("$((SLURM_CPUS_ON_NODE / {}))", work.workers),
        _ => return None,
    };
    (!is_set).then(|| format!("OMP_NUM_THREADS=${{OMP_NUM_THREADS:-{count}}}"))
}

fn describe(draft: &mut Draft, work: &Work, adapted: bool, has_interpreter: bool) {
    let (job, name) = (draft.job, work.to.name());
    let line = job.line(job.call(work.launch.call).span());
    draft.tell(format!(
        "line {line}: {name} now starts the {} of each node, in place of {}",
        plural(work.workers, "worker"),
        work.launch
            .launcher
            .as_ref()
            .filter(|old| old.is_legacy())
            .map_or(work.from.name(), |_| "torch.distributed.launch")
    ));
    if adapted {
        draft.tell(format!(
            "{} keeps true what the program saw before; `--program-reads` leaves out what it does not need",
            adapter::VARIABLE
        ));
    }
    let outside = work
        .launch
        .wrappers
        .iter()
        .skip_while(|wrapper| !matches!(wrapper.kind, WrapperKind::Shell | WrapperKind::Script))
        .any(|wrapper| wrapper.kind == WrapperKind::Container);
    let is_opaque = work.launch.launcher.is_none() && (job.untraced(work.launch).is_some() || outside);
    match work.to {
        Style::Srun => {}
        Style::Mpirun => draft.tell("needs Open MPI's mpirun, built with Slurm support, on PATH"),
        _ if is_opaque => draft.tell(format!(
            "{} is the worker, so {name} must be on PATH outside any container or environment that it enters",
            quote::word(work.worker[0].text())
        )),
        _ if work.launch.containers().next().is_some() => draft.tell(format!("needs {name} inside the container")),
        _ if has_interpreter => draft.tell(format!("needs {name} installed for the Python that the script names")),
        _ => draft.tell(format!("needs {name} on PATH")),
    }
}
