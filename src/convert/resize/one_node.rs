//! What works only while a job has one node.

use crate::convert::outcome::{Outcome, decline, place};
use crate::convert::read::program;
use crate::job::{Job, Launch, Wrapper};
use crate::lint::wording::brief;
use crate::shell::eval::Call;
use crate::text::source::Span;
use crate::tools::{commands, paths};

/// How a program asks which of its node's workers it is.
const LOCAL_RANKS: [&str; 3] = ["local_rank", "LOCAL_RANK", "current_device"];
/// What follows a rank in a test for the first worker, without blanks.
const FIRST_TESTS: [&str; 6] = ["==0", "<=0", "in[-1,0]", "in[0,-1]", "in(-1,0)", "in(0,-1)"];
/// A program with one of these knows its first worker from the first of each node.
const GLOBAL_TESTS: [&str; 4] = [
    "accelerator.is_main_process",
    "is_global_zero",
    "rank_zero_only",
    "is_world_process_zero",
];
const RANK_USES: [&str; 3] = ["rank=rank", " rank == 0", " rank != 0"];
/// What two nodes must not both do.
const WRITES: [&str; 7] = [
    "save", "open(", "dump(", "rmtree", "wandb.", "Writer(", "to_csv",
];
/// Even a program that knows its first worker does not mean to do these on each node.
const WRITES_ONCE: [&str; 2] = ["wandb.init(", "torch.save("];
/// No more lines of a block are searched, and no more names followed.
const MAX_BLOCK: usize = 64;
const MAX_ALIASES: usize = 8;
/// With one of these, Lightning may get its nodes from a place that was not read.
const MAY_GIVE_NODES: [&str; 4] = ["**", "instantiate", "CLI", "argparse_args"];

/// Declines a launch that would go wrong on several nodes.
pub fn can_leave(job: &Job, launch: &Launch) -> Outcome<()> {
    let earlier = &job.trace.calls[..launch.call];
    if let Some(call) = earlier.iter().find(|call| fills_own_disk(call)) {
        let reason = format!(
            "`{}` fills the first node's own disk, and the other nodes would lack that",
            brief(job.text(call.span()))
        );
        let help = "run it with `srun --ntasks-per-node=1`, or use a shared folder";
        return decline(job, call.span(), reason, help);
    }
    let mut profilers = launch
        .wrappers
        .iter()
        .filter(|own| commands::is_profiler(own.name));
    let has_one_report = |own: &&Wrapper| own.words.iter().all(|word| !word.text().contains('%'));
    if launch.step.is_none()
        && let Some(word) = profilers
            .find(has_one_report)
            .and_then(|own| own.words.first())
    {
        let reason = "this profiler would run on each node, and all would write the same report";
        return decline(
            job,
            word.span(),
            reason,
            "put %q{SLURM_NODEID} or %h in the report's name",
        );
    }
    let (at, Some(behaviour)) = (job.launch_span(launch), job.behaviour(launch)) else {
        return Ok(());
    };
    let trainer = match behaviour.first().lightning {
        Some((site, _)) => behaviour
            .first()
            .lightning_needs_one_node
            .then_some(site.span),
        None => trainer_without_nodes(job),
    };
    if let Some(line) = trainer.map(|span| place(job, span)) {
        let reason = format!("Lightning's trainer is set up for one node ({line})");
        let help = format!("give {line} a `num_nodes` that follows the job");
        return decline(job, at, reason, help);
    }
    let is_understood = program::is_understood(job, behaviour);
    let causes = [
        (
            local_rank_as_global(job),
            "takes a worker's rank on its node for its rank in the job",
        ),
        (
            global_rank_as_local(job),
            "numbers a node's GPUs by the workers of the whole job",
        ),
        (
            local_address(job).filter(|_| !is_understood || program::meets_locally(behaviour)),
            "looks for the other workers on its own node",
        ),
    ];
    match causes
        .into_iter()
        .find_map(|(span, what)| Some((place(job, span?), what)))
    {
        Some((line, what)) => {
            let reason = format!("the program {what} ({line}), which holds on one node only");
            decline(job, at, reason, format!("change {line}"))
        }
        None => Ok(()),
    }
}

fn fills_own_disk(call: &Call) -> bool {
    let targets = match call.name() {
        "cp" | "mv" | "rsync" | "scp" => &call.args[call.args.len() - 1..],
        "curl" | "tar" | "unzip" | "wget" => call.args,
        _ => &[],
    };
    let is_local = |path: &str| paths::is_node_local(path) && path != "/dev/null";
    call.context.realm == 0 && targets.iter().any(|arg| is_local(arg.text()))
}

/// For a program that was not followed as far as its trainer.
fn trainer_without_nodes(job: &Job) -> Option<Span> {
    let is_other = ["num_nodes", "transformers"]
        .iter()
        .any(|own| job.python_mentions(own))
        || !job.python_mentions("lightning");
    program::mentions(job, "Trainer(")
        .filter(|_| !is_other)
        .find(|&place| {
            let file = job.file(place);
            let call = file.text[place.end as usize..].lines().take(MAX_BLOCK);
            let mut lines = call
                .enumerate()
                .take_while(|(at, line)| *at == 0 || !line.is_empty())
                .map(|own| own.1);
            !file.line_before(place.start as usize).contains(['#', '_'])
                && !lines.any(|line| MAY_GIVE_NODES.iter().any(|sign| line.contains(sign)))
        })
}

