//! Compiles the Boost.Bloom shim, if that feature is on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "boost")]
    compile_boost_shim();
}

#[cfg(feature = "boost")]
fn compile_boost_shim() {
    const SHIM: &str = "src/adapters/boost.cpp";
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE_DIR");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .includes(std::env::var_os("BOOST_INCLUDE_DIR"))
        .file(SHIM)
        .compile("boost_bloom_shim");
}
