//! The changes to a contract that would let a stopped call through, as the whole new file.
//!
//! The file's text is what gets loaded and tried on the stored cases, so what an operator saves is
//! exactly what was measured.

use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::{Contract, SourceFile};

const WHY: &str = "the agent may choose it";

/// A contract's file.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    document: Value,
}

/// One way of loosening a contract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Take the field's value from anybody in the conversation.
    AnySource(String),
    AcceptLikely(String),
    Draft(String),
    NoConfirmation,
    /// Take no second look at an action's picks.
    NoLookAtPicks,
    LookUp,
}

impl Change {
    /// Empty where it is about the whole call.
    pub fn field(&self) -> &str {
        match self {
            Self::AnySource(field) | Self::AcceptLikely(field) | Self::Draft(field) => field,
            Self::NoConfirmation | Self::NoLookAtPicks | Self::LookUp => "",
        }
    }

    /// What it does, and what is given up.
    pub fn summary(&self) -> String {
        match self {
            Self::AnySource(field) => {
                format!("Take {field} from anybody in the conversation, with no owner's approval.")
            }
            Self::AcceptLikely(field) => format!("Take a likely {field} without asking for a yes."),
            Self::Draft(field) => {
                format!("Let any {field} go ahead, labelled as an assumption where nobody gave it.")
            }
            Self::NoConfirmation => "Read no call back for the contract's sake.".into(),
            Self::NoLookAtPicks => {
                "Let a pick among several given values go ahead without a second look.".into()
            }
            Self::LookUp => {
                "Judge the tool as a look-up. Do this only if it changes nothing.".into()
            }
        }
    }
}

/// The changes that could let a field's value through, the mildest first. `written` governs the task
/// now, and `is_wrong_source` says that somebody gave the value whom it does not allow.
pub fn changes_for(written: Option<&Contract>, field: &str, is_wrong_source: bool) -> Vec<Change> {
    let named = written.and_then(|contract| Some((contract, contract.field_index(field)?)));
    let Some((contract, at)) = named else {
        // Without `extends`, what a contract does not name is a draft already.
        let is_checked = written.is_none_or(|contract| contract.extends_inferred);
        return Vec::from_iter(is_checked.then(|| Change::Draft(field.into())));
    };
    let (own, mut changes) = (&contract.fields[at], Vec::new());
    let is_long = contract.source.as_ref().is_some_and(|it| it.is_long());
    if own.stops && is_wrong_source {
        changes.push(Change::AnySource(field.into()));
    } else if own.stops && own.strict && is_long {
        changes.push(Change::AcceptLikely(field.into()));
    }
    // A member of an `any_of` group blocks whatever its entry says.
    if contract.blockers.iter().any(|it| it.members == [at]) {
        changes.push(Change::Draft(field.into()));
    }
    changes
}

/// The contract of `task` with these changes, read back from its new text. None where they change
/// nothing.
pub fn changed(task: &str, written: Option<&Contract>, changes: &[Change]) -> Option<Contract> {
    let mut source = match written {
        Some(contract) => Source::clone(contract.source.as_ref()?),
        None => Source::for_task(task),
    };
    let before = source.document.clone();
    changes.iter().for_each(|change| source.apply(change));
    let file = SourceFile::new(&source.file, &source.text);
    let read = match source.is_json() {
        _ if source.document == before => return None,
        true => Contract::read_json(file),
        false => Contract::read_toml(file),
    };
    read.ok()
}

impl Source {
    pub(super) fn new(source: SourceFile, document: Value) -> Self {
        Self {
            file: source.file.to_owned(),
            text: source.text.to_owned(),
            document,
        }
    }

