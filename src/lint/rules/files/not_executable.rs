use crate::job::model::Outcome;
use crate::lint::rules::prelude::*;
use crate::tools::interpreter::is_python_file;

/// The endings of files that have to be compiled.
const SOURCES: [&str; 9] = ["c", "cc", "cpp", "cxx", "cu", "f", "f90", "F90", "F"];

pub fn check(report: &mut Report) {
    let job = report.job;
    let tasks = std::cell::LazyCell::new(|| {
        let steps = job
            .steps
            .iter()
            .filter(|step| step.starter == Starter::Srun);
        rustc_hash::FxHashSet::from_iter(
            steps.filter_map(|step| step.command.first()).map(Arg::span),
        )
    });
    for named in &job.named {
        let Outcome::Command(found, file) = named.outcome else {
            continue;
        };
        let is_task = tasks.contains(&named.word.span());
        // Only srun looks for a bare name in the working folder.
        if !is_task && !named.word.text().contains('/') {
            continue;
        }
        // bash reads a file without a first line as a script of its own. srun leaves it to the kernel.
        let needs_shebang = !file.text().is_empty() && (is_task || is_python_file(found.path));
        let first_line = file.text().split('\n').next().unwrap_or("");
        let ending = found.path.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_source = !file.is_executable && SOURCES.contains(&ending);
        let (trouble, help) = if is_source {
            (
                "is source code, and not a program",
                "compile it, and run what the compiler makes".into(),
            )
        } else if !file.is_executable {
            (
                "lacks the permission to be executed",
                format!(
                    "run `chmod +x {}` and commit that, or name its interpreter",
                    found.path
                ),
            )
        } else if first_line.starts_with("#!") && first_line.ends_with('\r') {
            (
                "has Windows line ends, so its interpreter is not found",
                format!("run `dos2unix {}`", found.path),
            )
        } else if needs_shebang && !first_line.starts_with("#!") {
            (
                "does not start with `#!`, so it cannot be executed",
                "add a first line that names its interpreter".into(),
            )
        } else {
            continue;
        };
        if !is_source && job.is_prepared(named) {
            continue;
        }
        report
            .fault(
                Effect::Crash,
                named.word.span(),
                format!("`{}` {trouble}", found.path),
            )
            .given(named.doubts | found.route.doubts() | named.context.unseen)
            // git does not record a `chmod` that was never committed, or that was made with `core.fileMode` off.
            .assuming_if(
                !file.is_executable && !is_source && !job.subject.submission.is_real(),
                match !file.is_executable && job.lacks_modes() {
                    true => Doubt::Usually("the cluster's copy has it"),
                    false => Doubt::Other("the cluster's copy has it"),
                },
            )
            .used_at(named.word.word)
            .help(help)
            .within(job, named.context);
    }
}
