//! Filters between times and text.

use churten_jinja::Depth::Shallow;
use churten_jinja::{Arg, Args, calendar};
use churten_value::date::{DateTime, Zone};
use churten_value::{Error, Result, Value, literal};

use super::filter::Filter;
use crate::Templar;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("strftime", Shallow, |templar, input, args| format(templar, &Arg::input(input).text()?, args)),
    Filter::new("to_datetime", Shallow, |_, input, args| {
        let [pattern] = args.bind(["format"])?;
        calendar::strptime(&Arg::input(input).text()?, &pattern.text_or("%Y-%m-%d %H:%M:%S")?).map(Value::object)
    })
    .declining(),
];

fn format(templar: &Templar, pattern: &str, args: Args) -> Result<Value> {
    let [second, utc] = args.bind(["second", "utc"])?;
    let utc = utc.flag_or(false)?;
    let moment = match second.given() {
        None => calendar::now(utc),
        Some(given) => {
            let seconds = given.as_f64().or_else(|| literal::float(given.as_str()?));
            calendar::from_seconds(
                seconds.ok_or_else(|| Error::failed(format!("Invalid value for epoch value ({given})")))?,
                utc,
            )?
        }
    };
    if templar.rules().strftime_has_zone_and_no_fraction {
        let parts: Vec<String> = pattern.split("%%").map(|part| part.replace("%f", "%%f")).collect();
        let greenwich = Zone { offset: 0, name: Some("GMT".into()) };
        let zoned = if utc { DateTime::new(moment.civil, Some(greenwich)) } else { calendar::in_zone(&moment, None)? };
        return calendar::strftime(&zoned, &parts.join("%%")).map(Value::from);
    }
    let zone = if utc { Some(Zone::unnamed(0)) } else { None };
    calendar::strftime(&DateTime::new(moment.civil, zone), pattern).map(Value::from)
}
