//! A value in the assistant's words, which counts only as the person takes it.

use super::*;

/// An offer may be taken up in passing until so many messages have followed it.
const FRESH_MESSAGES: usize = 8;

impl Walk<'_> {
    /// What the person made of the assistant's message, unless that spares us reading it.
    pub(super) fn reply_that_counts(&self, message: usize) -> Option<Uptake> {
        let (_, reply) = self.reply_to(message)?;
        Some(uptake(&reply.text)).filter(|reply| {
            *reply != Uptake::Ignores || self.rival == Rival::Soft || self.is_fresh(message)
        })
    }

    /// The person's reply to the assistant's message, and its first part.
    fn reply_to(&self, message: usize) -> Option<(usize, &Passage)> {
        let conversation = self.field.conversation;
        let reply = conversation.reply_to(message)?;
        Some((reply, conversation.parts(reply).first()?.passage()))
    }

    fn is_fresh(&self, message: usize) -> bool {
        message + FRESH_MESSAGES >= self.field.conversation.messages.len()
    }

    pub(super) fn offered(
        &mut self,
        message: usize,
        reply: Uptake,
        reading: &Reading,
        sight: Option<&Sight>,
    ) -> Option<Trail> {
        let Some(sight) = sight.filter(|sight| sight.fit == Fit::Same && sight.tie >= Tie::Loose)
        else {
            return (reply == Uptake::Takes && reading.proposes_another())
                .then(|| self.meet(Rival::Firm, false))
                .flatten();
        };
        if self.rival == Rival::Soft {
            self.rival = Rival::Firm;
        }
        let text = &reading.passage.text;
        let is_asked = text.tokens[sight.span.start].in_question;
        let question = text.request();
        let asks_approval = is_asked
            || question
                .iter()
                .any(|word| among!(word, "that it this one correct right ok okay"))
                && question.len() <= 8;
        let others = reading.alternatives();
        let is_listed = others.iter().any(|other| {
            text.words(other.end.min(sight.span.end)..other.start.max(sight.span.start))
                .take(4)
                .any(|word| word == "or")
        });
        let place = others
            .iter()
            .filter(|other| other.start < sight.span.start)
            .count();
        let is_gone = || {
            let mut after = text.trailing(&sight.span);
            !is_asked
                && (text
                    .leading(sight.span.start)
                    .take(2)
                    .any(|word| word == "busy")
                    || after.any(|word| {
                        among!(word, "full unavailable not isnt booked taken sold closed")
                    }))
        };
        match reply {
            // "Tuesday is full. How about Wednesday?"
            Uptake::Takes if is_gone() && reading.proposes_another() => {
                return self.meet(Rival::Firm, false);
            }
            Uptake::Picks(_) if is_gone() && others.len() > 1 => {
                return self.meet(Rival::Firm, false);
            }
            Uptake::Amends | Uptake::LooksOn
                if is_listed
                    && others.len() == 1
                    && self.rival == Rival::None
                    && !self.turned_down
                    && self.declines_another(message) =>
            {
                self.likely = Some("the person turned down the other of two offers");
            }
            Uptake::Picks(pick) if !others.is_empty() && pick.unwrap_or(others.len()) != place => {
                self.turned_down = matches!(
                    self.sought.kind,
                    Kind::Date | Kind::Time | Kind::Identifier | Kind::Email | Kind::Choice
                ) || is_listed
            }
            Uptake::Takes if is_listed && self.rival == Rival::None => {
                self.likely = Some("the person said yes to a choice between several")
            }
            Uptake::Takes | Uptake::Picks(_) if !self.turned_down => {
                return self.weigh(reading, sight);
            }
            Uptake::Refuses if is_asked && self.field.claimed(reading.passage).is_empty() => {
                return Some(self.stop(Trail::Refused));
            }
            Uptake::Refuses => self.turned_down |= asks_approval,
            Uptake::LooksOn => {
                self.turned_down |= asks_approval
                    || matches!(
                        self.sought.kind,
                        Kind::Name | Kind::Person | Kind::Identifier
                    )
            }
            Uptake::Amends
                if self.rival == Rival::None
                    && !self.turned_down
                    && self.amends_another(message) =>
            {
                self.likely = Some("it was read back, and the person changed only something else");
            }
            Uptake::Amends => self.turned_down |= asks_approval && self.rival == Rival::None,
            Uptake::Ignores
                if self.rival == Rival::None
                    && !self.turned_down
                    && self.is_fresh(message)
                    && !is_gone()
                    && self.is_chosen_in_passing(message, text, &sight.span) =>
            {
                self.likely = Some("it was offered, and the person seems to have chosen it");
            }
            _ => {}
        }
        None
    }

    /// "The debit" or "the cheaper one" in reply, or a side question and then "go for it".
    fn is_chosen_in_passing(&self, message: usize, offer: &Text, span: &Span) -> bool {
        let Some(reply) = self.said_after(message).last() else {
            return false;
        };
        let is_question = reply.text.tokens.iter().any(|token| token.in_question);
        if is_question {
            return self.said_after(message).any(|said| orders_it(&said.text));
        }
        points_at(&reply.text, offer, span)
    }

    fn declines_another(&self, message: usize) -> bool {
        self.reply_to(message).is_some_and(|(at, reply)| {
            Reading::new(self.field, self.sought, at, reply).only_rules_out_others()
        })
    }

    /// The reply to a read-back gives one of the call's other values.
    fn amends_another(&self, message: usize) -> bool {
        self.reply_to(message)
            .is_some_and(|(_, reply)| !self.field.claimed(reply).is_empty())
    }
}
