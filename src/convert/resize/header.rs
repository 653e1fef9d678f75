//! The new shape, and the header that asks for it.

use super::Resize;
use crate::convert::emit::Draft;
use crate::convert::emit::header::set;
use crate::convert::outcome::{Outcome, START, decline};
use crate::convert::read::script;
use crate::convert::read::sizes::{self, Shape};
use crate::job::Job;
use crate::lint::wording::plural;
use crate::shell::options::Setting;
use crate::slurm::cluster::NodeKind;
use crate::slurm::values;
use crate::text::edit::Edit;

/// The kinds of node that the wanted partition offers this job, if a profile lists them.
fn node_kinds<'j>(job: &'j Job, wanted: &Resize) -> Vec<&'j NodeKind> {
    let partitions = job
        .subject
        .site
        .cluster
        .iter()
        .flat_map(|cluster| &cluster.partitions);
    let named = partitions.filter(|partition| Some(&partition.name) == wanted.partition.as_ref());
    named
        .flat_map(|partition| &partition.nodes)
        .filter(|kind| kind.gpu_count(None) > 0 && kind.suits(job.header.options()))
        .collect()
}

/// The old shape and the new, unless they are the same.
pub fn shapes(job: &Job, wanted: &Resize) -> Outcome<Option<(Shape, Shape)>> {
    let mut offered: Vec<u64> = node_kinds(job, wanted)
        .iter()
        .map(|kind| kind.gpu_count(None))
        .collect();
    offered.dedup();
    if wanted.nodes.or(wanted.gpus_per_node).is_none()
        && (offered.is_empty() || !job.request.asks_for_gpus())
    {
        return Ok(None);
    }
    script::is_understood(job)?;
    let Some(old) = Shape::of(job) else {
        return decline(
            job,
            START,
            "the header does not give one number of nodes",
            "give it --nodes",
        );
    };
    let total = old.nodes.saturating_mul(old.gpus);
    let new = match (wanted.nodes, wanted.gpus_per_node, &offered[..]) {
        (None, None, &[each]) if total <= each => Shape {
            nodes: 1,
            gpus: total,
        },
        (None, None, &[each]) if total.is_multiple_of(each) => Shape {
            nodes: total / each,
            gpus: each,
        },
        (None, None, _) => {
            let reason = format!(
                "the job's {} do not fill whole nodes of one kind in this partition",
                plural(total, "GPU")
            );
            return decline(job, START, reason, "give --nodes and --gpus-per-node");
        }
        (nodes, gpus, _) => Shape {
            nodes: nodes.unwrap_or(old.nodes),
            gpus: gpus.unwrap_or(old.gpus),
        },
    };
    if old.gpus == 0 && (new.gpus > 0 || job.request.asks_for_gpus() || wanted.nodes.is_none()) {
        return decline(
            job,
            START,
            "the header does not show how many GPUs each node has now",
            "give it --gpus-per-node",
        );
    }
    let asked = ["gres", "gpus-per-node"].map(|name| {
        let setting = job.header.options().get(name)?;
        let number = sizes::number_in(job, name, setting.value());
        let is_of_gpus = name != "gres" || setting.value().text.contains("gpu");
        Some((
            number.text.parse::<u64>().ok().filter(|_| is_of_gpus)?,
            setting,
        ))
    });
    if let [Some((gres, _)), Some((each, setting))] = asked
        && gres != each
        && new.gpus != old.gpus
    {
        let reason = format!(
            "this asks for {}, and --gres for {gres}",
            plural(each, "GPU")
        );
        return decline(job, setting.span(), reason, "keep one of the two");
    }
    Ok((new != old).then_some((old, new)))
}

/// The time and the partition.
pub fn write_options(draft: &mut Draft, wanted: &Resize) -> Outcome<()> {
    let (job, options) = (draft.job, draft.job.header.options());
    if job.header.directives.is_empty() || job.header.is_heterogeneous() {
        return script::is_understood(job);
    }
    for (name, value) in [("time", &wanted.time), ("partition", &wanted.partition)] {
        value
            .iter()
            .try_for_each(|value| set(draft, name, value, options.get(name)))?;
    }
    // The partition's GPUs take the place of a type that it lacks.
    let mut models: Vec<&str> = node_kinds(job, wanted)
        .into_iter()
        .flat_map(|kind| kind.gpus.keys())
        .map(String::as_str)
        .collect();
    models.dedup();
    for setting in options
        .settings
        .iter()
        .filter(|setting| setting.name() == "gres" || setting.name().starts_with("gpus"))
    {
        let value = setting.value();
        let asked = if setting.name() == "gres" {
            values::gres_gpus(value.text)
        } else {
            values::gpus(value.text)
        };
        if let (Some(old), &[new]) = (asked.and_then(|gpus| gpus.model), &models[..])
            && let Some(at) = value.text.find(old).filter(|_| old != new && new != "gpu")
        {
            let span = value.slice(job.arena, at..at + old.len()).span();
            draft.edit(Edit::replace(span, new));
            draft.tell(
                span,
                format!("the GPUs are now of the partition's type, {new}"),
            );
        }
    }
    Ok(())
}

