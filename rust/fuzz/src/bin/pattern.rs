#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = ngramx_fuzz::pattern(bytes));
