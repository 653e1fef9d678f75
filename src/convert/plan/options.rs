//! The old launcher's further options.

use super::{Route, exports, obstacles};
use crate::convert::adapter::HOSTFILE;
use crate::convert::outcome::{Notes, Outcome, decline};
use crate::convert::read::is_accelerate_setting;
use crate::convert::words::{Line, Word, line, option};
use crate::convert::workload::Style;
use crate::job::{Job, Launcher, LauncherKind};
use crate::shell::Value;
use crate::shell::options::Setting;
use crate::text::source::Span;
use crate::tools::launchers::Role;

/// Options with no role in the launcher's description, whose effect a workload holds all the same.
const MODELLED: &[&str] = &[
    "multi_gpu",
    "same_network",
    "use_env",
    "no_local_rank",
    "no_ssh",
    "no_ssh_check",
    "force_multi",
];
/// Values that say what every launcher does anyway.
const DEFAULTS: &[(&str, &str)] = &[
    ("max_restarts", "0"),
    ("start_method", "spawn"),
    ("redirects", "0"),
    ("tee", "0"),
];
/// Options that torchrun and accelerate both take.
const SHARED: &[&str] = &[
    "max_restarts",
    "monitor_interval",
    "rdzv_conf",
    "tee",
    "role",
    "log_dir",
];
/// Options that the workers never notice, and that leave no file.
const COSMETIC: &[&str] = &[
    "tee",
    "role",
    "local_ranks_filter",
    "monitor_interval",
    "rdzv_conf",
    "quiet",
    "log_level",
];
/// accelerate's options, with the variables that they overwrite.
pub const OVERWRITTEN: [(&str, &str); 3] = [
    ("mixed_precision", "ACCELERATE_MIXED_PRECISION"),
    ("dynamo_backend", "ACCELERATE_DYNAMO_BACKEND"),
    ("dynamo_mode", "ACCELERATE_DYNAMO_MODE"),
];

pub const THREAD_COUNT: (&str, &str) = ("num_cpu_threads_per_process", exports::THREADS);

/// The options that the new launcher needs besides its counts and its address.
pub fn carried(route: &Route, notes: &mut Notes) -> Outcome<Vec<Line>> {
    let job = route.job;
    let mut lines = if route.to == Style::Accelerate {
        for_accelerate(route)?
    } else {
        Vec::new()
    };
    let Some(launcher) = route.launcher() else {
        return Ok(lines);
    };
    let is_last = |setting: &&Setting| {
        launcher
            .options
            .get(setting.name())
            .is_some_and(|last| last.words == setting.words)
    };
    for setting in launcher.options.settings.iter().filter(is_last) {
        let (name, at) = (setting.name(), setting.span());
        if launcher.kind.role_of(name) == Some(Role::Hostfile)
            && route.to != Style::Deepspeed
            && !job.text(at).contains(HOSTFILE)
        {
            notes.tell(
                job,
                at,
                "the hostfile is no longer read, so whatever writes it can go",
            );
        }
        // `--tee 3` redirects every stream already.
        if is_kept(launcher, name, setting.value())
            || name == "redirects" && launcher.options.known("tee") == Some("3")
        {
            continue;
        }
        match Word::spelling(job, setting.value())
            .filter(|_| route.to.is_elastic() && SHARED.contains(&name))
        {
            Some(value) => lines.push(option(name, value)),
            None if name == "numa_binding" => {
                notes.tell(
                    job,
                    at,
                    format!("dropped --{name}, so the workers are no longer pinned to the CPUs beside their GPUs"),
                );
            }
            None if COSMETIC.contains(&name) => notes.tell(
                job,
                at,
                format!(
                    "dropped --{name}, which only concerns {} itself",
                    route.old_name()
                ),
            ),
            None if matches!(name, "redirects" | "log_dir") => {
                let reason = format!(
                    "--{name} keeps a log for each rank, which {} would not write",
                    route.to.name()
                );
                return decline(
                    job,
                    at,
                    reason,
                    "remove it; srun's --output with %t does the like",
                );
            }
            None => return obstacles::no_equivalent(job, setting, route.from, route.to),
        }
    }
    if route.from == Style::Torchrun && route.to != Style::Torchrun {
        no_option_in_variables(route, launcher)?;
    }
    Ok(lines)
}

