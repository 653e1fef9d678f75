//! The grammars of option values.

use super::Releases;
use crate::shell::options::{Options, Setting};

/// Why sbatch refuses a value.
#[derive(Debug, Clone, Copy)]
pub struct Complaint {
    /// What the option takes instead.
    pub wanted: &'static str,
    pub releases: Releases,
    /// False if a site could define a name that makes the value good.
    pub certain: bool,
    /// It is refused as it is read, so a later setting of the same option does not save it.
    pub at_once: bool,
}

const fn refused(wanted: &'static str) -> Complaint {
    Complaint { wanted, releases: Releases::ALL, certain: true, at_once: true }
}

/// Judged once all options are read.
const fn refused_later(wanted: &'static str, releases: Releases) -> Complaint {
    Complaint { at_once: false, releases, ..refused(wanted) }
}

pub const MAIL_TYPES: [&str; 13] = [
    "NONE",
    "BEGIN",
    "END",
    "FAIL",
    "REQUEUE",
    "ALL",
    "INVALID_DEPEND",
    "STAGE_OUT",
    "TIME_LIMIT",
    "TIME_LIMIT_90",
    "TIME_LIMIT_80",
    "TIME_LIMIT_50",
    "ARRAY_TASKS",
];

const SIGNALS: [(&str, u32); 18] = [
    ("HUP", 1),
    ("INT", 2),
    ("QUIT", 3),
    ("ABRT", 6),
    ("KILL", 9),
    ("USR1", 10),
    ("USR2", 12),
    ("PIPE", 13),
    ("ALRM", 14),
    ("TERM", 15),
    ("CHLD", 17),
    ("CONT", 18),
    ("STOP", 19),
    ("TSTP", 20),
    ("TTIN", 21),
    ("TTOU", 22),
    ("URG", 23),
    ("XCPU", 24),
];

/// The words that an option takes, where it takes only words.
pub fn keywords(option: &str) -> &'static [&'static str] {
    match option {
        "exclusive" => &["user", "mcs", "topo", "allocation"],
        "hint" => &["compute_bound", "memory_bound", "multithread", "nomultithread"],
        "open-mode" => &["append", "truncate"],
        "mail-type" => &MAIL_TYPES,
        "distribution" => &["block", "cyclic", "plane", "arbitrary"],
        "gpu-bind" => &["closest", "none", "single", "per_task", "map_gpu", "mask_gpu"],
        "kill-on-invalid-dep" => &["yes", "no"],
        "wait-all-nodes" => &["0", "1"],
        _ => &[],
    }
}

/// The settings whose values get the command refused.
pub fn refused_among<'o, 'a>(options: &'o Options<'a>) -> impl Iterator<Item = (&'o Setting<'a>, Complaint)> {
    options.settings.iter().enumerate().filter_map(|(index, setting)| {
        let complaint = check(setting.name(), setting.value?.value.literal()?)?;
        let is_last = || !options.settings[index + 1..].iter().any(|later| later.name() == setting.name());
        (complaint.at_once || is_last()).then_some((setting, complaint))
    })
}

