//! Rust values that live in the collected heap.

use super::{Cell, ClassId, Header, Kind, Liveness, Space, Tracer, Value};
use std::any::TypeId;
use std::ptr::NonNull;

/// A Rust type that can be a heap cell. It is dropped when the cell dies, and its destructor must not touch the heap.
pub trait Managed: Sized + 'static {
    /// What a TypeError calls it.
    const NAME: &'static str;
    /// A promise to call [`Gc::write_barrier`] whenever it gains a reference, which holds trivially if it never does.
    /// Without it, every minor collection traces the value again.
    const HAS_BARRIER: bool = false;
    /// Whether [`Managed::prune`] is wanted.
    const IS_WEAK: bool = false;
    const KIND: Kind = Kind::Managed;

    /// Visits every value that it holds.
    fn trace(&self, tracer: &mut Tracer);

    /// Forgets the untraced references that a collection has found dead.
    fn prune(&self, _liveness: &Liveness) {}
}

pub(super) struct Behavior {
    type_id: TypeId,
    name: &'static str,
    pub has_barrier: bool,
    pub trace: unsafe fn(Cell, &mut Tracer),
    pub prune: unsafe fn(Cell, &Liveness),
    destroy: unsafe fn(Cell),
}

#[repr(C)]
struct ManagedCell<T> {
    header: Header,
    behavior: &'static Behavior,
    content: T,
}

/// A reference to a managed value.
#[repr(transparent)]
pub struct Gc<T>(NonNull<ManagedCell<T>>);

impl<T: Managed> Gc<T> {
    // SAFETY (all three): the collector calls them only with a live cell that `Gc::<T>::new` made.
    const BEHAVIOR: Behavior = Behavior {
        type_id: TypeId::of::<T>(),
        name: T::NAME,
        has_barrier: T::HAS_BARRIER,
        trace: |cell, tracer| unsafe { Self::from_cell(cell) }.trace(tracer),
        prune: |cell, liveness| unsafe { Self::from_cell(cell) }.prune(liveness),
        destroy: |cell| unsafe { cell.at::<T>(Self::CONTENT).drop_in_place() },
    };
    /// The offset of the Rust value in its cell.
    pub const CONTENT: usize = std::mem::offset_of!(ManagedCell<T>, content);

    /// An instance of `class`.
    #[inline]
    pub fn new(space: &Space, class: impl Into<ClassId>, content: T) -> Self {
        const { assert!(align_of::<T>() <= 16) };
        // SAFETY: the behaviour and the content are written at once.
        let cell = unsafe {
            let cell = space.allocate(Header::new(T::KIND, class.into()), size_of::<ManagedCell<T>>());
            (&raw mut (*cell.at::<ManagedCell<T>>(0)).behavior).write(&Self::BEHAVIOR);
            cell.at::<T>(Self::CONTENT).write(content);
            cell
        };
        if std::mem::needs_drop::<T>() {
            space.state.borrow_mut().finalizable.push(cell);
        }
        if T::IS_WEAK {
            space.state.borrow_mut().weak_holders.push(cell);
        }
        // SAFETY: it has just become a cell of this type.
        unsafe { Self::from_cell(cell) }
    }

    /// A value that Ruby code never sees.
    #[inline]
    pub fn hidden(space: &Space, content: T) -> Self {
        Self::new(space, ClassId::HIDDEN, content)
    }

    #[inline(always)]
    pub fn from_value(value: Value) -> Option<Self> {
        let cell = value.cell_of(T::KIND)?;
        // SAFETY: a cell of this kind is managed, and its behaviour says of which type.
        unsafe {
            (T::KIND == Kind::Class || behavior(cell).type_id == TypeId::of::<T>()).then(|| Self::from_cell(cell))
        }
    }
}

impl<T> Gc<T> {
    /// # Safety
    /// The cell must hold a `T`.
    #[inline(always)]
    pub unsafe fn from_cell(cell: Cell) -> Self {
        // SAFETY: no cell is at address 0.
        Self(unsafe { NonNull::new_unchecked(cell.at(0)) })
    }

    #[inline(always)]
    pub fn cell(self) -> Cell {
        // SAFETY: it points at a live cell.
        unsafe { Cell::from_address(self.0.as_ptr() as usize) }
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.cell().value()
    }

    #[inline(always)]
    pub fn write_barrier(self, space: &Space) {
        space.write_barrier(self.cell());
    }
}

/// # Safety
/// The cell must be managed.
#[inline(always)]
pub(super) unsafe fn behavior(cell: Cell) -> &'static Behavior {
    // SAFETY: every `ManagedCell` has this field at the same offset.
    unsafe { (*cell.at::<ManagedCell<()>>(0)).behavior }
}

/// What kind of thing a live cell is, for the verifier.
pub(super) fn name_of(cell: Cell) -> String {
    // SAFETY: its kind says that it is managed.
    if cell.kind() == Kind::Managed { unsafe { behavior(cell) }.name.into() } else { format!("{:?}", cell.kind()) }
}

/// # Safety
/// The cell must be managed, and never used again.
pub(super) unsafe fn destroy(cell: Cell) {
    // SAFETY: as the caller promises.
    unsafe { (behavior(cell).destroy)(cell) }
}

impl<T> std::ops::Deref for Gc<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the cell is alive: the collector also honours pointers into its middle.
        unsafe { &(*self.0.as_ptr()).content }
    }
}

impl<T> Clone for Gc<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::hash::Hash for Gc<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(managed: Gc<T>) -> Self {
        managed.value()
    }
}
