//! The tools of a request that are not plain entries of `tools`: those that a message defines, and
//! the members of the provider's toolsets.

use crate::wire::declared::mentions;
use crate::wire::json::Object;

/// The raw definitions that the messages add, in their order.
pub fn added(messages: &str) -> Vec<String> {
    let mut found = Vec::new();
    if !mentions(messages, &["\"tool_definition\""]) {
        return found;
    }
    for message in serde_json::from_str::<Vec<Object>>(messages).unwrap_or_default() {
        for block in message.read::<Vec<Object>>("content").unwrap_or_default() {
            // A summary lists the changes in the messages that it stands for.
            let summarised = block
                .read::<Vec<Object>>("tool_changes")
                .unwrap_or_default();
            let changes = summarised.iter().chain([&block]);
            let additions =
                changes.filter(|change| change.get("type") == Some("\"tool_addition\""));
            let definitions =
                additions.filter_map(|change| change.object("tool").original("definition"));
            found.extend(definitions.map(str::to_owned));
        }
    }
    found
}

/// A toolset, such as `computer_toolset_20260801`, does not list its members.
#[derive(Clone, Default)]
pub struct Toolsets {
    families: Vec<String>,
    /// The names of the client's own tools.
    own: Vec<String>,
}

impl Toolsets {
    pub fn new(tools: &str) -> Self {
        if !mentions(tools, &["_toolset_"]) {
            return Self::default();
        }
        let tools: Vec<Object> = serde_json::from_str(tools).unwrap_or_default();
        let family = |tool: &Object| Some(tool.text("type")?.split_once("_toolset_")?.0.to_owned());
        Self {
            families: tools.iter().filter_map(family).collect(),
            own: tools.iter().filter_map(|tool| tool.text("name")).collect(),
        }
    }

    /// A client may go by the name alone, so a call with the name of its own tool never is one.
    pub fn has_member(&self, call: &Object) -> bool {
        call.text("toolset_name")
            .is_some_and(|family| self.families.contains(&family))
            && call
                .text("name")
                .is_some_and(|name| !self.own.contains(&name))
    }
}
