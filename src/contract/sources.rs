//! Who may supply a field's value.

use wildmatch::WildMatch;

use crate::wire::Role;

#[derive(Clone, Debug, PartialEq)]
pub struct Sources {
    /// The person's messages, and offers by the assistant that the person took up.
    pub user: bool,
    /// System and developer messages.
    pub system: bool,
    /// What the application vouches for, beside the messages.
    pub context: bool,
    /// Tool results.
    pub tool: bool,
    /// The only tools whose results count; all do where this is empty.
    pub tools: Vec<WildMatch>,
}

impl Sources {
    pub const ALL: Self = Self {
        user: true,
        system: true,
        context: true,
        tool: true,
        tools: Vec::new(),
    };

    pub fn allows(&self, role: Role) -> bool {
        match role {
            Role::User | Role::Assistant => self.user,
            Role::System => self.system,
            Role::Tool => self.tool,
        }
    }

    /// A relay may pass on anybody's words, so it counts only where anybody's do.
    pub fn allows_relay(&self) -> bool {
        self.user && self.system && self.tool && self.tools.is_empty()
    }

    /// As a contract writes them.
    pub fn names(&self) -> Vec<String> {
        let plain = [
            (self.user, "user"),
            (self.system, "system"),
            (self.context, "context"),
            (self.tool && self.tools.is_empty(), "tool"),
        ];
        let plain = plain
            .into_iter()
            .filter(|(is_allowed, _)| *is_allowed)
            .map(|(_, name)| name.to_owned());
        plain
            .chain(self.tools.iter().map(|tool| format!("tool:{tool}")))
            .collect()
    }
}
