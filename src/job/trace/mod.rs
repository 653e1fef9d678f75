//! The tracer: the shell evaluator's host. It follows each command through srun, wrappers and a launcher to its
//! program, and records a launch there.

mod files;
mod gpus;
mod launchers;
mod outputs;
mod record;
mod shells;
mod steps;
pub mod submission;
mod tasks;
mod unchecked;
mod variables;
mod words;
mod wrappers;

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::files::{Files, Role};
use super::model::{
    Launch, Launcher, Named, Program, Starter, Step, Submitted, Unchecked, Wrapper,
};
use super::{Subject, marks};
use crate::doubt::Doubts;
use crate::shell::eval::{Call, Host, Shell, Sourced, Status};
use crate::shell::syntax::Code;
use crate::shell::{Arg, Input, Value};
use crate::slurm::{Count, Header, Layout, Request};
use crate::text::source::{SourceFile, Span};
use crate::tools::commands::{self, FileChange};
pub use record::merge_per_node_loops;

pub type JobShell<'a> = Shell<'a, Tracer<'a>>;

/// More links than this between the batch shell and a program are not followed.
const MAX_CHAIN: usize = 24;

pub struct Tracer<'a> {
    pub subject: Subject<'a>,
    pub header: Header<'a>,
    pub request: Request,
    pub allocation: Layout,
    /// The GPUs of a node, where the job holds whole nodes and a profile says how many that is.
    whole_node: Option<Count>,
    pub files: Files<'a>,
    pub named: Vec<Named<'a>>,
    /// The words that have been looked into for `named`.
    noted: FxHashSet<(Span, &'a str, Role)>,
    pub steps: Vec<Step<'a>>,
    pub launches: Vec<Launch<'a>>,
    /// The modules that the script has loaded so far.
    pub modules: Vec<&'a str>,
    /// A module or an environment has been activated, and may have set any variable.
    has_loaded_software: bool,
    pub knows_variables: bool,
    pub submitted: Vec<Submitted<'a>>,
    pub unfollowed: Vec<Unchecked>,
    chain: Chain<'a>,
}

/// The links between the batch shell and the command that is being followed.
#[derive(Default)]
struct Chain<'a> {
    step: Option<usize>,
    wrappers: Vec<Wrapper<'a>>,
    launcher: Option<Box<Launcher<'a>>>,
    /// The call that holds the outermost step or launcher.
    origin: Option<usize>,
    /// What was assumed of the links so far, and what could not be worked out.
    doubts: Doubts,
    unchecked: Vec<Unchecked>,
    depth: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(
        arena: &'a Bump,
        subject: Subject<'a>,
        header: Header<'a>,
        request: Request,
        allocation: Layout,
        whole_node: Option<Count>,
    ) -> Self {
        Tracer {
            subject,
            header,
            request,
            allocation,
            whole_node,
            files: Files::new(
                arena,
                SourceFile::new(subject.name, subject.file),
                subject.repository,
            ),
            named: Vec::new(),
            noted: FxHashSet::default(),
            steps: Vec::new(),
            launches: Vec::new(),
            modules: Vec::new(),
            has_loaded_software: false,
            knows_variables: false,
            submitted: Vec::new(),
            unfollowed: Vec::new(),
            chain: Chain::default(),
        }
    }

    fn step(&self) -> Option<&Step<'a>> {
        self.steps.get(self.chain.step?)
    }

    /// What the process now being evaluated is one of.
    fn layout(&self) -> Layout {
        self.step().map(|step| step.layout).unwrap_or_else(|| {
            let own = self.allocation.first_node();
            // Under --exclusive the batch shell sees every GPU of its node, whatever was asked for.
            // Most GPU nodes have this many, so a smaller request says nothing of what a whole one has.
            const USUAL_GPUS: u64 = 4;
            let at_least = own
                .gpus
                .filter(|gpus| gpus.n >= USUAL_GPUS)
                .map(|gpus| gpus.given(Doubts::WHOLE_NODE));
            let gpus = if self.request.exclusive {
                self.whole_node.or(at_least)
            } else {
                own.gpus
            };
            Layout {
                gpus,
                gpus_per_node: gpus,
                ..own
            }
        })
    }

    fn own_up(&mut self, span: Span, reason: String) {
        self.chain.unchecked.push(Unchecked { span, reason });
    }
}

