//! Reads ARPA text, in the dialects that real tools write.

use std::path::Path;

use super::entries::{CAPITAL_UNK, Entries, Values};
use super::feed::{BAD_BYTES, Feed, Part, error, is_title};
use crate::error::excerpt;
use crate::listed::{Entry, History, Layout, Repeat, Table};
use crate::parallel::{self, Spares};
use crate::sort::{Sorted, Sorter, with_limbs};
use crate::source::Block;
use crate::store::{Factor, Kind, LexiconBuf, Writer};
use crate::text::{BOS, EOS, UNK, as_text};
use crate::{Error, Job, MAX_ORDER, Model, Origin, Result, Tokenizer, WordId};

/// The most free text that may come before `\data\`.
const MAX_PREAMBLE: usize = 1 << 20;
/// What a word scores in a model with no `<unk>`, as in KenLM.
const MISSING_UNK: f64 = -100.0;
/// The share of the budget for sorting one section.
const SORTING_SHARE: usize = 50;

struct Reader<'a> {
    path: &'a Path,
    encoding: Option<&'a str>,
    feed: Feed<'a>,
    spares: &'a Spares<Block>,
    /// What the header claims. Nothing is allocated on its word.
    counts: Vec<u64>,
    job: &'a Job,
}

impl Model {
    /// Builds a model from an ARPA file, plain or compressed, into `output` or else a temporary file.
    /// It holds the n-grams in memory meanwhile.
    pub fn from_arpa(
        path: &Path,
        encoding: Option<&str>,
        output: Option<&Path>,
        job: &Job,
    ) -> Result<Self> {
        let spares = Spares::default();
        let feed = Feed::open(path, encoding, &spares)?;
        let mut reader = Reader { path, encoding, feed, spares: &spares, counts: Vec::new(), job };
        reader.read_header()?;
        let writer = Writer::create(Kind::Model, output, job)?;
        job.begin_ngrams("reading", &reader.counts);
        let mut table = reader.read_unigrams()?;
        for length in 2..=reader.counts.len() {
            let layout = table.layout(length, length < reader.counts.len());
            with_limbs!(layout.limbs, read_level(&mut reader, &mut table, layout))?;
        }
        reader.expect_title("\\end\\")?;
        table.write(History::new(Tokenizer::Verbatim, Origin::Arpa), writer, job)
    }
}

fn title(length: usize) -> String {
    format!("\\{length}-grams:")
}

