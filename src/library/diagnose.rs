use super::Setting;
use crate::error::Result;
use crate::study::diagnose as study;
use crate::{Imported, WarningCode};

/// Says where a host loses packets, why, and what to try first, as `rxsim diagnose` does.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let paste = folder.path().join("host.txt");
/// std::fs::write(&paste, "$ nstat\n#kernel\nTcpInSegs 900000 0.0\nTcpExtListenOverflows 5000 0.0\n")?;
///
/// let diagnosis = rxsim::diagnose(&rxsim::import(&[paste], &rxsim::ImportOptions::default())?)?;
/// assert_eq!(diagnosis.causes()[0].name(), "listen_queue");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn diagnose(host: &Imported) -> Result<Diagnosis> {
    let found = study::diagnose(&host.0, &[], Some(&|| ()))?;
    let causes = found
        .causes
        .iter()
        .map(|cause| Cause { name: cause.kind.name(), evidence: cause.in_favour.clone() });
    Ok(Diagnosis { causes: causes.collect(), found })
}

/// What [`diagnose`] found.
pub struct Diagnosis {
    causes: Vec<Cause>,
    found: study::Diagnosis,
}

/// One reason for which a host may lose packets or be slow.
#[derive(Clone, Debug)]
pub struct Cause {
    name: &'static str,
    evidence: Vec<String>,
}

impl Cause {
    /// A fixed word, as in the program's JSON.
    pub fn name(&self) -> &str {
        self.name
    }

    /// What speaks for it, in sentences.
    pub fn evidence(&self) -> &[String] {
        &self.evidence
    }
}

impl Diagnosis {
    /// Each counter of lost packets that is above zero, with its count. The weightiest is first.
    pub fn losses(&self) -> impl Iterator<Item = (&str, u64)> {
        self.found.account.losses.iter().map(|one| (one.counter.as_str(), one.count))
    }

    /// Whether the host loses packets. `None` if its files cannot tell.
    pub fn loses(&self) -> Option<bool> {
        let verdict = self.found.account.verdict;
        (verdict != study::Verdict::CannotTell).then_some(verdict == study::Verdict::Lost)
    }

    /// The likeliest is first.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// What to try against the first cause, in a sentence.
    pub fn remedy(&self) -> Option<&str> {
        self.found.remedy.as_ref().map(|(remedy, _)| remedy.text.as_str())
    }

    /// The shell commands for that.
    pub fn commands(&self) -> &[String] {
        self.found.remedy.as_ref().map_or(&[], |(remedy, _)| &remedy.commands)
    }

    /// The same change to a scenario, if the model has it.
    pub fn settings(&self) -> Vec<Setting> {
        let settings = self.found.remedy.iter().flat_map(|(remedy, _)| &remedy.settings);
        settings.map(|(key, value)| (key.name, value.clone())).collect()
    }

    /// What was damaged, in conflict or outside the model.
    pub fn warnings(&self) -> &[String] {
        &self.found.warnings
    }

    /// The code of each of those warnings, in the same order.
    pub fn warning_codes(&self) -> &[WarningCode] {
        self.found.warnings.codes()
    }
}

impl std::fmt::Debug for Diagnosis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Diagnosis").field("causes", &self.causes).finish_non_exhaustive()
    }
}
