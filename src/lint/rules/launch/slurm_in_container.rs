use crate::job::WrapperKind;
use crate::lint::rules::prelude::*;
use crate::tools::containers::{BIND_VARIABLES, SCHEDULER_OPTIONS};

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in job
        .launches
        .iter()
        .filter(|launch| launch.containers().next().is_some())
        .take(MAX_FINDINGS)
    {
        let finding = if let Some(call) = scontrol_call(job, launch) {
            let message = "this runs inside the container, which has no scontrol";
            let help = "look the node up before srun, and export it";
            (
                Effect::Crash,
                call.args[0].span(),
                message,
                help,
                call.context,
            )
        } else if let Some(span) = scheduler_option(job, launch) {
            let message = "the program submits jobs from inside the container, which has no sbatch";
            let help = "run it outside the container, or let it work on this node";
            (Effect::Crash, span, message, help, launch.context)
        } else if let Some(span) = requeue_signal(job, launch) {
            let message = "on this signal Lightning requeues the job from inside the container, which has no scontrol";
            let help = "requeue the job from a trap in the script";
            (Effect::Wrong, span, message, help, launch.context)
        } else {
            continue;
        };
        let (effect, span, message, help, context) = finding;
        if !mounts_slurm(job, launch) {
            report
                .fault(effect, span, message)
                .assuming(Doubt::Other("the image or your site puts it there"))
                .help(help)
                .within(job, context);
        }
    }
}

fn scontrol_call<'j, 'a>(job: &'j Job<'a>, launch: &Launch) -> Option<&'j Call<'a>> {
    let shell = launch
        .wrappers
        .iter()
        .skip_while(|wrapper| wrapper.kind != WrapperKind::Container)
        .find(|wrapper| wrapper.is_shell())?;
    job.calls_between(shell.call, launch.program_call)
        .iter()
        .find(|call| call.name() == "scontrol")
}

/// The place where a workflow tool is told to hand its work to Slurm.
fn scheduler_option<'a>(job: &Job<'a>, launch: &Launch<'a>) -> Option<Span> {
    let name = launch.program.name();
    let (_, option) = SCHEDULER_OPTIONS
        .iter()
        .find(|(start, _)| name.starts_with(start))?;
    let value = launch.program.argument(job.arena, |own| own == *option)?;
    (value.text() == "slurm").then(|| value.span())
}

/// The place where the job asks for the signal that Lightning answers with `scontrol requeue`.
fn requeue_signal(job: &Job, launch: &Launch) -> Option<Span> {
    let setting = job.header.options().get("signal")?;
    let signal = values::signal(setting.known()?)?;
    let is_sent = !signal.to_batch_shell
        && Some(signal.number) == values::signal_number("USR1")
        && launch.step.is_some()
        && launch.launcher.is_none();
    (is_sent && job.behaviour(launch)?.first().lightning.is_some()).then(|| setting.span())
}

fn mounts_slurm(job: &Job, launch: &Launch) -> bool {
    let options = launch
        .containers()
        .map(|container| &container.options)
        .chain([job.header.options()]);
    let mounts = options
        .flat_map(|options| &options.settings)
        .filter(|setting| matches!(setting.name(), "bind" | "container-mounts"));
    let from_variables = BIND_VARIABLES
        .iter()
        .filter_map(|name| launch.environment.get(name)?.value());
    mounts
        .map(Setting::value)
        .chain(from_variables)
        .any(|mount| {
            ["slurm", "scontrol", "sbatch"]
                .iter()
                .any(|name| mount.text.contains(name))
        })
}
