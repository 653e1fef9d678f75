//! What a program may rely on: what its launcher gives it, and what an earlier conversion's adapter adds.

use super::adapter::{IGNORE, SAVED_GPUS};
use super::{Reads, Style};
use crate::job::{Job, Launch, Wrapper, WrapperKind};
use crate::shell::is_name;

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

pub fn read(job: &Job, launch: &Launch, from: Style, reads: Option<Reads>) -> Contract {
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

fn script<'a>(wrapper: &Wrapper<'a>) -> Option<&'a str> {
    if let (WrapperKind::Shell, [_, flag, script, _]) = (wrapper.kind, wrapper.words) {
        script.value.literal().filter(|_| flag.text() == "-c")
    } else {
        None
    }
}

/// Is this the shell that an earlier conversion put before a launcher, to have it ignore a signal?
pub fn ignores_signal(wrapper: &Wrapper) -> bool {
    is_adapter(wrapper) && script(wrapper).is_some_and(|script| script.starts_with(IGNORE))
}

/// Does this wrapper only pass ranks along? Such a one is replaced, so that adapters never pile up.
pub fn is_adapter(wrapper: &Wrapper) -> bool {
    let only_maps_ranks = |command: &str| {
        command.trim().strip_prefix("export ").is_some_and(|list| {
            list.split_whitespace()
                .all(|item| item.split_once('=').is_some_and(|(name, _)| Style::is_rank_variable(name)))
        })
    };
    let starts_launcher = |script: &str| {
        let after_trap = script.strip_prefix(IGNORE).and_then(|rest| Some(rest.split_once("; ")?.1));
        let command = after_trap.unwrap_or(script);
        let names_launcher = ["torch", "accelerate", "deepspeed"].iter().any(|name| command.contains(name));
        let has_purpose =
            after_trap.is_some() && names_launcher || command.contains("_rank=") || command.contains(SAVED_GPUS);
        has_purpose
            && command.starts_with("exec ")
            && command.ends_with(" \"$@\"")
            && !command.contains([';', '\n', '&'])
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

/// Could a conversion have written this? An adapter that someone has added to is theirs, and stays.
fn is_own_line(line: &str) -> bool {
    let sets_ours = |item: &str| {
        let name = item.split('=').next().unwrap_or("");
        !item.contains('=')
            || !is_name(name)
            || ["SLURM_", "OMPI_", "MASTER_", "TORCHELASTIC_", "CUDA_VISIBLE"]
                .iter()
                .any(|start| name.starts_with(start))
            || Style::is_rank_variable(name)
    };
    let line = line.trim();
    line.strip_prefix("export ").map_or_else(
        || line.is_empty() || line.contains("exec \"$") || line.starts_with("IFS=, read -ra gpus"),
        |list| list.split(' ').all(sets_ours),
    )
}
