use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    let is_own = |call: &Call| Marks::of(call.args).any(Marks::OWN_PATH);
    let Some((span, index, context)) = job.own_folder_lookup() else {
        return;
    };
    // A script that submits itself also runs from where it lies, and one that tests first has thought of this.
    if context.condition.is_some()
        || job
            .program_calls()
            .any(|call| call.name() == "sbatch" && is_own(call))
    {
        return;
    }
    let later = || job.trace.calls[index..].iter().filter(|call| is_own(call));
    let is_use = |call: &&Call| {
        !call.context.in_substitution && !matches!(call.name(), "echo" | "printf" | "[" | "test")
    };
    let Some(used) = later().find(is_use) else {
        return;
    };
    // A path that climbs from the script's folder would lead somewhere else from the submission's.
    let climbs = later()
        .flat_map(|call| call.args)
        .any(|arg| arg.text().contains(".."))
        || later().filter(|call| call.name() == "dirname").count() > 1;
    let mut reads = job.trace.reads.iter();
    let has_fallback = reads
        .any(|read| read.name == "SLURM_SUBMIT_DIR" && read.guarded && read.span < used.span());
    let whole = Span {
        start: span.start.saturating_sub("$(".len() as u32),
        end: span.end + 1,
        ..span
    };
    let is_substitution =
        job.text(whole).starts_with("$(dirname") && job.text(whole).ends_with(')');
    report
        .fault(
            Effect::Crash,
            span,
            "sbatch runs a copy of the script, so its folder is Slurm's spool folder",
        )
        .also(used.span(), "used here")
        .assuming(Doubt::Unsubmitted("it is run with bash"))
        .assuming_if(
            has_fallback,
            Doubt::Usually("$SLURM_SUBMIT_DIR takes its place"),
        )
        .help("use $SLURM_SUBMIT_DIR, and write the path from the folder that you submit in")
        .unsafe_fix(
            (is_substitution && !climbs).then(|| Edit::replace(whole, "${SLURM_SUBMIT_DIR}")),
        );
}
