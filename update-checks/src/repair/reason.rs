//! Why a repair is doubtful.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The line has another operation, callee, flag, message or severity, or is in another function.
    Another(&'static str),
    LostWord(String),
    SeveralLines,
    /// The old pattern matches this line of the output.
    StillThere(usize),
    /// The good tools print the line too, and the directive did not match it there.
    WasThere,
    /// A chain's last line may be gone, and this be the one after it.
    MayBeNextLine,
    /// A chain reaches its next line only through new lines that are many, or much like it.
    FarDown,
    NewMessage,
    Removed,
    LostCapture(String),
    LostUse(String),
    LostRegex,
    LowerCount,
    CutShort,
    Ragged,
    MisusedRegex,
    NarrowsNot,
    /// A `-NOT` has this word, which the repair has replaced and the output no longer has.
    StaleNot(String),
    ValueNumber,
    LineNumber,
    /// It and the directive before it differed, and have both come to say the same.
    Alike,
    /// A later directive has stopped using this variable, which the repaired one defines.
    Rebound(String),
    Longer,
    Echo,
    FollowsDoubt,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Another("function") => write!(out, "the line is in another function"),
            Self::Another(what) => write!(out, "the line has another {what}"),
            Self::LostWord(word) => write!(out, "the line lacks `{word}`, so it may be another"),
            Self::SeveralLines => write!(out, "it could have meant one of several lines"),
            Self::StillThere(line) => {
                write!(out, "its old text is still in the output, at line {line}")
            }
            Self::WasThere => {
                write!(out, "the good tools print this line too, and it meant another")
            }
            Self::MayBeNextLine => {
                write!(out, "its line may be gone, and this be the one after it")
            }
            Self::FarDown => write!(out, "the new lines may lead to a line that it did not mean"),
            Self::NewMessage => write!(out, "it accepts a new diagnostic"),
            Self::Removed => write!(out, "it removes the check, whose line is gone"),
            Self::LostCapture(name) => write!(out, "it removes or respells the capture {name}"),
            Self::LostUse(name) => write!(out, "it no longer uses the variable {name}"),
            Self::LostRegex => write!(out, "it removes a regex"),
            Self::LowerCount => write!(out, "it lowers the count"),
            Self::CutShort => write!(out, "it only shortens the pattern"),
            Self::Ragged => write!(out, "it starts or stops within other brackets than before"),
            Self::MisusedRegex => write!(out, "a regex in it now stands for something else"),
            Self::NarrowsNot => write!(out, "it puts a match of a -NOT out of that check's reach"),
            Self::StaleNot(word) => {
                write!(out, "a -NOT still forbids `{word}`, which is now spelt otherwise")
            }
            Self::ValueNumber => {
                write!(out, "it spells out a value's number, which any other change may shift")
            }
            Self::LineNumber => {
                write!(out, "it spells out a line of a source file, which any edit may shift")
            }
            Self::Alike => {
                write!(out, "it and the check before it no longer tell their lines apart")
            }
            Self::Rebound(name) => write!(out, "it may bind {name} to an unrelated value"),
            Self::Longer => write!(out, "it makes the pattern much longer"),
            Self::Echo => write!(out, "it matches the tool's echo of a check"),
            Self::FollowsDoubt => write!(out, "it follows a check that is in doubt"),
        }
    }
}
