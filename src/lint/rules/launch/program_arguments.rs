use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in job.launches.iter().filter(|launch| programs::runs_python(launch.program)) {
        vanished(report, launch);
        if report.notes {
            advise(report, launch);
        }
    }
}

fn vanished(report: &mut Report, launch: &Launch) {
    let job = report.job;
    let first = job.trace.reads.partition_point(|read| read.calls_before < launch.program_call);
    let reads = job.trace.reads[first..].iter().take_while(|read| read.calls_before == launch.program_call);
    for read in reads.filter(|read| read.value.certain() == Some("") && !read.guarded && read.name != "@") {
        let before = launch.program.partition_point(|arg| arg.word.start < read.span.start);
        let Some(option) =
            launch.program[..before].last().filter(|arg| arg.text().starts_with("--") && !arg.text().contains('='))
        else {
            continue;
        };
        // An empty variable for further options looks the same, except by its name.
        if option.word.end + 1 == read.span.start
            && !programs::holds_options(read.name)
            && launch.program.get(before).is_none_or(|next| next.text().starts_with("--"))
        {
            let message = format!("{} is empty, so `{}` gets no value", read.name, option.text());
            report
                .warning(Effect::Crash, read.span, message)
                .help("give it a value, or leave the option out")
                .within(job, launch.context);
        }
    }
}

fn advise(report: &mut Report, launch: &Launch) {
    let job = report.job;
    let mut seen = rustc_hash::FxHashMap::default();
    for (at, arg) in launch.program.iter().enumerate().filter(|(_, arg)| arg.text().starts_with("--")) {
        let next = launch.program.get(at + 1).filter(|next| !next.text().starts_with("--"));
        let (name, value) = arg.text().split_once('=').unwrap_or((arg.text(), next.map_or("", Arg::text)));
        if let Some((earlier, _)) = seen.insert(name, (arg.span(), value)).filter(|(_, old)| *old != value) {
            report
                .note(Effect::Wrong, arg.span(), format!("`{name}` is given twice with different values"))
                .also(earlier, "usually ignored")
                .help("keep one");
        }
        let unset = next.and_then(|next| next.value.lone()).filter(|part| {
            part.marks.any(Marks::INHERITED) && !part.marks.any(marks::ABSENT) && !launch.environment.open
        });
        if let Some(part) = unset.filter(|_| !arg.text().contains('=')) {
            report
                .note(Effect::Crash, part.span, format!("the script never sets `{}`, the value of `{name}`", part.text))
                .help("set it, or use `${NAME:?}`");
        }
        let timer = values::integer(value).filter(|_| name.replace('_', "-") == "--exit-duration-in-mins");
        if let Some((timer, limit)) = timer.zip(job.time_minutes()).filter(|(timer, limit)| timer >= limit) {
            report
                .note(
                    Effect::Waste,
                    arg.span(),
                    format!("this timer of {timer} minutes never fires in a job of {limit}"),
                )
                .help("set it a little below --time");
        }
    }
}
