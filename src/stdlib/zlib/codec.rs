//! A safe wrapper around one zlib stream. It knows nothing of the VM.

use libz_rs_sys as z;
use std::ffi::CStr;

// SAFETY (every call into `z` below): the stream is boxed, so it never moves; it is initialised in the direction that the
// call needs, or the library answers with an error; and its buffers are set for the length of one call only.

/// One of zlib's `Z_` results, other than `Z_OK`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Status(pub i32);

impl Status {
    pub const STREAM_END: Self = Self(z::Z_STREAM_END);
    pub const NEEDS_DICTIONARY: Self = Self(z::Z_NEED_DICT);
    pub const NO_PROGRESS: Self = Self(z::Z_BUF_ERROR);
    pub const MISUSE: Self = Self(z::Z_STREAM_ERROR);

    fn check(code: i32) -> Outcome {
        if code == z::Z_OK { Ok(()) } else { Err(Self(code)) }
    }

    pub fn description(self) -> String {
        unsafe { CStr::from_ptr(z::zError(self.0)) }.to_string_lossy().into_owned()
    }
}

pub type Outcome = Result<(), Status>;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Deflate,
    Inflate,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub direction: Direction,
    pub window_bits: i32,
    pub level: i32,
    pub memory_level: i32,
    pub strategy: i32,
}

pub struct Codec {
    stream: Box<z::z_stream>,
    pub settings: Settings,
}

const STREAM_SIZE: i32 = size_of::<z::z_stream>() as i32;

impl Codec {
    fn start(settings: Settings, initialize: impl FnOnce(&mut z::z_stream) -> i32) -> Result<Self, Status> {
        let mut stream = Box::<z::z_stream>::default();
        Status::check(initialize(&mut stream)).map(|()| Self { stream, settings })
    }

    pub fn new(settings: Settings) -> Result<Self, Status> {
        let (Settings { window_bits: bits, level, memory_level, strategy, .. }, version) = (settings, z::zlibVersion());
        Self::start(settings, |stream| match settings.direction {
            Direction::Deflate => unsafe {
                z::deflateInit2_(stream, level, z::Z_DEFLATED, bits, memory_level, strategy, version, STREAM_SIZE)
            },
            Direction::Inflate => unsafe { z::inflateInit2_(stream, bits, version, STREAM_SIZE) },
        })
    }

    pub fn duplicate(&mut self) -> Result<Self, Status> {
        Self::start(self.settings, |copy| match self.settings.direction {
            Direction::Deflate => unsafe { z::deflateCopy(copy, &mut *self.stream) },
            Direction::Inflate => unsafe { z::inflateCopy(copy, &*self.stream) },
        })
    }

    /// The counters and the checksum.
    pub fn state(&self) -> &z::z_stream {
        &self.stream
    }

