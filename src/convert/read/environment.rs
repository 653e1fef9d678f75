//! What each worker starts with: what its launcher gives it, and what an earlier conversion's adapter adds.

use crate::convert::adapter::{Adapter, SAVED_GPUS};
use crate::convert::forwarder;
use crate::convert::outcome::{Outcome, decline};
use crate::convert::words::Word;
use crate::convert::workload::{CpuList, HYDRA, RankArgument, Style, Variable, WorkerEnvironment};
use crate::job::{Job, Launch, Wrapper, WrapperKind};
use crate::shell::eval::{Call, Found};
use crate::shell::options::Setting;
use crate::text::source::Span;
use crate::tools::mpirun::Mpi;

/// `call` is the one in which the worker's words start, and `mappings` are the task's commands that go.
pub fn read(
    job: &Job,
    launch: &Launch,
    style: Style,
    (call, mappings): (usize, &[Span]),
) -> Outcome<WorkerEnvironment> {
    let step = job.step_of(launch);
    let is_inner = |wrapper: &&Wrapper| wrapper.under_launcher || launch.launcher.is_none();
    let earlier = launch
        .wrappers
        .iter()
        .filter(is_inner)
        .find_map(adapter)
        .unwrap_or_default();
    let own = if style == Style::Mpirun && step.is_some_and(|step| step.mpi == Some(Mpi::Hydra)) {
        HYDRA
    } else {
        style.variables()
    };
    let in_task = |realm: u32| realm > 0 && realm == launch.context.realm;
    let mapped = job
        .trace
        .assignments
        .iter()
        .filter(|set| mappings.iter().any(|mapping| mapping.contains(set.span)));
    let added: Vec<Variable> = (earlier
        .variables
        .iter()
        .map(|own| own.0)
        .chain(mapped.map(|set| set.name)))
    .filter_map(Variable::named)
    .collect();
    let given = own
        .iter()
        .filter(|variable| !added.contains(variable) && !earlier.hidden.contains(&variable.name));
    let given: Vec<Variable> = added.iter().chain(given).copied().collect();
    // An adapter shows which launcher the program was written for.
    let relied_on = if earlier.variables.is_empty() {
        given.iter().filter(|own| own.is_usual).copied().collect()
    } else {
        added
    };

    let adapters = adapter_spans(launch);
    let start = launch
        .launcher
        .as_deref()
        .map_or(call, |launcher| launcher.call);
    let reads = job.trace.reads.iter().filter(|read| {
        let is_in_worker = read.calls_before > start
            && (in_task(read.context.realm) || read.calls_before <= launch.program_call);
        is_in_worker
            && read.found != Found::Inherited
            && !mappings
                .iter()
                .chain(&adapters)
                .any(|span| span.contains(read.span))
    });
    let names: Vec<&str> = reads.map(|read| read.name).collect();
    let sets_address = job.trace.assignments.iter().any(|set| {
        let is_in_worker = set.calls_before > start && set.calls_before <= launch.program_call;
        is_in_worker
            && matches!(set.name, "MASTER_ADDR" | "MASTER_PORT")
            && set.span != Span::NOWHERE
            && !mappings.iter().any(|mapping| mapping.contains(set.span))
    });

    let binding = step
        .and_then(|step| step.options.known("gpu-bind"))
        .or(job.header.options().known("gpu-bind"));
    let is_bound = style == Style::Srun
        && launch.layout.gpus_per_task.is_some()
        && launch
            .layout
            .tasks_per_node
            .is_some_and(|tasks| tasks.n > 1)
        && binding != Some("none");
    let listed = step
        .filter(|_| style == Style::Srun)
        .and_then(|step| step.options.get("cpu-bind"));
    let cpus = listed
        .map(|setting| cpu_list(job, launch, setting))
        .transpose()?
        .flatten();
    Ok(WorkerEnvironment {
        read_by_shell: given
            .iter()
            .filter(|variable| names.contains(&variable.name))
            .copied()
            .collect(),
        given,
        relied_on,
        settings: Vec::new(),
        has_own_gpu: is_bound || earlier.picks_gpu,
        has_own_port: earlier.opens_port || sets_address && !style.is_elastic(),
        cpus: cpus.or(earlier.cpus.map(|list| (list, None))),
        rank_argument: match launch
            .launcher
            .as_deref()
            .filter(|launcher| launcher.adds_local_rank)
        {
            Some(launcher) if launcher.is_legacy() => Some(RankArgument::ByTorchVersion),
            Some(_) => Some(RankArgument::Underscore),
            None => earlier.rank_argument,
        },
    })
}

