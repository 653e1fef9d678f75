use crate::lint::rules::prelude::*;

const COUNTS: [&str; 6] = ["node_rank", "machine_rank", "num_machines", "num_processes", "num_nodes", "num_gpus"];
const OWN: [&str; 7] = [
    "nproc_per_node",
    "nproc-per-node",
    "rdzv_backend",
    "rdzv-backend",
    "rdzv_endpoint",
    "rdzv-endpoint",
    "main_process_ip",
];

/// How grave, where, what happens, what to do, and the edit that does it.
type Fault = (Severity, Span, String, String, Option<Edit>);

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some(launcher) =
            launch.launcher.as_deref().filter(|launcher| launcher.is_standard() && !job.is_cut_short(launcher.call))
        else {
            continue;
        };
        let Some((severity, span, message, help, edit)) =
            in_names(job, launcher).or_else(|| in_values(launcher)).or_else(|| in_program(job, launcher))
        else {
            continue;
        };
        report
            .add(severity, Effect::Crash, span, message)
            .help(help)
            .within(job, launch.context)
            .fix(severity == Severity::Error, edit);
    }
}

fn in_names(job: &Job, launcher: &Launcher) -> Option<Fault> {
    let name = launcher.kind.name();
    // Ray takes further options that it does not list.
    let mistake = launcher
        .options
        .mistakes
        .iter()
        .find(|mistake| !mistake.arg.value.has(Marks::PICKED) && launcher.kind != LauncherKind::Ray)?;
    let shown = mistake.shown();
    let meant =
        wording::within(mistake.typed, 2, launcher.kind.grammar().long_names()).filter(|_| mistake.typed.len() > 4);
    let foreign = [LauncherKind::Torchrun, LauncherKind::Accelerate]
        .iter()
        .any(|kind| kind.grammar().long_names().any(|own| own == mistake.typed));
    let (sure, message, help) = match (&mistake.trouble, meant) {
        (Trouble::MissingValue, _) => {
            (true, format!("`{shown}` gets no value"), "give it one; a variable here may be empty".into())
        }
        (Trouble::UnwantedValue, _) => (true, format!("`{shown}` takes no value"), "write it alone".into()),
        (Trouble::Ambiguous(names), _) => (
            false,
            format!("`{shown}` is short for several options of a recent {name}"),
            format!("write one of --{}", names.join(", --")),
        ),
        (Trouble::Unknown, Some(meant)) => (true, format!("{name} has no `{shown}`"), format!("write `--{meant}`")),
        (Trouble::Unknown, None) => (
            foreign,
            format!("{name} has no `{shown}`{}", if foreign { "" } else { " in the versions known here" }),
            "if it is the program's, move it after the program".into(),
        ),
    };
    let edit =
        meant.filter(|_| matches!(mistake.trouble, Trouble::Unknown)).and_then(|meant| respell(job, mistake, meant));
    Some((Severity::error_if(sure), mistake.arg.span(), message, help, edit))
}

fn in_values(launcher: &Launcher) -> Option<Fault> {
    launcher.options.settings.iter().find_map(|setting| {
        let text = setting.known().filter(|text| {
            !text.contains("$SLURM") && !text.contains("${SLURM") && !setting.value().has(marks::NOT_A_COUNT)
        })?;
        let is_number = |text: &str| text.trim().parse::<i64>().is_ok();
        let message = match setting.name() {
            "use_env" if !launcher.is_legacy() => "only torch.distributed.launch has `--use_env`".into(),
            "nnodes" if !text.split(':').all(is_number) => format!("`{text}` is not a number of nodes"),
            "nproc_per_node" if !is_number(text) && !matches!(text, "auto" | "gpu" | "cpu" | "xpu") => {
                format!("`{text}` is not a number of workers")
            }
            "num_processes" if matches!(text, "0" | "1") && launcher.options.has("multi_gpu") => {
                "accelerate refuses --multi_gpu with fewer than 2 processes".into()
            }
            "num_nodes"
                if values::integer(text) > Some(1) && launcher.options.known("hostfile") == Some("/dev/null") =>
            {
                format!("deepspeed refuses {text} nodes, since /dev/null lists no hosts")
            }
            option if COUNTS.contains(&option) && !is_number(text) => {
                format!("--{option} needs a number, and gets `{text}`")
            }
            _ => return None,
        };
        Some((
            Severity::error_if(setting.value().certain().is_some()),
            setting.span(),
            message,
            "correct or remove it".into(),
            None,
        ))
    })
}

fn in_program(job: &Job, launcher: &Launcher) -> Option<Fault> {
    let name = launcher.kind.name();
    if launcher.kind == LauncherKind::Ray || !launcher.options.is_complete() {
        return None;
    }
    let Some(first) = launcher.operands.first() else {
        let is_whole = !job.subject.fragment && !launcher.words.last()?.is_loose();
        return is_whole.then(|| {
            (
                Severity::Error,
                launcher.span(),
                format!("{name} is given no program"),
                "name the script; a backslash may be missing".into(),
                None,
            )
        });
    };
    match first.value.known() {
        Some(word) if programs::is_python(word) && launcher.options.any_of(&["no_python", "module"]).is_none() => {
            let next = launcher.operands.get(1).filter(|next| {
                !next.text().starts_with('-') && next.word.start == first.word.end + 1 && job.text(first.word) == word
            });
            let edit = next.map(|next| Edit::delete(first.word.to(next.word.before())));
            return Some((
                Severity::Error,
                first.span(),
                format!("{name} runs Python itself, and looks for a script named `{word}`"),
                "remove it".into(),
                edit,
            ));
        }
        Some(word @ ("true" | "false" | "True" | "False" | "yes" | "no" | "0" | "1")) => {
            let switch = launcher
                .options
                .settings
                .last()
                .filter(|setting| setting.value.is_none() && setting.name() != "no_python")?;
            return Some((
                Severity::Error,
                switch.span().to(first.span()),
                format!("`--{}` takes no value, so `{word}` is taken for the program", switch.typed),
                "remove the value".into(),
                None,
            ));
        }
        _ => {}
    }
    launcher.operands[1..].iter().filter(|_| !launcher.options.has("no_python")).find_map(|arg| {
        let typed = arg.value.prefix().strip_prefix("--")?.split('=').next()?;
        if OWN.contains(&typed) && !launcher.options.has(&typed.replace('-', "_")) {
            return Some((
                Severity::Warning,
                arg.span(),
                format!("`--{typed}` comes after the program, so {name} never sees it"),
                "move it before the program".into(),
                None,
            ));
        }
        let trips =
            ["logs", "log", "r", "m", "n", "no", "master", "run", "max", "start", "node", "local"].contains(&typed);
        (trips && launcher.kind == LauncherKind::Torchrun && !launcher.options.terminated).then(|| {
            let edit = (job.text(first.word) == first.text()).then(|| Edit::insert_before(first.word, "-- "));
            (
                Severity::Warning,
                arg.span(),
                format!(
                    "under Python 3.11 and older, torchrun rejects `--{typed}` as short for several of its own options"
                ),
                "put `--` before the program".into(),
                edit,
            )
        })
    })
}
