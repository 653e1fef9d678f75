use crate::lint::rules::prelude::*;

const COUNTS: [&str; 10] = [
    "nproc_per_node",
    "num_processes",
    "num_gpus",
    "num-gpus",
    "num-cpus",
    "ntasks",
    "ntasks-per-node",
    "cpus-per-task",
    "np",
    "npernode",
];

pub fn check(report: &mut Report) {
    as_number(report);
    let is_list = |arg: &Arg| marks::is_node_list(arg.value);
    for call in report.job.program_calls() {
        let takes_file = |pair: &&[Arg]| {
            call.name() == "cat"
                || ["hostfile", "machinefile", "nodefile"].iter().any(|name| pair[0].text().ends_with(name))
        };
        if let Some(list) = call.args.windows(2).filter(|pair| is_list(&pair[1])).find(takes_file) {
            report
                .error(Effect::Crash, list[1].word, "SLURM_JOB_NODELIST is a compressed list of names, and not a file")
                .help("write a file with `scontrol show hostnames`");
        }
    }
}

fn as_number(report: &mut Report) {
    let job = report.job;
    if !job.trace.reads.iter().any(|read| read.value.has(marks::NOT_A_COUNT)) {
        return;
    }
    let in_arithmetic = job.trace.non_numbers.iter().map(|(span, value)| (*value, *span, true));
    let options = job
        .steps
        .iter()
        .map(|step| &step.options)
        .chain(job.launches.iter().filter_map(|launch| Some(&launch.launcher.as_deref()?.options)));
    let in_options = options
        .flat_map(|options| &options.settings)
        .filter(|setting| COUNTS.contains(&setting.name()))
        .map(|setting| (setting.value(), setting.span(), true));
    let in_arguments = job.launches.iter().flat_map(|launch| launch.program).map(|arg| (arg.value, arg.span(), false));
    let uses = in_arithmetic.chain(in_options).chain(in_arguments).filter(|(value, ..)| value.has(marks::NOT_A_COUNT));
    for (value, used, sure) in uses.take(100) {
        // Once the script has cut something off, it may well be a number.
        let Some(read) = job
            .read_behind(value, marks::NOT_A_COUNT)
            .filter(|read| value.part_with(marks::NOT_A_COUNT).is_some_and(|part| part.text == read.value.text))
        else {
            continue;
        };
        if job.text(read.span).contains(['%', '#', '/', ':']) || !sure && read.name.contains("GPUS") {
            continue;
        }
        let (example, better) = match read.name {
            "SLURM_TASKS_PER_NODE" => ("4(x2)", "SLURM_NTASKS_PER_NODE"),
            "SLURM_JOB_CPUS_PER_NODE" => ("32(x2)", "SLURM_CPUS_ON_NODE"),
            _ => ("0,1", "SLURM_GPUS_ON_NODE"),
        };
        let shown = read.value.known().map_or(format!("like `{example}`"), |text| format!("`{text}`"));
        report
            .add(
                Severity::error_if(sure),
                Effect::Crash,
                read.span,
                format!("{} is {shown}, which is not a number", read.name),
            )
            .used_at(used)
            .help(format!("use {better}"))
            .unsafe_fix([rename(job, read, better)]);
    }
}
