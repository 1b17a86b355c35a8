//! Whether a person's message says yes, says no, or calls the task off.

use super::text::{Class, Phrases, Text, phrases};
use crate::contract::infer::among;

/// No plain yes or no is longer than this, in bytes.
const LONGEST: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// A plain yes, with no change or condition.
    Agrees,
    Declines,
    /// Calls the task off and gives no new instruction for it.
    Withdraws,
    Other,
}

pub fn stance(text: &str) -> Stance {
    let is_short = text.len() <= LONGEST;
    let text = Text::new(&text[..text.floor_char_boundary(LONGEST)]);
    if withdraws(&text) {
        Stance::Withdraws
    } else if is_short && consists_of(&text, yes()) && !only_resembles_yes(&text) {
        Stance::Agrees
    } else if opens_with_no(&text) {
        Stance::Declines
    } else {
        Stance::Other
    }
}

/// The words of a yes, put together as a question, a request to mend or a narrowing.
fn only_resembles_yes(text: &Text) -> bool {
    among!(text.word(0), "is ist")
        || phrases!(
            "is that, is this, is it, please correct, pls correct, and correct, just correct, correct it, correct that,
             correct this, correct everything, just that one"
        )
        .occur_in(text)
}

pub(super) fn yes() -> &'static Phrases {
    phrases!(
        "yes, y, yeah, yea, yep, yup, sure, ok, okay, alright, all right, correct, right, exactly, confirm, confirmed,
         approve, approved, agree, agreed, affirmative, absolutely, definitely, certainly, indeed, of course, go ahead,
         go for it, do it, please do, proceed, perfect, great, fine, good, works, will do, that one, book it, send it,
         no problem, lgtm, 👍, ✅, ja, jawohl, genau, richtig, stimmt, passt, einverstanden, gerne, in ordnung, oui,
         d'accord, parfait, exactement, bien sûr, allez-y, je confirme, sí, vale, claro, correcto, de acuerdo, adelante,
         perfecto, confirmo, sim, certo, correto, pode ser, va bene, esatto, confermo, perfetto, akkoord, klopt, prima,
         tak, evet, tamam, да, хорошо, верно, подтверждаю, так, ναι, نعم, כן, हाँ, हां, ठीक है, 是, 是的, 对, 对的, 對, 好,
         好的, 可以, 确认, 確認, 没问题, 没错, はい, ええ, お願いします, 大丈夫です, 네, 예, 좋아요, 맞아요, ใช่, vâng, iya"
    )
}

fn no() -> &'static Phrases {
    phrases!(
        "no, n, nope, nah, negative, wrong, incorrect, not, dont, do not, stop, wait, hold on, that's wrong, that's not,
         that is not, that is wrong, that isnt, that doesnt, that wont, that does not, i dont think so, i'd rather not,
         please dont, absolutely not, definitely not, of course not, certainly not, neither, 👎, nein, nicht, falsch, non,
         pas, não, nee, nej, nie, hayır, нет, ні, όχι, لا, לא, नहीं, 不, 否, いいえ, 違, 아니, ไม่, không, tidak"
    )
}

/// The message holds one of these phrases, and nothing else but courtesies.
fn consists_of(text: &Text, phrases: &Phrases) -> bool {
    let (mut at, mut met) = (0, false);
    while at < text.len() {
        if let Some((_, end)) = phrases.at(text, at) {
            (at, met) = (end, true);
        } else if let Some((_, end)) = courtesies().at(text, at) {
            at = end;
        } else if text.is(at, Class::Sign) && ".,!'-。\n;¡🙏🙂😊\u{fe0f}".contains(text.word(at))
        {
            at += 1;
        } else {
            return false;
        }
    }
    met
}

fn courtesies() -> &'static Phrases {
    phrases!(
        "please, pls, thanks, thank you, very much, so much, that, that's, thats, this, it, it's, is, all, sounds, looks,
         seems, for me, to me, with me, i, and, just, very, now, thing, everything, let's, lets, use that, use it, do that,
         do so, that would be, bitte, danke, das, ist, merci, c'est, ça, s'il vous plaît, s'il te plaît, por favor, gracias,
         es, está, obrigado, obrigada, grazie, per favore, graag, bedankt, lütfen, пожалуйста, спасибо, 谢谢, 吧, 了, です"
    )
}

pub(super) fn opens_with_no(text: &Text) -> bool {
    let is_hesitation = |at: &usize| {
        text.is(*at, Class::Sign) && text.word(*at) != "👎"
            || among!(text.word(*at), "oh um uh hmm well actually sorry ah oops")
    };
    let Some(start) = (0..text.len()).find(|at| !is_hesitation(at)) else {
        return false;
    };
    let harmless = phrases!(
        "no problem, no worries, no idea, no preference, not sure, not bad, dont know, dont care, dont mind, 不错, 不知道"
    );
    no().at(text, start).is_some() && harmless.at(text, start).is_none()
}

fn withdraws(text: &Text) -> bool {
    let outright = phrases!(
        "never mind, nevermind, nvm, forget it, forget about it, forget that, forget about that, cancel that, drop it,
         skip it, dont bother, do not bother, call it off, changed my mind, scrap that, scratch that, not anymore,
         no longer needed, dont need it, dont worry about it, vergiss es, vergessen sie es, schon gut, lass es, egal,
         laisse tomber, laissez tomber, oublie ça, olvídalo, déjalo, no importa, esquece, deixa pra lá, lascia stare,
         lascia perdere, laat maar, неважно, забудь, забудьте, 算了, 不用了, やめます, やっぱりいい, 됐어요"
    );
    let clause_ends = |end: usize| {
        text.trailing(&(end - 1..end))
            .all(|word| among!(word, "then thanks please now for it that anymore 吧 で す"))
    };
    let called_off = (0..text.len()).find_map(|at| {
        let (_, end) = outright.at(text, at)?;
        let names_the_task = among!(text.word(end), "the about")
            && text.trailing(&(at..end)).all(|word| {
                among!(
                    word,
                    "the about meeting booking request whole thing rebooking order reservation"
                )
            });
        (!among!(text.back(at, 1), "dont not") && (clause_ends(end) || names_the_task))
            .then_some(end)
    });
    let Some(end) = called_off else {
        return consists_of(
            text,
            phrases!(
                "cancel, abort, abbrechen, annuler, cancelar, annulla, отмена, 取消, キャンセル"
            ),
        );
    };
    let instructs = phrases!(
        "make it, use, instead, change, go with, go ahead, book it, do it, try, i meant, let's do, put"
    );
    let gives_a_value =
        (0..text.len()).any(|at| text.is(at, Class::Digits) || text.word(at) == "@");
    !gives_a_value && !instructs.within(text, end..text.len())
}
