//! Pairs the runs of the provider's own tools with their results, in a reply that the gate has cut.
//!
//! Code that the provider runs may call the client's tools, and waits for their results. If such a
//! call is held, its run never ends, and the provider refuses a history with a run like that.

use serde_json::json;

use super::block::{Block, BlockKind};
use crate::wire::Call;
use crate::wire::json::Object;

pub struct Run {
    id: String,
    tool: String,
}

/// The id of the run that made this call, if one did.
pub fn caller(call: &Call) -> Option<String> {
    let (_, raw) = call.extra.iter().find(|(name, _)| name == "caller")?;
    Object::parse(raw).ok()?.text("tool_id")
}

/// The run that this block starts.
pub fn started(block: &Block) -> Option<Run> {
    let members = block.members();
    let id = members
        .text("id")
        .filter(|_| members.get("type") == Some("\"server_tool_use\""))?;
    Some(Run {
        id,
        tool: block.name.clone(),
    })
}

fn ended(block: &Block) -> Option<String> {
    (block.kind == BlockKind::Other).then(|| block.members().text("tool_use_id"))?
}

/// The runs of earlier turns that made a call among these blocks.
pub fn resumed(blocks: &[Block]) -> Vec<Run> {
    let own: Vec<_> = blocks.iter().filter_map(started).collect();
    let calls = blocks.iter().filter(|block| block.kind == BlockKind::Call);
    let mut ids: Vec<_> = calls
        .filter_map(|block| caller(&block.to_call(false)))
        .collect();
    ids.retain(|id| !own.iter().any(|run| run.is(id)));
    ids.sort();
    ids.dedup();
    let run = |id| Run {
        id,
        tool: "code_execution".into(),
    };
    ids.into_iter().map(run).collect()
}

/// Ends each run that the client knows of and that nothing will end, and removes from `later` the
/// results of runs that it does not know. `waiting` are the runs whose calls are delivered.
pub fn pair(kept: &[Block], mut open: Vec<Run>, later: &mut Vec<Block>, waiting: &[String]) {
    open.extend(kept.iter().filter_map(started));
    let own: Vec<_> = later
        .iter()
        .filter_map(|block| block.members().text("id"))
        .collect();
    let is_known = |id: &String| own.contains(id) || open.iter().any(|run| run.is(id));
    later.retain(|block| ended(block).is_none_or(|id| is_known(&id)));
    let done: Vec<_> = kept.iter().chain(&*later).filter_map(ended).collect();
    open.retain(|run| !done.contains(&run.id) && !waiting.contains(&run.id));
    later.splice(..0, open.iter().map(Run::failure));
}

impl Run {
    pub fn is(&self, id: &str) -> bool {
        self.id == id
    }

    fn failure(&self) -> Block {
        let kind = match self.tool.starts_with("tool_search") {
            true => "tool_search_tool_result".to_owned(),
            false => format!("{}_tool_result", self.tool),
        };
        let error = json!({"type": format!("{kind}_error"), "error_code": "unavailable"});
        let result = json!({"type": kind, "tool_use_id": self.id, "content": error}).to_string();
        Block::new(&Object::parse(&result).unwrap_or_default())
    }
}
