//! The evaluator's host. It peels each command into srun, wrappers, launcher and program.

use super::launch::{Environment, Launch, Step, Wrapper, WrapperKind};
use super::launchers::{self, Launcher};
use super::marks::{self, Thing};
use super::{Starter, Subject, programs, steps, variables, wrappers};
use crate::shell::eval::{Call, Host, Shell, Sourced, Status};
use crate::shell::options::{Grammar, Options};
use crate::shell::{Arg, Bounds, Input, Kind, Marks, Part, Value, base_name};
use crate::slurm::{Count, Header, Layout, Request};
use crate::source::{self, SourceFile, Span};

pub type JobShell<'a> = Shell<'a, World<'a>>;

/// More links than this between the batch shell and a program are not followed.
const MAX_CHAIN: usize = 24;
const MAX_FILES: usize = 64;

pub struct World<'a> {
    pub subject: Subject<'a>,
    pub header: Header<'a>,
    pub request: Request,
    pub allocation: Layout,
    /// The GPUs of a node, where the job holds whole nodes and a profile says how many that is.
    pub whole_node: Option<Count>,
    pub files: Vec<SourceFile<'a>>,
    pub entries: Vec<Span>,
    pub steps: Vec<Step<'a>>,
    pub launches: Vec<Launch<'a>>,
    pub chain: Chain<'a>,
    /// The paths already asked for, so that a loop reads a file once.
    opened: Vec<(&'a str, Option<&'a Input<'a>>)>,
}

/// The links between the batch shell and the command now being peeled.
#[derive(Default)]
pub struct Chain<'a> {
    pub step: Option<usize>,
    pub wrappers: Vec<Wrapper<'a>>,
    pub launcher: Option<Launcher<'a>>,
    /// The call that holds the outermost step or launcher.
    pub origin: Option<usize>,
    depth: usize,
}

impl<'a> World<'a> {
    pub fn new(
        subject: Subject<'a>,
        header: Header<'a>,
        request: Request,
        allocation: Layout,
        whole_node: Option<Count>,
    ) -> Self {
        World {
            subject,
            header,
            request,
            allocation,
            whole_node,
            files: vec![SourceFile::new(subject.name, subject.file)],
            entries: vec![Span::NOWHERE],
            steps: Vec::new(),
            launches: Vec::new(),
            chain: Chain::default(),
            opened: Vec::new(),
        }
    }

    pub fn step(&self) -> Option<&Step<'a>> {
        self.steps.get(self.chain.step?)
    }

    /// What the process now being evaluated is one of.
    pub fn layout(&self) -> Layout {
        self.step().map(|step| step.layout).unwrap_or_else(|| {
            let own = self.allocation.first_node();
            // Under --exclusive the batch shell sees every GPU of its node, whatever was asked for.
            let gpus = if self.request.exclusive { self.whole_node.or(own.gpus.map(Count::unsure)) } else { own.gpus };
            Layout { gpus, gpus_per_node: gpus, ..own }
        })
    }
}

impl<'a> Host<'a> for World<'a> {
    fn variable(shell: &mut JobShell<'a>, name: &str, shown: &'a str, span: Span) -> Option<Value<'a>> {
        variables::look_up(shell, name, shown, span)
    }

    fn is_exported(&self, name: &str) -> bool {
        let common =
            matches!(name, "PATH" | "HOME" | "USER" | "LANG" | "TMPDIR" | "LD_LIBRARY_PATH" | "CUDA_VISIBLE_DEVICES");
        common || name.starts_with("SLURM_") || self.subject.site.variables.iter().any(|own| own == name)
    }

    fn run(shell: &mut JobShell<'a>, call: &Call<'a>) -> Status {
        peel(shell, call, call.args);
        None
    }

    fn source(shell: &mut JobShell<'a>, path: Value<'a>, at: Span) -> Sourced<'a> {
        let name = base_name(path.text);
        let harmless = [
            "activate",
            "conda.sh",
            "mamba.sh",
            "micromamba.sh",
            ".bashrc",
            ".bash_profile",
            ".profile",
            "setup-env.sh",
        ];
        if harmless.contains(&name) || path.text.starts_with("/etc/profile") {
            return Sourced::Harmless;
        }
        open(shell, path, at).map_or(Sourced::Unseen, Sourced::Text)
    }
}

