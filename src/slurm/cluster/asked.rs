//! What a header asks of a cluster.

use crate::shell::options::{Options, Setting};
use crate::slurm::values::{self, Gpus};
use crate::slurm::{Count, Request};
use crate::text::source::Span;

pub fn read(
    options: &Options,
    name: &str,
    parse: impl FnOnce(&str) -> Option<u64>,
) -> Option<Count> {
    Count::read(options.get(name)?, parse).filter(|count| count.n > 0)
}

pub fn least_nodes(options: &Options) -> Option<Count> {
    let least = read(options, "nodes", |text| Some(values::node_range(text)?.0));
    let request = Request::of_job(options, false);
    match (least, request.tasks.count()) {
        (Some(_), None) if request.tasks.is_given() => None,
        (Some(nodes), _) => Some(request.no_more_than_tasks(nodes)),
        (None, tasks) => tasks
            .zip(request.tasks_per_node.count())
            .map(|(all, each)| all.per_rounded_up(each)),
    }
}

/// Each type of GPU that is asked for, with the option that asks.
pub fn gpu_types<'a>(options: &Options<'a>) -> Vec<(Span, &'a str)> {
    // --gres wins over --gpus-per-node.
    let each_node = if options
        .known("gres")
        .is_some_and(|gres| gres.contains("gpu"))
    {
        "gres"
    } else {
        "gpus-per-node"
    };
    let mut found = Vec::new();
    for option in [each_node, "gpus", "gpus-per-task", "gpus-per-socket"] {
        let Some((setting, list)) = value(options, option) else {
            continue;
        };
        for item in list.split(',') {
            let gpus = if option == "gres" {
                values::gres_gpus(item)
            } else {
                values::gpus(item)
            };
            if let Some(Gpus {
                count: 1..,
                model: Some(model),
            }) = gpus
            {
                found.push((setting.span(), model));
            }
        }
    }
    found
}

/// An option's value, unless it is unknown or sbatch refuses it anyway.
pub fn value<'o, 'a>(options: &'o Options<'a>, name: &str) -> Option<(&'o Setting<'a>, &'a str)> {
    let setting = options.get(name)?;
    let text = setting
        .known()
        .filter(|text| !text.is_empty() && !text.contains('$'))?;
    values::check(name, text)
        .is_none()
        .then_some((setting, text))
}

/// The most nodes that the job would take.
pub fn most_nodes(options: &Options) -> Option<Count> {
    read(options, "nodes", |text| Some(values::node_range(text)?.1))
}
