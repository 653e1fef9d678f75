//! The header's counts, and keeping the job's other steps as they were when those change.

use super::draft::Draft;
use super::styles::total;
use super::words::{Line, Word, option};
use super::work::Work;
use super::{Outcome, Style, decline, splice};
use crate::edit::Edit;
use crate::job::{Environment, Job, Starter, Step, programs};
use crate::shell::options::Setting;

/// What the header says for each node before and after. It holds the same hardware either way.
pub struct Change {
    pub old_tasks: u64,
    pub header_tasks: u64,
    pub old_cpus: Option<u64>,
    pub header_cpus: Option<u64>,
    pub header_gpus_per_task: Option<u64>,
    /// The launches take their shape from the header, and not from options of their own.
    pub is_inherited: bool,
}

impl Change {
    pub fn changes_tasks(&self) -> bool {
        self.old_tasks != self.header_tasks
    }

    /// Does Slurm itself give each worker its one GPU?
    pub fn binds_gpus(&self, work: &Work) -> bool {
        work.to == Style::Srun && self.header_gpus_per_task == Some(1)
    }

    /// Does the launcher's task have the CPUs of all the former tasks?
    pub fn multiplies_cpus(&self, work: &Work) -> bool {
        work.to.starts_workers()
            && work.workers > 1
            && work.step.is_some_and(|step| step.layout.cpus_per_task.is_some())
    }
}

/// Is this a binding that is dropped, because it would bind a launcher and all its workers alike? A hand-written one declines.
pub fn is_dropped_binding(draft: &mut Draft, setting: &Setting) -> Outcome<bool> {
    let (job, name, value) = (draft.job, setting.name(), setting.value().text);
    let is_binding = matches!(name, "cpu-bind" | "gpu-bind" | "mem-bind" | "accel-bind" | "tres-bind");
    let is_mapped =
        ["map_", "mask_", "single", "per_task"].iter().any(|kind| value.contains(kind)) || setting.known().is_none();
    if is_binding && is_mapped
        || name == "ntasks-per-socket"
        || matches!(name, "output" | "error") && value.contains("%t")
    {
        return decline(
            job,
            setting.span(),
            format!("this --{name} is written for the old tasks, and would mean something else"),
            "remove it, convert, and write it anew",
        );
    }
    let dropped = name == "accel-bind" || name == "gpu-bind" && value.contains("closest");
    if dropped {
        draft.tell(format!(
            "line {}: dropped --{name}, which would bind all of a node's workers alike",
            job.line(setting.span())
        ));
    }
    Ok(dropped)
}

pub fn rewrite_header(draft: &mut Draft, works: &[Work]) -> Outcome<Change> {
    let job = draft.job;
    let (request, held) = (&job.request, &job.allocation);
    let (old_tasks, old_cpus) = (held.tasks_per_node.map_or(0, |tasks| tasks.n), held.cpus_per_task.map(|cpus| cpus.n));
    let same = |a: Option<crate::slurm::Count>, b: Option<crate::slurm::Count>| a.map(|a| a.n) == b.map(|b| b.n);
    let inherits = |work: &Work| {
        work.step.is_none_or(|step| {
            same(step.layout.tasks, held.tasks)
                && same(step.layout.nodes, held.nodes)
                && (step.starter == Starter::Mpirun || same(step.layout.cpus_per_task, held.cpus_per_task))
        })
    };
    let tasks = works[0].tasks_after();
    let is_inherited = old_tasks > 0 && works.iter().all(|work| inherits(work) && work.tasks_after() == tasks);
    let mut change = Change {
        old_tasks,
        header_tasks: old_tasks,
        old_cpus,
        header_cpus: old_cpus,
        header_gpus_per_task: held.gpus_per_task.map(|gpus| gpus.n),
        is_inherited,
    };
    if !works.iter().any(Work::has_step_after) {
        return Ok(change);
    }
    // The CPUs are divided anew only if that leaves the job the same number.
    let node_cpus = old_cpus.unwrap_or(1).saturating_mul(old_tasks);
    let cpus_follow_tasks = !request.cpus_per_gpu.is_given() && (old_cpus.is_some() || !request.exclusive);
    if is_inherited && tasks != old_tasks && (!cpus_follow_tasks || node_cpus.is_multiple_of(tasks)) {
        change.header_tasks = tasks;
        change.header_cpus =
            cpus_follow_tasks.then(|| node_cpus / tasks).filter(|&cpus| cpus > 1 || old_cpus.is_some());
    }
    let mut writer = HeaderWriter { draft };
    if change.changes_tasks() {
        writer.tasks(&change)?;
    }
    if works.iter().any(|work| {
        work.launch.layout.tasks_per_node.is_none_or(|old| old.n != work.tasks_after() || work.to == Style::Mpirun)
    }) || change.changes_tasks()
    {
        writer.gpus(&mut change, works)?;
    }
    Ok(change)
}

