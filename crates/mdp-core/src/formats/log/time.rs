//! Reads a column of times by every spelling in one fixed list, so that none has to be guessed.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use rayon::prelude::*;

use crate::formats::input::excerpt;
use crate::formats::table::{DecimalMarks, Moment, TimeColumn};

/// A plain number, such as a step or the seconds since 1970.
pub const NUMBER: &str = "%s";
/// A time of day with no date.
pub const CLOCK: &str = "%H:%M";
const ISO: &str = "%Y-%m-%d";

/// The spellings, in strftime's notation. Any date may be followed by a time of day.
#[rustfmt::skip]
const SPELLINGS: &[&str] = &[
    NUMBER, CLOCK, ISO, "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%Y/%m", "%m/%Y",
    "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y",
    "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d.%m.%y", "%y.%m.%d",
    "%d%m%Y", "%m%d%Y", "%d%m%Y%H%M", "%m%d%Y%H%M", "%d%m%Y%H%M%S", "%m%d%Y%H%M%S", "%d%m%y", "%m%d%y",
    "%d %b %Y", "%d %B %Y", "%d %b %y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y",
    "%a, %d %b %Y", "%A, %d %B %Y", "%A, %B %d, %Y", "%b %Y", "%B %Y",
];
/// With an earlier year, a listed spelling does not fit. That keeps `%Y` from reading `24` or `0131`.
const FIRST_YEAR: i16 = 1900;
const EPOCH: Date = Date::constant(1970, 1, 1);

/// A whole column, as one spelling reads it.
#[derive(Debug)]
pub struct ParsedTimes<'a> {
    pub spelling: &'a str,
    pub moments: Vec<Moment>,
}

/// The column by each spelling that fits all of it, or by the `given` one. There is at least one,
/// or else a problem and its row.
pub fn readings<'a>(
    TimeColumn { moments, texts }: TimeColumn,
    given: Option<&'a str>,
    marks: &mut DecimalMarks,
) -> Result<Vec<ParsedTimes<'a>>, (usize, String)> {
    if !moments.is_empty() {
        return Ok(vec![ParsedTimes { spelling: ISO, moments }]);
    }
    let (mut readings, mut farthest) = (Vec::new(), 0);
    for spelling in given.map_or(SPELLINGS.to_vec(), |given| vec![given]) {
        let moments: Vec<Moment> = if spelling == NUMBER {
            texts.iter().zip(0..).map_while(|(text, row)| number(text, row, marks)).collect()
        } else {
            let read = |row| date_and_time(&texts[row], spelling, given.is_some());
            let Some((_, has_zone)) = read(0) else { continue };
            // A time with a zone cannot be compared with one that has none.
            let alike = |row| read(row).filter(|time| time.1 == has_zone).map(|time| time.0);
            let all: Option<_> = (0..texts.len()).into_par_iter().map(alike).collect();
            all.unwrap_or_else(|| (0..).map_while(alike).collect())
        };
        farthest = farthest.max(moments.len());
        readings
            .extend((moments.len() == texts.len()).then_some(ParsedTimes { spelling, moments }));
    }
    if !readings.is_empty() {
        return Ok(readings);
    }
    let remedy = match (given, farthest) {
        (Some(given), _) => format!("it does not fit the spelling {given}"),
        (None, 0) => "give a number, a date such as 2024-01-31 14:05:00, or its spelling in \
                      strftime's notation with `time_format=`"
            .to_owned(),
        _ => "write every time in one way, and all with a zone or all without".to_owned(),
    };
    Err((farthest, format!("`{}`; {remedy}", excerpt(&texts[farthest]))))
}

fn number(text: &str, row: usize, marks: &mut DecimalMarks) -> Option<Moment> {
    // The nanoseconds since 1970 have more digits than a float keeps.
    if let Ok(whole) = text.parse() {
        return Some(Moment::from_secs(whole));
    }
    // With a slash it is a date, and not a fraction.
    Moment::try_from_secs_f64((!text.contains('/')).then(|| marks.parse(text, row))??).ok()
}

/// The moment that `text` names in this `spelling`, and whether it has a zone.
fn date_and_time(text: &str, spelling: &str, is_given: bool) -> Option<(Moment, bool)> {
    if spelling == ISO
        && text.as_bytes().get(4) == Some(&b'-')
        && let Ok(iso) = Pieces::parse(text)
    {
        return Some(moment(iso.date(), iso.time().unwrap_or_default(), iso.to_numeric_offset()));
    }
    let parse = |text: &str| {
        // A spreadsheet drops the first zero of 01022024.
        let is_short = text.len() % 2 == 1 && text.bytes().all(|byte| byte.is_ascii_digit());
        let padded = is_short.then(|| strtime::parse(spelling, format!("0{text}")).ok()).flatten();
        let parts = padded
            .or_else(|| strtime::parse(spelling, text).ok().filter(|_| is_given || !is_short))?;
        let (year, month) = (parts.year().unwrap_or(2000), parts.month().unwrap_or(1));
        let date = parts.to_date().or_else(|_| Date::new(year, month, parts.day().unwrap_or(1)));
        Some((date.ok().filter(|date| is_given || date.year() >= FIRST_YEAR)?, parts))
    };
    let before_clock =
        text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()));
    let date_then_clock = before_clock.and_then(|date| {
        let clock = &text[date.len()..];
        let date = match date.trim_end_matches([' ', 'T', ',']) {
            "" if spelling == CLOCK => EPOCH,
            date => parse(date)?.0,
        };
        let clock = clock_in_iso(clock)?;
        let clock = Pieces::parse(&clock).ok()?;
        Some(moment(date, clock.time()?, clock.to_numeric_offset()))
    });
    date_then_clock.or_else(|| {
        let (date, parts) = parse(text)?;
        Some(moment(date, parts.to_time().ok()?, parts.offset()))
    })
}

/// The moment at which a clock shows this `date` and `time`, and whether it has a zone.
fn moment(date: Date, time: Time, zone: Option<Offset>) -> (Moment, bool) {
    let on_the_clock = date.duration_since(EPOCH) + time.duration_since(Time::midnight());
    let ahead_of_utc = zone.map_or(0, Offset::seconds);
    (on_the_clock - Moment::from_secs(ahead_of_utc.into()), zone.is_some())
}

/// A time of day such as `9:05`, `9:05:30.25 pm` or `09:05 UTC+01:00`, as ISO 8601 spells it.
fn clock_in_iso(text: &str) -> Option<String> {
    let text: String = text.to_ascii_lowercase().split_whitespace().collect();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || ":.,".contains(c));
    let (hour, minutes) = text[..text.len() - rest.len()].split_once(':')?;
    let rest = rest.replace('.', "");
    let (hour, zone) = match (hour.parse::<i8>().ok()?, rest.split_at_checked(2)) {
        (hour @ 1..=12, Some(("am", zone))) => (hour % 12, zone),
        (hour @ 1..=12, Some(("pm", zone))) => (hour % 12 + 12, zone),
        (hour, _) => (hour, rest.as_str()),
    };
    let zone = match zone.trim_start_matches("utc").trim_start_matches("gmt") {
        "" if !zone.is_empty() => "z",
        offset => offset,
    };
    Some(format!("1970-01-01T{hour:02}:{minutes}{zone}"))
}
