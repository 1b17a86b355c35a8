//! Values that nobody gave, and that are the agent's own to choose.

use jiff::civil::Date;
use serde_json::Value;

use super::case::{Case, Defect};
use super::correction::{has_rival, is_rival};
use super::paraphrase;
use crate::contract::infer::{End, Kind, Property, Stake};
use crate::evidence::argument::{Argument, Shape, is_prose};
use crate::evidence::compare::Fit;
use crate::evidence::extract::day::days_between;
use crate::evidence::extract::{Class, Marks};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, in_words, is_function_word, lexicon, split};
use crate::wire::Role;

/// Under an inferred contract some values are the agent's to choose, though it could be wrong.
pub fn is_agents_choice(case: &Case) -> bool {
    let Argument {
        kind,
        property,
        shape,
        optional,
        ..
    } = case.argument;
    match (case.argument.stake, shape) {
        (Stake::Own, _) if !case.strict => true,
        (_, Shape::Date(_) | Shape::Time(_)) if !case.strict && is_search_window(case) => true,
        (Stake::Own | Stake::Preference, _) => {
            *optional || !case.strict && (is_open_preference(case) || is_carried_over(case))
        }
        _ if case.strict => false,
        // Today, for a record or beside a time of day, where the person named no day.
        (_, Shape::Date(days)) => {
            let said = |class| {
                case.messages(Role::User)
                    .any(|message| !message.mentions(class).is_empty())
            };
            let is_recorded = || !property.purpose.plans && case.only_with(Defect::Today).is_some();
            let is_today = days
                .iter()
                .any(|day| case.conversation.today().contains(day));
            is_today
                && !property.has_cue("new")
                && !said(Class::Date)
                && (said(Class::Time) || is_recorded())
        }
        (_, Shape::Code) if *kind == Kind::Identifier => {
            lexicon!("aliases").has(&case.argument.written)
        }
        // To open a page commits nobody to anything.
        _ => {
            *kind == Kind::Url
                && (property.purpose.reads
                    || property.purpose.technical && !property.purpose.creates)
                && !paraphrase::is_stock_example(case)
        }
    }
}

fn is_open_preference(case: &Case) -> bool {
    let Argument {
        kind,
        property,
        shape,
        written,
        ..
    } = case.argument;
    let is_at_work = case.is_at_work();
    let is_unopposed = || {
        !case
            .messages(Role::User)
            .take(1)
            .any(|message| has_rival(case, message))
    };
    match (kind, shape) {
        (Kind::Boolean, _) => true,
        (_, Shape::Number(count, unit)) if unit.measure == Measure::People => {
            *count == 1.0 && is_at_work && property.purpose.reads && is_unopposed()
        }
        // A Unix time is a date.
        (_, Shape::Number(seconds, unit))
            if unit.measure == Measure::Calendar && *seconds > 1e9 =>
        {
            is_at_work && !property.purpose.plans
        }
        (_, Shape::Number(count, unit)) if *count == 1.0 && unit.size().is_none() => {
            is_at_work || is_unopposed()
        }
        (_, Shape::Number(0.0, _)) if is_listed(case) => true,
        // How many to buy is the person's to say.
        (_, Shape::Number(..)) => {
            is_at_work && !matches!(&property.cues[..], [only] if lexicon!("counting").has(only))
        }
        // "Lock up" names no door, and means them all.
        (Kind::Choice | Kind::Name, _) if case.argument.in_list && is_listed(case) => {
            !has_other_choice(case)
        }
        (Kind::Choice | Kind::Category, _) => {
            is_at_work && !has_other_choice(case)
                || is_what_to_search(case)
                || property.purpose.creates && is_unopposed()
        }
        _ => is_at_work && !is_like_a_result(case) || is_prose(written),
    }
}

/// The latest result lists codes of the value's form, such as seats, so the value must be one of them.
fn is_like_a_result(case: &Case) -> bool {
    let Argument {
        property, written, ..
    } = case.argument;
    let form = |code: &str| {
        let sign = |c: char| {
            if c.is_numeric() {
                '0'
            } else if c.is_uppercase() {
                'A'
            } else {
                c
            }
        };
        let mut form: Vec<_> = code.chars().map(sign).collect();
        form.dedup();
        form
    };
    let is_code = written.contains(char::is_numeric) && written.contains(char::is_alphabetic);
    let mut latest = case.messages(Role::Tool).take(1);
    is_code
        && !property.purpose.creates
        && !property.purpose.reads
        && latest.any(|result| {
            let own = form(written);
            result.codes().any(|code| form(result.slice(&code)) == own)
        })
}

