//! Reads contract files and the messages file from disk, for the server and the libraries.

mod contracts;
mod messages;
mod text;

pub use contracts::{files_in, is_contract_file, load_all, load_contracts};
pub use messages::load as load_messages;
pub use text::read as read_text;
