//! GLSL as text: preprocessed as its compiler would, asked what it declares, and traced back to its author's lines.

mod condition;
mod declarations;
mod expanded;
mod foreign;
mod macros;
mod preprocess;
mod tokens;
mod typing;

pub use condition::whole_number;
pub use declarations::{Constant, Declaration, Use, first_word};
pub use expanded::Expanded;
pub use foreign::is_foreign;
pub use macros::SPELT;
pub use preprocess::{Given, Includes, Outside, Preprocessed, Text};
pub use tokens::{Line, Token, blank, blank_tokens, joined, tokenise, tokens_by_line, word};
pub use typing::{scalar_of, typed};
