//! Tools in a `namespace`, as plain tools of chat completions and back.

use crate::wire::Call;
use crate::wire::json::{Object, quote};

/// For each tool in a namespace: that namespace, its name, and its name in chat.
#[derive(Default)]
pub struct Namespaces(Vec<[String; 3]>);

impl Namespaces {
    /// Takes every tool out of its namespace. It keeps its name unless another tool has that too.
    pub fn flatten(entries: Vec<Object<'_>>) -> (Self, Vec<Object<'_>>) {
        let mut tools = Vec::new();
        for entry in entries {
            let inner = entry
                .original("tools")
                .filter(|_| entry.get("type") == Some("\"namespace\""));
            match inner.and_then(|raw| serde_json::from_str::<Vec<Object>>(raw).ok()) {
                Some(inner) => {
                    tools.extend(inner.into_iter().map(|tool| (entry.text("name"), tool)))
                }
                None => tools.push((None, entry)),
            }
        }
        let names: Vec<_> = tools
            .iter()
            .map(|(_, tool)| tool.text("name").unwrap_or_default())
            .collect();
        let mut namespaces = Self::default();
        for (at, ((namespace, tool), name)) in tools.iter_mut().zip(&names).enumerate() {
            if let Some(namespace) = namespace.take() {
                // A name may have 64 bytes.
                let is_shared = names.iter().filter(|other| *other == name).count() > 1;
                let flat = if is_shared {
                    format!("{name:.36}_{at}_{namespace:.20}")
                } else {
                    name.clone()
                };
                tool.set("name", quote(&flat));
                namespaces.0.push([namespace, name.clone(), flat]);
            }
        }
        (
            namespaces,
            tools.into_iter().map(|(_, tool)| tool).collect(),
        )
    }

    /// Gives a call of the history the name that its tool has in chat.
    pub fn rename(&self, call: &mut Call) {
        let namespace = call.namespace();
        call.extra.retain(|(name, _)| name == "extra_content");
        let is_it =
            |[own, name, _]: &&[String; 3]| Some(own) == namespace.as_ref() && *name == call.name;
        if let Some([.., flat]) = self.0.iter().find(is_it) {
            call.name.clone_from(flat);
        }
    }

    pub fn restore(&self, call: &mut Call) {
        if let Some([namespace, name, _]) = self.0.iter().find(|[.., flat]| *flat == call.name) {
            call.name.clone_from(name);
            call.extra.push(("namespace".into(), quote(namespace)));
        }
    }
}
