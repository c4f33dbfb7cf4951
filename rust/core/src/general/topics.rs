//! A vector for each common word, which lies near the sum of those of the rest of its query. It
//! links words that were never seen together.
//!
//! This is the continuous bag of words (Mikolov and others, 2013), with vectors of their own for
//! the two neighbours, and a sampled softmax.

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;

use super::Gap;
use super::math::{add_scaled, dot, slopes, widened};
use super::sample::{Index, lines};
use crate::platform::{prefetch, vectorised};
use crate::store::{Container, Mapped, Writer};
use crate::{Job, Result, WordId};

const PLACES: &str = "general.topics.places";
const VECTORS: &str = "general.topics.vectors";
const WIDTH: usize = 128;
/// Vectors are stored as whole multiples of this.
const UNIT: f32 = 1.0 / 32.0;
const EPOCHS: usize = 4;
/// Learning ends after this many words, even within an epoch.
const MAX_WORDS: usize = 4_200_000;
/// The wrong answers that each right one is compared with.
const RIVALS: usize = 23;
const NEW_RIVALS: usize = 6;
const RATE: f32 = 0.1;
/// What learning takes for each word.
pub const WORD_BYTES: usize = 4 * WIDTH * (size_of::<f32>() + 1);

/// The parts that a word can play.
const ANSWER: usize = 0;
const ANYWHERE: usize = 1;
const BEFORE: usize = 2;
const AFTER: usize = 3;

/// The words around a gap, each with a part and a weight.
fn terms(gap: Gap<'_>) -> impl Iterator<Item = (WordId, usize, f32)> {
    let weight = (gap.near().count().max(1) as f32).sqrt().recip();
    let near = gap.near().map(move |(word, _)| (word, ANYWHERE, weight));
    near.chain([(gap.before(), BEFORE, 1.0), (gap.after(), AFTER, 1.0)])
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stored([[i8; WIDTH]; 4]);

pub struct Topics {
    /// By id. Rare words share the place of `<unk>`.
    places: Mapped<u32>,
    vectors: Mapped<Stored>,
}

impl Topics {
    pub fn open(container: &Container) -> Option<Result<Self>> {
        let open =
            || Ok(Self { places: container.mapped(PLACES)?, vectors: container.mapped(VECTORS)? });
        container.has(PLACES).then(open)
    }

    #[inline]
    fn place(&self, word: WordId) -> usize {
        self.places.get(word.index()).map_or(0, |&place| place as usize)
    }

    #[inline]
    fn vector(&self, word: WordId, part: usize) -> &[i8; WIDTH] {
        self.vectors.get(self.place(word)).map_or(&[0; WIDTH], |it| &it.0[part])
    }

    /// How well each of these words suits the gap.
    pub fn affinities<'a>(
        &'a self,
        gap: Gap,
        words: &'a [WordId],
    ) -> impl Iterator<Item = f32> + use<'a> {
        let lines: &[[i8; 64]] = bytemuck::cast_slice(&self.vectors);
        let load = |word: WordId, part: usize| {
            (0..WIDTH / 64).for_each(|line| {
                prefetch(lines, (4 * self.place(word) + part) * (WIDTH / 64) + line)
            })
        };
        terms(gap).for_each(|(word, part, _)| load(word, part));
        words.iter().for_each(|&word| load(word, ANSWER));
        let mut sum = [0.0; WIDTH];
        terms(gap).for_each(|(word, part, weight)| {
            add_scaled(&mut sum, weight, &widened(self.vector(word, part), 1.0))
        });
        let sum = sum.map(|value| value as i16);
        words.iter().map(move |&word| {
            let products = sum
                .iter()
                .zip(self.vector(word, ANSWER))
                .map(|(&a, &b)| i32::from(a) * i32::from(b));
            products.sum::<i32>() as f32 * UNIT * UNIT
        })
    }
}

/// Vectors being learnt.
pub struct Vectors {
    places: Vec<u32>,
    /// By part, and then by place.
    parts: [Vec<[f32; WIDTH]>; 4],
    /// Places, each as often as it should be drawn for a rival.
    rivals: Vec<u32>,
    random: Rng,
    /// The places of the answer and its rivals.
    picks: [usize; 1 + RIVALS],
    /// The part, the place and the weight of each word around the current gap.
    around: Vec<(usize, usize, f32)>,
}

