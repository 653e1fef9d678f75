use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let (job, options) = (report.job, report.job.header.options());
    if options.known("open-mode").is_some_and(|mode| mode.starts_with('a')) {
        return;
    }
    let tasks = job.header.array().map_or(1, |array| array.count);
    let logs = ["output", "error"].into_iter().filter_map(|name| options.get(name));
    let logs = logs.filter_map(|log| {
        Some((log, log.known().filter(|name| !matches!(*name, "/dev/null" | "none" | "") && !name.contains('$'))?))
    });
    let has = |name: &str, letters: &[char]| {
        name.split('%').skip(1).any(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(letters))
    };
    let shared: Vec<_> = logs
        .clone()
        .filter(|(_, name)| !has(name, if tasks > 1 { &['a', 'j', 'J'] } else { &['j', 'J', 'A'] }))
        .collect();
    let with = |pattern: &'static str| {
        shared.iter().filter_map(move |(log, name)| {
            let dot = name.rfind('.').filter(|&dot| dot > 0 && !name[dot..].contains('/')).unwrap_or(name.len());
            rewrite(job, log.value(), format!("{}{pattern}{}", &name[..dot], &name[dot..]))
        })
    };
    match shared.first() {
        Some((log, name)) if tasks > 1 => drop(
            report
                .warning(
                    Effect::Wrong,
                    log.span(),
                    format!("all {tasks} array tasks write to `{name}`, over each other"),
                )
                .also(options.get("array").map_or(Span::NOWHERE, Setting::span), "")
                .help("put `%a` in the name")
                .unsafe_fix(with("_%a")),
        ),
        Some((log, name)) => drop(
            report
                .note(Effect::None, log.span(), format!("each run or requeue overwrites `{name}`"))
                .help("put `%j` in the name")
                .unsafe_fix(with("-%j")),
        ),
        None => {}
    }
    if let Some((log, _)) = logs.clone().find(|(_, name)| has(name, &['a']) && !options.has("array")) {
        report.note(Effect::None, log.span(), "outside an array, `%a` is 4294967294").help("use `%j`");
    }
}
