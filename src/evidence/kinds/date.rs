//! Dates as people write them.

use super::day::{Day, Period, Week};
use super::numeral::Reader;
use super::quantity;
use crate::contract::infer::{Measure, Unit, among, row};
use crate::evidence::text::{Class, Span, Text, Tongue, is_everyday, phrases};

/// A two-digit year from this one on is of the last century.
const CENTURY_TURN: i16 = 45;

pub fn read(reader: Reader, at: usize) -> Option<(Span, Day)> {
    let (end, day) = written(reader, at)
        .or_else(|| weekday(reader, at))
        .or_else(|| counted_from_today(reader, at))
        .or_else(|| named(reader, at))
        .or_else(|| day_of_month(reader, at))
        .or_else(|| whole_month(reader, at))?;
    Some((at..end, day))
}

fn written(reader: Reader, at: usize) -> Option<(usize, Day)> {
    in_digits(reader.text, at)
        .or_else(|| east_asian(reader, at))
        .or_else(|| month_first(reader, at))
        .or_else(|| day_first(reader, at))
}

fn month(word: &str) -> Option<i16> {
    let row = row!(
        word,
        "january jan januar jänner janvier enero gennaio janeiro januari января
        |february feb februar février febrero febbraio fevereiro februari февраля
        |march mar märz mars marzo março maart марта|april apr avril abril aprile апреля|may mai mayo maggio maio mei мая
        |june jun juni juin junio giugno junho июня|july jul juli juillet julio luglio julho июля
        |august aug août agosto augustus августа|september sep sept septembre septiembre settembre setembro сентября
        |october oct oktober octobre octubre ottobre outubro октября|november nov novembre noviembre novembro ноября
        |december dec dezember décembre diciembre dicembre dezembro декабря"
    )?;
    Some(row as i16 + 1)
}

fn year_at(text: &Text, at: usize) -> Option<(usize, i16)> {
    let at = at + usize::from(among!(text.word(at), ", de del of - /"));
    let year = text
        .word(at)
        .parse()
        .ok()
        .filter(|year| (1900..2200).contains(year))?;
    Some((at + 1, year))
}

/// 2027-01-15, 15.01.2027, 1/15/27, 15.1. and 1/15.
fn in_digits(text: &Text, at: usize) -> Option<(usize, Day)> {
    let number = |at: usize| {
        text.word(at)
            .parse::<i16>()
            .ok()
            .filter(|_| text.word(at).len() <= 4)
    };
    let sign = text.word(at + 1);
    if !text.is(at, Class::Digits) || !text.joins(at + 1, "-/.") {
        return None;
    }
    let (first, second) = (number(at)?, number(at + 2)?);
    let third = number(at + 4).filter(|_| text.joins(at + 3, sign));
    let (end, year) = match third {
        Some(_) if text.joins(at + 5, sign) && sign != "-" => return None,
        Some(day) if text.word(at).len() == 4 => {
            return Some((at + 5, Day::written(Some(first), second, day)?));
        }
        Some(year) if text.word(at + 4).len() == 4 => (at + 5, Some(year)),
        Some(year) if text.word(at + 4).len() == 2 => (
            at + 5,
            Some(year + if year < CENTURY_TURN { 2000 } else { 1900 }),
        ),
        None if sign == "/" && Unit::named(text.word(at + 3)).is_none() => (at + 3, None),
        None if sign == "."
            && text.word(at + 3) == "."
            && among!(text.back(at, 1), "am den vom bis zum") =>
        {
            (at + 4, None)
        }
        _ => return None,
    };
    let day = match (
        Day::written(year, second, first),
        Day::written(year, first, second),
    ) {
        (
            Some(Day::Written {
                year, month, day, ..
            }),
            Some(_),
        ) => Day::Written {
            year,
            month,
            day,
            swappable: sign != "." && month != day,
        },
        (day_first, month_first) => day_first.or(month_first)?,
    };
    Some((end, day))
}

