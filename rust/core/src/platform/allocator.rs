//! An allocator under which freed memory really leaves the process.

/// Maps large blocks straight from the kernel on Linux, and is the system allocator otherwise.
///
/// glibc keeps freed blocks of up to 32 MiB, so one stage's buffers would count against the
/// next stage's budget. Programs that rely on the budget should make this their
/// `#[global_allocator]`, as the Python module does.
#[cfg(target_os = "linux")]
pub struct Allocator;

#[cfg(not(target_os = "linux"))]
pub use std::alloc::System as Allocator;

#[cfg(target_os = "linux")]
mod linux {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::ptr::null_mut;

    use crate::platform::HUGE_PAGE;

    const LARGE: usize = 64 << 10;
    const PAGE: usize = 4096;

    fn is_large(size: usize, layout: Layout) -> bool {
        size >= LARGE && layout.align() <= PAGE
    }

    fn advised(block: *mut libc::c_void, size: usize) -> *mut u8 {
        if block == libc::MAP_FAILED {
            return null_mut();
        }
        if size.next_multiple_of(PAGE) >= HUGE_PAGE {
            // SAFETY: the range is a mapping of ours, and advice does not change its contents.
            unsafe { libc::madvise(block, size, libc::MADV_HUGEPAGE) };
        }
        block.cast()
    }

    fn map(size: usize) -> *mut u8 {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping overlaps nothing.
        advised(unsafe { libc::mmap(null_mut(), size, access, kind, -1, 0) }, size)
    }

    // SAFETY: a block's layout alone decides who owns it, so it returns to where it came from.
    // Mappings are page-aligned and start as zeros.
    unsafe impl GlobalAlloc for super::Allocator {
        #[inline]
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            if is_large(layout.size(), layout) {
                return map(layout.size());
            }
            // SAFETY: the caller's contract is passed on.
            unsafe { System.alloc(layout) }
        }

        #[inline]
        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            if is_large(layout.size(), layout) {
                return map(layout.size());
            }
            // SAFETY: the caller's contract is passed on.
            unsafe { System.alloc_zeroed(layout) }
        }

        #[inline]
        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: the block was allocated with this layout, by the same branch.
            unsafe {
                if is_large(layout.size(), layout) {
                    libc::munmap(block.cast(), layout.size());
                } else {
                    System.dealloc(block, layout);
                }
            }
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: the block was allocated with this layout, and the caller vouches that
            // `size` is valid at its alignment.
            unsafe {
                match (is_large(layout.size(), layout), is_large(size, layout)) {
                    (false, false) => System.realloc(block, layout, size),
                    (true, true) => {
                        let (old, new) = (layout.size(), size);
                        advised(libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE), new)
                    }
                    _ => {
                        let moved =
                            self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                        if !moved.is_null() {
                            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                            self.dealloc(block, layout);
                        }
                        moved
                    }
                }
            }
        }
    }
}
