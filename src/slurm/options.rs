//! sbatch and srun as readers of options.

use super::Releases;
use super::option_table::FLAGS;
use crate::shell::options::{
    Dialect, Flag, Grammar, Lookup, Mistake, Options, Rows, Setting, Takes, Trouble, rows_of,
};
use crate::text::suggest::within;

/// Names from other schedulers and from guessing, which are too far off to be found by spelling.
const MEANT: [(&str, &str); 13] = [
    ("name", "job-name"),
    ("walltime", "time"),
    ("memory", "mem"),
    ("queue", "partition"),
    ("workdir", "chdir"),
    ("share", "oversubscribe"),
    ("log", "output"),
    ("email", "mail-user"),
    ("env", "export"),
    ("ntask", "ntasks"),
    ("node", "nodes"),
    ("gpu", "gpus"),
    ("cpus", "cpus-per-task"),
];

/// A name that is longer than this may be two slips away from the one that was meant.
const LONG_NAME: usize = 8;

/// Each value is what a set of releases is multiplied by to give `Flag::present`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Sbatch = 1,
    Srun = 1 << 16,
}

impl Tool {
    pub fn name(self) -> &'static str {
        if self == Tool::Sbatch {
            "sbatch"
        } else {
            "srun"
        }
    }

    pub fn other(self) -> Tool {
        if self == Tool::Sbatch {
            Tool::Srun
        } else {
            Tool::Sbatch
        }
    }

    pub fn grammar(self, releases: Releases) -> Grammar {
        static ROWS: Rows = rows_of(FLAGS);
        Grammar {
            flags: FLAGS,
            rows: Some(&ROWS),
            dialect: Dialect::Getopt,
            selector: releases.bits() * self as u32,
        }
    }

    /// The releases in which this tool has an option of this name.
    pub fn releases_with(self, name: &str) -> Releases {
        let rows = FLAGS.iter().filter(|flag| flag.names.contains(&name));
        Releases::from_bits(rows.fold(0, |bits, flag| bits | (flag.present / self as u32)))
    }

    /// The option that an unknown name was most likely meant to be.
    pub fn option_meant(self, typed: &str, releases: Releases) -> Option<&'static str> {
        let plain = typed
            .trim_start_matches('-')
            .replace('_', "-")
            .to_ascii_lowercase();
        let slips = if plain.len() > LONG_NAME { 2 } else { 1 };
        let listed = MEANT.iter().find(|pair| pair.0 == plain).map(|pair| pair.1);
        listed
            .or_else(|| within(&plain, slips, self.grammar(releases).long_names()))
            .filter(|meant| *meant != typed)
    }

    /// Is this the start of a plugin's option, and so an option only where that plugin is installed?
    pub fn shortens_plugin_option(self, typed: &str) -> bool {
        matches!(self.grammar(Releases::ALL).long(typed), Lookup::Found(flag) if is_plugins(flag) && flag.name() != typed)
    }

    /// Each option that some of `releases` do not take as it is written, with those releases.
    pub fn mistakes<'a>(
        self,
        options: &Options<'a>,
        releases: Releases,
    ) -> Vec<(Mistake<'a>, Releases)> {
        let everywhere = options
            .mistakes
            .iter()
            .map(|mistake| (mistake.clone(), self.releases_minding(mistake)));
        let somewhere = options.settings.iter().filter_map(|setting| {
            let (trouble, releases) = self.trouble_with(setting, releases)?;
            Some((
                Mistake {
                    trouble,
                    typed: setting.typed,
                    arg: setting.arg,
                },
                releases,
            ))
        });
        everywhere.chain(somewhere).collect()
    }

    /// A prefix may have been unique until a later release added an option, or be so without the plugins.
    fn releases_minding(self, mistake: &Mistake) -> Releases {
        let minds = |&release: &Releases| {
            let own = self
                .grammar(release)
                .flags()
                .filter(|flag| !is_plugins(flag));
            let matching = own
                .flat_map(|flag| flag.names)
                .filter(|name| name.starts_with(mistake.typed));
            !matches!(mistake.trouble, Trouble::Ambiguous(_)) || matching.count() != 1
        };
        Releases::ALL
            .each()
            .filter(minds)
            .fold(Releases::NONE, Releases::or)
    }

    /// What some of `releases` have against a setting that another takes.
    fn trouble_with(self, setting: &Setting, releases: Releases) -> Option<(Trouble, Releases)> {
        // Whoever spells a plugin's option out has the plugin. A mere prefix of one is more likely a guess.
        if is_plugins(setting.flag) {
            return (setting.typed != setting.name()).then_some((Trouble::Unknown, Releases::ALL));
        }
        let everywhere = self.grammar(releases).selector;
        if setting.flag.present & everywhere == everywhere {
            return None;
        }
        let trouble = |release| match self.grammar(release).exact(setting.name()) {
            Some(flag) => (flag.takes == Takes::Nothing && setting.value.is_some())
                .then_some(Trouble::UnwantedValue),
            None => Some(Trouble::Unknown),
        };
        releases
            .each()
            .filter_map(|release| Some((trouble(release)?, release)))
            .reduce(|a, b| (a.0, a.1.or(b.1)))
    }
}

fn is_plugins(flag: &Flag) -> bool {
    flag.present == u32::MAX
}