    pub fn message(&self) -> Option<String> {
        (!self.stream.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.stream.msg) }.to_string_lossy().into_owned())
    }

    /// Lends the library the input, and room for `room` more bytes of output, and takes off what it has used.
    fn with_buffers(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        room: u32,
        call: impl FnOnce(&mut z::z_stream) -> i32,
    ) -> Outcome {
        output.reserve(room as usize);
        let (stream, offered) = (&mut *self.stream, u32::try_from(input.len()).unwrap_or(u32::MAX));
        (stream.next_in, stream.avail_in) = (input.as_ptr(), offered);
        (stream.next_out, stream.avail_out) = (output.spare_capacity_mut().as_mut_ptr().cast(), room);
        let code = call(stream);
        *input = &input[(offered - stream.avail_in) as usize..];
        // SAFETY: the library has written as many bytes as it took off `avail_out`.
        unsafe { output.set_len(output.len() + (room - stream.avail_out) as usize) };
        (stream.avail_in, stream.avail_out) = (0, 0);
        Status::check(code)
    }

    pub fn step(&mut self, input: &mut &[u8], output: &mut Vec<u8>, room: u32, flush: i32) -> Outcome {
        let direction = self.settings.direction;
        let flush = if u32::try_from(input.len()).is_ok() { flush } else { z::Z_NO_FLUSH };
        self.with_buffers(input, output, room, |stream| match direction {
            Direction::Deflate => unsafe { z::deflate(stream, flush) },
            Direction::Inflate => unsafe { z::inflate(stream, flush) },
        })
    }

    fn only(&self, direction: Direction) -> Outcome {
        if self.settings.direction == direction { Ok(()) } else { Err(Status::MISUSE) }
    }

    pub fn set_parameters(&mut self, output: &mut Vec<u8>, room: u32, level: i32, strategy: i32) -> Outcome {
        self.only(Direction::Deflate)?;
        self.with_buffers(&mut &[][..], output, room, |stream| unsafe { z::deflateParams(stream, level, strategy) })?;
        self.settings = Settings { level, strategy, ..self.settings };
        Ok(())
    }

    /// Skips input up to the next full flush.
    pub fn synchronize(&mut self, input: &mut &[u8]) -> Outcome {
        self.only(Direction::Inflate)?;
        self.with_buffers(input, &mut Vec::new(), 0, |stream| unsafe { z::inflateSync(stream) })
    }

    pub fn is_at_sync_point(&mut self) -> bool {
        self.settings.direction == Direction::Inflate && unsafe { z::inflateSyncPoint(&mut *self.stream) } == 1
    }

    pub fn set_dictionary(&mut self, bytes: &[u8]) -> Outcome {
        let length = u32::try_from(bytes.len()).map_err(|_| Status::MISUSE)?;
        Status::check(match self.settings.direction {
            Direction::Deflate => unsafe { z::deflateSetDictionary(&mut *self.stream, bytes.as_ptr(), length) },
            Direction::Inflate => unsafe { z::inflateSetDictionary(&mut *self.stream, bytes.as_ptr(), length) },
        })
    }

    pub fn reset(&mut self) -> Outcome {
        Status::check(match self.settings.direction {
            Direction::Deflate => unsafe { z::deflateReset(&mut *self.stream) },
            Direction::Inflate => unsafe { z::inflateReset2(&mut *self.stream, self.settings.window_bits) },
        })
    }
}

impl Drop for Codec {
    fn drop(&mut self) {
        match self.settings.direction {
            Direction::Deflate => unsafe { z::deflateEnd(&mut *self.stream) },
            Direction::Inflate => unsafe { z::inflateEnd(&mut *self.stream) },
        };
    }
}

pub fn version() -> String {
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_string_lossy().into_owned()
}

pub fn crc32(sum: u32, bytes: &[u8]) -> u32 {
    unsafe { z::crc32_z(sum.into(), bytes.as_ptr(), bytes.len()) as u32 }
}

pub fn adler32(sum: u32, bytes: &[u8]) -> u32 {
    unsafe { z::adler32_z(sum.into(), bytes.as_ptr(), bytes.len()) as u32 }
}

pub fn crc_table() -> [u32; 256] {
    // SAFETY: the table is a static one.
    unsafe { *z::get_crc_table() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn codec(direction: Direction, level: i32) -> Codec {
        Codec::new(Settings { direction, window_bits: 15, level, memory_level: 8, strategy: 0 }).unwrap()
    }

    fn run(codec: &mut Codec, mut input: &[u8], room: u32) -> Vec<u8> {
        let mut output = Vec::new();
        while codec.step(&mut input, &mut output, room, z::Z_FINISH) != Err(Status::STREAM_END) {}
        output
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_room_gives_the_text_back(text in "[a-d]{0,600}", level in 0..10, room in 1..40u32) {
            let packed = run(&mut codec(Direction::Deflate, level), text.as_bytes(), room);
            prop_assert_eq!(run(&mut codec(Direction::Inflate, 0), &packed, room), text.as_bytes());
        }

        #[test]
        fn earlier_work_leaves_no_trace(earlier in "[ab]{0,900}", text in "[ab]{0,300}", level in 0..10) {
            let mut used = codec(Direction::Deflate, level);
            run(&mut used, earlier.as_bytes(), 999);
            used.reset().unwrap();
            let expected = run(&mut codec(Direction::Deflate, level), text.as_bytes(), 999);
            prop_assert_eq!(run(&mut used, text.as_bytes(), 999), expected);
        }
    }
}
