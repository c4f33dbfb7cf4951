//! What the steps send each other: a line of JSON that says what it is, then arrays of bytes.
//!
//! Parcels live for one job, so their layout is free to change between releases.

use serde::{Deserialize, Serialize};

use crate::count::Records;
use crate::estimate::build::Piece;
use crate::estimate::plan::Plan;
use crate::estimate::survey::Survey;
use crate::estimate::vocabulary::{Totals, Vocabulary};
use crate::store::LexiconBuf;
use crate::{Error, Options, Result, WordId};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
enum Label {
    Records,
    Totals(Totals),
    Plan { options: Options, totals: Totals, count_bytes: usize },
    Windows,
    Survey(Box<Survey>),
    Piece { base: u64, open_word: u32, bigram_bytes: usize },
}

pub enum Parcel<'a> {
    Records(Records),
    Totals(Totals),
    Plan(Box<Plan>),
    Windows(&'a [u8]),
    Survey(Box<Survey>),
    Piece(Piece),
}

pub fn unexpected() -> Error {
    Error::Input(format!(
        "a task got data that is not for its step, or not from ngramx {RELEASE}: install the same release on every machine"
    ))
}

fn pack(label: Label, arrays: [&[u8]; 2]) -> Vec<u8> {
    let label = serde_json::to_vec(&(RELEASE, label)).expect("labels are plain data");
    [&label[..], b"\n", arrays[0], arrays[1]].concat()
}

impl<'a> Parcel<'a> {
    pub fn records(bytes: &[u8]) -> Vec<u8> {
        pack(Label::Records, [bytes, &[]])
    }

    pub fn totals(totals: &Totals) -> Vec<u8> {
        pack(Label::Totals(totals.clone()), [&[], &[]])
    }

    pub fn plan(plan: &Plan) -> Vec<u8> {
        let Vocabulary { lexicon, counts } = &plan.vocabulary;
        let label = Label::Plan {
            options: plan.options.clone(),
            totals: plan.totals.clone(),
            count_bytes: size_of_val(&counts[..]),
        };
        pack(label, [bytemuck::cast_slice(counts), lexicon.view().text])
    }

    pub fn windows(encoded: &[u8]) -> Vec<u8> {
        pack(Label::Windows, [encoded, &[]])
    }

    pub fn survey(survey: &Survey) -> Vec<u8> {
        pack(Label::Survey(Box::new(survey.clone())), [&[], &[]])
    }

    pub fn piece(piece: &Piece) -> Vec<u8> {
        let label = Label::Piece {
            base: piece.base,
            open_word: piece.open_word.0,
            bigram_bytes: size_of_val(&piece.bigrams[..]),
        };
        pack(label, [bytemuck::cast_slice(&piece.bigrams), bytemuck::cast_slice(&piece.cells)])
    }

    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let end = memchr::memchr(b'\n', bytes).ok_or_else(unexpected)?;
        let Ok((RELEASE, label)) = serde_json::from_slice(&bytes[..end]) else {
            return Err(unexpected());
        };
        let body = &bytes[end + 1..];
        let split = |at| body.split_at_checked(at).ok_or_else(unexpected);
        Ok(match label {
            Label::Records => Self::Records(Records::from_bytes(body)),
            Label::Totals(totals) => Self::Totals(totals),
            Label::Plan { options, totals, count_bytes } => {
                let (counts, text) = split(count_bytes)?;
                let counts: Vec<u64> = bytemuck::pod_collect_to_vec(counts);
                let words = Vec::from_iter(text.split(|&byte| byte == b' ').take(counts.len()));
                let lexicon = LexiconBuf::new(words.len(), |id| words[id], 1);
                Self::Plan(Box::new(Plan::with_vocabulary(
                    options,
                    totals,
                    Vocabulary { lexicon, counts },
                )))
            }
            Label::Windows => Self::Windows(body),
            Label::Survey(survey) => Self::Survey(survey),
            Label::Piece { base, open_word, bigram_bytes } => {
                let (bigrams, cells) = split(bigram_bytes)?;
                let (bigrams, cells) =
                    (bytemuck::pod_collect_to_vec(bigrams), bytemuck::pod_collect_to_vec(cells));
                Self::Piece(Piece { base, open_word: WordId(open_word), bigrams, cells })
            }
        })
    }
}
