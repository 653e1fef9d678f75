use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for plugin in
        job.steps.iter().filter_map(|step| step.options.get("mpi")).filter(|plugin| plugin.known() == Some("pmi2"))
    {
        if job.mentions(&["openmpi/5", "openmpi-5", "openmpi5"]) {
            report
                .note(Effect::Wrong, plugin.span(), "Open MPI 5 needs PMIx, and runs each task alone under pmi2")
                .help("use --mpi=pmix")
                .unsafe_fix(rewrite(job, plugin.value(), "pmix"));
        }
    }
}
