//! The srun that starts a converted launch.

use super::splice::{self, Site};
use super::{Depth, Draft, header, mpirun};
use crate::convert::outcome::{Outcome, decline};
use crate::convert::plan::{HeaderChange, Route, obstacles};
use crate::convert::read::branches::STEP_COUNTS;
use crate::convert::read::environment;
use crate::convert::words::{Line, Word, line, option};
use crate::convert::workload::Style;
use crate::job::{Environment, Launch, Starter, Step, WrapperKind};
use crate::shell::options::Setting;
use crate::text::edit::Edit;

/// Options that the workers can do without.
const HARMLESS: [&str; 10] = [
    "nodes",
    "jobid",
    "kill-on-bad-exit",
    "wait",
    "unbuffered",
    "comment",
    "job-name",
    "cpu-bind",
    "export",
    "mpi",
];

/// Edits, replaces or adds the srun or mpirun in front. Returns the earliest place that it wrote at.
pub fn write(
    draft: &mut Draft,
    route: &Route,
    header: &HeaderChange,
    site: Site,
    lines: &mut Vec<Line>,
    preparation: &mut Vec<String>,
) -> Outcome<Site> {
    let wanted = if route.to == Style::Mpirun {
        Starter::Mpirun
    } else {
        Starter::Srun
    };
    match route.step {
        _ if route.keeps_tasks() && !header.changes_tasks() || !route.has_step_after() => {
            return Ok(site);
        }
        Some(step) if step.starter == wanted => {
            return reshape(draft, route, step, header).map(|()| site);
        }
        Some(step) if step.starter == Starter::Mpirun => {
            preparation.extend(mpirun::retire(draft, step)?)
        }
        Some(step) => retire(draft, route, step)?,
        None => {}
    }
    let new = if wanted == Starter::Mpirun {
        mpirun::write(route, header)
    } else {
        [line("srun"), options(route, header)].concat()
    };
    put_in_front(draft, route.launch, new, site, lines)
}

/// Writes `new` in the place of a launch's step, or else before its wrappers or its `lines`.
pub fn put_in_front(
    draft: &mut Draft,
    launch: &Launch,
    new: Line,
    site: Site,
    lines: &mut Vec<Line>,
) -> Outcome<Site> {
    let job = draft.job;
    let outermost = launch
        .wrappers
        .first()
        .filter(|wrapper| !wrapper.under_launcher && !environment::is_ours(wrapper));
    let (call, old) = match (job.step_of(launch), outermost) {
        (Some(step), _) => (job.call(step.call), step.words),
        (None, Some(wrapper)) if wrapper.kind != WrapperKind::Script => {
            (job.call(wrapper.call), &wrapper.words[..0])
        }
        (None, _) => {
            // A shell's script fills a line by itself.
            match lines
                .first_mut()
                .filter(|first| !first.starts_with(&line("bash -c")))
            {
                Some(first) => drop(first.splice(..0, new)),
                None => lines.insert(0, new),
            }
            return Ok(site);
        }
    };
    // A new step goes before a variable that holds a wrapper, and not into it.
    let depth = draft.depth;
    draft.depth = if old.is_empty() && call.context.process == 0 {
        Depth::Command
    } else {
        depth
    };
    let own = splice::site(draft, call, old.first().unwrap_or(&call.args[0]));
    draft.depth = depth;
    let own = own?;
    let environment = launch.outer_environment();
    splice::splice(draft, call, old, Some((own, &[new])), environment).map(|()| own)
}

/// Does the script itself hand the header's CPUs for each task on to srun?
pub fn inherits_cpus(draft: &Draft, environment: &Environment) -> bool {
    environment
        .exported("SRUN_CPUS_PER_TASK")
        .is_some_and(|(_, span)| {
            draft.job.text(span).replace(['"', '{', '}'], "")
                == "SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"
        })
}

