//! The arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::config::Overrides;
use crate::convert::{Reads, Target};
use crate::lint::{Selector, Severity};
use crate::report::Format;
use crate::slurm::Releases;

/// Lint, explain and convert Slurm sbatch scripts. It never runs anything from a script.
#[derive(Parser)]
#[command(name = "sbatchlint", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Only the options of the command that is run are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Find the faults that would cost a job its allocation
    Check(Check),
    /// Show what a job will do
    Plan(Plan),
    /// Judge a real call of sbatch by this shell and this machine, without submitting it
    Preflight(Preflight),
    /// Print a shell function that runs preflight before every sbatch
    Hook(Hook),
    /// Rewrite a job for another launcher, or as a YAML spec
    Convert(Convert),
    /// Work with cluster profiles
    #[command(subcommand)]
    Cluster(ClusterCommand),
    /// Show a rule's page, list the rules, or find those that lead to an error
    Explain {
        /// A rule, a group, the text of an error, or `-` for a log on standard input
        #[arg(allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// Run the language server on standard input and output
    Server,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Write a profile from the saved output of `scontrol show partition`, `node` and `config`
    Import(Import),
}

#[derive(Args)]
pub struct Import {
    /// The saved output, in any order; also that of `sacctmgr -P show qos`; `-` is standard input
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Write the profile to this file, keeping the policy that it has
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// The options of every command that reads a script.
#[derive(Args)]
#[command(next_help_heading = "Where the job is submitted")]
pub struct SiteArgs {
    /// The Slurm release, such as 24.11 [default: all from 23.02]
    #[arg(long, value_name = "RELEASE")]
    pub slurm: Option<Releases>,
    /// What sbatch's command line gives, such as '-N 4 --export=ALL,SEED=1 -- small.yaml'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub sbatch_args: Option<String>,
    /// A cluster profile, as `sbatchlint cluster import` writes it
    #[arg(long, value_name = "FILE")]
    pub cluster: Option<PathBuf>,
    /// The configuration [default: the nearest .sbatchlint.yaml above each file]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read no configuration
    #[arg(long, conflicts_with = "config")]
    pub isolated: bool,
}

impl SiteArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            slurm: self.slurm,
            sbatch_args: self.sbatch_args.clone(),
            cluster: self.cluster.clone(),
            config: self.config.clone(),
            isolated: self.isolated,
            ..Overrides::default()
        }
    }
}

#[derive(Args)]
pub struct Check {
    /// Files and folders; `-` is standard input
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Take the files as changed, and also check each job below this folder that reads one of them
    #[arg(long)]
    pub affected: bool,
    /// Apply the fixes that cannot change what a working job does
    #[arg(long)]
    pub fix: bool,
    /// With --fix or --diff, also apply the fixes that change the job
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Show the fixes as a diff, and write nothing
    #[arg(long, conflicts_with = "format")]
    pub diff: bool,
    /// Report only these rules or groups, notes included; also `all` and `default`
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub select: Vec<Selector>,
    /// Do not report these rules or groups
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub ignore: Vec<Selector>,
    /// How to show findings
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", value_enum, default_value = "warning")]
    pub fail_on: Severity,
    /// Report a launch that could not be worked out as an error
    #[arg(long)]
    pub fail_on_unchecked: bool,
    /// Count the findings of each rule instead of showing them
    #[arg(long, conflicts_with = "diff")]
    pub statistics: bool,
    /// Hide the findings that this file records
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Record the findings of the checked files in the baseline
    #[arg(long, group = "baseline_action", conflicts_with_all = ["diff", "fix"])]
    pub update_baseline: bool,
    /// Remove from the baseline the findings that are gone, and add none
    #[arg(long, group = "baseline_action", conflicts_with = "diff")]
    pub prune_baseline: bool,
    /// Show the findings that the configuration's baseline hides, too
    #[arg(long, group = "baseline_action", conflicts_with = "baseline")]
    pub no_baseline: bool,
    #[command(flatten)]
    pub site: SiteArgs,
}

