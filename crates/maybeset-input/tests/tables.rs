//! Lists with columns.

use std::io::{self, Cursor, Read};

use maybeset_input::{Format, Reader, RecordReader, Records, Separator, Terminator};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Gives out its bytes a few at a time, as a pipe does.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.1);
        self.0.read(&mut buffer[..count])
    }
}

/// The keys, and the records as they came.
fn read(
    name: &str,
    text: &str,
    format: &Format,
    step: usize,
) -> Result<(Vec<String>, String), String> {
    let source = Trickle(Cursor::new(text.into()), step);
    let mut reader = RecordReader::new(Reader::new(source, name, Terminator::Newline), format);
    let (mut records, mut keys, mut raw) = (Records::default(), Vec::new(), String::new());
    while reader
        .read(&mut records)
        .map_err(|error| error.to_string())?
    {
        let found = (0..records.batch().len()).filter_map(|index| records.key(index));
        keys.extend(found.map(|key| String::from_utf8(key.value.into()).unwrap()));
        raw.push_str(str::from_utf8(records.batch().as_bytes()).unwrap());
    }
    Ok((keys, raw))
}

fn column(column: &str) -> Format {
    Format {
        column: column.parse().ok(),
        ..Format::default()
    }
}

#[track_caller]
fn assert_keys(name: &str, text: &str, format: &Format, keys: &[&str]) {
    for step in [1, 1000] {
        assert_eq!(read(name, text, format, step).unwrap().0, keys, "{text:?}");
    }
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_keys() {
    let tables = [
        "id,name\n1,Ada\n2,\"B, \"\"b\"\"\"\n",
        "\u{feff}\"id\";\"name\"\r\n\"1\";\"Ada\"\r\n\"2\";\"B, \"\"b\"\"\"",
        "id\tname\r\r\n1\tAda\r\r\n2\tB, \"b\"\r\r\n",
        "id|NAME|\n1|Ada|\n||\n2|\"B, \"\"b\"\"\"|\n",
        "Staff, March\n\n,,\nid, name \n1, \"Ada\" \n\"2\n2\", \"B, \"\"b\"\"\"\n",
        "sep=;\nid;name\n1,5;Ada\n2;B, \"b\"\n",
    ];
    for (index, table) in tables.into_iter().enumerate() {
        assert_keys("a.csv", table, &column("name"), &["Ada", "B, \"b\""]);
        assert_keys("a pipe", table, &column("name"), &["Ada", "B, \"b\""]);
        let by_number = Format {
            header: true,
            ..column("2")
        };
        if index != 4 {
            assert_keys("a.csv", table, &by_number, &["Ada", "B, \"b\""]);
        }
    }
}

#[test]
fn a_delimiter_inside_quotes_is_not_the_delimiter() {
    assert_keys("a.csv", "1;\"King, Ada\"\n", &column("2"), &["King, Ada"]);
    assert_keys("a.csv", "\"a;b\",\"c;d\"\n", &column("2"), &["c;d"]);
    assert_keys(
        "a.csv",
        "\"a, b\"\nc\n\"d;e\"\n",
        &column(""),
        &["a, b", "c", "d;e"],
    );
    assert_keys("a.tsv", "King, Ada\t1\n", &column("1"), &["King, Ada"]);
    assert_keys(
        "a.tsv",
        "Grace\nKing, Ada\n",
        &column(""),
        &["Grace", "King, Ada"],
    );
}

#[test]
fn quotes_that_enclose_no_field_are_text() {
    assert_keys(
        "a.tsv",
        "1\t\"Doc\" Brown\n2\t5\" disk\n",
        &column("2"),
        &["\"Doc\" Brown", "5\" disk"],
    );
    let log = Format {
        separator: Some(Separator::Delimiter(b' ')),
        ..column("2")
    };
    assert_keys("log", "\"GET /a HTTP/1.1\"\n", &log, &["/a"]);
    let lines = Format {
        lines: true,
        ..column("2")
    };
    assert_keys("a.csv", "1\t\"a\n2\tb\"\n", &lines, &["\"a", "b\""]);
}

#[test]
fn a_comment_starts_only_outside_quotes() {
    let format = Format {
        comment: Some(b'#'),
        ..column("2")
    };
    let table = "# a; \"b\n1,\"#x\" # c, \"d\n\"2\",y # e,f\n3,z#\n";
    assert_keys("a.csv", table, &format, &["#x", "y", "z"]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    let late_name = format!("{}name\n", "a,b\n".repeat(200));
    let cases = [
        ("1,a\n", "", "line 1 has several columns: 1 \"1\", 2 \"a\""),
        ("1,5;a\n", "2", "line 1 could be split at ',' or ';'"),
        ("Title\n1;a\n", "1", "line 2 has a delimiter, but"),
        ("1,\"a\nb\"\n2\n", "2", "line 3 has no field 2"),
        ("1,a\n2,\"b\n3,c\n", "2", "line 2 opens a quote"),
        ("1,a\n2,\"b\n3,\"c\n", "2", "line 2 has a quote that closes"),
        ("who,id\nKing, Ada,1\n", "id", "line 2 has 3 fields"),
        ("a,id,id\n", "id", "both column 2 and column 3"),
        ("Title\nid;who\n1;a\n", "name", "are 1 \"id\", 2 \"who\""),
        (&late_name, "name", "no column is named \"name\""),
        ("1,a\r2,b\r", "1", "line 1 has a carriage return"),
    ];
    for (table, name, cause) in cases {
        let message = read("a.csv", table, &column(name), 1000).unwrap_err();
        assert!(message.contains(cause), "{table:?}: {message}");
    }
}

#[test]
fn a_padded_title_does_not_pass_for_the_header() {
    let format = Format {
        header: true,
        ..column("2")
    };
    let message = read("a.csv", "Staff,\nid,who\n1,a\n", &format, 1000).unwrap_err();
    assert!(message.contains("line 2 has 2 fields"), "{message}");
}

#[test]
fn a_forgotten_delimiter_does_not_make_the_line_the_key() {
    let message = read("counts", "AB:1\n", &column("1"), 1000).unwrap_err();
    assert!(message.contains("line 1 has no tab"), "{message}");
    assert_keys("counts", "AB\t1\nCD\n", &column("1"), &["AB", "CD"]);
}

#[test]
fn a_quote_that_never_closes_is_refused() {
    let endless = Cursor::new("1,a\n2,\"").chain(Endless);
    struct Endless;
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.fill(b'x');
            buffer[0] = b'\n';
            Ok(buffer.len())
        }
    }
    let reader = Reader::new(endless, "a.csv", Terminator::Newline);
    let (mut reader, mut records) = (RecordReader::new(reader, &column("2")), Records::default());
    assert!(reader.read(&mut records).unwrap());
    let message = reader.read(&mut records).unwrap_err().to_string();
    assert!(message.contains("line 2 opens a quote"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_values_are_read_back(
        rows in prop::collection::vec(["[a,;\t\"\n ]{0,5}", "[a,;\t\"\n ]{0,5}b"], 0..20),
        delimiter in "[,;\t]",
        line_end in "\r?\n",
        step in 1..200_usize,
    ) {
        let mut table = format!("note{delimiter}key{line_end}");
        for row in &rows {
            let fields = row.each_ref().map(|value| match value.contains(&delimiter) || value.contains(['"', '\n']) {
                true => format!("\"{}\"", value.replace('"', "\"\"").replace('\n', &line_end)),
                false => value.clone(),
            });
            table += &(fields.join(&delimiter) + &line_end);
        }
        let keys: Vec<_> = rows.iter().map(|row| row[1].clone()).collect();
        prop_assert_eq!(read("a.csv", &table, &column("key"), step), Ok((keys, table)));
    }

    #[test]
    fn any_text_is_passed_on_whole_or_refused(text in "([a,;\" #\n\u{feff}]|\r\n){0,30}\n", name in "[12]?", comment: bool) {
        let format = Format { comment: comment.then_some(b'#'), whole_records: true, ..column(&name) };
        let text = format!("\n{text}");
        let whole = read("a.csv", &text, &format, 1000);
        prop_assert_eq!(&whole, &read("a.csv", &text, &format, 1));
        prop_assert!(whole.ok().is_none_or(|(_, raw)| raw == text));
    }
}
