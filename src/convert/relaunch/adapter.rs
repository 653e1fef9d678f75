//! The adapter: a few lines that each worker runs first, so that it sees what the old launcher gave it.

use super::work::{Meeting, Work};
use super::{Reads, Style};
use crate::job::{Job, Launch, Wrapper, WrapperKind, programs};
use crate::shell::{is_name, quote};

pub const VARIABLE: &str = "WORKER_SETUP";
/// Carries Slurm's list of GPUs past deepspeed, which renumbers them.
pub const SAVED_GPUS: &str = "JOB_GPUS";
pub const COMMENT: &str = "# Each worker runs this first";

/// The spelling of the extra argument that some launchers put first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RankArgument {
    Underscore,
    /// `--local_rank` before torch 2.0, and `--local-rank` since.
    ByTorchVersion,
}

/// What the program was given, and may rely on.
#[derive(Debug, Clone, Copy)]
pub struct Contract {
    /// The style whose rank variables it reads.
    pub ranks: Style,
    /// The user has said what it reads, so the three main variables are all that matter.
    pub declared: bool,
    /// Each worker sees its own GPU only.
    pub one_gpu: bool,
    pub own_meeting: bool,
    pub rank_argument: Option<RankArgument>,
}

fn script<'a>(wrapper: &Wrapper<'a>) -> Option<&'a str> {
    if let (WrapperKind::Shell, [_, flag, script, _]) = (wrapper.kind, wrapper.words) {
        script.value.literal().filter(|_| flag.text() == "-c")
    } else {
        None
    }
}

/// Does this wrapper only pass ranks along? Such a one is replaced, so that adapters never pile up.
pub fn is_adapter(wrapper: &Wrapper) -> bool {
    let is_rank = |name: &str| Style::ALL.iter().any(|style| style.rank_variables().contains(&name));
    let only_maps_ranks = |command: &str| {
        command.trim().strip_prefix("export ").is_some_and(|list| {
            list.split_whitespace().all(|item| item.split_once('=').is_some_and(|(name, _)| is_rank(name)))
        })
    };
    let starts_launcher = |script: &str| {
        script.starts_with("exec ")
            && script.contains("_rank=")
            && script.ends_with(" \"$@\"")
            && !script.contains([';', '\n', '&'])
    };
    match (wrapper.words, script(wrapper)) {
        ([name, setting], _) => name.text() == "env" && setting.text().starts_with(SAVED_GPUS),
        ([_, _, word, _], Some(script)) => {
            let is_ours = word
                .value
                .parts
                .first()
                .is_some_and(|part| part.text.starts_with('\n') && part.text.contains("exec \"$"))
                && script.ends_with('\n')
                && script.lines().skip(1).all(is_own_line);
            is_ours || starts_launcher(script) || script.strip_suffix("; exec \"$@\"").is_some_and(only_maps_ranks)
        }
        _ => false,
    }
}

/// Could `lines` have written this? An adapter that someone has added to is theirs, and stays.
fn is_own_line(line: &str) -> bool {
    let sets_ours = |item: &str| {
        let name = item.split('=').next().unwrap_or("");
        !item.contains('=')
            || !is_name(name)
            || ["SLURM_", "OMPI_", "MASTER_", "TORCHELASTIC_", "CUDA_VISIBLE"]
                .iter()
                .any(|start| name.starts_with(start))
            || Style::ALL.iter().any(|style| style.rank_variables().contains(&name))
    };
    let line = line.trim();
    line.strip_prefix("export ").map_or_else(
        || line.is_empty() || line.contains("exec \"$") || line.starts_with("IFS=, read -ra gpus"),
        |list| list.split(' ').all(sets_ours),
    )
}

pub fn contract(job: &Job, launch: &Launch, from: Style, reads: Option<Reads>) -> Contract {
    let is_inner = |wrapper: &&Wrapper| is_adapter(wrapper) && (wrapper.under_launcher || launch.launcher.is_none());
    let earlier = launch.wrappers.iter().filter(is_inner).find_map(script).unwrap_or("");
    let sets = |style: &Style| earlier.contains(&format!(" {}=", style.rank_variables()[0]));
    let shown = [Style::Srun, Style::Mpirun, Style::Deepspeed, Style::Torchrun]
        .into_iter()
        .filter(sets)
        .find(|style| *style != Style::Deepspeed || earlier.contains(" LOCAL_SIZE="));
    let unbound =
        job.step_of(launch).and_then(|step| step.options.known("gpu-bind")).or(job.header.options().known("gpu-bind"))
            == Some("none");
    let is_bound = from == Style::Srun
        && launch.layout.gpus_per_task.is_some()
        && launch.layout.tasks_per_node.is_some_and(|tasks| tasks.n > 1)
        && !unbound;
    let rank_argument = match &launch.launcher {
        Some(launcher) if launcher.adds_local_rank => {
            Some(if launcher.is_legacy() { RankArgument::ByTorchVersion } else { RankArgument::Underscore })
        }
        _ if earlier.contains("--local-rank=") => Some(RankArgument::ByTorchVersion),
        _ => earlier.contains("--local_rank=").then_some(RankArgument::Underscore),
    };
    Contract {
        ranks: reads
            .map(|reads| if reads == Reads::Torch { Style::Torchrun } else { Style::Srun })
            .or(shown)
            .unwrap_or(if earlier.contains(" LOCAL_WORLD_SIZE=") { Style::Torchrun } else { from }),
        declared: reads.is_some(),
        one_gpu: is_bound || earlier.contains("read -ra gpus"),
        own_meeting: earlier.contains("TORCHELASTIC_USE_AGENT_STORE=False"),
        // Who says which variables the program reads also says that it needs no argument.
        rank_argument: rank_argument.filter(|_| reads.is_none()),
    }
}