/// Keeps the CPUs and the memory for each GPU.
pub fn write_counts(draft: &mut Draft, old: Shape, new: Shape) -> Outcome<()> {
    let (job, options) = (draft.job, draft.job.header.options());
    let task_per_gpu = sizes::has_task_per_gpu(job, &job.allocation);
    let is_last = |setting: &&Setting| {
        options
            .get(setting.name())
            .is_some_and(|last| last.arg.word == setting.arg.word)
    };
    for setting in options.settings.iter().filter(is_last) {
        let name = setting.name();
        let is_fixed = match name {
            "nodelist" | "nodefile" => new.nodes != old.nodes,
            "ntasks-per-socket" | "gpus-per-socket" | "tres-per-task" => new.gpus != old.gpus,
            _ => false,
        };
        if is_fixed {
            return decline(
                job,
                setting.span(),
                format!("this --{name} is written for the old size"),
                "remove it, resize, and write it anew",
            );
        }
        let Some(scale) =
            sizes::scale_of(name, task_per_gpu).filter(|scale| scale.of(old) != scale.of(new))
        else {
            continue;
        };
        let (text, number) = (
            setting.value().text,
            sizes::number_in(job, name, setting.value()),
        );
        let scaled = |count: u64| scale.apply(count, old, new);
        match number.text.parse().ok().map(scaled) {
            _ if name == "gres" && !text.contains("gpu") => {}
            // A total alone may be spread unevenly.
            Some(Some(total))
                if name == "gpus"
                    && new.nodes > 1
                    && (old.nodes == 1 || new.gpus != old.gpus)
                    && is_only_total(job) =>
            {
                set(
                    draft,
                    "gpus-per-node",
                    &replace_last(text, number.text, total / new.nodes),
                    Some(setting),
                )?
            }
            Some(Some(count))
                if number.span().in_script()
                    && job.header.directive_at(setting.arg.word).is_some() =>
            {
                let shown = if text == number.text {
                    count.to_string()
                } else {
                    replace_last(text, number.text, count)
                };
                if shown != text {
                    draft.edit(Edit::replace(number.span(), count.to_string()));
                    draft.tell(
                        setting.span(),
                        format!("--{name}={text} is now --{name}={shown}"),
                    );
                }
            }
            Some(Some(count)) => set(draft, name, &count.to_string(), Some(setting))?,
            Some(None)
                if name == "mem"
                    && let Some(megabytes) = values::megabytes(text) =>
            {
                let due = megabytes.saturating_mul(new.gpus).div_ceil(old.gpus);
                // From here on, the next whole gigabyte is at most 5% more.
                let text = match due > 20 << 10 {
                    true => format!("{}G", due.div_ceil(1 << 10)),
                    false => format!("{due}M"),
                };
                set(draft, name, &text, Some(setting))?;
            }
            // With no count, it asks for one GPU.
            None if name == "gres" && !text.contains(',') => {
                set(draft, name, &format!("{text}:{}", new.gpus), Some(setting))?
            }
            Some(None)
                if matches!(name, "cpus-per-task" | "mincpus")
                    && let Ok(cpus) = number.text.parse::<u64>() =>
            {
                set(
                    draft,
                    name,
                    &(cpus.saturating_mul(new.gpus) / old.gpus)
                        .max(1)
                        .to_string(),
                    Some(setting),
                )?;
                draft.tell(
                    setting.span(),
                    format!(
                        "{cpus} CPUs do not divide among {}, so the new number is rounded down",
                        plural(old.gpus, "GPU")
                    ),
                );
            }
            _ => {
                return decline(
                    job,
                    setting.span(),
                    format!("--{name}={text} gives no whole number at the new size"),
                    "change it first",
                );
            }
        }
    }
    if !options.has("nodes") && new.nodes != old.nodes {
        set(draft, "nodes", &new.nodes.to_string(), None)?;
    }
    if !job.request.counts_tasks()
        && (task_per_gpu && new.gpus > 1 || old.nodes == 1 && new.nodes > 1)
    {
        set(
            draft,
            "ntasks-per-node",
            &(if task_per_gpu { new.gpus } else { 1 }).to_string(),
            None,
        )?;
    } else if !options.has("ntasks-per-node")
        && options.has("ntasks")
        && task_per_gpu
        && old.nodes == 1
        && new.nodes > 1
    {
        // A total alone may be spread unevenly.
        let each = job
            .allocation
            .tasks
            .and_then(|tasks| sizes::Scale::GPUS.apply(tasks.n, old, new));
        each.into_iter()
            .try_for_each(|each| set(draft, "ntasks-per-node", &each.to_string(), None))?;
    }
    Ok(())
}

/// Is `--gpus` all that counts the GPUs, with nothing that reads its variable?
fn is_only_total(job: &Job) -> bool {
    !job.request.node_gpus().is_given()
        && !job.request.gpus_per_task.is_given()
        && !job.trace.reads.iter().any(|read| read.name == "SLURM_GPUS")
}

fn replace_last(text: &str, old: &str, new: u64) -> String {
    text.rsplit_once(old)
        .map_or(text.into(), |(before, after)| {
            format!("{before}{new}{after}")
        })
}
