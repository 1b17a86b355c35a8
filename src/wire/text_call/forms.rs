//! Lists the forms in which models write a call as text, and tells `filter` whether some text
//! begins one.

/// A header that has not named a tool within this many bytes is ordinary text.
const LONGEST_HEADER: usize = 400;
const LONGEST_TAG: usize = 64;

/// A tag in `<…>` or `[…]` opens a call if its name holds one of these. That covers Hermes, Qwen,
/// GLM, Llama, Mistral, DeepSeek, gpt-oss, Kimi, Granite, MiniMax, Command R and their relatives.
const TAG_WORDS: [&str; 8] = [
    "tool", "function", "invoke", "action", "plugin", "python_", "channel", "dsml",
];

/// Openings that are no tags, and whether they mean a call wherever they stand.
const OPENINGS: [(&str, Opening); 11] = [
    ("✿FUNCTION✿", Opening::Tagged),    // Qwen-Agent
    ("functools[", Opening::Tagged),    // Phi
    ("to=functions.", Opening::Tagged), // gpt-oss, with its tags stripped
    ("=functions.", Opening::Tagged),   // the same, in the middle of a line
    ("Call:", Opening::Bare),           // NexusRaven
    ("```tool", Opening::Tagged),       // Gemma
    (">>>", Opening::Tagged),           // Functionary
    ("Action:", Opening::Tagged),       // ReAct
    ("```", Opening::Bare),
    ("[", Opening::Bare),
    ("{", Opening::Bare),
];

/// Arguments in tags: what stands before a key, between it and its value, and after the value.
pub const PARAMETER_TAGS: [(&str, &str, &str); 3] = [
    ("<parameter=", ">", "</parameter>"), // Qwen3-Coder, Seed
    ("<arg_key>", "<arg_value>", "</arg_value>"), // GLM
    ("parameter name=\"", ">", "</"),     // DeepSeek V3.2, MiniMax, Step
];

/// The keys of a call that is written as one JSON object.
pub const NAME_KEYS: [&str; 6] = [
    "name",
    "tool",
    "tool_name",
    "function",
    "action",
    "recipient_name",
];
pub const ARGUMENT_KEYS: [&str; 7] = [
    "arguments",
    "parameters",
    "args",
    "params",
    "input",
    "tool_input",
    "action_input",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// Only a call is written so.
    Tagged,
    /// JSON or code, which may also be an example.
    Bare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match<T> {
    No,
    /// More text could still make it one.
    SoFar,
    Yes(T),
}

/// Whether a form can begin with this byte in the middle of a line.
pub fn may_open(byte: u8) -> bool {
    matches!(byte, b'<' | b'[' | b'{' | b'`' | b'>' | b'=' | 0xe2)
}

pub fn starts_with(text: &str, prefix: &str) -> Match<()> {
    match (text.starts_with(prefix), prefix.starts_with(text)) {
        (true, _) => Match::Yes(()),
        (false, true) => Match::SoFar,
        (false, false) => Match::No,
    }
}

/// Whether a call of one of these tools begins here. `starts_line` says that no word stands
/// before it on its line.
pub fn opening(text: &str, starts_line: bool, tools: &[String]) -> Match<Opening> {
    let window = &text[..text.floor_char_boundary(LONGEST_HEADER)];
    let listed = OPENINGS
        .iter()
        .filter(|(prefix, _)| starts_line || !prefix.starts_with(char::is_alphabetic));
    let listed = listed.map(|(prefix, kind)| (starts_with(window, prefix), *kind));
    let mut result = Match::No;
    for (found, kind) in [(tag(window), Opening::Tagged)].into_iter().chain(listed) {
        match if found == Match::Yes(()) {
            header(window, kind, tools)
        } else {
            found
        } {
            // An earlier form that is still open decides first, however the text was cut.
            Match::Yes(()) if result == Match::No => return Match::Yes(kind),
            Match::SoFar if window.len() == text.len() => result = Match::SoFar,
            _ => {}
        }
    }
    result
}

fn tag(text: &str) -> Match<()> {
    let Some(inside) = text.strip_prefix(['<', '[']) else {
        return Match::No;
    };
    let end = inside.find(|sign: char| sign.is_whitespace() || "<>[]{}=\"".contains(sign));
    let name = &inside[..end.unwrap_or(inside.len())];
    // Mistral's are in capitals, unlike a link such as [tools](…).
    let is_name = name.len() <= LONGEST_TAG
        && !name.starts_with('/')
        && (text.starts_with('<') || !name.contains(char::is_lowercase));
    match end {
        _ if !is_name => Match::No,
        None => Match::SoFar,
        Some(_)
            if TAG_WORDS
                .iter()
                .any(|word| name.to_lowercase().contains(word)) =>
        {
            Match::Yes(())
        }
        Some(_) => Match::No,
    }
}

pub fn is_name_sign(sign: char) -> bool {
    sign.is_ascii_alphanumeric() || sign == '_' || sign == '-'
}

/// Whether a tool's name and the start of its arguments follow, with only a few words before them.
fn header(text: &str, kind: Opening, tools: &[String]) -> Match<()> {
    let (mut at, mut words, mut in_tag) = (0, 0, false);
    while let Some(sign) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        if let Some(tool) = tool_at(rest, tools) {
            match arguments_follow(before, &rest[tool.len()..], kind) {
                Match::No => {}
                found => return found,
            }
        }
        let length = rest.find(|sign| !is_name_sign(sign)).unwrap_or(rest.len());
        if length == rest.len() {
            return Match::SoFar;
        }
        // Some calls name their tool last, and one after a tag may name a tool that does not exist.
        let is_object = || {
            before
                .trim_end_matches(|c: char| c.is_whitespace() || c == '"' || c == '\'')
                .ends_with('{')
        };
        let word = &rest[..length];
        if is_object()
            && (ARGUMENT_KEYS[..2].contains(&word) || kind == Opening::Tagged && word == "name")
        {
            return Match::Yes(());
        }
        in_tag = sign == '<' || in_tag && sign != '>';
        words += usize::from(length > 0 && !in_tag);
        let is_namespace = before.ends_with("functions") || before.ends_with("api");
        let closes =
            sign == '}' || kind == Opening::Bare && sign == ']' || sign == '.' && !is_namespace;
        if words > 7 || closes {
            return Match::No;
        }
        at += length.max(sign.len_utf8());
    }
    Match::SoFar
}

