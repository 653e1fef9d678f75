//! How accelerate, DeepSpeed, JAX and MPI find a process's rank.

use super::groups::{self, Joining};
use super::{Evaluator, devices, integer, set_up_unseen};
use crate::doubt::Doubts;
use crate::job::program::Setting;
use crate::job::program::effects::{Framework, Source};
use crate::job::program::invocation::MpiWorld;
use crate::python::{Call, Flow, Kind, Value, Variable};
use crate::text::source::Span;
use crate::tools::python::Gives;

pub fn query<'a>(python: &mut Evaluator<'a, '_, '_>, what: Gives, call: &Call<'a>) -> Value<'a> {
    let (state, span) = (python.host.state, call.span);
    let of_default_group =
        groups::is_initialised(python) == Some(true) && call.values().all(Value::is_none);
    match what {
        Gives::GroupRank | Gives::GroupSize if !of_default_group => Value::SOME_NUMBER,
        Gives::GroupRank => python.field(state, groups::RANK).into(),
        Gives::GroupSize => python.field(state, groups::SIZE).into(),
        Gives::IsInitialised => groups::is_initialised(python).into(),
        Gives::IsUnderTorchrun => is_set(python, "TORCHELASTIC_RUN_ID", span),
        Gives::True => true.into(),
        Gives::HasGpu => devices::visible(python).map(|count| count > 0).into(),
        Gives::GpuCount => match devices::visible(python) {
            Some(count) => {
                Value::from(count as i64).derived(python.host.origin(Source::GpuCount(span, count)))
            }
            None => Value::SOME_NUMBER,
        },
        Gives::CurrentGpu => python.field(state, devices::CURRENT).into(),
        Gives::MpiRank | Gives::MpiSize | Gives::MpiLocalRank | Gives::MpiLocalSize => {
            of_mpi(python, what, span)
        }
        Gives::HostName if call.args.is_empty() => {
            python.host.effects.asks_host_name = true;
            python.symbol(python.host.invocation.worker.host().symbol())
        }
        Gives::HostName | Gives::Argument => call.arg(0).into(),
        Gives::NodeCores => Value::SOME_NUMBER.derived(python.host.origin(Source::NodeCores(span))),
        Gives::Object(name) => Kind::Library(name).into(),
    }
}

pub fn is_set<'a>(python: &mut Evaluator<'a, '_, '_>, name: &'a str, span: Span) -> Value<'a> {
    match python.getenv(name, span) {
        Variable::Set(value) => Value::from(true).derived(value.origin),
        Variable::Unset(origin) | Variable::Unlikely(origin) => Value::from(false).derived(origin),
        Variable::Unknown => Value::UNKNOWN,
    }
}

fn of_mpi<'a>(python: &mut Evaluator<'a, '_, '_>, what: Gives, span: Span) -> Value<'a> {
    let host = &mut python.host;
    if host.invocation.mpi == MpiWorld::Apart {
        host.effects.uses_mpi = true;
        // An MPI that finds Slurm's variables may fail in other ways.
        host.unseen.get_or_insert(span);
        return i64::from(matches!(what, Gives::MpiSize | Gives::MpiLocalSize)).into();
    }
    let (worker, team) = (host.invocation.worker, host.invocation.team);
    (host.effects.uses_mpi, host.effects.tells_workers_apart) = (true, true);
    host.doubts |= team.doubts();
    host.doubts |= Doubts::MPI_FOR_SLURM.when(host.invocation.mpi == MpiWorld::JoinedBySlurm);
    let n = match what {
        _ if host.invocation.mpi == MpiWorld::Unknown => None,
        Gives::MpiRank => Some(worker.rank),
        Gives::MpiLocalRank => Some(worker.local),
        Gives::MpiSize => team.total.map(|total| total.n),
        _ => team.per_node.map(|each| each.n),
    };
    n.map_or(Value::SOME_NUMBER, |n| (n as i64).into())
}

pub fn accelerator<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) -> Flow<'a, ()> {
    // On CPUs it also looks for MPI, and handlers may give it another rendezvous.
    if call
        .written("cpu")
        .is_some_and(|cpu| python.truth(cpu) != Some(false))
    {
        set_up_unseen(python, call.span);
        return Ok(());
    }
    partial_state(python, Framework::Accelerate, call.span)
}

pub fn transformers<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) -> Flow<'a, ()> {
    // With no ranks, the Trainer spreads each batch over all the GPUs that it sees.
    python.host.effects.drives_several_gpus = true;
    let uses_deepspeed = python
        .host
        .invocation
        .args
        .iter()
        .any(|arg| arg.text.starts_with("--deepspeed"));
    // DeepSpeed may then ask MPI for the ranks.
    if (uses_deepspeed || call.written("deepspeed").is_some())
        && integer(python, "LOCAL_RANK", call.span).is_none()
    {
        set_up_unseen(python, call.span);
    }
    partial_state(python, Framework::Transformers, call.span)
}