impl<'a> Host<'a> for Tracer<'a> {
    const START_FOLDER: &'static str = "$SLURM_SUBMIT_DIR";

    fn variable(
        shell: &mut JobShell<'a>,
        name: &str,
        shown: &'a str,
        span: Span,
    ) -> Option<Value<'a>> {
        variables::look_up(shell, name, shown, span)
    }

    fn is_exported(&self, name: &str) -> bool {
        let common = matches!(
            name,
            "PATH"
                | "HOME"
                | "USER"
                | "LANG"
                | "TMPDIR"
                | "LD_LIBRARY_PATH"
                | "CUDA_VISIBLE_DEVICES"
        );
        common || name.starts_with("SLURM_") || self.subject.site.sets(name)
    }

    fn is_unset(shell: &JobShell<'a>, name: &str) -> bool {
        submission::lacks_variable(shell, name)
    }

    fn may_be_unset(&self, name: &str, value: Value) -> bool {
        !self.subject.fragment && (value.has(marks::ABSENT) || !commands::is_usual_variable(name))
    }

    fn work_done(&self) -> usize {
        self.launches.len()
    }

    fn run(shell: &mut JobShell<'a>, call: &Call<'a>) -> Status {
        shell.host.has_loaded_software |= commands::activates(call) || call.name() == "spack";
        follow(shell, call, call.args);
        None
    }

    fn parsed(&self, input: &'a Input<'a>) -> Option<&'a Code<'a>> {
        self.files.tree_of(input)
    }

    fn source(shell: &mut JobShell<'a>, path: Value<'a>, at: Span) -> Sourced<'a> {
        if commands::is_activation_script(path.text) {
            shell.host.has_loaded_software = true;
            return Sourced::Harmless;
        }
        files::script(
            shell,
            Role::Sourced,
            Arg {
                value: path,
                word: at,
            },
        )
        .map_or(Sourced::Unseen, Sourced::Text)
    }
}

/// Follows `args`, the rest of a call's words, to the program that they start.
fn follow<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &'a [Arg<'a>]) {
    if shell.host.chain.depth == MAX_CHAIN {
        shell.trace.exhausted = true;
        return;
    }
    let outer = (shell.host.chain.doubts, shell.host.chain.unchecked.len());
    shell.host.chain.depth += 1;
    let args = words::command(shell, args);
    match args.first().map(|first| first.program().unwrap_or("")) {
        None => {}
        Some("srun") => steps::srun(shell, call, args),
        Some(name) if Starter::named(name).is_some() => steps::mpirun(shell, call, args),
        Some(name) if commands::is_housekeeping(name) && !words::is_wrapper(args) => {
            keep_house(shell, call, args)
        }
        _ if launchers::follow(shell, call, args)
            || shells::follow(shell, call, args)
            || wrappers::follow(shell, call, args) => {}
        _ => arrive(shell, call, Program::parse(shell.arena, args)),
    }
    let chain = &mut shell.host.chain;
    chain.depth -= 1;
    chain.doubts = outer.0;
    chain.unchecked.truncate(outer.1);
}

/// A command that only prepares or reports is a launch only inside a step.
fn keep_house<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &'a [Arg<'a>]) {
    if shell.host.chain.origin.is_some() {
        record::launch(shell, call, Program::parse(shell.arena, args));
    }
    if shell.is_capturing() {
        outputs::print(shell, call, args);
    }
    if matches!(args[0].program(), Some("module" | "ml"))
        && !args.iter().any(|arg| matches!(arg.text(), "unload" | "rm"))
    {
        shell.host.modules.extend(args[1..].iter().map(Arg::text));
    }
    if args[0].program() == Some("sbatch") {
        submission::sbatch(shell, call, args);
    }
    change_files(shell, args);
}

/// Records a program at the end of the chain.
fn arrive<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, program: Program<'a>) {
    if shell.is_capturing() {
        outputs::print_of_program(shell, call, program);
    }
    record::launch(shell, call, program);
    shell.forget_files(program.words);
    change_files(shell, program.words);
}

fn change_files<'a>(shell: &mut JobShell<'a>, args: &'a [Arg<'a>]) {
    let Some((command, rest)) = args.split_first() else {
        return;
    };
    match commands::file_change(
        command.program().unwrap_or(""),
        rest.first().map_or("", Arg::text),
    ) {
        Some(FileChange::Copies) => shell.copy_files(rest),
        Some(FileChange::Rewrites) => rest.iter().for_each(|arg| shell.replace_file(arg.text())),
        Some(FileChange::ChecksOut) => shell.replace_all_files(),
        None => {}
    }
}