/// The tool whose whole name begins this text. `tools` is sorted.
fn tool_at<'t>(text: &'t str, tools: &[String]) -> Option<&'t str> {
    let longest = text
        .split(|sign| !is_name_sign(sign) && !".:/".contains(sign))
        .next()?;
    let ends = longest
        .rmatch_indices(['.', ':', '/'])
        .map(|(at, _)| &longest[..at]);
    let mut names = [longest].into_iter().chain(ends);
    names.find(|name| {
        tools
            .binary_search_by(|tool| tool.as_str().cmp(name))
            .is_ok()
    })
}

fn arguments_follow(before: &str, after: &str, kind: Opening) -> Match<()> {
    let is_quoted = before.ends_with(['"', '\'']) || before.ends_with("\"functions.");
    let next = after.trim_start_matches([' ', '"', '\'']);
    let Some(sign) = next.chars().next() else {
        return Match::SoFar;
    };
    let is_call = match sign {
        // A call in Python names its arguments.
        '(' => match next[1..]
            .trim_start()
            .trim_start_matches(is_name_sign)
            .chars()
            .next()
        {
            None => return Match::SoFar,
            Some(sign) => kind == Opening::Tagged || sign == '=' || next.starts_with("()"),
        },
        _ if kind == Opening::Tagged => {
            "{<[>:,}\r\n".contains(sign) || next.starts_with(['c', 'j']) && before.ends_with('.')
        }
        _ => is_quoted && ",:".contains(sign) && before.contains('{'),
    };
    if is_call { Match::Yes(()) } else { Match::No }
}

/// Whether the text begins with a tool's name and its arguments, as in `name(argument=`. GLM-4 and
/// Mistral, once a server has stripped their tags, write JSON straight after the name.
pub fn named_call(text: &str, tools: &[String]) -> Match<()> {
    let mut matches = tools.iter().flat_map(|tool| match starts_with(text, tool) {
        Match::Yes(()) if text[tool.len()..].starts_with('(') => {
            [arguments_follow("", &text[tool.len()..], Opening::Bare); 3]
        }
        Match::Yes(()) => {
            ["{\"", "\n{", "[ARGS]"].map(|next| starts_with(&text[tool.len()..], next))
        }
        found => [found; 3],
    });
    matches
        .find(|found| {
            *found != Match::No && text.len() < LONGEST_HEADER || *found == Match::Yes(())
        })
        .unwrap_or(Match::No)
}