/// accelerate is distributed if `LOCAL_RANK` is set, and otherwise takes itself to be the only process.
fn partial_state<'a>(
    python: &mut Evaluator<'a, '_, '_>,
    framework: Framework,
    span: Span,
) -> Flow<'a, ()> {
    let is_known = |framework| matches!(framework, Framework::Accelerate | Framework::Transformers);
    if python
        .host
        .effects
        .groups
        .iter()
        .any(|group| is_known(group.framework) && !group.site.is_conditional())
    {
        return Ok(());
    }
    let has_rank = is_set(python, "LOCAL_RANK", span);
    let local = match integer(python, "LOCAL_RANK", span).filter(|local| local.int() != Some(-1)) {
        None if groups::is_initialised(python) == Some(false) => {
            let one = Value::from(1).derived(has_rank.origin);
            groups::note(python, Joining::new(framework, 0.into(), one), span);
            devices::use_index(python, Value::NONE, span);
            return Ok(());
        }
        Some(local) if python.truth(has_rank) == Some(true) => local,
        _ => {
            set_up_unseen(python, span);
            return Ok(());
        }
    };
    if groups::is_initialised(python) == Some(false) {
        let joining = groups::from_environment(python, framework, [None, None], span)?;
        groups::join(
            python,
            Joining {
                uses_nccl: true,
                ..joining
            },
            span,
        );
    }
    let index = local
        .int()
        .zip(devices::visible(python))
        .and_then(|(local, count)| local.checked_rem(count as i64));
    devices::set_device(python, Value::from(index).derived(local.origin), span);
    Ok(())
}

/// Unless all five of its variables are set, DeepSpeed asks MPI and sets them.
pub fn deepspeed<'a>(
    python: &mut Evaluator<'a, '_, '_>,
    call: &Call<'a>,
    picks_device: bool,
) -> Flow<'a, ()> {
    let span = call.span;
    if groups::is_initialised(python) == Some(false) {
        let names = [
            "RANK",
            "WORLD_SIZE",
            "LOCAL_RANK",
            "MASTER_ADDR",
            "MASTER_PORT",
        ];
        let found = names.map(|name| {
            let is_set = is_set(python, name, span);
            python.truth(is_set)
        });
        let has_own_rendezvous = ["init_method", "rank", "world_size"]
            .iter()
            .any(|name| call.keyword(name).is_some());
        let may_ask_mpi = call
            .written("auto_mpi_discovery")
            .is_none_or(|wanted| python.truth(wanted) != Some(false));
        let joining = if has_own_rendezvous
            || may_ask_mpi && !found.contains(&Some(false)) && found.contains(&None)
        {
            Joining::new(Framework::Deepspeed, Value::UNKNOWN, Value::UNKNOWN)
        } else if may_ask_mpi && found.contains(&Some(false)) {
            let [rank, size, local] = [Gives::MpiRank, Gives::MpiSize, Gives::MpiLocalRank]
                .map(|what| of_mpi(python, what, span));
            for (name, value) in
                names
                    .into_iter()
                    .zip([rank, size, local, Value::UNKNOWN, Value::UNKNOWN])
            {
                python.setenv(name.into(), python.shown(value).into(), span);
            }
            Joining::new(Framework::Deepspeed, rank, size)
        } else {
            groups::from_environment(python, Framework::Deepspeed, [None, None], span)?
        };
        groups::join(
            python,
            Joining {
                uses_nccl: true,
                ..joining
            },
            span,
        );
    }
    if picks_device {
        let local = integer(python, "LOCAL_RANK", span);
        devices::set_device(python, local.into(), span);
    }
    Ok(())
}

/// JAX takes from Open MPI or from a Slurm step whatever it is not told, the one GPU that it opens included.
pub fn jax<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) {
    let span = call.span;
    let passed = |position, name| call.get(position, name).filter(|value| !value.is_none());
    let [size, rank, local] = match call.keyword("cluster_detection_method") {
        Some(_) => [None; 3],
        None => detected_by_jax(python, span),
    };
    let size = passed(1, "num_processes").or(size);
    let rank = passed(2, "process_id").or(rank);
    let is_listed = matches!(
        (python.host.invocation.environment)("JAX_LOCAL_DEVICE_IDS"),
        Setting::Set(_)
    ) || python.own_variable("JAX_LOCAL_DEVICE_IDS").is_some();
    groups::note(
        python,
        Joining::new(Framework::Jax, rank.into(), size.into()),
        span,
    );
    match passed(3, "local_device_ids") {
        Some(ids) => python
            .items(ids)
            .unwrap_or(vec![ids])
            .into_iter()
            .for_each(|id| devices::use_index(python, id, span)),
        None => devices::use_index(python, local.filter(|_| !is_listed).into(), span),
    }
}

/// The number of processes, a process's rank, and its rank on its node. Open MPI's variables come before Slurm's.
fn detected_by_jax<'a>(python: &mut Evaluator<'a, '_, '_>, span: Span) -> [Option<Value<'a>>; 3] {
    let names = if python.host.invocation.mpi == MpiWorld::Joined {
        [
            "OMPI_COMM_WORLD_SIZE",
            "OMPI_COMM_WORLD_RANK",
            "OMPI_COMM_WORLD_LOCAL_RANK",
        ]
    } else {
        let in_step = is_set(python, "SLURM_STEP_NODELIST", span);
        if python.truth(in_step) != Some(true) {
            return [None; 3];
        }
        ["SLURM_NTASKS", "SLURM_PROCID", "SLURM_LOCALID"]
    };
    names.map(|name| integer(python, name, span))
}

pub fn horovod<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) {
    let (rank, size) = (
        of_mpi(python, Gives::MpiRank, call.span),
        of_mpi(python, Gives::MpiSize, call.span),
    );
    groups::note(
        python,
        Joining::new(Framework::Horovod, rank, size),
        call.span,
    );
}