/// Opens a file of the repository, by a path as the script spells it.
pub fn open<'a>(shell: &mut JobShell<'a>, path: Value<'a>, at: Span) -> Option<&'a Input<'a>> {
    let below_submit_folder = |path: Value<'a>| {
        let start = path.parts.iter().position(|part| !part.text.is_empty())?;
        let rest = Value::new(shell.arena, &path.parts[start + 1..]);
        rest.known().filter(|_| Thing::leading(path) == Some(Thing::SubmitFolder))
    };
    let relative = match path.known() {
        Some(text) if text.starts_with('/') => return None,
        Some(text) => {
            let folder = shell.variable("PWD").and_then(|folder| folder.value());
            let moved = shell.host.header.options().known("chdir").is_some_and(|folder| folder != ".");
            format!(".{}/{text}", folder.map_or(Some("").filter(|_| !moved), below_submit_folder)?)
        }
        None => format!(".{}", below_submit_folder(path)?),
    };
    let (arena, world) = (shell.arena, &mut shell.host);
    if let Some((_, input)) = world.opened.iter().find(|(path, _)| *path == relative) {
        return *input;
    }
    if world.opened.len() == MAX_FILES {
        return None;
    }
    let input = world.subject.neighbours.read(&relative).and_then(|(name, bytes)| {
        let text = &*arena.alloc_str(&source::decode(&bytes).ok()?);
        world.entries.push(if at.in_script() {
            at
        } else {
            world.entries.get(at.file as usize).copied().unwrap_or(at)
        });
        world.files.push(SourceFile::new(name, text));
        Some(Input::file(arena, world.files.len() as u32 - 1, text))
    });
    world.opened.push((arena.alloc_str(&relative), input));
    input
}

/// Follows `args`, the rest of a call's words, to the program that they start.
pub fn peel<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &'a [Arg<'a>]) {
    let args = unfold(shell, args, 0).unwrap_or(args);
    let Some(first) = args.first() else { return };
    if shell.host.chain.depth == MAX_CHAIN {
        shell.trace.exhausted = true;
        return;
    }
    shell.host.chain.depth += 1;
    match first.program().unwrap_or("") {
        "srun" => steps::srun(shell, call, args),
        name if is_starter(name) => steps::mpirun(shell, call, args),
        name if programs::is_housekeeping(name) && !wrappers::is_wrapper(args) => housekeeping(shell, call, args),
        _ if launchers::peel(shell, call, args) || wrappers::peel(shell, call, args) => {}
        _ => arrive(shell, call, args),
    }
    shell.host.chain.depth -= 1;
}

/// Runs `inner` under a step or a launcher, then keeps one launch for each launcher inside, or else the main program.
pub fn launching<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, inner: impl FnOnce(&mut JobShell<'a>)) {
    let (before, origin) = (shell.host.launches.len(), shell.host.chain.origin);
    shell.host.chain.origin = origin.or(Some(call.index));
    shell.isolated(inner);
    let world = &mut shell.host;
    let own = (world.chain.step, world.chain.launcher.as_ref().map(|launcher| launcher.call));
    world.chain.origin = origin;
    let (plain, deeper): (Vec<_>, Vec<_>) = (world.launches.drain(before..))
        .partition(|launch| (launch.step, launch.launcher.as_ref().map(|launcher| launcher.call)) == own);
    let weight = |launch: &Launch| {
        let name = launch.program_name();
        (
            !launch.context.in_substitution,
            programs::runs_python(launch.program),
            !programs::is_housekeeping(name),
            !launch.context.background,
        )
    };
    let main = plain.into_iter().max_by_key(weight).filter(|_| deeper.is_empty());
    world.launches.extend(deeper.into_iter().chain(main));
}

/// Records a program at the end of the chain.
pub fn arrive<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, program: &'a [Arg<'a>]) {
    if shell.is_capturing() {
        shell.print_unknown(call.span(), drawn(shell, program));
    }
    record(shell, call, program);
}

