//! Arrays of which only the first elements count.

use std::ops::Range;

use crate::leaf::Leaf;

/// A `@length` and the arrays that it counts. Indices are into the struct's leaves.
#[derive(Debug, Clone, PartialEq)]
pub struct List {
    /// The leaf that says how many elements count.
    pub length: usize,
    /// How many each array has.
    pub capacity: usize,
    /// The leaves of each array.
    pub arrays: Vec<Range<usize>>,
    /// The path of each, as C would spell it.
    pub paths: Vec<String>,
}

impl List {
    /// The leaves of one element, in every array.
    pub fn element(&self, index: usize) -> impl Iterator<Item = usize> {
        self.arrays.iter().flat_map(move |array| {
            let stride = array.len() / self.capacity;
            array.start + index * stride..array.start + (index + 1) * stride
        })
    }

    /// The leaves of the elements from `first` on.
    pub fn beyond(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..self.capacity).flat_map(|index| self.element(index))
    }

    /// The bytes of the elements from `first` on, in each array.
    pub fn bytes_from(&self, leaves: &[Leaf], first: usize) -> impl Iterator<Item = Range<usize>> {
        self.arrays.iter().filter(move |_| first < self.capacity).map(move |array| {
            let start = array.start + first * (array.len() / self.capacity);
            leaves[start].span().start..leaves[array.end - 1].span().end
        })
    }

    /// The length, and the leaves of the elements that count in a record.
    pub fn leaves_in_use(
        &self,
        leaves: &[Leaf],
        record: &[u8],
    ) -> impl Iterator<Item = usize> + use<'_> {
        let elements = 0..self.count(leaves, record).unwrap_or(0);
        [self.length].into_iter().chain(elements.flat_map(|index| self.element(index)))
    }

    /// All of its leaves, the length included.
    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        self.arrays.iter().cloned().flatten().chain([self.length])
    }

    /// Whether a leaf is one of those.
    pub fn contains(&self, leaf: usize) -> bool {
        leaf == self.length || self.arrays.iter().any(|array| array.contains(&leaf))
    }

    /// How many elements count in a record, unless its length is impossible.
    pub fn count(&self, leaves: &[Leaf], record: &[u8]) -> Option<usize> {
        usize::try_from(leaves[self.length].integer(record)).ok().filter(|&it| it <= self.capacity)
    }
}
