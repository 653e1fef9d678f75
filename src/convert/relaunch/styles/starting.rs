//! The srun that starts a converted launch, and the options that it inherits.

use super::{Written, mpirun, srun};
use crate::convert::relaunch::draft::Draft;
use crate::convert::relaunch::layout::Change;
use crate::convert::relaunch::splice::{self, Site};
use crate::convert::relaunch::words::{Line, Word, line, option};
use crate::convert::relaunch::work::Work;
use crate::convert::relaunch::{Outcome, Style, adapter, decline};
use crate::job::{Starter, WrapperKind};
use crate::shell::options::Setting;

/// The old launcher's further settings that the new one shares. Those that only shape its logs may be dropped.
pub fn carried_options(draft: &mut Draft, work: &Work) -> Outcome<Vec<Line>> {
    let (job, mut lines) = (draft.job, Vec::new());
    let Some(launcher) = &work.launch.launcher else { return Ok(lines) };
    let modelled = [
        "nproc_per_node",
        "num_processes",
        "num_gpus",
        "rdzv_backend",
        "rdzv_endpoint",
        "rdzv_id",
        "standalone",
        "module",
        "no_python",
    ];
    let implied =
        ["multi_gpu", "same_network", "use_env", "no_local_rank", "no_ssh", "no_ssh_check", "force_multi", "hostfile"];
    let is_last =
        |setting: &&Setting| launcher.options.get(setting.name()).is_some_and(|last| last.words == setting.words);
    for setting in launcher.options.settings.iter().filter(is_last) {
        let name = setting.name();
        let is_default = matches!(
            (name, setting.known()),
            ("max_restarts", Some("0"))
                | ("mixed_precision" | "dynamo_backend", Some("no"))
                | ("start_method", Some("spawn"))
                | ("gpu_ids", Some("all"))
        );
        if is_default
            || modelled.contains(&name)
            || implied.contains(&name)
            || launcher.kind.option_names().contains(&name)
        {
            continue;
        }
        let is_shared = work.to.holds_port()
            && matches!(name, "max_restarts" | "monitor_interval" | "rdzv_conf" | "tee" | "role" | "log_dir");
        let is_cosmetic = matches!(
            name,
            "tee"
                | "role"
                | "log_dir"
                | "redirects"
                | "local_ranks_filter"
                | "monitor_interval"
                | "rdzv_conf"
                | "quiet"
                | "log_level"
        );
        match Word::spelling(job, setting.value()).filter(|_| is_shared) {
            Some(value) => lines.push(option(name, value)),
            None if name == "numa_binding" => draft.tell(format!(
                "line {}: dropped --{name}, so the workers are no longer pinned to the CPUs beside their GPUs",
                job.line(setting.span())
            )),
            None if is_cosmetic => draft.tell(format!(
                "line {}: dropped --{name}, which only concerns {} itself",
                job.line(setting.span()),
                launcher.kind.name()
            )),
            None => {
                return decline(
                    job,
                    setting.span(),
                    format!("{} has no equivalent of --{name}", work.to.name()),
                    "remove it if the job can do without, and convert again",
                );
            }
        }
    }
    Ok(lines)
}

/// A launcher's lines. What only a task can expand goes into a shell of the task's, unless the words are in one already.
pub fn with_node_rank(launcher: Written, in_task_shell: bool) -> Vec<Line> {
    let Written { name, options, .. } = launcher;
    let needs_task = |line: &Line| line.iter().any(Word::needs_task);
    if in_task_shell || !options.iter().chain([&name]).any(needs_task) {
        return [name].into_iter().filter(|name| !name.is_empty()).chain(options).collect();
    }
    let (inside, outside): (Vec<Line>, Vec<Line>) = options.into_iter().partition(needs_task);
    // An interpreter that the batch shell must spell travels as `$0`.
    let interpreter = name.iter().find(|word| !word.is_text() && !word.needs_task());
    let spell = |word: &Word| if Some(word) == interpreter { "\"$0\"".into() } else { word.plain() };
    let script =
        format!("exec {} \"$@\"", name.iter().chain(inside.iter().flatten()).map(spell).collect::<Vec<_>>().join(" "));
    let shell =
        [line("bash -c"), vec![Word::text(script), interpreter.cloned().unwrap_or(Word::text("bash"))]].concat();
    [shell].into_iter().chain(outside).collect()
}

/// Edits, replaces or adds the srun or mpirun in front. Returns the earliest place that it wrote at.
pub fn starter(
    draft: &mut Draft,
    work: &Work,
    change: &Change,
    site: Site,
    lines: &mut Vec<Line>,
    preparation: &mut Vec<String>,
) -> Outcome<Site> {
    let (job, environment) = (draft.job, work.environment());
    let wanted = if work.to == Style::Mpirun { Starter::Mpirun } else { Starter::Srun };
    if let Some(step) = work.step.filter(|step| step.starter == wanted) {
        return srun::edit(draft, work, step, change).map(|()| site);
    }
    if !work.has_step_after() {
        return Ok(site);
    }
    match work.step {
        Some(step) if step.starter == Starter::Mpirun => preparation.extend(mpirun::read(draft, work, step)?),
        Some(step) => srun::read(draft, step)?,
        None => {}
    }
    let new = if wanted == Starter::Mpirun {
        mpirun::write(work, change)
    } else {
        [line("srun"), srun::options(job, work, change)].concat()
    };
    let (call, old) = match (
        work.step,
        work.launch.wrappers.first().filter(|wrapper| !wrapper.under_launcher && !adapter::is_adapter(wrapper)),
    ) {
        (Some(step), _) => (job.call(step.call), step.words),
        (None, Some(wrapper)) if wrapper.kind != WrapperKind::Script => (job.call(wrapper.call), &wrapper.words[..0]),
        (None, _) => {
            lines.insert(0, new);
            return Ok(site);
        }
    };
    let own = splice::site(draft, call, old.first().unwrap_or(&call.args[0]))?;
    splice::splice(draft, call, old, Some((own, &[new])), environment).map(|()| own)
}
