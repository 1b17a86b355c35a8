//! Who may supply a field's value.

use crate::wire::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sources {
    /// The person's messages, and offers by the assistant that the person took up.
    pub user: bool,
    /// System and developer messages.
    pub system: bool,
    /// Tool results.
    pub tool: bool,
}

impl Sources {
    pub const ALL: Self = Self {
        user: true,
        system: true,
        tool: true,
    };

    pub fn allows(self, role: Role) -> bool {
        match role {
            Role::User | Role::Assistant => self.user,
            Role::System => self.system,
            Role::Tool => self.tool,
        }
    }
}
