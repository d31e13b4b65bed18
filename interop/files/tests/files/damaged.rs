//! No damaged file opens, and the error says what is wrong with it.

use std::io::{self, ErrorKind, Read};

use maybeset::prelude::*;
use maybeset::{AnyView, BlockedView, LoadError, Variant};

use crate::{golden_file, header_length, map, refusal};
use maybeset_interop_files::FILES;

#[test]
fn every_truncation() {
    for (name, file) in FILES {
        for length in 0..file.len() {
            let cut = &file[..length];
            let wanted = if length < header_length(file) {
                length / 64 * 64 + 64
            } else {
                file.len()
            };
            for error in [
                refusal(cut),
                AnyFilter::read_from(cut).unwrap_err(),
                AnyView::view_unverified(cut).unwrap_err(),
            ] {
                let LoadError::Truncated { found, needed } = error else {
                    panic!("{name} cut to {length}: {error}");
                };
                assert_eq!((found, needed), (length as u64, wanted as u64));
            }
        }
    }
}

#[test]
fn every_flipped_bit() {
    for (name, file) in FILES {
        for bit in 0..file.len() * 8 {
            let (mut flipped, byte) = (file.to_vec(), bit / 8);
            flipped[byte] ^= 1 << (bit % 8);
            let in_header = byte < header_length(file);
            for error in [
                refusal(&flipped),
                AnyFilter::read_from(&flipped[..]).unwrap_err(),
            ] {
                let right = match error {
                    LoadError::NotAFilter => byte < 8,
                    LoadError::DamagedHeader => byte >= 8 && in_header,
                    LoadError::DamagedPayload => !in_header,
                    _ => false,
                };
                assert!(right, "{name}, bit {bit}: {error}");
            }
            assert!(!in_header || AnyView::view_unverified(&flipped).is_err());
        }
    }
}

#[test]
fn an_unverified_view_skips_only_the_payloads_checksum() {
    let mut file = golden_file("blocked-free");
    file[130] ^= 1;
    assert!(AnyView::view_unverified(&file).is_ok());
    file.push(0);
    assert!(matches!(
        AnyView::view_unverified(&file),
        Err(LoadError::TrailingBytes(1))
    ));
}

#[test]
fn trailing_bytes() {
    for (_, file) in FILES {
        for tail in [&b"\n"[..], &[0; 64], file] {
            let error = refusal(&[file, tail].concat());
            assert!(matches!(error, LoadError::TrailingBytes(stray) if stray == tail.len() as u64));
        }
    }
}

#[test]
fn parts_that_changed_places() {
    let mut file = golden_file("scalable");
    let start = header_length(&file);
    file[start..start + 128].rotate_left(64);
    assert!(matches!(refusal(&file), LoadError::DamagedPayload));
    file[64..192].rotate_left(64);
    assert!(matches!(refusal(&file), LoadError::DamagedHeader));

    // The same size and seed, and so a payload that would pass for the other's.
    let mut spliced = golden_file("blocked-free");
    spliced[128..].copy_from_slice(&golden_file("blocked-lanes4x64")[128..]);
    assert!(matches!(refusal(&spliced), LoadError::DamagedPayload));
}

#[test]
fn other_files_and_files_sent_as_text() {
    let file = golden_file("classic");
    let unix_ends = Vec::from_iter(file.iter().copied().filter(|&byte| byte != b'\r'));
    let as_utf8 = String::from_utf8_lossy(&file);
    for bytes in [b"ada\n", &[0; 500][..], &unix_ends, as_utf8.as_bytes()] {
        assert!(matches!(refusal(bytes), LoadError::NotAFilter));
    }
}