pub fn record<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, program: &'a [Arg<'a>]) {
    let environment = environment(shell);
    let world = &mut shell.host;
    let step = world.step();
    let smaller =
        step.and_then(|step| step.layout.nodes.zip(world.allocation.nodes)).is_none_or(|(own, all)| own.n < all.n);
    let launch = Launch {
        call: world.chain.origin.unwrap_or(call.index),
        program_call: call.index,
        step: world.chain.step,
        layout: world.layout(),
        wrappers: world.chain.wrappers.clone(),
        launcher: world.chain.launcher.clone(),
        program,
        environment,
        context: shell.context,
        is_piece: smaller && (shell.context.background || step.is_some_and(Step::is_placed)),
    };
    world.launches.push(launch);
}

pub fn environment<'a>(shell: &mut JobShell<'a>) -> Environment<'a> {
    if !shell.host.subject.for_conversion {
        return snapshot(shell);
    }
    shell.isolated(|shell| {
        variables::materialise(shell);
        snapshot(shell)
    })
}

fn snapshot<'a>(shell: &mut JobShell<'a>) -> Environment<'a> {
    let count = shell.all_variables().len();
    if !shell.spend(count / 2) {
        return Environment { variables: &[], open: true };
    }
    Environment {
        variables: shell.arena.alloc_slice_fill_iter(shell.all_variables()),
        open: shell.context.after_unseen,
    }
}

/// Marks the output of a command that gives each task something else.
fn drawn(shell: &JobShell, program: &[Arg]) -> Marks {
    let inputs = program.iter().fold(Marks::NONE, |marks, arg| marks | arg.value.marks()).without(Marks::LOOSE);
    if shell.host.layout().tasks.is_none_or(|tasks| tasks.n < 2) {
        return inputs;
    }
    let random = matches!(program.first().and_then(Arg::program), Some("shuf" | "uuidgen" | "mktemp" | "od"))
        || program.iter().any(|arg| ["%N", "random", "bind((", "uuid"].iter().any(|hint| arg.text().contains(hint)));
    if random { inputs | marks::DRAWN_IN_TASK } else { inputs }
}

fn housekeeping<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &'a [Arg<'a>]) {
    if shell.host.chain.origin.is_some() {
        record(shell, call, args);
    }
    if !shell.is_capturing() {
        return;
    }
    let (span, shown) = (call.span(), &*shell.arena.alloc_str(&format!("$({})", call.text.shown(shell.arena))));
    let word = |at: usize| args.get(at).map_or("", Arg::text);
    match args[0].program().unwrap_or("") {
        // `hostname -I` lists every address.
        "hostname" if !matches!(word(1), "-I" | "--all-ip-addresses" | "-A") => {
            let own = variables::own_node(shell, shown, span);
            shell.print_line(own);
        }
        "scontrol" if word(1) == "show" && word(2).starts_with("hostname") && args.get(3).is_none_or(|list| marks::is_node_list(list.value)) => {
            host_names(shell, span)
        }
        "sbatch"
            if !args
                .iter()
                .any(|arg| arg.text().starts_with("--pars") || arg.is_loose() && arg.value.prefix().is_empty()) =>
        {
            let id = Part::new(Kind::Number(&const { Bounds::between(1, 1 << 26) }), shown, span);
            let sentence = [Part::computed("Submitted batch job ", span).marked(marks::SENTENCE), id];
            shell.print_line(Value::new(shell.arena, &sentence));
        }
        name => {
            let input = shell.take_stdin().map_or(Marks::NONE, Value::marks) | drawn(shell, args);
            // These turn a name or a list into something usable, whatever was wrong with its form.
            let looks_up = matches!(name, "scontrol" | "sinfo" | "squeue");
            shell.print_unknown(
                span,
                if looks_up { input.without(marks::NODE_LIST) } else { input.without(marks::SENTENCE) },
            );
        }
    }
}

fn host_names(shell: &mut JobShell, span: Span) {
    const LISTED: u64 = 256;
    let nodes = shell.host.allocation.nodes.filter(|nodes| nodes.sure);
    for index in 0..nodes.map_or(1, |nodes| nodes.n.min(LISTED)) as u32 {
        let shown = match index {
            0 => "$(scontrol show hostnames | head -n 1)",
            _ => shell.arena.alloc_str(&format!("$(scontrol show hostnames | sed -n {}p)", index + 1)),
        };
        shell.print_line(Value::of(
            shell.arena,
            Part::new(Kind::Symbol(Thing::Node(index).symbol()), shown, span).marked(marks::HOST_NAME),
        ));
    }
    if nodes.is_none_or(|nodes| nodes.n > LISTED) {
        shell.print_unknown(span, marks::HOST_NAME);
    }
}

