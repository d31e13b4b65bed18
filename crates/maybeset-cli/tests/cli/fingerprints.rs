//! The cuckoo and fuse filters, which refuse what they cannot take.

use crate::sandbox::{Sandbox, names};

#[test]
fn a_cuckoo_filter_takes_its_capacity_and_removes() {
    let dir = Sandbox::new();
    dir.ok(
        "build -o f --kind cuckoo --fpr 1e-8 --capacity 2000",
        names(0..1500),
    );
    dir.ok("add f", names(1500..2000));
    let full = dir.read("f");
    dir.fails("add f", names(2000..2500), "--kind cuckoo --capacity 2500");
    dir.fails("merge f f -o g", "", "cuckoo filters cannot be merged");
    assert_eq!(dir.read("f"), full);

    dir.ok("remove f", names(0..500));
    dir.ok("add f", names(2000..2500));
    assert_eq!(dir.ok("check f", names(0..3000)), names(500..2500));
    dir.fails(
        "build -o g --kind cuckoo --capacity 10",
        names(0..11),
        "repeats count",
    );
}

#[test]
fn a_fuse_filter_holds_its_list_and_no_more() {
    let dir = Sandbox::new();
    let build = "build --kind fuse --fpr 1e-8 --seed 1 -o";
    dir.ok(&format!("{build} f"), names(0..2000));
    dir.ok(&format!("{build} twice"), names(0..2000).repeat(2));
    assert_eq!(dir.ok("check f", names(0..3000)), names(0..2000));
    assert!(dir.ok("info f", "").contains("capacity 2,000"));

    dir.fails("add f", "ada\n", "a fuse filter holds a fixed list");
    dir.fails("remove f", names(0..1), "--kind cuckoo");
    dir.fails("merge f twice -o g", "", "fuse filters cannot be merged");
    assert_eq!(dir.read("f"), dir.read("twice"));

    dir.ok("build -o like --like f", names(5000..9000));
    assert_eq!(dir.ok("check like", names(0..9000)), names(5000..9000));
}
