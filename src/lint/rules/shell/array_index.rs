use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(array) = job.header.options().get("array") else {
        return;
    };
    for subscript in job
        .trace
        .subscripts
        .iter()
        .filter(|subscript| subscript.index.has(marks::ARRAY_INDEX) && subscript.length > 1)
        .take(MAX_FINDINGS)
    {
        let Some(bounds) = subscript
            .index
            .bounds()
            .filter(|bounds| bounds.max >= subscript.length as i64)
        else {
            continue;
        };
        // A script that asks for the array's length, or tests the index, has seen to its spare tasks.
        let name = subscript.array;
        if job.trace.measured.contains(&name) || tests_array_index(subscript.context) {
            continue;
        }
        let may_leave = job
            .trace
            .calls
            .iter()
            .any(|call| call.name() == "exit" && call.context.condition.is_some());
        // Bounds are exact for the index itself, give or take a constant, and may be too wide after `%`.
        let range = array
            .known()
            .and_then(values::array)
            .filter(|range| (range.last - range.first) as i64 == bounds.max - bounds.min);
        let is_plain = range.is_some_and(|range| {
            range.last as i64 == bounds.max && !array.value().text.contains([',', ':', '%'])
        });
        report
            .fault(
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
            .given(subscript.index.doubts())
            .assuming_if(range.is_none(), Doubt::Other("no task gets that far up"))
            .assuming_if(may_leave, Doubt::Other("the spare tasks leave first"))
            .assuming_if(
                is_never_read(job, subscript.span),
                Doubt::Usually("nothing needs the value"),
            )
            .help(format!(
                "bash counts from 0, so the indices must be 0-{}",
                subscript.length - 1
            ))
            .caused_by(array.span())
            .unsafe_fix(
                rewrite(job, array.value(), format!("0-{}", subscript.length - 1))
                    .filter(|_| is_plain),
            );
    }
}

/// Does what is read here only go into a variable that the script then leaves alone?
fn is_never_read(job: &Job, span: Span) -> bool {
    let trace = &job.trace;
    let holder = trace.assignments.iter().find(|set| set.span.contains(span));
    holder.is_some_and(|set| {
        let is_fatal = set.context.settings.nounset;
        !is_fatal
            && job.exported_values(set.name).is_empty()
            && trace.reads.iter().all(|read| read.name != set.name)
    })
}
