use crate::lint::rules::prelude::*;
use crate::slurm::variables;
use crate::tools::nccl;

pub fn check(report: &mut Report) {
    let job = report.job;
    let mut seen = rustc_hash::FxHashSet::default();
    for read in job
        .trace
        .reads
        .iter()
        .filter(|read| read.found == Found::Inherited && !read.guarded)
    {
        let is_slurm_like = read.name.starts_with("SL")
            && read.name.len() > "SLURM_JOB".len()
            && !variables::is_known(read.name);
        if let Some(meant) =
            run_together(read.name).filter(|_| is_slurm_like && seen.insert(read.span))
        {
            let braced = format!("${{{meant}}}{}", &read.name[meant.len()..]);
            let is_bare = job.text(read.span).strip_prefix('$') == Some(read.name);
            report
                .fault(
                    Effect::Wrong,
                    read.span,
                    format!(
                        "the shell takes all of {} for the name, so it is empty",
                        read.name
                    ),
                )
                .assuming(Doubt::Site("sets it"))
                .assuming_if(job.is_only_printed(read), Doubt::Usually(ONLY_PRINTED))
                .help(format!("write `{braced}`"))
                .unsafe_fix(is_bare.then(|| Edit::replace(read.span, braced)));
            continue;
        }
        let (meant, why) = match variables::replacing(read.name) {
            Some(meant) if read.context.unseen.is_empty() => {
                (meant, "belongs to another scheduler")
            }
            None if is_slurm_like
                && seen.insert(read.span)
                && let Some(meant) = wording::within(read.name, 2, variables::names()) =>
            {
                (meant, "is not one of Slurm's")
            }
            _ => continue,
        };
        report
            .fault(
                Effect::Wrong,
                read.span,
                format!("{} {why}, so it is empty", read.name),
            )
            .assuming(Doubt::Site("sets it"))
            .assuming_if(job.is_only_printed(read), Doubt::Usually(ONLY_PRINTED))
            .help(format!("use {meant}"))
            .unsafe_fix((meant != "SLURM_JOB_NODELIST").then(|| rename(job, read, meant)));
    }

    misspelt_in_programs(report);

    let is_nccl_like = |name: &str| {
        ["NCCL", "CCL_", "NCL_", "NCCCL", "NNCL", "NCLL"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for set in job
        .trace
        .assignments
        .iter()
        .filter(|set| {
            set.exported
                && is_nccl_like(set.name)
                && !nccl::is_known(set.name)
                && seen.insert(set.span)
        })
        .take(MAX_FINDINGS)
    {
        // Plug-ins and forks read further names, so only a near miss is worth a word.
        if let Some(meant) = wording::within(set.name, 1, nccl::names())
            .filter(|_| !job.trace.reads.iter().any(|read| read.name == set.name))
        {
            let name = Span {
                end: set.span.start + set.name.len() as u32,
                ..set.span
            };
            report
                .fault(
                    Effect::Wrong,
                    name,
                    format!("NCCL does not read {}", set.name),
                )
                .assuming(Doubt::Other("a plug-in does"))
                .help(format!("write {meant}"))
                .unsafe_fix((job.text(name) == set.name).then(|| Edit::replace(name, meant)));
        }
    }
}

fn misspelt_in_programs(report: &mut Report) {
    let job = report.job;
    for (launch, behaviour) in job.behaviours() {
        let effects = behaviour.first();
        let mut unknown = effects.reads.iter().filter(|read| {
            read.is_set.is_none()
                && read.name.starts_with("SLURM_")
                && !variables::is_known(&read.name)
        });
        // A program that also tries the right name loses nothing.
        let Some((read, meant)) = unknown.find_map(|read| {
            let meant = wording::within(&read.name, 2, variables::names())?;
            effects.read(meant).is_none().then_some((read, meant))
        }) else {
            continue;
        };
        report
            .fault(
                Effect::Wrong,
                job.launch_span(launch),
                format!(
                    "the program reads {}, which is not one of Slurm's",
                    read.name
                ),
            )
            .also(read.span, "read here")
            .given(behaviour.doubts)
            .assuming(Doubt::Site("sets it"))
            .help(format!("use {meant}"))
            .in_launch(job, launch);
    }
}

/// The variable of Slurm's that a name starts with, where the rest is text, as in `$SLURM_JOB_ID_log`.
fn run_together(name: &str) -> Option<&str> {
    let text_starts = |&(at, _): &(usize, &str)| {
        let rest = &name[at + 1..];
        rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_lowercase())
    };
    let (at, _) = name.match_indices('_').find(text_starts)?;
    Some(&name[..at]).filter(|start| variables::is_known(start))
}
