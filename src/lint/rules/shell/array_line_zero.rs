use crate::lint::rules::prelude::*;
use crate::shell::{Kind, Part};

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(array) = job.header.options().get("array") else {
        return;
    };
    let Some(range) = array.known().and_then(values::array) else {
        return;
    };
    // Bounds are exact for the index itself, give or take a constant, and may be too wide after `%`.
    let starts_at_zero = |part: &Part| {
        let width = (range.last - range.first) as i64;
        matches!(part.kind, Kind::Number(bounds) if bounds.min == 0 && bounds.max == width)
    };

    // A script that tests the index has seen to its first task.
    if job
        .trace
        .calls
        .iter()
        .any(|call| tests_array_index(call.context))
    {
        return;
    }
    for call in job.program_calls() {
        let Some(number) = line_number(call).filter(|part| starts_at_zero(part)) else {
            continue;
        };
        report
            .fault(
                Effect::Wrong,
                call.span(),
                format!(
                    "{} counts lines from 1, so task {} gets no line",
                    call.name(),
                    range.first
                ),
            )
            .also(array.span(), "")
            .given(number.marks.doubts())
            .assuming(Doubt::Other("that task is meant to have none"))
            .help("add 1 to the index, as in `$((SLURM_ARRAY_TASK_ID + 1))`")
            .caused_by(array.span())
            .within(job, call.context);
    }
}

/// The array index by which a call picks one line: in `sed -n 3p`, `awk NR==3` or `head -n 3 | tail -n 1`.
fn line_number<'a>(call: &Call<'a>) -> Option<&'a Part<'a>> {
    let name = call.name();
    if !matches!(name, "sed" | "awk" | "head") {
        return None;
    }
    call.args.iter().find_map(|arg| {
        let mut unknown = arg.value.parts.iter().filter(|part| !part.is_text());
        let number = unknown
            .next()
            .filter(|part| part.marks.any(marks::ARRAY_INDEX) && unknown.next().is_none())?;
        let [before, after] =
            [arg.value.prefix(), arg.value.suffix()].map(|text| text.replace(' ', ""));
        let picks_line = match name {
            "sed" => {
                before.is_empty()
                    && matches!(after.as_str(), "p" | "q;d" | "{p;q}" | "{p;q;}" | "!d")
            }
            "awk" => before == "NR==" && (after.is_empty() || after.starts_with('{')),
            _ => {
                let feeds_tail = call
                    .context
                    .piped_into
                    .is_some_and(|next| next.as_str().starts_with("tail "));
                matches!(before.as_str(), "" | "-" | "-n") && after.is_empty() && feeds_tail
            }
        };
        picks_line.then_some(number)
    })
}
