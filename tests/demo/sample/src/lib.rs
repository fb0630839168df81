//! Dates in the Gregorian calendar.

pub fn is_leap_year(year: u32) -> bool {
    year % 4 == 0 && year % 100 != 0
}

pub fn days_in_february(year: u32) -> u32 {
    28 + u32::from(is_leap_year(year))
}

#[test]
fn february_follows_the_gregorian_rule() {
    assert_eq!(days_in_february(2023), 28);
    assert_eq!(days_in_february(2024), 29);
    assert_eq!(days_in_february(1900), 28);
    assert_eq!(days_in_february(2000), 29);
}
