//! The calls' arrays and mappings. Every access is checked, and a guard page lies behind each array as a backstop.

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use region::{Allocation, Protection};

use super::tape::Step;
use crate::calls::{Array, OFFSET_BITS};

const SCRATCH_BYTES: usize = 1 << 20;
/// With this much room an answer goes straight to its array.
const AMPLE_BYTES: usize = 4096;
const UNTOUCHED: [u8; 16] = [0xa5; 16];

struct Region {
    name: String,
    /// Null once a mapping has ended.
    start: *mut u8,
    bytes: usize,
    is_writable: bool,
    /// Counts the writes.
    version: Cell<u64>,
}

pub(super) struct Memory {
    /// The arrays come first.
    regions: Vec<Region>,
    pages: Vec<Allocation>,
    /// Places among the regions, by the buffer's name.
    mappings: IndexMap<u64, usize>,
    pub mappings_version: u64,
    /// Stands in for an array where only the driver knows how many values it takes or gives.
    scratch: *mut u8,
}

/// Whether it leads into no array, and so can only be an offset into a buffer object.
pub(super) fn is_offset(pointer: u64) -> bool {
    pointer < 1 << (OFFSET_BITS - 1)
}

impl Memory {
    pub fn new(arrays: &[Array]) -> Result<Self> {
        let mut pages = Vec::new();
        let mut guarded = |bytes: usize| {
            let page = region::page::size();
            let mut whole = region::alloc(bytes.next_multiple_of(page) + page, Protection::READ_WRITE)?;
            let guard = whole.as_mut_ptr::<u8>().wrapping_add(bytes.next_multiple_of(page));
            pages.push(whole);
            // SAFETY: the page is the last of that allocation, and nothing refers to it.
            unsafe { region::protect(guard, page, Protection::NONE) }.map(|()| guard.wrapping_sub(bytes))
        };
        let (scratch, mut regions) = (guarded(SCRATCH_BYTES)?, Vec::new());
        for Array { name, bytes, .. } in arrays {
            let start = guarded(*bytes as usize).with_context(|| format!("there is no memory for {name}"))?;
            regions.push(Region {
                name: name.clone(),
                start,
                bytes: *bytes as usize,
                is_writable: true,
                version: 0.into(),
            });
        }
        let mut memory = Self { regions, pages, mappings: IndexMap::new(), mappings_version: 0, scratch };
        memory.refill(arrays);
        Ok(memory)
    }

    pub fn refill(&mut self, arrays: &[Array]) {
        for (Region { start, bytes, .. }, Array { content, .. }) in self.regions.iter().zip(arrays) {
            // SAFETY: the region is an array of ours.
            let all = unsafe { std::slice::from_raw_parts_mut(*start, *bytes) };
            all.fill(0);
            all[..content.len()].copy_from_slice(content);
        }
    }

    /// Its region, its address, and the bytes from there to the region's end.
    #[inline]
    fn find(&self, pointer: u64) -> Result<(&Region, *mut u8, usize)> {
        // A pointer that has run backwards out of an array still names that one.
        let number = pointer.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
        let offset = pointer.wrapping_sub(number << OFFSET_BITS).cast_signed();
        match self.regions.get((number as usize).wrapping_sub(1)) {
            None if pointer == 0 => bail!("the pointer is NULL"),
            None => bail!("the pointer leads to none of the calls' arrays or mappings"),
            Some(region) if region.start.is_null() => bail!("the pointer is from a mapping that has ended"),
            Some(region) if offset as u64 > region.bytes as u64 => {
                bail!("the pointer is at byte {offset} of {}, which has {}", region.name, region.bytes)
            }
            Some(region) => Ok((region, region.start.wrapping_add(offset as usize), region.bytes - offset as usize)),
        }
    }

    #[inline]
    pub fn address(&self, pointer: u64, bytes: u64, writes: bool) -> Result<*mut u8> {
        let (Region { name, is_writable, version, .. }, address, room) = self.find(pointer)?;
        ensure!(bytes <= room as u64, "it needs {} bytes, and {name} has {room} from there", bytes.cast_signed());
        ensure!(!writes || *is_writable, "{name} is only for reading");
        version.set(version.get() + u64::from(writes));
        Ok(address)
    }

    /// Its place among the regions, unless it leads into a mapping.
    pub fn array_of(&self, pointer: u64) -> Option<usize> {
        ((pointer >> OFFSET_BITS) as usize).checked_sub(1).filter(|place| place + 1 < self.pages.len())
    }

    pub fn versions(&self) -> impl Iterator<Item = u64> {
        self.regions.iter().map(|region| region.version.get())
    }

    pub fn version(&self, region: usize) -> u64 {
        self.regions[region].version.get()
    }

