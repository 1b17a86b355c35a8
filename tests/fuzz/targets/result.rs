#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    clarigate::fuzzing::result(&String::from_utf8_lossy(input));
});
