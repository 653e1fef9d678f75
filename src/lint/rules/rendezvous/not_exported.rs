use crate::job::program::Behaviour;
use crate::lint::rules::prelude::*;
use rustc_hash::FxHashSet;

fn export(job: &Job, assignment: Span) -> Option<Edit> {
    let file = job.file(assignment);
    let is_alone = file
        .line_before(assignment.start as usize)
        .trim()
        .is_empty()
        && !file.slice(assignment).contains("=(");
    (is_alone
        && file
            .line_after(assignment.end as usize)
            .split('#')
            .next()?
            .trim()
            .is_empty())
    .then(|| Edit::insert_before(assignment, "export "))
}

pub fn check(report: &mut Report) {
    let job = report.job;
    if job
        .trace
        .reads
        .iter()
        .any(|read| matches!(read.found, Found::NotExported(_)))
    {
        read_by_another_shell(report);
    }
    settings(report);
}

fn read_by_another_shell(report: &mut Report) {
    let job = report.job;
    let mut from_outside = FxHashSet::default();
    for read in &job.trace.reads {
        // What the script expects from the submitter is exported already, if it is there.
        from_outside.extend(
            (read.found == Found::Inherited && read.context.process == 0).then_some(read.name),
        );
        let (Found::NotExported(assignment), false) = (read.found, read.guarded) else {
            continue;
        };
        // `X=$X:more` in the inner shell merely starts afresh.
        if job.is_only_printed(read)
            || read.name.ends_with("PATH") && job.assigned_from(read) == Some(read.name)
        {
            continue;
        }
        report
            .fault(
                Effect::Wrong,
                assignment,
                format!(
                    "{} is not exported, so it is empty in the shell that reads it",
                    read.name
                ),
            )
            .given(read.context.unseen)
            .assuming_if(
                from_outside.contains(read.name),
                Doubt::Environment("exports it already"),
            )
            .also(read.span, "read by another shell")
            .help("export it")
            .within(job, read.context)
            .unsafe_fix(export(job, assignment));
    }
}

/// Variables that mean something to the program, and that the script itself has no use for.
fn settings(report: &mut Report) {
    let job = report.job;
    let is_setting = |name: &str| {
        matches!(name, "MASTER_ADDR" | "MASTER_PORT" | "OMP_NUM_THREADS")
            || name.starts_with("NCCL_") && crate::tools::nccl::is_known(name)
    };
    let read = job
        .trace
        .reads
        .iter()
        .filter(|read| is_setting(read.name) && !job.is_only_printed(read))
        .map(|read| read.name);
    let used: FxHashSet<&str> = read
        .chain(
            job.trace
                .assignments
                .iter()
                .filter(|set| set.exported && is_setting(set.name))
                .map(|set| set.name),
        )
        .collect();
    for launch in job
        .launches
        .iter()
        .filter(|launch| !launch.environment.is_open() && launch.environment.cleared.is_none())
    {
        let kept = launch
            .environment
            .variables
            .iter()
            .filter(|(name, variable)| {
                !variable.exported
                    && !variable.items.is_empty()
                    && is_setting(name)
                    && !used.contains(name)
            });
        // A program that forms no group has no use for the address.
        let may_need_address = || {
            let is_content = |own: &Behaviour| {
                own.is_read() && own.failure().is_none() && own.first().groups.is_empty()
            };
            launch.is_plain_group() && !job.behaviour(launch).is_some_and(is_content)
        };
        for (name, variable) in
            kept.filter(|(name, _)| !name.starts_with("MASTER") || may_need_address())
        {
            report
                .fault(
                    Effect::Wrong,
                    variable.span,
                    format!("{name} is not exported, so the program never sees it"),
                )
                .assuming(Doubt::Environment("exports it already"))
                .help("export it")
                .unsafe_fix(export(job, variable.span));
        }
    }
}
