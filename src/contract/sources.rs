//! Who may supply a field's value.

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
}
