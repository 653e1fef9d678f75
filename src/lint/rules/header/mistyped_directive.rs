use rustc_hash::FxHashSet;

use super::refusal::in_directive;
use crate::lint::rules::prelude::*;
use crate::slurm::{Flaw, Header};

pub fn check(report: &mut Report) {
    let header = &report.job.header;
    let in_force: FxHashSet<&str> = header
        .settings()
        .filter(|_| !header.flaws.is_empty())
        .map(Setting::name)
        .collect();
    for flaw in &header.flaws {
        match flaw.kind {
            FlawKind::NearMiss => near_miss(report, flaw, &in_force),
            FlawKind::OldMarker => old_marker(report, flaw),
            _ => {}
        }
    }
}

fn near_miss(report: &mut Report, flaw: &Flaw, in_force: &FxHashSet<&str>) {
    let (job, marker) = (report.job, flaw.marker());
    let intended = Header::intended_by(job.arena, flaw, job.releases());
    // `#sbatch -N2 job.sh` is a reminder of how to submit.
    if marker.as_str() == "#sbatch" && intended.names_a_script {
        return;
    }
    let has_twin = !intended.options.is_empty()
        && intended
            .options
            .iter()
            .all(|option| in_force.contains(option));
    let is_switched_off = has_twin
        || marker.as_str().trim_start().starts_with('#')
            && marker.as_str().ends_with("SBATCH")
            && marker.as_str().contains([' ', '!', '$']);
    let message = format!(
        "`{}` is not `#SBATCH`, so sbatch ignores this line",
        marker.as_str().trim()
    );
    report
        .fault(Effect::Wrong, marker.span(), message)
        .assuming(if is_switched_off {
            Doubt::Usually("that is meant")
        } else if job.asks_for_defaults([flaw.line.as_str()].into_iter()) {
            Doubt::Usually(SAME_AS_DEFAULT)
        } else {
            Doubt::Meant
        })
        .help("write `#SBATCH`, or `##SBATCH` to switch the line off")
        .unsafe_fix((!is_switched_off).then(|| Edit::replace(marker.span(), "#SBATCH")));
}

fn old_marker(report: &mut Report, flaw: &Flaw) {
    let marker = flaw.line.slice(0.."#SLURM".len());
    let is_option = flaw.line.as_str()["#SLURM".len()..]
        .trim_start()
        .starts_with('-');
    let edit = Edit::replace(marker.span(), if is_option { "#SBATCH" } else { "# SLURM" });
    let is_safe = is_option || report.job.is_surely_refused(marker.span());
    let message = "sbatch reads `#SLURM` as an old spelling of `#SBATCH`, and prints an error";
    if let Some(finding) = in_directive(
        report,
        flaw.line.span(),
        (Effect::None, Some(Doubt::Meant)),
        message,
    ) {
        finding
            .help("write `#SBATCH` for a directive, or `# SLURM` for a comment")
            .fix(is_safe, [edit]);
    }
}
