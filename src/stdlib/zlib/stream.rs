//! Zlib::ZStream: a codec between a queue of input that it has not used and one of output that nobody has taken.

use super::codec::{self, Codec, Direction, Settings, Status};
use crate::builtins::io::system::Int;
use crate::builtins::prelude::*;
use libz_rs_sys as z;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;

/// About what a codec's window and tables take.
const CODEC_BYTES: usize = 128 * 1024;
const LEAST_ROOM: usize = 1024;
const MOST_ROOM: usize = 1 << 26;

struct Open {
    codec: Codec,
    input: VecDeque<u8>,
    output: Vec<u8>,
    /// How much of `output` has been taken.
    taken: usize,
    is_started: bool,
    is_finished: bool,
    /// Of the plain bytes, if the gzip format needs it.
    crc: Option<u32>,
}

#[derive(Default)]
struct ZStream(RefCell<Option<Open>>);

type Stream = Gc<ZStream>;

impl Managed for ZStream {
    const NAME: &'static str = "zstream";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

/// The codecs that were closed last. Setting up a new one takes longer than a short text does.
#[derive(Default)]
struct Spares([[Cell<Option<Codec>>; 2]; 2]);

impl Spares {
    fn place(&self, settings: Settings) -> &Cell<Option<Codec>> {
        &self.0[settings.direction as usize][usize::from(settings.memory_level < 8)]
    }
}

impl Trace for Spares {
    fn trace(&self, _: &mut Tracer) {}
}

#[cold]
fn failure(status: Status, message: Option<String>) -> Error {
    let class = match status.0 {
        z::Z_STREAM_END => sym!("Zlib::StreamEnd"),
        z::Z_NEED_DICT => sym!("Zlib::NeedDict"),
        z::Z_STREAM_ERROR => sym!("Zlib::StreamError"),
        z::Z_DATA_ERROR => sym!("Zlib::DataError"),
        z::Z_BUF_ERROR => sym!("Zlib::BufError"),
        z::Z_MEM_ERROR => sym!("Zlib::MemError"),
        _ => sym!("Zlib::Error"),
    };
    Error::new(class, message.unwrap_or_else(|| status.description()))
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        failure(status, None)
    }
}

impl ZStream {
    fn open(&self) -> Result<RefMut<'_, Open>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::new(sym!("Zlib::Error"), "stream is not ready"))
    }

    fn start(&self, heap: &Heap, settings: Settings) -> Result<()> {
        let spare = heap.state::<Spares>().place(settings).take();
        let codec = match spare.filter(|spare| spare.settings == settings) {
            Some(mut spare) => spare.reset().map(|()| spare),
            None => Codec::new(settings).inspect(|_| heap.charge_external(CODEC_BYTES)),
        };
        self.0.replace(Some(Open::new(codec?)));
        Ok(())
    }
}

impl Open {
    fn new(codec: Codec) -> Self {
        Self {
            codec,
            input: VecDeque::new(),
            output: Vec::new(),
            taken: 0,
            is_started: false,
            is_finished: false,
            crc: None,
        }
    }

    fn ready(&self) -> &[u8] {
        &self.output[self.taken..]
    }

    /// Runs until the input is used up, or else until `limit` bytes are ready, and says whether that stopped it.
    fn pump(&mut self, heap: &Heap, input: &mut &[u8], flush: i32, limit: usize) -> Result<bool> {
        self.output.drain(..std::mem::take(&mut self.taken));
        let expected =
            if self.codec.settings.direction == Direction::Deflate { input.len() / 2 } else { input.len() * 4 };
        while self.output.len() < limit {
            let (given, before) = (*input, self.output.len());
            let room = expected.max(before).clamp(LEAST_ROOM, MOST_ROOM).min(limit - before);
            heap.check_size(before + room, 1)?;
            let outcome = self.codec.step(input, &mut self.output, room as u32, flush);
            let plain = match self.codec.settings.direction {
                Direction::Deflate => &given[..given.len() - input.len()],
                Direction::Inflate => &self.output[before..],
            };
            self.crc = self.crc.map(|sum| codec::crc32(sum, plain));
            let has_room = self.output.len() < before + room;
            self.is_started = outcome != Err(Status::STREAM_END);
            match outcome {
                Err(Status::STREAM_END) => {
                    self.is_finished = true;
                    return Ok(false);
                }
                Ok(()) if has_room && input.is_empty() && flush != z::Z_FINISH => return Ok(false),
                Ok(()) => {}
                Err(Status::NO_PROGRESS) if !has_room => {}
                Err(Status::NO_PROGRESS) if flush != z::Z_FINISH => return Ok(false),
                Err(status @ (Status::NO_PROGRESS | Status::NEEDS_DICTIONARY)) => return Err(status.into()),
                Err(status) => return Err(failure(status, self.codec.message())),
            }
        }
        Ok(true)
    }

