use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    for (options, request) in report.job.components().filter(|(_, request)| !request.partial) {
        if let Some(setting) = options
            .get("gpus-per-socket")
            .filter(|_| options.any_of(&["sockets-per-node", "extra-node-info"]).is_none())
        {
            report
                .error(Effect::Refused, setting.span(), "sbatch refuses --gpus-per-socket without --sockets-per-node")
                .help("use --gpus-per-node");
        }
        if request.gpus.or(request.node_gpus()).or(request.gpus_per_task).is_given()
            || request.tasks_per_gpu.is_given() && request.tasks.or(request.nodes).is_given()
        {
            continue;
        }
        let needy = [
            ("mem-per-gpu", Releases::ALL),
            ("ntasks-per-gpu", Releases::ALL),
            ("cpus-per-gpu", Releases::since(2302)),
        ];
        if let Some((setting, releases)) =
            needy.into_iter().find_map(|(name, releases)| Some((options.get(name)?, releases)))
        {
            let message = format!("sbatch refuses --{}, because the job asks for no GPU", setting.name());
            let help = format!("add --gpus-per-node={}", request.tasks_per_node.count().map_or(1, |tasks| tasks.n));
            report
                .on(releases, Severity::Error, Effect::Refused, setting.span(), message)
                .map(|finding| finding.help(help));
        }
    }
}
