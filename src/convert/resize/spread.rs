//! Makes a launch that was written for one node run on several, with rank 0 on the first.

use crate::convert::emit::launchers::{Layout, Written};
use crate::convert::emit::{Draft, preparation, splice, steps};
use crate::convert::outcome::{BY_HAND, Outcome, decline};
use crate::convert::plan::{Address, first_node_variable, has_port};
use crate::convert::read::sizes::{self, Scale, Shape};
use crate::convert::read::{branches, count, environment, is_always_local, is_local, script};
use crate::convert::words::{JOB_NODES, Place, Word, line, option};
use crate::convert::workload::Style;
use crate::job::{Backend, Job, Launch, Launcher, LauncherKind, Starter, marks};
use crate::shell::{Arg, Kind};
use crate::slurm::variables::{FIRST_NODE, PORT_OF_JOB};
use crate::text::edit::Edit;
use crate::tools::launchers::Role;

/// Returns the launches whose launcher was told its counts anew.
pub fn write(draft: &mut Draft, old: Shape, new: Shape) -> Outcome<Vec<usize>> {
    let (job, mut spread) = (draft.job, Vec::new());
    // A script with a launch for each case picks the other one by itself.
    if old.nodes > 1 || new.nodes == 1 || !branches::unreached(job, &["srun"]).is_empty() {
        return Ok(spread);
    }
    for (index, launch) in job
        .launches
        .iter()
        .enumerate()
        .filter(|(_, launch)| sizes::is_whole(job, launch, old))
    {
        let switch = launch.environment.exported("NCCL_IB_DISABLE");
        if let Some((_, span)) = switch.filter(|own| own.0.known() == Some("1")) {
            draft.tell(
                job.in_script(span),
                "with InfiniBand switched off here, the nodes will talk over sockets",
            );
        }
        match launch.worker_launcher() {
            Some(launcher) if !reaches_others(job, launch, launcher) => {
                launcher_anew(draft, launch, launcher, (old, new))?;
                spread.push(index);
            }
            Some(_) => {}
            None => {
                let Some((host, _)) = launch
                    .environment
                    .exported("MASTER_ADDR")
                    .filter(|own| is_local(own.0))
                else {
                    continue;
                };
                let span = host.span();
                if !span.in_script()
                    || job.text(span) != host.text
                    || job.files[0]
                        .line_before(span.start as usize)
                        .ends_with('\'')
                {
                    return decline(
                        job,
                        span,
                        "MASTER_ADDR names each node's own address",
                        "set it to the job's first node",
                    );
                }
                draft.edit(Edit::replace(span, FIRST_NODE));
                draft.tell(span, "MASTER_ADDR is now the job's first node");
            }
        }
    }
    Ok(spread)
}

/// Would it find the launchers of other nodes as it stands, once it is told their number?
fn reaches_others(job: &Job, launch: &Launch, launcher: &Launcher) -> bool {
    let rendezvous = launcher.rendezvous;
    let is_own_rank = |rank: crate::job::Given| {
        !rank.value.has(marks::BATCH_RANK)
            && rank
                .value
                .lone()
                .is_some_and(|part| !matches!(part.kind, Kind::Written))
    };
    let has_rank = rendezvous.backend == Backend::Dynamic
        || rendezvous.backend == Backend::Static && launcher.node_rank.is_some_and(is_own_rank);
    let is_told = launcher.nodes.is_some() || launcher.option(Role::Hostfile).is_some();
    // deepspeed would turn to ssh, which leaves most of the script's variables behind.
    launcher.reaches_nodes() && launcher.kind != LauncherKind::Deepspeed
        || launch.step.is_some()
            && is_told
            && has_rank
            && rendezvous
                .host
                .is_some_and(|host| !is_always_local(job, host.value))
}

