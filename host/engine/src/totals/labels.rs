//! The names of totals: each column, in each group.

/// The names of [`Totals`](crate::Totals): the columns, and the key of each group.
#[derive(Clone, Debug)]
pub struct Labels {
    by: Vec<String>,
    columns: Vec<String>,
    /// The column that a weighted mean took its weights from, if it has a name.
    #[cfg_attr(not(feature = "saved"), allow(dead_code))]
    pub(crate) weights: Option<String>,
    groups: usize,
    /// Every cell of every key, end to end: a million short strings would take far more room.
    cells: String,
    ends: Vec<usize>,
}

impl Labels {
    /// `by` names the parts of a key, and there is no group until one is pushed. With no `by`,
    /// there is one group, whose key is empty. A dot product's two columns have one name, such as
    /// `x*y`.
    pub fn new(
        by: impl IntoIterator<Item = impl Into<String>>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let by: Vec<_> = by.into_iter().map(Into::into).collect();
        let (columns, groups) =
            (columns.into_iter().map(Into::into).collect(), usize::from(by.is_empty()));
        Self { by, columns, weights: None, groups, cells: String::new(), ends: Vec::new() }
    }

    /// The labels of totals that have no groups.
    pub fn ungrouped(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new([""; 0], columns)
    }

    #[doc(hidden)]
    #[must_use]
    pub fn weighted_by(self, weights: Option<String>) -> Self {
        Self { weights, ..self }
    }

    /// Adds the next group.
    ///
    /// # Panics
    /// If there is no `by`, or the key does not have a part for each name in it.
    pub fn push(&mut self, key: impl IntoIterator<Item = impl AsRef<str>>) {
        for cell in key {
            self.cells.push_str(cell.as_ref());
            self.ends.push(self.cells.len());
        }
        self.groups += 1;
        let fits = !self.by.is_empty() && self.ends.len() == self.groups * self.by.len();
        assert!(fits, "a key has one part for each name in `by`");
    }

    /// The names of the parts of a key.
    pub fn by(&self) -> &[String] {
        &self.by
    }

    /// The names of the totals that each group has.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The number of groups.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The parts of a group's key.
    ///
    /// # Panics
    /// If there is no such group.
    pub fn key(&self, group: usize) -> impl Iterator<Item = &str> {
        let start = |cell: usize| cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        let cells = group * self.by.len()..(group + 1) * self.by.len();
        cells.map(move |cell| &self.cells[start(cell)..self.ends[cell]])
    }

    #[doc(hidden)]
    pub fn totals(&self) -> usize {
        self.groups * self.columns.len()
    }

    /// A total's key and column.
    #[doc(hidden)]
    pub fn of(&self, total: usize) -> (impl Iterator<Item = &str>, &str) {
        (self.key(total / self.columns.len()), &self.columns[total % self.columns.len()])
    }

    /// A total's name for a message, such as `amount of north, 2024`.
    pub(crate) fn name(&self, total: usize) -> String {
        let (key, column) = self.of(total);
        match &key.collect::<Vec<_>>()[..] {
            [] => column.into(),
            cells => format!("{column} of {}", cells.join(", ")),
        }
    }
}
