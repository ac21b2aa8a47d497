//! The order in which CPython's sets give integers back. It is the same on every run, so a file that lists the union
//! of some ports depends on it, and another order would rewrite that file and restart its service.

use churten_value::Value;

use super::sets::Operation;

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Empty,
    Vacated,
    Full(i64),
}

/// An open-addressed table whose size is a power of two.
#[derive(Clone)]
struct Table {
    slots: Vec<Slot>,
    length: usize,
    /// The slots that are not empty.
    touched: usize,
}

impl Table {
    fn larger_than(size: usize) -> Self {
        Self { slots: vec![Slot::Empty; (size + 1).next_power_of_two().max(8)], length: 0, touched: 0 }
    }

    fn of(numbers: impl IntoIterator<Item = i64>) -> Self {
        let mut table = Self::larger_than(0);
        numbers.into_iter().for_each(|number| table.insert(number));
        table
    }

    fn mask(&self) -> usize {
        self.slots.len() - 1
    }

    fn numbers(&self) -> impl Iterator<Item = i64> {
        self.slots.iter().filter_map(|slot| if let Slot::Full(number) = slot { Some(*number) } else { None })
    }

    /// The number's slot, or else the one that it would take.
    fn place(&self, number: i64) -> usize {
        let hash = match number % ((1 << 61) - 1) {
            -1 => -2,
            hash => hash,
        };
        let (mut noise, mut start, mut vacated) = (hash as usize, hash as usize & self.mask(), None);
        loop {
            for at in start..=if start + 9 <= self.mask() { start + 9 } else { start } {
                match self.slots[at] {
                    Slot::Empty => return vacated.unwrap_or(at),
                    Slot::Vacated => vacated = Some(at),
                    Slot::Full(held) if held == number => return at,
                    Slot::Full(_) => {}
                }
            }
            noise >>= 5;
            start = (start * 5 + 1).wrapping_add(noise) & self.mask();
        }
    }

    fn has(&self, number: i64) -> bool {
        self.slots[self.place(number)] == Slot::Full(number)
    }

    /// Returns whether an empty slot was taken.
    fn put(&mut self, number: i64) -> bool {
        let at = self.place(number);
        let old = std::mem::replace(&mut self.slots[at], Slot::Full(number));
        self.length += usize::from(old != Slot::Full(number));
        self.touched += usize::from(old == Slot::Empty);
        old == Slot::Empty
    }

    fn insert(&mut self, number: i64) {
        if self.put(number) && self.touched * 5 >= self.mask() * 3 {
            self.grow();
        }
    }

    /// Returns whether the number was there.
    fn remove(&mut self, number: i64) -> bool {
        let (at, found) = (self.place(number), self.has(number));
        if found {
            self.slots[at] = Slot::Vacated;
            self.length -= 1;
        }
        found
    }

    fn grow(&mut self) {
        self.resize(self.length * if self.length > 50_000 { 2 } else { 4 });
    }

    fn resize(&mut self, size: usize) {
        let old = std::mem::replace(self, Self::larger_than(size));
        old.numbers().for_each(|number| _ = self.put(number));
    }

    fn merged(mut self, other: &Self) -> Self {
        if other.length > 0 && (self.touched + other.length) * 5 >= self.mask() * 3 {
            self.resize((self.length + other.length) * 2);
        }
        if self.touched == 0 && self.mask() == other.mask() {
            return other.clone();
        }
        other.numbers().for_each(|number| self.insert(number));
        self
    }

    fn copied(&self) -> Self {
        Self::larger_than(0).merged(self)
    }
}

/// `None` unless every item is an integer.
pub(super) fn of_integers(operation: Operation, left: &[Value], right: &[Value]) -> Option<Vec<i64>> {
    let table = |items: &[Value]| items.iter().map(Value::as_i64).collect::<Option<Vec<_>>>().map(Table::of);
    let (left, right) = (table(left)?, table(right)?);
    let result = match operation {
        Operation::Union => left.copied().merged(&right),
        Operation::Intersection => {
            let (small, large) = if right.length > left.length { (&left, &right) } else { (&right, &left) };
            Table::of(small.numbers().filter(|number| large.has(*number)))
        }
        Operation::Difference if left.length / 4 > right.length => {
            let mut rest = left.copied();
            right.numbers().for_each(|number| _ = rest.remove(number));
            if rest.touched - rest.length > rest.mask() / 4 {
                rest.grow();
            }
            rest
        }
        Operation::Difference => Table::of(left.numbers().filter(|number| !right.has(*number))),
        Operation::Symmetric => {
            let mut either = right.copied();
            for number in left.numbers() {
                if !either.remove(number) {
                    either.insert(number);
                }
            }
            either
        }
    };
    Some(result.numbers().collect())
}
