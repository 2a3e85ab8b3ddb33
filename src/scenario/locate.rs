//! From a name or a path to a file's text, and on through its `extends`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builtin;
use super::kind::{check_text, quote};
use super::layer::{Layer, Role};
use super::source::{Home, Source};
use super::suggest::nearest;
use crate::error::{Error, Result};
use crate::files;
use crate::units::Bytes;
use crate::warning::{WarningCode, Warnings};

pub(super) const FILE_SIZE_MAX: Bytes = Bytes::mib(1);
/// The most `extends` lines from one file to the last.
const DEPTH_MAX: usize = 16;
const FILES_MAX: usize = 64;

/// Finds files of one role, and notes where a name could have meant another.
pub(super) struct Locator {
    role: Role,
    pub warnings: Warnings,
}

impl Locator {
    pub fn new(role: Role) -> Self {
        Self { role, warnings: Warnings::default() }
    }

    /// Opens `name`, which was written in `home`. A built-in name wins over a file.
    pub fn open(&mut self, name: &str, home: &Home) -> Result<Arc<Source>> {
        check_text(name).map_err(|cause| Error::new(format!("{} {cause}", quote(name))))?;
        let paths: Vec<PathBuf> = home
            .folder()
            .into_iter()
            .flat_map(|folder| [folder.join(name), folder.join(format!("{name}.toml"))])
            .collect();
        if let Some(source) = self.builtin(name) {
            // Neither a copy of the built-in file nor the file that names it could have been meant.
            let is_rival = |path: &&PathBuf| {
                path.is_file()
                    && !matches!(home, Home::Disk(own) if own == *path)
                    && files::read_text(path, FILE_SIZE_MAX).is_ok_and(|text| text != source.text)
            };
            if let Some(hidden) = paths.iter().find(is_rival) {
                self.warnings.add(WarningCode::FileHidden, format!(
                    "`{name}` is the built-in {}, not the file {}; write `./{name}` for the file",
                    self.role,
                    hidden.display()
                ));
            }
            return Ok(source);
        }
        // A pipe that a file names would be waited on for ever.
        let readable = |path: &&PathBuf| {
            path.is_file() || *home == Home::Argument && path.exists() && !path.is_dir()
        };
        match paths.iter().find(readable) {
            Some(path) => {
                let text = files::read_text(path, FILE_SIZE_MAX)?;
                Ok(Source::new(&path.display().to_string(), Home::Disk(path.clone()), &text))
            }
            None => Err(self.not_found(name, paths.first())),
        }
    }

    /// `source` and the files that it extends, the most specific first.
    pub fn chain(&mut self, source: Arc<Source>) -> Result<Vec<Layer>> {
        let mut layers = Vec::new();
        self.add_with_parents(source, &mut Vec::new(), &mut layers)?;
        // The root is weaker than any file, wherever it is named.
        layers.sort_by_key(|layer| {
            layer.source.home != Home::Builtin || layer.source.label != builtin::ROOT
        });
        layers.reverse();
        for layer in layers.iter().filter(|layer| layer.is_empty) {
            if let Home::Disk(path) = &layer.source.home {
                let text = format!("{} is empty, so it sets and checks nothing", path.display());
                self.warnings.add(WarningCode::FileEmpty, text);
            }
        }
        if let Some(root) = self.builtin(builtin::ROOT)
            && !layers.iter().any(|layer| same_file(&layer.source, &root))
        {
            layers.push(Layer::parse(root, self.role)?);
        }
        Ok(layers)
    }

    /// Adds `source` after the files that it extends. One that several extend stands once, before them all.
    fn add_with_parents(
        &mut self,
        source: Arc<Source>,
        heirs: &mut Vec<Arc<Source>>,
        layers: &mut Vec<Layer>,
    ) -> Result<()> {
        let layer = Layer::parse(Arc::clone(&source), self.role)?;
        heirs.push(source);
        for (name, place) in &layer.extends {
            let parent = (self.open(name, &place.source.home))
                .map_err(|cause| place.error(format_args!("extends: {cause}")))?;
            if heirs.iter().any(|heir| same_file(heir, &parent)) {
                let labels: Vec<_> = heirs.iter().map(|heir| &*heir.label).collect();
                let circle = format!("{} -> {}", labels.join(" -> "), parent.label);
                return Err(place.error(format_args!("`extends` makes a cycle: {circle}")));
            }
            if heirs.len() > DEPTH_MAX {
                let message = format!("`extends` is nested deeper than the limit of {DEPTH_MAX}");
                return Err(place.error(message));
            }
            if layers.len() >= FILES_MAX {
                return Err(place
                    .error(format!("`extends` names more files than the limit of {FILES_MAX}")));
            }
            if !layers.iter().any(|known| same_file(&known.source, &parent)) {
                self.add_with_parents(parent, heirs, layers)?;
            }
        }
        heirs.pop();
        layers.push(layer);
        Ok(())
    }

    fn builtin(&self, name: &str) -> Option<Arc<Source>> {
        let label = match self.role {
            Role::Scenario => builtin::scenarios().contains(&name).then(|| name.to_owned())?,
            Role::Driver => format!("{}{}", builtin::DRIVERS, builtin_driver(name)?),
        };
        Some(Source::new(&label, Home::Builtin, builtin::text(&format!("{label}.toml"))?))
    }

    fn not_found(&self, name: &str, path: Option<&PathBuf>) -> Error {
        let names = match self.role {
            Role::Scenario => builtin::scenarios(),
            Role::Driver => builtin::drivers(),
        };
        let stem = name.strip_suffix(".toml").unwrap_or(name);
        let guess = nearest(stem, names.iter().copied());
        let mut advice = guess.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
        match (self.role, builtin_driver(stem)) {
            (Role::Driver, _) => advice += &format!("The built-in ones are {}", names.join(", ")),
            (Role::Scenario, None) => advice += "`rxsim list` shows the built-in ones",
            (Role::Scenario, Some(driver)) => {
                advice = format!("it is a driver, so use it as in `--set nic.driver={driver}`");
            }
        }
        let on_disk = match path {
            Some(path) if path.is_dir() => format!(", and {} is a folder", path.display()),
            Some(path) => format!(", and there is no file {}", path.display()),
            None => String::new(),
        };
        Error::new(format!("{} is not a built-in {}{on_disk}; {advice}", quote(name), self.role))
    }
}

/// The built-in driver that `name` stands for, in any letter case and with or without its folder.
pub(super) fn builtin_driver(name: &str) -> Option<&'static str> {
    let name = name.strip_prefix(builtin::DRIVERS).unwrap_or(name);
    builtin::drivers().into_iter().find(|driver| driver.eq_ignore_ascii_case(name))
}

fn same_file(one: &Source, other: &Source) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    match (&one.home, &other.home) {
        (Home::Disk(one), Home::Disk(other)) => real(one) == real(other),
        (Home::Builtin, Home::Builtin) => one.label == other.label,
        _ => false,
    }
}