    /// Gives `work` the queued input followed by `more`, and queues what it leaves.
    fn with_input<T>(&mut self, more: &[u8], work: impl FnOnce(&mut Self, &mut &[u8]) -> T) -> T {
        let mut queued = std::mem::take(&mut self.input);
        let result;
        if queued.is_empty() {
            let mut input = more;
            result = work(self, &mut input);
            queued.extend(input);
        } else {
            queued.extend(more);
            let mut input = &*queued.make_contiguous();
            result = work(self, &mut input);
            let left = input.len();
            queued.drain(..queued.len() - left);
        }
        self.input = queued;
        result
    }
}

#[allocator(Zlib::ZStream)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, ZStream::default()).value())
}

fn or(setting: Option<Option<Int>>, default: i32) -> i32 {
    setting.flatten().map_or(default, |Int(number)| number)
}

#[method(Zlib::Deflate, "initialize")]
fn start_deflating(
    heap: &Heap,
    this: Stream,
    Opt(level): Opt<Option<Int>>,
    Opt(window_bits): Opt<Option<Int>>,
    Opt(memory_level): Opt<Option<Int>>,
    Opt(strategy): Opt<Option<Int>>,
) -> Result<()> {
    let level = or(level, z::Z_DEFAULT_COMPRESSION);
    let (window_bits, memory_level, strategy) = (or(window_bits, 15), or(memory_level, 8), or(strategy, 0));
    this.start(heap, Settings { direction: Direction::Deflate, window_bits, level, memory_level, strategy })
}

#[method(Zlib::Inflate, "initialize")]
fn start_inflating(heap: &Heap, this: Stream, Opt(window_bits): Opt<Option<Int>>) -> Result<()> {
    let window_bits = or(window_bits, 15);
    this.start(heap, Settings { direction: Direction::Inflate, window_bits, level: 0, memory_level: 0, strategy: 0 })
}

#[method(Zlib::ZStream, "initialize_copy")]
fn initialize_copy(heap: &Heap, this: Stream, other: Stream) -> Result<Stream> {
    heap.check_frozen(this)?;
    let copy = {
        let mut other = other.open()?;
        Open { codec: other.codec.duplicate()?, input: other.input.clone(), output: other.output.clone(), ..*other }
    };
    heap.charge_external(CODEC_BYTES);
    this.0.replace(Some(copy));
    Ok(this)
}

/// Says whether it stopped only because `limit` bytes are ready.
#[method(Zlib::ZStream, "__pump")]
fn pump(heap: &Heap, this: Stream, input: Option<Str>, Int(flush): Int, limit: Option<i64>) -> Result<bool> {
    let (input, limit) = (input.map_or(&[][..], |input| input.bytes(heap)), limit.map_or(usize::MAX, |n| n as usize));
    this.open()?.with_input(input, |open, input| open.pump(heap, input, flush, limit))
}

/// Takes the output that is ready, or so much of it.
#[method(Zlib::ZStream, "__take", leaf)]
fn take(heap: &Heap, this: Stream, most: Option<i64>) -> Result<Str> {
    let mut open = this.open()?;
    let length = open.ready().len().min(most.map_or(usize::MAX, |most| most as usize));
    let bytes = heap.string(&open.ready()[..length], Encoding::BINARY);
    open.taken += length;
    if open.ready().is_empty() && open.is_finished {
        (open.output, open.taken) = (Vec::new(), 0);
    }
    Ok(bytes)
}

#[method(Zlib::ZStream, "__ready", leaf)]
fn ready(this: Stream) -> Result<usize> {
    Ok(this.open()?.ready().len())
}

#[method(Zlib::ZStream, "__byte", leaf)]
fn byte(this: Stream, at: i64) -> Result<Option<u8>> {
    Ok(this.open()?.ready().get(at as usize).copied())
}

/// Where the first `separator` from `start` on ends in the output.
#[method(Zlib::ZStream, "__find", leaf)]
fn find(heap: &Heap, this: Stream, separator: Str, start: i64) -> Result<Option<usize>> {
    let (open, start) = (this.open()?, start.max(0) as usize);
    let text = open.ready().get(start..).unwrap_or_default();
    let found = match separator.bytes(heap) {
        &[byte] => memchr::memchr(byte, text),
        bytes => memchr::memmem::find(text, bytes),
    };
    Ok(found.map(|at| start + at + separator.len()))
}

/// The length of the fewest whole characters of the output that make at least `length` bytes.
#[method(Zlib::ZStream, "__whole_characters")]
fn whole_characters(this: Stream, length: i64, encoding: Encoding) -> Result<usize> {
    let open = this.open()?;
    let Some(last) = open.ready().len().min(length as usize).checked_sub(1) else { return Ok(0) };
    let start = encoding.char_start(open.ready(), last);
    Ok((start + encoding.char_len(&open.ready()[start..])).max(last + 1))
}

#[method(Zlib::ZStream, "__put_back", leaf)]
fn put_back(heap: &Heap, this: Stream, bytes: Str) -> Result<()> {
    let open = &mut *this.open()?;
    let start = open.taken.saturating_sub(bytes.len());
    open.output.splice(start..open.taken, bytes.bytes(heap).iter().copied());
    open.taken = start;
    Ok(())
}

