//! The caller's memory: texts, structs and arrays, in and out.
//!
//! Each `unsafe fn` here asks what the header asks of every caller: that a pointer is NULL, or
//! points to as many items as its size says, for the length of the call.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_void};
use std::{ptr, slice};

use panzer::internal::core::Info;
use panzer::{Encode, EntityRef, Error, RecordError};

use crate::EntityId;

pub(crate) type Outcome<T> = Result<T, Error>;

/// A handle that must not be NULL.
pub(crate) fn need<T>(handle: Option<T>, name: &str) -> Outcome<T> {
    handle.ok_or_else(|| Error::Invalid(format!("the {name} is NULL")))
}

/// UTF-8 text that ends in a NUL. Panzer copies what it keeps.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    fn c_str(&self) -> Option<&CStr> {
        // SAFETY: only C can make a `Text`, and it passes a string that outlives the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub(crate) fn optional(&self, name: &str) -> Outcome<Option<&str>> {
        let text = self.c_str().map(CStr::to_str).transpose();
        text.map_err(|_| Error::Invalid(format!("the {name} is not UTF-8")))
    }

    /// For what may hold a player's bytes, which must not make a call fail.
    pub(crate) fn lossy(&self) -> Option<Cow<'_, str>> {
        self.c_str().map(CStr::to_string_lossy)
    }

    pub(crate) fn get(&self, name: &str) -> Outcome<&str> {
        need(self.optional(name)?, name)
    }
}

/// Reads `count` entries, each of which is two texts: a key and its value.
pub(crate) unsafe fn entries(texts: *const Text, count: usize) -> Outcome<Info> {
    let texts = if count == 0 {
        &[]
    } else {
        let first = need(ptr::NonNull::new(texts.cast_mut()), "array of texts")?;
        // SAFETY: the caller promises two texts for each entry.
        unsafe { slice::from_raw_parts(first.as_ptr(), 2 * count) }
    };
    let entry = |pair: &[Text]| {
        Ok((need(pair[0].lossy(), "key")?.into(), need(pair[1].lossy(), "value")?.into()))
    };
    texts.chunks(2).map(entry).collect()
}

/// One of the schema's structs, as the C program holds it.
pub(crate) struct RawStruct<'a> {
    kind: &'a str,
    bytes: &'a [u8],
}

impl<'a> RawStruct<'a> {
    pub unsafe fn new(kind: &'a Text, data: *const c_void, size: usize) -> Outcome<Self> {
        // SAFETY: the caller's promise is the same.
        Ok(Self { kind: kind.get("kind")?, bytes: unsafe { bytes(data, size, "struct") }? })
    }

    /// Its bytes, if it is of this kind and size.
    pub fn expect(self, kind: &str, size: usize) -> Outcome<&'a [u8]> {
        check_struct((self.kind, self.bytes.len()), (kind, size)).map(|()| self.bytes)
    }
}

impl Encode for RawStruct<'_> {
    fn struct_name(&self) -> &str {
        self.kind
    }

    fn struct_size(&self) -> usize {
        self.bytes.len()
    }

    fn write_bytes(&self, zeroed: &mut [u8]) -> Result<(), RecordError> {
        zeroed[..self.bytes.len()].copy_from_slice(self.bytes);
        Ok(())
    }
}

/// A struct of the C program's that is waiting to be filled.
pub(crate) struct StructOut<'a> {
    pub kind: &'a str,
    data: *mut u8,
    size: usize,
}

impl<'a> StructOut<'a> {
    pub unsafe fn new(kind: &'a Text, data: *mut c_void, size: usize) -> Outcome<Self> {
        let data = need(ptr::NonNull::new(data), "struct")?.as_ptr().cast();
        Ok(Self { kind: kind.get("kind")?, data, size })
    }

    pub fn fill(self, kind: &str, bytes: &[u8]) -> Outcome<()> {
        check_struct((self.kind, self.size), (kind, bytes.len()))?;
        // SAFETY: `new` was promised `size` bytes at `data`, and `bytes` is Panzer's own memory.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.data, self.size) };
        Ok(())
    }

    pub fn fill_from(self, entity: EntityRef<'_>) -> Outcome<()> {
        self.fill(entity.kind(), entity.bytes())
    }
}

/// Refuses a struct of the C program's whose kind and size are not those that are needed.
fn check_struct((given_kind, given): (&str, usize), (kind, size): (&str, usize)) -> Outcome<()> {
    Err(Error::Invalid(match (given_kind == kind, given == size) {
        (true, true) => return Ok(()),
        (true, false) => format!(
            "`{kind}` takes {size} bytes, not {given}: compile with the schema's own header"
        ),
        (false, _) => format!("it is a `{kind}`, not a `{given_kind}`"),
    }))
}

pub(crate) unsafe fn bytes<'a>(data: *const c_void, size: usize, name: &str) -> Outcome<&'a [u8]> {
    let data = need(ptr::NonNull::new(data.cast_mut()), name)?;
    // SAFETY: the caller promises `size` bytes.
    Ok(unsafe { slice::from_raw_parts(data.as_ptr().cast(), size) })
}

/// Reads an array of `N` numbers.
pub(crate) unsafe fn numbers<const N: usize>(data: *const f64, name: &str) -> Outcome<[f64; N]> {
    // SAFETY: the caller promises `N` numbers.
    need(unsafe { data.cast::<[f64; N]>().as_ref() }, name).copied()
}

/// Writes a point into three numbers, and says whether there was one.
pub(crate) unsafe fn write_point(point: Option<[f64; 3]>, out: *mut f64) -> bool {
    // SAFETY: the caller promises three numbers.
    point.is_some_and(|point| unsafe { write_items(point, out, 3) } > 0)
}

/// Writes as many items as fit, and counts them all.
pub(crate) unsafe fn write_items<T>(
    items: impl IntoIterator<Item = T>,
    out: *mut T,
    capacity: usize,
) -> usize {
    let mut count = 0;
    for item in items {
        if count < capacity && !out.is_null() {
            // SAFETY: the caller promises room for `capacity` items.
            unsafe { out.add(count).write(item) };
        }
        count += 1;
    }
    count
}

/// Writes the lowest ids that fit, in order, and counts them all.
pub(crate) unsafe fn write_ids(
    ids: impl Iterator<Item = panzer::EntityId>,
    out: *mut EntityId,
    capacity: usize,
) -> usize {
    let mut ids: Vec<EntityId> = ids.map(panzer::EntityId::get).collect();
    ids.sort_unstable();
    // SAFETY: the caller's promise is the same.
    unsafe { write_items(ids, out, capacity) }
}

/// Writes text as `snprintf` does, but cut between characters, and returns its whole length.
pub(crate) unsafe fn write_text(text: &str, out: *mut c_char, capacity: usize) -> usize {
    let kept = &text[..text.floor_char_boundary(capacity.saturating_sub(1))];
    // SAFETY: the caller's promise is the same.
    unsafe { write_items(kept.bytes().chain([0]), out.cast(), capacity) };
    text.len()
}

/// Text for C. A NUL inside it would hide what follows, so it becomes U+FFFD.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}
