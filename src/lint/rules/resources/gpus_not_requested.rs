use crate::lint::rules::prelude::*;
use crate::lint::rules::program::reporting::mismatch;

const UNASKED: &str = "your site gives them unasked";
const HELP: &str = "add --gpus-per-node";

pub fn check(report: &mut Report) {
    let (job, options) = (report.job, report.job.header.options());
    let steps_ask = job.steps.iter().any(|step| step.request.asks_for_gpus());
    if job.request.asks_for_gpus()
        || job.request.exclusive
        || job.request.partial
        || options.has("constraint")
        || steps_ask
    {
        return;
    }
    let mut behaviours = job.behaviours();
    if let Some((started, site)) = behaviours.find_map(|own| Some((own, own.1.needs_gpu()?))) {
        // Such an option is still there only if it asks for none.
        let zero = options.any_of(&["gpus", "gpus-per-node", "gpus-per-task"]);
        let message = "the program needs a GPU, and the job asks for none";
        mismatch(report, started, Effect::Crash, (site, "used here"), message)
            .also(zero.map_or(Span::NOWHERE, Setting::span), "")
            .assuming(match zero {
                Some(_) => Doubt::Other(UNASKED),
                None => Doubt::IfItHasRun(UNASKED),
            })
            .help(zero.map_or(HELP, |_| "ask for at least one"));
        return;
    }
    if !report.notes {
        return;
    }
    let partition = options
        .get("partition")
        .filter(|partition| partition.value().text.contains("gpu"))
        .map(Setting::span);
    let device = job
        .launches
        .iter()
        .flat_map(|launch| launch.program.args)
        .find(|arg| arg.text().split(['=', ':']).any(|word| word == "cuda"));
    if let Some(span) = partition.or(device.map(Arg::span)) {
        report
            .fault(
                Effect::Crash,
                span,
                "this points to GPUs, and the header asks for none",
            )
            .assuming(Doubt::Usually(UNASKED))
            .help(HELP);
    }
}