/// The line before and after a place, without blanks. `None` in a comment.
fn around(job: &Job, place: Span) -> Option<[String; 2]> {
    let file = job.file(place);
    let sides = [
        file.line_before(place.start as usize),
        file.line_after(place.end as usize),
    ];
    (!sides[0].contains('#')).then(|| sides.map(|text| text.replace(' ', "")))
}

/// Where the local rank is handed on as `rank`, or picks the worker that writes.
fn local_rank_as_global(job: &Job) -> Option<Span> {
    let tests_first = |after: &str| {
        // As in `get("LOCAL_RANK", 0)) == 0`.
        let rest = after.trim_start_matches(|c| "\"',-01()]".contains(c));
        FIRST_TESTS.iter().any(|test| rest.starts_with(test))
    };
    let is_global_test = |[before, after]: [String; 2]| {
        tests_first(&after) && !before.to_lowercase().contains("local")
    };
    let ranks = program::mentions(job, "rank").chain(program::mentions(job, "RANK"));
    let knows_global = GLOBAL_TESTS.iter().any(|own| program::has_code(job, own))
        || ranks
            .filter_map(|place| around(job, place))
            .any(is_global_test);
    // A variable called `rank` may only pick the GPU.
    let uses_rank: Vec<u32> = (job.python_files())
        .filter(|(_, file)| RANK_USES.iter().any(|own| file.text.contains(own)))
        .map(|(number, _)| number)
        .collect();
    let is_handed_on = |place: Span, before: &str, after: &str| {
        let is_keyword =
            before.contains("(rank=") || before.contains(",rank=") || after.ends_with(',');
        gives_rank(before)
            && !after.contains(['+', '*'])
            && (is_keyword || uses_rank.contains(&place.file))
    };
    // As in `self.gpu_id = int(os.environ["LOCAL_RANK"])`.
    let aliases = job
        .python_lines("[\"LOCAL_RANK\"]")
        .filter_map(|line| line.trim().split_once(" = "));
    let aliases = aliases
        .map(|own| own.0)
        .filter(|name| name.starts_with("self."));
    let names = Vec::from_iter(LOCAL_RANKS.into_iter().chain(aliases.take(MAX_ALIASES)));
    let mut places = names.iter().flat_map(|own| program::mentions(job, own));
    places.find(|&place| {
        around(job, place).is_some_and(|[before, after]| {
            is_handed_on(place, &before, &after)
                || tests_first(&after)
                    && match (before.starts_with("if"), knows_global) {
                        (true, true) => block_has(job, place, &WRITES_ONCE),
                        (true, false) => block_has(job, place, &WRITES),
                        // The test is kept for later, and may guard anything.
                        (false, _) => !knows_global,
                    }
        })
    })
}

/// Code that may not have been reached, and that asks for a GPU by a number of the whole job's.
fn global_rank_as_local(job: &Job) -> Option<Span> {
    let mut loops = program::mentions(job, "in range(world_size)");
    let mut maps = program::mentions(job, "map_location");
    let is_global = job.python_mentions(" rank = dist.get_rank()");
    let maps_to_rank = |&place: &Span| {
        let names_rank = |[_, after]: [String; 2]| {
            ["%rank", "cuda:{rank}"]
                .iter()
                .any(|own| after.contains(own))
        };
        is_global && around(job, place).is_some_and(names_rank)
    };
    (loops.find(|&place| block_has(job, place, &["cuda.get_device", "cuda:"])))
        .or_else(|| maps.find(maps_to_rank))
}

/// Where the program makes its own node the master, and knows no other.
fn local_address(job: &Job) -> Option<Span> {
    let mut places = program::mentions(job, "MASTER_ADDR");
    places
        .next()
        .filter(|_| places.next().is_none())
        .filter(|&place| {
            let is_local = |after: &str| {
                let value = after.trim_start_matches(['"', '\'', ']']).strip_prefix('=');
                value.is_some_and(|own| {
                    ["localhost", "127."]
                        .iter()
                        .any(|host| own.trim_start_matches(['"', '\'']).starts_with(host))
                })
            };
            // Further in, it stands under a test.
            let is_plain = job.file(place).indent(place.start as usize).len() <= 4;
            is_plain && around(job, place).is_some_and(|[_, after]| is_local(&after))
        })
}

/// Does this start of a line, without blanks, give what follows to a plain `rank`?
fn gives_rank(before: &str) -> bool {
    before.rsplit_once("rank=").is_some_and(|(start, value)| {
        let is_whole = start.is_empty() || start.ends_with(['(', ',', '.']);
        is_whole && !value.contains([',', '=', '+', '*']) && !value.contains("RANK")
    })
}

/// Do the lines that are indented below this place hold one of these?
fn block_has(job: &Job, head: Span, words: &[&str]) -> bool {
    let (file, at) = (job.file(head), head.start as usize);
    let indent = file.indent(at).len();
    let lines = file.text[at..].lines().skip(1).take(MAX_BLOCK);
    let mut block = lines
        .take_while(|line| line.trim().is_empty() || line.len() - line.trim_start().len() > indent);
    block.any(|line| words.iter().any(|word| line.contains(word)))
}
