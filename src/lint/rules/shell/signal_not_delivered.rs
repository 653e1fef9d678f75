use crate::job::LauncherKind;
use crate::lint::rules::prelude::*;

/// These end a process that does not catch them, and nobody sends them for that.
const WARNING_SIGNALS: [&str; 2] = ["USR1", "USR2"];

/// Variables that stand in for torchrun's `--signals-to-handle`.
const HANDLER_VARIABLES: [&str; 2] = ["TORCHELASTIC_SIGNALS_TO_HANDLE", "PET_SIGNALS_TO_HANDLE"];

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some((setting, signal)) = job
        .header
        .options()
        .get("signal")
        .and_then(|setting| Some((setting, values::signal(setting.known()?)?)))
    else {
        return;
    };
    let catches = |call: &&Call| {
        call.name() == "trap"
            && call.context.realm == 0
            && call
                .args
                .iter()
                .skip(2)
                .any(|name| values::signal_number(name.text()) == Some(signal.number))
    };
    let is_plain = job.trace.unseen.is_empty() && !job.launches.is_empty();
    match (job.trace.calls.iter().find(catches), signal.to_batch_shell) {
        (Some(trap), true) => {
            let in_background = job
                .batch_work()
                .any(|call| call.index > trap.index && call.context.background);
            if let Some(work) = job
                .batch_work()
                .filter(|call| {
                    call.index > trap.index && !in_background && !call.context.repeats_unknown
                })
                .last()
            {
                report
                    .fault(
                        Effect::Wrong,
                        work.args[0].word,
                        "bash runs the trap only once this has ended, which is too late",
                    )
                    .also(trap.span(), "")
                    .assuming(Doubt::Other("it ends in time"))
                    .help("put it in the background, and `wait`");
            }
        }
        // A trap for TERM also serves at the time limit, so it says nothing about this signal.
        (Some(trap), false) if Some(signal.number) != values::signal_number("TERM") => {
            report
                .fault(
                    Effect::Wrong,
                    setting.span(),
                    "without `B:` the signal goes to srun's tasks, and the script's trap never runs",
                )
                .also(trap.span(), "")
                .assuming(Doubt::Other("the signal is meant for the tasks"))
                .help(format!("write `B:{}`", setting.value().text))
                .unsafe_fix(rewrite(job, setting.value(), format!("B:{}", setting.value().text)));
        }
        (None, false) if is_plain && job.steps.is_empty() && !job.may_spread_unseen() => {
            report
                .fault(
                    Effect::Wrong,
                    setting.span(),
                    "this signal goes to srun's tasks only, and the script starts none",
                )
                .assuming(Doubt::Program("runs srun itself"))
                .help("start the program with srun");
        }
        (None, to_batch_shell) => {
            let mut names = WARNING_SIGNALS.into_iter();
            let name = names.find(|name| values::signal_number(name) == Some(signal.number));
            if let Some(name) = name.filter(|_| !may_trap(job, signal.number)) {
                match to_batch_shell {
                    true => ends_batch_shell(report, setting.span(), name),
                    false => ends_launcher(report, setting.span(), name),
                }
            }
        }
        _ => {}
    }
}

/// May any shell of the job, in a task too, catch or ignore the signal?
fn may_trap(job: &Job, number: u32) -> bool {
    let traps = job.trace.calls.iter().filter(|call| call.name() == "trap");
    traps
        .flat_map(|trap| trap.args.iter().skip(2))
        .any(|name| name.program().is_none() || values::signal_number(name.text()) == Some(number))
}

fn ends_batch_shell(report: &mut Report, setting: Span, name: &str) {
    let job = report.job;
    // After `exec`, the program is the process that gets it.
    let replaces_shell = |call: &Call| {
        call.context.realm == 0 && call.args.len() > 1 && call.args[0].text() == "exec"
    };
    if job.launches.is_empty()
        || !job.trace.unseen.is_empty()
        || job.trace.calls.iter().any(replaces_shell)
    {
        return;
    }
    report
        .fault(
            Effect::Wrong,
            setting,
            format!(
                "with `B:`, {name} goes to the batch shell alone, which has no trap for it and ends"
            ),
        )
        .assuming(Doubt::Other("the job ends before that"))
        .help("add a trap, or drop `B:` so that srun's tasks get it");
}

fn ends_launcher(report: &mut Report, setting: Span, name: &str) {
    let job = report.job;
    let is_ended = |launch: &&Launch| {
        let is_task = job
            .step_of(launch)
            .is_some_and(|step| step.starter == Starter::Srun);
        is_task
            && launch.worker_launcher().is_some_and(|launcher| {
                matches!(
                    launcher.kind,
                    LauncherKind::Torchrun | LauncherKind::Accelerate | LauncherKind::Deepspeed
                ) && launcher.options.is_complete()
                    && !launcher.options.has("signals_to_handle")
                    && HANDLER_VARIABLES
                        .iter()
                        .all(|name| launcher.environment.get(name).is_none())
            })
    };
    let Some(launch) = job.launches.iter().find(is_ended) else {
        return;
    };
    let launcher = job.launcher_name(launch).unwrap_or("the launcher");
    report
        .fault(
            Effect::Wrong,
            setting,
            format!("{name} ends {launcher}, which does not catch it, and so the step"),
        )
        .also(job.launch_span(launch), "")
        .assuming(Doubt::Other("the job ends before that"))
        .help("write `B:`, with a trap that tells the program through a file");
}