struct HeaderWriter<'d, 'j, 'a> {
    draft: &'d mut Draft<'j, 'a>,
}

impl HeaderWriter<'_, '_, '_> {
    /// Sets an option, in the place of `old` if that is given.
    fn set(&mut self, name: &str, value: &str, old: Option<&Setting>) -> Outcome<()> {
        let job = self.draft.job;
        let Some(old) = old else {
            let beside = job
                .header
                .options()
                .any_of(&["nodes", "ntasks", "ntasks-per-node"])
                .map(|setting| setting.arg.word)
                .filter(|span| span.in_script());
            let line = job.files[0].whole_lines(
                beside
                    .or(job.header.directives.last().map(|last| last.line.span()))
                    .unwrap_or(crate::source::Span::new(0, 0..0)),
            );
            self.draft.edit(Edit::insert_after(line, format!("#SBATCH --{name}={value}\n")));
            self.draft.tell(format!("header: added --{name}={value}"));
            return Ok(());
        };
        if job.header.directive_at(old.arg.word).is_none() {
            return decline(
                job,
                old.arg.word,
                format!("--{} is given at submission, and would have to change", old.name()),
                "put it in the header",
            );
        }
        let written = old.value().lone().map(|part| part.span).filter(|_| old.name() == name);
        let (span, text) =
            written.map_or_else(|| (old.span(), format!("--{name}={value}")), |span| (span, value.into()));
        if job.text(span) != text {
            // A comment to the right keeps its column.
            let after = job.files[0].line_after(span.end as usize);
            let gap =
                if after.trim_start().starts_with('#') { after.len() - after.trim_start_matches(' ').len() } else { 0 };
            let width = if gap > 1 { (span.range().len() + gap).max(text.len() + 1) } else { text.len() + gap };
            self.draft.edit(Edit::replace(
                crate::source::Span { end: span.end + gap as u32, ..span },
                format!("{text:width$}"),
            ));
            self.draft.tell(format!(
                "line {}: --{}={} is now --{name}={value}{}",
                job.line(span),
                old.name(),
                old.value().text,
                if after.contains('#') { "; see whether its comment still holds" } else { "" }
            ));
        }
        Ok(())
    }

    fn tasks(&mut self, change: &Change) -> Outcome<()> {
        let job = self.draft.job;
        let options = job.header.options();
        for setting in &options.settings {
            if is_dropped_binding(self.draft, setting)? {
                job.removal(setting).into_iter().for_each(|span| self.draft.edit(Edit::delete(span)));
            }
        }
        let (each, all) = (options.any_of(&["ntasks-per-node", "ntasks-per-gpu"]), options.get("ntasks"));
        let nodes = job.allocation.nodes.map_or(1, |nodes| nodes.n);
        if all.is_some() {
            self.set("ntasks", &nodes.saturating_mul(change.header_tasks).to_string(), all)?;
        }
        if each.is_some() || all.is_none() || change.header_tasks > 1 || !options.has("nodes") {
            self.set("ntasks-per-node", &change.header_tasks.to_string(), each)?;
        }
        change
            .header_cpus
            .map_or(Ok(()), |cpus| self.set("cpus-per-task", &cpus.to_string(), options.get("cpus-per-task")))
    }

    /// GPUs that were counted by task are counted anew, or by node if every worker is to see them all.
    fn gpus(&mut self, change: &mut Change, works: &[Work]) -> Outcome<()> {
        let job = self.draft.job;
        let options = job.header.options();
        let (Some(setting), Some(count)) = (options.get("gpus-per-task"), job.allocation.gpus_per_node) else {
            change.header_gpus_per_task = None;
            return Ok(());
        };
        let model = setting.value().text.rsplit_once(':').map_or(String::new(), |(model, _)| format!("{model}:"));
        let stays_bound =
            works.iter().all(|work| work.to.starts_workers() || work.to == Style::Srun && work.contract.one_gpu);
        change.header_gpus_per_task =
            (stays_bound && change.is_inherited && change.header_tasks == works[0].tasks_after())
                .then(|| count.n / change.header_tasks.max(1));
        match change.header_gpus_per_task {
            Some(each) => self.set("gpus-per-task", &format!("{model}{each}"), Some(setting)),
            None if job.request.node_gpus().is_given() => {
                job.removal(setting).into_iter().for_each(|span| self.draft.edit(Edit::delete(span)));
                Ok(())
            }
            None => self.set("gpus-per-node", &format!("{model}{}", count.n), Some(setting)),
        }
    }
}

