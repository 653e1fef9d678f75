//! Which sentences a change of launcher makes false, and which of those hold under the new name.

use super::Draft;
use super::comments::{is_usage, mend, point_to, without_aside, words};
use crate::convert::plan::Plan;
use crate::convert::workload::Style;

/// Before a launcher's name, these show that another name can take its place.
const LEADS: [&str; 9] = [
    "with ",
    "using ",
    "via ",
    "by ",
    "through ",
    "command for ",
    "launching ",
    "starting ",
    "running ",
];
/// A sentence with one of these is about what only its own launcher does, so another name would not make it true.
const PARTICULARS: [&str; 7] = [
    "elastic",
    "rendezvous",
    "rdzv",
    "c10d",
    "standalone",
    "deprecated",
    "instead",
];

pub fn after_relaunch(draft: &mut Draft, plan: &Plan, removed: &[&str]) {
    let mut gone: Vec<String> = removed
        .iter()
        .filter(|name| name.contains('_'))
        .map(|name| name.to_lowercase())
        .collect();
    let mut renamed = None;
    for route in plan
        .launches
        .iter()
        .map(|own| &own.route)
        .filter(|route| route.from != Style::Srun || route.to == Style::Mpirun)
    {
        let options = route
            .launcher()
            .into_iter()
            .flat_map(|launcher| &launcher.options.settings)
            .filter(|own| own.typed.len() > 1);
        gone.extend(
            options
                .flat_map(|own| {
                    [
                        format!("--{}", own.typed),
                        own.typed.into(),
                        own.typed.replace('-', "_"),
                    ]
                })
                .filter(|word| word.contains(['-', '_'])),
        );
        let of_step = route
            .step
            .into_iter()
            .flat_map(|step| &step.options.settings);
        let dropped = of_step.filter(|own| draft.replaces(own.span()));
        gone.extend(dropped.map(|own| format!("--{}", own.name())));
        // accelerate and DeepSpeed are libraries too, which the program goes on using.
        gone.extend(match route.from {
            Style::Torchrun => vec![route.old_name().into(), "torch.distributed.run".into()],
            Style::Srun | Style::Mpirun => vec![route.old_name().into()],
            _ => Vec::new(),
        });
        renamed = Some((route.old_name(), route.to.name()));
    }
    gone.retain(|word| {
        !draft
            .edits
            .iter()
            .any(|edit| words(&edit.text).contains(word))
    });
    // A launch that was left keeps its comments true.
    let renamed = renamed.filter(|_| plan.left.is_empty());
    let changes_tasks = plan.header.changes_tasks();
    let is_false = |text: &str, is_beside_change: bool| {
        // A bound such as `>1` holds for any value.
        let own = words(&text.replace(">1", ""));
        let has = |stems: &[&str]| {
            own.iter().any(|word| {
                stems
                    .iter()
                    .any(|stem| word.trim_start_matches('-').starts_with(stem))
            })
        };
        let is_number = |word: &String| {
            word.starts_with(|c: char| c.is_ascii_digit()) || matches!(&word[..], "one" | "single")
        };
        let is_quantity =
            own.iter().any(is_number) || has(&["match", "same", "equal", "must", "should", "only"]);
        // Each worker still has a rank of its own.
        let names_rank = own
            .iter()
            .any(|word| matches!(&word[..], "slurm_procid" | "slurm_localid"));
        let relates_tasks = !names_rank
            && has(&["task", "ntask"])
            && (has(&["gpu", "device", "node", "ntask"]) && is_quantity
                || own
                    .array_windows()
                    .any(|[count, noun]| matches!(&count[..], "one" | "single") && noun == "task")
                || has(&["gpu"])
                    && own
                        .iter()
                        .any(|word| matches!(&word[..], "per" | "as" | "each")));
        // Each GPU keeps its CPUs.
        let is_share = !has(&["task", "ntask"])
            && text.to_lowercase().trim_end().ends_with(" per gpu")
            && has(&["core", "cpu"]);
        let is_about_value = is_beside_change
            && !is_share
            && (is_quantity || has(&["gpu", "worker", "rank", "launcher"]));
        let is_half_of_pair = own.ends_with(&["match".into(), "this".into()]);
        let starts_old = renamed.is_some_and(|(old, _)| {
            has(&["launch", "spawn", "worker", "processes"]) && own.iter().any(|word| word == old)
        });
        renamed.is_some() && own.iter().any(|word| gone.contains(word))
            || starts_old
            || changes_tasks && (relates_tasks || is_about_value || is_half_of_pair)
    };
    let is_like_for_like = plan.launches.iter().all(|own| own.route.keeps_tasks());
    let reworded = |text: &str, is_beside_change: bool| {
        let named = renamed.and_then(|(old, new)| with_new_name(text, old, new, is_like_for_like));
        let mut choices = named.into_iter().chain(without_aside(text));
        choices.find(|text| !is_false(text, is_beside_change))
    };
    mend(draft, is_false, reworded);
    if changes_tasks {
        let signs = ["$SLURM_NTASKS", "${SLURM_NTASKS", " --ntasks", "affinit"];
        point_to(draft, |text| {
            is_usage(text)
                || text
                    .trim_start_matches(['#', ' '])
                    .starts_with("srun python")
                || signs.iter().any(|own| text.contains(own))
        });
    }
}

/// A sentence with the new launcher's name, if it holds for that as it did for the old.
pub fn with_new_name(text: &str, old: &str, new: &str, is_like_for_like: bool) -> Option<String> {
    let small = text.to_ascii_lowercase();
    let at = small.find(old)?;
    let (before, after) = (&small[..at], &small[at + old.len()..]);
    let is_plain = !PARTICULARS.iter().any(|word| small.contains(word)) && !small.contains(new);
    // What follows may be a ruled line, or a short aside such as `(DDP)`.
    let is_heading = !before.contains(char::is_alphanumeric);
    let is_means = (LEADS.iter().any(|lead| before.ends_with(lead))
        || is_heading && !after.contains(char::is_alphanumeric))
        && (!after.contains(char::is_alphanumeric)
            || is_plain
                && [" on ", " across "]
                    .iter()
                    .any(|own| after.starts_with(own))
                && !after.contains("each")
                && !after.contains("per ")
            || is_plain
                && after.starts_with(" (")
                && words(after)
                    .iter()
                    .filter(|own| own.contains(char::is_alphanumeric))
                    .count()
                    == 1);
    let is_general = is_like_for_like
        && is_plain
        // accelerate and DeepSpeed are libraries too.
        && old.starts_with("torch");
    let is_capitals = !text[at..at + old.len()].contains(char::is_lowercase);
    let new = if is_capitals {
        new.to_uppercase()
    } else {
        new.into()
    };
    let rest = &text[at + old.len()..];
    let rest = if is_general {
        rest.replace(old, &new)
    } else {
        rest.into()
    };
    (is_means || is_general).then(|| format!("{}{new}{rest}", &text[..at]))
}
