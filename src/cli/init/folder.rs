//! The folder that drafts are saved in. Nothing in it is replaced or overruled.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use crate::contract::{Contract, select};
use crate::files::files_in;
use crate::wire::ToolName;

pub struct Folder {
    pub path: PathBuf,
    /// The `task` and the file of each contract that was there before.
    existing: Vec<(String, PathBuf)>,
    /// The file names that drafts have taken, in lower case.
    taken: HashSet<String>,
}

pub enum Saved {
    New(PathBuf),
    /// This file is in the draft's way.
    Kept(PathBuf),
}

impl Folder {
    pub fn open(path: PathBuf) -> Result<Self, String> {
        let files = match path.exists() {
            true if !path.is_dir() => return Err(format!("{} is no folder", path.display())),
            true => files_in(&path).map_err(|fault| format!("{}: {}", fault.file, fault.cause))?,
            false => Vec::new(),
        };
        let with_task = |file: PathBuf| Some((Contract::load(&file).ok()?.task, file));
        Ok(Self {
            existing: files.into_iter().filter_map(with_task).collect(),
            taken: HashSet::new(),
            path,
        })
    }

    pub fn save(&mut self, tool: &str, text: &str) -> Result<Saved, String> {
        // A draft with the tool's exact name would win over a reviewed contract's pattern.
        let existing = self.existing.iter().map(|(task, file)| (&**task, file));
        if let Some(file) = select(&ToolName::new(tool, None), existing) {
            return Ok(Saved::Kept(file.clone()));
        }
        let name = self.file_name(tool);
        let [json, toml] = ["json", "toml"].map(|end| self.path.join(format!("{name}.{end}")));
        if json.exists() {
            return Ok(Saved::Kept(json));
        }
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.path)?;
            fs::File::create_new(&toml)?.write_all(text.as_bytes())
        };
        match write() {
            Ok(()) => Ok(Saved::New(toml)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Saved::Kept(toml)),
            Err(error) => Err(format!("{} cannot be written: {error}", toml.display())),
        }
    }

    /// A name that stays in the folder, and differs from the other drafts' in more than case.
    fn file_name(&mut self, tool: &str) -> String {
        let safe = |sign: char| match sign.is_alphanumeric() || sign == '-' {
            true => sign,
            false => '_',
        };
        let stem: String = tool.chars().take(60).map(safe).collect();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = std::iter::once(stem.clone()).chain(numbered);
        (names.find(|name| self.taken.insert(name.to_lowercase()))).unwrap_or_default()
    }
}
