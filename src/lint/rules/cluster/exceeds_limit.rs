use crate::lint::wording::plural;
use crate::lint::{Effect, Report, Severity};
use crate::slurm::cluster::{Cluster, Partition};
use crate::slurm::values::{self, spell_minutes};

pub fn check(report: &mut Report) {
    let job = report.job;
    for (cluster, options) in super::components(job) {
        // Slurm may cut the time down to --time-min.
        let time = super::value(options, if options.has("time-min") { "time-min" } else { "time" });
        let time = time.and_then(|(setting, text)| Some((setting.span(), values::minutes(text).filter(|&n| n > 0)?)));
        let nodes = super::asked::least_nodes(options);
        let objection = |partition: &Partition| {
            let longest = partition.max_time.as_deref().and_then(values::minutes).filter(|&n| n > 0);
            let (span, asked, most) = match (time.zip(longest), nodes.zip(partition.max_nodes)) {
                (Some(((span, asked), most)), _) if asked > most => (span, spell_minutes(asked), spell_minutes(most)),
                (_, Some((asked, most))) if asked.n > most => {
                    (asked.span, plural(asked.n, "node"), plural(most, "node"))
                }
                _ => return None,
            };
            Some((span, format!("the job asks for {asked}, and partition `{}` allows {most}", partition.name)))
        };
        let Some((severity, (span, message))) = super::in_every_partition(job, (cluster, options), objection) else {
            continue;
        };
        // A QOS or a reservation can lift a partition's limits, and the profile does not say which do.
        let (severity, unless) = match options.any_of(&["qos", "reservation"]) {
            Some(setting) => (Severity::Warning, format!(", unless its --{} lifts the limit", setting.name())),
            None => (severity, String::new()),
        };
        let (effect, outcome) = outcome(cluster);
        report
            .add(severity, effect, super::place(job, span), format!("{message}, so {outcome}{unless}"))
            .help("ask for less, or name another partition");
    }
}

/// What becomes of a job that a partition's limits keep out.
pub(super) fn outcome(cluster: &Cluster) -> (Effect, &'static str) {
    if cluster.enforce_limits { (Effect::Refused, "sbatch refuses it") } else { (Effect::Hang, "it never starts") }
}