/// What sbatch has against this value, if anything.
pub fn check(option: &str, value: &str) -> Option<Complaint> {
    let one_of = |word: &str| keywords(option).iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    let (good, complaint) = match option {
        "time" | "time-min" => (minutes(value).is_some(), refused("minutes, H:M:S or D-H:M:S")),
        "mem" | "mem-per-cpu" | "mem-per-gpu" | "tmp" => {
            (megabytes(value).is_some(), refused("a whole number with K, M, G or T"))
        }
        "ntasks" | "ntasks-per-node" | "cpus-per-task" | "cpus-per-gpu" | "ntasks-per-gpu" => {
            (integer(value).is_some_and(|n| n > 0), refused("a whole number of 1 or more"))
        }
        "core-spec" | "segment" | "wait-all-nodes" if value.is_empty() => return None,
        "ntasks-per-core" | "ntasks-per-socket" | "threads-per-core" | "mincpus" | "core-spec" | "segment" => {
            (integer(value).is_some(), refused("a whole number"))
        }
        "sockets-per-node" | "cores-per-socket" => {
            (value == "*" || node_range(value).is_some(), refused("a whole number"))
        }
        "nodes" => return check_nodes(value),
        "gres" => return check_gres(value),
        "gpus" | "gpus-per-node" | "gpus-per-socket" | "gpus-per-task" => return check_gpus(option, value),
        // A missing last index is 0.
        "array" if matches!(value, "-" | "0-") => return None,
        "array" => (array(value).is_some(), refused_later("indices such as 0-9, 1,3,5 or 0-99:2%10", Releases::ALL)),
        "mail-type" => (value.split(',').any(one_of), refused("a comma list of BEGIN, END, FAIL, ALL and the like")),
        "dependency" => {
            (dependency(value), refused_later("`singleton`, or a type and job ids such as afterok:123", Releases::ALL))
        }
        "signal" => (signal(value).is_some(), refused("[B:]NAME[@SECONDS], such as B:USR1@120")),
        "exclusive" if value.eq_ignore_ascii_case("topo") => {
            (false, Complaint { releases: Releases::before(2405), ..refused("user or mcs") })
        }
        "exclusive" if value.eq_ignore_ascii_case("allocation") => {
            (false, Complaint { releases: Releases::before(2605), ..refused("user or mcs") })
        }
        "exclusive" => (
            matches!(value, "" | "exclusive" | "oversubscribe") || one_of(value),
            refused("no value, or user, mcs or topo"),
        ),
        "hint" => (
            value.split(',').all(|word| word.is_empty() || one_of(word)),
            refused_later("compute_bound, memory_bound, multithread or nomultithread", Releases::ALL),
        ),
        "open-mode" => (value.starts_with(['a', 'A', 't', 'T']), refused("append or truncate")),
        "wait-all-nodes" => (integer(value).is_some_and(|n| n <= 1), refused("0 or 1")),
        "kill-on-invalid-dep" => (one_of(value), refused("yes or no")),
        "distribution" => (distribution(value), refused("block, cyclic, plane=N or arbitrary")),
        "gpu-bind" => {
            let kind =
                value.strip_prefix("verbose").unwrap_or(value).trim_start_matches(',').split(':').next().unwrap_or("");
            // Slurm compares only the start of `closest` and `none`: in 22.05, only their first letter.
            let releases = if kind.starts_with(['c', 'C', 'n', 'N']) { Releases::since(2411) } else { Releases::ALL };
            (
                kind.is_empty() || one_of(kind) || kind.starts_with("closest") || kind.starts_with("none"),
                Complaint { releases, ..refused("closest, none, single:N, per_task:N, map_gpu:… or mask_gpu:…") },
            )
        }
        "begin" | "deadline" => (could_be_date(value), refused("a time such as 16:00, now+1hour or 2030-01-20T12:00")),
        _ => return None,
    };
    (!good).then_some(complaint)
}

/// A decimal number as `strtol` reads it, with nothing after it.
pub fn integer(text: &str) -> Option<u64> {
    text.trim_ascii().parse::<u64>().ok().filter(|&n| n <= i32::MAX as u64)
}

/// A time limit in minutes, rounded up. 0 means no limit.
pub fn minutes(text: &str) -> Option<u64> {
    if ["-1", "infinite", "unlimited"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some(0);
    }
    let number = |field: &str| field.parse::<u32>().ok().filter(|_| !field.starts_with('+')).map(u64::from);
    let (days, clock) = match text.split_once('-') {
        Some(("", rest)) => return number(rest).map(|_| 0),
        Some((days, "")) => (Some(number(days)?), "0"),
        Some((days, clock)) => (Some(number(days)?), clock),
        None => (None, text),
    };
    let seconds = match (days, &clock.split(':').map(number).collect::<Option<Vec<_>>>()?[..]) {
        (None, [minutes]) => minutes * 60,
        (None, [minutes, seconds]) => minutes * 60 + seconds,
        (_, [hours]) => hours * 3600,
        (_, [hours, minutes]) => hours * 3600 + minutes * 60,
        (_, [hours, minutes, seconds]) => hours * 3600 + minutes * 60 + seconds,
        _ => return None,
    };
    Some(days.unwrap_or(0) * 1440 + seconds.div_ceil(60))
}

/// Minutes as people say them: `2 h 30 min`.
pub fn spell_minutes(minutes: u64) -> String {
    let units = [(minutes / 1440, "d"), (minutes / 60 % 24, "h"), (minutes % 60, "min")];
    let spelt: Vec<_> = units.iter().filter(|unit| unit.0 > 0).map(|(n, unit)| format!("{n} {unit}")).collect();
    if spelt.is_empty() { "no limit".into() } else { spelt.join(" ") }
}

pub fn megabytes(text: &str) -> Option<u64> {
    let text = text.trim_ascii_start();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '+');
    let number = text[..text.len() - unit.len()].parse::<u64>().ok()?;
    match unit.to_ascii_uppercase().as_str() {
        "K" | "KB" => Some(number.div_ceil(1024)),
        "" | "M" | "MB" => Some(number),
        "G" | "GB" => number.checked_mul(1 << 10),
        "T" | "TB" => number.checked_mul(1 << 20),
        _ => None,
    }
}