impl Vectors {
    /// `common` are the words that get vectors of their own.
    pub fn learn(index: &Index, common: &[WordId], job: &Job) -> Result<Self> {
        let mut learnt = Self {
            places: vec![0; index.words().len()],
            parts: [(); 4].map(|()| vec![[0.0; WIDTH]; WordId::MARKERS + common.len()]),
            rivals: Vec::new(),
            random: Rng::with_seed(0),
            picks: [0; _],
            around: Vec::new(),
        };
        learnt.places[..WordId::MARKERS].copy_from_slice(&[0, 1, 2]);
        for (place, &word) in (WordId::MARKERS as u32..).zip(common) {
            learnt.places[word.index()] = place;
            learnt.parts[ANSWER][place as usize].fill_with(|| (learnt.random.f32() - 0.5) * 0.1);
            learnt
                .rivals
                .extend(std::iter::repeat_n(place, (index.count(word) as f64).powf(0.75) as usize));
        }
        // Sorted first, since the corpus is in no fixed order.
        let mut lines = Vec::from_iter(lines(&index.corpus.tokens).filter(|line| line.len() > 3));
        lines.sort_unstable();
        let words =
            (EPOCHS * lines.iter().map(|line| line.len() - 2).sum::<usize>()).min(MAX_WORDS);
        let mut done = 0;
        while done < words {
            learnt.random.shuffle(&mut lines);
            for line in &lines {
                let rate = RATE * (1.0 - done as f32 / words as f32);
                (1..line.len() - 1)
                    .for_each(|at| learnt.step(Gap::within(line, at), line[at], rate));
                done += line.len() - 2;
                job.check()?;
                if done >= words {
                    break;
                }
            }
        }
        Ok(learnt)
    }

    #[inline]
    fn step(&mut self, gap: Gap, answer: WordId, rate: f32) {
        let Self { places, parts, rivals, random, picks, around } = self;
        picks[0] = places[answer.index()] as usize;
        if picks[0] == 0 {
            return;
        }
        // Rivals stay for a few steps, and so in the cache.
        picks[1..].rotate_right(NEW_RIVALS);
        picks[1..=NEW_RIVALS].fill_with(|| rivals[random.usize(..rivals.len())] as usize);
        for pick in &picks[..=NEW_RIVALS] {
            (0..WIDTH)
                .step_by(16)
                .for_each(|at| prefetch(parts[ANSWER].as_flattened(), pick * WIDTH + at));
        }
        around.clear();
        around.extend(
            terms(gap).map(|(word, part, weight)| (part, places[word.index()] as usize, weight)),
        );
        vectorised(
            #[inline(always)]
            || {
                let (mut sum, mut change, mut scores) =
                    ([0.0; WIDTH], [0.0; WIDTH], [0.0; 1 + RIVALS]);
                for &(part, place, weight) in &*around {
                    add_scaled(&mut sum, weight, &parts[part][place]);
                }
                for (score, &pick) in scores.iter_mut().zip(&*picks) {
                    *score = dot(&sum, &parts[ANSWER][pick]);
                }
                slopes(&mut scores);
                for (&slope, &pick) in scores.iter().zip(&*picks) {
                    if slope.abs() > 0.003 {
                        add_scaled(&mut change, -rate * slope, &parts[ANSWER][pick]);
                        add_scaled(&mut parts[ANSWER][pick], -rate * slope, &sum);
                    }
                }
                for &(part, place, weight) in &*around {
                    add_scaled(&mut parts[part][place], weight, &change);
                }
            },
        )
    }

    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.section(PLACES, &self.places)?;
        let stored = |place: usize| {
            Stored(
                self.parts
                    .each_ref()
                    .map(|part| part[place].map(|value| (value / UNIT).round() as i8)),
            )
        };
        writer.section(VECTORS, &Vec::from_iter((0..self.parts[ANSWER].len()).map(stored)))
    }
}