/// Replaces the word at `at`, which a branch chose, by the words of one possibility.
fn unfold<'a>(shell: &JobShell<'a>, args: &'a [Arg<'a>], at: usize) -> Option<&'a [Arg<'a>]> {
    let arg = args.get(at).filter(|arg| matches!(arg.value.lone(), Some(Part { kind: Kind::Either(_), .. })))?;
    let picked = shell.pick(arg.value, |choice| !choice.prefix().trim().is_empty());
    if picked.same(arg.value) {
        return None;
    }
    let words = if arg.is_loose() { picked.words(shell.arena) } else { vec![picked] };
    let words: Vec<_> = words.into_iter().map(|value| Arg { value, ..*arg }).collect();
    Some(shell.arena.alloc_slice_copy(&[&args[..at], &words, &args[at + 1..]].concat()))
}

/// Reads the options after the first `skip` words. Returns the words through the options, the options, and the rest.
pub fn options<'a>(
    shell: &JobShell<'a>,
    grammar: &Grammar,
    mut args: &'a [Arg<'a>],
    skip: usize,
) -> (&'a [Arg<'a>], Options<'a>, &'a [Arg<'a>]) {
    let mut options = Options { end: skip, ..Options::default() };
    for _ in 0..MAX_CHAIN {
        grammar.resume(shell.arena, args, &mut options);
        let Some(next) = args.get(options.end).filter(|_| !options.terminated) else { break };
        let later = &args[options.end + 1..];
        if let Some(unfolded) = unfold(shell, args, options.end) {
            args = unfolded;
        } else if next.is_loose()
            && next.value.prefix().is_empty()
            && next.program().is_none()
            && may_be_options(next, later)
        {
            options.unread.push(*next);
            options.end += 1;
        } else if is_value_of_unknown_option(&options, args)
            && !later.is_empty()
            && !starts_command(&args[options.end..])
        {
            options.end += 1;
        } else {
            break;
        }
    }
    let (words, rest) = args.split_at(options.end.min(args.len()));
    (words, options, rest)
}

fn is_value_of_unknown_option(options: &Options, args: &[Arg]) -> bool {
    let previous = options.end.checked_sub(1).and_then(|at| args.get(at));
    let unknown = options
        .mistakes
        .last()
        .zip(previous)
        .is_some_and(|(mistake, previous)| std::ptr::eq(mistake.arg.text(), previous.text()));
    unknown && previous.is_some_and(|previous| !previous.text().contains('='))
}

/// An unknown word stands for options, and not for the program, if its name says so or a command is still to come.
fn may_be_options(word: &Arg, later: &[Arg]) -> bool {
    let name = word.text().to_ascii_uppercase();
    let named = ["ARG", "OPT", "FLAG", "PARAM"].iter().any(|hint| name.contains(hint));
    !later.is_empty()
        && (named
            || (0..later.len().min(40)).any(|at| starts_command(&later[at..]) && !later[at].text().ends_with(".py")))
}

/// Do these words start with something that can only be a command?
pub fn starts_command(args: &[Arg]) -> bool {
    let name = args.first().and_then(Arg::program).unwrap_or("");
    programs::is_python(name)
        || name.ends_with(".py")
        || is_starter(name)
        || launchers::recognise(args).is_some()
        || wrappers::is_wrapper(args)
}

pub fn is_starter(name: &str) -> bool {
    matches!(name, "srun" | "mpirun" | "mpiexec" | "orterun" | "mpiexec.hydra")
}

/// Runs `inner` with one more wrapper on the chain.
pub fn wrapped<'a>(
    shell: &mut JobShell<'a>,
    call: &Call<'a>,
    (kind, name): (WrapperKind, &'a str),
    (words, options): (&'a [Arg<'a>], Options<'a>),
    inner: impl FnOnce(&mut JobShell<'a>),
) {
    let chain = &mut shell.host.chain;
    let under_launcher = chain.launcher.is_some();
    chain.wrappers.push(Wrapper { kind, name, words, options, call: call.index, step: chain.step, under_launcher });
    shell.isolated(inner);
    shell.host.chain.wrappers.pop();
}

impl Starter {
    pub fn name(self) -> &'static str {
        if self == Starter::Srun { "srun" } else { "mpirun" }
    }
}
