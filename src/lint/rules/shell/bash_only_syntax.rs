use crate::job::Language;
use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    let first = job.syntax.oddities.iter().find_map(|oddity| {
        if let Oddity::BashOnly(text, what) = oddity {
            Some((text, what))
        } else {
            None
        }
    });
    let Some((text, what)) = first.filter(|_| job.language == Language::Sh) else {
        return;
    };
    let shebang = job
        .subject
        .script
        .text
        .strip_prefix("#!/bin/sh")
        .map(|_| job.subject.script.span(0..9));
    report
        .fault(
            Effect::Crash,
            text.span(),
            format!("{what} needs bash, so this fails under /bin/sh"),
        )
        .assuming(Doubt::IfItHasRun("your site has bash there"))
        .help("start the script with `#!/bin/bash`")
        .unsafe_fix(shebang.map(|shebang| Edit::replace(shebang, "#!/bin/bash")));
}
