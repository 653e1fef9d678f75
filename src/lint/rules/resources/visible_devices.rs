use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        // srun sets the variable anew for its tasks, but then the assignment is not in their environment at all.
        let variable = launch.environment.exported("CUDA_VISIBLE_DEVICES");
        let option = launch
            .launcher
            .as_deref()
            .and_then(|launcher| launcher.option(Role::Devices));
        for (list, span) in variable
            .into_iter()
            .chain(option.map(|option| (option.value(), option.span())))
        {
            // deepspeed's lists look like `host:0,1@other:2`.
            let ids = list
                .known()
                .into_iter()
                .flat_map(|list| list.split('@'))
                .filter_map(|ids| ids.rsplit(':').next());
            let highest = ids
                .flat_map(|ids| ids.split(','))
                .filter_map(values::integer)
                .max();
            let gpus = job
                .allocation
                .gpus_per_node
                .filter(|gpus| highest >= Some(gpus.n) && !job.request.exclusive);
            if let Some((highest, gpus)) = highest.zip(gpus) {
                // CUDA keeps the entries before the first that it lacks, and one process mostly takes the first.
                let takes_first = list.text.starts_with("0,")
                    && launch.launcher.is_none()
                    && launch.workers().is_some_and(|workers| workers.n == 1);
                report
                    .fault(
                        Effect::Crash,
                        span,
                        format!(
                            "this names GPU {highest}, and the job has {} on a node",
                            plural(gpus.n, "GPU")
                        ),
                    )
                    .also(gpus.span, "")
                    .given(list.doubts() | gpus.doubts)
                    .assuming(Doubt::Site("lets a job see GPUs that are not its own"))
                    .assuming_if(
                        takes_first,
                        Doubt::IfItHasRun("the program needs only the first"),
                    )
                    .help("leave the choice of GPUs to Slurm")
                    .in_launch(job, launch);
            } else if list.has(marks::NODE_WIDE_GPUS) {
                report
                    .advice(
                        Effect::Crash,
                        span,
                        "SLURM_JOB_GPUS counts across the whole node, and the job may see its GPUs from 0",
                    )
                    .help("leave the choice of GPUs to Slurm");
            }
        }
    }
}