/// Moves the unused input, and then `more`, to the output as they are.
#[method(Zlib::ZStream, "__pass_through", leaf)]
fn pass_through(heap: &Heap, this: Stream, more: Option<Str>) -> Result<()> {
    let open = &mut *this.open()?;
    open.output.extend(open.input.drain(..));
    open.output.extend(more.map_or(&[][..], |more| more.bytes(heap)));
    Ok(())
}

/// The CRC-32 of the plain bytes since the first call.
#[method(Zlib::ZStream, "__crc", leaf)]
fn crc(this: Stream) -> Result<u32> {
    Ok(*this.open()?.crc.get_or_insert(0))
}

#[method(Zlib::ZStream, "flush_next_in", leaf)]
fn take_input(heap: &Heap, this: Stream) -> Result<Str> {
    Ok(heap.string(std::mem::take(&mut this.open()?.input).make_contiguous(), Encoding::BINARY))
}

#[method(Zlib::ZStream, "avail_in", leaf)]
fn unused_input(this: Stream) -> usize {
    this.open().map_or(0, |open| open.input.len())
}

#[method(Zlib::ZStream, "avail_out", leaf)]
fn room(this: Stream) -> usize {
    this.open().map_or(0, |open| if open.ready().is_empty() { 0 } else { open.output.capacity() - open.output.len() })
}

#[method(Zlib::ZStream, "avail_out=")]
fn make_room(heap: &Heap, this: Stream, Int(size): Int) -> Result<()> {
    heap.check_size(size as usize, 1)?;
    this.open().map(|mut open| open.output.reserve(size as usize))
}

#[method(Zlib::ZStream, "total_in", leaf)]
fn total_in(this: Stream) -> Result<u64> {
    Ok(this.open()?.codec.state().total_in)
}

#[method(Zlib::ZStream, "total_out", leaf)]
fn total_out(this: Stream) -> Result<u64> {
    Ok(this.open()?.codec.state().total_out)
}

#[method(Zlib::ZStream, "adler", leaf)]
fn adler(this: Stream) -> Result<u64> {
    Ok(this.open()?.codec.state().adler)
}

#[method(Zlib::ZStream, "data_type", leaf)]
fn data_type(this: Stream) -> Result<i32> {
    Ok(this.open()?.codec.state().data_type)
}

#[method(Zlib::ZStream, "finished?" | "stream_end?", leaf)]
fn is_finished(this: Stream) -> Result<bool> {
    Ok(this.open()?.is_finished)
}

#[method(Zlib::ZStream, "closed?" | "ended?", leaf)]
fn is_closed(this: Stream) -> bool {
    this.0.borrow().is_none()
}

#[method(Zlib::ZStream, "close" | "end")]
fn close(vm: &mut Vm, this: Stream) -> Result<()> {
    let is_unfinished = this.open()?.is_started;
    discard(vm, this);
    if is_unfinished { vm.warn_verbose("attempt to close unfinished zstream; reset forced.") } else { Ok(()) }
}

#[method(Zlib::ZStream, "__discard", leaf)]
fn discard(heap: &Heap, this: Stream) {
    if let Some(Open { codec, .. }) = this.0.take() {
        heap.state::<Spares>().place(codec.settings).set(Some(codec));
    }
}

#[method(Zlib::ZStream, "reset", leaf)]
fn reset(this: Stream) -> Result<()> {
    this.open()?.codec.reset()?;
    this.0.replace(this.0.take().map(|open| Open::new(open.codec)));
    Ok(())
}

#[method(Zlib::ZStream, "__set_dictionary", leaf)]
fn set_dictionary(heap: &Heap, this: Stream, dictionary: Str) -> Result<()> {
    Ok(this.open()?.codec.set_dictionary(dictionary.bytes(heap))?)
}

#[method(Zlib::Deflate, "params")]
fn set_parameters(this: Stream, level: Option<Int>, strategy: Option<Int>) -> Result<()> {
    let (level, strategy) = (or(Some(level), z::Z_DEFAULT_COMPRESSION), or(Some(strategy), 0));
    let open = &mut *this.open()?;
    loop {
        let before = open.output.len();
        match open.codec.set_parameters(&mut open.output, CODEC_BYTES as u32, level, strategy) {
            Err(Status::NO_PROGRESS) if open.output.len() > before => {}
            outcome => return Ok(outcome?),
        }
    }
}

#[method(Zlib::Inflate, "sync", leaf)]
fn synchronize(heap: &Heap, this: Stream, input: Str) -> Result<bool> {
    Ok(this.open()?.with_input(input.bytes(heap), |open, input| open.codec.synchronize(input).is_ok()))
}

#[method(Zlib::Inflate, "sync_point?", leaf)]
fn is_at_sync_point(this: Stream) -> Result<bool> {
    Ok(this.open()?.codec.is_at_sync_point())
}
