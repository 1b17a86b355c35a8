//! Finds the places where a case's value stands, and says what is wrong with each as a source.

use super::case::{Case, Defect, Occurrence};
use super::{offer, record};
use crate::contract::infer::Kind;
use crate::evidence::compare::{Fit, Match};
use crate::evidence::conversation::states_today;
use crate::evidence::extract::Marks;
use crate::evidence::indexed::{Indexed, Location};
use crate::wire::Role;

impl Case<'_> {
    /// Where the value stands in the messages of one role, newest first.
    pub fn occurrences(&self, role: Role) -> impl Iterator<Item = Occurrence> {
        self.conversation.by(role).flat_map(move |message| {
            let found = self.find_in(message).into_iter().rev();
            found.map(move |found| self.examine(message, found))
        })
    }

    pub fn examine(&self, message: Indexed, Match { bytes, mut fit }: Match) -> Occurrence {
        let marks = message.marks_of(message.words_in(&bytes).start);
        let is_date = matches!(self.argument.kind, Kind::Date | Kind::Time);
        let defect = match message.role {
            Role::Tool
                if self.allows(Role::Tool)
                    && !self.inquiry.may_supply(self.argument.field, message.at) =>
            {
                Some(Defect::OtherTool)
            }
            Role::Tool => record::defect(self, message, &bytes, &mut fit),
            _ if self.target().is_for_another(message, &bytes) => Some(Defect::OtherField),
            Role::User => None,
            _ if marks.contains(Marks::EXAMPLE) => Some(Defect::Example),
            Role::System if is_date && states_today(message, &bytes) => Some(Defect::Today),
            Role::System => record::defect_of_prose(self, message, &bytes, &mut fit),
            Role::Assistant => offer::defect(self, message, &bytes, &mut fit),
        };
        let defect = defect.or((fit == Fit::WrongUnit).then_some(Defect::WrongUnit));
        let location = message.locate(bytes);
        Occurrence {
            location,
            fit,
            defect,
        }
    }

    /// The person's latest words for this value and this field.
    pub fn last_said(&self) -> Option<&Occurrence> {
        let find = || {
            self.occurrences(Role::User)
                .find(|found| found.defect.is_none())
        };
        self.last_said.get_or_init(find).as_ref()
    }

    /// The newest place, in messages of this role, that gives the value at least this well.
    pub fn sound(&self, role: Role, fit: Fit) -> Option<Location> {
        if !self.allows(role) {
            return None;
        }
        if role == Role::User && self.last_said()?.fit >= fit {
            return self.last_said().map(|said| said.location.clone());
        }
        let mut found = self.occurrences(role);
        let found = found.find(|found| found.defect.is_none() && found.fit >= fit);
        found.map(|found| found.location)
    }

    /// A place where the value stands with this defect. Rules ask once no sound place was found.
    pub fn only_with(&self, defect: Defect) -> Option<Location> {
        let roles = [Role::User, Role::Tool, Role::System, Role::Assistant].into_iter();
        let mut found = roles
            .filter(|role| self.allows(*role))
            .flat_map(|role| self.occurrences(role));
        found
            .find(|found| found.defect == Some(defect))
            .map(|found| found.location)
    }

    pub fn in_forbidden_source(&self) -> Option<Location> {
        let roles = [Role::User, Role::Tool, Role::System].into_iter();
        let mut found = roles
            .filter(|role| !self.allows(*role))
            .flat_map(|role| self.occurrences(role));
        found
            .find(|found| found.defect.is_none())
            .map(|found| found.location)
    }
}
