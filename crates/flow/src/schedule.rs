//! When a cron line fires in a time zone.

use std::ops::Range;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds};
use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::check::Finding;

const MAX_LINE_BYTES: usize = 500;
/// Each with its values, and how many there are.
const FIELDS: [(&str, &str, u32); 5] = [
    ("minute", "0 to 59", 60),
    ("hour", "0 to 23", 24),
    ("day of the month", "1 to 31", 31),
    ("month", "1 to 12 or JAN to DEC", 12),
    ("day of the week", "0 to 7 or SUN to SAT", 7),
];

#[derive(Clone, Debug)]
pub struct Schedule {
    pub(crate) cron: Cron,
    pub(crate) line: String,
    pub(crate) zone: TimeZone,
}

impl Schedule {
    /// From what [`Self::cron`] and [`Self::timezone`] gave.
    pub fn new(cron: &str, timezone: &str) -> Option<Self> {
        Some(Self { cron: parse(cron)?, line: cron.into(), zone: read_zone(timezone).ok()? })
    }

    pub fn cron(&self) -> &str {
        &self.line
    }

    pub fn timezone(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let second = Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        Some(self.cron.find_next_occurrence(&second, false).ok()?.timestamp())
    }

    /// The newest occurrence from `first`, which is one, until `now`.
    pub fn latest(&self, first: Timestamp, now: Timestamp) -> Timestamp {
        let before = self.cron.find_previous_occurrence(&now.to_zoned_datetime(self.zone.clone()), true);
        before.map_or(first, |before| before.timestamp().max(first))
    }
}

/// A list or range of hours names fixed times too: `0 2,14 * * *` must not lose a firing to daylight saving.
fn parse(line: &str) -> Option<Cron> {
    CronParser::builder()
        .seconds(Seconds::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build()
        .parse(line)
        .ok()
}

/// A fault comes with the part of the line that has it.
pub(crate) fn read_cron(line: &str) -> Result<Cron, (Range<usize>, Finding)> {
    let whole = |message: String, suggestion: &str| (0..line.len(), Finding::new("bad_cron", message, suggestion));
    if line.len() > MAX_LINE_BYTES {
        return Err(whole(format!("a cron line has at most {MAX_LINE_BYTES} characters"), "use ranges and steps"));
    }
    let fields: Vec<&str> = line.split_whitespace().collect();
    if fields.len() != FIELDS.len() {
        let suggestion = "give the minute, hour, day of the month, month and day of the week, as in `0 8 * * MON-FRI`";
        return Err(whole(format!("a cron line has 5 fields, and this one has {}", fields.len()), suggestion));
    }
    let mut end = 0;
    for (position, (field, (name, values, count))) in fields.into_iter().zip(FIELDS).enumerate() {
        let start = end + line[end..].find(field).unwrap_or(0);
        end = start + field.len();
        let mut alone = ["*"; 5];
        alone[position] = field;
        if parse(&alone.join(" ")).is_none() {
            let suggestion =
                format!("use {values}, `*`, a list (`1,3`), a rising range (`1-5`) or a step (`*/2`, `1-5/2`)");
            return Err((start..end, Finding::new("bad_cron", format!("`{field}` is not a valid {name}"), suggestion)));
        }
        // `*/90` reads as every 90 minutes, and would fire every hour.
        let mut steps = field.split(',').filter_map(|part| part.split_once('/')?.1.parse::<u32>().ok());
        if let Some(step) = steps.find(|step| *step > count) {
            let message = format!("a step of {step} is too long: the {name} starts over after {count}");
            let suggestion = "list the times, or put the step in a longer field, as in `0 */2 * * *`";
            return Err((start..end, Finding::new("bad_cron", message, suggestion)));
        }
    }
    let start = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
    parse(line)
        .filter(|cron| cron.find_next_occurrence(&start, true).is_ok())
        .ok_or_else(|| whole("this date never comes".into(), "choose a day that the month has; `L` is its last"))
}

/// From the zones built in, so that every machine agrees, also one that has none.
pub(crate) fn read_zone(name: &str) -> Result<TimeZone, Finding> {
    let zones = TimeZoneDatabase::bundled();
    zones.get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let names: Vec<String> = zones.available().map(|name| name.to_string()).collect();
        let names = || names.iter().map(String::as_str);
        let city = name.rsplit('/').next().unwrap_or(name).replace(' ', "_");
        let of_city = names().find(|known| known.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(&city)));
        let suggestion = match of_city.or_else(|| hawker_expr::closest(name, names())) {
            Some(meant) if name.len() > 4 => format!("did you mean `{meant}`?"),
            _ => "use an IANA name, such as `Europe/Berlin` or `America/New_York`".into(),
        };
        Finding::new("bad_timezone", format!("`{name}` is not a time zone"), suggestion)
    })
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    /// A server that comes back in the middle of a clock change must agree with one that was up all along.
    #[test]
    fn the_occurrences_are_the_same_from_whenever_one_looks() {
        let minutes = |count| SignedDuration::from_mins(count);
        for zone in ["America/New_York", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"] {
            let changes = read_zone(zone).ok().unwrap();
            for change in changes.following("2027-01-01T00:00:00Z".parse().unwrap()).take(2) {
                for cron in ["30 1 * * *", "15,45 0-3,23 * * *", "0 0 * * *", "0 2 * * *", "*/20 * * * *", "0 * * * *"]
                {
                    let schedule = Schedule::new(cron, zone).unwrap();
                    let first = schedule.next_after(change.timestamp() - minutes(48 * 60));
                    let all: Vec<_> = std::iter::successors(first, |at| schedule.next_after(*at)).take(200).collect();
                    for now in (-15..15).map(|tens| change.timestamp() + minutes(tens * 10)) {
                        let next = all.partition_point(|at| *at <= now);
                        let found = (schedule.latest(all[0], now), schedule.next_after(now));
                        assert_eq!(found, (all[next - 1], Some(all[next])), "`{cron}` in {zone} at {now}");
                    }
                }
            }
        }
    }
}
