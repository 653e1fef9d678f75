//! Lightning's `Trainer` and `Fabric`, which choose between torchrun, Slurm and starting processes themselves.

use super::groups::{self, Joining};
use super::{Evaluator, devices, frameworks, integer, set_up_unseen, site};
use crate::job::program::effects::{Framework, LightningAge, LightningFault};
use crate::python::{Call, Kind, Value, Variable};
use crate::text::source::Span;

/// Options of `Trainer` that release 2.0 no longer has.
const DROPPED_OPTIONS: [&str; 5] = [
    "gpus",
    "distributed_backend",
    "resume_from_checkpoint",
    "replace_sampler_ddp",
    "auto_lr_find",
];

/// What the program asks for.
struct Asked {
    devices: Option<i64>,
    nodes: Option<i64>,
    /// It checks its counts and forms a group only then.
    is_distributed: Option<bool>,
}

pub fn trainer<'a>(python: &mut Evaluator<'a, '_, '_>, path: &str, call: &Call<'a>) {
    let is_written = |name: &&str| call.written(name).is_some();
    python.host.effects.lightning_age = if DROPPED_OPTIONS.iter().any(is_written) {
        LightningAge::Old
    } else if path.starts_with("pytorch_lightning.") {
        LightningAge::Any
    } else {
        LightningAge::New
    };
    let nodes = call.get(3, "num_nodes");
    let effects = &mut python.host.effects;
    effects.lightning_needs_one_node = (effects.lightning.is_none()
        || effects.lightning_needs_one_node)
        && !call.more_args
        && nodes.is_none_or(|nodes| nodes.int() == Some(1) && nodes.origin.is_none());
    let asked = asked(python, call);
    set_up(python, call, asked);
}

/// `LightningCLI`. The counts are in its settings, which the rules read.
pub fn command_line<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) {
    set_up(
        python,
        call,
        Asked {
            devices: None,
            nodes: None,
            is_distributed: None,
        },
    );
}

fn set_up<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>, asked: Asked) {
    let span = call.span;
    let elastic = frameworks::is_set(python, "TORCHELASTIC_RUN_ID", span);
    // A list of plug-ins that is not known may hold a cluster environment.
    let has_unknown_plugins = call
        .written("plugins")
        .is_some_and(|plugins| plugins.kind == Kind::Unknown);
    let fault = match python.truth(elastic) {
        _ if python.host.has_cluster_plugin || has_unknown_plugins => None,
        Some(true) => under_torchrun(python, &asked, span),
        Some(false) if is_under_slurm(python, span) => under_slurm(python, &asked, span),
        _ => None,
    };
    let site = site(python, span);
    python.host.effects.lightning.get_or_insert((site, fault));
    // It sets rank variables and picks a GPU when training starts.
    set_up_unseen(python, span);
}

fn asked<'a>(python: &mut Evaluator<'a, '_, '_>, call: &Call<'a>) -> Asked {
    let accelerator = call
        .keyword("accelerator")
        .or(call.arg(0))
        .map_or(Some("auto"), Value::known_text);
    let on_gpus = matches!(accelerator, Some("auto" | "gpu" | "cuda"));
    let given = call
        .written("devices")
        .or(call.written("gpus"))
        .or(call.keyword("devices"))
        .or(call.arg(2));
    let listed = |text: &str| text.split(',').filter(|id| !id.trim().is_empty()).count() as i64;
    let devices = match given.map_or(Kind::Str("auto"), |given| given.kind) {
        Kind::Int(-1) | Kind::Str("auto" | "-1") => devices::visible(python)
            .filter(|_| on_gpus)
            .map(|count| count as i64),
        Kind::Int(count) => Some(count),
        Kind::Str(text) if crate::python::is_known(text) => {
            text.trim().parse().ok().or(Some(listed(text)))
        }
        kind => python.items(kind.into()).map(|ids| ids.len() as i64),
    };
    let devices = devices.filter(|&count| count > 0);
    if let Some(count) = devices.filter(|_| on_gpus) {
        devices::use_index(python, (count - 1).into(), call.span);
    }
    let nodes = call
        .keyword("num_nodes")
        .or(call.arg(3))
        .map_or(Some(1), Value::int);
    let is_several = [devices, nodes]
        .into_iter()
        .flatten()
        .any(|count| count > 1);
    let is_distributed = match call
        .keyword("strategy")
        .or(call.arg(1))
        .map_or(Some("auto"), Value::known_text)
    {
        Some("auto") => (is_several || devices.is_some() && nodes.is_some()).then_some(is_several),
        Some(name) if name.contains("spawn") || name.contains("fork") || name == "dp" => None,
        Some(name) => Some(true).filter(|_| {
            ["ddp", "fsdp", "deepspeed"]
                .iter()
                .any(|known| name.starts_with(known))
        }),
        None => Some(true).filter(|_| is_several),
    };
    Asked {
        devices,
        nodes,
        is_distributed,
    }
}

fn under_torchrun(python: &mut Evaluator, asked: &Asked, span: Span) -> Option<LightningFault> {
    let (devices, nodes) = asked
        .devices
        .zip(asked.nodes)
        .filter(|_| asked.is_distributed == Some(true))?;
    let workers = integer(python, "WORLD_SIZE", span)?.int()?;
    (devices.saturating_mul(nodes) != workers).then_some(LightningFault::Workers {
        devices,
        nodes,
        workers,
    })
}

/// A job named `bash` or `interactive` is Lightning's own way to opt out.
fn is_under_slurm(python: &mut Evaluator, span: Span) -> bool {
    let is_opted_out = match python.getenv("SLURM_JOB_NAME", span) {
        Variable::Set(name) => matches!(name.text(), Some("bash" | "interactive")),
        Variable::Unknown => true,
        _ => false,
    };
    !is_opted_out && matches!(python.getenv("SLURM_NTASKS", span), Variable::Set(_))
}

fn under_slurm(python: &mut Evaluator, asked: &Asked, span: Span) -> Option<LightningFault> {
    let [tasks, per_node, nodes, rank] = [
        "SLURM_NTASKS",
        "SLURM_NTASKS_PER_NODE",
        "SLURM_NNODES",
        "SLURM_PROCID",
    ]
    .map(|name| integer(python, name, span));
    let count = tasks.and_then(Value::int);
    if let Some(tasks) = count.filter(|&tasks| tasks > 1 && per_node.is_none()) {
        return Some(LightningFault::NoTasksPerNode { tasks });
    }
    if asked.devices.is_none() && asked.is_distributed.is_none() {
        python.host.effects.lightning_tasks = count;
    }
    if !asked.is_distributed? {
        groups::note(
            python,
            Joining::new(Framework::Lightning, 0.into(), 1.into()),
            span,
        );
        return None;
    }
    let differ = |told: Option<i64>, real: Option<Value>| {
        told.zip(real.and_then(Value::int))
            .filter(|(told, real)| told != real)
    };
    if let Some((devices, tasks_per_node)) = differ(asked.devices, per_node) {
        return Some(LightningFault::Devices {
            devices,
            tasks_per_node,
        });
    }
    if let Some((told, nodes)) = differ(asked.nodes, nodes) {
        return Some(LightningFault::Nodes { told, nodes });
    }
    groups::note(
        python,
        Joining::new(Framework::Lightning, rank.into(), tasks.into()),
        span,
    );
    asked
        .devices
        .filter(|&devices| devices > 1 && count == Some(1))
        .map(|devices| LightningFault::OneTask { devices })
}