fn launcher_anew(
    draft: &mut Draft,
    launch: &Launch,
    launcher: &Launcher,
    (old, new): (Shape, Shape),
) -> Outcome<()> {
    let (job, call, at) = (draft.job, draft.job.call(launcher.call), launcher.span());
    let (style, step) = match (launcher.kind, job.step_of(launch)) {
        (_, Some(step)) if step.starter == Starter::Mpirun => {
            return decline(
                job,
                at,
                "mpirun gives the launcher no node rank",
                "start it with srun",
            );
        }
        (LauncherKind::Torchrun, step) => (Style::Torchrun, step),
        (LauncherKind::Accelerate, step) => (Style::Accelerate, step),
        (LauncherKind::Deepspeed, step) => {
            script::has_deepspeed_without_ssh(job, at)?;
            (Style::Deepspeed, step)
        }
        _ => {
            return decline(
                job,
                at,
                format!("{} is set up for one node", launcher.name()),
                BY_HAND,
            );
        }
    };
    script::all_options_read(job, &launcher.options, "write it out, or remove it")?;
    if launch
        .wrappers
        .iter()
        .any(|wrapper| environment::is_ours(wrapper) && !wrapper.under_launcher)
    {
        return decline(
            job,
            at,
            "this launcher is set up for one node, inside a shell of its own",
            BY_HAND,
        );
    }
    let each = count::per_node(job, launch)?;
    let scale = Scale {
        nodes: false,
        gpus: old.gpus > 0 && (each.n > 1 || old.gpus == 1),
    };
    let workers = match (each.spelt, scale.apply(each.n, old, new)) {
        (Some(piece), _) if new.gpus == old.gpus => Word(vec![piece]),
        (_, Some(count)) => Word::text(count),
        _ => {
            return decline(
                job,
                at,
                "the workers of a node give no whole number at the new size",
                "change them first",
            );
        }
    };
    let mut address = Address::default();
    let is_in_batch_shell = call.context.realm == 0;
    let own = first_node_variable(job, launch).filter(|_| is_in_batch_shell);
    address.host = Some(own.unwrap_or_else(|| address.define(job, "head_node", FIRST_NODE)));
    let port = launcher
        .rendezvous
        .port
        .filter(|port| port.value.text != "0" && port.span.in_script());
    address.port = Some(match port {
        Some(port) => Word::spell(job, port.value, at)?,
        None if is_in_batch_shell && has_port(job, launch) => Word::batch("$MASTER_PORT"),
        None => address.define(job, "launcher_port", PORT_OF_JOB),
    });
    let (nodes, rank) = (Word::batch(JOB_NODES), Word::task("$SLURM_NODEID"));
    let written = Layout {
        nodes: &nodes,
        workers: &workers,
        node_rank: Some(&rank),
        address: &address,
    }
    .write(style);
    let name = launcher.words[..launcher.name_length]
        .iter()
        .map(|word| Word::spell(job, word.value, at))
        .collect::<Outcome<_>>()?;
    let mut paragraphs = vec![address.definitions.join("\n")];
    paragraphs.extend(written.preparation);

    let is_about_nodes = |role| {
        !matches!(
            role,
            Role::Module | Role::NoPython | Role::Configuration | Role::Devices | Role::CpuOnly
        )
    };
    let replaced = launcher.options.settings.iter().filter(|own| {
        launcher
            .kind
            .role_of(own.name())
            .is_some_and(is_about_nodes)
    });
    let mut gone: Vec<Arg> = launcher.words[..launcher.name_length].to_vec();
    gone.extend(replaced.flat_map(|own| &launcher.words[own.words.0..own.words.1]));
    let site = splice::site(draft, call, &gone[0])?;
    // A new srun goes before a shell that holds the launcher, which so becomes the task's.
    let is_wrapped = (launch.wrappers.iter()).any(|own| own.is_shell() && !own.under_launcher);
    let in_task_shell = matches!(site.place, Place::Script(_))
        && (call.context.realm > 0 || step.is_none() && is_wrapped);
    let mut lines = Written {
        name,
        options: written.options,
        preparation: None,
    }
    .lines(None, in_task_shell);

    // The launcher gets all of its node, however many tasks the header counts.
    let mut srun = line("srun");
    if job
        .allocation
        .tasks_per_node
        .is_some_and(|tasks| tasks.n > 1)
    {
        srun.extend(
            [
                option("ntasks", nodes.clone()),
                option("ntasks-per-node", Word::text(1)),
            ]
            .concat(),
        );
        srun.extend(
            job.allocation
                .cpus_per_node
                .and_then(|cpus| scale.apply(cpus.n, old, new))
                .map_or(Vec::new(), |cpus| option("cpus-per-task", Word::text(cpus))),
        );
    } else if job.request.cpus_per_task.is_given() {
        srun.extend(option("cpus-per-task", Word::batch("$SLURM_CPUS_PER_TASK")));
    }
    let earliest = if step.is_some() {
        site
    } else {
        steps::put_in_front(draft, launch, srun, site, &mut lines)?
    };
    splice::splice(
        draft,
        call,
        &gone,
        Some((site, &lines)),
        &launcher.environment,
    )?;
    preparation::insert(draft, earliest.span.min(site.span), &paragraphs);
    draft.tell(
        at,
        format!(
            "srun now starts {} on each node, with rank 0 on the first",
            launcher.name()
        ),
    );
    Ok(())
}
