//! The tokens of the models that draw a response's images, which its `usage` leaves out.

use serde_json::Value;

use super::item::ItemKind;
use super::read::ResponseReader;
use crate::wire::ModelUsage;
use crate::wire::json::Object;

/// Stands for the model where the tool names none.
const DEFAULT_MODEL: &str = "gpt-image";

pub fn read(reader: &ResponseReader, tools: &str) -> Vec<ModelUsage> {
    let hosted = reader
        .items
        .iter()
        .filter(|item| item.kind == ItemKind::Other);
    let images: Vec<_> = hosted
        .filter_map(|item| Object::parse(&item.raw).ok())
        .filter(|item| item.get("type") == Some("\"image_generation_call\""))
        .collect();
    if images.is_empty() {
        return Vec::new();
    }
    let tools: Vec<Object> = serde_json::from_str(tools).unwrap_or_default();
    let tool = tools
        .iter()
        .find(|tool| tool.get("type") == Some("\"image_generation\""));
    let model = tool.and_then(|tool| tool.text("model"));
    let response =
        Object::parse(reader.envelope.as_deref().unwrap_or_default()).unwrap_or_default();
    let counts = response
        .object("tool_usage")
        .read("image_gen")
        .unwrap_or_default();
    let drawn = ModelUsage::of(model.as_deref().or(Some(DEFAULT_MODEL)), &counts);
    let written = images.iter().filter_map(|image| {
        let counts: Value = image.read("svg_usage")?;
        ModelUsage::of(counts["model"].as_str(), &counts)
    });
    drawn.into_iter().chain(written).collect()
}
