//! Digest: MD5, RIPEMD-160, SHA-1 and SHA-2.

mod md5;

use crate::builtins::prelude::*;
use sha2::Digest;
use std::cell::RefCell;

crate::core_library!("digest", "digest.rb");
crate::core_library!("digest/bubblebabble", "bubblebabble.rb");
crate::core_library!("digest/rmd160", "algorithm.rb");
crate::core_library!("digest/md5", "algorithm.rb");
crate::core_library!("digest/sha1", "algorithm.rb");
crate::core_library!("digest/sha2", "algorithm.rb");

macro_rules! algorithms {
    ($($name:ident: $hasher:ty, $class:literal, $block_length:literal;)*) => {
        #[derive(Clone)]
        enum Hasher {
            $($name($hasher),)*
        }

        impl Hasher {
            fn for_class(heap: &Heap, class: Class) -> Option<Self> {
                $(if class.inherits_from(heap.core_class(sym!($class))) {
                    return Some(Self::$name(<$hasher>::new()));
                })*
                None
            }

            fn update(&mut self, bytes: &[u8]) {
                match self { $(Self::$name(hasher) => hasher.update(bytes),)* }
            }

            fn reset(&mut self) {
                match self { $(Self::$name(hasher) => hasher.reset(),)* }
            }

            /// Also resets it.
            fn finish(&mut self, heap: &Heap) -> Str {
                match self { $(Self::$name(hasher) => heap.string(&hasher.finalize_reset(), Encoding::BINARY),)* }
            }

            fn block_length(&self) -> usize {
                match self { $(Self::$name(_) => $block_length,)* }
            }
        }
    };
}

algorithms! {
    Md5: md5::Md5, "Digest::MD5", 64;
    Rmd160: ripemd::Ripemd160, "Digest::RMD160", 64;
    Sha1: sha1::Sha1, "Digest::SHA1", 64;
    Sha256: sha2::Sha256, "Digest::SHA256", 64;
    Sha384: sha2::Sha384, "Digest::SHA384", 128;
    Sha512: sha2::Sha512, "Digest::SHA512", 128;
}

struct State(RefCell<Hasher>);

impl Managed for State {
    const NAME: &'static str = "digest";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

#[allocator(Digest::Base)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let hasher =
        Hasher::for_class(heap, class).ok_or_else(|| Error::not_implemented("Digest::Base is an abstract class"))?;
    Ok(Gc::new(heap, class, State(hasher.into())).value())
}

#[method(Digest::Base, "initialize_copy", private, leaf)]
fn initialize_copy(heap: &Heap, this: Gc<State>, other: Gc<State>) -> Result<Gc<State>> {
    heap.check_frozen(this)?;
    let hasher = other.0.borrow().clone();
    this.0.replace(hasher);
    Ok(this)
}

#[method(Digest::Base, "update" | "<<", leaf)]
fn update(heap: &Heap, this: Gc<State>, text: Str) -> Gc<State> {
    this.0.borrow_mut().update(text.bytes(heap));
    this
}

#[method(Digest::Base, "reset", leaf)]
fn reset(this: Gc<State>) -> Gc<State> {
    this.0.borrow_mut().reset();
    this
}

#[method(Digest::Base, "finish", private, leaf)]
fn finish(heap: &Heap, this: Gc<State>) -> Str {
    this.0.borrow_mut().finish(heap)
}

#[method(Digest::Base, "block_length", leaf)]
fn block_length(this: Gc<State>) -> usize {
    this.0.borrow().block_length()
}

#[method(Digest, "hexencode", module_function, allocates)]
fn hexencode(heap: &Heap, _: Value, text: Str) -> Result<Str> {
    heap.check_size(2 * text.len(), 1)?;
    let hex = heap.string_with_capacity(2 * text.len(), Encoding::US_ASCII);
    for &byte in text.bytes(heap) {
        hex.extend(heap, &[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
    Ok(hex)
}
