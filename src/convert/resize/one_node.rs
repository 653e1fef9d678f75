//! What works only while a job has one node.

use crate::convert::outcome::{Note, Notes, Outcome, decline, place};
use crate::convert::read::program;
use crate::job::{Job, Launch};
use crate::lint::wording::brief;
use crate::shell::eval::Call;
use crate::text::source::Span;
use crate::tools::paths;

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
/// With one of these, Lightning may get its nodes from a place that was not read.
const MAY_GIVE_NODES: [&str; 5] = ["num_nodes", "**", "instantiate", "CLI", "argparse_args"];

/// Declines a launch that would go wrong on several nodes. `was_bound` says that the script had set it up for one.
pub fn can_leave(job: &Job, launch: &Launch, was_bound: bool, notes: &mut Notes) -> Outcome<()> {
    let earlier = &job.trace.calls[..launch.call];
    if let Some(call) = earlier.iter().find(|call| fills_own_disk(call)) {
        let reason = format!(
            "`{}` fills the first node's own disk, and the other nodes would lack that",
            brief(job.text(call.span()))
        );
        let help = "run it with `srun --ntasks-per-node=1`, or use a shared folder";
        return decline(job, call.span(), reason, help);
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
    let Some(line) = local_rank_as_global(job).map(|span| place(job, span)) else {
        return Ok(());
    };
    if was_bound {
        let reason = format!(
            "the program takes a worker's rank on its node for its rank in the job ({line}), so each node would have a rank 0"
        );
        return decline(job, at, reason, format!("use the global rank in {line}"));
    }
    notes.add(Note::Assumes(format!(
        "{line} means the rank on the node, and not that in the job"
    )));
    Ok(())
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
    job.python_places("Trainer(").find(|&place| {
        let file = job.file(place);
        let call = file.text[place.end as usize..].split("\n\n").next();
        file.text.contains("lightning")
            && !file.line_before(place.start as usize).contains(['#', '_'])
            && !job.python_mentions("num_nodes")
            && !job.python_mentions("transformers")
            && !MAY_GIVE_NODES
                .iter()
                .any(|sign| call.is_some_and(|call| call.contains(sign)))
    })
}

/// Where the local rank is handed on as `rank`, or is all that picks the worker that writes.
fn local_rank_as_global(job: &Job) -> Option<Span> {
    let around = |place: Span| {
        let file = job.file(place);
        [
            file.line_before(place.start as usize),
            file.line_after(place.end as usize),
        ]
        .map(|text| text.replace(' ', ""))
    };
    let tests_first = |after: &str| {
        // As in `get("LOCAL_RANK", 0)) == 0`.
        let rest = after.trim_start_matches(|c| "\"',-01()]".contains(c));
        FIRST_TESTS.iter().any(|test| rest.starts_with(test))
    };
    let is_global_test = |place: Span| {
        let [before, after] = around(place);
        tests_first(&after) && !before.to_lowercase().contains("local") && !before.contains('#')
    };
    let knows_global = GLOBAL_TESTS.iter().any(|own| program::has_code(job, own))
        || (job.python_places("rank").chain(job.python_places("RANK"))).any(is_global_test);
    let is_handed_on = |place: Span, before: &str, after: &str| {
        let is_keyword =
            before.contains("(rank=") || before.contains(",rank=") || after.ends_with(',');
        // A variable called `rank` may only pick the GPU.
        let has_use = |own: &&str| job.file(place).text.contains(own);
        gives_rank(before)
            && !after.contains(['+', '*'])
            && (is_keyword || RANK_USES.iter().any(has_use))
    };
    let mut places = LOCAL_RANKS.iter().flat_map(|own| job.python_places(own));
    places.find(|&place| {
        let [before, after] = around(place);
        !before.contains('#')
            && (is_handed_on(place, &before, &after)
                || !knows_global && tests_first(&after) && may_guard_write(job, place))
    })
}

/// Does this start of a line, without blanks, give what follows to a plain `rank`?
fn gives_rank(before: &str) -> bool {
    before.rsplit_once("rank=").is_some_and(|(start, value)| {
        let is_whole = start.is_empty() || start.ends_with(['(', ',', '.']);
        is_whole && !value.contains([',', '=', '+', '*']) && !value.contains("RANK")
    })
}

/// A test that is no `if` is kept for later, and may guard anything.
fn may_guard_write(job: &Job, test: Span) -> bool {
    let (file, at) = (job.file(test), test.start as usize);
    let indent = file.indent(at).len();
    let mut block = (file.text[at..].lines().skip(1))
        .take_while(|line| line.trim().is_empty() || line.len() - line.trim_start().len() > indent);
    !file.line_before(at).trim_start().starts_with("if ")
        || block.any(|line| WRITES.iter().any(|call| line.contains(call)))
}
