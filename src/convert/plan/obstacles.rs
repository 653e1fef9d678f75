//! What keeps a launch from being the same job under another launcher.

use super::{Route, peers};
use crate::convert::outcome::{BY_HAND, Note, Notes, Outcome, decline};
use crate::convert::read::{script, task};
use crate::convert::workload::{Style, Variable};
use crate::job::{Job, Wrapper};
use crate::lint::wording::brief;
use crate::shell::Arg;
use crate::shell::options::Setting;
use crate::tools::commands;

/// Variables that srun takes for options which are written for its tasks.
const TASK_OPTIONS: [&str; 6] = [
    "SLURM_CPU_BIND",
    "SLURM_GPU_BIND",
    "SLURM_DISTRIBUTION",
    "SLURM_TASK_PROLOG",
    "SLURM_TASK_EPILOG",
    "SLURM_HOSTFILE",
];

pub fn check(route: &Route, notes: &mut Notes) -> Outcome<()> {
    in_command(route)?;
    if !route.keeps_tasks() {
        in_tasks(route, notes)?;
    }
    peers::check(route)
}

fn in_command(route: &Route) -> Outcome<()> {
    let Route {
        job,
        launch,
        step,
        to,
        ..
    } = *route;
    if let Some(trap) = launch.context.trap {
        return decline(
            job,
            trap.span,
            "this trap starts workers too, at a time when their set-up may not have run",
            "start them after the main launch",
        );
    }
    if launch
        .wrappers
        .iter()
        .any(|wrapper| wrapper.name == "xargs")
    {
        return decline(
            job,
            route.span(),
            "xargs starts this launch, any number of times and perhaps side by side",
            "use a loop",
        );
    }
    let cleared = launch
        .wrappers
        .iter()
        .find_map(Wrapper::clears_environment)
        .or(launch.environment.cleared);
    let is_shielded = route.keeps_tasks()
        && route.from.is_elastic()
        && to.is_elastic()
        && launch.wrappers.iter().all(|own| !own.under_launcher);
    if let Some(span) = cleared
        .or(step.and_then(|step| step.restricted))
        .filter(|_| !is_shielded || !route.workload.is_on_one_node)
    {
        return decline(
            job,
            span,
            "this keeps the script's variables from the workers, and their ranks travel in those",
            "remove it",
        );
    }
    // The new launch may take its ranks from one of these, and srun would give it back to the workers.
    let is_removed = |name: &&str| name.starts_with("SLURM") && launch.environment.is_removed(name);
    let mut names = Variable::all()
        .map(|own| own.name)
        .chain(["SLURM_NODEID", "SLURM_JOB_NUM_NODES"]);
    if let Some(name) = names.find(is_removed) {
        return decline(
            job,
            route.span(),
            format!(
                "the script takes {name} away, and the new launch may need it or bring it back"
            ),
            BY_HAND,
        );
    }
    let is_macro = |arg: &&Arg| {
        let has = |text: &str| {
            ["$$", "${local_rank}", "$local_rank"]
                .iter()
                .any(|name| text.contains(name))
        };
        arg.value
            .parts
            .iter()
            .any(|part| part.is_text() && has(part.text))
    };
    if let Some(arg) = launch
        .program
        .words
        .iter()
        .find(is_macro)
        .filter(|_| route.from.is_elastic() != to.is_elastic())
    {
        return decline(
            job,
            arg.span(),
            "torchrun and accelerate substitute `$$` and `${local_rank}` in arguments, and the others do not",
            BY_HAND,
        );
    }
    let adds_argument = route.workload.environment.rank_argument.is_some();
    if let Some((_, at)) = route
        .environment()
        .exported("PYTHON_EXEC")
        .filter(|_| route.from.is_elastic() != to.is_elastic() || adds_argument)
    {
        return decline(
            job,
            at,
            "PYTHON_EXEC chooses the workers' Python under torchrun and accelerate only",
            "run the launcher with that Python, and remove it",
        );
    }
    if to == Style::Accelerate && launch.workers().is_some_and(|workers| workers.n < 2) {
        return decline(
            job,
            route.span(),
            "accelerate gives a lone worker no rank variables",
            "start it with torchrun, which does",
        );
    }
    if to == Style::Deepspeed && !route.workload.is_on_one_node {
        script::has_deepspeed_without_ssh(job, route.span())?;
    }
    // A launcher is part of the software that the job chooses.
    let mut outside = job.trace.calls.iter().take(route.source.call.index + 1);
    if let Some(call) = task::activation(job, launch).filter(|call| {
        let chooses_python = call.args.iter().any(|arg| arg.text().ends_with("activate"));
        to.starts_workers() && call.index > route.source.call.index && chooses_python
    }) && !outside.any(commands::activates)
    {
        let reason = format!(
            "{} would start before `{}` has made it available",
            to.name(),
            brief(job.text(call.span()))
        );
        return decline(
            job,
            call.span(),
            reason,
            "activate the environment before srun too",
        );
    }
    let is_blind = |container: &&Wrapper| !sees_working_folder(job, container);
    if let Some(container) = launch
        .containers()
        .find(is_blind)
        .filter(|_| to == Style::Deepspeed && !route.workload.is_on_one_node)
    {
        let reason = "deepspeed needs a hostfile in the working folder, which this container is not known to mount";
        return decline(
            job,
            container.words.first().map_or(route.span(), Arg::span),
            reason,
            "mount $PWD at the same path, or choose another launcher",
        );
    }
    Ok(())
}