/// What a style gives a worker for each of the five meanings of `Style::rank_variables`.
fn sources(style: Style) -> [String; 5] {
    let names = style.rank_variables();
    names.map(|name| if name.is_empty() { format!("$(({} / {}))", names[0], names[3]) } else { format!("${name}") })
}

/// The rank variables that the new launcher does not give by itself.
pub fn missing(work: &Work) -> Vec<(&'static str, String)> {
    let (wanted, given) = (work.contract.ranks.rank_variables(), work.to.rank_variables());
    let pairs = wanted.into_iter().zip(sources(work.to)).take(if work.contract.declared { 3 } else { 5 });
    // srun tells a launcher its node's rank, and the workers inherit it.
    pairs
        .filter(|(name, _)| {
            !name.is_empty() && !given.contains(name) && (*name != "SLURM_NODEID" || work.to == Style::Mpirun)
        })
        .collect()
}

/// Must the workers be told to open the port themselves?
pub fn frees_port(work: &Work) -> bool {
    matches!(work.meeting, Meeting::Own) && work.to.holds_port() && !work.contract.declared
}

/// The adapter's commands, or none if it is not needed. The worker's first `leading` words name its program.
fn lines(work: &Work, gpus_are_bound: bool, scales_cpus: bool, leading: usize) -> Vec<String> {
    let [_, local_rank, world, local_size, _] = work.to.rank_variables();
    let mut settings: Vec<String> = missing(work).iter().map(|(name, source)| format!("{name}={source}")).collect();
    if work.contract.ranks == Style::Srun && work.to != Style::Srun && !work.contract.declared {
        let nodes =
            if work.to == Style::Mpirun { format!("$(({world} / {local_size}))") } else { "$SLURM_NNODES".into() };
        settings.push(if work.one_node {
            format!("SLURM_TASKS_PER_NODE=${local_size}")
        } else {
            format!("SLURM_TASKS_PER_NODE=\"${local_size}(x{nodes})\"")
        });
        settings.extend(
            ["SLURM_NNODES", "SLURM_JOB_NUM_NODES"]
                .iter()
                .filter(|_| work.to == Style::Mpirun)
                .map(|name| format!("{name}={nodes}")),
        );
        settings.extend(scales_cpus.then(|| format!("SLURM_CPUS_PER_TASK=$((SLURM_CPUS_PER_TASK / {local_size}))")));
    }
    let mut lines: Vec<String> = Vec::new();
    for setting in settings {
        match lines.last_mut().filter(|line| line.len() + setting.len() < 96) {
            Some(line) => *line += &format!(" {setting}"),
            None => lines.push(format!("export {setting}")),
        }
    }
    if work.to == Style::Deepspeed && !work.contract.declared {
        lines.push(format!("export CUDA_VISIBLE_DEVICES=${{{SAVED_GPUS}:-$CUDA_VISIBLE_DEVICES}}"));
    }
    if work.contract.one_gpu && !gpus_are_bound {
        lines.push(format!(
            "IFS=, read -ra gpus <<<\"$CUDA_VISIBLE_DEVICES\"; export CUDA_VISIBLE_DEVICES=${{gpus[{local_rank}]}}"
        ));
    }
    if frees_port(work) {
        lines.push("export MASTER_PORT=$((MASTER_PORT + 1)) TORCHELASTIC_USE_AGENT_STORE=False".into());
    }
    let with = |flag: &str| format!("exec \"${{@:1:{leading}}}\" {flag}=\"${local_rank}\" \"${{@:{}}}\"", leading + 1);
    // srun finds a bare name in the working folder, and exec does not.
    let is_bare = work.from == Style::Srun
        && !work.worker[0].text().contains('/')
        && work.worker[0].program().is_none_or(|name| name.contains('.') && !programs::is_python(name));
    match work.contract.rank_argument {
        Some(RankArgument::Underscore) if work.to == Style::Deepspeed && lines.is_empty() => {}
        Some(RankArgument::Underscore) => lines.push(with("--local_rank")),
        Some(RankArgument::ByTorchVersion) => {
            lines.push(format!(
                "[[ $(\"$1\" -c \"import torch; print(torch.__version__)\") == 1.* ]] && {}",
                with("--local_rank")
            ));
            lines.push(with("--local-rank"));
        }
        None if lines.is_empty() => {}
        None => lines.push(format!("{}exec \"$@\"", if is_bare { "PATH=$PATH:. " } else { "" })),
    }
    lines
}

/// The paragraph that defines the adapter, if one is needed.
pub fn definition(work: &Work, gpus_are_bound: bool, scales_cpus: bool, leading: usize) -> Option<String> {
    let lines = lines(work, gpus_are_bound, scales_cpus, leading);
    let kept = [
        (!missing(work).is_empty()).then_some("its rank variables"),
        (work.contract.one_gpu && !gpus_are_bound || work.to == Style::Deepspeed).then_some("the GPUs it sees"),
        frees_port(work).then_some("a port of its own"),
        work.contract.rank_argument.map(|_| "its rank argument"),
    ];
    let kept = kept.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let body: String = lines.iter().map(|line| format!("    {}\n", quote::in_single(line))).collect();
    (!lines.is_empty())
        .then(|| format!("{COMMENT}, to get what it was written for: {kept}.\nexport {VARIABLE}='\n{body}'"))
}
