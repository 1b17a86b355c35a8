//! Which written contract governs a tool.

use wildmatch::WildMatch;

use crate::wire::ToolName;

/// Of some contracts, each with its `task`, the one that names the tool most closely. One that
/// spells out more of the prefix comes first, then an exact name, and then the longest pattern.
pub fn select<'c, T>(tool: &ToolName, contracts: impl Iterator<Item = (&'c str, T)>) -> Option<T> {
    let names: Vec<_> = tool.all().collect();
    let rank = |(task, contract): (&str, T)| {
        let pattern = task.contains(['*', '?']).then(|| WildMatch::new(task));
        let fits = |name: &&&str| {
            pattern
                .as_ref()
                .map_or(**name == task, |own| own.matches(name))
        };
        let shortest = names.iter().rfind(fits)?;
        Some(((shortest.len(), pattern.is_none(), task.len()), contract))
    };
    let best = contracts.filter_map(rank).max_by_key(|(rank, _)| *rank);
    best.map(|(_, contract)| contract)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_name_wins() {
        let tasks = [
            "*",
            "refund_*",
            "refund_order",
            "mcp__bank__*",
            "mcp__bank__pay",
        ];
        for (tool, task) in [
            ("refund_order", "refund_order"),
            ("mcp__shop__refund_order", "refund_order"),
            ("mcp__shop__refund_item", "refund_*"),
            ("mcp__shop__preview_refund_order", "*"),
            ("mcp__bank__refund_order", "mcp__bank__*"),
            ("mcp__bank__pay", "mcp__bank__pay"),
        ] {
            let contracts = tasks.iter().map(|task| (*task, *task));
            assert_eq!(select(&ToolName::new(tool, None), contracts), Some(task));
        }
    }
}