pub fn spell_megabytes(megabytes: u64) -> String {
    match megabytes {
        1.. if megabytes.is_multiple_of(1 << 20) => format!("{}T", megabytes >> 20),
        1.. if megabytes.is_multiple_of(1 << 10) => format!("{}G", megabytes >> 10),
        _ => format!("{megabytes}M"),
    }
}

/// The least and the most nodes.
pub fn node_range(text: &str) -> Option<(u64, u64)> {
    let count = |text: &str| match text.strip_suffix(['k', 'K']) {
        Some(thousands) => integer(thousands).map(|n| n * 1024),
        None => integer(text),
    };
    match text.split_once('-') {
        None => count(text).map(|n| (n, n)),
        Some((min, max)) => {
            let (min, max) = (if min.is_empty() { 1 } else { count(min)? }, count(max)?);
            (max == 0 || min <= max).then_some((min.max(1), if max == 0 { u64::from(u32::MAX) } else { max }))
        }
    }
}

fn check_nodes(value: &str) -> Option<Complaint> {
    let complaint = refused("a count, or MIN-MAX");
    if value.contains([',', ':']) && array(value).is_some() {
        return Some(Complaint { releases: Releases::before(2302), ..complaint });
    }
    match node_range(value) {
        None => Some(complaint),
        Some((min, _)) => (min == 0).then_some(Complaint { at_once: false, ..complaint }),
    }
}

/// GPUs asked for by one option.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gpus<'t> {
    pub count: u64,
    pub model: Option<&'t str>,
}

/// `[TYPE:]COUNT`, or a bare type.
pub fn gpus(text: &str) -> Option<Gpus<'_>> {
    let is_model = |word: &str| word.contains(|c: char| c.is_ascii_alphabetic()) && !word.contains(['$', '<', '{']);
    let one = |item| match *str::split(item, [':', '=']).collect::<Vec<_>>() {
        [model] if is_model(model) => Some(Gpus { count: 1, model: Some(model) }),
        [count] => Some(Gpus { count: integer(count)?, model: None }),
        [model, count] if !model.is_empty() => Some(Gpus { count: integer(count)?, model: Some(model) }),
        _ => None,
    };
    let mut items = text.split(',').filter(|item| !item.is_empty()).map(one);
    items.try_fold(Gpus { count: 0, model: None }, |all, item| {
        item.map(|item| Gpus { count: all.count + item.count, ..item })
    })
}

fn gres_items(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    text.split(',').filter(|item| !item.is_empty()).map(|item| {
        let item = item.strip_prefix("gres/").or(item.strip_prefix("gres:")).unwrap_or(item);
        item.split_once([':', '=']).map_or((item, None), |(name, rest)| (name, Some(rest)))
    })
}

/// The GPUs on each node that a `--gres` value asks for.
pub fn gres_gpus(text: &str) -> Option<Gpus<'_>> {
    gres_items(text).filter(|item| item.0 == "gpu").try_fold(Gpus { count: 0, model: None }, |all, (_, rest)| {
        let rest = rest.map(|rest| rest.strip_suffix(":no_consume").unwrap_or(rest));
        let item = rest.map_or(Some(Gpus { count: 1, model: None }), |rest| gpus(rest).filter(|_| !rest.is_empty()))?;
        Some(Gpus { count: all.count + item.count, ..item })
    })
}

/// Is this the name of a well-known GPU model?
pub fn is_gpu_model(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    ["a100", "h100", "h200", "v100", "p100", "b200", "a40", "l40", "a6000", "mi250", "mi300", "rtx", "tesla"]
        .iter()
        .any(|model| word.starts_with(model))
}

fn check_gres(value: &str) -> Option<Complaint> {
    let wanted = "gpu:COUNT or gpu:TYPE:COUNT";
    let is_doubtful = |name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == 's');
        name != "gpu" && stem.eq_ignore_ascii_case("gpu") || is_gpu_model(name)
    };
    match value {
        _ if gres_gpus(value).is_none() || gres_items(value).any(|item| integer(item.0).is_some_and(|n| n > 0)) => {
            Some(refused_later(wanted, Releases::ALL))
        }
        _ if gres_items(value).any(|item| is_doubtful(item.0)) => {
            Some(Complaint { certain: false, ..refused_later(wanted, Releases::ALL) })
        }
        _ if value.starts_with("gres:") => Some(refused_later(wanted, Releases::since(2311))),
        _ if value.is_empty() || value.contains('=') || value.ends_with(',') || value.starts_with("gres/") => {
            Some(refused_later(wanted, Releases::before(2302)))
        }
        _ => None,
    }
}

