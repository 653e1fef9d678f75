//! Works out the settings for each file, from the command line, `.sbatchlint.yaml`, the profile and the baseline.

pub mod baseline;
mod file;
mod first_masking;
mod origin;
mod paths;
mod patterns;
mod profile;
mod reader;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::document::Settings;
use crate::job::Site;
use crate::lint::{Selection, Selector};
use crate::slurm::Releases;
use baseline::Slot;
pub use file::Configuration;
use file::Layer;
use origin::Origin;
pub use profile::validate as validate_profile;
use reader::Reader;

pub const FILE_NAME: &str = ".sbatchlint.yaml";

/// What the command line says.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub slurm: Option<Releases>,
    pub sbatch_args: Option<String>,
    pub select: Vec<Selector>,
    pub ignore: Vec<Selector>,
    pub cluster: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub isolated: bool,
    pub fail_on_unchecked: bool,
    pub baseline: Option<PathBuf>,
    /// A baseline that does not exist is about to be written, and counts as empty.
    pub creates_baseline: bool,
}

pub struct Resolved {
    pub settings: Arc<Settings>,
    pub excluded: bool,
}

/// A configuration and the folder that it lies in.
#[derive(Default)]
struct Project {
    folder: PathBuf,
    file: Configuration,
    baseline: Option<PathBuf>,
}

/// Which of a project's overrides apply, and whether the file is a template.
type Variant = (usize, Vec<bool>, bool);

/// Reads each file once, and asks the file system one question for each folder. Make a new one to see changes.
pub struct Resolver {
    overrides: Overrides,
    reader: Reader,
    /// The first stands for no configuration.
    projects: Vec<Project>,
    /// The position of each folder's project. Hashing a `Path` would take it apart first.
    folders: FxHashMap<OsString, usize>,
    settings: FxHashMap<Variant, Arc<Settings>>,
}

impl Resolver {
    pub fn new(mut overrides: Overrides) -> Resolver {
        let reader = Reader::new();
        for path in [
            &mut overrides.cluster,
            &mut overrides.config,
            &mut overrides.baseline,
        ]
        .into_iter()
        .flatten()
        {
            *path = paths::of_settings(&reader.current, path);
        }
        let (folders, settings) = Default::default();
        Resolver {
            overrides,
            reader,
            projects: vec![Project::default()],
            folders,
            settings,
        }
    }

    pub fn settings_for(&mut self, path: &Path) -> Result<Arc<Settings>, String> {
        Ok(self.resolve(path)?.settings)
    }

    /// Every configuration, profile and baseline that was read or looked for so far, as absolute paths.
    pub fn consulted(&self) -> impl Iterator<Item = &Path> {
        self.reader.consulted.iter().map(Path::new)
    }

    pub fn resolve(&mut self, path: &Path) -> Result<Resolved, String> {
        let (index, inside) = self.locate(path)?;
        let file = &self.projects[index].file;
        let excluded = file.exclude.covers(&inside, false);
        let applying = file
            .overrides
            .iter()
            .map(|entry| entry.paths.covers(&inside, false))
            .collect();
        let variant = (index, applying, file.templates.covers(&inside, false));
        if let Some(settings) = self.settings.get(&variant) {
            return Ok(Resolved {
                settings: settings.clone(),
                excluded,
            });
        }
        let settings = Arc::new(self.combine(&variant)?);
        self.settings.insert(variant, settings.clone());
        Ok(Resolved { settings, excluded })
    }

    /// Can a walk leave this folder out? A bad configuration is reported once a file needs it.
    pub fn excludes_folder(&mut self, path: &Path) -> bool {
        self.locate(path).is_ok_and(|(index, inside)| {
            let exclude = &self.projects[index].file.exclude;
            exclude.covers(&inside, true) && !exclude.has_exceptions()
        })
    }

    /// Does the command line, or the configuration of any file that was resolved so far, name a baseline?
    pub fn has_met_baseline(&self) -> bool {
        let names_one = |project: &Project| project.baseline.is_some();
        self.overrides.baseline.is_some() || self.projects.iter().any(names_one)
    }