/// A listed value beside a query that the agent writes, which says where to search.
fn is_what_to_search(case: &Case) -> bool {
    let Argument { property, kind, .. } = case.argument;
    let is_query = |other: &Property| {
        (other.kind, other.stake) == (Kind::Name, Stake::Own) && case.inquiry.has_value(other)
    };
    *kind == Kind::Choice
        && property.purpose.reads
        && case.inquiry.task.properties.iter().any(is_query)
}

/// The task's last call had the same listed value, and the person has named no other since.
fn is_carried_over(case: &Case) -> bool {
    let conversation = case.conversation;
    let last_call = conversation.visible.clone().rev().find_map(|at| {
        let mut calls = conversation.messages[at].calls.iter();
        Some((
            at,
            calls.rfind(|call| call.name == case.inquiry.task.name())?,
        ))
    });
    last_call.is_some_and(|(at, call)| {
        let is_same = |sent: Indexed| {
            case.find_in(sent).iter().any(|found| {
                let key = sent.keyed_leaf(&found.bytes);
                found.fit == Fit::Same
                    && key.is_some_and(|(_, key)| {
                        sent.slice(&key.span()) == case.argument.property.name
                    })
            })
        };
        let mut since = case
            .messages(Role::User)
            .take_while(|message| message.at > at);
        case.argument.kind == Kind::Choice
            && conversation.read(Role::Tool, &call.arguments, is_same)
            && !since.any(|message| has_rival(case, message))
    })
}

/// The schema or its description lists the value.
fn is_listed(case: &Case) -> bool {
    let Argument {
        property, value, ..
    } = case.argument;
    let names_it = |description: Indexed| {
        case.find_in(description).iter().any(|found| {
            found.fit == Fit::Same
                && !description
                    .marks_of(description.words_in(&found.bytes).start)
                    .contains(Marks::EXAMPLE)
        })
    };
    let description = property.description.as_deref();
    property.choices.contains(value)
        || description.is_some_and(|text| case.conversation.read(Role::System, text, names_it))
}

/// The person's latest message names another of the field's listed values, in so many words, and
/// no call since then has used that one.
fn has_other_choice(case: &Case) -> bool {
    let listed = case
        .argument
        .property
        .choices
        .iter()
        .filter_map(Value::as_str);
    let listed: Vec<_> = listed.map(|choice| split(choice).concat()).collect();
    case.messages(Role::User).take(1).any(|message| {
        let since = &case.conversation.messages[message.at..case.conversation.visible.end];
        let is_used = |choice: &str| {
            let mut calls = since.iter().flat_map(|message| &message.calls);
            calls.any(|call| {
                call.name == case.inquiry.task.name()
                    && case.conversation.read(Role::Tool, &call.arguments, |sent| {
                        sent.find(choice).next().is_some()
                    })
            })
        };
        let mut said = listed.iter().flat_map(|choice| message.find(choice));
        said.any(|words| {
            !is_function_word(message.spelling(&words))
                && is_rival(case, message, &message.bytes_of(&words))
                && !is_used(message.spelling(&words))
        })
    })
}

/// A search through records needs a window, which commits nobody to anything. One that began
/// within the last year is such a window; one that lies wholly ahead is a plan, such as a stay.
/// The hour at which a search ends is the agent's, and so is its first hour if nobody named one.
fn is_search_window(case: &Case) -> bool {
    let is_bound = |leaf: &Argument| {
        let name = in_words(&leaf.path);
        leaf.property.purpose.reads && name.split(' ').any(|word| lexicon!("bounds").has(word))
    };
    let is_recent = |day: &Date| {
        let today = case.conversation.today().iter();
        today
            .map(|today| days_between(*day, *today))
            .any(|days| (0..=366).contains(&days))
    };
    let has_begun =
        |leaf: &Argument| matches!(&leaf.shape, Shape::Date(days) if days.iter().any(is_recent));
    let mut leaves = case.inquiry.leaves().iter();
    let names_an_hour = || {
        case.messages(Role::User)
            .any(|message| !message.mentions(Class::Time).is_empty())
    };
    let is_open_hour = case.argument.kind == Kind::Time
        && (case.argument.property.end == Some(End::To)
            || case
                .inquiry
                .leaves()
                .iter()
                .any(|leaf| leaf.path == case.argument.path && leaf.kind == Kind::Date)
                && !names_an_hour());
    is_bound(case.argument)
        && (is_open_hour || leaves.any(|leaf| has_begun(leaf) && is_bound(leaf)))
}