/// The CPUs that `--cpu-bind` lists for each task.
fn cpu_list(
    job: &Job,
    launch: &Launch,
    setting: &Setting,
) -> Outcome<Option<(CpuList, Option<Word>)>> {
    let value = setting.value();
    let kinds = [("mask_cpu", CpuList::Masks), ("map_cpu", CpuList::Numbers)];
    let Some((end, kind)) = kinds
        .into_iter()
        .find_map(|(name, kind)| Some((value.prefix().find(name)? + name.len(), kind)))
    else {
        return Ok(None);
    };
    let list = value.from(job.arena, end + 1);
    let tasks = launch
        .layout
        .tasks_per_node
        .map_or(0, |tasks| tasks.n as usize);
    let is_number = |item: &str| {
        item.trim_start_matches("0x")
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit())
    };
    if list
        .known()
        .is_none_or(|list| list.split(',').count() < tasks || !list.split(',').all(is_number))
    {
        return decline(
            job,
            setting.span(),
            "this --cpu-bind is not known to list the CPUs of each task",
            "write one item for each",
        );
    }
    Ok(Some((kind, Some(Word::spell(job, list, setting.span())?))))
}

fn script<'a>(wrapper: &Wrapper<'a>) -> Option<&'a str> {
    let (WrapperKind::Shell, [_, flag, script, _]) = (wrapper.kind, wrapper.words) else {
        return None;
    };
    script.value.literal().filter(|_| flag.text() == "-c")
}

fn adapter(wrapper: &Wrapper) -> Option<Adapter> {
    Adapter::parse(script(wrapper)?)
}

/// Where the text of a launch's adapters is written.
pub fn adapter_spans(launch: &Launch) -> Vec<Span> {
    let words = launch
        .wrappers
        .iter()
        .filter(|wrapper| is_ours(wrapper))
        .flat_map(|wrapper| wrapper.words);
    words
        .flat_map(|word| word.value.parts)
        .map(|part| part.span)
        .collect()
}

/// Is this the shell that an earlier conversion put before a launcher, for the sake of a signal?
pub fn outlives_signal(wrapper: &Wrapper) -> bool {
    is_ours(wrapper) && script(wrapper).and_then(forwarder::launcher_in).is_some()
}

/// Is it a command of such a shell?
pub fn is_forwarding(job: &Job, call: &Call) -> bool {
    let wrappers = job.launches.iter().flat_map(|launch| &launch.wrappers);
    let mut words = wrappers
        .filter(|own| outlives_signal(own))
        .flat_map(|own| own.words);
    matches!(call.name(), "kill" | "pgrep" | "pkill")
        && words.any(|word| word.word.contains(call.args[0].span()))
}

/// Does this wrapper only pass ranks along? Such a one is replaced, so that adapters never pile up.
pub fn is_ours(wrapper: &Wrapper) -> bool {
    let starts_launcher = |script: &str| {
        let after_trap = forwarder::launcher_in(script);
        let command = after_trap.unwrap_or(script);
        let names_launcher = ["torch", "accelerate", "deepspeed"]
            .iter()
            .any(|name| command.contains(name));
        let has_purpose = after_trap.is_some() && names_launcher
            || command.contains("_rank=")
            || command.contains(SAVED_GPUS);
        has_purpose
            && command.starts_with("exec ")
            && command.ends_with(" \"$@\"")
            && !command.contains([';', '\n', '&'])
    };
    match (wrapper.words, script(wrapper)) {
        ([name, setting], _) => name.text() == "env" && setting.text().starts_with(SAVED_GPUS),
        (_, Some(script)) => starts_launcher(script) || Adapter::parse(script).is_some(),
        _ => false,
    }
}

/// Does the script export `CUDA_VISIBLE_DEVICES=0,1,…`, with just the GPUs that the launch holds on a node?
pub fn lists_all_gpus(launch: &Launch) -> bool {
    let list = launch
        .outer_environment()
        .exported("CUDA_VISIBLE_DEVICES")
        .and_then(|own| own.0.certain());
    list.zip(launch.layout.gpus_per_node)
        .is_some_and(|(list, gpus)| {
            list.split(',')
                .map(|id| id.parse().ok())
                .eq((0..gpus.n).map(Some))
        })
}