/// 2027年1月15日, 一月十五号 and 1월 15일.
fn east_asian(reader: Reader, at: usize) -> Option<(usize, Day)> {
    if reader.text.is(at, Class::Word) {
        return None;
    }
    let part = |at: usize, marks: &[&str]| {
        let number = reader
            .simple(at)
            .filter(|number| marks.contains(&reader.text.word(number.end)))?;
        Some((number.end + 1, number.whole(1..=2200)?))
    };
    let year = part(at, &["年", "년"]);
    let month = part(year.map_or(at, |(end, _)| end), &["月", "월"]);
    let (end, day) = part(month.map_or(at, |(end, _)| end), &["日", "号", "號", "일"])?;
    match month {
        Some((_, month)) => Some((end, Day::written(year.map(|(_, year)| year), month, day)?)),
        None if among!(reader.text.word(end), "間 後 后 前") || day > 31 => None,
        None => Some((
            end,
            Day::OfMonth {
                day,
                months_ahead: None,
            },
        )),
    }
}

fn month_first(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let month = month(text.word(at))?;
    let day = reader.simple(at + 1 + usize::from(among!(text.word(at + 1), ". the -")))?;
    if text.joins(day.end, ":") {
        return None;
    }
    let year = year_at(text, day.end);
    Some((
        year.map_or(day.end, |(end, _)| end),
        Day::written(year.map(|(_, year)| year), month, day.whole(1..=31)?)?,
    ))
}

fn day_first(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let day = reader.simple(at)?;
    let mut next = day.end + usize::from(text.word(day.end) == "day");
    next += usize::from(among!(text.word(next), "of de . - /"));
    // "3 to 5 March" starts on the third of March.
    let until = reader
        .simple(next + 1)
        .filter(|_| {
            among!(text.word(next), "to bis au al")
                && day.ordinal == reader.simple(next + 1).is_some_and(|last| last.ordinal)
        })
        .or_else(|| reader.simple(next).filter(|_| text.back(next, 1) == "-"));
    let named_at = until.map_or(next, |last| {
        last.end + usize::from(among!(text.word(last.end), "of de ."))
    });
    let month = month(text.word(named_at))?;
    // In "for 2 March 5th" the month has its own day.
    if !day.ordinal && reader.simple(named_at + 1).is_some_and(|own| own.ordinal) {
        return None;
    }
    let year = year_at(text, named_at + 1);
    let end = if until.is_some() {
        day.end
    } else {
        year.map_or(named_at + 1, |(end, _)| end)
    };
    Some((
        end,
        Day::written(year.map(|(_, year)| year), month, day.whole(1..=31)?)?,
    ))
}

/// "the 8th", "11th of next month", and the 5 of "March 3-5".
fn day_of_month(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let number = reader.simple(at)?;
    let day = number.whole(1..=31)?;
    let months = phrases!(
        "of this month, this month, of the month, day of this month, of the current month|of next month, next month, of the next month"
    );
    if let Some((ahead, end)) = months.at(text, number.end) {
        return Some((
            end,
            Day::OfMonth {
                day,
                months_ahead: Some(ahead as i16),
            },
        ));
    }
    let ends_phrase = !text.is(number.end, Class::Word)
        || text.word(number.end) == "thru"
        || is_everyday(text.word(number.end))
            && !among!(
                text.word(number.end),
                "one option time place choice order meeting event thing"
            );
    if among!(text.back(at, 1), "- to through thru until")
        && ends_phrase
        && !text.joins(number.end, ":")
        && let Some(month) = month(text.back(at, 3)).or_else(|| month(text.back(at, 4)))
    {
        let year = year_at(text, number.end);
        return Some((
            year.map_or(number.end, |(end, _)| end),
            Day::written(year.map(|(_, year)| year), month, day)?,
        ));
    }
    let is_ranked = number.ordinal
        && (text.is(at, Class::Digits)
            || text.back(at, 1) == "the"
                && (day > 3 || among!(text.back(at, 2), "on from until for")));
    let is_foreign = reader.tongue != Tongue::English
        && among!(text.back(at, 1), "am den le el il dia")
        || reader.tongue == Tongue::Partly("ru")
            && (text.word(number.end) == "числа"
                || number.ordinal && (ends_phrase || text.is(at, Class::Digits)));
    (is_ranked && ends_phrase || is_foreign).then_some((
        number.end,
        Day::OfMonth {
            day,
            months_ahead: None,
        },
    ))
}

