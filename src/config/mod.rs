//! Works out the settings for each file.

use std::path::Path;
use std::sync::Arc;

use crate::document::Settings;
use crate::job::Site;
use crate::lint::{Selection, Selector};
use crate::slurm::Releases;

/// What the command line says.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub slurm: Option<Releases>,
    pub sbatch_args: Option<String>,
    pub select: Vec<Selector>,
    pub ignore: Vec<Selector>,
}

pub struct Resolver {
    settings: Arc<Settings>,
}

impl Resolver {
    pub fn new(overrides: Overrides) -> Resolver {
        let Overrides { slurm, sbatch_args, select, ignore } = overrides;
        let site = Site {
            releases: slurm.unwrap_or_default(),
            sbatch_args: sbatch_args.unwrap_or_default(),
            ..Site::default()
        };
        Resolver {
            settings: Arc::new(Settings {
                site,
                selection: Selection { select, ignore, severities: Vec::new() },
                is_template: false,
            }),
        }
    }

    pub fn settings_for(&mut self, _: &Path) -> Result<Arc<Settings>, String> {
        Ok(self.settings.clone())
    }
}