impl Reader<'_> {
    fn error(&self, number: u64, cause: impl Into<String>) -> Error {
        error(&self.feed.name, number, cause)
    }

    fn read_header(&mut self) -> Result<()> {
        let mut skipped = 0;
        loop {
            let line = self.feed.next_line()?.filter(|_| skipped < MAX_PREAMBLE);
            let Some((number, text)) = line else {
                let cause = "not an ngramx model file, and not an ARPA file either: it has no \\data\\ line";
                return Err(Error::File { path: self.path.into(), cause: cause.into() });
            };
            match text.as_deref().map_or("", str::trim_ascii) {
                "\\data\\" => break,
                kind @ ("iARPA" | "qARPA") => {
                    let cause = format!(
                        "this is IRSTLM's {kind} format. Turn it into ARPA with compile-lm --text=yes"
                    );
                    return Err(self.error(number, cause));
                }
                other => skipped += other.len() + 64,
            }
        }
        while self.feed.peek()?.is_some_and(|line| !is_title(line)) {
            let (number, text) = self.feed.next_line()?.expect("a line was seen");
            let (text, length) =
                (text.ok_or_else(|| self.error(number, BAD_BYTES))?, self.counts.len() + 1);
            let count =
                text.trim_ascii().strip_prefix("ngram").and_then(|rest| rest.split_once('='));
            let count = count.filter(|(order, _)| order.trim_ascii().parse() == Ok(length));
            let Some(count) = count.and_then(|(_, count)| count.trim_ascii().parse().ok()) else {
                return Err(self.error(
                    number,
                    format!(
                        "expected \"ngram {length}=\" and a count, but found {:?}",
                        excerpt(&text)
                    ),
                ));
            };
            if length > MAX_ORDER {
                return Err(
                    self.error(number, format!("the order is above the limit of {MAX_ORDER}"))
                );
            }
            self.counts.push(count);
        }
        if self.counts.is_empty() {
            return Err(self.error(self.feed.number(), "expected \"ngram 1=\" and a count"));
        }
        Ok(())
    }

    fn take_title(&mut self, title: &str) -> Result<bool> {
        let is_there = self
            .feed
            .peek()?
            .is_some_and(|line| line.1.as_deref().map(str::trim_ascii) == Some(title));
        if is_there {
            self.feed.next_line()?;
        }
        Ok(is_there)
    }

    fn expect_title(&mut self, title: &str) -> Result<()> {
        if self.take_title(title)? {
            return Ok(());
        }
        let cause = match self.feed.peek()? {
            None => format!("the file is cut short: it ends before {title}"),
            Some((_, text)) => {
                format!("expected {title} but found {}", excerpt(text.as_deref().unwrap_or("")))
            }
        };
        Err(self.error(self.feed.number(), cause))
    }

    /// An empty section need not be there.
    fn begin_section(&mut self, length: usize) -> Result<()> {
        match self.counts[length - 1] {
            0 => self.take_title(&title(length)).map(drop),
            _ => self.expect_title(&title(length)),
        }
    }

    fn end_section(&mut self, length: usize, found: u64) -> Result<()> {
        let claimed = self.counts[length - 1];
        let cause = match self.feed.peek()? {
            _ if found == claimed => return Ok(()),
            None if found < claimed => format!(
                "the file is cut short: it ends after {found} of its {claimed} {length}-grams"
            ),
            _ => format!("the header promises {claimed} {length}-grams, but there are {found}"),
        };
        Err(self.error(self.feed.number(), cause))
    }

    fn read_unigrams(&mut self) -> Result<Table> {
        self.begin_section(1)?;
        let name = self.feed.name.clone();
        let mut entries = Entries::new(&name, 1, self.counts.len());
        while let Some(mut part) = self.feed.next_part()? {
            let before = entries.lines.len();
            part.for_each(|number, line| entries.push(number, line))?;
            entries.parse()?;
            self.job.advance(entries.lines.len() - before)?;
            if entries.text.len() > 1 << 31 {
                return Err(self.error(self.feed.number(), "the 1-grams pass the limit of 2 GiB"));
            }
        }
        self.end_section(1, entries.lines.len() as u64)?;

        let word = |index: usize| entries.text.get(entries.words[index]).bytes();
        let find =
            |marker: &str| (0..entries.lines.len()).find(|&index| word(index) == marker.as_bytes());
        let markers = [find(UNK).or_else(|| find(CAPITAL_UNK)), find(BOS), find(EOS)];
        let rank = |index: usize| {
            (
                !entries.lines[index].1.probability.0,
                entries.text.get(entries.words[index]).sort_key(),
                index,
            )
        };
        let mut others = Vec::from_iter(
            (0..entries.lines.len()).filter(|&index| !markers.contains(&Some(index))).map(rank),
        );
        parallel::sort_by(&mut others, self.job, |a, b| {
            (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| word(a.2).cmp(word(b.2)))
        })?;
        let text = |id: usize| match id.checked_sub(WordId::MARKERS) {
            Some(rank) => word(others[rank].2),
            None => [UNK, BOS, EOS][id].as_bytes(),
        };
        let lexicon = LexiconBuf::new(WordId::MARKERS + others.len(), text, self.job.threads());
        for (id, &(.., index)) in (WordId::MARKERS as u32..).zip(&others) {
            let first = lexicon
                .view()
                .find(entries.text.get(entries.words[index]))
                .filter(|_| word(index) != UNK.as_bytes());
            if first != Some(WordId(id)) {
                let number = (0..entries.lines.len())
                    .rfind(|&other| word(other) == word(index))
                    .map_or(0, |last| entries.lines[last].0);
                return Err(self.error(number, repeated(&as_text(word(index)))));
            }
        }

        let values = |index: usize| entries.lines[index].1;
        let only = |probability| Values { probability, backoff: Factor::ONE };
        let unk = markers[0].map_or(only(Factor::from_log10(MISSING_UNK)), values);
        // A missing `</s>` is a word like any other that the model lacks.
        let markers = [
            unk,
            markers[1].map_or(only(Factor::ZERO), values),
            markers[2].map_or(only(unk.probability), values),
        ];
        let all = markers.into_iter().chain(others.iter().map(|other| values(other.2)));
        let entry = |(id, Values { probability, backoff })| Entry {
            word: WordId(id),
            suffix: 0,
            probability,
            backoff,
        };
        Ok(Table::new(lexicon, (0..).zip(all).map(entry).collect()))
    }

    /// Reads the file again, for the line that repeats an n-gram.
    fn locate(&self, table: &Table, Repeat(words): Repeat) -> Result<Error> {
        let mut feed = Feed::open(self.path, self.encoding, self.spares)?;
        let starts_words =
            |text: Option<String>| text.is_some_and(|text| text.trim_ascii() == title(words.len()));
        while feed.next_line()?.is_some_and(|line| !starts_words(line.1)) {}
        let (mut entries, mut last) = (Entries::new(&self.feed.name, words.len(), 0), 0);
        while let Some(mut part) = feed.next_part()? {
            part.for_each(|number, line| entries.push(number, line))?;
            entries.drain(table.lexicon(), |number, ids, _| {
                last = if ids == words { number } else { last };
                self.job.check()
            })?;
        }
        let text = Vec::from_iter(words.iter().map(|&word| as_text(table.lexicon().word(word))));
        Ok(self.error(last, repeated(&text.join(" "))))
    }
}

