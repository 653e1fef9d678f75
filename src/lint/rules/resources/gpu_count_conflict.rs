use crate::lint::rules::prelude::*;
use crate::slurm::Request;

pub fn check(report: &mut Report) {
    for options in &report.job.header.components {
        let request = Request::new(options, false);
        let conflict = mixed_types(options)
            .map(|found| (Releases::ALL, found))
            .or_else(|| Some((strict_releases(&request), refusal(&request, options)?)));
        let uncounted = request.gpus_per_task.count().filter(|_| {
            !has_task_count(&request)
                && options.unread.is_empty()
                && conflict.as_ref().is_none_or(|found| found.0 != Releases::ALL)
        });
        if let Some(each) = uncounted {
            without_task_count(report, &request, each);
        } else if let Some((releases, (message, first, second))) = conflict {
            let message = format!("{message}, so sbatch refuses the script");
            report
                .on(releases, Severity::Error, Effect::Refused, first, message)
                .map(|finding| finding.also(second, "").help("make the counts agree, or ask for GPUs in one way only"));
        } else if let (Some(gres), Some(each)) = (request.gres_gpus.count(), request.gpus_per_node.count()) {
            both_spellings(report, options, gres, each);
        }
    }
}

/// sbatch takes --nodes for a task count too, but not if --cpus-per-task is given.
fn has_task_count(request: &Request) -> bool {
    request.tasks.or(request.gpus).is_given()
        || request.nodes.is_given() && (request.tasks_per_node.is_given() || !request.cpus_per_task.is_given())
}

fn without_task_count(report: &mut Report, request: &Request, each: Count) {
    if report.job.subject.fragment {
        return;
    }
    let releases = if request.tasks_per_node.is_given() { Releases::since(2302) } else { Releases::ALL };
    let message = "sbatch refuses --gpus-per-task with no task count, unless its command line gives one";
    report.on(releases, Severity::Warning, Effect::Refused, each.span, message).map(|finding| {
        finding.help("add --ntasks, or if it is given at submission, `# sbatchlint: assume --ntasks=8`")
    });
}

/// Slurm 22.05 takes a job on several nodes whose tasks would just fill one of them, where 24.11 refuses it.
fn strict_releases(request: &Request) -> Releases {
    let fitting = request.node_gpus().count().zip(request.gpus_per_task.count()).and_then(|(all, each)| all.per(each));
    let fills_one = request.nodes.count().is_some_and(|nodes| nodes.n > 1)
        && !request.tasks_per_node.or(request.gpus).is_given()
        && fitting.zip(request.tasks.or(request.nodes).count()).is_some_and(|(fitting, tasks)| fitting.n == tasks.n);
    if fills_one { Releases::since(2411) } else { Releases::ALL }
}

fn refusal(request: &Request, options: &Options) -> Option<(String, Span, Span)> {
    let (total, on_node, per_task) = (request.gpus.count(), request.node_gpus().count(), request.gpus_per_task.count());
    let (nodes, tasks, tasks_on_node) = (request.nodes.count(), request.tasks.count(), request.tasks_per_node.count());
    let more_nodes_than_tasks = nodes.zip(tasks).is_some_and(|(nodes, tasks)| tasks.n < nodes.n);
    let nodes = nodes.map(|nodes| request.no_more_than_tasks(nodes));
    let gpus = |count: Count| plural(count.n, "GPU");
    let says =
        |wrong: bool, message: String, first: Count, second: Count| wrong.then_some((message, first.span, second.span));
    let no_count = !request.tasks.or(request.tasks_per_node).is_given() && options.unread.is_empty();
    let all_tasks = tasks.or(tasks_on_node.zip(nodes).map(|(each, nodes)| each.times(nodes)));
    let checks = [
        total.zip(nodes).and_then(|(total, nodes)| {
            says(total.n < nodes.n, format!("{} cannot cover {} nodes", gpus(total), nodes.n), total, nodes)
        }),
        total.zip(on_node).and_then(|(total, each)| {
            let wrong = total.per(each).is_none_or(|implied| nodes.is_some_and(|nodes| nodes.n != implied.n));
            says(wrong, format!("{} in all is not {} on each node", gpus(total), each.n), total, each)
        }),
        total.zip(per_task).and_then(|(total, each)| {
            let tasks = all_tasks.or(nodes.filter(|_| no_count && !request.cpus_per_task.is_given()));
            let wrong = total.per(each).is_none_or(|implied| tasks.is_some_and(|tasks| tasks.n != implied.n));
            says(wrong, format!("{} in all is not {} for each task", gpus(total), each.n), total, each)
        }),
        on_node.zip(per_task).and_then(|(on_node, each)| {
            let wrong = on_node.per(each).is_none_or(|implied| match (tasks_on_node, tasks) {
                (Some(asked), _) => asked.n != implied.n,
                (None, Some(tasks)) => {
                    tasks.per(implied).is_none_or(|needed| nodes.is_some_and(|nodes| nodes.n != needed.n))
                }
                (None, None) => no_count && total.is_none() && implied.n > 1,
            });
            says(wrong, format!("{} on a node is not {} for each of its tasks", gpus(on_node), each.n), on_node, each)
        }),
        request.tasks_per_gpu.count().zip(tasks).filter(|_| on_node.is_none() && !more_nodes_than_tasks).and_then(
            |(each, tasks)| {
                says(
                    tasks.per(each).is_none(),
                    format!("{} tasks is not a multiple of {} for each GPU", tasks.n, each.n),
                    each,
                    tasks,
                )
            },
        ),
        tasks.zip(tasks_on_node).filter(|_| per_task.is_some()).and_then(|(tasks, each)| {
            let message =
                format!("GPUs for {} tasks on a node do not fit a job of {}", each.n, plural(tasks.n, "task"));
            says(tasks.n < each.n, message, each, tasks)
        }),
    ];
    checks.into_iter().flatten().next()
}

fn mixed_types(options: &Options) -> Option<(String, Span, Span)> {
    let asked = ["gres", "gpus", "gpus-per-node", "gpus-per-task"].into_iter().filter_map(|name| {
        let setting = options.get(name)?;
        let gpus = if name == "gres" { values::gres_gpus(setting.known()?) } else { values::gpus(setting.known()?) };
        gpus.filter(|gpus| gpus.count > 0).map(|gpus| (gpus.model.is_some(), setting.span()))
    });
    let (typed, untyped) = (asked.clone().find(|asked| asked.0)?, asked.clone().find(|asked| !asked.0)?);
    Some(("one GPU request names a type and another does not".into(), untyped.1, typed.1))
}

fn both_spellings(report: &mut Report, options: &Options, gres: Count, each: Count) {
    let (job, agree) = (report.job, gres.n == each.n);
    let finding = match job.releases().without(Releases::since(2605)) {
        older if !agree && !older.is_empty() => {
            let message = format!("the job gets {} on each node, but srun asks for {}", plural(gres.n, "GPU"), each.n);
            Some(report.warning(if each.n > gres.n { Effect::Crash } else { Effect::Waste }, each.span, message))
        }
        _ => report.on(
            Releases::since(2605),
            Severity::Error,
            Effect::Refused,
            each.span,
            "sbatch refuses --gpus-per-node together with --gres=gpu",
        ),
    };
    // --gpus-per-node stays, since it also sets a variable that the script may read.
    let only_gpus = options.get("gres").filter(|gres| agree && !gres.value().text.contains(','));
    finding.map(|finding| {
        finding
            .also(gres.span, "")
            .help("keep one of the two")
            .safe_fix(only_gpus.and_then(|gres| remove_setting(job, gres)))
    });
}