/// What depends on how the workers are cut into tasks.
fn in_tasks(route: &Route, notes: &mut Notes) -> Outcome<()> {
    let Route {
        job, launch, step, ..
    } = *route;
    if let Some(launcher) = route.launcher() {
        if !task::always_starts(job, launch) {
            return decline(
                job,
                route.span(),
                "a test in the task decides whether the launcher starts, and would be made by each worker",
                "move the test out of the task",
            );
        }
        if let Some(span) = task::side_effect(job, launch).filter(|_| {
            launcher.workers.is_some_and(|each| each.n > 1) && !route.to.starts_workers()
        }) {
            let reason = format!(
                "`{}` happens once on each node, and would happen once for each worker",
                brief(job.text(span))
            );
            return decline(
                job,
                span,
                reason,
                "move it to a step of its own, or remove it",
            );
        }
    }
    let settings = step
        .iter()
        .flat_map(|step| &step.options.settings)
        .chain(&job.header.options().settings);
    let is_per_task = |setting: &&Setting| match setting.name() {
        // `pack` and `nopack` only spread a total over the nodes, and each node has its own count.
        "distribution" => !["b", "*", "pack", "nopack"]
            .iter()
            .any(|start| setting.value().text.to_ascii_lowercase().starts_with(start)),
        name => matches!(name, "task-prolog" | "task-epilog" | "input" | "bcast"),
    };
    if let Some(setting) = settings
        .into_iter()
        .find(is_per_task)
        .filter(|_| route.has_srun() || route.has_srun_after())
    {
        return written_for_tasks(job, setting);
    }
    let is_set = |name: &'static str| {
        Some((
            name,
            route
                .environment()
                .exported(name)
                .filter(|own| !own.0.text.eq_ignore_ascii_case("none"))?
                .1,
        ))
    };
    if let Some((name, at)) = TASK_OPTIONS.into_iter().find_map(is_set) {
        return decline(
            job,
            at,
            format!("{name} is an option for the old tasks, and would mean something else"),
            "remove it, convert, and write it anew",
        );
    }
    if launch
        .layout
        .tasks_per_node
        .is_some_and(|tasks| tasks.doubts.overlaps(crate::doubt::Doubts::EVEN_SPREAD))
    {
        notes.add(Note::Assumes(
            "Slurm spread the tasks evenly over the nodes, one for each GPU".into(),
        ));
    }
    Ok(())
}

pub fn written_for_tasks<T>(job: &Job, setting: &Setting) -> Outcome<T> {
    let reason = format!(
        "this --{} is written for the old tasks, and would mean something else",
        setting.name()
    );
    decline(
        job,
        setting.span(),
        reason,
        "remove it, convert, and write it anew",
    )
}

/// Declines at an option of `owner` that `target` lacks.
pub fn no_equivalent<T>(job: &Job, setting: &Setting, owner: Style, target: Style) -> Outcome<T> {
    let reason = format!(
        "{} has no equivalent of {}'s --{}",
        target.name(),
        owner.name(),
        setting.name()
    );
    decline(
        job,
        setting.span(),
        reason,
        "remove it if the job can do without, and convert again",
    )
}

/// Apptainer mounts it unless told not to. The others mount only what they are given.
fn sees_working_folder(job: &Job, container: &Wrapper) -> bool {
    let is_apptainer =
        container.name.starts_with("singularity") || container.name.starts_with("apptainer");
    let lists = |options: &[&str], wanted: &str| {
        container
            .options
            .settings
            .iter()
            .filter(|setting| options.contains(&setting.typed))
            .any(|setting| {
                job.text(setting.span())
                    .replace(['"', '{', '}'], "")
                    .split([' ', '=', ','])
                    .any(|item| item == wanted)
            })
    };
    let is_withheld = container.options.has("contain") || lists(&["no-mount"], "cwd");
    lists(&["container-mounts", "bind", "B"], "$PWD:$PWD")
        || is_apptainer && (!is_withheld || lists(&["bind", "B"], "$PWD"))
}
