//! The keys of `--by`. The threads that parse a block hash its keys and number them within it; the
//! blocks' numbers are then translated in the file's order, once for each distinct key.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use exacta_engine::batch::MAX_GROUPS;
use exacta_engine::{Result, refuse};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// One seed for all threads, so that a key is hashed once. No result depends on it.
static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

#[inline(always)]
fn hash(text: &[u8]) -> u64 {
    let mut hasher = SEED.build_hasher();
    hasher.write(text);
    hasher.finish()
}

/// Distinct texts, numbered from 0 as they come.
#[derive(Default)]
struct Dictionary {
    codes: HashTable<u32>,
    entries: Vec<DictionaryEntry>,
    text: Vec<u8>,
}

struct DictionaryEntry {
    hash: u64,
    span: std::ops::Range<usize>,
}

impl Dictionary {
    #[inline(always)]
    fn code(&mut self, text: &[u8], hash: u64) -> u32 {
        match self.codes.find(hash, |&code| self.text(code) == text) {
            Some(&code) => code,
            None => self.insert(text, hash),
        }
    }

    #[inline(never)]
    fn insert(&mut self, text: &[u8], hash: u64) -> u32 {
        let (code, start) = (self.entries.len() as u32, self.text.len());
        self.text.extend_from_slice(text);
        self.entries.push(DictionaryEntry { hash, span: start..self.text.len() });
        self.codes.insert_unique(hash, code, |&code| self.entries[code as usize].hash);
        code
    }

    #[inline(always)]
    fn text(&self, code: u32) -> &[u8] {
        &self.text[self.entries[code as usize].span.clone()]
    }
}

/// One key a row of a block.
#[derive(Default)]
pub struct KeyColumn {
    dictionary: Dictionary,
    codes: Vec<u32>,
}

impl KeyColumn {
    #[inline(always)]
    pub fn push(&mut self, text: &[u8]) {
        let code = self.code(text);
        self.push_code(code);
    }

    /// The code of a key within this block. A code that no row uses makes no group.
    #[inline(always)]
    pub fn code(&mut self, text: &[u8]) -> u32 {
        self.dictionary.code(text, hash(text))
    }

    #[inline(always)]
    pub fn push_code(&mut self, code: u32) {
        self.codes.push(code);
    }

    /// Adds a row for each code.
    #[cfg(feature = "columnar")]
    pub fn extend(&mut self, codes: impl Iterator<Item = u32>) {
        self.codes.extend(codes);
    }

    pub fn truncate(&mut self, rows: usize) {
        self.codes.truncate(rows);
    }

    pub fn clear(&mut self) {
        let Dictionary { codes, entries, text } = &mut self.dictionary;
        codes.clear();
        entries.clear();
        text.clear();
        self.codes.clear();
    }
}

/// Distinct pairs of a group by the earlier keys and one more key, numbered from 0 as they come.
#[derive(Default)]
struct Pairs {
    codes: HashTable<u32>,
    pairs: Vec<[u32; 2]>,
}

impl Pairs {
    fn code(&mut self, pair: [u32; 2]) -> u32 {
        let hash = |pair: [u32; 2]| SEED.hash_one(bytemuck::cast::<_, u64>(pair));
        let pair_of = |code: &u32| self.pairs[*code as usize];
        match self.codes.entry(hash(pair), |code| pair_of(code) == pair, |code| hash(pair_of(code)))
        {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let code = *entry.insert(self.pairs.len() as u32).get();
                self.pairs.push(pair);
                code
            }
        }
    }
}

/// Every group so far, numbered from 0 in order of first appearance.
pub struct Groups {
    /// The group of each row of the latest block.
    pub of_rows: Vec<u32>,
    /// One for each key column.
    dictionaries: Vec<Dictionary>,
    /// One for each key column after the first.
    pairs: Vec<Pairs>,
    limit: usize,
}

impl Groups {
    pub fn new(keys: usize) -> Self {
        Self {
            of_rows: Vec::new(),
            dictionaries: (0..keys).map(|_| Dictionary::default()).collect(),
            pairs: (1..keys).map(|_| Pairs::default()).collect(),
            limit: MAX_GROUPS,
        }
    }

