//! The order in which CPython's sets give integers back. It is the same on every run, so a file that lists the union
//! of some ports depends on it, and another order would rewrite that file and restart its service.

use churten_value::Value;

#[derive(Clone, Copy, PartialEq)]
struct Number<'a> {
    hash: i64,
    value: &'a Value,
}

impl<'a> Number<'a> {
    /// Python hashes an integer to its remainder by the prime 2^61 - 1, and never to -1.
    fn of(value: &'a Value) -> Option<Self> {
        const PRIME: i128 = (1 << 61) - 1;
        let remainder = match value {
            Value::Int(number) => (number % PRIME) as i64,
            Value::BigInt(_) => (value.to_big_int()? % PRIME).try_into().ok()?,
            _ => return None,
        };
        Some(Self { hash: if remainder == -1 { -2 } else { remainder }, value })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Slot<'a> {
    Empty,
    Vacated,
    Full(Number<'a>),
}

/// An open-addressed table whose size is a power of two.
#[derive(Clone)]
struct Table<'a> {
    slots: Vec<Slot<'a>>,
    length: usize,
    /// The slots that are not empty.
    touched: usize,
}

impl<'a> Table<'a> {
    fn larger_than(size: usize) -> Self {
        Self { slots: vec![Slot::Empty; (size + 1).next_power_of_two().max(8)], length: 0, touched: 0 }
    }

    fn of(numbers: impl IntoIterator<Item = Number<'a>>) -> Self {
        let mut table = Self::larger_than(0);
        numbers.into_iter().for_each(|number| table.insert(number));
        table
    }

    fn mask(&self) -> usize {
        self.slots.len() - 1
    }

    fn numbers(&self) -> impl Iterator<Item = Number<'a>> {
        self.slots.iter().filter_map(|slot| if let Slot::Full(number) = slot { Some(*number) } else { None })
    }

    /// The number's slot, or else the one that it would take.
    fn place(&self, number: Number<'a>) -> usize {
        let hash = number.hash;
        let mut noise = hash as usize;
        let mut start = hash as usize & self.mask();
        let mut vacated = None;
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

    fn has(&self, number: Number<'a>) -> bool {
        self.slots[self.place(number)] == Slot::Full(number)
    }

    /// Returns whether an empty slot was taken.
    fn put(&mut self, number: Number<'a>) -> bool {
        let at = self.place(number);
        let old = std::mem::replace(&mut self.slots[at], Slot::Full(number));
        self.length += usize::from(old != Slot::Full(number));
        self.touched += usize::from(old == Slot::Empty);
        old == Slot::Empty
    }

    fn insert(&mut self, number: Number<'a>) {
        if self.put(number) && self.touched * 5 >= self.mask() * 3 {
            self.grow();
        }
    }

    /// Returns whether the number was there.
    fn remove(&mut self, number: Number<'a>) -> bool {
        let at = self.place(number);
        let found = self.has(number);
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
pub(super) fn of_integers(operation: Operation, left: &[Value], right: &[Value]) -> Option<Vec<Value>> {
    let left = Table::of(left.iter().map(Number::of).collect::<Option<Vec<_>>>()?);
    let right = Table::of(right.iter().map(Number::of).collect::<Option<Vec<_>>>()?);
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
    Some(result.numbers().map(|number| number.value.clone()).collect())
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Union,
    Intersection,
    Difference,
    Symmetric,
}
