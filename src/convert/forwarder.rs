//! The task's shell that hands a signal past a launcher. With `proctrack/cgroup`, Slurm signals its tasks alone.

use super::workload::Style;

const IGNORE: &str = "trap \"\" ";
/// A signal cuts `wait` short.
const WAIT: &str = "trap \"kill $!\" TERM; until wait $!; status=$?; ! kill -0 $! 2>/dev/null; do :; done; exit $status";

/// A script that runs `launcher`, the shell text that starts one of this style.
pub fn script(signal: &str, style: Style, launcher: &str) -> String {
    // deepspeed has one more process between itself and its workers.
    let parents = match style {
        Style::Deepspeed => "\\$(pgrep -d, -P $!)",
        _ => "$!",
    };
    format!(
        "({IGNORE}{signal}; {launcher}) & trap \"pkill -{signal} -P {parents}\" {signal}; {WAIT}"
    )
}

/// The text that starts the launcher, in such a script or in one that only has it ignore the signal.
pub fn launcher_in(script: &str) -> Option<&str> {
    let inner = match script.strip_prefix('(') {
        Some(rest) => rest.strip_suffix(WAIT)?.split_once(") & trap ")?.0,
        None => script,
    };
    Some(inner.strip_prefix(IGNORE)?.split_once("; ")?.1)
}