#[derive(Args)]
pub struct Plan {
    /// A script, or `-` for standard input; a folder or several scripts give a row for each
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// How to show the plan
    #[arg(long, value_enum, default_value = "human")]
    pub format: PlanFormat,
    /// Say what has changed since this version of the script; `-` is standard input
    #[arg(long, value_name = "OLD")]
    pub against: Option<PathBuf>,
    #[command(flatten)]
    pub site: SiteArgs,
}

#[derive(Args)]
pub struct Preflight {
    /// The command as you would type it: sbatch, its options, the script and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SBATCH")]
    pub command: Vec<std::ffi::OsString>,
    /// How to show the findings and the plan
    #[arg(long, value_enum, default_value = "human")]
    pub format: PlanFormat,
    /// Show no plan, say nothing of a sound job, and leave a script that comes through a pipe unread
    #[arg(long, conflicts_with = "format")]
    pub quiet: bool,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", value_enum, default_value = "warning")]
    pub fail_on: Severity,
    /// Report only these rules or groups, notes included; also `all` and `default`
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub select: Vec<Selector>,
    /// Do not report these rules or groups
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub ignore: Vec<Selector>,
    #[command(flatten)]
    pub site: SiteArgs,
}

#[derive(Args)]
pub struct Hook {
    #[arg(value_enum)]
    pub shell: HookShell,
    /// Judge every job against this cluster profile
    #[arg(long, value_name = "FILE")]
    pub cluster: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HookShell {
    Bash,
    Zsh,
    Fish,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PlanFormat {
    Human,
    Json,
}

#[derive(Args)]
pub struct Convert {
    /// A script or a .yaml spec; `-` is standard input
    pub path: PathBuf,
    /// What to convert it to
    #[arg(long, value_enum, required_unless_present_any = ["nodes", "gpus_per_node", "time", "partition"])]
    pub to: Option<Target>,
    /// Give the job this many nodes, and change every count that depends on them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_COUNT))]
    pub nodes: Option<u64>,
    /// Give each node this many GPUs, with the same CPUs and memory for each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_GPUS))]
    pub gpus_per_node: Option<u64>,
    /// Give the job this time limit, as sbatch spells it
    #[arg(long, value_parser = time_limit)]
    pub time: Option<String>,
    /// Move the job to this partition; with a cluster profile, its GPUs take the shape of those nodes
    #[arg(long, value_name = "NAME", value_parser = partition_names)]
    pub partition: Option<String>,
    /// For a program that cannot be read: the variables that it takes its rank from
    #[arg(long, value_enum, value_name = "VARIABLES")]
    pub program_reads: Option<Reads>,
    /// accelerate has no default_config.yaml where the job runs
    #[arg(long)]
    pub no_accelerate_defaults: bool,
    /// Write the result to this file
    #[arg(short, long, value_name = "FILE", group = "destination")]
    pub output: Option<PathBuf>,
    /// Replace the file
    #[arg(long, group = "destination")]
    pub in_place: bool,
    /// Show the change as a diff, and write nothing
    #[arg(long, group = "destination")]
    pub diff: bool,
    #[command(flatten)]
    pub site: SiteArgs,
}

/// The most nodes, and GPUs on each, that a job can be given.
const MAX_COUNT: u64 = 1 << 20;
const MAX_GPUS: u64 = 64;

fn time_limit(text: &str) -> Result<String, String> {
    let is_time =
        crate::slurm::values::minutes(text).is_some() && !text.contains(char::is_whitespace);
    is_time
        .then(|| text.into())
        .ok_or("write it as minutes, `HH:MM:SS` or `D-HH`".into())
}

fn partition_names(text: &str) -> Result<String, String> {
    let is_name = !text.is_empty() && crate::shell::quote::word(text) == text;
    is_name
        .then(|| text.into())
        .ok_or("write a name, or several with commas".into())
}