/// accelerate's settings are spelt out, so that the user's default file cannot change them.
fn for_accelerate(route: &Route) -> Outcome<Vec<Line>> {
    let (job, environment) = (route.job, route.environment());
    let is_lost = |name: &&str| name.starts_with("ACCELERATE_DYNAMO_USE_");
    if let Some((name, (_, at))) = environment
        .variables
        .iter()
        .map(|own| own.0)
        .filter(is_lost)
        .find_map(|name| Some((name, environment.exported(name)?)))
    {
        return decline(
            job,
            at,
            format!("accelerate overwrites {name}"),
            "remove it, convert, and give it as an option",
        );
    }
    let mut words = line("--multi_gpu");
    for (name, variable) in OVERWRITTEN {
        let is_doubtful = environment.get(variable).is_some_and(|own| own.doubtful);
        words.extend(match environment.exported(variable) {
            Some((_, at))
                if is_doubtful
                    || job
                        .trace
                        .assignments
                        .iter()
                        .any(|set| set.span == at && set.context.realm > 0) =>
            {
                return decline(
                    job,
                    at,
                    format!("accelerate overwrites {variable}, which is not always set here"),
                    "export it once, above",
                );
            }
            Some((value, at)) if !is_exported_above(job, at) => option(
                name,
                value.known().map_or_else(
                    || Word::spell(job, value, at),
                    |text| Ok(Word::text(text.to_lowercase())),
                )?,
            ),
            // The option takes small letters only.
            Some((value, _)) if value.text.contains(char::is_uppercase) => {
                option(name, Word::batch(format!("${{{variable},,}}")))
            }
            Some(_) => option(name, Word::batch(format!("${variable}"))),
            None if name == "dynamo_mode" => Vec::new(),
            None if environment.is_open() && name == "mixed_precision" => {
                option(name, Word::batch(format!("${{{variable}:-no}}")))
            }
            None => option(name, Word::text("no")),
        });
    }
    // Before 0.31 it overwrites the thread count with 1, unless it is given one.
    let is_of_batch_shell = |at: Span| {
        let mut sets = job.trace.assignments.iter();
        at < route
            .source
            .old
            .first()
            .unwrap_or(&route.source.worker[0])
            .value
            .span()
            && sets.any(|set| {
                set.span == at && set.context.realm == 0 && set.context.condition.is_none()
            })
    };
    let threads = match environment.exported(exports::THREADS) {
        Some((_, at)) if is_exported_above(job, at) && is_of_batch_shell(at) => {
            Some(Word::batch(format!("${}", exports::THREADS)))
        }
        Some((value, _)) if let Some(count) = value.certain() => Some(Word::text(count)),
        Some((value, _)) if let Some(own) = Word::expansion(job, value) => Some(Word(vec![own])),
        None if exports::threads(route).is_none() => None,
        _ => Some(Word::batch(format!("${{{}:-1}}", exports::THREADS))),
    };
    let threads = threads.filter(|_| {
        job.repository_files()
            .requires_older(&["accelerate"], [1, 0, 0])
    });
    let threads = threads.map(|count| option(THREAD_COUNT.0, count));
    Ok([words].into_iter().chain(threads).collect())
}

/// A variable that is set for one command alone is not there yet when that command's words are expanded.
fn is_exported_above(job: &Job, assignment: Span) -> bool {
    let before = job.file(assignment).line_before(assignment.start as usize);
    before.trim().starts_with("export")
}

/// Does the new launch do what this option says, without being told?
fn is_kept(launcher: &Launcher, name: &str, value: Value) -> bool {
    let has_role = launcher
        .kind
        .role_of(name)
        .is_some_and(|role| !matches!(role, Role::Devices | Role::CpuOnly));
    has_role
        || MODELLED.contains(&name)
        || launcher.kind == LauncherKind::Accelerate && is_accelerate_setting(name)
        || value
            .known()
            .is_some_and(|value| DEFAULTS.contains(&(name, value)))
}

/// The option of torchrun's whose default this variable gives.
pub fn option_behind(variable: &str) -> Option<&'static str> {
    LauncherKind::Torchrun.spec().option_behind(variable)
}

fn no_option_in_variables(route: &Route, torchrun: &Launcher) -> Outcome<()> {
    for (variable, _) in torchrun.environment.variables {
        let Some(name) = option_behind(variable) else {
            continue;
        };
        if let Some((value, at)) = torchrun.environment.exported(variable)
            && (!is_kept(torchrun, name, value) || matches!(name, "module" | "no_python"))
            && !COSMETIC.contains(&name)
        {
            let reason = format!(
                "{variable} is torchrun's --{name}, which {} does not take from there",
                route.to.name()
            );
            return decline(route.job, at, reason, "give it as an option, or remove it");
        }
    }
    Ok(())
}
