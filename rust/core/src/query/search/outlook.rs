//! What can follow a word in one place of a pattern?
//!
//! Few words can do much for what follows them. Those are the place's *leads*, each with bounds of
//! its own. One *floor* bounds all the others.

use crate::WordId;

const NO_EXIT: u32 = u32::MAX;

/// Bounds on a gain, for a word with no useful context before it, and with any.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub near: f64,
    pub far: f64,
}

impl Reach {
    pub fn widen(&mut self, other: Self) {
        *self = Self { near: self.near.max(other.near), far: self.far.max(other.far) };
    }
}

/// A word seen after a lead. Its bounds include its own probability.
pub struct Exit {
    pub word: WordId,
    /// The lead's next exit.
    pub next: u32,
    pub reach: Reach,
}

pub struct Lead {
    pub word: WordId,
    pub first_exit: u32,
    pub exits: u32,
    pub reach: Reach,
}

/// Notes about words, by id, which last for one gap or one partial fill.
#[derive(Default)]
pub struct Marks {
    /// A place in the current list of leads, if that place has the word.
    leads: Vec<u32>,
    /// The last stamp under which the word was proposed.
    stamps: Vec<u32>,
    stamp: u32,
}

impl Marks {
    pub fn make_room(&mut self, words: usize) {
        if self.leads.len() < words {
            *self = Self { leads: vec![0; words], stamps: vec![0; words], stamp: 0 };
        }
    }

    pub fn look_at(&mut self, outlook: &Outlook) {
        (0..).zip(&outlook.leads).for_each(|(place, lead)| self.leads[lead.word.index()] = place);
    }

    /// The word's place among the leads that were last looked at.
    #[inline(always)]
    pub fn lead(&self, outlook: &Outlook, word: WordId) -> Option<usize> {
        let place = *self.leads.get(word.index())? as usize;
        (outlook.leads.get(place)?.word == word).then_some(place)
    }

    #[inline]
    pub fn forget_proposals(&mut self) {
        if self.stamp == u32::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
    }

    #[inline(always)]
    pub fn is_first_proposal(&mut self, word: WordId) -> bool {
        let stamp = self.stamps.get_mut(word.index());
        stamp.is_some_and(|stamp| std::mem::replace(stamp, self.stamp) != self.stamp)
    }
}

/// What can follow a word in one place.
#[derive(Default)]
pub struct Outlook {
    /// Bounds the gain after any word, unless it is a lead.
    pub others: f64,
    /// The leads that can do better than this, which is no lower, are among the exits of the word before.
    pub floor: f64,
    pub leads: Vec<Lead>,
    /// Every pair of words that could do better than the next gap's floor is among these.
    pub exits: Vec<Exit>,
    /// By falling near bound.
    pub are_exits_sorted: bool,
    /// How many contexts beyond the lead's own the exits' near bounds take into account.
    pub depth: usize,
    /// For the leads above the floor: the probability with no context, times the near bound.
    pub likeliest: Vec<(f64, WordId)>,
}

impl Outlook {
    pub fn flat(floor: f64) -> Self {
        Self { others: floor, floor, ..Self::default() }
    }

    /// After given words. Their last is the one lead, whose near bound is for their own state.
    pub fn of_one_word(
        floor: f64,
        known: f64,
        mut exits: Vec<(WordId, Reach)>,
        are_exits_sorted: bool,
    ) -> Self {
        if are_exits_sorted {
            exits.sort_unstable_by_key(|(word, reach)| (!reach.near.to_bits(), *word));
        }
        let mut reach = Reach::default();
        exits.iter().for_each(|exit| reach.widen(exit.1));
        let lead = Lead {
            word: WordId::NOTHING,
            first_exit: 0,
            exits: exits.len() as u32,
            reach: Reach { near: known, ..reach },
        };
        let exits = (1..).zip(exits).map(|(next, (word, reach))| Exit { word, next, reach });
        Self { leads: vec![lead], exits: exits.collect(), are_exits_sorted, ..Self::flat(floor) }
    }

    /// Bounds the gain after any word at all.
    pub fn ceiling(&self) -> f64 {
        self.leads.iter().fold(self.floor, |most, lead| most.max(lead.reach.far))
    }

    pub fn exits_of(&self, lead: &Lead) -> impl Iterator<Item = &Exit> {
        let exit = |place: u32| self.exits.get(place as usize);
        std::iter::successors(exit(lead.first_exit), move |last| exit(last.next))
    }

    #[inline(always)]
    pub fn lead(&mut self, marks: &mut Marks, word: WordId) -> Option<&mut Lead> {
        let place = match marks.lead(self, word) {
            Some(place) => place,
            None => {
                *marks.leads.get_mut(word.index())? = self.leads.len() as u32;
                self.leads.push(Lead {
                    word,
                    first_exit: NO_EXIT,
                    exits: 0,
                    reach: Reach::default(),
                });
                self.leads.len() - 1
            }
        };
        Some(&mut self.leads[place])
    }

    #[inline(always)]
    pub fn add_exit(&mut self, marks: &mut Marks, from: WordId, word: WordId, reach: Reach) {
        let place = self.exits.len() as u32;
        if let Some(lead) = self.lead(marks, from) {
            lead.reach.widen(reach);
            lead.exits += 1;
            let next = std::mem::replace(&mut lead.first_exit, place);
            self.exits.push(Exit { word, next, reach });
        }
    }
}
