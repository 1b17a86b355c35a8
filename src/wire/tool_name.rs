//! A tool's own name, behind what a harness or an MCP gateway puts before it.

use std::borrow::Cow;

use wildmatch::WildMatch;

/// A tool's names, from the fullest to its own.
#[derive(Clone, Debug)]
pub struct ToolName<'a> {
    full: Cow<'a, str>,
}

impl<'a> ToolName<'a> {
    /// A namespace reads as the prefix that other harnesses would write.
    pub fn new(name: impl Into<Cow<'a, str>>, namespace: Option<&str>) -> Self {
        let name = name.into();
        let full = match namespace {
            Some(namespace) => format!("{}__{name}", namespace.trim_end_matches('_')).into(),
            None => name,
        };
        Self { full }
    }

    /// The full name, and then what is left after each prefix. One underscore never ends a prefix,
    /// or `preview_refund` would be a `refund`.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(&*self.full), |name| without_prefix(name))
    }

    pub fn own(&self) -> &str {
        self.all().last().unwrap_or_default()
    }

    pub fn matches(&self, pattern: &WildMatch) -> bool {
        self.all().any(|name| pattern.matches(name))
    }
}

fn without_prefix(name: &str) -> Option<&str> {
    let after_sign = name.split_once(['.', '/', ':']).map(|(_, rest)| rest);
    let after_underscores = name.split_once("__").map(|(_, rest)| rest);
    let first = after_sign.into_iter().chain(after_underscores);
    let rest = first.max_by_key(|rest| rest.len()).or_else(|| {
        // `mcp_shop_refund`, or `shop-refund_order`, where the change of style shows the seam.
        let after_server = || name.strip_prefix("mcp_")?.split_once('_');
        let is_other_style = |sign: char| sign == '_' || sign.is_uppercase();
        let after_hyphen =
            (name.rsplit_once('-')).filter(|(_, rest)| rest.contains(is_other_style));
        after_hyphen.or_else(after_server).map(|(_, rest)| rest)
    })?;
    Some(rest.trim_start_matches('_')).filter(|rest| !rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_ends_only_at_a_seam() {
        for name in [
            "refund_order",
            "mcp__shop__refund_order",
            "mcp__my_shop-eu__refund_order",
            "target___refund_order",
            "shop.orders.refund_order",
            "shop/refund_order",
            "my-shop-refund_order",
            "mcp_shop_refund_order",
        ] {
            assert_eq!(ToolName::new(name, None).own(), "refund_order", "{name}");
        }
        for name in ["preview_refund_order", "preview-refund", "refund__"] {
            assert_eq!(ToolName::new(name, None).own(), name);
        }
        let in_namespace = ToolName::new("pay", Some("mcp__bank"));
        assert!(in_namespace.matches(&WildMatch::new("mcp__bank__*")));
        assert!(in_namespace.matches(&WildMatch::new("pay")));
    }
}