#[test]
fn a_wrong_variant() {
    for (_, file) in FILES {
        let actual = AnyView::view(file).unwrap().variant();
        for (variant, error) in [
            (Variant::Classic, ClassicFilter::from_bytes(file).err()),
            (Variant::Counting, CountingFilter::read_from(*file).err()),
            (Variant::Blocked, BlockedView::view(file).err()),
            (Variant::Scalable, ScalableFilter::from_bytes(file).err()),
            (
                Variant::ScalableBlocked,
                Scalable::<BlockedFilter>::from_bytes(file).err(),
            ),
        ] {
            match error {
                None => assert_eq!(variant, actual),
                Some(LoadError::WrongVariant { expected, found }) => {
                    assert!(expected != found && (expected, found) == (variant, actual));
                }
                Some(error) => panic!("{error}"),
            }
        }
    }
}

#[test]
fn files_on_disk_and_serde_meet_the_same_checks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, file) = (folder.path().join("bad.mset"), golden_file("counting"));
    let flipped = |byte: usize| {
        let mut file = file.clone();
        file[byte] ^= 4;
        file
    };
    let long = [&file[..], b"\r\n"].concat();
    for bad in [
        &[],
        &file[..100],
        &file[..200],
        &long,
        &flipped(0),
        &flipped(70),
        &flipped(200),
    ] {
        let expected = refusal(bad).to_string();
        std::fs::write(&path, bad).unwrap();
        let named = format!("{}: {expected}", path.display());
        assert_eq!(AnyFilter::load(&path).unwrap_err().to_string(), named);
        assert_eq!(map(&path, true).unwrap_err().to_string(), named);
        let json = serde_json::to_string(bad).unwrap();
        let error = serde_json::from_str::<CountingFilter>(&json).unwrap_err();
        assert!(error.to_string().starts_with(&expected), "{error}");
    }
    assert!(map(&path, false).is_ok());
}

#[test]
fn errors_of_the_system_keep_their_kind() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(ErrorKind::ConnectionReset.into())
        }
    }
    let kind = |error| match error {
        LoadError::Io(error) => error.kind(),
        error => panic!("{error}"),
    };
    let (folder, file) = (tempfile::tempdir().unwrap(), golden_file("classic"));
    let missing = folder.path().join("missing");
    assert_eq!(
        kind(AnyFilter::load(&missing).unwrap_err()),
        ErrorKind::NotFound
    );
    assert_eq!(kind(map(&missing, true).unwrap_err()), ErrorKind::NotFound);
    assert_eq!(
        kind(map(folder.path(), true).unwrap_err()),
        ErrorKind::InvalidInput
    );
    let broken = AnyFilter::read_from(file[..150].chain(Broken)).unwrap_err();
    assert_eq!(kind(broken), ErrorKind::ConnectionReset);

    let filter = AnyView::view(&file).unwrap();
    let full = filter.write_to(&mut [0; 150][..]).unwrap_err();
    assert_eq!(full.kind(), ErrorKind::WriteZero);
    assert_eq!(
        filter.save(missing.join("file")).unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn errors_of_the_system_name_the_path_and_pass_through_the_crates_error() {
    let save = || -> Result<(), maybeset::Error> {
        Ok(BlockedFilter::new(1, 0.1)?.save("no/such/a.mset")?)
    };
    let load =
        || -> Result<BlockedFilter, maybeset::Error> { Ok(BlockedFilter::load("no/such/a.mset")?) };
    for error in [save().unwrap_err(), load().unwrap_err()] {
        assert!(error.to_string().starts_with("no/such/a.mset: "), "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_loads_like_a_file() {
    use std::{io::Write, os::fd::AsRawFd};

    let through_pipe = |bytes: &[u8]| {
        let (reader, mut writer) = io::pipe().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || writer.write_all(bytes).unwrap());
            AnyFilter::load(format!("/dev/fd/{}", reader.as_raw_fd())).map_err(
                |error| match error {
                    LoadError::InFile { cause, .. } => *cause,
                    error => panic!("no path in {error}"),
                },
            )
        })
    };
    let file = golden_file("scalable");
    assert_eq!(through_pipe(&file).unwrap().to_bytes(), file);
    assert!(matches!(
        through_pipe(&file[..500]),
        Err(LoadError::Truncated { found: 500, .. })
    ));
    assert!(matches!(
        through_pipe(&[&file[..], b"\n"].concat()),
        Err(LoadError::TrailingBytes(1))
    ));
}