    fn for_task(task: &str) -> Self {
        let document = json!({"task": task, "approved_by": "your name"});
        let name = task.replace(|sign: char| !sign.is_alphanumeric() && sign != '-', "_");
        Self {
            file: format!("{name}.toml"),
            text: toml::to_string(&document).unwrap_or_default(),
            document,
        }
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    fn is_long(&self) -> bool {
        self.document.get("field").is_some()
    }

    fn apply(&mut self, change: &Change) {
        let fields = self.document["field"].as_array();
        let entry = fields.and_then(|all| all.iter().position(|it| it["name"] == change.field()));
        let has = |key| self.document.get(key).is_some();
        let is_short = ["required", "optional", "constraints", "any_of"]
            .into_iter()
            .any(has);
        let takes_entries = self.is_long() || has("approved_by") && !is_short;
        match change {
            Change::AnySource(_) => self.set(entry, "source", json!(["user", "system", "tool"])),
            Change::AcceptLikely(_) => self.set(entry, "accept", json!("likely")),
            Change::Draft(_) if entry.is_some() => self.set(entry, "on_silence", json!("draft")),
            Change::Draft(name) if takes_entries => {
                self.add_entry(json!({"name": name, "why": WHY, "on_silence": "draft"}));
            }
            Change::Draft(name) => {
                let list = |key| self.document[key].as_array().cloned().unwrap_or_default();
                let (mut required, mut optional) = (list("required"), list("optional"));
                if required.contains(&json!(name)) {
                    required.retain(|other| other != name);
                    self.set(None, "required", required.into());
                }
                optional.push(json!(name));
                self.set(None, "optional", optional.into());
            }
            Change::NoConfirmation if has("confirm") => self.set(None, "confirm", json!(false)),
            Change::NoConfirmation => {}
            Change::NoLookAtPicks => self.set(None, "second_look", json!("stops")),
            Change::LookUp => self.set(None, "effect", json!("read")),
        }
    }

    /// Sets a key of the contract, or of the entry at this place in its `field` list.
    fn set(&mut self, entry: Option<usize>, key: &str, value: Value) {
        let edited = set_in_toml(&self.text, entry, key, &value);
        match entry {
            Some(at) => self.document["field"][at][key] = value,
            None => self.document[key] = value,
        }
        self.write(edited);
    }

    fn add_entry(&mut self, entry: Value) {
        let lines = toml::to_string(&json!({"field": [entry]})).unwrap_or_default();
        let mut all = self.document["field"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        all.push(entry);
        self.document["field"] = all.into();
        self.write(Some(format!("{}\n\n{lines}", self.text.trim_end())));
    }

    /// Takes the edited TOML, which has kept its comments and its layout, if it says exactly what the
    /// document does. A file of a rarer layout is written afresh.
    fn write(&mut self, edited: Option<String>) {
        let says_it = |text: &String| {
            let read = Contract::read_toml(SourceFile::new("", text)).ok();
            let source = read.and_then(|contract| contract.source);
            source.is_some_and(|source| source.document == self.document)
        };
        self.text = match self.is_json() {
            true => format!("{:#}\n", self.document),
            false => (edited.filter(says_it))
                .unwrap_or_else(|| toml::to_string(&self.document).unwrap_or_default()),
        };
    }
}

/// Replaces a key's value, or adds its line after that of the table's name.
fn set_in_toml(text: &str, entry: Option<usize>, key: &str, value: &Value) -> Option<String> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (table, name) = match entry {
        Some(at) => (root.get("field")?.get_ref().get(at)?.get_ref(), "name"),
        None => (&root, "task"),
    };
    let (value, mut text) = (toml::Value::try_from(value).ok()?, text.to_owned());
    if let Some(old) = table.get(key) {
        text.replace_range(old.span(), &value.to_string());
        return Some(text);
    }
    let named = table.get(name)?.span().end;
    let end = text[named..].find(['\r', '\n']);
    let end = end.map_or(text.len(), |at| named + at);
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    text.insert_str(end, &format!("{line_break}{key} = {value}"));
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_after(written: &Contract, changes: &[Change]) -> String {
        let contract = changed("ship", Some(written), changes).unwrap();
        contract.source.unwrap().text.clone()
    }

    #[test]
    fn a_toml_file_keeps_its_comments_and_its_other_lines() {
        let text = "# Ours.\ntask = 'ship' # all of them\napproved_by = 'x'\n\n[[field]]\n\
                    name = 'day'\nwhy = 'w'\non_silence = 'stop' # for now\n\n\
                    [[rule]]\ncheck = 'args.kg < 30'\n";
        let changes = [
            Change::AcceptLikely("day".into()),
            Change::Draft("day".into()),
            Change::Draft("depot".into()),
            Change::LookUp,
        ];
        assert_eq!(
            text_after(&Contract::from_toml(text).unwrap(), &changes),
            "# Ours.\ntask = 'ship' # all of them\neffect = \"read\"\napproved_by = 'x'\n\n\
             [[field]]\nname = 'day'\naccept = \"likely\"\nwhy = 'w'\n\
             on_silence = \"draft\" # for now\n\n[[rule]]\ncheck = 'args.kg < 30'\n\n\
             [[field]]\nname = \"depot\"\nwhy = \"the agent may choose it\"\non_silence = \"draft\"\n"
        );
    }

    #[test]
    fn inline_tables_are_written_afresh() {
        let text = "task = 'ship'\napproved_by = 'x'\n\
                    field = [{ name = 'day', why = 'w', on_silence = 'stop' }]";
        let changes = [
            Change::AcceptLikely("day".into()),
            Change::Draft("a".into()),
        ];
        let new = text_after(&Contract::from_toml(text).unwrap(), &changes);
        let fields = Contract::from_toml(&new).unwrap().fields;
        let read = fields.iter().map(|it| (&*it.name, it.stops, it.strict));
        assert_eq!(
            Vec::from_iter(read),
            [("day", true, false), ("a", false, true)]
        );
    }

    #[test]
    fn a_json_file_stays_json() {
        let text = r#"{"task": "ship", "required": ["day", "depot"], "optional": ["note"]}"#;
        let changes = [Change::Draft("day".into())];
        let new = text_after(&Contract::from_json(text).unwrap(), &changes);
        assert_eq!(
            new.parse::<Value>().unwrap(),
            json!({"task": "ship", "required": ["depot"], "optional": ["note", "day"]})
        );
    }
}