fn weekday(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let before = phrases!(
        "this, this coming, coming, diesen, ce, este, questo, 这, 這, 本, 今週の|next, nächsten, kommenden, próximo, próxima, prossimo, volgende, следующую, следующий, следующее
        |next week, next week on, next week's, nächste woche, на следующей неделе в, на следующей неделе во, 下, 下个, 来週の, 来週, 다음 주|last, past, letzten, прошлую, прошлый, прошлое, 上, 先週の
        |a week from, one week from, a week on"
    );
    let after = phrases!(
        "this week, of this week|prochain, próximo, prossimo, que viene|next week, of next week, in the next week, nächster woche, на следующей неделе
        |last week, dernier, pasado|after next"
    );
    let days = phrases!(
        "monday, mon, montag, lundi, lunes, lunedì, segunda-feira, maandag, понедельник, понедельника, 礼拜一, 周一, 週一, 星期一, 月曜, 月曜日, 월요일
        |tuesday, tue, tues, dienstag, mardi, martes, martedì, terça, dinsdag, вторник, вторника, 礼拜二, 周二, 週二, 星期二, 火曜, 火曜日, 화요일
        |wednesday, wed, mittwoch, mercredi, miércoles, mercoledì, quarta-feira, woensdag, среду, среда, среды, 礼拜三, 周三, 週三, 星期三, 水曜, 水曜日, 수요일
        |thursday, thu, thur, thurs, donnerstag, jeudi, jueves, giovedì, quinta-feira, donderdag, четверг, четверга, 礼拜四, 周四, 週四, 星期四, 木曜, 木曜日, 목요일
        |friday, fri, freitag, vendredi, viernes, venerdì, sexta-feira, vrijdag, пятницу, пятница, пятницы, пятнице, 礼拜五, 周五, 週五, 星期五, 金曜, 金曜日, 금요일
        |saturday, sat, samstag, samedi, sábado, sabato, zaterdag, субботу, суббота, субботы, 礼拜六, 周六, 週六, 星期六, 土曜, 土曜日, 토요일
        |sunday, sun, sonntag, dimanche, domingo, domenica, zondag, воскресенье, воскресенья, 礼拜天, 周日, 週日, 周天, 星期日, 星期天, 日曜, 日曜日, 일요일"
    );
    let lead = before.at(text, at);
    let named_at = lead.map_or(at, |(_, end)| end);
    let (index, end) = days.at(text, named_at)?;
    if among!(text.word(named_at), "mon sat sun wed")
        && lead.is_none()
        && (!text.tokens[named_at].capital || reader.tongue != Tongue::English)
    {
        return None;
    }
    // The date that follows a weekday says more than it does.
    let next = (end..)
        .take(3)
        .find(|at| !among!(text.word(*at), ", . the den le ("))
        .unwrap_or(end);
    if let Some(dated) = written(reader, next).or_else(|| day_of_month(reader, next)) {
        return Some(dated);
    }
    let trail = after.at(text, end + usize::from(text.word(end) == ","));
    let weeks = [
        Week::This,
        Week::Next,
        Week::Following,
        Week::Last,
        Week::AfterNext,
    ];
    let week = trail
        .or(lead)
        .and_then(|(row, _)| weeks.get(row).copied())
        .unwrap_or(Week::This);
    Some((
        trail.map_or(end, |(_, end)| end),
        Day::Weekday {
            from_monday: index as i16,
            week,
        },
    ))
}

