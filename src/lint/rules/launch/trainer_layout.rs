use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in
        job.launches.iter().filter(|launch| launch.launcher.is_none() && programs::runs_python(launch.program))
    {
        // One quick look, since a loop may start many programs.
        if programs::argument(launch.program, |name| name.ends_with("nodes") || name.contains('.'), job.arena).is_none()
        {
            continue;
        }
        let in_step = |count: Option<Count>| count.filter(|_| launch.step.is_some() && !launch.is_piece);
        let devices = job.count_told(launch, &["trainer.devices", "fabric.devices", "trainer.gpus"]);
        let pairs = [
            (in_step(job.nodes_told(launch)), launch.layout.nodes, "node", "the step has", false),
            (in_step(devices), launch.layout.tasks_per_node, "device", "the tasks on each node number", false),
            (job.count_told(launch, &["trainer.nnodes"]), job.allocation.nodes, "node", "the job has", true),
            (
                job.count_told(launch, &["trainer.n_gpus_per_node"]),
                job.allocation.gpus_per_node,
                "GPU",
                "each node has",
                true,
            ),
        ];
        for (told, real, noun, whose, fewer_is_fine) in pairs {
            let Some((told, real)) =
                told.zip(real).filter(|(told, real)| told.n > real.n || told.n < real.n && !fewer_is_fine)
            else {
                continue;
            };
            report
                .warning(
                    Effect::Hang,
                    told.span,
                    format!("the trainer is told of {}, and {whose} {}", plural(told.n, noun), real.n),
                )
                .also(real.span, "")
                .help(if noun == "device" {
                    format!("use --ntasks-per-node={}", told.n)
                } else {
                    "make the two agree".into()
                })
                .within(job, launch.context);
        }
    }
}