/// The options that give the step its new shape.
fn options(route: &Route, header: &HeaderChange) -> Line {
    let (job, tasks, mut lines) = (route.job, route.tasks_after(), Vec::new());
    let own_gpus = route
        .step
        .and_then(|step| step.request.gpus_per_task.count())
        .zip(route.launch.layout.gpus_per_node);
    if header.tasks == tasks && header.is_inherited {
        // 22.05 and 23.02 do not pass this on by themselves.
        lines.extend(
            header
                .cpus
                .map(|_| option("cpus-per-task", Word::batch("$SLURM_CPUS_PER_TASK"))),
        );
    } else {
        lines.extend([
            option("ntasks", route.nodes().times(&Word::text(tasks))),
            option("ntasks-per-node", Word::text(tasks)),
        ]);
        let cpus = route
            .launch
            .layout
            .cpus_per_node
            .filter(|cpus| cpus.is_sure() && !job.request.cpus_per_gpu.is_given());
        match cpus.map(|cpus| cpus.n / tasks) {
            Some(each @ 1..) => lines.push(option("cpus-per-task", Word::text(each))),
            _ if job.request.exclusive
                || job.request.cpus_per_gpu.is_given()
                || header.tasks >= tasks => {}
            _ => lines.push(line("--overcommit")),
        }
    }
    lines.extend(
        own_gpus
            .filter(|_| header.gpus_per_task.is_none())
            .map(|(_, gpus)| option("gpus-per-node", Word::text(gpus.n))),
    );
    // A launcher ends all its workers when one fails.
    if route.to == Style::Srun
        && route.launcher().is_some()
        && !route
            .step
            .is_some_and(|step| step.options.has("kill-on-bad-exit"))
    {
        lines.push(line("--kill-on-bad-exit=1"));
    }
    lines.concat()
}

/// Is this an option that the new launch does without? One that cannot be left out declines.
fn goes(draft: &mut Draft, route: &Route, setting: &Setting) -> Outcome<bool> {
    match setting.name() {
        "cpu-bind"
            if route
                .workload
                .environment
                .cpus
                .as_ref()
                .is_some_and(|cpus| cpus.1.is_some()) =>
        {
            Ok(true)
        }
        // With no count of CPUs, the launcher's task would be bound to one, and all its workers with it.
        "cpu-bind"
            if route.launcher().is_none()
                && route.to.starts_workers()
                && route.launch.layout.cpus_per_task.is_none()
                && ["core", "thread"]
                    .iter()
                    .any(|unit| setting.value().text.contains(unit)) =>
        {
            draft.tell(
                setting.span(),
                "dropped --cpu-bind, which would put all of a node's workers on one core",
            );
            Ok(true)
        }
        "wait" if route.to == Style::Srun && setting.known() != Some("0") => {
            draft.tell(
                setting.span(),
                "dropped --wait, which would now end rank 0 soon after any other worker has finished",
            );
            Ok(true)
        }
        name => Ok(STEP_COUNTS.contains(&name) || header::is_dropped_binding(draft, setting)?),
    }
}

/// Gives an srun its new shape, and leaves its other options as they are.
fn reshape(draft: &mut Draft, route: &Route, step: &Step, header: &HeaderChange) -> Outcome<()> {
    if step
        .layout
        .tasks_per_node
        .is_some_and(|tasks| tasks.n == route.tasks_after())
        && !header.changes_tasks()
    {
        return Ok(());
    }
    let (mut old, mut new) = (Vec::new(), options(route, header));
    for setting in &step.options.settings {
        if goes(draft, route, setting)? {
            old.extend(&step.words[setting.words.0..setting.words.1]);
        }
    }
    if inherits_cpus(draft, route.environment()) {
        new.retain(|word| {
            [word.clone()] != option("cpus-per-task", Word::batch("$SLURM_CPUS_PER_TASK"))[..]
        });
    }
    splice::splice(
        draft,
        draft.job.call(step.call),
        &old,
        None,
        route.environment(),
    )?;
    add_options(draft, step, new, route.environment())
}

/// Checks that an srun can give way to mpirun.
fn retire(draft: &mut Draft, route: &Route, step: &Step) -> Outcome<()> {
    for setting in &step.options.settings {
        let is_harmless = HARMLESS.contains(&setting.name()) && !setting.value().text.contains('=');
        if setting.name() == "label" {
            draft.tell(
                setting.span(),
                "dropped --label; mpirun's --tag-output does the like",
            );
        } else if !goes(draft, route, setting)? && !is_harmless {
            return obstacles::no_equivalent(draft.job, setting, Style::Srun, Style::Mpirun);
        }
    }
    Ok(())
}

/// Adds options just after a step's name.
pub fn add_options(
    draft: &mut Draft,
    step: &Step,
    options: Line,
    environment: &Environment,
) -> Outcome<()> {
    let job = draft.job;
    if options.is_empty() {
        return Ok(());
    }
    let site = splice::site(draft, job.call(step.call), &step.words[0])?;
    let texts: Option<Vec<_>> = options
        .iter()
        .map(|word| word.written(site.place, environment))
        .collect();
    let Some(texts) = texts.filter(|_| job.text(site.span).ends_with("srun")) else {
        let reason = "srun needs more options, and comes from a variable that cannot take them";
        return decline(job, site.span, reason, "write `srun` in the command itself");
    };
    draft.edit(Edit::insert_after(
        site.span,
        format!(" {}", texts.join(" ")),
    ));
    Ok(())
}
