//! Counts and rates as people type them.

use maybeset_input::{NumberError, parse_count, parse_rate};

#[test]
fn every_spelling_of_a_count_agrees() {
    for text in [
        "1000000",
        "1_000_000",
        "1e6",
        "1E+6",
        "1M",
        "1m",
        " 1 M ",
        "1000k",
        "0.001G",
        "10e5",
    ] {
        assert_eq!(parse_count(text), Ok(1_000_000), "{text}");
    }
    assert_eq!(parse_count("0"), Ok(0));
    assert_eq!(parse_count("1.5Ki"), Ok(1536));
    assert_eq!(parse_count("8.2B"), Ok(8_200_000_000));
}

#[test]
fn counts_are_exact_to_the_last_digit() {
    assert_eq!(parse_count("18446744073709551615"), Ok(u64::MAX));
    for text in [
        "18446744073709551616",
        "1e20",
        "1e2000000000",
        &"9".repeat(50),
    ] {
        assert_eq!(parse_count(text), Err(NumberError::TooLarge), "{text}");
    }
}

#[test]
fn what_is_not_plainly_a_count_is_refused() {
    for text in [
        "", "M", "-1", "1.5", "1.000", "1,000", "1e-1", "1.0001k", "1e", "nan", "1%", "1MB",
        "1e-99",
    ] {
        assert_eq!(parse_count(text), Err(NumberError::NotACount), "{text}");
    }
}

#[test]
fn every_spelling_of_a_rate_agrees() {
    for text in [
        "0.0007", ".0007", "7e-4", "7E-4", "0.07%", "0.07 %", "7e-2%", "0.000_7",
    ] {
        assert_eq!(parse_rate(text), Ok(0.0007), "{text}");
    }
}

#[test]
fn rates_outside_zero_to_one_are_refused() {
    for text in [
        "", "%", "0", "1", "2", "100%", "-0.1", "nan", "inf", "1e-999", "0,01",
    ] {
        assert_eq!(parse_rate(text), Err(NumberError::NotARate), "{text}");
    }
}
