//! What the benchmark's conversations are made of.

pub const CHAT: [&str; 6] = [
    "I ordered a desk lamp and two shelves last month, and the tracking page hasn't moved since Tuesday.",
    "Thanks for waiting. The carrier shows the parcel at its depot, and expects to deliver it within 3 days.\n\nIs there anything else?",
    "The last courier left a card saying \"nobody home\", though I was in all morning. Could they ring first?",
    "I have added a note for the driver. Standard delivery costs $4.90, and it is free on baskets over $50.",
    "Good. Do the shelves come with wall fixings, or should I buy those separately before they arrive?",
    "They come with screws and plugs for brick. For plasterboard you will need anchors rated for 15 kg each.",
];

pub fn item(at: usize) -> String {
    format!("SKU-{}", 7_000_003 + 7_919 * at)
}
