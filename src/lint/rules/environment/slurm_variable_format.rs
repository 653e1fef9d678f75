use crate::lint::rules::prelude::*;

/// The options of srun and mpirun that take a count.
const STEP_COUNTS: [&str; 5] = [
    "ntasks",
    "ntasks-per-node",
    "cpus-per-task",
    "np",
    "npernode",
];

pub fn check(report: &mut Report) {
    let job = report.job;
    if !job
        .trace
        .reads
        .iter()
        .any(|read| read.value.has(marks::NOT_A_COUNT))
    {
        return;
    }
    let in_arithmetic = job
        .trace
        .non_numbers
        .iter()
        .map(|(span, value)| (*value, *span, true));
    let of_steps = job
        .steps
        .iter()
        .flat_map(|step| &step.options.settings)
        .filter(|setting| STEP_COUNTS.contains(&setting.name()));
    let launchers = job
        .launches
        .iter()
        .filter_map(|launch| launch.launcher.as_deref());
    let of_launchers = launchers.flat_map(|launcher| {
        let settings = launcher.options.settings.iter();
        settings.filter(|setting| launcher.kind.takes_count(setting.name()))
    });
    let in_options = of_steps
        .chain(of_launchers)
        .map(|setting| (setting.value(), setting.span(), true));
    let in_arguments = job
        .launches
        .iter()
        .flat_map(|launch| launch.program.args)
        .map(|arg| (arg.value, arg.span(), false));
    let uses = in_arithmetic
        .chain(in_options)
        .chain(in_arguments)
        .filter(|(value, ..)| value.has(marks::NOT_A_COUNT));
    for (value, used, is_number) in uses.take(MAX_FINDINGS) {
        // Once the script has cut something off, it may well be a number.
        let Some(read) = job.read_behind(value, marks::NOT_A_COUNT).filter(|read| {
            value
                .part_with(marks::NOT_A_COUNT)
                .is_some_and(|part| part.text == read.value.text)
        }) else {
            continue;
        };
        if read.is_edited || !is_number && read.name.contains("GPUS") {
            continue;
        }
        let (example, better) = match read.name {
            "SLURM_TASKS_PER_NODE" => ("4(x2)", "SLURM_NTASKS_PER_NODE"),
            "SLURM_JOB_CPUS_PER_NODE" => ("32(x2)", "SLURM_CPUS_ON_NODE"),
            _ => ("0,1", "SLURM_GPUS_ON_NODE"),
        };
        let shown = read
            .value
            .known()
            .map_or(format!("like `{example}`"), |text| format!("`{text}`"));
        report
            .fault(
                Effect::Crash,
                read.span,
                format!("{} is {shown}, which is not a number", read.name),
            )
            .used_at(used)
            .given(value.doubts())
            .assuming_if(!is_number, Doubt::Program("takes that form"))
            .help(format!("use {better}"))
            .unsafe_fix([rename(job, read, better)]);
    }
}