fn repeated(ngram: &str) -> String {
    format!("{:?} is listed twice", excerpt(ngram))
}

fn read_level<const K: usize>(
    reader: &mut Reader,
    table: &mut Table,
    layout: Layout,
) -> Result<()> {
    let (length, job, spares, name) =
        (layout.length, reader.job, reader.spares, reader.feed.name.clone());
    reader.begin_section(length)?;
    // Each line takes a byte of the file, or of a very well compressed one a tenth.
    let plausible = reader.path.metadata().map_or(0, |facts| facts.len());
    let sorter =
        Sorter::<K>::new(reader.counts[length - 1].min(plausible), job.share(SORTING_SHARE), job);
    let order = reader.counts.len();
    let start = || (Entries::new(&name, length, order), sorter.inlet(), 0);
    let mut is_over = false;
    let parts = std::iter::from_fn(|| {
        let part = (!is_over).then(|| reader.feed.next_part().transpose()).flatten();
        is_over = !matches!(part, Some(Ok(_)));
        part
    });
    let workers =
        parallel::for_each(job.threads(), parts, start, |(entries, inlet, found), part| {
            let (mut part, before) = (part?, *found);
            let mut drain = |entries: &mut Entries| {
                entries.drain(table.lexicon(), |_, words, values| {
                    *found += 1;
                    sorter.push(
                        inlet,
                        layout.point(words),
                        layout.key(words, values.probability, values.backoff),
                    )
                })
            };
            part.for_each(|number, line| {
                entries.push(number, line)?;
                if entries.is_full() { drain(entries) } else { Ok(()) }
            })?;
            drain(entries)?;
            if let Part::Block(block) = part {
                spares.give(block);
            }
            job.advance(*found - before)
        })?;
    let mut total = 0;
    for (_, mut inlet, found) in workers {
        sorter.flush(&mut inlet)?;
        total += found;
    }
    reader.end_section(length, total as u64)?;
    let mut sorted: Sorted<K> = sorter.finish();
    match table.push_sorted(&mut sorted, layout, total, job)? {
        Some(repeat) => Err(reader.locate(table, repeat)?),
        None => Ok(()),
    }
}
