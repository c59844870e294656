//! The bytes that a buffer or texture starts with.

use anyhow::{Context, Result};

use crate::description::plan::{Content, Resource};
use crate::description::{Pattern, Shape, random, seed_of};
use crate::gpu::{Member, Number, Scalar};
use crate::scene;

/// Invented whole numbers stay below this, so that they do no harm as counts or indices.
const WHOLE_NUMBERS: f64 = 256.0;

/// `None` if it starts undefined.
pub(super) fn content(name: &str, resource: &Resource) -> Result<Option<Vec<u8>>> {
    let (number, shape) = (resource.number, resource.shape());
    let (path, is_flipped) = match &resource.content {
        Content::Pattern(pattern) => return Ok(Some(filled(pattern, name, number, shape, resource.count()))),
        Content::Block(members) => return Ok(Some(block_content(name, resource, members))),
        Content::Cleared(_) | Content::Given | Content::Variable(_) => return Ok(None),
        Content::Image(path, is_flipped) => (path, *is_flipped),
    };
    let image = scene::Picture::of_file(path)?.decode().with_context(|| path.display().to_string())?;
    let scale = if matches!(number, Number::Int | Number::Uint) { 1.0 } else { 255.0 };
    let mut bytes = Vec::new();
    let image = if is_flipped { image::imageops::flip_vertical(&image) } else { image };
    for channel in image.rows().rev().flatten().flat_map(|pixel| &pixel.0[..shape[0]]) {
        encode(number, f64::from(*channel) / scale, &mut bytes);
    }
    Ok(Some(bytes))
}

pub fn encode(number: Number, value: f64, into: &mut Vec<u8>) {
    match number {
        Number::Byte => into.push((value * 255.0).round() as u8),
        Number::Float => into.extend_from_slice(&(value as f32).to_ne_bytes()),
        Number::Double => into.extend_from_slice(&value.to_ne_bytes()),
        Number::Int | Number::Uint => into.extend_from_slice(&(value.floor() as i64 as u32).to_ne_bytes()),
    }
}

pub fn filled(pattern: &Pattern, name: &str, number: Number, shape: Shape, count: usize) -> Vec<u8> {
    let period = if pattern.is_constant() { pattern.len() } else { count };
    let mut bytes = Vec::with_capacity(period * number.bytes());
    pattern.values(name, shape, 0..period).for_each(|value| encode(number, value, &mut bytes));
    if period != count {
        bytes = bytes.repeat(count.div_ceil(period));
        bytes.truncate(count * number.bytes());
    }
    bytes
}

pub fn number_of(scalar: Scalar) -> Number {
    match scalar {
        Scalar::Float => Number::Float,
        Scalar::Double => Number::Double,
        Scalar::Int => Number::Int,
        Scalar::Uint | Scalar::Bool => Number::Uint,
    }
}

/// Small whole numbers, and then each member's own kind of value over its places.
fn block_content(name: &str, resource: &Resource, members: &[(Member, Option<Vec<f64>>)]) -> Vec<u8> {
    let (seed, length) = (seed_of(name), resource.count() * resource.number.bytes());
    let value_for = |number, place| {
        random(seed, place) * if matches!(number, Number::Int | Number::Uint) { WHOLE_NUMBERS } else { 1.0 }
    };
    let mut bytes = Vec::with_capacity(length);
    (0..resource.count()).for_each(|place| encode(resource.number, value_for(resource.number, place), &mut bytes));
    let mut encoded = Vec::new();
    for (Member { variable, offset, strides, outer }, given) in members {
        let number = number_of(variable.scalar);
        if given.is_none() && number == resource.number {
            continue;
        }
        let steps = |count: u32, stride: u32| {
            let count = if count == 0 { length.div_ceil(stride.max(1) as usize) } else { count as usize };
            (0..count).map(move |index| index * stride as usize)
        };
        let places = steps(outer[0], outer[1])
            .flat_map(|at| steps(variable.length, strides[0]).map(move |step| at + step))
            .flat_map(|at| steps(variable.columns, strides[1]).map(move |step| at + step))
            .flat_map(|at| steps(variable.rows, strides[2]).map(move |step| at + step + *offset as usize));
        for (index, at) in places.enumerate().filter(|(_, at)| at + number.bytes() <= length) {
            encoded.clear();
            encode(
                number,
                given.as_ref().map_or_else(|| value_for(number, at / 4), |given| given[index % given.len()]),
                &mut encoded,
            );
            bytes[at..at + encoded.len()].copy_from_slice(&encoded);
        }
    }
    bytes
}
