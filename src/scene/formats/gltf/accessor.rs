//! Typed views of a glTF buffer: interleaved, sparse or quantised.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use glam::DVec4;
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::validation::Checked::Valid;

use super::document::{Document, item};
use crate::scene::limits;

/// Elements are decoded on demand. All `count` of them are known to be present.
pub struct Accessor<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    component: ComponentType,
    /// What a normalised integer is divided by.
    full_scale: Option<f64>,
    /// Empty for an accessor of zeros.
    bytes: Cow<'a, [u8]>,
    stride: usize,
    replaced: HashMap<usize, [f64; 16]>,
}

impl<'a> Accessor<'a> {
    pub fn open(document: &'a Document, index: usize) -> Result<Self> {
        let declared = item(&document.root.accessors, index, "accessor")?;
        let open = || {
            let mut accessor = Self::zeros(declared)?;
            match declared.buffer_view {
                Some(view) => accessor.attach(document, view.value(), declared.byte_offset.map_or(0, |at| at.0))?,
                // These zeros cost the file nothing, so their count needs a limit of its own.
                None => limits::EMPTY_ELEMENTS.check(accessor.count as u64)?,
            }
            if let Some(sparse) = &declared.sparse {
                accessor.replaced = accessor.read_sparse(document, sparse)?;
            }
            anyhow::Ok(accessor)
        };
        open().with_context(|| format!("accessor {index}"))
    }

    /// An accessor whose values come from a decompressor, which has widened them to `f32`.
    pub fn decompressed(
        document: &Document,
        index: usize,
        count: usize,
        values: impl FnOnce(usize) -> Vec<f32>,
    ) -> Result<Self> {
        let declared = Self::zeros(item(&document.root.accessors, index, "accessor")?)?;
        let bytes = values(declared.width).into_iter().flat_map(f32::to_le_bytes).collect();
        Ok(Self { count, component: ComponentType::F32, bytes, stride: 4 * declared.width, ..declared })
    }

    fn zeros(declared: &gltf::json::Accessor) -> Result<Self> {
        let (Valid(component), Valid(shape)) = (declared.component_type, declared.type_) else {
            bail!("its type is not valid");
        };
        let full_scale = match component.0 {
            ComponentType::I8 => Some(127.0),
            ComponentType::U8 => Some(255.0),
            ComponentType::I16 => Some(32767.0),
            ComponentType::U16 => Some(65535.0),
            ComponentType::U32 | ComponentType::F32 => None,
        };
        let full_scale = full_scale.filter(|_| declared.normalized);
        Ok(Self { full_scale, ..Self::plain(declared.count.0 as usize, shape.multiplicity(), component.0) })
    }

    fn plain(count: usize, width: usize, component: ComponentType) -> Self {
        Self { count, width, component, full_scale: None, bytes: Cow::default(), stride: 0, replaced: HashMap::new() }
    }

    fn attach(&mut self, document: &'a Document, view: usize, offset: u64) -> Result<()> {
        let (bytes, stride) = document.view(view)?;
        let size = self.width * self.component.size();
        self.stride = stride.unwrap_or(size);
        ensure!(
            self.stride >= size,
            "buffer view {view} has a stride of {}, for elements of {size} bytes",
            self.stride
        );
        let bytes = bytes.get(offset as usize..).unwrap_or_default();
        let room = bytes.len().checked_sub(size).map_or(0, |rest| rest / self.stride + 1);
        ensure!(self.count <= room, "it declares {} elements, but buffer view {view} holds {room}", self.count);
        self.bytes = bytes.into();
        Ok(())
    }

    fn read_sparse(&self, document: &'a Document, sparse: &Sparse) -> Result<HashMap<usize, [f64; 16]>> {
        let Valid(index_type) = sparse.indices.component_type else { bail!("its sparse index type is not valid") };
        let count = sparse.count.0 as usize;
        let mut places = Self::plain(count, 1, index_type.0);
        places.attach(document, sparse.indices.buffer_view.value(), sparse.indices.byte_offset.0)?;
        let mut values = Self { full_scale: self.full_scale, ..Self::plain(count, self.width, self.component) };
        values.attach(document, sparse.values.buffer_view.value(), sparse.values.byte_offset.0)?;
        let pair = |i| {
            let place = places.get(i).x as usize;
            ensure!(place < self.count, "sparse index {place} is out of range, as it has {} elements", self.count);
            Ok((place, values.components(i)))
        };
        (0..count).map(pair).collect()
    }

    pub fn get(&self, index: usize) -> DVec4 {
        DVec4::from_array(self.components(index))
    }

    /// Those beyond the accessor's width are zero.
    pub fn components<const N: usize>(&self, index: usize) -> [f64; N] {
        if let Some(value) = self.replaced.get(&index) {
            return std::array::from_fn(|axis| value[axis]);
        }
        let mut value = [0.0; N];
        let components = self.bytes[index * self.stride..].chunks_exact(self.component.size());
        for (axis, bytes) in components.take(self.width.min(N)).enumerate() {
            let number = match (self.component, bytes) {
                (ComponentType::I8, &[a]) => f64::from(a as i8),
                (ComponentType::U8, &[a]) => f64::from(a),
                (ComponentType::I16, &[a, b]) => f64::from(i16::from_le_bytes([a, b])),
                (ComponentType::U16, &[a, b]) => f64::from(u16::from_le_bytes([a, b])),
                (ComponentType::U32, &[a, b, c, d]) => f64::from(u32::from_le_bytes([a, b, c, d])),
                (ComponentType::F32, &[a, b, c, d]) => f64::from(f32::from_le_bytes([a, b, c, d])),
                _ => 0.0,
            };
            value[axis] = self.full_scale.map_or(number, |full_scale| (number / full_scale).max(-1.0));
        }
        value
    }
}