    pub fn count(&self) -> usize {
        let by_one_key = || self.dictionaries.first().map_or(0, |first| first.entries.len());
        self.pairs.last().map_or_else(by_one_key, |last| last.pairs.len())
    }

    /// Finds the group of each row of the next block.
    pub fn number<'a>(&mut self, columns: impl Iterator<Item = &'a KeyColumn>) -> Result<()> {
        self.of_rows.clear();
        for (index, (column, dictionary)) in columns.zip(&mut self.dictionaries).enumerate() {
            let codes = translate(column, dictionary);
            match index.checked_sub(1).map(|index| &mut self.pairs[index]) {
                None => self.of_rows.extend(codes),
                Some(pairs) => (self.of_rows.iter_mut().zip(codes))
                    .for_each(|(group, code)| *group = pairs.code([*group, code])),
            }
        }
        if self.count() > self.limit {
            refuse!("there are more than {} groups, which is the limit; check --by", self.limit);
        }
        Ok(())
    }

    /// A group's text in each key column.
    pub fn key(&self, mut group: u32) -> Vec<&str> {
        let mut key = vec![""; self.dictionaries.len()];
        for (index, dictionary) in self.dictionaries.iter().enumerate().rev() {
            let mut code = group;
            if index > 0 {
                [group, code] = self.pairs[index - 1].pairs[group as usize];
            }
            key[index] =
                str::from_utf8(dictionary.text(code)).expect("keys are escaped into UTF-8");
        }
        key
    }
}

/// The code of each row's key in the dictionary of the whole input.
fn translate(column: &KeyColumn, whole: &mut Dictionary) -> impl Iterator<Item = u32> {
    const UNSEEN: u32 = u32::MAX;
    let mut known = vec![UNSEEN; column.dictionary.entries.len()];
    column.codes.iter().map(move |&code| {
        let known = &mut known[code as usize];
        if *known == UNSEEN {
            *known = first_translation(&column.dictionary, code, whole);
        }
        *known
    })
}

/// This stays out of line, so that the loop over the rows is small.
#[inline(never)]
fn first_translation(own: &Dictionary, code: u32, whole: &mut Dictionary) -> u32 {
    let text = own.text(code);
    if text.is_ascii() || str::from_utf8(text).is_ok() {
        return whole.code(text, own.entries[code as usize].hash);
    }
    let escaped = escape_invalid_utf8(text);
    whole.code(escaped.as_bytes(), hash(escaped.as_bytes()))
}

/// Writes bytes that are not UTF-8 as `\xFC`. Using the replacement character would merge distinct
/// keys.
fn escape_invalid_utf8(text: &[u8]) -> String {
    let mut escaped = String::new();
    for chunk in text.utf8_chunks() {
        escaped += chunk.valid();
        escaped.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(keys: &[&[u8]]) -> KeyColumn {
        let mut column = KeyColumn::default();
        column.code(b"unused");
        keys.iter().for_each(|key| column.push(key));
        column
    }

    #[test]
    fn groups_are_numbered_as_they_appear_across_blocks() {
        let mut groups = Groups::new(2);
        let first = [column(&[b"a", b"ab", b"a"]), column(&[b"bc", b"c", b"bc"])];
        groups.number(first.iter()).unwrap();
        assert_eq!(groups.of_rows, [0, 1, 0]);
        let second = [column(&[b"\xfc", b"ab", b"\xf6", b"a"]), column(&[b"", b"c", b"", b"c"])];
        groups.number(second.iter()).unwrap();
        assert_eq!(groups.of_rows, [2, 1, 3, 4]);
        let keys: Vec<_> = (0..groups.count() as u32).map(|group| groups.key(group)).collect();
        assert_eq!(keys, [["a", "bc"], ["ab", "c"], ["\\xFC", ""], ["\\xF6", ""], ["a", "c"]]);
    }

    #[test]
    fn one_group_past_the_limit_is_refused() {
        let mut groups = Groups { limit: 2, ..Groups::new(1) };
        groups.number([column(&[b"a", b"b", b"a"])].iter()).unwrap();
        let failure = groups.number([column(&[b"c"])].iter()).unwrap_err();
        assert!(failure.to_string().contains("more than 2 groups"));
    }
}
