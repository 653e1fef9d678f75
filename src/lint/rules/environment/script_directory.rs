use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    let is_own = |call: &Call| call.args.iter().any(|arg| arg.value.has(Marks::OWN_PATH));
    let by_command = job
        .program_calls()
        .find(|call| call.name() == "dirname" && is_own(call))
        .map(|call| (call.span(), call.index, call.context));
    let trims = |read: &&Read| {
        matches!(read.name, "0" | "BASH_SOURCE")
            && read.value.has(Marks::OWN_PATH)
            && job.text(read.span).contains("%/")
    };
    let by_trimming = || job.trace.reads.iter().find(trims).map(|read| (read.span, read.calls_before, read.context));
    let Some((span, index, context)) = by_command.or_else(by_trimming) else { return };
    // A script that submits itself also runs from where it lies, and one that tests first has thought of this.
    if context.condition.is_some() || job.program_calls().any(|call| call.name() == "sbatch" && is_own(call)) {
        return;
    }
    let is_use = |call: &&Call| {
        is_own(call) && !call.context.in_substitution && !matches!(call.name(), "echo" | "printf" | "[" | "test")
    };
    if let Some(used) = job.trace.calls[index..].iter().find(is_use) {
        let whole = Span { start: span.start.saturating_sub(2), end: span.end + 1, ..span };
        let is_substitution = job.text(whole).starts_with("$(dirname") && job.text(whole).ends_with(')');
        report
            .warning(Effect::Crash, span, "sbatch runs a copy of the script, so its folder is Slurm's spool folder")
            .also(used.span(), "used here")
            .help("use $SLURM_SUBMIT_DIR, and submit from the project's folder")
            .unsafe_fix(is_substitution.then(|| Edit::replace(whole, "${SLURM_SUBMIT_DIR}")));
    }
}
