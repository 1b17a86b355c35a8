//! The gate's behaviour as a client sees it, streamed and not.

mod asking;

const BOTH: [bool; 2] = [false, true];
