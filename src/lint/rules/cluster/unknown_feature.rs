use crate::lint::{Effect, Report, Severity};
use crate::slurm::cluster::{Partition, features_in};

pub fn check(report: &mut Report) {
    let job = report.job;
    for (cluster, options) in super::components(job) {
        let kinds = || cluster.partitions.iter().flat_map(|partition| &partition.nodes);
        let known = || kinds().flat_map(|kind| &kind.features).map(String::as_str);
        for option in ["constraint", "prefer"] {
            let Some((setting, constraint)) = super::value(options, option) else { continue };
            // A profile without a single feature may just have left them out.
            let (span, most) = (super::place(job, setting.span()), Severity::error_if(known().next().is_some()));
            let unknown = features_in(constraint).find(|name| !known().any(|known| known == *name));
            let objection = |partition: &Partition| {
                let lacks = !partition.nodes.is_empty() && !partition.nodes.iter().any(|kind| kind.suits(options));
                lacks.then(|| format!("no node of partition `{}` meets the constraint `{constraint}`", partition.name))
            };
            if let Some(name) = unknown.filter(|_| cluster.all_nodes().is_some()) {
                let (message, help) = super::no_such("feature", name, known());
                report.add(most, Effect::Refused, span, message).help(help);
            } else if option == "constraint"
                && let Some((severity, message)) = super::in_every_partition(job, (cluster, options), objection)
            {
                report
                    .add(severity.min(most), Effect::Refused, span, message)
                    .help("name a partition that has such nodes");
            }
        }
    }
}
