//! What `hostname`, `scontrol`, `sbatch` and other programs print.

use super::variables::{self, MAX_GPUS, MAX_JOB_ID, Maker};
use super::{JobShell, gpus};
use crate::doubt::Doubt;
use crate::job::marks::{self, Resource};
use crate::job::model::{Entry, Program};
use crate::shell::eval::Call;
use crate::shell::{Arg, Bounds, Kind, Marks, Part, Value};
use crate::text::bytes::Stems;
use crate::text::source::Span;

/// What a command that draws something holds. The case matters: to `date`, `%n` is only a line end.
const DRAWING: [&str; 4] = ["%N", "random", "bind((", "uuid"];
static MAY_DRAW: Stems = Stems::new(&DRAWING);

/// Marks the output of a command that gives each task something else.
fn drawn(shell: &JobShell, program: &[Arg]) -> Marks {
    let inputs = Marks::of(program).without(Marks::LOOSE);
    if shell.host.layout().tasks.is_none_or(|tasks| tasks.n < 2) {
        return inputs;
    }
    let random = matches!(
        program.first().and_then(Arg::program),
        Some("shuf" | "uuidgen" | "mktemp" | "od")
    ) || program.iter().any(|arg| {
        let text = arg.text();
        MAY_DRAW.any_in(text) && DRAWING.iter().any(|hint| text.contains(hint))
    });
    if random {
        inputs | marks::DRAWN_IN_TASK
    } else {
        inputs
    }
}

/// Prints what is known of a program's output. Python may be asked for the number of GPUs.
pub fn print_of_program<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, program: Program<'a>) {
    let counts_gpus = |code: &str| {
        code.replace(' ', "").trim_end_matches(';')
            == "importtorch;print(torch.cuda.device_count())"
    };
    match (program.entry, gpus::visible(shell)) {
        (Entry::Code(code), Some(gpus)) if counts_gpus(code.text()) => {
            shell.print_line(
                Maker {
                    arena: shell.arena,
                    shown: "",
                    span: call.span(),
                }
                .count(Some(gpus)),
            );
        }
        _ => shell.print_unknown(call.span(), drawn(shell, program.words)),
    }
}

/// Prints a line for each GPU, if that is what nvidia-smi is asked for. It takes no notice of `CUDA_VISIBLE_DEVICES`.
fn list_gpus<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &[Arg<'a>]) -> Option<()> {
    let words: Vec<_> = args[1..]
        .iter()
        .map(|arg| arg.value.known())
        .collect::<Option<_>>()?;
    let is_count = match words[..] {
        ["-L" | "--list-gpus"] => false,
        [query, format] | [format, query]
            if query.starts_with("--query-gpu=") && format.contains("noheader") =>
        {
            query == "--query-gpu=count"
        }
        _ => return None,
    };
    let gpus = shell
        .host
        .layout()
        .visible_gpus()
        .filter(|gpus| gpus.n <= MAX_GPUS)?;
    let gpus = gpus.given(
        shell
            .trace
            .doubts
            .add(Doubt::Site("lets a job see GPUs that are not its own")),
    );
    let make = Maker {
        arena: shell.arena,
        shown: "$(nvidia-smi)",
        span: call.span(),
    };
    for index in 0..gpus.n as u32 {
        shell.print_line(if is_count {
            make.count(Some(gpus))
        } else {
            make.resource(Resource::Gpu(index), Marks::doubted(gpus.doubts))
        });
    }
    Some(())
}

/// Prints what is known of a housekeeping command's output.
pub fn print<'a>(shell: &mut JobShell<'a>, call: &Call<'a>, args: &'a [Arg<'a>]) {
    let (span, arena) = (call.span(), shell.arena);
    let shown = || &*arena.alloc_str(&format!("$({})", call.text.shown(arena)));
    let word = |at: usize| args.get(at).map_or("", Arg::text);
    match args[0].program().unwrap_or("") {
        // `hostname -I` lists every address.
        "hostname" if !matches!(word(1), "-I" | "--all-ip-addresses" | "-A") => {
            let own = variables::own_node(shell, shown(), span);
            shell.print_line(own);
        }
        "nvidia-smi" if list_gpus(shell, call, args).is_some() => {}
        "scontrol"
            if word(1) == "show"
                && word(2).starts_with("hostname")
                && lists_own_nodes(shell, args.get(3)) =>
        {
            host_names(shell, span)
        }
        "sbatch"
            if !args.iter().any(|arg| {
                arg.text().starts_with("--pars") || arg.is_loose() && arg.value.prefix().is_empty()
            }) =>
        {
            let id = Part::new(
                Kind::Number(&const { Bounds::between(1, MAX_JOB_ID as i64) }),
                shown(),
                span,
            );
            let sentence = [
                Part::computed("Submitted batch job ", span).marked(marks::SENTENCE),
                id,
            ];
            shell.print_line(Value::new(shell.arena, &sentence));
        }
        name => {
            let input = shell.take_stdin().map_or(Marks::NONE, Value::marks) | drawn(shell, args);
            // These turn a name or a list into something usable, whatever was wrong with its form.
            let looks_up = matches!(name, "scontrol" | "sinfo" | "squeue");
            shell.print_unknown(
                span,
                if looks_up {
                    input.without(marks::NODE_LIST)
                } else {
                    input.without(marks::SENTENCE)
                },
            );
        }
    }
}

/// Given no list, scontrol takes the job's. So an unquoted variable may be empty there.
fn lists_own_nodes(shell: &mut JobShell, list: Option<&Arg>) -> bool {
    let Some(list) = list else { return true };
    let may_vanish = list.is_loose() && list.value.lone().is_some();
    if may_vanish {
        shell.trace.guard_reads(list.word);
    }
    marks::is_node_list(list.value) || may_vanish && list.value.has(marks::ABSENT)
}

fn host_names(shell: &mut JobShell, span: Span) {
    /// The names of the nodes after these are one unknown value.
    const LISTED: u64 = 256;
    let nodes = shell.host.allocation.nodes.filter(|nodes| nodes.is_sure());
    for index in 0..nodes.map_or(1, |nodes| nodes.n.min(LISTED)) as u32 {
        let shown = match index {
            0 => "$(scontrol show hostnames | head -n 1)",
            _ => shell.arena.alloc_str(&format!(
                "$(scontrol show hostnames | sed -n {}p)",
                index + 1
            )),
        };
        shell.print_line(Value::of(
            shell.arena,
            Part::new(Kind::Symbol(Resource::Node(index).symbol()), shown, span)
                .marked(marks::HOST_NAME),
        ));
    }
    if nodes.is_none_or(|nodes| nodes.n > LISTED) {
        shell.print_unknown(span, marks::HOST_NAME);
    }
}
