//! Sends each library call to the code that knows what it does.

use super::{
    Evaluator, dataclasses, devices, frameworks, groups, hydra, lightning, processes,
    set_up_unseen, toolkits,
};
use crate::job::program::effects::PoolKind;
use crate::python::{self, Call, Flow, Value};
use crate::text::bytes::first_dotted;
use crate::tools::python::{self as tables, Function};

pub fn call<'a>(python: &mut Evaluator<'a, '_, '_>, path: &'a str, call: &Call<'a>) -> Flow<'a> {
    let Some(function) = tables::function(path) else {
        return call_unknown(python, path, call);
    };
    match function {
        Function::Query(what) => return Ok(frameworks::query(python, what, call)),
        Function::Device => return Ok(devices::device(python, call)),
        Function::TcpStore => return Ok(groups::tcp_store(python, call)),
        Function::Process => return Ok(processes::process(python, call)),
        Function::HfArgumentParser => return dataclasses::parser(python, path, call),
        Function::ParseDataclasses => return dataclasses::parse(python, path, call),
        Function::InitProcessGroup => groups::init_process_group(python, call)?,
        Function::InitDeviceMesh => groups::init_device_mesh(python, call)?,
        Function::DestroyProcessGroup => {
            python.set_field(python.host.state, groups::INITIALISED, false.into())
        }
        Function::Accelerator => frameworks::accelerator(python, call)?,
        Function::TransformersTrainer => frameworks::transformers(python, call)?,
        Function::DeepspeedInitDistributed => frameworks::deepspeed(python, call, false)?,
        Function::DeepspeedInitialize => frameworks::deepspeed(python, call, true)?,
        Function::JaxInitialize => frameworks::jax(python, call),
        Function::HorovodInit => frameworks::horovod(python, call),
        Function::Lightning => lightning::trainer(python, path, call),
        Function::LightningCli => lightning::command_line(python, call),
        Function::Ignite => toolkits::ignite(python, call),
        Function::OpenMmLab => toolkits::open_mm_lab(python, call)?,
        Function::WorkerPerGpu { name, keyword } => match call.get(1, keyword).and_then(Value::int)
        {
            // With one GPU it only calls the function.
            Some(..=1) => set_up_unseen(python, call.span),
            _ => processes::launcher(python, name, call.span),
        },
        Function::Vllm => {
            processes::vllm(python, call);
            return call_unknown(python, path, call);
        }
        Function::LightningCluster => python.host.has_cluster_plugin = true,
        Function::SetDevice => devices::set_device(python, call.get(0, "device").into(), call.span),
        Function::DistributedDataParallel => devices::distributed_data_parallel(python, call),
        Function::DataParallel => python.host.effects.drives_several_gpus = true,
        Function::Spawn => processes::spawn(python, call)?,
        Function::StartProcess => processes::start(python, call)?,
        Function::Subprocess => processes::subprocess(python, call),
        Function::Launcher(name) => processes::launcher(python, name, call.span),
        Function::Cluster => {
            python.host.effects.reaches_nodes = true;
            set_up_unseen(python, call.span);
        }
        Function::Pool {
            keyword,
            position,
            defaults_to_cores,
        } => {
            processes::pool(
                python,
                call.get(position, keyword),
                defaults_to_cores,
                match path.rsplit('.').next() {
                    Some("DataLoader") => PoolKind::Loaders,
                    Some("set_num_threads") => PoolKind::Threads,
                    _ => PoolKind::Processes,
                },
                call.span,
            );
        }
        Function::CommandLine if call.arg(0).is_some_and(|given| python.is_function(given)) => {
            python.call(call.args[0], Call::unknown(call.span))?;
        }
        Function::CommandLine => set_up_unseen(python, call.span),
    }
    Ok(Value::UNKNOWN)
}

/// A call that no table lists is judged by its library and its name.
fn call_unknown<'a>(
    python: &mut Evaluator<'a, '_, '_>,
    path: &'a str,
    call: &Call<'a>,
) -> Flow<'a> {
    devices::note_uses(python, path, call);
    hydra::note_call(python, path, call);
    let package = first_dotted(path);
    let runs_code = matches!(package, "exec" | "importlib" | "runpy");
    let is_inert = (python::is_standard(package)
        || tables::is_inert(package)
        || tables::is_inert_if_installed(package)
        || package == path)
        && !runs_code;
    python.host.effects.uses_mpi |= package == "mpi4py";
    if !is_inert && !package.is_empty() {
        python.host.unseen.get_or_insert(call.span);
    }
    let is_given_code = || call.values().any(|value| python.is_interesting_code(value));
    let may_set_up = !is_inert && tables::may_set_up(path);
    if may_set_up || (!is_inert || package == "threading") && is_given_code() {
        set_up_unseen(python, call.span);
    }
    if may_set_up || !is_inert && tables::may_change_arguments(path) || path == "random.shuffle" {
        call.values().for_each(|value| python.forget(value));
    }
    Ok(if path == "print" {
        Value::NONE
    } else {
        Value::UNKNOWN
    })
}
