//! Which capabilities answer a request, by their stemmed words.

use std::collections::HashMap;

use hawker_flow::Capabilities;
use rust_stemmers::{Algorithm, Stemmer};

const FILLER: [&str; 9] = ["a", "an", "and", "for", "in", "of", "on", "the", "to"];

#[derive(Default)]
pub(crate) struct Index {
    by_stem: HashMap<String, Vec<Entry>>,
}

/// One capability of one listing.
#[derive(Clone, Copy)]
struct Entry {
    place: u32,
    position: u8,
    words: u8,
    weight: u8,
}

impl Index {
    pub fn add(&mut self, place: usize, capabilities: &Capabilities) {
        for (position, capability) in capabilities.iter().enumerate() {
            let stems = stems(&capability.name);
            let (words, weight) = (stems.len() as u8, capability.weight);
            for stem in stems {
                let entry = Entry { place: place as u32, position: position as u8, words, weight };
                self.by_stem.entry(stem).or_default().push(entry);
            }
        }
    }

    pub fn remove(&mut self, place: usize, capabilities: &Capabilities) {
        for stem in capabilities.iter().flat_map(|capability| stems(&capability.name)) {
            let Some(entries) = self.by_stem.get_mut(&stem) else { continue };
            entries.retain(|entry| entry.place as usize != place);
            if entries.is_empty() {
                self.by_stem.remove(&stem);
            }
        }
    }

    /// For each of `places` listings, from 0 to 1: the mean of how well its best capability fits each wanted one.
    pub fn fits(&self, wanted: &[String], places: usize) -> Vec<f32> {
        let (mut total, mut best) = (vec![0.0; places], vec![0.0_f32; places]);
        let mut shared = vec![[0_u8; Capabilities::MAX]; places];
        for name in wanted {
            let stems = stems(name);
            let entries = || stems.iter().filter_map(|stem| self.by_stem.get(stem)).flatten();
            entries().for_each(|entry| shared[entry.place as usize][usize::from(entry.position)] += 1);
            for entry in entries() {
                let place = entry.place as usize;
                let shared = std::mem::take(&mut shared[place][usize::from(entry.position)]);
                best[place] = best[place].max(entry.fit(shared, stems.len() as u8));
            }
            for place in entries().map(|entry| entry.place as usize) {
                total[place] += std::mem::take(&mut best[place]) / wanted.len() as f32;
            }
        }
        total
    }
}

impl Entry {
    /// Sharing one word of two is no match, or `hotel booking` would find `freight_booking`.
    fn fit(&self, shared: u8, wanted: u8) -> f32 {
        if shared * 2 <= wanted.min(self.words) {
            return 0.0;
        }
        let overlap = f32::from(shared) / f32::from(wanted + self.words - shared);
        overlap * (0.85 + 0.05 * f32::from(self.weight))
    }
}

/// Each once. A name of 100 characters has at most 100.
fn stems(name: &str) -> Vec<String> {
    let (name, stemmer) = (name.to_lowercase(), Stemmer::create(Algorithm::English));
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.iter().any(|word| !FILLER.contains(word)) {
        words.retain(|word| !FILLER.contains(word));
    }
    let mut stems: Vec<_> = words.into_iter().map(|word| stemmer.stem(word).into_owned()).collect();
    stems.sort_unstable();
    stems.dedup();
    stems
}
