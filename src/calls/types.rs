//! C's types, and its arithmetic.
//!
//! A value is 64 bits: an integer extended by its sign, or any real number as a double.

use std::sync::Arc;

use super::Operator;

/// In the order in which one operand takes the other's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Void,
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Pointer(Arc<Type>),
    /// A length of zero is still to be taken from the initialiser.
    Array(Arc<Type>, u64),
}

impl Type {
    /// What a value of it is held as.
    pub fn scalar(&self) -> Scalar {
        if let Self::Scalar(own) = self { *own } else { Scalar::U64 }
    }

    pub fn bytes(&self) -> u64 {
        if let Self::Array(each, count) = self { each.bytes().saturating_mul(*count) } else { self.scalar().bytes() }
    }

    /// Of an array, however many dimensions it has.
    pub fn element(&self) -> &Self {
        if let Self::Array(each, _) = self { each.element() } else { self }
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let Self::Pointer(to) = self { Some(to) } else { None }
    }
}

impl Scalar {
    /// By the registry's word for it, or C's name without `_t`.
    pub fn named(word: &str) -> Self {
        match word {
            "void" => Self::Void,
            "bool" => Self::Bool,
            "int8" => Self::I8,
            "uint8" => Self::U8,
            "int16" => Self::I16,
            "uint16" => Self::U16,
            "int32" => Self::I32,
            "uint32" => Self::U32,
            "int64" | "size" => Self::I64,
            "float" => Self::F32,
            "double" => Self::F64,
            _ => Self::U64,
        }
    }

    pub fn bytes(self) -> u64 {
        match self {
            Self::Void | Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn in_c(self) -> &'static str {
        let names =
            ["void", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];
        names.get(self as usize).copied().unwrap_or(if self == Self::F32 { "float" } else { "double" })
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Cuts an integer down to it, or rounds a double.
    #[inline]
    pub fn fit(self, value: u64) -> u64 {
        match self {
            Self::Bool => u64::from(value != 0),
            Self::I8 => value as i8 as u64,
            Self::U8 => (value as u8).into(),
            Self::I16 => value as i16 as u64,
            Self::U16 => (value as u16).into(),
            Self::I32 => value as i32 as u64,
            Self::U32 => (value as u32).into(),
            Self::F32 => f64::from(f64::from_bits(value) as f32).to_bits(),
            _ => value,
        }
    }

    #[inline]
    pub fn real(self, value: u64) -> f64 {
        match self {
            Self::F32 | Self::F64 => f64::from_bits(value),
            Self::U64 => value as f64,
            _ => value as i64 as f64,
        }
    }

    #[inline]
    pub fn convert(self, to: Self, value: u64) -> u64 {
        to.fit(match to {
            Self::F32 | Self::F64 => self.real(value).to_bits(),
            _ if !self.is_real() => value,
            Self::Bool => u64::from(self.real(value) != 0.0),
            Self::U64 if self.real(value) > 0.0 => self.real(value) as u64,
            _ => self.real(value) as i64 as u64,
        })
    }

    /// From its bytes in memory.
    pub fn load(self, bytes: &[u8]) -> u64 {
        let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        if self == Self::F32 { f64::from(f32::from_bits(bits as u32)).to_bits() } else { self.fit(bits) }
    }

    pub fn store(self, value: u64, bytes: &mut [u8]) {
        let bits = if self == Self::F32 { (f64::from_bits(value) as f32).to_bits().into() } else { value };
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    }

    /// `None` for a division of integers by zero.
    #[inline]
    pub fn apply(self, operator: Operator, left: u64, right: u64) -> Option<u64> {
        use Operator::*;
        if self.is_real() {
            let (left, right) = (f64::from_bits(left), f64::from_bits(right));
            let real = match operator {
                Add => left + right,
                Subtract => left - right,
                Multiply => left * right,
                Divide => left / right,
                _ => return Some(operator.compare(left, right)),
            };
            return Some(self.fit(real.to_bits()));
        }
        let (is_wide, [signed_left, signed_right]) = (self == Self::U64, [left, right].map(u64::cast_signed));
        Some(self.fit(match operator {
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            Divide | Remainder if right == 0 => return None,
            Divide if is_wide => left / right,
            Remainder if is_wide => left % right,
            Divide => signed_left.wrapping_div(signed_right) as u64,
            Remainder => signed_left.wrapping_rem(signed_right) as u64,
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight if is_wide => left.wrapping_shr(right as u32),
            ShiftRight => signed_left.wrapping_shr(right as u32) as u64,
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            _ if is_wide => operator.compare(left, right),
            _ => operator.compare(signed_left, signed_right),
        }))
    }
}

impl Operator {
    #[inline]
    fn compare<T: PartialOrd>(self, left: T, right: T) -> u64 {
        u64::from(match self {
            Self::Less => left < right,
            Self::Greater => left > right,
            Self::AtMost => left <= right,
            Self::AtLeast => left >= right,
            Self::Equal => left == right,
            _ => left != right,
        })
    }
}