    pub fn note_write(&self, region: usize) {
        self.regions[region].version.update(|version| version + 1);
    }

    /// For a pointer that the driver keeps: its address and room, if it is into an array.
    pub fn lasting(&self, pointer: u64) -> Result<(u64, u64)> {
        let (_, address, room) = self.find(pointer)?;
        ensure!(self.array_of(pointer).is_some(), "a mapping could end while OpenGL keeps its address");
        Ok((address as u64, room as u64))
    }

    #[inline]
    pub fn read(&self, pointer: u64, bytes: u64) -> Result<&[u8]> {
        // SAFETY: so many bytes from there are within a living region.
        self.address(pointer, bytes, false).map(|start| unsafe { std::slice::from_raw_parts(start, bytes as usize) })
    }

    #[inline]
    pub fn write(&mut self, pointer: u64, bytes: u64) -> Result<&mut [u8]> {
        // SAFETY: so many bytes from there are within a living region, and `self` stays borrowed.
        self.address(pointer, bytes, true).map(|start| unsafe { std::slice::from_raw_parts_mut(start, bytes as usize) })
    }

    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<Step> {
        let (to, from) = (self.address(to, bytes, true)?, self.address(from, bytes, false)?);
        // SAFETY: both have so many bytes, and they may overlap.
        unsafe { to.copy_from(from, bytes as usize) };
        Ok(Step::Copy { to, from, bytes: bytes as usize })
    }

    /// Of a string that ends in a zero, and has at least so many bytes if that is not negative.
    pub fn text(&self, pointer: u64, length: i64) -> Result<u64> {
        let (region, address, room) = self.find(pointer)?;
        ensure!(self.read(pointer, room as u64)?.contains(&0), "no zero ends the text in {}", region.name);
        self.address(pointer, length.max(0) as u64, false).map(|_| address as u64)
    }

    /// A copy of a few values, with more room behind it than any driver reads.
    pub fn padded(&mut self, pointer: u64, bytes: u64) -> Result<(u64, Step)> {
        let (to, from, bytes) =
            (self.scratch, self.address(pointer, bytes, false)?, (bytes as usize).min(SCRATCH_BYTES));
        // SAFETY: both have so many bytes.
        unsafe { to.copy_from(from, bytes) };
        Ok((to as u64, Step::Copy { to, from, bytes }))
    }

    /// Where the driver is to put an answer of unknown length, for [`Self::take_answer`].
    pub fn room_for_answer(&mut self, pointer: u64) -> Result<u64> {
        let (address, (.., room)) = (self.address(pointer, 1, true)?, self.find(pointer)?);
        if room >= AMPLE_BYTES {
            return Ok(address as u64);
        }
        // SAFETY: the scratch is longer than the room and the mark behind it.
        unsafe { self.scratch.add(room).cast::<[u8; 16]>().write(UNTOUCHED) };
        Ok(self.padded(pointer, room as u64)?.0)
    }

    pub fn take_answer(&mut self, pointer: u64, address: u64) -> Result<()> {
        if address != self.scratch as u64 {
            return Ok(());
        }
        let (region, to, room) = self.find(pointer)?;
        // SAFETY: as in `room_for_answer`, which made sure that the region can be written.
        unsafe {
            let fits = self.scratch.add(room).cast::<[u8; 16]>().read() == UNTOUCHED;
            ensure!(fits, "its answer needs more than the {room} bytes that {} has from there", region.name);
            to.copy_from(self.scratch, room);
        }
        Ok(())
    }

    /// Gives a pointer to it.
    ///
    /// # Safety
    /// So many bytes from the address stay usable until `unmap` of this key.
    pub unsafe fn map(&mut self, key: u64, address: u64, bytes: u64, is_writable: bool) -> u64 {
        self.mappings_version += 1;
        let place = *self.mappings.entry(key).or_insert(self.regions.len());
        if place == self.regions.len() {
            self.regions.push(Region {
                name: "the mapping".into(),
                start: std::ptr::null_mut(),
                bytes: 0,
                is_writable,
                version: 0.into(),
            });
        }
        let region = &mut self.regions[place];
        (region.start, region.bytes, region.is_writable) = (address as *mut u8, bytes as usize, is_writable);
        (place as u64 + 1) << OFFSET_BITS
    }

    pub fn has_mappings(&self) -> bool {
        self.mappings.values().any(|place| !self.regions[*place].start.is_null())
    }

    pub fn unmap(&mut self, key: u64) {
        self.mappings_version += u64::from(self.mappings.contains_key(&key));
        self.mappings.get(&key).into_iter().for_each(|place| self.regions[*place].start = std::ptr::null_mut());
    }

    pub fn unmap_all(&mut self) {
        self.regions.truncate(self.pages.len() - 1);
        self.mappings.clear();
        self.mappings_version += 1;
    }
}