/// Adds options just after a step's name.
pub fn add_options(draft: &mut Draft, step: &Step, options: Line, environment: &Environment) -> Outcome<()> {
    let job = draft.job;
    let site = splice::site(draft, job.call(step.call), &step.words[0])?;
    let texts: Option<Vec<_>> = options.iter().map(|word| word.written(site.place, environment)).collect();
    match texts.filter(|_| job.text(site.span).ends_with("srun")) {
        _ if options.is_empty() => Ok(()),
        Some(texts) => {
            draft.edit(Edit::insert_after(site.span, format!(" {}", texts.join(" "))));
            Ok(())
        }
        None => decline(
            job,
            site.span,
            "srun needs more options, and comes from a variable that cannot take them",
            "write `srun` in the command itself",
        ),
    }
}

/// Gives every other step the counts that it used to inherit.
pub fn pin_other_steps(draft: &mut Draft, works: &[Work], change: &Change) -> Outcome<()> {
    let job: &Job = draft.job;
    if !change.changes_tasks() {
        return Ok(());
    }
    if let Some(launch) =
        job.launches.iter().find(|launch| launch.is_direct() && programs::reaches_other_nodes(launch.program_name()))
    {
        return decline(
            job,
            job.launch_span(launch),
            format!("`{}` may go by the job's task count, which changes", launch.program_name()),
            "convert this script by hand",
        );
    }
    for launch in job.launches.iter().filter(|launch| !works.iter().any(|work| work.launch.step == launch.step)) {
        let Some(step) = job.step_of(launch) else { continue };
        if step.starter == Starter::Mpirun && !step.request.tasks.is_given()
            || step.request.partial
            || !step.request.tasks.is_given() && step.layout.tasks_per_node.is_none()
        {
            return decline(
                job,
                step.span(),
                "this step inherits the job's task count, which changes, and its own is not known",
                "give it --ntasks",
            );
        }
        let mut options = Vec::new();
        if let Some(tasks) = step.layout.tasks_per_node.filter(|_| !step.request.tasks.is_given()) {
            let all =
                step.request.nodes.count().map_or(total(false, tasks.n), |nodes| Word::text(nodes.times(tasks).n));
            options.push(option("ntasks", all));
            options.extend(
                (!step.request.tasks_per_node.is_given()).then(|| option("ntasks-per-node", Word::text(tasks.n))),
            );
        }
        let is_light = programs::is_housekeeping(launch.program_name())
            && launch.copies_per_node().is_some_and(|tasks| tasks.n <= change.header_tasks);
        if step.starter == Starter::Srun
            && change.old_cpus != change.header_cpus
            && !step.request.cpus_per_task.is_given()
            && !is_light
        {
            options.push(option("cpus-per-task", Word::text(change.old_cpus.unwrap_or(1))));
        }
        if !options.is_empty() {
            add_options(draft, step, options.concat(), &launch.environment)?;
            draft.tell(format!(
                "line {}: this step now names the counts that it used to inherit",
                job.line(step.span())
            ));
        }
    }
    Ok(())
}