fn check_gpus(option: &str, value: &str) -> Option<Complaint> {
    let wanted = "COUNT or TYPE:COUNT";
    match gpus(value) {
        // Later releases read the count only as far as its digits go.
        None if option == "gpus-per-task"
            && value.rsplit(':').next().is_some_and(|count| count.parse::<i64>().is_err()) =>
        {
            Some(refused_later(wanted, Releases::before(2302)))
        }
        None => Some(refused_later(wanted, Releases::ALL)),
        Some(Gpus { model: Some("gpu" | "all" | "auto" | "max"), .. }) => {
            Some(Complaint { certain: false, ..refused_later(wanted, Releases::ALL) })
        }
        Some(_) => value.contains('=').then_some(refused_later(wanted, Releases::before(2302))),
    }
}

/// The indices of a job array.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Indices {
    pub first: u64,
    pub last: u64,
    pub count: u64,
}

pub fn array(text: &str) -> Option<Indices> {
    let list = text.split('%').next().unwrap_or("");
    let mut all = Indices { first: u64::MAX, last: 0, count: 0 };
    for item in list.split(',').filter(|item| !item.is_empty()) {
        let item = item.trim_matches(['[', ']']);
        let (range, step) = item.split_once(':').filter(|(range, _)| range.contains('-')).unwrap_or((item, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last, step) = (integer(first)?, integer(last)?, integer(step)?);
        let steps = last.checked_sub(first)?.checked_div(step)?;
        all = Indices {
            first: all.first.min(first),
            last: all.last.max(first + steps * step),
            count: all.count + steps + 1,
        };
    }
    Some(Indices { first: all.first.min(all.last), ..all })
}

fn dependency(text: &str) -> bool {
    let is_id = |id: &str| {
        id.starts_with(|c: char| c.is_ascii_digit())
            && id != "0"
            && id.chars().all(|c| c.is_ascii_digit() || "_+*".contains(c))
    };
    let kinds = ["after", "afterany", "afterok", "afternotok", "aftercorr", "afterburstbuffer", "expand"];
    text.split([',', '?']).all(|item| match item.split_once(':') {
        Some((kind, ids)) => kinds.iter().any(|known| known.eq_ignore_ascii_case(kind)) && ids.split(':').all(is_id),
        None => matches!(item, "" | "0") || item.eq_ignore_ascii_case("singleton") || is_id(item),
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal {
    pub number: u32,
    /// `B:`: it goes to the batch shell alone, and not to the steps.
    pub to_batch_shell: bool,
}

pub fn signal_number(name: &str) -> Option<u32> {
    let upper = name.to_ascii_uppercase();
    let named = SIGNALS.iter().find(|signal| signal.0 == upper.strip_prefix("SIG").unwrap_or(&upper));
    named.map(|signal| signal.1).or(name.parse().ok().filter(|&number| number != 0).map(i32::cast_unsigned))
}

pub fn signal(text: &str) -> Option<Signal> {
    let name = text.trim_start_matches(['B', 'R', 'b', 'r']);
    let to_batch_shell = text[..text.len() - name.len()].contains(['B', 'b']);
    let name = if name.len() < text.len() { name.strip_prefix(':').unwrap_or(name) } else { name };
    let (name, lead) = name.split_once('@').unwrap_or((name, ""));
    (lead.is_empty() || lead.parse::<u16>().is_ok())
        .then_some(Signal { number: signal_number(name.trim_ascii())?, to_batch_shell })
}

fn distribution(text: &str) -> bool {
    let methods = ["block", "cyclic", "fcyclic", "cfull", "plane", "arbitrary", "hostfile", "pack", "nopack", "*"];
    text.to_ascii_lowercase()
        .split([':', ','])
        .all(|word| methods.iter().any(|method| method.starts_with(word.split('=').next().unwrap_or(""))))
}

fn could_be_date(text: &str) -> bool {
    let words = ["now", "today", "tomorrow", "midnight", "noon", "elevenses", "fika", "teatime", "uts"];
    text.starts_with(|c: char| c.is_ascii_digit()) && text.contains([':', '-', '/', '.'])
        || text.len() >= 4 && text.bytes().all(|b| b.is_ascii_digit())
        || text.is_empty()
        || words.iter().any(|word| text.to_ascii_lowercase().starts_with(word))
}
