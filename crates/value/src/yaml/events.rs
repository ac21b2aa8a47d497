//! A safe interface to libyaml's parser and emitter: text to events, and events to text.
//! All of the crate's unsafe code is here.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use libyaml_rs as sys;

#[derive(Debug)]
pub(super) enum Event {
    DocumentStart { explicit: bool },
    DocumentEnd { explicit: bool },
    StreamEnd,
    Alias(String),
    Scalar(Properties, String, ScalarStyle),
    SequenceStart(Properties, Layout),
    SequenceEnd,
    MappingStart(Properties, Layout),
    MappingEnd,
}

#[derive(Debug, Default)]
pub(super) struct Properties {
    pub(super) anchor: Option<String>,
    pub(super) tag: Option<String>,
    /// When emitting: whether the tag can be left out of a plain scalar or a collection, and out of a quoted scalar.
    pub(super) implicit: (bool, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScalarStyle {
    Plain,
    Single,
    Double,
    Literal,
    Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Block,
    Flow,
}

/// A line and a column, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark(pub(super) u32, pub(super) u32);

impl From<sys::yaml_mark_t> for Mark {
    fn from(mark: sys::yaml_mark_t) -> Self {
        Self(mark.line as u32 + 1, mark.column as u32 + 1)
    }
}

/// # Safety
/// The pointer is null or points to a NUL-terminated string.
unsafe fn owned<T>(text: *const T) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

pub(super) struct Parser<'a> {
    /// On the heap, because libyaml keeps pointers into it.
    raw: *mut sys::yaml_parser_t,
    text: &'a str,
    /// The bytes of the latest event.
    pub(super) last_span: Range<usize>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` has room for a parser, initializing cannot fail, and the text outlives the parser.
        unsafe {
            let _ = sys::yaml_parser_initialize(raw);
            sys::yaml_parser_set_encoding(raw, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self { raw, text, last_span: 0..0 }
    }

    pub(super) fn next(&mut self) -> Result<(Event, Mark), (String, Mark)> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialized, a successful parse fills the event, and the event is deleted once.
        let (event, mark) = unsafe {
            if sys::yaml_parser_parse(self.raw, raw.as_mut_ptr()).fail {
                return Err(self.problem());
            }
            let filled = raw.assume_init_ref();
            self.last_span = filled.start_mark.index as usize..filled.end_mark.index as usize;
            let copied = (copy_event(filled), filled.start_mark.into());
            sys::yaml_event_delete(raw.as_mut_ptr());
            copied
        };
        event.map_or_else(|| self.next(), |event| Ok((event, mark)))
    }

    fn problem(&self) -> (String, Mark) {
        // SAFETY: the parser is initialized, and its messages are null or static strings.
        let (parser, parts) = unsafe {
            let parser = &*self.raw;
            (parser, [owned(parser.context), owned(parser.problem)])
        };
        let message = parts.into_iter().flatten().collect::<Vec<_>>().join(" ");
        if parser.error != sys::YAML_READER_ERROR {
            return (message, parser.problem_mark.into());
        }
        let before = self.text.get(..parser.problem_offset as usize).unwrap_or_default();
        let column = before.chars().rev().take_while(|c| *c != '\n').count();
        (message, Mark(before.matches('\n').count() as u32 + 1, column as u32 + 1))
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a box in `new`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// `None` for the start of the stream.
///
/// # Safety
/// The event came from the parser and has not been deleted.
unsafe fn copy_event(event: &sys::yaml_event_t) -> Option<Event> {
    // SAFETY: the event's type says which member of the union is set.
    unsafe {
        let properties = |anchor: *mut u8, tag: *mut u8| Properties {
            anchor: owned(anchor),
            tag: owned(tag),
            ..Properties::default()
        };
        let data = &event.data;
        Some(match event.type_ {
            sys::YAML_STREAM_START_EVENT => return None,
            sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart { explicit: !data.document_start.implicit },
            sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd { explicit: !data.document_end.implicit },
            sys::YAML_ALIAS_EVENT => Event::Alias(owned(data.alias.anchor).unwrap_or_default()),
            sys::YAML_SCALAR_EVENT => {
                let scalar = data.scalar;
                let text = String::from_utf8_lossy(std::slice::from_raw_parts(scalar.value, scalar.length as usize));
                let style = match scalar.style {
                    sys::YAML_SINGLE_QUOTED_SCALAR_STYLE => ScalarStyle::Single,
                    sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => ScalarStyle::Double,
                    sys::YAML_LITERAL_SCALAR_STYLE => ScalarStyle::Literal,
                    sys::YAML_FOLDED_SCALAR_STYLE => ScalarStyle::Folded,
                    _ => ScalarStyle::Plain,
                };
                Event::Scalar(properties(scalar.anchor, scalar.tag), text.into_owned(), style)
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let start = data.sequence_start;
                let layout = if start.style == sys::YAML_FLOW_SEQUENCE_STYLE { Layout::Flow } else { Layout::Block };
                Event::SequenceStart(properties(start.anchor, start.tag), layout)
            }
            sys::YAML_MAPPING_START_EVENT => {
                let start = data.mapping_start;
                let layout = if start.style == sys::YAML_FLOW_MAPPING_STYLE { Layout::Flow } else { Layout::Block };
                Event::MappingStart(properties(start.anchor, start.tag), layout)
            }
            sys::YAML_SEQUENCE_END_EVENT => Event::SequenceEnd,
            sys::YAML_MAPPING_END_EVENT => Event::MappingEnd,
            _ => Event::StreamEnd,
        })
    }
}

pub(super) struct Emitter<'a> {
    raw: *mut sys::yaml_emitter_t,
    out: PhantomData<&'a mut Vec<u8>>,
}

/// # Safety
/// `out` is the vector given to [`Emitter::new`], and `buffer` holds `size` bytes.
unsafe fn append(out: *mut c_void, buffer: *mut u8, size: u64) -> i32 {
    // SAFETY: the caller's promise.
    let (out, bytes) = unsafe { (&mut *out.cast::<Vec<u8>>(), std::slice::from_raw_parts(buffer, size as usize)) };
    out.extend_from_slice(bytes);
    i32::from(out.len() <= crate::MAX_TEXT)
}

impl<'a> Emitter<'a> {
    pub(super) fn new(out: &'a mut Vec<u8>, style: &super::Style) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_emitter_t>::new_uninit()).cast();
        let mut start = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: `raw` has room for an emitter, none of these calls can fail, and `out` outlives the emitter.
        unsafe {
            let _ = sys::yaml_emitter_initialize(raw);
            sys::yaml_emitter_set_output(raw, append, ptr::from_mut(out).cast());
            sys::yaml_emitter_set_indent(raw, style.indent);
            sys::yaml_emitter_set_width(raw, style.width);
            sys::yaml_emitter_set_unicode(raw, style.allow_unicode);
            sys::yaml_emitter_set_canonical(raw, style.canonical);
            let _ = sys::yaml_stream_start_event_initialize(start.as_mut_ptr(), sys::YAML_UTF8_ENCODING);
            let _ = sys::yaml_emitter_emit(raw, start.as_mut_ptr());
        }
        Self { raw, out: PhantomData }
    }

    /// Whether the event was accepted.
    pub(super) fn emit(&mut self, event: &Event) -> bool {
        let none = Properties::default();
        let properties = match event {
            Event::Scalar(properties, ..)
            | Event::SequenceStart(properties, _)
            | Event::MappingStart(properties, _) => properties,
            _ => &none,
        };
        let anchor = if let Event::Alias(name) = event { Some(name) } else { properties.anchor.as_ref() };
        let names = [anchor, properties.tag.as_ref()].map(|name| CString::new(name?.as_str()).ok());
        let [anchor, tag] = names.each_ref().map(|name| name.as_ref().map_or(ptr::null(), |name| name.as_ptr().cast()));
        let (implicit, quoted_implicit) = properties.implicit;
        let mut slot = MaybeUninit::<sys::yaml_event_t>::uninit();
        let raw = slot.as_mut_ptr();
        // SAFETY: the strings live through the call that copies them, and the emitter takes over the filled event.
        unsafe {
            let filled = match event {
                Event::DocumentStart { explicit } => {
                    let null = ptr::null_mut();
                    sys::yaml_document_start_event_initialize(raw, ptr::null_mut(), null, null, !explicit)
                }
                Event::DocumentEnd { explicit } => sys::yaml_document_end_event_initialize(raw, !explicit),
                Event::StreamEnd => sys::yaml_stream_end_event_initialize(raw),
                Event::Alias(_) => sys::yaml_alias_event_initialize(raw, anchor),
                Event::Scalar(_, text, style) => {
                    let Ok(length) = i32::try_from(text.len()) else { return false };
                    let style = match style {
                        ScalarStyle::Plain => sys::YAML_PLAIN_SCALAR_STYLE,
                        ScalarStyle::Single => sys::YAML_SINGLE_QUOTED_SCALAR_STYLE,
                        ScalarStyle::Double => sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
                        ScalarStyle::Literal => sys::YAML_LITERAL_SCALAR_STYLE,
                        ScalarStyle::Folded => sys::YAML_FOLDED_SCALAR_STYLE,
                    };
                    let text = text.as_ptr();
                    sys::yaml_scalar_event_initialize(raw, anchor, tag, text, length, implicit, quoted_implicit, style)
                }
                Event::SequenceStart(_, layout) => {
                    let flow = *layout == Layout::Flow;
                    let style = if flow { sys::YAML_FLOW_SEQUENCE_STYLE } else { sys::YAML_BLOCK_SEQUENCE_STYLE };
                    sys::yaml_sequence_start_event_initialize(raw, anchor, tag, implicit, style)
                }
                Event::MappingStart(_, layout) => {
                    let flow = *layout == Layout::Flow;
                    let style = if flow { sys::YAML_FLOW_MAPPING_STYLE } else { sys::YAML_BLOCK_MAPPING_STYLE };
                    sys::yaml_mapping_start_event_initialize(raw, anchor, tag, implicit, style)
                }
                Event::SequenceEnd => sys::yaml_sequence_end_event_initialize(raw),
                Event::MappingEnd => sys::yaml_mapping_end_event_initialize(raw),
            };
            filled.ok && sys::yaml_emitter_emit(self.raw, raw).ok
        }
    }
}

impl Drop for Emitter<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a box in `new`, and is not used again.
        unsafe {
            sys::yaml_emitter_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_emitter_t>>()));
        }
    }
}
