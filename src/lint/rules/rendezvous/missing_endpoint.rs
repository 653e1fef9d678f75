use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for (launch, launcher) in super::meeting::spread(job)
        .filter(|(_, launcher)| !launcher.has_unseen_settings && !job.is_cut_short(launcher.call))
    {
        let name = launcher.kind.name();
        let option = match (launcher.kind, launcher.backend) {
            (_, Backend::Unknown) => continue,
            (LauncherKind::Torchrun, Backend::Dynamic) => "rdzv_endpoint",
            (kind, _) => kind.option_names().host,
        };
        let sure = Severity::error_if(
            launcher.kind == LauncherKind::Torchrun && !launcher.environment.open && launch.is_transparent(),
        );
        let endpoint = launcher
            .options
            .get("rdzv_endpoint")
            .filter(|_| launcher.backend == Backend::Static && launcher.port.is_none());
        if launcher.host.is_none_or(|host| host.value.certain() == Some("")) {
            let doubt = if launcher.kind == LauncherKind::Accelerate {
                ", unless its configuration file says otherwise"
            } else {
                ""
            };
            let known = launcher.environment.exported("MASTER_ADDR").is_some() && launcher.host.is_none();
            report
                .add(
                    sure,
                    Effect::Hang,
                    launcher.span(),
                    format!("without --{option}, {name} on each node waits for the others on itself{doubt}"),
                )
                .help(format!("pass the first node as --{option}; {name} does not read MASTER_ADDR"))
                .within(job, launch.context)
                .unsafe_fix(
                    add_option(job, &launcher.words[launcher.name_length - 1], &format!("--{option}=$MASTER_ADDR"))
                        .filter(|_| known),
                );
        } else if let Some(endpoint) = endpoint.filter(|endpoint| {
            !endpoint.value().parts.iter().any(|part| part.is_shapeless()) && !endpoint.value().text.starts_with('[')
        }) {
            report
                .add(sure, Effect::Crash, endpoint.span(), "with the static backend an endpoint needs a port")
                .help("add `:29500`, or --rdzv_backend=c10d")
                .within(job, launch.context);
        }
    }
}