/// "in three days", "two weeks from now", "5 days ago".
fn counted_from_today(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let leads = among!(text.word(at), "in dans en tra fra через");
    let (span, length) = quantity::read(reader, at + usize::from(leads))?;
    let per = length
        .unit
        .filter(|unit| unit.measure == Measure::Duration)?
        .size
        .filter(|per| *per >= Unit::DAY)?;
    let trail = phrases!("from now, from today, 后, 後|ago, 前|from tomorrow").at(text, span.end);
    if !leads && trail.is_none() || length.value > 5000.0 {
        return None;
    }
    let sign = if matches!(trail, Some((1, _))) { -1 } else { 1 };
    let days = (length.value * per / Unit::DAY) as i32 * sign;
    let day = match per >= 30.0 * Unit::DAY {
        true => Day::MonthsAhead(days / 30),
        false => Day::Ahead(days + i32::from(matches!(trail, Some((2, _))))),
    };
    Some((trail.map_or(span.end, |(_, end)| end), day))
}

fn named(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let (row, end) = phrases!(
        "day before yesterday, vorgestern, позавчера, avant-hier, anteayer, 前天, 一昨日
        |yesterday, yesterdays, last night, gestern, ayer, ieri, ontem, gisteren, вчера, 昨天, 昨日, 어제
        |today, todays, tonight, tonights, this morning, this afternoon, this evening, heute, heute morgen, aujourd'hui, ce soir, hoy, esta noche,
         oggi, stasera, hoje, vandaag, сегодня, сегодняшний, сегодняшнюю, 今天, 今日, 今晚, 今夜, 오늘
        |tomorrow, tomorrows, tmrw, tommorow, tomorow, morgen, demain, mañana, domani, amanhã, завтра, завтрашний, завтрашнюю, 明早, 明天, 明日, 明晚, あした, 내일
        |day after tomorrow, übermorgen, après-demain, pasado mañana, dopodomani, depois de amanhã, overmorgen, послезавтра,
         后天, 後天, 明後日, 모레
        |christmas eve|christmas, christmas day|new year's eve|new year's day|halloween|valentine's day
        |weekend, wochenende, выходные, выходных, 周末|end of the month, end of this month, end of month, last day of the month, last day of this month,
         ende des monats, monatsende, конце месяца, конец месяца, конца месяца, 月底, 月末
        |last week, past week, letzte woche, прошлую неделю, прошлой неделе, 上周|this week, diese woche, эту неделю, этой неделе, 本周, 这周
        |next week, nächste woche, следующую неделю, следующей неделе, 下周
        |last month, past month, letzten monat, прошлый месяц, прошлом месяце, 上个月
        |this month, diesen monat, этот месяц, этом месяце, 本月, 这个月|next month, nächsten monat, следующий месяц, следующем месяце, 下个月
        |last year, this year, next year, last quarter, this quarter, next quarter, year to date, q1, q2, q3, q4"
    )
    .at(text, at)?;
    if among!(text.word(at), "manana morgen") && among!(text.back(at, 1), "la guten am") {
        return None;
    }
    let day = match row {
        0..=4 => Day::Ahead(row as i32 - 2),
        5..=10 => [(12, 24), (12, 25), (12, 31), (1, 1), (10, 31), (2, 14)]
            .get(row - 5)
            .and_then(|(month, day)| Day::written(None, *month, *day))?,
        11 => Day::Within(Period::Weekend),
        12 => Day::EndOfMonth,
        13..=15 => Day::Within(Period::Week(row as i32 - 14)),
        16..=18 => Day::Within(Period::MonthsAhead(row as i32 - 17)),
        _ => Day::Within(Period::Quarters),
    };
    Some((end, day))
}

fn whole_month(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let month = month(text.word(at))?;
    let year = year_at(text, at + 1);
    (year.is_some() || among!(text.back(at, 1), "in for of during since from until to")).then(
        || {
            (
                year.map_or(at + 1, |(end, _)| end),
                Day::Within(Period::Month(month)),
            )
        },
    )
}
