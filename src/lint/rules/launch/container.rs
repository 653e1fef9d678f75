use crate::job::{Wrapper, WrapperKind};
use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        launch
            .containers()
            .filter(|container| matches!(container.name, "singularity" | "apptainer"))
            .for_each(|container| apptainer(report, launch, container));
        slurm_inside(report, launch);
    }
    let images = job
        .steps
        .iter()
        .map(|step| &step.options)
        .chain([job.header.options()])
        .filter_map(|options| options.get("container-image"));
    for (image, name) in images.filter_map(|image| {
        Some((image, image.value().certain().filter(|name| name.ends_with(".sqsh") && !name.contains('/'))?))
    }) {
        report
            .error(Effect::Crash, image.span(), format!("Pyxis looks for `{name}` in a registry"))
            .help(format!("write `./{name}`"))
            .safe_fix(rewrite(job, image.value(), format!("./{name}")));
    }
    job.launches.windows(2).for_each(|pair| outside(report, &pair[0], &pair[1]));
}

fn apptainer(report: &mut Report, launch: &Launch, container: &Wrapper) {
    let (job, name) = (report.job, container.name);
    if let Some(option) = launch.program.first().filter(|word| {
        matches!(word.text(), "--nv" | "--rocm" | "--bind" | "-B") && container.words[1].text() == "exec"
    }) {
        let image = container
            .words
            .last()
            .filter(|image| image.word.end + 1 == option.word.start && matches!(option.text(), "--nv" | "--rocm"));
        let swap = image.map(|image| {
            Edit::replace(image.word.to(option.word), format!("{} {}", job.text(option.word), job.text(image.word)))
        });
        report
            .error(
                Effect::Crash,
                option.span(),
                format!("after the image, {name} takes `{}` for the command", option.text()),
            )
            .help("move it before the image")
            .safe_fix(swap);
        return;
    }
    let is_gpu_work = launch.launcher.is_some()
        || programs::runs_python(launch.program) && launch.program.get(1).is_none_or(|flag| flag.text() != "-c");
    if is_gpu_work
        && job.request.asks_for_gpus()
        && !container.options.has("nv")
        // A running instance got its driver when it was started.
        && !container.words.iter().any(|word| word.text().starts_with("instance://"))
        && container.options.unread.is_empty()
        && !job.is_for_amd_gpus()
        && !job.mentions(&["_nv="])
    {
        report
            .warning(
                Effect::Crash,
                container.words[0].span(),
                "without --nv the container has no GPU driver, unless your site adds it",
            )
            .help("add --nv before the image")
            .unsafe_fix(add_option(job, &container.words[1], "--nv"));
    }
    let needs_ranks = is_gpu_work
        && launch.launcher.is_none()
        && container.step.is_some()
        && launch.layout.tasks.is_some_and(|tasks| tasks.n > 1);
    if let Some(span) = container.clears_environment().filter(|_| {
        needs_ranks
            && !container.options.has("env")
            && !job.mentions(&["singularityenv_", "apptainerenv_", "--env-file"])
    }) {
        report
            .warning(Effect::Wrong, span, "this drops Slurm's variables, so the tasks cannot learn their ranks")
            .help("remove it, or pass the ranks with --env");
    }
}

fn slurm_inside(report: &mut Report, launch: &Launch) {
    let job = report.job;
    let mut inside = launch.wrappers.iter().skip_while(|wrapper| wrapper.kind != WrapperKind::Container);
    let Some(shell) = inside.find(|wrapper| matches!(wrapper.kind, WrapperKind::Shell | WrapperKind::Script)) else {
        return;
    };
    let calls = &job.trace.calls[shell.call..launch.program_call.max(shell.call)];
    if let Some(call) = calls
        .iter()
        .take(1000)
        .find(|call| call.name() == "scontrol")
        .filter(|_| !job.mentions(&["bin/scontrol", "/etc/slurm", "/opt/slurm"]))
    {
        report
            .warning(
                Effect::Crash,
                call.args[0].span(),
                "this runs inside the container, which is unlikely to have scontrol",
            )
            .help("look the node up before srun, and export it");
    }
}

/// A command just after a container's, that uses a path which exists only inside.
fn outside(report: &mut Report, inside: &Launch, next: &Launch) {
    let mounts = inside
        .containers()
        .flat_map(|container| &container.options.settings)
        .filter(|setting| matches!(setting.name(), "container-mounts" | "bind"));
    let pairs = mounts.flat_map(|setting| setting.value().text.split(',')).filter_map(|mount| mount.split_once(':'));
    for (_, target) in pairs.filter(|(source, target)| {
        next.is_direct() && next.wrappers.is_empty() && !source.starts_with(target) && target.len() > 1
    }) {
        let on_same_line = report.job.line(report.job.call(inside.call).span().after())
            == report.job.line(report.job.call(next.call).span());
        if let Some(arg) = next.program.iter().find(|arg| on_same_line && arg.text().starts_with(target)) {
            report
                .warning(
                    Effect::Crash,
                    arg.span(),
                    format!("this runs outside the container, where `{target}` is not mounted"),
                )
                .help("wrap both commands in `bash -c '…'`");
        }
    }
}
