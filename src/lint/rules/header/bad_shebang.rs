use crate::lint::rules::prelude::*;
use crate::slurm::first_line::{self, NoShebang};

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(fault) = first_line::no_shebang(job.raw).filter(|_| !job.only_submits()) else {
        return;
    };
    let first = first_line::first_line(job.raw)
        .span()
        .or(Span::new(0, 0..0));
    let (why, safe, edits) = match fault {
        NoShebang::ByteOrderMark(mark) => (
            "an invisible byte order mark comes before `#!`",
            true,
            vec![Edit::delete(mark.span())],
        ),
        NoShebang::Damaged(marker) => (
            "its first two bytes are not `#!`",
            true,
            vec![Edit::replace(marker.span(), "#!")],
        ),
        // The program that fills a template may well drop the lines above.
        NoShebang::Misplaced(_) if job.unfilled.is_template => return,
        NoShebang::Misplaced(line) => {
            let old = job.files[0].whole_lines(line.span());
            // Below a command it may be another program's, in a file that was pasted in.
            let is_in_header = job
                .header
                .first_command
                .is_none_or(|command| command.span().start >= old.start);
            let moved = Edit::insert_before(first, format!("{}\n", line.as_str().trim_start()));
            (
                "the `#!` line is not the first",
                is_in_header,
                vec![moved, Edit::delete(old)],
            )
        }
        NoShebang::Missing if job.raw.text.trim().is_empty() => return empty(report, first),
        NoShebang::Missing if is_list_of_names(job) => return,
        NoShebang::Missing => (
            "it has no `#!` line",
            false,
            vec![Edit::insert_before(first, "#!/bin/bash\n")],
        ),
    };
    let may_be_added = job.unfilled.is_template
        && matches!(fault, NoShebang::Missing)
        && !job.subject.submission.is_real();
    let finding = report
        .fault(
            Effect::Refused,
            first,
            format!("sbatch refuses this script, because {why}"),
        )
        .assuming_if(
            !job.is_plainly_a_job(),
            Doubt::Unsubmitted("it is run with bash"),
        )
        .assuming_if(
            may_be_added,
            Doubt::Usually("the program that fills it in adds one"),
        )
        .help("start the file with `#!/bin/bash`")
        .fix(safe, edits);
    if let NoShebang::Misplaced(line) = fault {
        finding.also(line.span(), "this must come first");
    }
}

/// A file such as `requirements.slurm` has a job's name, and lists packages.
fn is_list_of_names(job: &Job) -> bool {
    let is_name = |line: &str| !line.trim().contains([' ', '\t', '/', '$']);
    !job.has_directives()
        && !job.subject.submission.is_real()
        && job.syntax.body.len() > 2
        && job
            .syntax
            .body
            .iter()
            .all(|line| is_name(line.text.as_str()))
}

fn empty(report: &mut Report, start: Span) {
    report
        .fault(Effect::Refused, start, "sbatch refuses an empty script")
        .help("write the job, or remove the file");
}
