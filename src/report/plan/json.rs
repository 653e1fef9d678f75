//! The plan as one JSON object.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{launch, ray, unknowns};
use crate::job::secrets::Redactor;
use crate::job::{Job, Launch};
use crate::report::json::Streamed;
use crate::shell::Arg;
use crate::shell::eval::Call;
use crate::slurm::Count;

pub struct Json<'j, 'a>(pub &'j Job<'a>);

#[derive(Serialize)]
struct Plan<C> {
    #[serde(flatten)]
    whole_job: Value,
    /// Together they may be far larger than the script.
    commands: C,
}

impl Serialize for Json<'_, '_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let job = self.0;
        let submitted: Vec<_> = job
            .submitted_jobs()
            .map(|(call, next)| (job.line(call.word), next))
            .collect();
        let mut redactor = job.redactor();
        submitted
            .iter()
            .for_each(|(_, next)| redactor.learn_job(next));
        let own = Describer {
            job,
            redactor: &redactor,
        };
        let mut whole_job = own.whole_job();
        let submitted: Vec<_> = submitted
            .iter()
            .map(|(line, job)| (line, Describer { job, ..own }))
            .collect();
        let outline = |(line, next): &(_, Describer)| json!({"line": line, "file": next.job.subject.name, "job": next.whole_job()});
        whole_job["submitted"] = submitted.iter().map(outline).collect();

        // The launches of a submitted job stand at the line that submits it.
        let mut listed: Vec<_> = own
            .listed()
            .into_iter()
            .map(|(call, launch)| (job.line(call.span()), own, call, launch))
            .collect();
        for &(&line, next) in &submitted {
            listed.extend(
                next.job
                    .parallel_launches()
                    .map(|launch| (line, next, next.job.call(launch.call), Some(launch))),
            );
        }
        let commands = listed.iter().map(|&(line, describer, call, launch)| {
            json!({"line": line, "argv": describer.words(call.args), "launch": launch.map(|launch| describer.launch(launch))})
        });
        Plan {
            whole_job,
            commands: Streamed(commands),
        }
        .serialize(to)
    }
}

#[derive(Clone, Copy)]
struct Describer<'j, 'a> {
    job: &'j Job<'a>,
    redactor: &'j Redactor,
}

fn n(count: Option<Count>) -> Option<u64> {
    count.map(|count| count.n)
}

impl<'j, 'a> Describer<'j, 'a> {
    fn masked(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        texts
            .into_iter()
            .map(|text| self.redactor.mask(text.as_ref()))
            .collect()
    }

    fn words(self, args: &[Arg]) -> Vec<String> {
        self.masked(args.iter().map(Arg::text))
    }

    fn whole_job(self) -> Value {
        let (job, held) = (self.job, &self.job.allocation);
        json!({
            "allocation": {
                "nodes": n(held.nodes),
                "tasks": n(held.tasks),
                "gpus": super::gpus(job),
                "cpus": n(held.cpus),
                "time_minutes": job.time_minutes(),
                "partition": job.header.options().get("partition").map(|option| self.redactor.mask(option.value().text)),
                "gpu_hours": super::gpu_hours(job),
            },
            "log": self.redactor.mask(super::log(job)),
            "ray": ray::cluster(job),
            "unread": self.masked(unknowns::unread(job)),
            "unchecked": self.masked(job.unchecked().iter().map(|gap| unknowns::gap(job, gap))),
        })
    }

    fn launch(self, launch: &Launch<'a>) -> Value {
        let job = self.job;
        json!({
            "launcher": job.launcher_name(launch),
            "nodes": n(launch.nodes()),
            "tasks": n(launch.layout.tasks),
            "workers": n(launch.workers()),
            "gpus_per_node": n(launch.layout.gpus_per_node),
            "wrappers": self.masked(launch.wrappers.iter().map(|wrapper| wrapper.name)),
            "entry": launch.inputs.entry.map(|entry| self.redactor.mask(entry.path)),
            "global_batch": n(job.global_batch(launch)),
            "configurations": self.masked(launch.inputs.configurations.iter().map(|file| file.word.text())),
            "folder": self.redactor.mask(launch.folder.text),
            "program": self.words(launch.program.words),
            "when": launch::branch(job, launch).map(|branch| self.redactor.mask(&branch)),
            "unless": self.masked(launch::exceptions(job, launch)),
            "unchecked": self.masked(launch.unchecked.iter().map(|gap| unknowns::gap(job, gap))),
        })
    }

    /// The batch shell's commands. One that holds several launches, in turn or in branches, comes once for each.
    fn listed(self) -> Vec<(&'j Call<'a>, Option<&'j Launch<'a>>)> {
        let mut launches = FxHashMap::<usize, Vec<_>>::default();
        for launch in self.job.parallel_launches() {
            launches.entry(launch.call).or_default().push(Some(launch));
        }
        // What a signal's trap runs is no part of the usual course of the job.
        let is_usual = |call: &Call| {
            call.context.trap.is_none_or(|trap| trap.on_exit) || launches.contains_key(&call.index)
        };
        let calls = self
            .job
            .program_calls()
            .filter(|call| call.context.realm == 0 && is_usual(call));
        let each = |call: &'j Call<'a>| {
            launches
                .get(&call.index)
                .map_or(&[None][..], Vec::as_slice)
                .iter()
                .map(move |&launch| (call, launch))
        };
        calls.flat_map(each).collect()
    }
}
