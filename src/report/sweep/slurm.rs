//! A shell script that submits a sweep to Slurm as a job array, and a merge that waits for it.

use crate::error::{Error, Result};

/// A sweep as the commands of its jobs. Every text may come from a user.
pub struct Jobs {
    pub program: String,
    /// Where the commands run.
    pub working_folder: String,
    /// The sweep's folder, as an absolute path.
    pub out: String,
    pub shards: usize,
    /// Threads for each job; Slurm's default if `None`.
    pub threads: Option<u16>,
    /// The arguments of `sweep`, without `--shard` and `--out`.
    pub sweep: Vec<String>,
    /// The arguments of `merge`, without the parts and `--out`.
    pub merge: Vec<String>,
}

/// One shell word. With no line break in it, it cannot end a here-document or start a directive.
fn quote(word: &str) -> Result<String> {
    let quoted = shlex::try_quote(word).ok().filter(|_| !word.contains(char::is_control));
    quoted.map(String::from).ok_or_else(|| {
        Error::new(format!("{word:?} has a control character, which cannot go into a Slurm script"))
    })
}

fn words(words: &[String]) -> Result<String> {
    words.iter().map(|word| Ok(format!(" {}", quote(word)?))).collect()
}

impl Jobs {
    /// The folder of the shards. Their number is in its name, so another split never mixes in.
    pub fn parts(&self) -> String {
        format!("{}/slurm-{}", self.out, self.shards)
    }

    /// It prints the number of the array job and then that of the merge job.
    pub fn script(&self) -> Result<String> {
        if self.out.contains(['%', '\\']) {
            let out = &self.out;
            return Err(Error::new(format!(
                "Slurm expands the % or \\ in {out}; give another --out"
            )));
        }
        let (program, here) = (quote(&self.program)?, quote(&self.working_folder)?);
        let (out, parts) = (quote(&self.out)?, quote(&self.parts())?);
        let (sweep, merge) = (words(&self.sweep)?, words(&self.merge)?);
        let (shards, last) = (self.shards, self.shards.saturating_sub(1));
        let cpus =
            self.threads.map(|count| format!(" --cpus-per-task={count}")).unwrap_or_default();
        Ok(format!(
            r#"#!/bin/sh
# Submits a sweep to Slurm, and prints the numbers of its two jobs. Run it with sh;
# its own arguments, such as --partition=NAME, go to sbatch.
set -eu
mkdir -p {parts}
cd {parts}

cat >shard.sh <<'JOB'
#!/bin/sh
cd {here} || exit 2
exec {program} sweep --shard="$SLURM_ARRAY_TASK_ID/{shards}" --out={parts}/part-"$SLURM_ARRAY_TASK_ID"{sweep}
JOB
cat >merge.sh <<'JOB'
#!/bin/sh
cd {here} || exit 2
exec {program} merge {parts}/part-* --out={out}{merge}
JOB

array=$(sbatch --parsable --job-name=rxsim-sweep --array=0-{last}{cpus} --output=shard-%a.log "$@" shard.sh)
array=${{array%%;*}}
echo "$array"
# afterany, so that the merge reports a shard that failed and is not left pending by it.
merge=$(sbatch --parsable --job-name=rxsim-merge --dependency="afterany:$array" --output=merge.log "$@" merge.sh)
echo "${{merge%%;*}}"
"#
        ))
    }
}
