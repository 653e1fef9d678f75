use crate::lint::rules::prelude::*;
use crate::shell::eval::Condition;

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(array) = job.header.options().get("array") else { return };
    for subscript in job
        .trace
        .subscripts
        .iter()
        .filter(|subscript| subscript.index.has(marks::ARRAY_INDEX) && subscript.length > 1)
        .take(100)
    {
        let Some(bounds) = subscript.index.bounds().filter(|bounds| bounds.max >= subscript.length as i64) else {
            continue;
        };
        let name = job.text(subscript.span).trim_start_matches(['\\', '$', '{']).split('[').next().unwrap_or("");
        // A script that asks for the array's length has seen to its spare tasks.
        if job.subject.script.text.contains(&format!("${{#{name}[")) {
            continue;
        }
        let tests_index = |test: &Condition| {
            job.trace.reads.iter().any(|read| test.span.contains(read.span) && read.value.has(marks::ARRAY_INDEX))
        };
        if subscript.context.conditions().any(tests_index) {
            continue;
        }
        let may_leave = job.trace.calls.iter().any(|call| call.name() == "exit" && call.context.condition.is_some());
        // Bounds are exact for the index itself, give or take a constant, and may be too wide after `%`.
        let range = array
            .known()
            .and_then(values::array)
            .filter(|range| (range.last - range.first) as i64 == bounds.max - bounds.min);
        let sure = range.is_some() && !subscript.index.has(Marks::ASSUMED) && !may_leave;
        let is_plain =
            range.is_some_and(|range| range.last as i64 == bounds.max && !array.value().text.contains([',', ':', '%']));
        report
            .add(
                Severity::error_if(sure),
                Effect::Wrong,
                subscript.span,
                format!(
                    "the index goes up to {}, and the {} items of {name} end at {}",
                    bounds.max,
                    subscript.length,
                    subscript.length - 1
                ),
            )
            .also(array.span(), "")
            .help(format!("bash counts from 0, so the indices must be 0-{}", subscript.length - 1))
            .caused_by(array.span())
            .unsafe_fix(rewrite(job, array.value(), format!("0-{}", subscript.length - 1)).filter(|_| is_plain));
    }
}