    pub fn baseline_for(&mut self, path: &Path) -> Result<Option<Slot>, String> {
        let script = self.reader.absolute(path);
        let index = self.project_of(&script)?;
        let Project {
            folder, baseline, ..
        } = &self.projects[index];
        let (path, origin) = match (&self.overrides.baseline, baseline) {
            (Some(given), _) => (given, Origin::CommandLine),
            (None, Some(named)) => (named, Origin::Configuration(folder.clone())),
            (None, None) => return Ok(None),
        };
        self.reader
            .baseline(path, origin, self.overrides.creates_baseline)?
            .slot(&script)
            .map(Some)
    }

    /// A path's project, and the path as the project's patterns see it.
    fn locate(&mut self, path: &Path) -> Result<(usize, PathBuf), String> {
        let path = self.reader.absolute(path);
        let index = self.project_of(&path)?;
        if index == 0 {
            return Ok((index, PathBuf::new()));
        }
        // What --config names may lie anywhere, such as in a folder of the site's.
        let inside = Some(paths::relative(&self.projects[index].folder, &path))
            .filter(|way| !way.starts_with(".."));
        Ok((
            index,
            inside.unwrap_or_else(|| paths::relative(&self.reader.current, &path)),
        ))
    }

    fn project_of(&mut self, path: &Path) -> Result<usize, String> {
        match self.overrides.config.as_ref() {
            _ if self.overrides.isolated => return Ok(0),
            Some(_) if self.projects.len() > 1 => return Ok(1),
            Some(named) => return self.load(&named.clone()),
            None => {}
        }
        let (mut index, mut passed) = (0, Vec::new());
        for folder in path.ancestors().skip(1) {
            if let Some(&known) = self.folders.get(folder.as_os_str()) {
                index = known;
                break;
            }
            passed.push(folder.as_os_str().to_owned());
            let candidate = folder.join(FILE_NAME);
            if self.reader.finds(&candidate) {
                index = self.load(&candidate)?;
                break;
            }
        }
        self.folders
            .extend(passed.into_iter().map(|folder| (folder, index)));
        Ok(index)
    }

    fn load(&mut self, path: &Path) -> Result<usize, String> {
        let folder = path.parent().unwrap_or(path).to_path_buf();
        // A link that was come upon may lead to any file.
        let is_itself = self.overrides.config.is_some() || !path.is_symlink();
        let origin = if is_itself {
            Origin::CommandLine
        } else {
            Origin::Configuration(folder.clone())
        };
        let file = self.reader.configuration(path, &origin)?;
        let baseline = file
            .baseline
            .as_ref()
            .map(|baseline| paths::of_settings(&folder, baseline));
        self.projects.push(Project {
            folder,
            file,
            baseline,
        });
        Ok(self.projects.len() - 1)
    }

    fn combine(&mut self, (index, applying, is_template): &Variant) -> Result<Settings, String> {
        let Project { folder, file, .. } = &self.projects[*index];
        let Overrides {
            slurm,
            sbatch_args,
            select,
            ignore,
            cluster,
            fail_on_unchecked,
            ..
        } = self.overrides.clone();
        let origin = if cluster.is_some() {
            Origin::CommandLine
        } else {
            Origin::Configuration(folder.clone())
        };
        let selection = Selection {
            select,
            ignore,
            severities: Vec::new(),
        };
        let given = Layer {
            selection,
            slurm,
            cluster,
            sbatch_args,
            fail_on_unchecked: fail_on_unchecked.then_some(true),
        };
        let overrides = file
            .overrides
            .iter()
            .zip(applying)
            .filter(|entry| *entry.1)
            .map(|entry| entry.0.layer(folder));
        let layer = overrides
            .chain([given])
            .fold(file.layer(folder), Layer::under)
            .settled();
        let cluster = layer
            .cluster
            .map(|path| self.reader.profile(&path, &origin))
            .transpose()?;
        let site = Site {
            releases: layer
                .slurm
                .or_else(|| cluster.as_ref()?.slurm.as_ref()?.parse().ok())
                .unwrap_or_default(),
            sbatch_args: layer.sbatch_args.unwrap_or_default(),
            options: file
                .site
                .options
                .iter()
                .map(|option| option.trim_start_matches('-').into())
                .collect(),
            variables: file.site.variables.clone(),
            wrappers: file.site.wrappers.clone(),
            cluster,
        };
        Ok(Settings {
            site,
            selection: layer.selection,
            is_template: *is_template,
        })
    }
}
