#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ngramx_fuzz::pattern(bytes);
});
