//! The formats `date`, `time` and `date-time`, as RFC 3339 defines them.

const MINUTES_PER_DAY: i32 = 24 * 60;

/// The number that two digits spell, if it is at most `most`.
fn two_digits(tens: u8, ones: u8, most: i32) -> Option<i32> {
    let [tens, ones] = [tens, ones].map(|digit| i32::from(digit.wrapping_sub(b'0')));
    Some(10 * tens + ones).filter(|number| ones < 10 && *number <= most)
}

pub fn date(text: &[u8]) -> Option<()> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let (century, year) = (two_digits(c1, c2, 99)?, two_digits(y1, y2, 99)?);
    let days = match two_digits(m1, m2, 12)? {
        0 => 0,
        2 => 28 + i32::from(if year == 0 { century } else { year } % 4 == 0),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (two_digits(d1, d2, days)? > 0).then_some(())
}

pub fn time(text: &[u8]) -> Option<()> {
    let (&[h1, h2, b':', m1, m2, b':', s1, s2], mut zone) = text.split_first_chunk()? else {
        return None;
    };
    if let [b'.', b'0'..=b'9', rest @ ..] = zone {
        zone = rest;
        while let [b'0'..=b'9', rest @ ..] = zone {
            zone = rest;
        }
    }
    let minutes = |h1, h2, m1, m2| Some(60 * two_digits(h1, h2, 23)? + two_digits(m1, m2, 59)?);
    let offset = match *zone {
        [b'Z' | b'z'] => 0,
        [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
            minutes(h1, h2, m1, m2)? * if sign == b'+' { 1 } else { -1 }
        }
        _ => return None,
    };
    // A leap second ends the last minute of a day in UTC.
    let ends_day = (minutes(h1, h2, m1, m2)? - offset + 1) % MINUTES_PER_DAY == 0;
    two_digits(s1, s2, 59 + i32::from(ends_day)).map(drop)
}

pub fn date_time(text: &[u8]) -> Option<()> {
    let (day, [b'T' | b't', rest @ ..]) = text.split_at_checked(10)? else { return None };
    date(day).and_then(|()| time(rest))
}
