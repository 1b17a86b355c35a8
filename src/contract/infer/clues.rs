//! The words around a property, from which all else is inferred.

use std::borrow::Cow;

use super::{among, in_words, is_function_word, split};

/// How much of a description is read. Its opening says what the thing is.
const OPENING_WORDS: usize = 40;

/// What the whole tool is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purpose {
    /// It makes something new, whose title is the model's to write.
    pub creates: bool,
    /// It removes or excludes what it is given, so "I don't want X" supplies X.
    pub undoes: bool,
    /// It arranges something for a day to come.
    pub plans: bool,
    /// It passes the conversation to another agent, whom the model picks.
    pub hands_over: bool,
    /// It only looks something up.
    pub reads: bool,
    /// It works on files, code or a shell.
    pub technical: bool,
    /// It looks in a body of knowledge, where a title is a search term.
    pub encyclopedic: bool,
    /// It keeps the model's own plan or thoughts, or drives a screen.
    pub private: bool,
}

impl Purpose {
    pub fn of(tool_name: &str, tool_description: &str) -> Self {
        let name = in_words(tool_name);
        let described = opening(tool_description);
        let named = |test: fn(&str) -> bool| name.split(' ').any(test);
        let verb = |test: fn(&str) -> bool| {
            named(test) || described.first().is_some_and(|word| test(word))
        };
        let technical = |word: &str| {
            among!(
                word,
                "file files directory directories dir filesystem shell bash git grep glob repo repository codebase diff lint
                 linter tests pytest npm pip python subagent sql install dependency dependencies editor"
            )
        };
        Self {
            creates: verb(|word| {
                among!(
                    word,
                    "create creates add adds new write writes post send sends draft save saves schedule schedules open opens submit publish generate make log update set file"
                )
            }),
            undoes: verb(|word| {
                among!(
                    word,
                    "cancel cancels remove removes delete deletes exclude block unsubscribe return refund report revoke disable exchange"
                )
            }),
            plans: name.split(' ').next().is_some_and(|first| {
                among!(first, "book rebook schedule reschedule reserve postpone")
                    || among!(first, "create add set make")
                        && named(|word| {
                            among!(
                                word,
                                "meeting appointment booking reservation reminder calendar"
                            )
                        })
            }),
            hands_over: name.starts_with("transfer to ")
                || named(|word| among!(word, "handoff delegate")),
            reads: verb(|word| {
                among!(
                    word,
                    "fetch fetches get gets read reads browse open visit navigate search searches retrieve retrieves scrape crawl view lookup query"
                )
            }),
            // To file a claim is no work on files.
            technical: name
                .split(' ')
                .skip(name.starts_with("file ").into())
                .any(technical)
                || described
                    .iter()
                    .take(14)
                    .skip_while(|word| word.starts_with("file"))
                    .any(|word| technical(word))
                || name.contains("pull request")
                || name.starts_with("file ")
                    && named(|word| among!(word, "read write edit search")),
            encyclopedic: named(|word| {
                among!(word, "wiki wikipedia arxiv docs documentation knowledge kb")
            }),
            private: named(|word| {
                among!(
                    word,
                    "think thinking thought scratchpad todowrite browser computer finish"
                )
            }) || named(|word| among!(word, "todo todos plan"))
                && named(|word| word == "write")
                || name == "update plan",
        }
    }
}

pub struct Clues<'a> {
    pub name: Vec<String>,
    pub description: Vec<Cow<'a, str>>,
    pub purpose: Purpose,
}

impl<'a> Clues<'a> {
    pub fn new(name: &str, description: &'a str, purpose: Purpose) -> Self {
        let words = in_words(name);
        let name = split(&words).into_iter().take(OPENING_WORDS);
        let name = name.map(|word| {
            word.trim_end_matches(|last: char| last.is_ascii_digit())
                .to_owned()
        });
        Self {
            name: name.filter(|word| !word.is_empty()).collect(),
            description: opening(description),
            purpose,
        }
    }

    /// The noun that the name is about: "city" in `city_of_event` and in `from_city`.
    pub fn head(&self) -> &str {
        let is_particle =
            |verb: &str| among!(verb, "check ship bill log sign reply send deliver opt");
        let end = self
            .name
            .windows(2)
            .position(|pair| among!(&pair[1], "of for to in") && !is_particle(&pair[0]));
        let phrase = self.name.iter().take(end.map_or(usize::MAX, |end| end + 1));
        let mut nouns = phrase
            .rev()
            .filter(|word| !among!(word, "list str string value values iso utc"));
        nouns.next().or(self.name.last()).map_or("", String::as_str)
    }

    pub fn named(&self, test: impl Fn(&str) -> bool) -> bool {
        self.name.iter().any(|word| test(word))
    }

    /// The first few meaningful words of the description.
    pub fn subject(&self) -> impl Iterator<Item = &str> {
        self.description
            .iter()
            .map(AsRef::as_ref)
            .filter(|word| !is_function_word(word))
            .take(3)
    }

    pub fn described(&self, test: impl Fn(&str) -> bool) -> bool {
        self.description.iter().any(|word| test(word))
    }
}

fn opening(description: &str) -> Vec<Cow<'_, str>> {
    let mut words = split(&description[..description.floor_char_boundary(OPENING_WORDS * 10)]);
    words.truncate(OPENING_WORDS);
    words
}
