use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some((value, span)) = launch.environment.exported("CUDA_VISIBLE_DEVICES") else { continue };
        let highest = value.known().and_then(|list| list.split(',').map(values::integer).max()?);
        if let Some((highest, gpus)) = highest
            .zip(job.allocation.gpus_per_node)
            .filter(|(highest, gpus)| *highest >= gpus.n && !job.request.exclusive)
        {
            let message = format!("this names GPU {highest}, and the job has {} on a node", plural(gpus.n, "GPU"));
            // srun sets the variable anew for its tasks, but then the assignment is not in their environment at all.
            report
                .warning(Effect::Crash, span, message)
                .also(gpus.span, "")
                .help("leave the variable to Slurm")
                .within(job, launch.context);
        } else if value.has(marks::NODE_WIDE_GPUS) {
            report
                .note(
                    Effect::Crash,
                    span,
                    "SLURM_JOB_GPUS counts across the whole node, and the job may see its GPUs from 0",
                )
                .help("leave the variable to Slurm");
        }
    }
}
