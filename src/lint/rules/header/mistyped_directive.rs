use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    for flaw in &report.job.header.flaws {
        let line = flaw.line.as_str();
        let marker = flaw.line.slice(0..line.find('-').map_or(line.len().min(6), |at| line[..at].trim_end().len()));
        let repair = Edit::replace(marker.span(), "#SBATCH");
        match flaw.kind {
            // `#sbatch -N2 job.sh` is a reminder of how to submit.
            FlawKind::NearMiss
                if marker.as_str() == "#sbatch" && [".sh", ".sb", ".slurm"].iter().any(|name| line.contains(name)) => {}
            FlawKind::NearMiss => {
                let on_purpose = line.trim_start().starts_with('#')
                    && marker.as_str().ends_with("SBATCH")
                    && marker.as_str().contains([' ', '!', '$']);
                let message = format!("`{}` is not `#SBATCH`, so sbatch ignores this line", marker.as_str().trim());
                report
                    .add(Severity::warning_if(!on_purpose), Effect::Wrong, marker.span(), message)
                    .help("write `#SBATCH`, or `##SBATCH` to switch the line off")
                    .unsafe_fix((!on_purpose).then_some(repair));
            }
            FlawKind::OldMarker => {
                let is_option = line[6..].trim_start().starts_with('-');
                report
                    .directive(
                        flaw.line.span(),
                        (Severity::Warning, Effect::None),
                        "sbatch reads `#SLURM` as an old spelling of `#SBATCH`",
                    )
                    .help("write `#SBATCH` for a directive, or `# SLURM` for a comment")
                    .safe_fix([if is_option { repair } else { Edit::insert_after(flaw.line.slice(0..1).span(), " ") }]);
            }
            _ => {}
        }
    }
}
